"""Breakdown, consistency and equivariance of the robust estimators."""

import numpy as np
import pytest
from scipy import stats

from rss_cli.stats.robust.location import mode_share
from rss_cli.stats.robust.mm import fit_mm
from rss_cli.stats.robust.rfch import rfch


def regression(rng, n, p):
    x = np.column_stack([np.ones(n), rng.standard_normal((n, p))])
    return np.column_stack([x, x.sum(axis=1) + rng.standard_normal(n)])


@pytest.mark.parametrize(("seed", "p"), [(0, 2), (1, 10), (2, 30)])
def test_mm_withstands_bad_leverage_in_two_fifths_of_the_rows(seed, p):
    z = regression(np.random.default_rng(seed), 3000, p)
    z[:1200, 1:-1] += 10
    z[:1200, -1] = z[:1200, -1] * 5 - 300
    before = z.copy()
    assert fit_mm(z).coefficients == pytest.approx(1, abs=0.1)
    assert np.array_equal(z, before)


def test_mm_fits_a_level_too_rare_for_any_sample():
    z = regression(np.random.default_rng(0), 50_000, 3)
    z[:, 1] = 0
    z[:, -1] = z[:, :-1].sum(axis=1) + np.random.default_rng(1).standard_normal(len(z))
    z[[7, 8, 9], 1], z[[7, 8, 9], -1] = 1, z[[7, 8, 9], -1] + 40
    assert fit_mm(z).coefficients[1] == pytest.approx(40, abs=2)


def test_mm_with_a_duplicated_column_gives_the_same_residuals():
    z = regression(np.random.default_rng(3), 300, 3)
    assert fit_mm(z[:, [0, 1, 1, 2, 3, 4]]).residuals == pytest.approx(
        fit_mm(z).residuals, abs=0.02
    )


def test_mm_finds_an_exact_fit_of_most_rows():
    z = regression(np.random.default_rng(4), 200, 3)
    z[60:, -1] = z[60:, :-1].sum(axis=1)
    fit = fit_mm(z)
    assert fit.exact
    assert fit.coefficients == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("p", [2, 11])
def test_rfch_flags_about_one_in_forty_clean_rows(p):
    rng = np.random.default_rng(p)
    x = rng.standard_normal((30_000, p)) @ (np.eye(p) + 0.5)
    flagged = rfch(x).squared_distances(x) > stats.chi2.ppf(0.975, p)
    assert flagged.mean() == pytest.approx(0.025, abs=0.004)


@pytest.mark.parametrize("spread", [0.01, 1])
@pytest.mark.parametrize("p", [3, 15])
def test_rfch_withstands_two_fifths_clustered_outliers(p, spread):
    x = np.random.default_rng(p).standard_normal((1000, p))
    x[:400] = 8 + spread * x[:400]
    flagged = rfch(x).squared_distances(x) > stats.chi2.ppf(0.975, p)
    assert flagged[:400].all()
    assert flagged[400:].mean() < 0.03


@pytest.mark.parametrize("n", [1, 2, 7, 100])
def test_mode_share(n):
    values = np.random.default_rng(n).integers(5, size=(n, 3)).astype(float)
    assert mode_share(values) == pytest.approx(stats.mode(values).count / n)
