"""Shortlists of variables, for data too wide to search or to fit whole."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.design import Design
from rss_cli.stats.search.criteria import penalties
from rss_cli.stats.search.screen import screen

FIRST_STEPS = 14


def shortlists(
    design: Design, z: Floats, samples: Bools, criterion: str, most: int, spare: int
) -> Ints:
    """For each sample of rows, the forced variables and then the first that a greedy path enters.

    Lists are equally long: `spare` past the latest minimum of the criterion, and `most` at most.
    The path is lengthened only while some minimum lies near its end.
    """
    owner, forced = design.dataset.owner, design.forced
    widths, rows = np.bincount(owner, minlength=len(forced)), int(samples.sum(axis=1).min())
    penalty = penalties(criterion, rows, design.width, design.width)
    most = max(min(most, int((~forced).sum())), 0)
    steps = min(FIRST_STEPS, most)
    while True:
        path = screen(z, samples, owner, forced, steps)
        sizes = (
            np.cumsum(np.pad(widths[path.order], ((0, 0), (1, 0))), axis=1) + widths[forced].sum()
        )
        rss = np.maximum(path.rss, 1e-12 * path.rss[:, :1] + 1e-300)
        best = int((rows * np.log(rss) + penalty[sizes]).argmin(axis=1).max())
        if steps == most or best + 4 <= steps:
            break
        steps = min(3 * steps, most)
    held = np.broadcast_to(np.flatnonzero(forced), (len(samples), forced.sum()))
    return np.hstack([held, path.order[:, : best + spare]])
