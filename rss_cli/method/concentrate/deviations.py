"""How far each cell lies from what is usual for its own series and state."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.design import EVERY, Design
from rss_cli.stats.robust.location import mad
from rss_cli.stats.rows import scattered

LEAST_ROWS = 10  # in a series, to tell its spread
WIDER = 2.0  # a series this much more spread out than the others is not so by chance


class Deviations:
    """The straight terms of a design, in robust deviations of rows of the same kind."""

    def __init__(self, design: Design, terms: Ints, state: Ints | None = None) -> None:
        self.design, self.terms = design, terms
        kinds = design.groups + (0 if state is None else int(state.max()))
        self.kind = design.dataset.group
        if state is not None:
            self.kind = np.where(state > 0, design.groups - 1 + state, self.kind)
        self.centre, self.spread = np.zeros((kinds, len(terms))), np.ones((kinds, len(terms)))
        self.uniform = True
        if kinds > 1:
            self._measure(state is not None)

    def _measure(self, states: bool) -> None:
        design, order = self.design, np.argsort(self.kind, kind="stable")
        for kind, rows in enumerate(np.split(order, np.cumsum(np.bincount(self.kind))[:-1])):
            own = kind >= design.groups
            if len(rows) >= (1 if own else LEAST_ROWS):
                x = design.x(self.terms, rows[scattered(len(rows), 2000)])
                self.centre[kind] = np.median(x, axis=0) * states
                spread = mad(x - self.centre[kind])
                self.spread[kind] = np.where(spread > (1 if own else WIDER), spread, 1)
        self.uniform = not states and bool((self.spread == 1).all())

    def __call__(self, which: Ints, rows: Ints | slice = EVERY) -> Floats:
        """Of the terms at these places in `terms`."""
        x = self.design.x(self.terms[which], rows)
        if self.uniform:
            return x
        kind = self.kind[rows]
        return (x - self.centre[:, which][kind]) / self.spread[:, which][kind]
