"""What differs on Windows, by mocks."""

import ntpath
import shutil
from pathlib import Path
from types import SimpleNamespace

from rss_cli.commands import options


def test_patterns_in_file_names_are_expanded(rss, data, monkeypatch):
    shutil.copy(data, "copy[1].csv")
    assert rss("select *.csv").status == 1
    monkeypatch.setattr(options, "sys", SimpleNamespace(platform="win32"))
    jobs = rss("select *.csv copy[1].cs? *.xlsx --jobs 1 --format json").lines
    assert [job["input"] for job in jobs] == ["copy[1].csv", "data.csv", "copy[1].csv", "*.xlsx"]
    assert [job["error"] is None for job in jobs] == [True, True, True, False]


def test_a_work_folder_on_another_drive(rss, data, monkeypatch):
    relpath = ntpath.relpath
    monkeypatch.setattr("os.path.relpath", lambda *_: relpath("C:/data.csv", "D:/work"))
    assert rss("select data.csv --workdir work").status == 0
    assert len(list(Path("work").glob("data-*.selected.parquet"))) == 1
