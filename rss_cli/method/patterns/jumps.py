"""Whether the predictors change where the response seems to shift."""

from __future__ import annotations

import numpy as np

from rss_cli.method.design import Design
from rss_cli.stats.robust.location import mad

NEAR = 5  # rows between a shift and a change in a predictor that goes with it
STRETCHES = 20  # of the record; a jump is measured between two of them
ENOUGH_ROWS = 200  # of a stretch, to tell its level
JUMP = 2.0  # times the predictor's spread on either side
UNUSUAL = 4.0  # times its usual change from one stretch to the next, as with the seasons


def predictor_jumps(design: Design, row: int) -> bool:
    """Whether some predictor makes a sharp step here that lasts."""
    design, reach = design.straight, max(design.n // STRETCHES, 2 * NEAR)
    near = design.x(design.terms, slice(max(row - NEAR, 0), row + NEAR))
    middle = min(row, NEAR)
    sharp = np.median(near[middle:], axis=0) - np.median(near[:middle], axis=0)
    terms = np.flatnonzero(np.abs(sharp) > 0.2)
    stride = reach // ENOUGH_ROWS + 1
    before = design.x(terms, slice(max(row - reach, 0), row, stride))
    after = design.x(terms, slice(row, row + reach, stride))
    levels = np.median(before, axis=0), np.median(after, axis=0)
    spread = mad(np.vstack([before - levels[0], after - levels[1]]))
    lasting = levels[1] - levels[0]
    jumped = (np.abs(lasting) > JUMP * spread) & (sharp[terms] * lasting > lasting**2 / 2)
    if not jumped.any():
        return False
    stretches = np.array_split(design.x(terms[jumped]), design.n // reach)
    usual = mad(np.diff([np.median(each, axis=0) for each in stretches], axis=0))
    return bool(np.any(np.abs(lasting[jumped]) > UNUSUAL * usual))


def flag_changes(design: Design, row: int) -> bool:
    """Does a candidate hold one value before this row and another after, and so explain a shift?"""
    x, near = design.straight.dataset.x, 2 * NEAR
    before, after = x[max(row - 3 * near, 0) : max(row - near, 1)], x[min(row + near, len(x) - 1) :]
    steady = (np.ptp(before, axis=0) == 0) & (np.ptp(after[: 2 * near], axis=0) == 0)
    return bool(np.any(steady & (before[0] != after[0])))
