"""Effects and patterns against the simulated truth, and against predictions with a column held."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from effects import BASE, CASES, NOISE, fitted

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
