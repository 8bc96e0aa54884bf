"""Errors of new rows under a fitted AR model: what earlier rows foretell, and how far to trust it.

Rows are sorted by group and tick. Variances are in units of the innovation variance.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.series.ar import autocovariances, whitener

INCREDIBLE = 6  # standard deviations; real series have many honest shocks of 3 or 4
LEAST_DOF = 3  # below it the approximation fails, and a t quantile explodes


def credible(
    ar: Sequence[float], sigma: float, errors: Floats, known: Bools, tick: Ints, group: Ints
) -> Bools:
    """The known errors that are fit to forecast from. Each verdict rests on earlier rows only.

    A row is credible if it follows from the rows just before it, as it does once a real shock has
    been seen to last; or from the last ordinary rows, as the row after a spike does.
    """

    def follows(history: Bools) -> Bools:
        surprise = whitener(ar, tick, group, history).apply(errors)
        return known & (np.abs(surprise) <= INCREDIBLE * sigma)

    continues = follows(known)
    ordinary = np.abs(errors) <= INCREDIBLE * sigma * np.sqrt(autocovariances(ar, 0)[0])
    return continues | follows(continues & ordinary)


def variance_dof(ar: Sequence[float], dof: int) -> float:
    """Degrees of freedom of an estimate of the errors' marginal variance.

    Its relative variance is 2 / dof times the sum of the squared autocorrelations at all lags
    (Bartlett 1946), so a short or persistent series knows its own variance poorly.
    """
    covariances = autocovariances(ar, min(dof, 2000))
    weights = 1 - np.arange(1, len(covariances)) / dof
    return max(
        dof / (1 + 2 * weights @ np.square(covariances[1:] / covariances[0])), min(dof, LEAST_DOF)
    )
