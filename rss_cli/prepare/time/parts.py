"""The stamps that the time columns spell together.

Each column is one part: a "date" or a "time of day" as read; "digits" (20200131) or "epoch"
(Unix time) in place of a date; "year", "month", "hour", "hhmm" and the like; or a plain "number".
"""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Floats
from rss_cli.errors import DataError
from rss_cli.prepare.frame import load_column
from rss_cli.read import arrow
from rss_cli.read.cells.dates import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    full_years,
    month_starts,
    months_of,
    week_starts,
)
from rss_cli.read.names import fold
from rss_cli.read.source import Clock

Parts = dict[str, str]  # column name to part

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
# Each part's length and the range of its values.
_CLOCK = {
    "time of day": (1, 0, np.inf),
    "hour": (HOUR, 0, 24),
    "minute": (MINUTE, 0, 59),
    "second": (SECOND, 0, 61),
}
HOURS = ("time of day", "hhmm", "hour")
WITHIN_DAY = (*HOURS, "minute", "second")


def spell_stamps(table: pa.Table, parts: Parts) -> Floats:
    """Each row's stamp, in microseconds since 1970 unless a plain number; NaN if there is none."""
    given = {part: numbers_in(table, name) for name, part in parts.items()}
    if "number" in given:
        return given["number"]
    for name, part in parts.items():
        if len(parts) > 1 and part not in WITHIN_DAY and is_sparse(table[name]):
            # A year or a date that is written only where it changes holds for the rows below.
            written = ~np.isnan(given[part]) * np.arange(len(table))
            given[part] = given[part][np.maximum.accumulate(written)]
    if "date" in given:
        day = given["date"]
        if given.keys() & HOURS:  # a stamp must not gain its hour twice
            day = day // DAY * DAY
    elif "digits" in given:
        day = from_digits(given["digits"])
    elif "epoch" in given:
        day = np.round(from_epoch(given["epoch"]))
    else:
        day = _from_calendar(given, len(table))
    return day + time_of_day(given)


def is_hour_ending(table: pa.Table, parts: Parts) -> bool:
    """Whether times of day reach 24:00 and are never 0:00."""
    clock = {part: numbers_in(table, name) for name, part in parts.items() if part in WITHIN_DAY}
    holding = {part: name for name, part in parts.items()}
    if not clock and "date" in holding:
        return Clock.of(table.field(holding["date"])).hour_ending
    if not clock and "digits" in holding:
        clock = _split_digits(numbers_in(table, holding["digits"]))
    time = time_of_day(clock)
    return bool(np.any(time == DAY) and not np.any(time == 0))


def zoned_clock(table: pa.Table, parts: Parts) -> Clock:
    """The clock of stamps that vary within the day. Others are days, whatever their zone."""
    name, *others = parts
    clock = Clock.of(table.field(name))
    if clock.reference and not others:
        time = arrow.floats(table[name]) % DAY
        if np.fmin.reduce(time) < np.fmax.reduce(time):
            return clock
    return Clock()


def is_sparse(cells: arrow.Column) -> bool:
    return bool(cells.null_count * 2 > len(cells))


def numbers_in(table: pa.Table, name: str) -> Floats:
    """A column's numbers. Text may be month names or quarters."""
    if not pa.types.is_string(table[name].type):
        return arrow.floats(table[name])
    column = load_column(name, table[name])
    words = {month: i + 1 for i, month in enumerate(MONTHS)} | {f"q{i}": i for i in (1, 2, 3, 4)}
    if unknown := [label for label in column.labels if fold(label)[:3] not in words]:
        raise DataError(
            f"--time: '{name}' holds text such as '{unknown[0]}', not dates or numbers. "
            "If these are dates, give their spelling with --date-format."
        )
    return column.looked_up([words[fold(label)[:3]] for label in column.labels])


def _within(numbers: Floats, least: float, most: float) -> Floats:
    return np.where((numbers >= least) & (numbers <= most), numbers, np.nan)


def time_of_day(given: dict[str, Floats]) -> Floats:
    """Microseconds since midnight, from the numbers of each part."""
    if "hhmm" in given:
        given = given | {"hour": given["hhmm"] // 100, "minute": given["hhmm"] % 100}
    time = np.zeros(1)
    for part, (length, least, most) in _CLOCK.items():
        if part in given:
            time = time + np.round(_within(given[part], least, most) * length)
    return time


def _from_calendar(given: dict[str, Floats], n: int) -> Floats:
    """Midnight of each day. Without a month, days count from the start of the year."""
    year = _within(given.get("year", np.full(n, 2000.0)), 0, 9999)
    if (short := year < 100).any():
        year = np.where(short, full_years(year, year[short]), year)
    month = _within(given.get("month", given.get("quarter", np.ones(n)) * 3 - 2), 1, 12)
    months = (year - 1970) * 12 + month - 1
    start = month_starts(np.nan_to_num(months)) + months * 0  # NaN where the month is
    if "week" in given:
        start = week_starts(start, _within(given["week"], 0, 53))
    if "day" not in given:
        return start
    day = start + (_within(given["day"], 0, 1e6) - 1) * DAY
    if "month" in given:
        day[months_of(np.nan_to_num(day)) != months] = np.nan
    return day


def from_epoch(numbers: Floats | float) -> Floats:
    """Unix time, in seconds or milliseconds, as stamps."""
    return numbers * np.where(numbers > 1e11, 1000, SECOND)


def from_digits(numbers: Floats) -> Floats:
    """Numbers such as 20200131 as stamps; NaN for any that is no date."""
    given = _split_digits(numbers)
    return _from_calendar(given, len(numbers)) + time_of_day(given)


def _split_digits(numbers: Floats) -> dict[str, Floats]:
    """yyyymm, then two digits each for as many as are there of day, hour, minute and second."""
    numbers = np.where(numbers % 1 == 0, _within(numbers, 1e5, 1e14), np.nan)
    pairs = (len(f"{np.fmax.reduce(numbers, initial=1e5):.0f}") - 4) // 2
    given = {}
    for part in reversed(["month", "day", "hour", "minute", "second"][:pairs]):
        numbers, given[part] = numbers // 100, numbers % 100
    given["year"] = _within(numbers, 1600, 2200)
    return given
