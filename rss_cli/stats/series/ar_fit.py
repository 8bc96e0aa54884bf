"""Robust estimation of an AR model and its order from a series with holes."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.linear import gram
from rss_cli.stats.robust.location import mad
from rss_cli.stats.robust.mm import fit_mm, fit_squares, refit_mm
from rss_cli.stats.rows import stretches
from rss_cli.stats.series.ar import HORIZON, stationary

MOST_ROWS = 30_000  # enough to fix the coefficients to about 0.005
OBSERVED_LAGS = (
    2  # deeper lags weigh little, so holes there are interpolated instead of costing rows
)
ROWS_PER_LAG = 8
LONG_MEMORY = 2.33  # standard errors: a one-sided test at 1%


def lag_matrix(series: Floats, time: Ints, usable: Bools, order: int) -> Floats:
    """Rows of (1, lags 1 to `order`, value), for the usable values whose lags can be had."""
    rows = np.flatnonzero(usable)
    rows = rows[stretches(len(rows), MOST_ROWS)]
    steps = np.diff(time[rows], prepend=-HORIZON)
    # Lay the values on a grid, with each longer gap cut to one that no lag can span.
    place = np.cumsum(np.minimum(steps, order + 1))
    observed = np.zeros(place[-1] + 1, dtype=bool)
    observed[place] = True
    grid = np.interp(np.arange(len(observed)), place, series[rows])
    run_start = np.maximum.accumulate(np.where(steps > order, place, 0))
    good = place - run_start >= order
    for lag in range(1, min(order, OBSERVED_LAGS) + 1):
        good &= observed[place - lag]
    lagged = np.empty((np.count_nonzero(good), order + 2))
    lagged[:, :-1] = sliding_window_view(grid, order + 1)[:, ::-1][place[good] - order]
    lagged[:, -1], lagged[:, 0] = lagged[:, 0], 1
    return lagged


def fit_ar(
    series: Floats, time: Ints, usable: Bools, order: int, start: Floats | None, robust: bool = True
) -> Floats:
    """MM regression of a series on its lags. Without a start, one is searched for.

    The order is lowered to what the rows can bear. Coefficients are not yet kept stationary.
    """
    z = _longest(series, time, usable, order)
    if z.shape[1] == 2:
        return np.zeros(0)
    every = np.ones(len(z), dtype=bool)
    if not robust:
        return fit_squares(z, every).coefficients[1:]
    if start is None:
        return fit_mm(z, tolerance=1e-2).coefficients[1:]
    return refit_mm(z, _padded(start, z), every, tolerance=3e-3).coefficients[1:]


def choose_order(
    series: Floats, time: Ints, usable: Bools, most: int, long: int, start: Floats
) -> int:
    """The order of least BIC, with the errors of the start clipped so that no outlier decides.

    Long memory is many small positive coefficients, each too small for BIC, that together let
    slow predictors in falsely. When the deeper lags, up to `long`, lean that way, all are kept.
    """
    z = _longest(series, time, usable, most)
    if z.shape[1] == 2:
        return 0
    errors = z @ np.append(-_padded(start, z), 1)
    limit = 2.5 * mad(errors) or np.inf
    z[:, -1] += np.clip(errors, -limit, limit) / np.mean(np.abs(errors) <= limit) - errors
    products = z.T @ z
    effects = gram.cholesky(products)[:-1, -1]
    left = np.maximum(products[-1, -1] - np.cumsum(effects**2), 1e-12 * products[-1, -1] + 1e-300)
    n, orders = len(z), np.arange(len(left))
    order = int(np.argmin(n * np.log(left) + orders * np.log(n)))
    deeper = effects[order + 1 : long + 1] / np.sqrt(left[-1] / n)
    long_memory = order and deeper.sum() > LONG_MEMORY * np.sqrt(len(deeper))
    return order + len(deeper) if long_memory else order


def corrected(ar: Floats, rows_per_level: float) -> Floats:
    """Stationary coefficients, freed of the first-order bias that fitting levels causes.

    Nickell (1981): the estimate of rho falls short by about (1 + rho) / (rows - 1). A term of a
    slow trend counts as one more level.
    """
    if len(ar):
        ar = ar + np.eye(len(ar))[0] * (1 + ar.sum()) / max(rows_per_level - 1, 1)
    return stationary(ar)


def _longest(series: Floats, time: Ints, usable: Bools, order: int) -> Floats:
    """The lag matrix of the highest order, up to this one, that leaves enough rows."""
    while True:
        z = lag_matrix(series, time, usable, order)
        enough = max(ROWS_PER_LAG * order, (order > 1) * min(usable.sum(), MOST_ROWS) // 4)
        if len(z) >= enough or not order:
            return z
        order = order * 2 // 3


def _padded(ar: Floats, z: Floats) -> Floats:
    """Coefficients for the columns of a lag matrix. Lags that it lacks are added to its last."""
    order = z.shape[1] - 2
    return np.bincount(np.minimum(np.arange(len(ar)) + 1, order), ar, order + 1).astype(float)
