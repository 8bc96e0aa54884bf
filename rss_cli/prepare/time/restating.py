"""Columns that only say again when a row was taken: its year, its hour, a running count."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.prepare.dataset import TimeAxis
from rss_cli.prepare.frame import Column, Frame
from rss_cli.prepare.time.finding import named_part
from rss_cli.read.cells.dates import DAY, HOUR, MINUTE, month_starts, months_of, weekday
from rss_cli.stats.rows import scattered

Part = tuple[Floats, float]  # a count on each row, and after how many it starts again

_SAMPLE = 2000
_FEWEST_ROWS = 12  # fewer whole numbers can follow the calendar by chance
_STRAIGHT = 1e-3  # of the range: room for rounded decimal years, but not for a measurement's noise


def restating(frame: Frame, axis: TimeAxis, names: Iterable[str]) -> list[str]:
    """A column with two values is a flag, such as a weekend or a law, unless named like a year."""
    if not axis.columns or len(frame) < _FEWEST_ROWS:
        return []
    rows = scattered(len(frame), _SAMPLE)
    stamp = frame.stamp[rows]
    parts = _calendar(stamp, axis.hour_ending) if axis.kind == "calendar" else []
    probes = np.array([frame.stamp.argmin(), len(frame) // 2, frame.stamp.argmax()])
    start, between, end = frame.stamp[probes].tolist()
    share, found = (between - start) / (end - start or 1), []
    for name in names:
        first, middle, last = frame.columns[name].values[probes].real.tolist()
        rise = last - first
        if first % 1 > 0 and abs(first + share * rise - middle) > 0.01 * abs(rise):
            continue  # neither whole nor straight, like most measurements
        column = frame.columns[name].holding(frame.columns[name].values[rows])
        known = ~np.isnan(column.values)
        if column.kind == "circular" or known.sum() < _FEWEST_ROWS:
            continue
        values = column.values[known]
        whole = not (values % 1).any()
        follows = column.kind == "numeric" and _straight(values, stamp[known])
        follows |= whole and any(_counts(column, values, p[known], cycle) for p, cycle in parts)
        if follows and len(np.unique(values)) > (1 if named_part(name) else 2):
            found.append(name)
    return found


def _calendar(stamp: Floats, hour_ending: bool) -> list[Part]:
    day, months = (stamp - hour_ending) // DAY, months_of(stamp - hour_ending)
    thursday = day - weekday(day * DAY) + 3  # its year is that of the ISO week

    def since_new_year(day: Floats) -> Floats:
        return day - month_starts(months_of(day * DAY) // 12 * 12) // DAY

    never, hour, minute = np.inf, stamp % DAY // HOUR, stamp % HOUR // MINUTE
    return [
        (months // 12, never),
        (months // 3, 4),
        (months, 12),
        (months, never),
        (since_new_year(thursday) // 7, never),
        (since_new_year(day) // 7, never),
        (since_new_year(day), never),
        (day - month_starts(months) // DAY, never),
        (day, 7),
        (day, never),
        (hour, 24),
        (100 * hour + minute, 2400),
        (minute, 60),
    ]


def _straight(values: Floats, stamp: Floats) -> bool:
    first, last = stamp.argmin(), stamp.argmax()
    if first == last:
        return False
    rise = values[last] - values[first]
    line = values[first] + rise * ((stamp - stamp[first]) / (stamp[last] - stamp[first]))
    return bool(np.abs(values - line).max() < _STRAIGHT * abs(rise))


def _counts(column: Column, values: Floats, part: Floats, cycle: float) -> bool:
    """Numbers that are the part counted from any start, or words that each name one value of it."""
    if column.kind == "numeric":
        offset = values - part
        if np.isfinite(cycle):
            return bool(np.ptp(values) < cycle and np.ptp(offset % cycle) == 0)
        return bool(np.ptp(offset) == 0)
    if not np.isfinite(cycle):  # a word for each year or day may be a regime or an event
        return False
    part = part % cycle
    levels = len(np.unique(values))
    paired = len(np.unique(values * cycle + part)) == levels == len(np.unique(part))
    return paired and len(values) >= 2 * levels
