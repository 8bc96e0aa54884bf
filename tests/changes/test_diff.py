import csv
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import rss_cli
from rss_cli.commands.app import run
from rss_cli.method.results import Pattern


def series(seed=0, n=400, **slopes):
    """y = 2a - 1.5c + AR(1) errors, unless `slopes` says otherwise."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd"))
    errors = lfilter([1], [1, -0.6], rng.normal(size=n))
    frame["y"] = errors + sum(frame[name] * b for name, b in ({"a": 2, "c": -1.5} | slopes).items())
    frame.insert(0, "date", pd.date_range("2020-01-01", periods=n))
    return frame


def fit(frame, **options):
    return rss_cli.select(frame, splits=10, **options)


def important(found):
    return [(change.kind, change.name) for change in found.changes if change.matters]


def said(old, new, **options):
    """What is said about the data of each column."""
    changes = rss_cli.diff(fit(old, **options), fit(new, **options)).changes
    return " ".join(change.message for change in changes if change.kind == "data" and change.name)


@pytest.fixture
def rss(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: (run(line.split()), *capsys.readouterr())


def test_the_same_result_has_no_changes():
    assert rss_cli.diff(fit(series()), fit(series())).changes == ()


def test_another_night_of_the_same_process_does_not_matter():
    found = rss_cli.diff(fit(series()[:390]), fit(series()))
    (change,) = found.changes
    assert not found.matters and "400 rows read" in change.message
    assert "to 2021-02-03; before, 390" in change.message


def test_independent_samples_seldom_differ():
    fits = [fit(series(seed)) for seed in range(40)]
    found = [rss_cli.diff(old, new) for old, new in zip(fits[::2], fits[1::2], strict=True)]
    assert sum(each.matters for each in found) <= 2


def test_drivers_gained_and_lost():
    found = rss_cli.diff(fit(series()), fit(series(1, c=0, d=1)))
    assert important(found) == [("lost", "c"), ("gained", "d")]


def test_an_effect_that_moved():
    found = rss_cli.diff(fit(series()), fit(series(1, a=3)))
    assert important(found) == [("effect", "a")]
    assert found.changes[0].new / found.changes[0].old == pytest.approx(1.5, abs=0.15)


def test_effects_are_compared_over_the_same_move():
    old, new = series(), series(1)
    wider = new.assign(a=3 * new.a, y=new.y + 4 * new.a)  # the same slope over thrice the range
    assert fit(wider).effects[0].change > 2.5 * fit(old).effects[0].change
    assert not rss_cli.diff(fit(old), fit(wider)).matters


def test_a_line_that_became_a_curve():
    new = series(1)
    found = rss_cli.diff(fit(series()), fit(new.assign(y=new.y - 2 * new.a + 3 * new.a**2)))
    assert important(found) == [("effect", "a")]
    assert [change.name for change in found.changes if change.kind == "shape"] == ["a"]


def test_effects_that_multiply_are_compared_in_percent():
    def logged(seed, level, **slopes):
        frame = series(seed, **slopes)
        return fit(frame.assign(y=level * np.exp(frame.y / 5)), family="log")

    old = logged(0, 10)
    assert not rss_cli.diff(old, logged(1, 30)).matters
    assert important(rss_cli.diff(old, logged(1, 10, a=3))) == [("effect", "a")]


def test_a_level_that_only_one_result_has():
    def factor(seed, levels):
        frame, codes = series(seed), np.random.default_rng(9).integers(3, size=400)
        return fit(frame.assign(d=np.array(list(levels))[codes], y=frame.y + 2 * codes))

    assert not rss_cli.diff(factor(0, "pqr"), factor(1, "pqs")).matters
    assert important(rss_cli.diff(factor(0, "pqr"), factor(1, "rqp"))) == [("effect", "d")]


def test_a_season_that_grew():
    def seasonal(seed, height):
        frame = series(seed, 1100)
        wave = np.sin(2 * np.pi * frame.index.to_numpy() / 365.25)
        return fit(frame.assign(y=frame.y + height * wave))

    old = seasonal(0, 2)
    assert not rss_cli.diff(old, seasonal(1, 2)).matters
    grown = rss_cli.diff(old, seasonal(1, 5))
    assert important(grown) == [("pattern", "season")]
    assert (grown.changes[0].old, grown.changes[0].new) == pytest.approx((4, 10), abs=0.8)


def shift(size, row):
    """With a standard error of 1."""
    return Pattern("shift", size, size - 1.96, size + 1.96, 0, row=row)


TREND = Pattern("trend", 20, 19, 21, 0, per="year")


@pytest.mark.parametrize(
    ("old", "new", "shown", "matters"),
    [
        # Three sizes are compared, so the limit is 2.935 * sqrt(2) = 4.15.
        ([shift(10, 200)], [shift(14.1, 205)], 0, 0),
        ([shift(10, 200)], [shift(14.2, 205)], 1, 1),
        ([shift(10, 200)], [shift(10, 300)], 2, 2),
        ([], [shift(5, 200)], 1, 0),
        ([TREND], [TREND, shift(10, 200)], 1, 1),
        ([TREND], [shift(10, 200)], 2, 0),
    ],
)
def test_shifts_and_trends(old, new, shown, matters):
    base = fit(series())
    sides = (
        replace(base, selection=replace(base.selection, patterns=tuple(each)))
        for each in (old, new)
    )
    found = rss_cli.diff(*sides)
    assert (len(found.changes), len(important(found))) == (shown, matters)


def test_a_shift_before_the_new_data_is_not_lost():
    old = fit(series())
    old = replace(old, selection=replace(old.selection, patterns=(shift(10, 50),)))
    assert not rss_cli.diff(old, fit(series()[100:])).matters
    assert rss_cli.diff(old, fit(series()[20:])).matters


def test_a_swap_of_substitutes_is_shown_and_does_not_matter():
    old = series()
    old["b"] = old.a + 0.1 * old.b
    found = rss_cli.diff(fit(old), fit(old.assign(a=old.b, b=old.a)))
    assert [(each.kind, each.name) for each in found.changes[:2]] == [
        ("lost", "a"),
        ("gained", "b"),
    ]
    assert not found.matters and "It and b are substitutes" in found.changes[0].message


@pytest.mark.parametrize("borderline", [False, True])
def test_a_borderline_driver_does_not_matter(borderline):
    old, new = fit(series(d=1)), fit(series())
    *others, d = old.selection.variables
    variables = (*others, replace(d, borderline=borderline))
    found = rss_cli.diff(replace(old, selection=replace(old.selection, variables=variables)), new)
    assert found.changes[0].kind == "lost" and found.matters != borderline


def test_a_dead_feed_matters_though_a_substitute_takes_over():
    old = series()
    old["b"] = old.a + 0.1 * old.b
    found = rss_cli.diff(fit(old), fit(old.assign(a=np.nan)))
    assert important(found) == [("lost", "a")]
    assert "a: missing in 100% of the 400 rows, against 0%." in [c.message for c in found.changes]


def test_another_response_or_option():
    found = rss_cli.diff(fit(series()), fit(series(), target="a", exclude="d"))
    assert important(found) == [("response", "a")]
    assert found.changes[-1].message == "--exclude is d, and was not given."


def test_what_happened_to_the_columns():
    whole = series()
    old, late = whole[:380], whole.index >= 380
    assert said(old, whole[::-1]) == said(old, whole[20:]) == ""
    assert said(old, whole.assign(a=whole.a.mask(late))) == (
        "a: missing in 100% of the 20 new rows, against 0%."
    )
    assert said(old, whole.assign(c=whole.c.mask(whole.index >= 388, 0.5))) == (
        "c: the last 12 readings are all 0.5."
    )
    assert "a: new readings are around 5" in said(old, whole.assign(a=whole.a + 55 * late))
    assert said(old, old.assign(a=old.a * 1000)) == (
        "a: 380 of 380 earlier values were revised, each to 1000 times what it was."
    )


def test_rows_are_matched_by_group_or_by_place():
    panel = pd.concat([series(seed).assign(site=name) for seed, name in enumerate("ns")])
    revised = panel.assign(y=panel.y + (panel.index < 3))[::-1]
    assert said(panel, revised, group="site") == "y: 6 of 800 earlier values were revised."
    plain = series().drop(columns="date")
    assert said(plain[:390], plain.assign(a=plain.a + (plain.index < 3))) == (
        "a: 3 of 390 earlier values were revised."
    )
    assert said(plain, series(1).drop(columns="date")) == ""


def test_the_command(rss):
    fit(series()).save("old.parquet")
    fit(series(1)).save("same.parquet")
    fit(series(1, c=0).rename(columns={"d": "\x1b[d"})).save("new.parquet")
    assert rss("diff old.parquet same.parquet -q") == (0, "", "")
    status, out, _ = rss("diff old.parquet same.parquet")
    assert status == 0 and "No change matters." in out
    status, out, _ = rss("diff old.parquet new.parquet -q")
    assert status == 3 and "Lost *" in out and "\\x1b[d" in out and "\x1b" not in out
    record = json.loads(rss("diff old.parquet new.parquet --format json")[1])
    assert record["matters"] and record["old"] == "old.parquet"
    first = next(csv.DictReader(io.StringIO(rss("diff old.parquet new.parquet --format csv")[1])))
    assert (first["kind"], first["name"], first["matters"]) == ("lost", "c", "true")
    assert record["changes"][0]["message"] == first["message"]


def test_a_result_that_failed_to_renew_matters(rss):
    fit(series()).save("new.parquet")
    shutil.copy("new.parquet", "old.parquet")
    assert rss("select absent.csv -o new.parquet")[0] == 1
    assert important(rss_cli.diff("old.parquet", "new.parquet")) == [("warning", "stale")]


def test_work_folders(rss):
    def batch(name, folder, **sites):
        pd.concat([frame.assign(site=site) for site, frame in sites.items()]).to_csv(
            name, index=False
        )
        rss(f"select {name} --by site --workdir {folder} --jobs 1 --splits 10")

    def outcome(old, new):
        return {
            job.by["site"]: [change.kind for change in job.changes if change.matters]
            for job in rss_cli.diff(old, Path(new)).jobs
        }

    batch("may.csv", "old", e=series(), n=series(1), s=series(2))
    batch("june.csv", "new", w=series(), n=series(1, c=0), e=series())
    assert outcome("old", "new") == {"e": [], "n": ["lost"], "s": ["job"], "w": []}
    assert "in 2 of 4 jobs" in rss("diff old new")[1]
    shutil.copytree("new", "copy")
    batch("june.csv", "new", w=series()[:5], n=series(1, c=0), e=series())
    assert outcome("copy", "new") == {"e": [], "n": [], "w": ["job"]}


def test_mistakes(rss):
    fit(series()).save("done.parquet")
    rss_cli.rectify(series()).save("early.parquet")
    Path("empty").mkdir()
    for line, status, message in [
        ("done.parquet early.parquet", 1, "stops at the rectify stage"),
        ("done.parquet empty", 2, "two of a kind"),
        ("empty empty", 1, "no results in empty"),
        ("- -", 2, "stdin"),
    ]:
        found = rss(f"diff {line}")
        assert found[0] == status and message in found[2]


def test_an_artifact_of_the_first_format():
    old = rss_cli.load(Path(__file__).parents[1] / "fixtures/format1.selected.parquet")
    frame = old.source.table.to_pandas()
    straight = {"target": "PM10", "shapes": "none", "family": "normal"}
    assert not rss_cli.diff(old, rss_cli.select(frame, **straight)).matters
    doubled = rss_cli.select(frame.assign(NO2=frame.NO2 * 2), **straight)
    assert important(rss_cli.diff(old, doubled)) == [("effect", "NO2")]
