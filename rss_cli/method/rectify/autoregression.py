"""The order and coefficients of the errors' AR model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rss_cli.arrays import Bools, Floats
from rss_cli.method.design import Design
from rss_cli.method.results import Adjustment
from rss_cli.stats.series.ar_fit import choose_order, corrected, fit_ar

MOST_ORDER = 14  # reaches the same weekday two weeks before
MOST_ORDER_WITHIN_DAYS = 26  # reaches the same hour of the day before
ROWS_PER_LAG = 15
LEAST_LENGTH = 4  # of the series, on average: in shorter ones the level hides the AR model


def estimated(
    design: Design, errors: Floats, usable: Bools, order: int | None, start: Floats | None
) -> Floats:
    """Without an order, the data chooses one."""
    robust, length = design.family.robust, design.n // design.groups
    if order is None and length < LEAST_LENGTH:
        return np.zeros(0)
    if start is None:
        start = fit_ar(errors, design.time, usable, 2, None, robust)
    if order is None:
        long = MOST_ORDER_WITHIN_DAYS if design.within_days else MOST_ORDER
        most = MOST_ORDER_WITHIN_DAYS if design.dataset.clock is None else long  # may be hours
        most = min(most, max(length // ROWS_PER_LAG, 2))
        order = choose_order(errors, design.time, usable, most, long, start)
    return fit_ar(errors, design.time, usable, order, start, robust)


def unbiased(design: Design, ar: Floats, adjustments: Sequence[Adjustment]) -> Floats:
    """Corrected for the levels and the trend that were fitted, and kept stationary."""
    trend = sum(each.size for each in adjustments if each.kind == "trend")
    return corrected(ar, design.n / (design.groups + trend))
