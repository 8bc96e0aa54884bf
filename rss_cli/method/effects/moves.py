"""The move between two typical values by which an effect is measured."""

from __future__ import annotations

import math

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.method.effects.driver import Driver, Value

TYPICAL = (0.1, 0.9)  # quantiles: a low and a high value
RARE = 0.02  # a level on fewer of the rows is not typical, unless it is the only other one
TURN = 0.15  # of a curve's range: it must come back so far to be said to turn
POINTS = 41  # along a curve
BEARINGS = np.arange(0, 360, 22.5)


def typical_move(driver: Driver) -> tuple[Value, Value]:
    """A low to a high value, or the larger side of a curve that turns between them.

    A direction or a factor goes from where the response is lowest to where it is highest, but two
    levels keep the order of their names.
    """
    values = driver.observed(driver.training.sample)
    if driver.variable.kind == "numeric":
        start, end = _low_and_high(driver, values)
        grid = np.linspace(start, end, POINTS)
        curve = driver.curve(grid)
        if (turn := turning_point(curve)) is None:
            return start, end
        middle = rounded(grid[turn], end - start)
        earlier = abs(curve[0] - curve[turn]) > abs(curve[-1] - curve[turn])
        return (start, middle) if earlier else (middle, end)
    options: list[Value] = BEARINGS.tolist()
    if levels := driver.variable.levels:
        if len(levels) == 2:
            return min(levels), max(levels)
        counts = np.bincount(values.astype(int), minlength=len(levels))
        least = min(RARE * len(values), np.sort(counts)[-2], np.median(counts))
        options = [level for level, rows in zip(levels, counts, strict=True) if rows >= least]
    order = np.argsort(driver.curve(options), kind="stable")
    return options[order[0]], options[order[-1]]


def _low_and_high(driver: Driver, values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values, TYPICAL, method="nearest").tolist()
    if low == high:  # as with rain: from the usual value to a typical one of the rest
        values = driver.observed(np.arange(len(driver.training.fitted)))
        others = values[values != low]
        sides = others[others > low], others[others < low]
        side = max(sides, key=len) if len(others) else np.array([low + 1])
        far = TYPICAL[1] if side[0] > low else TYPICAL[0]
        low, high = sorted([low, float(np.quantile(side, far, method="nearest"))])
    if np.isin(values, (low, high)).mean() > 0.5:  # values that rows really take stay as they are
        return low, high
    start = rounded(low, high - low)
    if driver.variable.log_offset is not None and driver.variable.change == "none":
        start = rounded(low, min(high - low, low + driver.variable.log_offset))
    return start, rounded(high, high - low)


def rounded(value: float, span: float) -> float:
    """To two digits of the span."""
    return round(float(value), 1 - math.floor(math.log10(span))) + 0.0


def turning_point(curve: Floats) -> int | None:
    """The index of a lowest or highest point that the curve clearly leaves on both sides."""
    ends = curve[[0, -1]]
    depths = {int(at): np.abs(ends - curve[at]).min() for at in (curve.argmin(), curve.argmax())}
    deepest = max(depths, key=depths.__getitem__)
    return deepest if depths[deepest] > TURN * np.ptp(curve) else None
