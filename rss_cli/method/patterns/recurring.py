"""Extreme rows that are regular, like every Sunday or a whole new level, and so no outliers."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.design import Design
from rss_cli.method.patterns.basis import SATURDAY, YEAR
from rss_cli.read.cells.dates import DAY, weekday
from rss_cli.stats.robust.location import group_medians, mad
from rss_cli.stats.robust.mm import TINY_SCALE

GROSS = 4.0  # robust scales
STRETCH = 31  # rows whose median is a local level
LEAST_REPEATS = 5


def strays(design: Design, errors: Floats) -> Bools:
    """The errors that are far from both their place in the calendar and their neighbours."""
    if design.flat_response:
        return np.zeros(design.n, dtype=bool)
    if (phase := _phases(design)) is not None:
        order = np.argsort(phase, kind="stable")
        typical = np.zeros(phase.max() + 1)
        typical[np.bincount(phase) > 0] = group_medians(errors[order], phase[order])
        errors = errors - typical[phase]
    size = min(STRETCH, design.n) if design.ordered else design.n
    levels = np.median(errors[: design.n // size * size].reshape(-1, size).T, axis=0)
    own = np.arange(design.n) // size
    # Beside a jump, the right level is that of the stretch before or after.
    gaps = [np.abs(errors - levels.take(own + step, mode="clip")) for step in (0, -1, 1)]
    return np.minimum.reduce(gaps) > GROSS * max(mad(gaps[0]), TINY_SCALE)


def irregular(design: Design, flagged: Bools) -> Bools:
    """The flagged rows, less those at a place in the calendar that is nearly always flagged."""
    if (phase := _phases(design)) is None:
        return flagged
    usual = np.bincount(phase, flagged) >= np.maximum(0.75 * np.bincount(phase), LEAST_REPEATS)
    return flagged & ~usual[phase]


def _phases(design: Design) -> Ints | None:
    """Each row's place in the year, week or day, as finely as the series repeats it."""
    clock, seconds = design.dataset.clock, design.dataset.layout.time.step_seconds
    if clock is None or not seconds:
        return None
    step, span = seconds * 1e6, np.ptp(clock)
    if 27 * DAY < step < YEAR / 3 and span >= LEAST_REPEATS * YEAR:
        return (design.dataset.tick % round(YEAR / step)).astype(np.int16)
    day = weekday(clock)
    if design.within_days and span >= LEAST_REPEATS * DAY:
        # Among 168 small sets of rows, some would be mostly outliers by chance.
        day = day if span >= 2 * LEAST_REPEATS * 7 * DAY else day // SATURDAY
        return (24 * day + clock % DAY * 24 // DAY).astype(np.int16)
    return day.astype(np.int16) if step < 2 * DAY and span >= LEAST_REPEATS * 7 * DAY else None
