"""The sizes of a model's trend, level shifts and cycles."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from rss_cli.arrays import Floats, Ints, date_span
from rss_cli.method.effects.dating import date_interval
from rss_cli.method.effects.training import Training
from rss_cli.method.patterns.calendar import YEAR
from rss_cli.method.results import Adjustment, Pattern, Result
from rss_cli.method.units import steepness, unbounded

SLOW_CHANGE = 0.01  # turns a day: the daily cycle changes with the seasons
_WEEKS = ("weekday", "week")
_ENDS = np.array([0.0, -1, 1])  # an estimate and its interval, in margins
# When a cycle of the calendar peaks, for `datetime.strftime`.
_WHEN = {"season": "%B", "weekday": "%A", "week": "%A", "hour": "%H:%M", "weekend hours": "%H:%M"}


def patterns(training: Training) -> Iterator[Pattern]:
    """The trend, the shifts in order of time, and then the cycles."""
    every = training.result.adjustments

    def place(number: int) -> tuple[bool, bool, float]:
        each = every[number]
        return each.periodic, each.kind == "shift", each.origin

    kinds = {each.kind for each in every}
    for number in sorted(range(len(every)), key=place):
        each = every[number]
        if _is_detail(training.result, each) or (each.kind == "week" and "weekday" in kinds):
            continue
        # The two forms of the week partly cancel, so only their sum means anything.
        weeks = [k for k, other in enumerate(every) if (each.kind, other.kind) == _WEEKS]
        columns, own = zip(
            *(training.pattern_columns(k, training.sample) for k in (number, *weeks)), strict=True
        )
        measure = {"trend": _trend, "shift": _shift}.get(each.kind, _cycle)
        yield measure(training, each, np.hstack(columns), np.r_[own])


def _is_detail(result: Result, cycle: Adjustment) -> bool:
    """Whether it is a fine harmonic of the day or week, or a slow change in the day's."""
    days = cycle.period * (result.layout.time.step_seconds or np.inf) / 86_400
    if cycle.kind != "cycle" or days > 1.5:
        return False
    daily, weekly = (abs(turns - round(turns)) for turns in (1 / days, 7 / days))
    # Over the record, half a turn of difference cannot be told from none.
    weeks = np.ptp(result.rows.tick) / cycle.period * days / 7
    return bool(daily < SLOW_CHANGE or weekly * weeks < 0.5)


def _trend(training: Training, trend: Adjustment, _: Floats, own: Ints) -> Pattern:
    """The bends are uncorrelated with the line over the span, so its slope is the overall one."""
    time, contrast = training.result.layout.time, 2 * np.eye(trend.size)[0]
    dated = time.kind == "calendar" and time.step_seconds
    span = trend.period * (time.step_seconds or 0) * 1e6 / YEAR if dated else trend.period
    step = contrast @ training.estimates[own] / span
    error = np.linalg.norm(contrast @ training.root[own]) / span
    # In own units, it is the slope at the record's mean level.
    slope = steepness(training.result, training.fitted[training.sample]).mean()
    size, low, high = (slope * (step + training.critical * error * _ENDS)).tolist()
    p_value, percent = _p_value(training, step, error), training.percent(step)
    return Pattern(
        "trend", size, low, high, p_value, percent=percent, per="year" if dated else "step"
    )


def _shift(training: Training, shift: Adjustment, columns: Floats, own: Ints) -> Pattern:
    result, after = training.result, columns[:, 0] > 0
    without = training.fitted[training.sample] - columns @ training.estimates[own]
    found = _sized(training, shift, own, np.ones(1), without[after] if after.any() else without)
    later = np.flatnonzero(result.rows.tick >= shift.origin)
    first = later[result.rows.tick[later].argmin()]
    found = replace(found, date=_moment(result, first), row=int(result.rows.source_row[first]))
    if len(result.layout.group_labels) > 1:
        return found
    step, error = training.estimates[own[0]], np.linalg.norm(training.root[own])
    low, high = date_interval(training, shift, float(step), float(error))
    return replace(
        found,
        date_low=_moment(result, low),
        date_high=_moment(result, high),
        row_low=int(result.rows.source_row[low]),
        row_high=int(result.rows.source_row[high]),
    )


def _cycle(training: Training, cycle: Adjustment, columns: Floats, own: Ints) -> Pattern:
    estimates, rows = training.estimates[own], training.sample
    values = columns @ estimates
    low, high = int(values.argmin()), int(values.argmax())
    lowest = training.fitted[rows] - values + values[low]
    found = _sized(training, cycle, own, columns[high] - columns[low], lowest)
    # A range is positive by chance too, so the test is of all the harmonics.
    whitened, _, rank, _ = np.linalg.lstsq(training.root[own], estimates, rcond=1e-8)
    with np.errstate(over="ignore"):
        score = whitened @ whitened / max(rank, 1)
    found = replace(found, p_value=float(special.fdtrc(max(rank, 1), training.model.dof, score)))
    clock = training.result.rows.clock
    if clock is None or cycle.kind not in _WHEN:
        return replace(found, period=cycle.period)
    peak, trough = (_when(cycle, clock[rows[[at]]]) for at in (high, low))
    return replace(found, peak=peak, trough=trough)


def _when(cycle: Adjustment, clock: Ints) -> str:
    return str(clock.astype("datetime64[us]")[0].item().strftime(_WHEN[cycle.kind]))


def _sized(
    training: Training, pattern: Adjustment, own: Ints, contrast: Floats, start: Floats
) -> Pattern:
    """The mean change in own units when fitted values rise from `start` by a contrast."""
    step = float(contrast @ training.estimates[own])
    error = float(np.linalg.norm(contrast @ training.root[own]))
    steps = step + training.critical * error * _ENDS
    # On a log scale, a pattern that the rows barely determine can overflow. It then has no size.
    with np.errstate(over="ignore", invalid="ignore"):
        before = unbounded(training.result, start)
        moved = unbounded(training.result, start + steps[:, None]) - before
        size, low, high = moved.mean(axis=1).tolist()
    p_value = _p_value(training, step, error)
    return Pattern(pattern.kind, size, low, high, p_value, percent=training.percent(step))


def _p_value(training: Training, step: float, error: float) -> float:
    return float(2 * special.stdtr(training.model.dof, -abs(float(step)) / float(error or 1e-300)))


def _moment(result: Result, row: int) -> str | None:
    """The date or the time number of an analysed row, where the file has one."""
    time, rows = result.layout.time, result.rows
    if rows.clock is not None:
        stamp = date_span(rows.clock[[row]])[0]
        daily = (time.step_seconds or 0) >= 86_400
        return f"{stamp}T00:00:00" if not daily and "T" not in str(stamp) else stamp
    if time.kind == "number":
        return f"{time.scale.origin + time.scale.pace * rows.tick[row]:.10g}"
    return None
