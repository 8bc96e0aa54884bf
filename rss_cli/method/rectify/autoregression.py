"""The order and coefficients of the errors' AR model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.design import Design
from rss_cli.method.matrix import Matrix
from rss_cli.method.results import Adjustment
from rss_cli.stats.linear import gram
from rss_cli.stats.series.ar import stationary
from rss_cli.stats.series.ar_fit import choose_order, corrected, fit_ar

MOST_ORDER = 14  # reaches the same weekday two weeks before
MOST_ORDER_WITHIN_DAYS = 26  # reaches the same hour of the day before
# The chance in a count or a yes hides the memory of its mean from BIC, though not from a test.
LEAST_ORDER_OF_COUNTS = 3
ROWS_PER_LAG = 15
# With more rows, the bias that the columns cause is smaller than the estimate's standard error.
SHORT_ROWS_PER_COLUMN, MOST_SHORT_ROWS = 12, 400
TOTALS = np.sin(np.linspace(-1.1, 1.5, 18))  # sums of the coefficients; finer near 1
NEGLIGIBLE = 0.15  # an autocorrelation that changes a standard error by a tenth at most
LEAST_LENGTH = 4  # of the series, on average: in shorter ones the level hides the AR model


def estimated(
    design: Design,
    errors: Floats,
    usable: Bools,
    order: int | None,
    start: Floats | None,
    columns: int,
) -> Floats:
    """Without an order, the data chooses one. The errors are those of so many fitted columns."""
    robust, length = design.family.robust, design.n // design.groups
    if order is None and length < LEAST_LENGTH:
        return np.zeros(0)
    if start is None:
        start = fit_ar(errors, design.time, usable, 2, None, robust)
    if order is None:
        long = MOST_ORDER_WITHIN_DAYS if design.within_days else MOST_ORDER
        most = MOST_ORDER_WITHIN_DAYS if design.dataset.clock is None else long  # may be hours
        most = min(most, max(length // ROWS_PER_LAG, 2))
        if design.n - columns <= 2 * ROWS_PER_LAG:  # the fit leaves such residuals a false cycle
            most = 1
        order = choose_order(errors, design.time, usable, most, long, start)
        order = max(order, min(LEAST_ORDER_OF_COUNTS, most) * design.family.linearised)
    return fit_ar(errors, design.time, usable, order, start, robust)


def unbiased(design: Design, ar: Floats, adjustments: Sequence[Adjustment]) -> Floats:
    """Corrected for the levels and the trend that were fitted, and kept stationary."""
    trend = sum(each.size for each in adjustments if each.kind == "trend")
    return corrected(ar, design.n / (design.groups + trend))


def restricted(
    design: Design, ar: Floats, terms: Ints, adjustments: Floats, usable: Bools, kept: Bools
) -> Floats:
    """For a short series, the AR model with its first coefficient averaged over its likelihood.

    Many columns fit much of a short series' slow errors, and the residuals then look independent.
    The restricted likelihood (Patterson and Thompson 1971) allows for that.
    """
    width, rows = len(terms) + adjustments.shape[1], np.flatnonzero(kept)
    dof = len(rows) - width - design.groups
    if len(rows) > min(SHORT_ROWS_PER_COLUMN * width, MOST_SHORT_ROWS) or dof < 3:
        return ar
    if design.n < LEAST_LENGTH * design.groups or not np.any(np.diff(design.time) == 1):
        return ar
    later, raw = ar[1:], design.matrix(terms, adjustments).z
    models, likelihoods = [], []
    for total in TOTALS:
        models.append(model := stationary(np.append(total - later.sum(), later)))
        filter_ = design.whitener(model, usable)
        matrix = design.transform(filter_).apply(Matrix(raw.copy()), rows)
        sizes = np.bincount(design.dataset.group[rows], matrix.level**2)
        matrix.remove_levels(design.dataset.group[rows])
        pivots = np.linalg.cholesky(gram.steadied(matrix.body.T @ matrix.body)).diagonal()
        volume = np.log(pivots[:-1]).sum() + np.log(sizes[sizes > 0]).sum() / 2
        likelihoods.append(-np.log(filter_.sd[rows]).sum() - volume - dof * np.log(pivots[-1]))
    weights = np.exp(np.array(likelihoods) - max(likelihoods))
    mean = weights @ np.array(models) / weights.sum()
    return ar if not len(ar) and abs(mean[0]) < NEGLIGIBLE else stationary(mean)
