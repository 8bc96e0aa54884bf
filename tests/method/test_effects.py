"""Effects and patterns against the simulated truth, and against predictions with a column held."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from effects import BASE, CASES, NOISE, fitted
from scipy.signal import lfilter
from series import series

import rss_cli
from rss_cli.method.effects.driver import Driver
from rss_cli.method.effects.training import Training


def effect_of(fit, name):
    return next(each for each in fit.effects if each.name == name)


@pytest.mark.parametrize("case", CASES)
def test_an_effect_is_the_difference_between_predictions_with_the_column_held(case):
    fit, table = fitted(case), CASES[case].drop(columns="y")
    assert fit.effects
    assert sum(each.share for each in fit.effects) == pytest.approx(1)
    for each in fit.effects:
        before, after = (
            rss_cli.predict(fit, table.assign(**{each.name: value})).prediction[100:].mean()
            for value in (each.start, each.end)
        )
        # Products and logarithms are averaged over slightly different rows.
        assert each.change == pytest.approx(after - before, rel=0.03)
        again = Driver(Training.restored(fit), each.name).change(each.start, each.end)
        assert again.size == pytest.approx(each.change, rel=1e-6)
        assert 1.96 * again.error == pytest.approx(each.high - each.change, rel=0.01)


def test_a_straight_effect_is_its_coefficient_times_the_move():
    fit = fitted("straight")
    assert [each.name for each in fit.effects] == ["b", "a"]
    effect, slope = effect_of(fit, "a"), fit.selection.model.coefficients[0]
    move = effect.end - effect.start
    assert (effect.start, effect.end) == pytest.approx(BASE.a.quantile([0.1, 0.9]), abs=0.06)
    found = effect.change, effect.low, effect.high
    assert found == pytest.approx(move * np.array([slope.estimate, slope.low, slope.high]))
    assert effect.share == pytest.approx(4 / 13, abs=0.03)
    assert (effect.shape, effect.percent) == ("rises in a straight line", None)


@pytest.mark.parametrize(
    ("case", "name", "words"),
    [
        ("late", "a", "rises, 2 days late"),
        ("slow", "a", "building over about"),
        ("turning", "a", "falls, then rises above -0."),
        ("saturating", "a", "falls, levelling off above -0."),
        ("product", "a", "rises, more so when b is high"),
        ("product", "b", "rises, more so when a is high"),
        ("direction", "wd", "highest from the SW"),
        ("levels", "sky", "highest for fog, lowest for cloud"),
    ],
)
def test_shapes_in_words(case, name, words):
    assert words in effect_of(fitted(case), name).shape


@pytest.mark.parametrize(
    ("first", "words"), [(6, "rises, stronger at first"), (-6, "rises, the other way at first")]
)
def test_an_effect_that_does_not_simply_build_says_how_it_begins(first, words):
    slow = lfilter([0.2], [1, -0.8], BASE.a)
    table = BASE.assign(y=NOISE + first * BASE.a + (2 - first) * slow)
    assert effect_of(rss_cli.select(table, "y"), "a").shape.startswith(words)


def test_a_turning_effect_is_measured_from_its_lowest_point():
    effect = effect_of(fitted("turning"), "a")
    assert effect.start == pytest.approx(-0.4, abs=0.2)
    assert effect.change == pytest.approx(2 * (effect.end + 0.4) ** 2, rel=0.1)


def test_a_multiplied_effect_has_its_percentage():
    effect = effect_of(fitted("multiplied"), "a")
    assert effect.percent == pytest.approx(
        100 * np.expm1(0.5 * (effect.end - effect.start)), rel=0.1
    )


def test_logged_columns_move_in_their_own_units():
    table = BASE.assign(a=np.exp(BASE.a + 3), y=np.exp(0.4 * BASE.a + 0.1 * NOISE))
    effect = effect_of(rss_cli.select(table, "y", log=["a", "y"]), "a")
    assert effect.start == pytest.approx(table.a.quantile(0.1), rel=0.03)
    assert effect.percent == pytest.approx(100 * ((effect.end / effect.start) ** 0.4 - 1), rel=0.05)


def test_details_of_the_day_are_no_cycles_of_their_own_but_a_tide_is():
    hours = np.arange(24 * 200)
    frame = series(len(hours)).assign(date=pd.date_range("2021-01-04", periods=4800, freq="h"))
    frame["y"] += 4 * np.sin(2 * np.pi * hours / 24) * (1 + np.sin(2 * np.pi * hours / 4000))
    result = rss_cli.select(frame.assign(y=frame.y + 2 * np.sin(2 * np.pi * hours / 12.42)), "y")
    assert sum(each.kind == "cycle" for each in result.adjustments) > 1
    periods = [each.period for each in result.patterns if each.kind == "cycle"]
    assert periods == pytest.approx([12.42], abs=0.01)


def test_both_forms_of_the_week_are_given_as_one():
    hours = np.arange(24 * 140)
    frame = series(len(hours)).assign(date=pd.date_range("2021-01-04", periods=3360, freq="h"))
    week = 3 * (frame.date.dt.day_of_week > 4) + 2 * np.sin(2 * np.pi * hours / 168)
    result = rss_cli.select(frame.assign(y=frame.y + week), "y")
    assert {"week", "weekday"} <= {each.kind for each in result.adjustments}
    (found,) = (each for each in result.patterns if each.kind in ("week", "weekday"))
    assert found.size == pytest.approx(np.ptp(week), abs=0.6)


def test_the_trend_a_shift_and_the_season_have_their_sizes():
    day = np.arange(len(BASE))
    added = 2 * day / 365.25 + 20 * (day >= 900) + 3 * np.cos(2 * np.pi * (day - 15) / 365.25)
    fit = rss_cli.select(BASE.assign(y=BASE.y + added), "y")
    trend, shift, season = fit.patterns
    assert (trend.per, trend.size) == ("year", pytest.approx(2, abs=0.3))
    assert shift.size == pytest.approx(20, abs=1)
    assert (shift.date, shift.row) == (str(BASE.date[900].date()), 901)
    assert (season.peak, season.trough) == ("January", "July")
    assert season.size == pytest.approx(6, abs=0.7)
    assert "2022-06-19" in rss_cli.report(fit)


def shifted(size, seed=0, at=200):
    table = series(800, rho=0, seed=seed)
    return table.assign(y=table.y + size * (table.index >= at))


def test_a_shifts_date_has_an_interval_that_covers_and_narrows_as_the_shift_grows():
    def ends(size, seed):
        fit = rss_cli.select(shifted(size, seed), "y", splits=2, shapes="none")
        return [(p.row_low, p.row_high) for p in fit.patterns if p.kind == "shift"][:1]

    small = np.array([each for seed in range(30) for each in ends(1.8, seed)])
    assert len(small) >= 15 and np.mean((small[:, 0] <= 201) & (small[:, 1] >= 201)) >= 0.85
    assert 2 <= np.median(np.diff(small)) <= 20
    assert ends(12, 0) == [(201, 201)]


def test_a_shift_may_have_begun_on_a_row_that_was_set_aside():
    table = shifted(12)
    table.loc[199, "y"] -= 80
    fit = rss_cli.select(table, "y")
    (shift,) = (each for each in fit.patterns if each.kind == "shift")
    assert (shift.date_low, shift.date_high) == ("2020-07-18", "2020-07-19")
    for format in ("table", "json", "csv", "markdown"):
        assert all(end in rss_cli.report(fit, format) for end in ("2020-07-18", "2020-07-19"))


def test_csv_has_the_trend_and_the_largest_shifts_as_numbers():
    day = np.arange(len(BASE))
    steps = {300: 20, 600: -12, 900: -30, 1200: 25}
    added = 2 * day / 365.25 + sum(size * (day >= at) for at, size in steps.items())
    fit = rss_cli.select(BASE.assign(y=BASE.y + added), "y")
    table = pd.read_csv(io.StringIO(rss_cli.report(fit, "csv")))
    assert table.name.tolist() == list("abcd")
    row = table.iloc[-1]
    assert row.trend_low < row.trend == pytest.approx(fit.patterns[0].size)
    assert (row.trend_per, row.shifts) == ("year", 4) and np.isnan(row.season)
    assert [row.shift1, row.shift2, row.shift3] == pytest.approx([20, -30, 25], abs=2)
    assert row.shift2_date_low == row.shift2_date == str(BASE.date[900].date())


def test_a_shift_saved_without_the_interval_of_its_date_still_reports():
    old = rss_cli.load(Path(__file__).parents[1] / "fixtures" / "format2.shifted.parquet")
    shift = old.patterns[1]
    assert (shift.date, shift.date_low, shift.row_high) == ("2020-03-11", None, None)
    for format in ("table", "json", "csv", "markdown"):
        shown = rss_cli.report(old, format)
        assert "2020-03-11" in shown and "None" not in shown


def test_json_names_the_move_and_the_form():
    found = json.loads(rss_cli.report(fitted("late"), "json"))
    (effect,) = found["effects"]
    assert effect["from"] < 0 < effect["to"]
    assert (effect["kind"], effect["lag"], effect["half_life"]) == ("straight", 2, None)
    assert (found["family"], found["patterns"], found["warnings"]) == ("normal", [], [])


def test_csv_keeps_its_columns_and_gains_the_sizes(tmp_path):
    fit = fitted("straight")
    (tmp_path / "out.csv").write_text(rss_cli.report(fit, "csv"))
    table = pd.read_csv(tmp_path / "out.csv").set_index("name")
    assert list(table.columns[3:7]) == ["frequency", "p_value", "status", "selected"]
    assert table.change["a"] == pytest.approx(effect_of(fit, "a").change)
    assert np.isnan(table.change["c"])


def test_spline_coefficients_are_not_shown_to_people():
    assert "bend" not in rss_cli.report(fitted("turning"))
    assert "sin(" not in rss_cli.report(fitted("direction"))
    assert "(intercept)" in rss_cli.report(fitted("straight"))


def test_a_format_1_artifact_gains_its_effects():
    old = rss_cli.load(Path(__file__).parents[1] / "fixtures" / "format1.selected.parquet")
    effect = effect_of(old, "NO2")
    assert effect.change == pytest.approx(old.coefficients["NO2"] * (effect.end - effect.start))


def test_the_clinic_sample_gives_what_it_was_made_from():
    fit = rss_cli.select(Path(__file__).parents[2] / "sample_data/clinic.csv", "attendance")
    assert set(fit.selected) == {"temperature", "PM25", "holiday"}
    smog = effect_of(fit, "PM25")
    assert (smog.lag, smog.change) == (2, pytest.approx(0.8 * (smog.end - smog.start), rel=0.05))
    assert effect_of(fit, "temperature").turns
    assert [each.date for each in fit.patterns if each.kind == "shift"] == ["2022-03-01"]


def test_holes_are_filled_again_where_the_layout_has_no_filler_as_in_format_1():
    fit = rss_cli.select(BASE.assign(a=BASE.a.mask(BASE.index % 40 == 0)), "y", missing="median")
    variables = tuple(replace(each, filler=None) for each in fit.layout.variables)
    old = replace(fit, layout=replace(fit.layout, variables=variables))
    effect = effect_of(fit, "a")
    again = Driver(Training.restored(old), "a").change(effect.start, effect.end)
    assert again.size == pytest.approx(effect.change)
