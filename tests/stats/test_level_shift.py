"""Scores of steps against a generalised least-squares fit of each."""

import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.tsa.arima_process import arma_acovf

from rss_cli.stats.series.ar import whitener
from rss_cli.stats.series.level_shift import step_scores


@pytest.mark.parametrize("ar", [[], [0.9], [-0.5]])
def test_scores_are_those_of_generalised_least_squares_across_gaps(ar):
    rng = np.random.default_rng(0)
    tick = np.cumsum(rng.choice([1, 2, 30], 80, p=[0.85, 0.1, 0.05]))
    x, y = np.column_stack([np.ones(80), tick / 100]), rng.standard_normal(80)
    filter_ = whitener(ar, tick, np.zeros_like(tick), np.ones(80, dtype=bool))
    white = np.column_stack([filter_.apply(column) for column in x.T])
    ours = step_scores(filter_.apply(y), white, filter_, np.inf)[1:, 0]

    sigma = arma_acovf([1, *np.negative(ar)], [1], tick[-1])[np.abs(tick[:, None] - tick)]
    fits = (sm.GLS(y, np.column_stack([tick >= at, x]), sigma).fit() for at in tick[1:])
    theirs = np.array([abs(fit.tvalues[0]) * fit.scale**0.5 for fit in fits])
    assert ours / ours.max() == pytest.approx(theirs / theirs.max(), abs=1e-6)
