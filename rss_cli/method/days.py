"""Daily means of finer rows: a second scale on which to look for evidence.

Hour to hour, an effect such as washing out by rain comes in lumps at uneven delays, which a robust
fit takes for shocks. In the means of whole days it is plain.
"""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.design import Design
from rss_cli.read.cells.dates import DAY
from rss_cli.stats.linear import gram
from rss_cli.stats.linear.levels import remove_levels
from rss_cli.stats.series.ar import timeline, whitener
from rss_cli.stats.series.ar_fit import choose_order, corrected, fit_ar

LEAST_DAYS = 60  # in a series: with fewer, the means cannot bear a filter and a test of their own
MOST_ORDER = 14
SHARE = 0.15  # of the error level that each shape has on the rows themselves, spent again here


class Days:
    """The days on which at least half the usual number of rows can be used."""

    def __init__(self, design: Design, usable: Bools) -> None:
        assert design.dataset.clock is not None
        rows = np.flatnonzero(usable)
        day, group = design.dataset.clock[rows] // DAY, design.dataset.group[rows]
        counts = np.diff(
            np.flatnonzero(np.r_[True, (np.diff(day) != 0) | (np.diff(group) != 0), True])
        )
        full = counts >= np.median(counts) / 2
        self.rows: Ints = rows[np.repeat(full, counts)]
        self.starts: Ints = np.cumsum(counts[full]) - counts[full]
        self.first: Ints = self.rows[self.starts]  # each day's first row
        self.day, self.group = (
            design.dataset.clock[self.first] // DAY,
            design.dataset.group[self.first],
        )
        self.weights = (
            np.ones(len(self.rows)) if design.weights is None else design.weights[self.rows]
        )
        self.totals = np.add.reduceat(self.weights, self.starts)
        self.groups, self.weighted = len(np.unique(self.group)), design.weights is not None

    @staticmethod
    def of(design: Design, usable: Bools) -> Days | None:
        """None unless the rows are finer than days and cover enough of them."""
        if design.calendar.step > DAY / 2 or design.calendar.span < LEAST_DAYS * DAY:
            return None
        days = Days(design, usable)
        return days if len(days.day) >= LEAST_DAYS * days.groups else None

    def means(self, columns: Floats) -> Floats:
        """Of (rows, k), as (days, k)."""
        sums = np.add.reduceat(columns[self.rows] * self.weights[:, None], self.starts)
        return sums / self.totals[:, None]

    def filtered(self, fixed: Floats, z: Floats, fitted: int) -> tuple[Floats, int]:
        """Daily means z, response last, whitened and with the levels and `fixed` taken out.

        The AR model is that of the errors with the first `fitted` columns of z in the model too.
        Also returns the degrees of freedom that are left.
        """
        # The cycles of the day leave only rounding error, or the trace of a missing hour.
        fixed = fixed[:, fixed.std(axis=0) > 0.05] if fixed.size else fixed
        whole = np.column_stack([np.ones(len(z)), fixed, z])
        whole *= np.sqrt(self.totals / self.totals.mean())[:, None] if self.weighted else 1
        first, every = 1 + fixed.shape[1], np.ones(len(z), dtype=bool)
        model = np.column_stack([whole[:, 1 : first + fitted], whole[:, -1]])
        remove_levels(model, whole[:, 0], self.group)
        errors, time = _left(model[:, :-1], model[:, -1]), timeline(self.day, self.group)
        start = fit_ar(errors, time, every, 2, None, robust=False)
        most = min(MOST_ORDER, len(z) // self.groups // 15)
        order = max(choose_order(errors, time, every, most, most, start), 1)
        ar = fit_ar(errors, time, every, order, None, robust=False)
        ar = corrected(ar, len(z) / (self.groups + first + fitted / 2))
        whitener(list(ar), self.day, self.group, every).overwrite(whole)
        remove_levels(whole[:, 1:], whole[:, 0], self.group)
        return _left(whole[:, 1:first], whole[:, first:]), len(z) - self.groups - first + 1


def _left(x: Floats, values: Floats) -> Floats:
    basis = gram.orthonormal(x)
    return values - basis @ (basis.T @ values)
