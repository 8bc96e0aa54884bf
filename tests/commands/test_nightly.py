"""What a job that nobody watches must make known."""

from pathlib import Path

import pandas as pd
import pytest

import rss_cli


@pytest.fixture
def dead(frame, data):
    """The data after the feed of `a` has died, as dead.csv."""
    frame.assign(a=frame.a.where(frame.index < 30)).to_csv(data.with_name("dead.csv"), index=False)
    return data.with_name("dead.csv")


@pytest.mark.parametrize("command", ["select", "rectify", "concentrate", "stepwise"])
def test_strict_exits_with_3_on_a_warning(rss, dead, command):
    assert rss(f"{command} data.csv --strict").status == 0
    lenient = rss(f"{command} dead.csv")
    assert lenient.status == 0 and "Warning: " in lenient.err
    assert rss(f"{command} dead.csv -q").err == ""
    strict = rss(f"{command} dead.csv --strict -q --format json")
    assert strict.status == 3 and strict.json["error"] is None
    assert strict.err.startswith("Warning: ") and "'a'" in strict.err
    with pytest.raises(rss_cli.StrictError, match="'a'"):
        getattr(rss_cli, command)(dead, strict=True)


def test_a_warning_stays_with_the_result(rss, dead):
    done = rss("select dead.csv --strict -o r.parquet --format json")
    assert done.status == 3 and "'a'" in done.json["warnings"][0]["message"]
    for line in ("", "-o r.md"):
        shown = rss(f"report r.parquet --strict {line}")
        assert shown.status == 3 and shown.err.count("Warning: ") == len(done.json["warnings"])


def test_strict_in_a_batch(rss, dead):
    line = "select data.csv dead.csv --strict --jobs 1 --workdir work -q"
    for _ in ("run", "resumed"):
        done = rss(line)
        assert done.status == 3 and done.err.startswith("Warning: dead.csv, y: ")
    assert rss(line, "absent.csv").status == 1
    assert rss("select absent.csv dead.csv --strict --jobs 1").status == 1


def test_strict_predictions(rss, frame, dead):
    rss("select data.csv -o r.parquet")
    frame.tail(5).to_csv("good.csv", index=False)
    assert rss("predict r.parquet good.csv --strict").status == 0
    assert rss("predict r.parquet dead.csv").status == 0
    done = rss("predict r.parquet dead.csv --strict")
    assert done.status == 3 and "Warning: " in done.err and len(done.out.splitlines()) == 301
    with pytest.raises(rss_cli.StrictError):
        rss_cli.predict("r.parquet", dead, strict=True)


def test_json_gives_the_first_and_last_date(rss, frame, data):
    def span(line):
        time = rss(f"{line} --format json").json["time"]
        return time["first"], time["last"]

    assert span("select data.csv") == span("diagnose-dw data.csv") == ("2020-01-01", "2020-10-26")
    assert span("select data.csv --time none") == (None, None)
    hours = pd.date_range("2020-01-01", periods=300, freq="h")
    frame.assign(date=hours)[::-1].to_csv(data, index=False)
    assert span("select data.csv") == ("2020-01-01T00:00:00", "2020-01-13T11:00:00")


def test_a_failed_run_marks_the_old_result(rss, frame, data):
    job = "select data.csv -o r.parquet"
    frame.tail(5).to_csv("new.csv", index=False)
    rss(job)
    before = Path("r.parquet").read_bytes()
    assert rss(job, "--splits=0").status == 2 and not Path("r.parquet.failed").exists()

    frame[:9].to_csv(data, index=False)
    assert rss(job).status == 1
    assert Path("r.parquet").read_bytes() == before
    assert "Too few rows" in Path("r.parquet.failed").read_text()
    for line in ("report r.parquet", "predict r.parquet new.csv"):
        done = rss(line, "--strict")
        assert done.status == 3 and "r.parquet is out of date" in done.err
    assert [warning.code for warning in rss_cli.load("r.parquet").warnings] == ["stale"]

    frame.to_csv(data, index=False)
    assert rss(job).status == rss("report r.parquet --strict").status == 0
    assert not Path("r.parquet.failed").exists()


def results(ending=".selected.parquet"):
    """The names in the work folder, without their codes."""
    return sorted(path.name.rpartition("-")[0] for path in Path("work").glob(f"*{ending}"))


@pytest.mark.parametrize("name", ["other", "北京"])
@pytest.mark.parametrize("batch", ["", "data.csv"])
def test_a_failed_job_retires_its_old_result(rss, frame, data, name, batch):
    frame.to_csv(f"{name}.csv", index=False)
    rss(f"select {name}.csv -y a --workdir work")  # another job on the same file
    job = f"select {name}.csv {batch} -y y --workdir work --jobs 1"
    rss(job)
    before = {path.name: path.read_bytes() for path in Path("work").iterdir()}
    everything, own = results(), "other-y" if name == "other" else "y"

    Path(f"{name}.csv").unlink()
    done = rss(job)
    assert done.status == 1 and ".selected.parquet.stale" in done.err
    assert results() == [each for each in everything if each != own]
    assert results(".selected.parquet.stale") == [own]
    after = {path.name.removesuffix(".stale"): path.read_bytes() for path in Path("work").iterdir()}
    assert after == before

    frame.to_csv(f"{name}.csv", index=False)
    assert rss(job).status == 0 and results() == everything and results(".stale") == []


def test_a_series_that_leaves_the_file_retires_its_result(rss, frame, data):
    pd.concat([frame.assign(site="n"), frame.assign(site="s")]).to_csv(data, index=False)
    rss("select data.csv -y y --group site --workdir work")
    job = "select data.csv -y y --by SITE --workdir work --jobs 1 --strict"
    assert rss(job).status == 0 and results() == ["data-n-y", "data-s-y", "data-y"]
    frame.assign(site="n").to_csv(data, index=False)
    assert rss(job).status == 3 and results() == ["data-n-y", "data-y"]
    data.write_text("")
    assert rss(job).status == 1 and results() == ["data-y"]
