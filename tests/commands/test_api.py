import datetime
import json
import re
from pathlib import Path

import pytest

import rss_cli


def test_select_gives_the_numbers_of_the_command(process, frame, data):
    printed = json.loads(process("select data.csv --format json").stdout)
    assert json.loads(rss_cli.report(rss_cli.select(data), "json")) == printed | {
        "input": str(data)
    }
    before = frame.copy()
    found = rss_cli.select(frame, target="y")
    assert found.selected == ("a", "c") and found.coefficients == printed["coefficients"]
    assert frame.equals(before) and "a, c" in repr(found)


def test_stages_chain_in_memory_and_through_files(frame, tmp_path):
    rectified = rss_cli.rectify(frame, exclude="d")
    assert rss_cli.diagnose_dw(frame).autocorrelated
    assert not rss_cli.diagnose_dw(rectified).autocorrelated
    clean = rss_cli.concentrate(rectified)
    clean.save(tmp_path / "clean.parquet")
    assert rss_cli.load(tmp_path / "clean.parquet").rows_used == clean.rows_used
    once = rss_cli.select(frame, exclude=["d"]).selection
    assert rss_cli.select(clean).selection == once
    assert rss_cli.select(tmp_path / "clean.parquet").selection == once


def test_options_as_python_users_write_them(frame):
    numbered = frame.rename(columns=dict(zip("abcdy", range(5), strict=True)))
    found = rss_cli.select(
        numbered, 4, predictors=numbered.columns[1:3], start=datetime.date(2020, 2, 1), force=None
    )
    assert [variable.name for variable in found.selection.variables] == ["0", "1"]
    assert len(found.rows.verdict) == 297 - 31


def test_mistakes(data):
    with pytest.raises(rss_cli.RssError, match="date"):
        rss_cli.select(data, time="dat")
    with pytest.raises(TypeError, match="splitz"):
        rss_cli.select(data, splitz=3)
    with pytest.raises(rss_cli.UsageError, match="is the input"):
        rss_cli.concentrate(rss_cli.rectify(data)).save(data)


def test_the_studies(frame):
    assert len(rss_cli.predict(rss_cli.select(frame), frame).table()) == 300
    assert set(rss_cli.stepwise(frame, robust=True).selected) >= {"a", "c"}
    assert rss_cli.compare(frame, runs=2, splits=4).runs == 2
    assert rss_cli.simulate("clean", runs=1).runs == 1


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    root = Path(__file__).parents[2]
    monkeypatch.chdir(tmp_path)
    Path("sample_data").symlink_to(root / "sample_data")
    manual = (root / "docs/python.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    assert len(names["outliers"]) == names["result"].concentration.outliers
