"""Earlier values of each row in its own series, across gaps and holes."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.shapes.forms import Memory
from rss_cli.stats.series.ar import HORIZON, timeline


class Grid:
    """A cell for every step that lies within `reach` steps before some row.

    Rows may come in any order. Arrays on the grid have time as their last axis.
    """

    def __init__(self, tick: Ints, group: Ints, reach: int) -> None:
        order = np.lexsort((tick, group))
        time = timeline(tick[order], group[order])
        cells = np.minimum(np.diff(time, prepend=-HORIZON), reach + 1)
        ends = np.cumsum(cells) - 1
        self.place = np.empty(len(tick), dtype=np.int64)  # each row's cell
        self.place[order] = ends
        self.time = np.repeat(time - ends, cells) + np.arange(ends[-1] + 1)

    def lay(self, values: Floats) -> Floats:
        """Columns of the rows, as (columns, cells). A cell without a value is NaN."""
        known, row = np.flatnonzero(~np.isnan(values[:, 0])), np.full(len(self.time), -1)
        row[self.place[known]] = known
        laid = values.T.take(row, axis=1)
        laid[:, np.flatnonzero(row < 0)] = np.nan
        return laid

    def bridge(self, laid: Floats, usual: Floats, persistence: float) -> None:
        """Fill each hole with what an AR(1) series would have, given the values on both sides."""
        missing = np.isnan(laid[0])
        holes, known = np.flatnonzero(missing), np.flatnonzero(~missing)
        laid[:, holes] = usual[:, None]
        if not len(known):
            return
        after = np.searchsorted(known, holes)
        sides = known[np.maximum(after - 1, 0)], known[np.minimum(after, len(known) - 1)]
        steps = self.time[holes] - self.time[sides[0]], self.time[sides[1]] - self.time[holes]
        left, right = (np.where(each > 0, persistence ** np.abs(each), 0) for each in steps)
        for side, own, other in ((sides[0], left, right), (sides[1], right, left)):
            weight = own * (1 - other**2) / (1 - (own * other) ** 2)
            laid[:, holes] += weight * (laid[:, side] - usual[:, None])


def averaged(laid: Floats, memory: Memory) -> Floats:
    """At each cell, the memory's mean of that cell and those before it, without its delay."""
    span = memory.span
    if memory.kind == "window":
        sums = np.cumsum(laid, axis=-1, dtype=float)
        sums[..., span:] = sums[..., span:] - sums[..., :-span]
        return np.divide(sums, span, dtype=laid.dtype)
    if memory.kind == "fade":
        keep = 0.5 ** (1 / memory.length)
        laid = laid * ((1 - keep) / (1 - keep**span))
        for doubling in range(span.bit_length() - 1):
            steps = 2**doubling
            laid[..., steps:] += keep**steps * laid[..., :-steps]
    return laid
