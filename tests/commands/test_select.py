import csv
import io

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("data")


def test_json_has_the_planted_model_and_accounts_for_every_row(rss):
    found = rss("select data.csv --format json").json
    assert (found["schema_version"], found["input"]) == (2, "data.csv")
    assert (found["by"], found["error"], found["exact"]) == (None, None, True)
    assert (found["target"], found["target_source"]) == ("y", "name")
    assert found["selected"] == ["a", "c"]
    assert found["coefficients"] == pytest.approx({"a": 2, "c": -1.5}, abs=0.15)
    assert found["intercept"] == pytest.approx(5, abs=0.6)
    assert found["ar"] == pytest.approx([0.7], abs=0.12)
    keys = {"name", "frequency", "p_value", "status", "borderline", "selected"}
    assert all(keys <= set(variable) for variable in found["variables"])
    rows = found["rows"]
    assert (rows["read"], rows["complete"], sum(rows["omitted"].values())) == (300, 297, 3)
    assert rows["used"] == 297 - rows["outliers"] == 297 - sum(rows["set_aside"].values())
    assert 10 <= rows["outliers"] <= 13


def test_table_tells_the_whole_story_in_80_columns(rss):
    shown = rss("select data.csv --top 2")
    assert shown.out.splitlines()[0] == "Response   y (chosen by its name)"
    for words in ("AR(1)", "Selected a, c", "threshold", "after selection", "300 read, 297"):
        assert words in shown.words
    assert "highest tenth of y" in shown.words and "1 +0.00 a, c" in shown.words
    assert max(map(len, shown.out.splitlines())) <= 80 and "\x1b" not in shown.out


def test_csv_and_names(rss):
    rows = list(csv.DictReader(io.StringIO(rss("select data.csv --format CSV").out)))
    assert ",".join(rows[0]).startswith("input,by,target,name,frequency,p_value,status,selected,")
    assert [row["selected"] for row in rows] == ["true", "false", "true", "false"]
    assert float(rows[0]["frequency"]) == 1
    assert rss("select data.csv --format names --method PAPER --criterion BIC").out == "a\nc\n"


def test_empty_selection_succeeds_and_shows_near_misses(rss, frame):
    frame["b"] = np.random.default_rng(0).normal(size=300) + 0.025 * frame.a
    frame.to_csv("weak.csv", index=False)
    shown = rss("select weak.csv -y d --exclude y --criterion aic --threshold 1")
    assert shown.status == 0 and "Selected none of 3 candidates near misses:" in shown.words


def test_exact_fit_is_said(rss, frame):
    frame.assign(y=frame.a + frame.d).to_csv("sum.csv", index=False)
    assert "Selected a, d (2 of 4 candidates) exact fit" in rss("select sum.csv").words


def test_only_the_leading_candidates_of_many_are_listed(rss, frame):
    noise = np.random.default_rng(2).normal(size=(300, 60))
    frame.assign(**{f"n{j}": noise[:, j] for j in range(60)}).to_csv("wide.csv", index=False)
    assert "52 more" in rss("select wide.csv --splits 5 --search stepwise").out


def test_quiet_leaves_only_the_guess_of_the_response(rss, frame):
    frame.rename(columns={"y": "ozone"}).assign(flat=1).to_csv("guess.csv", index=False)
    assert "flat" in rss("select guess.csv -y ozone").err
    assert rss("select guess.csv -y ozone --quiet -o result.parquet").err == ""
    frame.rename(columns={"y": "ozone"}).to_csv("guess.csv", index=False)
    guessed = rss("select guess.csv --quiet")
    assert "ozone" in guessed.err and "last numeric column" in guessed.out.splitlines()[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--splits 0", "--splits"),
        ("--method best", "robust"),
        ("--jobs 0", "--jobs"),
        ("--threshold 0.7 --expected-false 1", "not both"),
        ("-o data.csv", "is the input"),
        ("-o result.csv", "Parquet"),
        ("-y a -y y -o result.parquet", "single job"),
        ("data.csv --format names", "single job"),
    ],
)
def test_wrong_usage_exits_2(rss, options, message):
    refused = rss(f"select data.csv {options}")
    assert (refused.status, refused.out) == (2, "") and message in refused.err


def test_failure_is_an_object_in_json(rss):
    failed = rss("select absent.csv -y PM10 --format json")
    assert failed.status == 1 and failed.json["error"] in failed.err
    assert (failed.json["input"], failed.json["rows"]["read"]) == ("absent.csv", None)


def test_batch_reports_a_failure_and_finishes_the_rest(rss):
    batch = "select absent.csv data.csv -y y -y d --exclude b --jobs 1"
    done = rss(f"{batch} --format json")
    assert done.status == 1 and "absent.csv" in done.err
    jobs = [(job["input"], job["target"], job["error"] is None) for job in done.lines]
    assert jobs == [(name, y, name == "data.csv") for name in batch.split()[1:3] for y in "yd"]
    assert done.lines[2] == rss("select data.csv -y y --exclude b --format json").json
    assert len(rss(f"{batch} --format csv").out.splitlines()) == 1 + 2 * 3
    assert "2 done, 2 failed" in rss(batch).words


def test_batch_by_a_column_and_its_rerun(rss, frame):
    frame.assign(site=["north"] * 150 + ["south"] * 150).to_csv("sites.csv", index=False)
    batch = "select sites.csv --by site --workdir out --jobs 1"
    first, again = rss(batch), rss(batch)
    assert first.status == 0 and first.out == again.out and "Skipped 2" in again.err
    rows = [line.split() for line in first.out.splitlines() if line[:5] in ("north", "south")]
    assert [sorted(cell[0] for cell in row[2:]) for row in rows] == [["+", "-"]] * 2
    assert [job["by"] for job in rss(f"{batch} --format json").lines] == [
        {"site": "north"},
        {"site": "south"},
    ]
