"""No command overwrites the data that an artifact was made from."""

import io
import shutil
from pathlib import Path

import pytest

import rss_cli

REFUSAL = "would alter the data that this result was made from"


@pytest.mark.parametrize(
    "line",
    [
        "report r.parquet -o data.csv",
        "report r.parquet --flagged ./data.csv",
        "report r.parquet -o link.csv",
        "predict r.parquet new.csv -o data.csv",
    ],
)
def test_a_source_that_has_been_updated(rss, data, line):
    rss("select data.csv -o r.parquet")
    shutil.copy(data, "new.csv")
    Path("link.csv").symlink_to(data)
    data.write_text("newer readings")
    done = rss(line)
    assert done.status == 2 and REFUSAL in done.err and data.read_text() == "newer readings"


@pytest.mark.parametrize("command", ["rectify", "concentrate", "select"])
def test_a_parquet_source_through_a_chain(rss, frame, command):
    frame.to_parquet("data.parquet")
    rss("rectify data.parquet -o one.parquet")
    rss("concentrate one.parquet -o two.parquet")
    assert REFUSAL in rss(f"{command} two.parquet -o data.parquet").err
    with pytest.raises(rss_cli.UsageError, match=REFUSAL):
        rss_cli.select("two.parquet").save("data.parquet")
    assert rss(f"{command} two.parquet -o one.parquet").status == 0


def test_from_another_folder(rss, data, monkeypatch):
    Path("results").mkdir()
    rss("select data.csv -o results/r.parquet")
    data.write_text("newer readings")
    monkeypatch.chdir("results")
    assert REFUSAL in rss("report r.parquet -o ../data.csv").err
    assert rss("report r.parquet -o data.csv").status == 0


def test_a_source_that_moved_with_its_result(rss, data):
    Path("moved").mkdir()
    rss("select data.csv -o moved/r.parquet")
    data.rename("moved/data.csv").write_text("newer readings")
    assert REFUSAL in rss("report moved/r.parquet -o moved/data.csv").err


def test_a_source_that_was_piped_in(rss, data, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data.read_bytes())))
    rss("select - -o r.parquet")
    assert REFUSAL in rss("report r.parquet -o data.csv").err


def test_a_folder_of_parts(rss, frame):
    Path("parts").mkdir()
    frame.to_parquet("parts/0.parquet")
    rss("rectify parts -o r.parquet")
    for option in ("-o parts/0.parquet", "-o parts/1.parquet", "--workdir parts/work"):
        assert REFUSAL in rss(f"select r.parquet {option}").err
