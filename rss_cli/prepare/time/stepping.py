"""The step of a series, and stamps counted in steps. Rows are sorted by group and then stamp."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.errors import DataError
from rss_cli.prepare.dataset import Scale
from rss_cli.prepare.frame import run_starts
from rss_cli.read.cells.dates import DAY, HOUR, MINUTE, SECOND, months_of, weekday

_MONTH = 365.25 / 12 * DAY
_UNITS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}
_ADVERBS = {HOUR: "hourly", DAY: "daily", 7 * DAY: "weekly"}
_MONTH_ADVERBS = {1: "monthly", 3: "quarterly", 12: "yearly"}


def infer_scale(stamp: Floats, group: Ints, calendar: bool) -> Scale:
    scale = _fit(Scale(), stamp, group)
    if not calendar:
        return scale
    distances = _distances(stamp, group)
    # Months differ in length; a series that keeps an exact 28 or 30 days does not.
    if scale.step >= 27 * DAY and not (len(distances) > 3 and (distances % scale.step == 0).all()):
        if len(_distances(months_of(stamp), group)) >= 0.98 * len(distances):
            return _fit(Scale("month"), stamp, group)
    elif abs(scale.step / DAY - 1) < 0.05 and len(distances) >= 10:
        seen = np.bincount(weekday(stamp).astype(np.int64), minlength=7)
        # A weekday is a day off when it is absent where five or more rows were due.
        if not seen.all() and seen[seen > 0].mean() >= (2 if not seen[5:].any() else 5):
            workdays = "".join("1" if count else "0" for count in seen)
            return _fit(Scale("workday", workdays=workdays), stamp, group)
    return scale


def infer_scales(stamp: Floats, group: Ints, calendar: bool) -> Scale:
    """The scale of most rows, with the steps of any series that keep another rate."""
    scale = infer_scale(stamp, group, calendar)
    if group[0] == group[-1]:
        return scale
    within = group[1:] == group[:-1]
    series, steps = group[1:][within], np.diff(stamp)[within] / tick_length(scale)
    rows = np.bincount(series)
    # With under a tenth of its rows a step apart, a series would have no neighbours to filter by.
    odd = np.flatnonzero((rows >= 10) & (np.bincount(series, np.abs(steps - 1) < 0.5) < rows / 10))
    usual = ~np.isin(group, odd)
    if not len(odd) or not usual.any():
        return scale
    scale = infer_scale(stamp[usual], group[usual], calendar)
    length, bounds = tick_length(scale), np.searchsorted(group, [odd, odd + 1]).T
    lengths = [tick_length(infer_scale(stamp[a:b], group[a:b], calendar)) for a, b in bounds]
    if scale.unit != "plain" and min(lengths) < length:  # whole months cannot measure hours
        scale = Scale(origin=float(stamp.min()), step=length, pace=length, regular=False)
    own = (scale.step * each / length for each in lengths)
    return replace(scale, own_steps=tuple(zip(odd.tolist(), own, strict=True)))


def measure(stamp: Floats, scale: Scale) -> Floats:
    """Stamps in the scale's unit."""
    if scale.unit == "month":
        return months_of(stamp)
    if scale.unit == "workday":
        days = (stamp // DAY).astype(np.int64).astype("M8[D]")
        return np.busday_count(np.datetime64(0, "D"), days, scale.workdays).astype(np.float64)
    return stamp


def count_ticks(stamp: Floats, group: Ints, scale: Scale) -> Ints:
    """Each distance is rounded to whole steps on its own, so jitter and drift do not add up."""
    place, first = measure(stamp, scale), run_starts(group)
    if scale.binned:
        return _whole(np.floor((place - scale.origin) / scale.step + 1e-9))
    if scale.own_steps and len(group):
        shrink = np.ones(max(group.max(), scale.own_steps[-1][0]) + 1)
        for number, step in scale.own_steps:
            shrink[number] = scale.step / step
        place = scale.origin + (place - scale.origin) * shrink[group]
    steps = np.zeros(len(stamp))
    steps[1:] = np.maximum(np.rint(np.diff(place) / scale.step), np.diff(stamp) > 0)
    steps[first] = 0
    passed = np.cumsum(steps)
    offset = np.rint((place[first] - scale.origin) / scale.pace) - passed[first]
    return _whole(passed + offset[np.cumsum(first) - 1])


def _whole(ticks: Floats) -> Ints:
    if not np.abs(ticks).max(initial=0) < 1e15:
        raise DataError("The time stamps span too many steps to count. Look for a mistyped one.")
    return ticks.astype(np.int64)


def continue_ticks(stamp: Floats, group: Ints, scale: Scale, trained: Bools) -> Ints:
    """Ticks that leave the `trained` rows theirs. Other rows count from the nearest one before.

    With irregular stamps, a row put between two others would otherwise move all later ticks.
    """
    tick, known = count_ticks(stamp, group, scale), np.flatnonzero(trained)
    own = count_ticks(stamp[known], group[known], scale)
    if not (moved := own - tick[known]).any():
        return tick
    before = np.maximum(np.cumsum(trained) - 1, 0)
    after = np.minimum(np.cumsum(trained) - trained, len(known) - 1)
    follows, precedes = group[known[before]] == group, group[known[after]] == group
    tick += np.where(follows, moved[before], np.where(precedes, moved[after], 0))
    return np.where(
        precedes & (known[after] >= np.arange(len(tick))), np.minimum(tick, own[after]), tick
    )


def tick_length(scale: Scale) -> float:
    """The mean length of a tick on a calendar, in microseconds."""
    units = {"plain": 1, "month": _MONTH, "workday": 7 * DAY / scale.workdays.count("1")}
    return scale.pace * units[scale.unit]


def describe_step(scale: Scale, calendar: bool) -> str:
    about = "" if scale.regular else "about "
    if not calendar:
        return f"in steps of {about}{scale.step:.4g}"
    if scale.unit == "workday":
        return "business days"
    if scale.unit == "month":
        return about + _MONTH_ADVERBS.get(round(scale.step), f"every {scale.step:.3g} months")
    unit = next((name for name, size in _UNITS.items() if scale.step >= 0.98 * size), "second")
    count = f"{scale.step / _UNITS[unit]:.3g}"
    every = f"every {unit}" if count == "1" else f"every {count} {unit}s"
    return about + _ADVERBS.get(round(scale.step), every)


def _distances(place: Floats, group: Ints) -> Floats:
    """Between distinct neighbours in one series."""
    distances = np.diff(place)
    return distances[(distances > 0) & (group[1:] == group[:-1])]


def _fit(scale: Scale, stamp: Floats, group: Ints) -> Scale:
    """The step is a short distance of which nearly all are multiples, else the typical distance."""
    place = measure(stamp, scale)
    distances, origin = _distances(place, group), float(place.min())
    if not len(distances):
        return replace(scale, origin=origin)
    step = np.partition(distances, len(distances) // 10)[len(distances) // 10]
    steps = distances / step
    regular = bool((np.abs(steps - np.maximum(np.rint(steps), 1)) < 1e-6).mean() >= 0.95)
    if not regular:
        typical = np.partition(distances, (len(distances) - 1) // 2)[(len(distances) - 1) // 2]
        near = distances[np.abs(distances / typical - 1) < 0.5]
        step = typical if (near == np.median(near)).mean() > 0.9 else near.mean()
    pace = distances.sum() / np.maximum(np.rint(distances / step), 1).sum()
    if regular and abs(pace / step - 1) < 1e-9:
        pace = step
    return replace(scale, origin=origin, step=float(step), pace=float(pace), regular=regular)
