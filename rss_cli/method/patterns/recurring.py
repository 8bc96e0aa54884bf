"""Extreme rows that are regular, like every Sunday or a whole new level, and so no outliers."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats
from rss_cli.method.design import Design
from rss_cli.method.patterns.calendar import LEAST_REPEATS
from rss_cli.stats.robust.location import group_medians, mad
from rss_cli.stats.robust.mm import TINY_SCALE

FAR = 4.0  # robust scales: normal errors pass it once in 16,000 rows
STRETCH = 31  # rows whose median is a local level


def strays(design: Design, errors: Floats) -> Bools:
    """The errors that are far from both their place in the calendar and their neighbours."""
    if (phase := design.calendar.phases()) is not None:
        order = np.argsort(phase, kind="stable")
        typical = np.zeros(phase.max() + 1)
        typical[np.bincount(phase) > 0] = group_medians(errors[order], phase[order])
        errors = errors - typical[phase]
    size = min(STRETCH, design.n) if design.ordered else design.n
    levels = np.median(errors[: design.n // size * size].reshape(-1, size).T, axis=0)
    own = np.arange(design.n) // size
    # Beside a jump, the right level is that of the stretch before or after.
    gaps = [np.abs(errors - levels.take(own + step, mode="clip")) for step in (0, -1, 1)]
    return np.minimum.reduce(gaps) > design.limit(FAR) * max(mad(gaps[0]), TINY_SCALE)


def irregular(design: Design, flagged: Bools) -> Bools:
    """The flagged rows, less those at a place in the calendar that is nearly always flagged."""
    if (phase := design.calendar.phases()) is None:
        return flagged
    usual = np.bincount(phase, flagged) >= np.maximum(0.75 * np.bincount(phase), LEAST_REPEATS)
    return flagged & ~usual[phase]
