"""Whitening against dense generalised least squares, and AR estimates against known models."""

import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima_process import arma_acovf

from rss_cli.stats import rows
from rss_cli.stats.series.ar import autocovariances, stationary, timeline, whitener
from rss_cli.stats.series.ar_fit import choose_order, fit_ar
from rss_cli.stats.series.durbin_watson import null_distribution

MODELS = [[0.9], [-0.5], [0.45, 0.5], [1.1, -0.6, 0.2, 0.1]]


def series(ar, n, seed=0):
    shocks = np.random.default_rng(seed).standard_normal(n + 300)
    return lfilter([1], [1, *np.negative(ar)], shocks)[300:]


@pytest.mark.parametrize("ar", MODELS)
def test_autocovariances(ar):
    assert autocovariances(ar, 30) == pytest.approx(arma_acovf([1, *np.negative(ar)], [1], 31))


@pytest.mark.parametrize("ar", MODELS)
def test_each_row_is_conditioned_on_its_nearest_usable_predecessors(ar, monkeypatch):
    monkeypatch.setattr(rows, "CHUNK_CELLS", 1)  # many chunks, so that their seams are tested
    rng = np.random.default_rng(1)
    group = np.repeat([0, 1, 2], [150, 1, 70])
    tick = np.cumsum(rng.choice([1, 1, 1, 1, 2, 9], len(group))) - 300 * group
    usable, z = rng.random(len(group)) > 0.15, rng.standard_normal((len(group), 3))
    covariance = arma_acovf([1, *np.negative(ar)], [1], 1000)
    expected = np.empty_like(z)
    for row in range(len(z)):
        earlier = np.flatnonzero((usable & (group == group[row]))[:row])[-len(ar) :]
        wanted = covariance[tick[row] - tick[earlier]]
        weights = np.linalg.solve(covariance[np.abs(tick[earlier, None] - tick[earlier])], wanted)
        expected[row] = (z[row] - weights @ z[earlier]) / np.sqrt(covariance[0] - weights @ wanted)

    filter_ = whitener(ar, tick, group, usable)
    assert filter_.apply(z[:, 0]) == pytest.approx(expected[:, 0])
    filter_.overwrite(z)
    assert z == pytest.approx(expected)


def test_first_row_is_prais_winsten():
    values = np.array([3.0, 1.0, 4.0])
    filter_ = whitener([0.6], np.arange(3), np.zeros(3, dtype=int), np.ones(3, dtype=bool))
    assert filter_.apply(values) == pytest.approx([0.8 * 3, 1 - 1.8, 4 - 0.6])


@pytest.mark.parametrize("ar", [[1.0], [1.3], [0.7, 0.5], [2.0, -1.0], [-1.2]])
def test_explosive_models_are_made_stationary(ar):
    assert np.abs(np.roots([1, *-stationary(np.array(ar))])).max() < 1


@pytest.mark.parametrize("ar", [[], *MODELS])
def test_order_and_coefficients_are_found_across_holes(ar):
    values, time = series(ar, 8000), np.arange(8000)
    usable = np.random.default_rng(2).random(8000) > 0.03
    values[~usable] = 50
    start = fit_ar(values, time, usable, 2, None)
    assert choose_order(values, time, usable, 12, 12, start) == len(ar)
    assert fit_ar(values, time, usable, len(ar), start) == pytest.approx(ar, abs=0.06)


@pytest.mark.parametrize("n", [40, 160])
def test_durbin_watson_holds_its_level_with_gaps_and_groups(n):
    rng = np.random.default_rng(n)
    group = np.arange(n) * 4 // n
    time = timeline(np.cumsum(rng.choice([1, 1, 3], n)), group)
    x = np.column_stack([series([0.9], n), rng.standard_normal(n)])
    basis = np.linalg.qr(np.column_stack([x, group[:, None] == np.arange(4)]))[0]
    noise = rng.standard_normal((600, n))
    null = null_distribution(x, np.arange(n), time, group)
    p_values = [null.test(residuals)[1] for residuals in noise - noise @ basis @ basis.T]
    assert np.quantile(p_values, [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.05)
