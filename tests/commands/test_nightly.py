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
