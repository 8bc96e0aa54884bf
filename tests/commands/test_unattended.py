import csv
import io
import json
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from rss_cli.commands import streams

HOSTILE = {"a": "[bold]x[/y] :smile:", "b": "=1+1", "c": "\x1b[31mred\x07", "y": "µg/m³ 臭氧"}


def test_names_stay_text(rss, frame):
    frame.rename(columns=HOSTILE).to_parquet("odd.parquet")
    assert rss("select odd.parquet --format json").json["selected"] == [HOSTILE["a"], HOSTILE["c"]]
    shown = rss("select odd.parquet")
    assert HOSTILE["a"] in shown.out and r"\x1b[31mred\x07" in shown.out
    rows = csv.DictReader(io.StringIO(rss("select odd.parquet --format csv").out))
    assert [row["name"] for row in rows] == [HOSTILE["a"], "'=1+1", r"\x1b[31mred\x07", "d"]
    for line in ("--format names", "-y 31mred", "-y =1+1 -y d --jobs 1"):
        other = rss(f"select odd.parquet {line}")
        assert "\x1b" not in other.out + other.err


def test_an_empty_environment_and_an_ascii_stdout(process, frame, tmp_path):
    frame.rename(columns={"y": HOSTILE["y"]}).to_csv(tmp_path / "odd.csv", index=False)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONDONTWRITEBYTECODE": "1"}
    shown = process("select odd.csv", env=ascii_only, stdin=subprocess.DEVNULL)
    assert shown.returncode == 0 and "###|#######" in shown.stdout.decode("ascii")
    found = process("select odd.csv --format json", env=ascii_only)
    assert json.loads(found.stdout)["target"] == HOSTILE["y"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_a_write_leaves_the_old_file(data, number):
    script = (
        "import signal; from rss_cli.artifacts import artifact; from rss_cli.__main__ import main; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"artifact.dump = lambda *_: signal.raise_signal({int(number)}); main()"
    )
    old = data.with_name("out.parquet")
    old.write_text("old")
    command = [sys.executable, "-c", script, "rectify", "data.csv", "-o", old.name]
    done = subprocess.run(command, cwd=data.parent, capture_output=True)
    assert (done.returncode, done.stderr) == (128 + number, b"")
    assert old.read_text() == "old" and set(data.parent.iterdir()) == {data, old}


def test_running_out_of_memory_is_a_message(rss, data, monkeypatch):
    monkeypatch.setattr("rss_cli.method.holes.prepare", lambda *_: np.empty(2**57))
    failed = rss("select data.csv --format json")
    assert failed.status == 1 and "Out of memory" in failed.err and failed.json["error"]


@pytest.mark.parametrize(
    ("terminal", "patience", "option", "drawn"),
    [(True, 0, "", True), (True, 1e6, "", False), (True, 0, "-q", False), (False, 0, "", False)],
)
def test_progress_is_for_long_work_on_a_terminal(
    rss, data, monkeypatch, terminal, patience, option, drawn
):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(streams, "_PATIENCE", patience)
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    done = rss(f"select data.csv --format names {option}")
    assert done.out == "a\nc\n" and ("\x1b[" in done.err) == drawn


def odd_table(rng):
    n = int(rng.choice([0, 1, 2, 5, 12, 21, 30, 60, 150]))
    base = rng.normal(size=n)
    makers = [
        lambda: rng.normal(size=n),
        lambda: base + rng.normal(size=n),
        lambda: base,
        lambda: rng.standard_cauchy(n) ** 3,
        lambda: rng.normal(size=n) * 10.0 ** rng.choice([-150, 150]),
        lambda: rng.normal(size=n) + 1e9,
        lambda: rng.normal(size=n).cumsum(),
        lambda: np.where(rng.random(n) < 0.3, np.nan, base**2),
        lambda: rng.exponential(size=n) * (rng.random(n) < 0.2),
        lambda: rng.integers(0, 3, n),
        lambda: rng.random(n) < 0.05,
        lambda: rng.choice(["north", "south", "", "=1"], n),
        lambda: np.ones(n),
        lambda: np.arange(n),
        lambda: np.datetime64("2020-01-01") + rng.integers(1, 4, n).cumsum(),
    ]
    picks = rng.integers(len(makers), size=rng.choice([1, 2, 4, 8]))
    return pd.DataFrame({f"c{at}": makers[pick]() for at, pick in enumerate(picks)})


ODD_LINES = (
    "select odd.csv --splits 4 --top 2",
    "select odd.csv --splits 4 --method paper --format json",
    "select odd.csv --splits 4 --method multisplit --force c0",
    "select odd.csv --method single --time none",
    "diagnose-dw odd.csv",
    "concentrate odd.csv -o odd.parquet --format csv",
)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(25))
def test_no_table_ends_in_a_traceback(rss, seed):
    odd_table(np.random.default_rng(seed)).to_csv("odd.csv", index=False)
    for line in ODD_LINES:
        done = rss(line)
        assert done.out if done.status == 0 else "Error: " in done.err
