"""Rules that change rates or precision more than any one selection."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scenarios import make
from scipy.signal import lfilter
from series import panel, series

import rss_cli
from rss_cli.method.shapes.forms import NOW

SITES = [f"s{k:02}" for k in range(40)]


def error_of(result, term):
    return next(each.std_error for each in result.selection.model.coefficients if each.term == term)


def test_the_ar_estimate_of_short_series_is_not_biased_by_their_levels():
    result = rss_cli.rectify(panel(15, SITES), group="site", ar_order=1)
    assert result.ar[0] == pytest.approx(0.7, abs=0.07)


def test_calm_spells_count_for_more():
    frame = series(2000, rho=0)
    noise = np.random.default_rng(1).standard_normal(2000) * np.where(frame.index // 100 % 2, 4, 1)
    result = rss_cli.select(frame.assign(y=2 * frame.a + noise))
    # Weighted least squares with the true weights has 0.031, and ordinary 0.065.
    assert error_of(result, "a") < 0.036


def test_heavy_tails_cost_little_precision():
    frame = series(2000, rho=0)
    noise = np.random.default_rng(1).standard_t(2.5, 2000)
    result = rss_cli.select(frame.assign(y=2 * frame.a + noise), time="none")
    # The maximum likelihood estimate has 0.028, and least squares without the outliers 0.033.
    assert error_of(result, "a") < 0.0305


def test_the_deciding_test_allows_for_a_spread_that_follows_the_column():
    frame = series(400, rho=0)
    noise = np.random.default_rng(1).standard_normal(400) * np.sqrt(0.2 + frame.a**2)
    frame["y"] = np.clip(0.3 * frame.a + noise, -2.2, 2.2).round(1) * (frame.b > -0.3)
    result = rss_cli.select(frame, time="none", predictors="a", shapes="none", threshold=None)
    theirs = sm.OLS(frame.y, sm.add_constant(frame.a)).fit(cov_type="HC3", use_t=True).pvalues["a"]
    assert result.selection.variables[0].confirmation_p == pytest.approx(theirs, rel=0.01)


def test_a_column_that_moves_with_shared_shocks_must_also_act_between_series():
    case = make("shocks", 0)
    assert set(rss_cli.select(case.frame, "y", **case.options).selected) == case.truth


def test_series_of_very_different_sizes_are_not_filtered_for_shared_shocks():
    frame = panel(60, SITES[:10])
    shock = np.random.default_rng(1).standard_normal(60)[pd.factorize(frame.date)[0]]
    size = frame.site.map(dict(zip(SITES, np.geomspace(0.1, 10, 10), strict=False)))
    frame = frame.assign(y=(frame.y + shock) * size, a=frame.a * size, b=frame.b * size)
    assert rss_cli.select(frame, group="site").rectification.shared == 0


def test_a_weak_curve_usually_beats_its_straight_proxy():
    right = 0
    for seed in range(20):
        frame = series(500, rho=0, seed=seed)
        frame["y"] += 0.22 * frame.c**2
        frame["d"] = frame.c**2 + 0.6 * frame.d
        right += rss_cli.select(frame, splits=5).selected == ("a", "b", "c")
    assert right >= 13


def test_near_duplicates_do_not_split_their_vote():
    frame, rng = series(400, rho=0), np.random.default_rng(1)
    twins = {f"twin{k}": frame.a + 0.01 * rng.standard_normal(400) for k in range(5)}
    result = rss_cli.select(frame.assign(**twins), threshold=0.8)
    assert len(result.selected) == 2 and "b" in result.selected


def test_a_fade_between_those_on_offer_has_its_lasting_size_in_its_interval():
    covered = 0
    for seed in range(10):
        frame = series(1000, seed=seed)
        frame["y"] += 5 * frame.c.ewm(halflife=2.25, adjust=False).mean()
        effects = {each.name: each for each in rss_cli.select(frame, splits=5).selection.effects}
        c = effects["c"]
        covered += c.low < 5 * (c.end - c.start) < c.high
    assert covered >= 8


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_a_flag_on_four_rows_wins_them_back(method):
    rows = [100, 350, 600, 851]
    frame = series(1000).assign(strike=lambda f: f.index.isin(rows))
    result = rss_cli.select(frame.assign(y=frame.y + 30 * frame.strike), method=method, splits=5)
    assert result.rows.kept[rows].sum() >= 3


def test_long_memory_gets_a_long_filter():
    shocks = np.random.default_rng(0).standard_normal(2300)
    errors = lfilter([1], np.r_[1, -0.4, np.full(13, -0.03)], shocks)[800:]
    frame = series(1500).assign(y=lambda f: f.a + errors)
    assert len(rss_cli.rectify(frame, adjust="none").ar) == 14


def test_a_working_day_is_given_no_lag():
    frame = series(700).assign(c=lambda f: 1.0 * (f.date.dt.day_of_week < 5))
    frame.loc[::37, "c"] = 0
    frame["y"] += 2 * (frame.date.dt.day_of_week == 0) + 2 * frame.c
    result = rss_cli.select(frame, adjust="none")
    assert all(part.memory == NOW for shape in result.shapes for part in shape.parts)


def test_rows_in_file_order_need_more_evidence_for_a_lag():
    frame = series(600, rho=0)
    frame["y"] += 0.14 * frame.c.shift(2).fillna(0)
    assert "c" in rss_cli.select(frame).selected
    assert "c" not in rss_cli.select(frame.drop(columns="date")).selected


def test_counts_are_filtered_even_when_their_memory_is_faint():
    frame = series(500)
    frame["y"] = np.random.default_rng(1).poisson(1.0, 500)
    assert len(rss_cli.rectify(frame).ar) == 3


def test_a_column_that_all_series_share_is_tested_as_on_the_dates_means():
    frame, rng = panel(30, SITES[:20]), np.random.default_rng(1)
    day = pd.factorize(frame.date)[0]
    shock, common = rng.standard_normal((2, 30))[:, day]
    frame = frame.assign(c=common, y=common + shock + rng.standard_normal(len(frame)))
    options = {"group": "site", "predictors": "c", "adjust": "none", "shapes": "none"}
    (found,) = rss_cli.select(frame, ar_order=0, **options).selection.variables
    means = frame.groupby("date")[["c", "y"]].mean()
    theirs = sm.OLS(means.y, sm.add_constant(means.c)).fit().pvalues["c"]
    assert theirs / 2 < found.confirmation_p < 100 * theirs


def test_few_rows_beside_many_columns_get_no_second_lag():
    for seed in range(12):
        frame = pd.DataFrame(np.random.default_rng(seed).standard_normal((34, 11)))
        frame[10] = lfilter([1], [1, -0.3, 0.5], frame[10])
        assert len(rss_cli.rectify(frame.add_prefix("x"), "x10").ar) <= 1
