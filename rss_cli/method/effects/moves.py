"""The move between two typical values by which an effect is measured."""

from __future__ import annotations

import math

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.method.effects.driver import Driver, Value
from rss_cli.method.shapes.forms import Part

TYPICAL = (0.1, 0.9)  # quantiles: a low and a high value
DESCRIBED = (0.02, 0.98)  # and between these a curve is drawn and put in words
RARE = 0.02  # a level on fewer of the rows is not typical, unless it is the only other one
TURN = 0.15  # of a curve's range: it must come back so far to be said to turn
POINTS = 41  # along a curve
BEARINGS = np.arange(0, 360, 22.5)


def typical_move(driver: Driver) -> tuple[Value, Value]:
    """A low to a high value, or the larger side of a curve that turns between them.

    A direction or a factor goes from where the response is lowest to where it is highest, but two
    levels keep the order of their names.
    """
    if driver.variable.kind == "numeric":
        return max(legs(driver), key=lambda leg: np.ptp(driver.curve(leg)))
    values = driver.observed(driver.training.sample)
    options: list[Value] = BEARINGS.tolist()
    if levels := driver.variable.levels:
        if len(levels) == 2:
            return min(levels), max(levels)
        counts = np.bincount(values.astype(int), minlength=len(levels))
        least = min(RARE * len(values), np.sort(counts)[-2], np.median(counts))
        options = [level for level, rows in zip(levels, counts, strict=True) if rows >= least]
    order = np.argsort(driver.curve(options), kind="stable")
    return options[order[0]], options[order[-1]]


def legs(driver: Driver) -> list[tuple[float, float]]:
    """A number's move from low to high: in two legs, if its curve turns on the way."""
    start, end = low_and_high(driver, lasting_values(driver))
    if driver.curved:
        grid = described_range(driver, start, end)
        turn = turning_point(driver.curve(grid))
        if turn is not None and start < (middle := rounded(grid[turn], end - start)) < end:
            return [(start, middle), (middle, end)]
    return [(start, end)]


def lasting_values(driver: Driver) -> Floats:
    """A number's values on the sample, averaged over time as the effect averages them.

    A downpour never lasts for days, so it is no measure for an effect that takes days to build.
    A flag keeps its two values.
    """
    values = driver.observed(driver.training.sample)
    ends = values.min(), values.max()
    if not driver.spread or np.isin(values, ends).all():
        return values
    memory = driver.main_memory(*low_and_high(driver, values))
    for piece in driver.pieces:
        if piece.variable.name == driver.name and piece.part == Part("straight", memory):
            return driver.in_own_units(driver.training.sampled[:, piece.columns.start])
    return values


def described_range(driver: Driver, start: float, end: float) -> Floats:
    """Points along a number's range, without its rarest values."""
    first, last = np.quantile(lasting_values(driver), DESCRIBED)
    return np.linspace(min(first, start), max(last, end), POINTS)


def low_and_high(driver: Driver, values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values, TYPICAL, method="nearest").tolist()
    if low == high:  # as with rain: from the usual value to a typical one of the rest
        values = driver.observed(np.arange(len(driver.training.fitted)))
        others = values[values != low]
        sides = others[others > low], others[others < low]
        side = max(sides, key=len) if len(others) else np.array([low + 1])
        far = TYPICAL[1] if side[0] > low else TYPICAL[0]
        low, high = sorted([low, float(np.quantile(side, far, method="nearest"))])
    if np.isin(values, (low, high)).all():  # a flag
        return low, high
    start = rounded(low, high - low)
    if (offset := driver.log_offset) is not None:
        start = rounded(low, min(high - low, low + offset))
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
