"""Extreme rows that are regular, like every Sunday or a whole new level, and so no outliers."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.design import Design
from rss_cli.method.patterns.calendar import LEAST_REPEATS
from rss_cli.stats.robust.location import group_medians, mad
from rss_cli.stats.robust.mm import TINY_SCALE
from rss_cli.stats.rows import stretches

FAR = 4.0  # robust scales: normal errors pass it once in 16,000 rows
USUAL = 0.75  # of the rows at one place in a cycle
STRETCH = 31  # rows whose median is a local level


def strays(design: Design, errors: Floats) -> Bools:
    """The errors that are far from both their place in a cycle and their neighbours."""
    if (phase := design.calendar.phases()) is not None:
        errors = _less_typical(errors, phase)
    far = _far(design, errors)
    if (phase := _own_phases(design, far)) is not None:
        far = _far(design, _less_typical(errors, phase))
    return far


def irregular(design: Design, flagged: Bools) -> Bools:
    """The flagged rows, less those at a place in a cycle that is nearly always flagged."""
    for phase in (design.calendar.phases(), _own_phases(design, flagged)):
        if phase is not None:
            flagged = flagged & ~_usual(phase, flagged)[phase]
    return flagged


def _less_typical(errors: Floats, phase: Ints) -> Floats:
    order, typical = np.argsort(phase, kind="stable"), np.zeros(phase.max() + 1)
    typical[np.bincount(phase) > 0] = group_medians(errors[order], phase[order])
    return errors - typical[phase]


def _far(design: Design, errors: Floats) -> Bools:
    size = min(STRETCH, design.n) if design.ordered else design.n
    levels = np.median(errors[: design.n // size * size].reshape(-1, size), axis=1)
    own = np.arange(design.n) // size
    # Beside a jump, the right level is that of the stretch before or after.
    gaps = [np.abs(errors - levels.take(own + step, mode="clip")) for step in (0, -1, 1)]
    return np.minimum.reduce(gaps) > design.limit(FAR) * max(mad(gaps[0]), TINY_SCALE)


def _usual(phase: Ints, flagged: Bools) -> Bools:
    return np.bincount(phase, flagged) >= np.maximum(USUAL * np.bincount(phase), LEAST_REPEATS)


def _own_phases(design: Design, flagged: Bools) -> Ints | None:
    """Without dates, each row's place in the shortest cycle that the flagged rows keep."""
    if not design.ordered or design.dataset.clock is not None:
        return None
    tick, some = design.dataset.tick, stretches(design.n, 5000)
    if flagged[some].mean() >= USUAL / STRETCH:
        for period in range(2, min(STRETCH, design.n // (2 * LEAST_REPEATS)) + 1):
            if _usual(tick[some] % period, flagged[some]).any():
                return tick % period
    return None
