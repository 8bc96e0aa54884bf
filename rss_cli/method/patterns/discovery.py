"""Patterns that the calendar does not announce: a cycle of any period, or a level shift."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.design import Design
from rss_cli.method.results import Adjustment
from rss_cli.stats.robust.location import mad
from rss_cli.stats.series.level_shift import strongest_shift
from rss_cli.stats.series.periodogram import strongest_period

MOST_HARMONICS = 6
# Standard scores that a level shift needs: less where a predictor jumps with it.
SHIFT, SHARED_SHIFT = 6.0, 3.2
JUMP = 4.0  # robust deviations of a predictor's steps
NEAR = 10  # rows between a level shift and a change in a predictor that goes with it
AROUND = 100  # rows on each side that show how a predictor usually moves


@dataclass(frozen=True)
class Remainder:
    """What the known adjustments leave of a series, after whitening."""

    noise: Floats
    slow: Floats  # the whitened columns of the level, the trend and any shifts
    ar: Floats


def discover(design: Design, left: Remainder, rows: Ints) -> Adjustment | None:
    """The one further pattern that stands out on these rows, if any does."""
    tick = design.dataset.tick
    if period := strongest_period(left.noise, tick[rows]):
        harmonics = min(int(period / 2), MOST_HARMONICS)
        return Adjustment("cycle", harmonics, 0.0, period, on_clock=False)
    if design.groups > 1:
        return None
    place, score = strongest_shift(left.noise, left.slow, left.ar)
    if score <= SHARED_SHIFT or _flag_changes_near(design, rows[place]):
        return None
    jump = _jump_near(design, rows[place])
    if jump is None and score <= SHIFT:
        return None
    return Adjustment("shift", 1, float(tick[jump or rows[place]]), 0.0, on_clock=False)


def _jump_near(design: Design, row: int) -> int | None:
    """The row close to this one on which some predictor makes by far its largest lasting step."""
    start = max(row - AROUND, 0)
    x = design.x(design.terms, slice(start, row + AROUND))
    usual = mad(np.diff(x, axis=0))
    # A running median of three keeps a step and drops a spike.
    smooth = np.clip(x[1:-1], np.minimum(x[:-2], x[2:]), np.maximum(x[:-2], x[2:]))
    steps = np.abs(np.diff(smooth, axis=0))
    second, largest = np.sort(steps, axis=0)[-2:]
    at = start + 2 + steps.argmax(axis=0)
    sizes = largest / np.where(usual > 0, usual, np.inf)
    sizes *= (np.abs(at - row) <= NEAR) & (largest > 1.5 * second)
    return int(at[sizes.argmax()]) if sizes.max(initial=0) > JUMP else None


def _flag_changes_near(design: Design, row: int) -> bool:
    """Does a candidate hold one value before this row and another after, and so explain a shift?"""
    x = design.dataset.x
    before, after = x[max(row - 3 * NEAR, 0) : max(row - NEAR, 1)], x[min(row + NEAR, len(x) - 1) :]
    steady = (np.ptp(before, axis=0) == 0) & (np.ptp(after[: 2 * NEAR], axis=0) == 0)
    return bool(np.any(steady & (before[0] != after[0])))
