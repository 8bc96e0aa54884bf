"""Good rows stay, and rows that are not new evidence are not counted as such."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from series import panel, series

import rss_cli
from rss_cli.method.results import OUTLIER

SITES = [f"s{k:02}" for k in range(20)]


def shifts(result):
    return [each.origin for each in result.rectification.adjustments if each.kind == "shift"]


@pytest.mark.parametrize("level", [0, 6])
@pytest.mark.parametrize("digits", [1, 6])
def test_a_second_state_stays_but_a_wild_cell_in_it_goes(level, digits):
    frame = series(800)
    state = np.random.default_rng(1).random(800) < 0.3
    frame["c"] = (3 * state + 0.05 * frame.c).round(digits)
    frame["y"] += 2 * frame.c + level * state
    wild = np.flatnonzero(state)[7]
    frame.loc[wild, "a"] += 40
    result = rss_cli.select(frame)
    assert result.selected == ("a", "b", "c")
    assert not result.rows.kept[wild] and result.concentration.outlier_share < 0.01


def test_a_long_tail_is_no_state_and_hides_no_bad_cell():
    frame = series(1000)
    skewed = np.exp(frame.c)
    frame["y"] += 0.5 * skewed
    bad = np.flatnonzero(skewed < 2)[::70]
    frame["c"] = skewed + 14 * np.isin(frame.index, bad)
    result = rss_cli.select(frame)
    assert result.rows.state is None and not result.rows.kept[bad].any()
    assert result.coefficients["c"] == pytest.approx(0.5, abs=0.04)


def test_a_curve_that_shows_only_in_far_out_rows_is_found():
    frame = series(1000)
    frame.loc[::45, "c"] = np.linspace(6, 12, 23)
    frame["y"] += 0.4 * np.maximum(frame.c - 4, 0)
    assert [shape.name for shape in rss_cli.select(frame).rectification.shapes] == ["c"]


def test_a_cluster_that_the_response_ignores_is_no_state():
    frame = series(800)
    frame.loc[::10, "a"] += 30
    result = rss_cli.select(frame)
    assert not result.rows.kept[::10].any()
    assert result.coefficients["a"] == pytest.approx(2, abs=0.1)


def test_a_lasting_offset_in_a_predictor_costs_no_rows():
    frame = series(1000)
    frame.loc[850:, "a"] += 20
    frame.loc[850:, "y"] += 10
    result = rss_cli.select(frame)
    assert result.concentration.outlier_share < 0.01
    assert result.coefficients["a"] == pytest.approx(2, abs=0.1)


def test_a_standby_reading_does_not_become_the_whole_truth():
    frame = series(1000, rho=0.3)
    frame["y"] = np.where(frame.y > 10.5, frame.y, 0.02 * np.random.default_rng(1).random(1000))
    result = rss_cli.select(frame)
    assert result.selected == ("a", "b") and result.concentration.outliers == 0


def test_a_wild_reading_is_caught_in_a_response_that_is_often_zero():
    frame = series(1000)
    frame["y"] = np.maximum(frame.y - 10, 0)
    frame.loc[[100, 500], "y"] = 5000
    result = rss_cli.select(frame)
    assert result.selected == ("a", "b")
    assert np.flatnonzero(~result.rows.kept).tolist() == [100, 500]


def test_mild_outliers_are_judged_from_both_sides():
    frame, bad = series(1000, rho=0.9), np.random.default_rng(1).choice(1000, 60, replace=False)
    frame.loc[bad, "y"] += 4
    result = rss_cli.select(frame)
    assert (result.rows.verdict[bad] == OUTLIER).mean() > 0.7
    assert result.concentration.outliers < 1.1 * len(bad)


def test_heavy_tails_are_not_cut_off():
    frame = series(1000, rho=0)
    noise = np.random.default_rng(1).standard_cauchy(1000)
    result = rss_cli.select(frame.assign(y=2 * frame.a - 3 * frame.b + noise))
    assert result.selected == ("a", "b") and result.concentration.outlier_share < 0.06


def test_a_vane_that_swings_in_a_calm_costs_no_rows():
    frame, rng = series(1500), np.random.default_rng(1)
    bearing = np.cumsum(rng.normal(0, 12, 1500))
    frame["y"] += 2 * np.cos(np.radians(bearing))
    frame["wd"] = np.where(rng.random(1500) < 0.05, rng.uniform(0, 360, 1500), bearing % 360)
    result = rss_cli.select(frame, "y")
    assert result.selected == ("a", "b", "wd") and result.concentration.outlier_share < 0.01


def test_six_shifts_are_all_dated():
    frame, dates = series(1100), [150, 300, 480, 600, 800, 950]
    frame["y"] += (np.arange(1100)[:, None] >= dates) @ [6, -7, 8, 6, -9, 7]
    assert shifts(rss_cli.select(frame)) == dates


@pytest.mark.parametrize("step", ["D", "h"])
def test_a_column_that_jumps_with_the_response_is_no_driver(step):
    frame = series(1000).assign(date=pd.date_range("2021-01-04", periods=1000, freq=step))
    steps = np.arange(1000)[:, None] >= [200, 420, 610, 830]
    frame["y"] += steps @ [4, -5, -4, 6]
    frame["c"] += steps @ [3, -5, -3, 4]
    assert rss_cli.select(frame).selected == ("a", "b")


@pytest.mark.parametrize("seed", range(6))
def test_a_shift_across_an_outage_is_no_trend(seed):
    frame = series(300, rho=0.7, seed=seed)
    frame["y"] += 6 * (frame.index >= 200)
    assert shifts(rss_cli.select(frame.drop(range(170, 200)))) == [200]


def test_a_shift_under_slow_hourly_errors_is_found_in_daily_means():
    n = 24 * 300
    frame = series(n, rho=0.9).assign(date=pd.date_range("2021-01-04", periods=n, freq="h"))
    frame["y"] += 4 * (frame.index >= 4000) + 2 * np.random.default_rng(1).standard_normal(n)
    assert shifts(rss_cli.select(frame)) == pytest.approx([4000], abs=72)


@pytest.mark.parametrize(("rows", "step", "rho"), [(24 * 60, "h", 0.97), (365, "D", 0.6)])
@pytest.mark.parametrize("seed", range(4))
def test_a_large_shift_in_a_short_record_is_dated(rows, step, rho, seed):
    frame = series(rows, rho=rho, seed=seed)
    frame["date"], at = pd.date_range("2021-01-04", periods=rows, freq=step), rows * 4 // 9
    frame["y"] += 4 / np.sqrt(1 - rho**2) * (frame.index >= at)
    assert shifts(rss_cli.select(frame, "y")) == pytest.approx([at], abs=3)


@pytest.mark.parametrize("seed", range(4))
def test_passing_fronts_in_a_month_of_hours_are_no_shifts(seed):
    rng, n = np.random.default_rng(seed), 24 * 30
    frame = series(n, rho=0.9, seed=seed).assign(
        date=pd.date_range("2021-01-04", periods=n, freq="h")
    )
    for start in range(30, n - 60, 70):  # haze builds for days, and wind clears it at once
        frame.loc[start : start + 47, "y"] += rng.uniform(5, 12) * np.linspace(0, 1, 48) ** 0.3
        frame.loc[start + 48 : start + 69 + rng.integers(20), "c"] += 6
    assert shifts(rss_cli.select(frame, "y")) == []


def test_a_shift_between_the_stretches_that_are_tested_is_dated():
    frame = series(90_000).assign(date=pd.date_range("2010-01-04", periods=90_000, freq="h"))
    frame["y"] += 8 * (frame.index >= 35_500)
    assert shifts(rss_cli.select(frame, "y", shapes="none")) == [35_500]


def test_a_huge_effect_on_every_seventh_row_needs_no_dates():
    frame = series(700).drop(columns="date")
    frame.loc[::7, ["y", "c"]] += [30, 15]
    result = rss_cli.select(frame)
    assert result.selected == ("a", "b") and result.concentration.outlier_share < 0.01


def test_a_candidate_that_is_the_trend_is_selected():
    frame = series(500).assign(c=np.linspace(3.7, 9.2, 500))
    result = rss_cli.select(frame.assign(y=frame.y + 2 * frame.c), predictors="a,b,c,d")
    assert result.coefficients["c"] == pytest.approx(2, abs=0.3)


def test_a_law_is_not_mixed_up_with_a_bent_trend():
    frame = series(200, rho=0.5).assign(law=lambda f: f.index >= 175)
    frame["y"] += 3 * np.sin(frame.index / 35) - 5 * frame.law
    result = rss_cli.select(frame)
    assert "law" in result.selected
    assert all(each.size == 1 for each in result.rectification.adjustments if each.kind == "trend")


def test_large_series_lose_no_rows_and_get_wider_intervals():
    frame = panel(60, SITES)
    size = frame.site.map(dict(zip(SITES, np.geomspace(0.1, 10, 20), strict=True)))
    frame[[*"abcd", "y"]] = frame[[*"abcd", "y"]].mul(size, axis=0)
    result = rss_cli.select(frame, group="site")
    assert result.selected == ("a", "b") and result.concentration.outlier_share < 0.01
    made = rss_cli.predict(result, frame)
    assert np.std(np.log((made.high - made.low) / size)) < 0.25


def test_shocks_that_all_series_share_make_no_driver():
    frame, rng = panel(60, SITES), np.random.default_rng(1)
    shock, weather, noise = rng.standard_normal((3, 60))[:, pd.factorize(frame.date)[0]]
    frame = frame.assign(y=frame.y + shock + weather, c=frame.c + shock, d=weather, e=noise)
    assert rss_cli.select(frame, group="site").selected == ("a", "b", "d")


def test_pairs_are_not_filtered_and_not_called_autocorrelated():
    frame = series(600, rho=0)
    frame = frame.assign(unit=frame.index // 2, date=frame.date[frame.index % 2].to_numpy())
    assert not rss_cli.diagnose_dw(frame, group="unit").autocorrelated
    assert rss_cli.select(frame, group="unit").ar == ()


def test_short_series_keep_their_autocorrelation_beside_many_columns():
    found = []
    for seed in range(12):
        shocks = np.random.default_rng(seed).standard_normal((140, 11))
        frame = pd.DataFrame(lfilter([1], [1, -0.7], shocks, axis=0)[100:]).add_prefix("x")
        found.append(sum(rss_cli.rectify(frame, adjust="none").ar))
    assert np.mean(found) == pytest.approx(0.7, abs=0.12)


def test_holes_in_idle_columns_cost_no_rows(tmp_path):
    frame, rng = series(600, seed=1), np.random.default_rng(1)
    for column, share in {"a": 0.1, "c": 0.4, "d": 0.4}.items():
        frame.loc[rng.random(600) < share, column] = np.nan
    result = rss_cli.select(frame)
    assert (result.selected, result.filled) == (("a", "b"), ("c", "d"))
    assert len(result.rows.verdict) == frame.a.notna().sum()
    assert rss_cli.select(rss_cli.rectify(frame)).coefficients == result.coefficients


def test_a_large_factor_is_tested_once():
    frame, rng = series(2000, rho=0), np.random.default_rng(1)
    shop, crew = rng.integers(80, size=(2, 2000))
    frame = frame.assign(shop=[f"s{k}" for k in shop], crew=[f"c{k}" for k in crew])
    result = rss_cli.select(frame.assign(y=frame.y + 0.3 * rng.standard_normal(80)[shop]), top=2)
    assert result.selected == ("a", "b", "shop")
    assert result.selection.top[0].variables == ("a", "b", "shop")


def test_max_size_holds_with_a_threshold():
    result = rss_cli.select(series(300), threshold=0.01, max_size=1)
    assert len(result.selected) == 1


def test_a_variable_whose_fate_turns_on_the_seed_is_borderline():
    changed = 0
    for data in range(12):
        frame = series(150, rho=0, seed=data)
        frame["d"] = 0.85 * frame.c + 0.5 * frame.d
        frame["y"] += 0.15 * (frame.c + frame.d)
        runs = [rss_cli.select(frame, seed=seed, splits=5, shapes="none") for seed in range(4)]
        for same in zip(*(run.selection.variables for run in runs), strict=True):
            if len({each.selected for each in same}) > 1:
                changed += 1
                assert all(each.borderline for each in same)
    assert changed
