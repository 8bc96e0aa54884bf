"""Factors with many levels, which are tested once on all the rows and not searched.

A search would refit their hundreds of columns on every half sample. And a criterion charges so
much for those columns that it would miss a factor whose effect is plain.
"""

from __future__ import annotations

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.design import Design
from rss_cli.stats.linear import gram

MOST_TERMS = 30  # of a variable that is searched
ROWS_PER_TERM = 2  # with fewer, all the terms cannot be fitted together
LEVEL = 0.05  # lenient: the confirmation follows


def large(design: Design) -> Bools:
    """Which variables are such factors, where the rows can bear them all."""
    straight = design.straight
    widths = np.bincount(straight.dataset.owner, minlength=len(design.forced))
    return (widths > MOST_TERMS) & (straight.width * ROWS_PER_TERM < design.n - design.groups)


def passing(design: Design, z: Floats, owner: Ints, dof: int) -> Bools:
    """The large factors that are forced, or add to all the other columns by an F test.

    z has the response last and the levels taken out. `owner` is that of its other columns.
    """
    products, waiting = z.T @ z, large(design)
    inside = np.ones(len(owner), dtype=bool)
    while waiting.any():
        used = np.flatnonzero(inside)
        inverse = np.linalg.inv(gram.steadied(products[np.ix_(used, used)], 1e-9))
        slopes, left = inverse @ products[used, -1], max(dof - len(used), 1)
        variance = (
            max(products[-1, -1] - slopes @ products[used, -1], 1e-12 * products[-1, -1]) / left
        )
        tails = np.zeros(len(waiting))
        for variable in np.flatnonzero(waiting & ~design.forced):
            own = np.flatnonzero(owner[used] == variable)
            gain = gram.solve(inverse[np.ix_(own, own)], slopes[own]) @ slopes[own]
            tails[variable] = special.fdtrc(len(own), left, max(gain, 0) / len(own) / variance)
        if tails.max() < LEVEL:
            break
        # The last of the weakest goes alone: it may have been hiding another with the same levels.
        weakest = len(tails) - 1 - int(tails.round(6)[::-1].argmax())
        waiting[weakest], inside[owner == weakest] = False, False
    return waiting
