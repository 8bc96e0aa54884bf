"""Tests, multisplit p-values and bounds against statsmodels and the published formulas."""

import numpy as np
import pytest
import statsmodels.api as sm

from rss_cli.stats.linear.wald import cautious_p_values, subset_p_values
from rss_cli.stats.robust.bounded import response_shift
from rss_cli.stats.stability import error_control, halves

OWNER = np.array([0, 1, 1, 1, 2])


def regression(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((80, 5))
    return x, 0.3 * x[:, 1] + rng.standard_normal(80) * np.exp(x[:, 0] / 2)


@pytest.mark.parametrize("seed", range(4))
def test_cautious_p_value_is_the_larger_of_classical_and_hc3(seed):
    x, y = regression(seed)
    fits = [sm.OLS(y, x).fit(cov_type=kind, use_t=True) for kind in ("nonrobust", "HC3")]
    expected = {v: max(fit.f_test(np.eye(5)[v == OWNER]).pvalue for fit in fits) for v in range(3)}
    assert cautious_p_values(x, y, OWNER, 80) == pytest.approx(expected, rel=1e-4)


def test_held_out_tests_from_gram_matrices():
    x, y = regression(0)
    z = np.column_stack([np.ones(80), x, y])
    grams = halves.without_first(np.array([z.T @ z] * 2))
    chosen = np.array([[True, True, False], [False, False, True]])
    first, second = sm.OLS(y, z[:, :5]).fit(), sm.OLS(y, z[:, [0, 5]]).fit()
    expected = [
        [first.pvalues[1], first.f_test(np.eye(5)[2:]).pvalue, 1],
        [1, 1, second.pvalues[1]],
    ]
    assert subset_p_values(grams, np.full(2, 79.0), OWNER, chosen) == pytest.approx(
        np.array(expected)
    )


@pytest.mark.parametrize("contiguous", [True, False])
def test_a_half_gram_is_a_sum_of_blocks(contiguous):
    z = np.random.default_rng(0).standard_normal((1000, 3))
    drawn = halves.draw(1000, 4, 7, contiguous)
    rows = drawn.member[2, drawn.block]
    assert rows.sum() == 500
    assert drawn.block_grams(z)[drawn.member[2]].sum(axis=0) == pytest.approx(z[rows].T @ z[rows])


def test_multisplit_p_values():
    p = np.random.default_rng(0).random((100, 4)) ** [1, 3, 6, 12]
    shares = np.arange(5, 100) / 100
    expected = 3.995732 * (np.quantile(p, shares, axis=0) / shares[:, None]).min(axis=0)
    assert error_control.multisplit_p_values(p) == pytest.approx(np.minimum(expected, 1))


def test_bounds():
    assert error_control.meinshausen_buehlmann(7, 10, 0.9) == pytest.approx(6.125)
    assert error_control.meinshausen_buehlmann(7, 10, 0.5) == np.inf
    assert error_control.threshold_for(10, 200, 1) == pytest.approx(0.75)
    assert error_control.shah_samworth(10, 200, 0.9, 50) == pytest.approx(0.5 * 0.44 / 1.02)
    assert error_control.shah_samworth(10, 200, 0.7, 50) == pytest.approx(0.5 / 0.78)
    assert error_control.shah_samworth(7, 10, 0.9, 50) == np.inf


def test_pseudo_observations_gain_on_heavy_tails_only():
    rng = np.random.default_rng(0)
    normal, heavy = rng.standard_normal(5000), rng.standard_t(3, 5000)

    def centred(values):
        return values - values.mean()

    assert response_shift(centred(normal), centred) is None
    # The Cramer-Rao bound for the location of t(3) is 1.5, against a variance of 3.
    assert np.var(heavy + response_shift(centred(heavy), centred)) == pytest.approx(1.5, rel=0.08)
