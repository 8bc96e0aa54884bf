"""Rows averaged over periods. Rows are sorted by group and then stamp."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.errors import DataError, UsageError
from rss_cli.prepare.dataset import Periods, Scale
from rss_cli.prepare.frame import Frame, run_starts
from rss_cli.prepare.time.stepping import describe_step, infer_scale, measure, tick_length
from rss_cli.read.cells.dates import DAY, HOUR, MINUTE, SECOND, month_starts, months_of, weekday

# Each unit's spellings, its length, and whether that is in months.
_UNITS = (
    ("s|secs?|seconds?", SECOND, False),
    ("t|mins?|minutes?", MINUTE, False),
    ("h|hrs?|hours?|hourly", HOUR, False),
    ("d|days?|daily", DAY, False),
    ("w|weeks?|weekly", 7 * DAY, False),
    ("m[seo]?|months?|monthly", 1, True),
    ("q[se]?|quarters?|quarterly", 3, True),
    ("[ya][se]?|years?|yearly|annual", 12, True),
)


def parse_rule(rule: str) -> tuple[int, bool]:
    """The length of a period, and whether that is in months rather than microseconds."""
    for spellings, length, in_months in _UNITS:
        if match := re.fullmatch(rf"([1-9]\d{{0,3}})?\s*({spellings})", rule.strip(), re.I):
            count = int(match[1] or 1)
            if match[2] == "m" and 12 % count:
                raise UsageError(f"--resample {rule} is unclear: write {count}min or {count}mo.")
            return count * length, in_months
    raise UsageError(
        f"--resample takes a period such as 15min, 6h, 1D, 1W, 1M or 1Y, not '{rule}'."
    )


def plan_periods(frame: Frame, rule: str, hour_ending: bool, sums: tuple[str, ...]) -> Periods:
    """Periods count from the first day's midnight; weeks from a Monday, months from a January."""
    length, in_months = parse_rule(rule)
    rows = infer_scale(frame.stamp, frame.group, calendar=True)
    span = tick_length(Scale("month" if in_months else "plain", pace=length))
    if tick_length(rows) > 1.5 * span:
        raise DataError(f"--resample {rule} is finer than the data: {describe_step(rows, True)}.")
    day = float((frame.stamp.min() - hour_ending) // DAY)
    if length % (7 * DAY) == 0 and "w" in rule.lower():
        day -= weekday(day * DAY)
    periods = Periods(length, in_months, 0.0 if in_months else day * DAY, rows, sums)
    if rows.regular:
        return periods
    first = run_starts(frame.group, _period_numbers(frame.stamp - hour_ending, periods))
    return replace(periods, most_expected=float(np.median(np.bincount(np.cumsum(first))[1:] * 1.0)))


def resample(frame: Frame, periods: Periods, hour_ending: bool, coverage: float) -> None:
    """One row per period, stamped with its start. A column with too few values there is missing."""
    number = _period_numbers(frame.stamp - hour_ending, periods)
    first = run_starts(frame.group, number)
    start, end = (_period_starts(number[first] + k, periods) for k in (0, 1))
    expected = (measure(end, periods.rows) - measure(start, periods.rows)) / periods.rows.step
    expected = np.floor(np.minimum(expected, periods.most_expected or np.inf) + 1e-6)
    combine(frame, first, periods.sums, np.maximum(coverage * expected - 1e-6, 1))
    frame.stamp = start


def combine(frame: Frame, first: Bools, sums: Collection[str], needed: Floats | int = 1) -> None:
    """Make one row of each run: the mean or sum of numbers, and the mode of a factor.

    With weights the means are weighted, so that their precision is the sum of the weights.
    """
    starts, run = np.flatnonzero(first), np.cumsum(first) - 1
    weights = None
    if frame.weights is not None:
        weights = np.nan_to_num(frame.columns[frame.weights].values)
        weights = np.where(np.add.reduceat(weights, starts)[run] > 0, weights, 1)
    for name, column in frame.columns.items():
        present = ~np.isnan(column.values)
        count = np.add.reduceat(present, starts, dtype=np.int64)
        if column.kind == "factor":
            values = _modes(run[present], column.values[present], len(starts))
        elif name in sums or name == frame.weights:
            values = np.add.reduceat(np.where(present, column.values, 0), starts)
        else:  # about one of the values, so that a constant stays exactly constant
            base = np.fmin.reduceat(column.values, starts)
            excess, total = np.where(present, column.values - base[run], 0), count
            if weights is not None:
                excess, total = excess * weights, np.add.reduceat(present * weights, starts)
            values = base + np.add.reduceat(excess, starts) / np.where(total > 0, total, np.inf)
            count = count * (total > 0)
        frame.columns[name] = column.holding(np.where(count >= needed, values, np.nan))
    frame.redirect(run)
    frame.group, frame.stamp = frame.group[starts], frame.stamp[starts]


def _modes(run: Ints, level: Floats, runs: int) -> Floats:
    """The most common level of each run; of tied levels, the first by name."""
    order = np.lexsort((level, run))
    run, level = run[order], level[order]
    starts = np.flatnonzero(run_starts(run, level))
    ranked = starts[np.lexsort((-np.diff(starts, append=len(run)), run[starts]))]
    winners = ranked[run_starts(run[ranked])]
    modes = np.full(runs, np.nan)
    modes[run[winners]] = level[winners]
    return modes


def _period_numbers(stamp: Floats, periods: Periods) -> Floats:
    return ((months_of(stamp) if periods.in_months else stamp) - periods.origin) // periods.length


def _period_starts(number: Floats, periods: Periods) -> Floats:
    start = periods.origin + number * periods.length
    return month_starts(start) if periods.in_months else start
