"""The reader's notes name only the columns in use."""

import numpy as np
import pytest
from prepare.preparing import holed, table

import rss_cli


@pytest.fixture
def path(tmp_path):
    frame = table(200).assign(y=lambda f: f.a + table(300).y[:200])
    frame["a"], frame["b"] = holed(frame.a, [3]), holed(frame.b, [5, 6])
    frame["c"] = [f"{value:.2f} kg" for value in table(400).y[:199]] + ["oops"]
    frame["dead"] = np.where(np.arange(200) < 20, frame.a.abs(), -999)
    frame.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def test_unused_columns_get_no_notes_until_they_are_used(path, tmp_path):
    result = rss_cli.select(path, predictors=["a"])
    assert result.notes[0] == "Missing values: 1 in 'a'."
    assert not any(f"'{name}'" in " ".join(result.notes) for name in ("b", "c", "dead"))
    result.save(saved := tmp_path / "r.parquet")
    assert rss_cli.load(saved).notes == result.notes
    again = rss_cli.select(saved, predictors=["a", "b", "c"]).notes
    assert "Missing values: 2 in 'b', 1 in 'a'." in again
    assert "Numbers are read without their unit: kg in 'c'." in again


def test_the_cause_of_a_lost_column_is_told(path):
    assert "-999 is read as missing: 180 in 'dead'" in " ".join(rss_cli.select(path).notes)


def test_predictions_and_comparisons_note_only_what_they_read(path):
    assert rss_cli.predict(rss_cli.select(path), path).notes[0] == "Missing values: 1 in 'a'."
    notes = rss_cli.compare(path, exclude=["a", "c", "dead"], runs=2, jobs=1).notes
    assert notes[0] == "Missing values: 2 in 'b'."
