"""A level for each group, removed by projection so that no dummy columns are needed."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.stats.rows import chunks
from rss_cli.threads import each


def remove_levels(z: Floats, one: Floats, group: Ints, weights: Floats | None = None) -> Floats:
    """Take from z, in place, its fit on `one` within each group; return the coefficients.

    `one` is the intercept column as whitened. Rows are sorted by group; the result has a row for
    every group number up to the last, zero for any that is absent.
    """
    one = np.ascontiguousarray(one)
    weighted = one if weights is None else one * weights
    sizes = np.bincount(group, weighted * one)
    sums = np.zeros((len(sizes), z.shape[1]))
    for rows in chunks(*z.shape):
        if group[rows.start] == group[rows.stop - 1]:
            sums[group[rows.start]] += weighted[rows] @ z[rows]
        else:
            starts = np.flatnonzero(np.diff(group[rows], prepend=-1))
            sums[group[rows][starts]] += np.add.reduceat(z[rows] * weighted[rows, None], starts)
    levels = sums / np.where(sizes > 0, sizes, 1)[:, None]
    levels = levels.astype(z.dtype)

    def remove(rows: slice) -> None:
        z[rows] -= one[rows, None] * (levels[group[rows]] if len(sizes) > 1 else levels)

    each(remove, chunks(*z.shape))
    return levels


def remove_shared(z: Floats, date: Ints, ratio: float) -> None:
    """Take from z, in place, as much of each date's mean as makes its rows' errors independent.

    `ratio` is the variance of the shock that they share over that of their own. If it is infinite,
    the whole mean goes.
    """
    counts = np.maximum(np.bincount(date), 1)
    share = (1 - 1 / np.sqrt(1 + counts * ratio)) / counts
    for column in z.T:
        column -= (share * np.bincount(date, column))[date]
