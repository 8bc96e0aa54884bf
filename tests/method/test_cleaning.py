"""Rectifying and concentrating, on simulated series whose faults are known."""

import numpy as np
import pandas as pd
import pytest
from series import panel, series

import rss_cli
from rss_cli.errors import DataError
from rss_cli.method.results import EPISODE, LEVERAGE, OUTLIER, SHOCK

BAD = np.arange(20, 1000, 40)


def adjusted(result):
    return {each.name for each in result.rectification.adjustments}


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_ar_is_found_despite_outliers(method):
    frame = series(1000, rho=0.8)
    frame.loc[BAD, "y"] += 40
    frame.loc[BAD + 9, ["a", "b"]] += 30
    result = rss_cli.select(frame, method=method)
    assert result.ar == pytest.approx([0.8], abs=0.05)
    assert result.rectification.converged
    assert not result.rows.kept[[*BAD, *BAD + 9]].any()
    assert result.coefficients == pytest.approx({"a": 2, "b": -3}, abs=0.1)


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_white_errors_pass_unfiltered(method):
    assert rss_cli.select(series(500, rho=0), method=method).ar == ()


def test_outliers_mask_only_the_classical_durbin_watson():
    frame = series(1000, rho=0.6)
    frame.loc[BAD, "y"] += 200
    tests = rss_cli.diagnose_dw(frame).before
    assert tests.p_value > 0.05 > 1e-6 > tests.p_value_robust


def test_a_bad_reading_and_a_shock_each_cost_one_row():
    frame = series(600, rho=0.9)
    frame.loc[100, "y"] += 15
    frame.loc[400:, "y"] += 15 * 0.9 ** np.arange(200)
    verdict = rss_cli.select(frame).rows.verdict
    assert {row: verdict[row] for row in np.flatnonzero(verdict)} == {100: OUTLIER, 400: SHOCK}


def test_far_predictors_stay_only_where_the_response_follows():
    frame = series(600)
    frame.loc[[100, 300], "a"] += 25
    frame.loc[100, "y"] += 50
    verdict = rss_cli.select(frame).rows.verdict
    assert (verdict[100], verdict[300]) == (EPISODE, LEVERAGE)


def test_faulty_rows_whose_response_happens_to_follow_go_with_the_rest():
    frame = series(5000)
    faulty = np.arange(10, 5000, 25)
    frame.loc[faulty, ["a", "c", "d"]] += 10
    frame.loc[faulty[::10], "y"] += 17
    result = rss_cli.select(frame)
    assert (result.rows.verdict[faulty] == LEVERAGE).all()
    assert result.selected == ("a", "b")


@pytest.mark.parametrize("rows", [[333], [333, 334]])
def test_a_spike_in_a_wandering_predictor_is_caught(rows):
    frame = series(800)
    walk = np.random.default_rng(5).standard_normal(800).cumsum()
    frame["y"] += walk
    frame["walk"] = walk + 15 * frame.index.isin(rows)
    assert (rss_cli.select(frame).rows.verdict[rows] == LEVERAGE).all()


def test_skewed_predictors_lose_hardly_a_row():
    frame = series(1000)
    frame["c"] = np.exp(frame.c)
    frame["y"] += frame.c
    assert rss_cli.select(frame).concentration.outlier_share < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_small_clean_samples_stay_nearly_whole(seed):
    frame = pd.DataFrame(np.random.default_rng(seed).standard_normal((100, 26))).add_prefix("v")
    frame["v25"] += frame.v0 + frame.v1
    assert rss_cli.select(frame).concentration.outlier_share < 0.05


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_a_rare_flag_is_a_driver_not_a_set_of_outliers(method):
    frame = series(1000, rho=0.98).assign(strike=lambda f: f.index.isin(BAD[:8]))
    frame["y"] += 12 * frame.strike
    result = rss_cli.select(frame, method=method)
    assert result.rows.kept[BAD[:8]].sum() >= 7
    assert "strike" in result.selected


def test_groups_have_their_own_levels():
    result = rss_cli.select(panel(), group="site")
    assert result.selected == ("a", "b")
    assert result.selection.model.levels == pytest.approx([10, 30, 50], abs=1)
    assert result.ar == pytest.approx([0.7], abs=0.1)


DAYS = np.arange(1100)
SHARED = {
    "trend": DAYS / 50,
    "season": 4 * np.sin(2 * np.pi * DAYS / 365.25),
    "weekday": 4.0 * (DAYS % 7 > 4),
    "level shift": 6.0 * (DAYS > 500),
    "cycle of 11 steps": 4 * np.sin(2 * np.pi * DAYS / 11),
}


@pytest.mark.parametrize("name", SHARED)
def test_a_shared_pattern_is_no_driver(name):
    frame = series(1100, rho=0.3)
    frame["c"], frame["y"] = 0.3 * frame.c + SHARED[name], frame.y + SHARED[name]
    result = rss_cli.select(frame)
    assert name in adjusted(result)
    assert result.selected == ("a", "b")
    assert "c" in rss_cli.select(frame, adjust="none").selected


def test_rush_hours_that_skip_the_weekend_are_no_driver():
    hours = pd.date_range("2021-01-04", periods=3000, freq="h")
    rush = 4.0 * (hours.hour.isin([7, 8, 17, 18]) & (hours.day_of_week < 5))
    frame = series(3000, rho=0.5).assign(date=hours)
    result = rss_cli.select(frame.assign(c=frame.c + rush, y=frame.y + rush))
    assert {"hour", "weekend hours"} <= adjusted(result)
    assert result.selected == ("a", "b")


@pytest.mark.parametrize(
    ("step", "rows", "regular"),
    [
        ("D", 700, lambda dates: dates.day_of_week > 4),
        ("D", 700, lambda dates: dates.day_of_week == 6),
        ("h", 700, lambda dates: dates.hour.isin([8, 9, 17])),
        ("MS", 180, lambda dates: dates.month == 12),
    ],
)
@pytest.mark.parametrize("in_predictor", [2, 15])
def test_a_huge_calendar_effect_is_not_a_set_of_outliers(step, rows, regular, in_predictor):
    dates = pd.date_range("2000-01-01", periods=rows, freq=step)
    frame, effect = series(rows, rho=0.5).assign(date=dates), regular(dates)
    result = rss_cli.select(
        frame.assign(y=frame.y - 25 * effect, c=frame.c + in_predictor * effect)
    )
    assert result.selected == ("a", "b")
    assert result.concentration.outlier_share < 0.02


def test_a_huge_level_shift_is_not_a_set_of_outliers():
    frame = series(1000, rho=0.5)
    frame.loc[750:, "y"] += 25
    result = rss_cli.select(frame)
    assert result.selected == ("a", "b")
    assert result.concentration.outlier_share < 0.02


@pytest.mark.parametrize("name", ["weekday", "level shift"])
def test_a_flag_that_is_the_pattern_is_selected(name):
    frame = series(1100).assign(flag=SHARED[name] > 0)
    frame["y"] += SHARED[name]
    assert rss_cli.select(frame).selected == ("a", "b", "flag")


def test_options_override_order_and_adjustments():
    result = rss_cli.select(series(400), ar_order=3, adjust="trend,weekday")
    assert (len(result.ar), adjusted(result)) == (3, {"trend", "weekday"})
    assert rss_cli.select(series(400), time="none").ar == ()
    with pytest.raises(DataError, match="several readings a day"):
        rss_cli.select(series(400), adjust="hour")


def test_a_mostly_zero_response_falls_back_on_least_squares():
    frame = series(1000, rho=0)
    frame["y"] = np.maximum(frame.y - 15, 0)
    result = rss_cli.select(frame)
    assert result.selected == ("a", "b")
    assert result.rectification.scale > 0.1
    assert any("least squares" in note for note in result.notes)
