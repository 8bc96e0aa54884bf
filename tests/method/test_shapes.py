"""Late, slow, curved and joint effects, on simulated series."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline
from scipy.signal import lfilter
from series import panel, series

import rss_cli
from rss_cli.method.shapes import curves
from rss_cli.method.shapes.forms import Memory
from rss_cli.method.shapes.history import Grid, averaged


def memories(result, name):
    (shape,) = [each for each in result.shapes if each.name == name]
    return {part.memory for part in shape.parts}


def lasting(result, frame, column, start, end):
    """The change in the mean prediction when a column is held at one value and then another."""
    held = [rss_cli.predict(result, frame.assign(**{column: value})) for value in (start, end)]
    return np.mean((held[1].prediction - held[0].prediction)[len(frame) // 4 :])


def late(frame, lag=3, size=1.0):
    return frame.assign(y=frame.y + size * frame.c.shift(lag).fillna(0))


def fading(values, half_life):
    keep = 0.5 ** (1 / half_life)
    return lfilter([1 - keep], [1, -keep], values)


def test_straight_data_stays_straight():
    result = rss_cli.select(series(600))
    assert result.shapes == () and list(result.coefficients) == ["a", "b"]


def test_a_late_effect_is_found_at_its_lag_and_costs_no_row():
    result = rss_cli.select(late(series(600)))
    assert result.selected == ("a", "b", "c")
    assert result.coefficients["c[t-3]"] == pytest.approx(1, abs=0.12)
    assert len(result.rows.verdict) == 600


def test_options_limit_the_shapes():
    frame = late(series(600), lag=10)
    assert "c" not in rss_cli.select(frame).selected
    assert memories(rss_cli.select(frame, max_lag=12), "c") == {Memory("point", 10)}
    for options in ({"shapes": "none"}, {"shapes": "curves"}, {"method": "paper"}):
        assert "c" not in rss_cli.select(frame, max_lag=12, **options).selected


def test_lags_count_steps_across_gaps_and_stay_in_their_series():
    frame = panel(200)
    frame["y"] += frame.groupby("site").c.shift(2).fillna(0)
    result = rss_cli.select(frame.sample(frac=0.85, random_state=0), group="site")
    assert result.coefficients["c[t-2]"] == pytest.approx(1, abs=0.15)


def test_a_row_without_a_response_still_acts_on_later_rows():
    frame = late(series(900), lag=1, size=3)
    frame.loc[::2, "y"] = np.nan
    frame.loc[::6, "y"] = late(series(900), lag=1, size=3).y
    assert rss_cli.select(frame).coefficients["c[t-1]"] == pytest.approx(3, abs=0.15)


def test_a_wild_reading_does_not_spoil_the_rows_after_it():
    frame = late(series(800), size=2)
    frame.loc[50::100, "c"] += 60
    result = rss_cli.select(frame)
    assert result.coefficients == pytest.approx({"a": 2, "b": -3, "c[t-3]": 2}, abs=0.15)
    assert np.abs(frame.y - result.rows.fitted).max() < 12


def test_a_slow_effect_is_reported_at_its_lasting_size():
    frame = series(1500, rho=0.5)
    frame["y"] += 4 * fading(frame.c, 2.3)
    result = rss_cli.select(frame)
    assert lasting(result, frame, "c", 0, 1) == pytest.approx(4, abs=0.5)


def test_two_late_columns_that_hide_each_other_are_both_found():
    frame = series(1000)
    frame["d"] = 0.9 * frame.c + 0.44 * frame.d
    frame["y"] += 0.45 * (frame.c - frame.d).shift(2).fillna(0)
    assert rss_cli.select(frame).selected == ("a", "b", "c", "d")


def test_the_screen_sees_columns_that_hide_each_other_in_long_data():
    frame = series(9000)
    frame["d"] = 0.9 * frame.c + 0.44 * frame.d
    frame["y"] += 0.23 * (frame.c - frame.d).shift(2).fillna(0)
    assert rss_cli.select(frame).selected == ("a", "b", "c", "d")


def test_a_curve_is_found_and_beats_its_proxy():
    frame = series(800)
    frame["y"] += frame.c**2
    frame["d"] = frame.c**2 + 0.7 * frame.d
    result = rss_cli.select(frame)
    assert result.selected == ("a", "b", "c")
    assert lasting(result, frame, "c", 0, -1.5) == pytest.approx(2.25, abs=0.4)


def test_a_heat_wave_is_evidence_and_not_an_error():
    frame = series(730, rho=0.5)
    frame["y"] += 12 * np.maximum(frame.c - 1.2, 0) ** 2
    result = rss_cli.select(frame)
    assert "c" in result.selected
    assert result.rows.kept[frame.c > 2].mean() > 0.8


def test_a_column_that_only_changes_a_slope_is_selected():
    frame = series(800)
    result = rss_cli.select(frame.assign(y=frame.y + 0.6 * frame.a * frame.c))
    assert result.selected == ("a", "b", "c")
    (product,) = [size for term, size in result.coefficients.items() if " * " in term]
    assert product == pytest.approx(0.6, abs=0.1)


def test_rush_hours_on_working_days_only():
    hours = pd.date_range("2021-01-04", periods=4800, freq="h")
    working = np.repeat(np.random.default_rng(1).random(200) < 0.7, 24)
    rush = 3 * np.cos(4 * np.pi * (hours.hour.to_numpy() - 8) / 24)
    frame = series(4800, rho=0.9).assign(date=hours, c=1.0 * working)
    result = rss_cli.select(frame.assign(y=frame.y + working * rush))
    assert result.selected == ("a", "b", "c")
    assert memories(result, "c") == {Memory()}
    assert result.selection.model.sigma == pytest.approx(1, abs=0.05)


def test_an_effect_that_comes_in_lumps_is_found_in_daily_means():
    rng, n = np.random.default_rng(2), 24 * 400
    frame = series(n, rho=0.95).assign(date=pd.date_range("2021-01-04", periods=n, freq="h"))
    frame["c"] = np.repeat(rng.standard_normal(400), 24) + 0.3 * frame.c
    lumps = (rng.random(n) < 0.04) * 10 * fading(frame.c, 6)
    frame["y"] += lfilter([1], [1, -0.8], lumps)
    result = rss_cli.select(frame)
    assert "c" in result.selected
    assert lasting(result, frame, "c", 0, 1) == pytest.approx(0.04 * 10 / 0.2, rel=0.35)


def test_shapes_survive_an_artifact_and_take_their_past_from_training(tmp_path):
    frame = series(700)
    frame["y"] += 3 * fading(frame.c, 2) + frame.d.shift(2).fillna(0) ** 2
    rss_cli.rectify(frame[:600]).save(tmp_path / "first.parquet")
    rss_cli.select(tmp_path / "first.parquet").save(tmp_path / "last.parquet")
    direct = rss_cli.select(frame[:600])
    assert rss_cli.load(tmp_path / "last.parquet").coefficients == direct.coefficients
    whole = rss_cli.predict(direct, frame).prediction
    assert whole[:600] == pytest.approx(np.maximum(direct.rows.fitted, 0))
    later = rss_cli.predict(tmp_path / "last.parquet", frame[600:]).prediction
    assert later == pytest.approx(whole[600:])


@pytest.mark.parametrize("memory", [Memory("window", 1, 5.0), Memory("fade", 0, 2.3)])
def test_memories_are_the_weighted_means_that_they_name(memory):
    values = np.random.default_rng(0).standard_normal(80)
    weights = 0.5 ** (np.arange(memory.span) / memory.length * (memory.kind == "fade"))
    expected = np.convolve(values, weights / weights.sum())[:80]
    assert averaged(values, memory) == pytest.approx(expected)


def test_a_hole_is_bridged_by_its_conditional_mean():
    tick, values = np.array([0, 1, 5, 6]), np.array([1.0, 3.0, -2.0, 0.5])
    grid = Grid(tick, np.zeros(4, dtype=int), reach=4)
    laid = grid.lay(values[:, None])
    grid.bridge(laid, np.zeros(1), 0.8)
    wanted = np.arange(-4, 7)
    among, across = (0.8 ** np.abs(np.subtract.outer(each, tick)) for each in (tick, wanted))
    assert laid[0] == pytest.approx(across @ np.linalg.solve(among, values))


def test_bends_span_the_natural_cubic_splines():
    x = np.random.default_rng(0).gamma(3, size=(500, 1))
    profile = curves.profile(x, np.arange(500), np.ones(500, dtype=bool), continuous=True)
    knots = np.sort(profile.knots)
    inside = x[(x >= knots[0]) & (x <= knots[-1])]
    spline = CubicSpline(knots, np.sin(knots), bc_type="natural")(inside)
    columns = np.column_stack([np.ones(len(inside)), inside, curves.bends(profile, inside)])
    assert columns @ np.linalg.lstsq(columns, spline)[0] == pytest.approx(spline, abs=1e-8)
