"""Stdout that closes, fills up or is not UTF-8, with and without Python's buffer."""

import os
import resource

import pytest

LINES = [
    "select data.csv --format json -q",
    "report result.parquet --format markdown",
    "predict result.parquet data.csv -q",
    "rectify data.csv -o - -q",
    "select --help",
]


@pytest.fixture(params=["", "1"], ids=["buffered", "unbuffered"])
def environment(request, rss, data):
    rss("select data.csv -o result.parquet")
    return os.environ | {"PYTHONUNBUFFERED": request.param, "PYTHONDONTWRITEBYTECODE": "1"}


@pytest.fixture
def closed():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("line", [LINES[0], *LINES[2:]])
def test_a_closed_pipe_is_no_failure(process, environment, closed, line):
    done = process(line, stdout=closed, env=environment)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_work_goes_on_after_a_closed_pipe(process, environment, closed, tmp_path):
    line = "report result.parquet --format csv --flagged rows.csv"
    assert process(line, stdout=closed, stderr=closed, env=environment).returncode == 0
    assert len((tmp_path / "rows.csv").read_text().splitlines()) > 10
    assert process("diagnose-dw data.csv --check", stdout=closed, env=environment).returncode == 3


def test_a_closed_pipe_that_is_named(process, environment, closed):
    done = process(f"{LINES[2]} -o /dev/fd/{closed}", pass_fds=[closed], env=environment)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("line", LINES[:4])
def test_a_short_write_is_one_error(process, environment, line, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))

    with open(tmp_path / "out", "w") as out:
        done = process(line, stdout=out, env=environment, preexec_fn=limit)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1 and b"File too large" in message


@pytest.mark.parametrize("format", ["csv", "names"])
def test_redirected_text_is_utf8_under_a_windows_code_page(process, frame, tmp_path, format):
    frame.rename(columns={"a": "µg 臭氧"}).to_csv(tmp_path / "odd.csv", index=False)
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert (
        "µg 臭氧" in process(f"select odd.csv --format {format}", env=environment).stdout.decode()
    )


@pytest.mark.parametrize("descriptor", [1, 2])
def test_a_batch_runs_with_a_stream_closed(process, data, descriptor):
    line = "select data.csv data.csv --jobs 2 --format json"
    done = process(line, preexec_fn=lambda: os.close(descriptor))
    assert done.returncode == 0 and len(done.stdout.splitlines()) == (0, 2)[descriptor - 1]
