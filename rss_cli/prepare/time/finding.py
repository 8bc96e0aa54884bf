"""Which columns give the time, and the stamps that they spell together.

Each column is one part: a "date" or a "time of day" as read; "digits" (20200131) or "epoch"
(Unix time) in place of a date; "year", "month", "hour", "hhmm" and the like; or a plain "number".
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Floats, Ints
from rss_cli.errors import DataError
from rss_cli.prepare.frame import is_temporal, load_column, run_starts
from rss_cli.read import arrow
from rss_cli.read.cells.dates import DAY, HOUR, MINUTE, SECOND, full_years, weekday
from rss_cli.read.names import fold, listing, matches
from rss_cli.read.source import Clock

Parts = dict[str, str]  # column name to part

_NAMES = {
    "date": "date datetime timestamp yyyymmdd yyyymm epoch datum fecha",
    "year": "year yr yy yyyy ano año annee année jahr",
    "quarter": "quarter qtr",
    "month": "month mon mnth mo mm mes mês mois monat",
    "week": "week wk",
    "day": "day dd dy doy yday jday julian julianday dia día jour tag",
    "hour": "hour hr hh hhmm time hora heure stunde est cst mst pst",
    "minute": "minute min mn mi",
    "second": "second sec ss",
}
_PART_NAMED = {name: part for part, names in _NAMES.items() for name in names.split()}
_QUALIFIER = re.compile(r"[\W_]+|utc|gmt|lst|local|ending|of.?(day|month|year)")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_PERIOD_NAME = re.compile(
    rf"(?i)({'|'.join(_MONTHS)})[a-z]{{0,6}}|(19|20)\d\d(\W?[mq]?\d\d?){{0,2}}( \[yr\d+\])?"
)
# Each part's length and the range of its values.
_CLOCK = {
    "time of day": (1, 0, np.inf),
    "hour": (HOUR, 0, 24),
    "minute": (MINUTE, 0, 59),
    "second": (SECOND, 0, 61),
}
_HOURS = ("time of day", "hhmm", "hour")
_WITHIN_DAY = (*_HOURS, "minute", "second")
_WHOLE_DATES = ("date", "digits", "epoch")
_DISTINCT = 0.95  # columns identify the rows when this share of their stamps is distinct
_SURELY_DATES = 13  # distinct values: a run of serial numbers such as 200101 fails at the 13th


def named_part(column: str) -> str | None:
    """The part that a column's name plainly says it is."""
    return _PART_NAMED.get(_QUALIFIER.sub("", fold(column)))


def given_parts(table: pa.Table, columns: Sequence[str]) -> Parts:
    """What each --time column holds: by its type, else its name, else its place."""
    first = columns[0]
    if len(columns) == 1:
        return {first: _whole_date(table, first) or "number"}
    parts = {name: _whole_date(table, name) or _part(table, name) for name in columns}
    if None not in parts.values() and len(set(parts.values())) == len(parts):
        return {name: part for name, part in parts.items() if part}
    order = ["year", "month", "day", "hour", "minute", "second"]
    if parts[first] in _WHOLE_DATES:
        order = [str(parts[first]), "hour", "minute", "second"]
    elif len(columns) == 2:
        most = np.fmax.reduce(_numbers(table, columns[1]))
        order[1] = (
            "quarter" if most <= 4 else "day" if most > 53 else "week" if most > 12 else "month"
        )
    elif parts[columns[1]] == "day" or np.fmax.reduce(_numbers(table, columns[1])) > 31:
        order.remove("month")  # days of the year
    if len(columns) > len(order) or "date" in [parts[name] for name in columns[1:]]:
        raise DataError(
            f"--time: {listing(columns)} do not make one stamp. Give one column, a date and a "
            "time of day, or year, month, day and hour."
        )
    placed = zip(columns, order, strict=False)
    return {name: _hour_part(table, name) if part == "hour" else part for name, part in placed}


def found_parts(table: pa.Table, columns: Sequence[str], group: Ints) -> tuple[Parts, bool]:
    """The fewest of `columns` that tell the most rows apart, and whether to order by them.

    A date column is always used; year, month and so on only if they identify the rows.
    """
    dates: list[Parts] = []
    named: dict[str, str] = {}
    types = dict(zip(table.column_names, table.schema.types, strict=True))
    for name in columns:
        if not (is_temporal(types[name]) or named_part(name) or holds_digit_dates(table[name])):
            continue
        if _is_sparse(table[name]) and not table[name][0].is_valid:
            continue
        if whole := _whole_date(table, name):
            dates.append({name: whole})
        elif (part := _part(table, name)) and _plausible(table, name, part):
            named.setdefault(part, name)
    options: list[Parts] = []
    clock = [part for part in _HOURS if part in named][:1]
    if clock == ["hour"]:
        clock += [part for part in ("minute", "second") if part in named]
    for date in dates:
        options += [date | {named[p]: p for p in clock[:k]} for k in range(len(clock) + 1)]
    if "year" in named:
        within = ["month", "day", *clock] if "day" in named else ["month"]
        if "day" in named and np.fmax.reduce(_numbers(table, named["day"])) > 31:
            within.remove("month")  # days of the year
        for path in ([p for p in within if p in named], ["quarter"], ["week"]):
            if all(part in named for part in path):
                parts = ["year", *path]
                options += [{named[p]: p for p in parts[:k]} for k in range(1, len(parts) + 1)]
    if "date" in named:
        options.append({named["date"]: "number"})
    options = [parts if len(parts) > 1 else given_parts(table, [*parts]) for parts in options]
    counts = [count_distinct(group, spell_stamps(table, parts)) for parts in options]
    for i, option in enumerate(options):  # a mostly empty column must prove to be a heading
        if any(_is_sparse(table[name]) for name in option) and counts[i] < _DISTINCT * len(table):
            counts[i] = 0
    if not counts or max(counts) <= group.max() + 1:
        return {}, False
    best = next(i for i, count in enumerate(counts) if count >= _DISTINCT * max(counts))
    dated = not set(options[best].values()).isdisjoint(_WHOLE_DATES)
    return options[best], dated or counts[best] >= _DISTINCT * len(table)


def holds_digit_dates(cells: arrow.Column) -> bool:
    """Whether whole numbers spell dates, such as 20200131, too often for it to be chance."""
    if not pa.types.is_integer(cells.type) or not any(
        1e5 < (cell or 0) < 1e14 for cell in cells[:2].to_pylist()
    ):
        return False
    sample = arrow.floats(cells)[:: len(cells) // 1000 + 1]
    sample = np.unique(sample[~np.isnan(sample)])
    return len(sample) >= _SURELY_DATES and bool(np.isnan(_from_digits(sample)).mean() < 0.05)


def refuse_periods_across(table: pa.Table, target: str | None) -> None:
    """Stop if most columns are months or years, unless the response is clearly one column."""
    names = table.column_names
    periods = [name for name in names if _PERIOD_NAME.fullmatch(name)]
    if len(periods) < max(10, len(names) / 2) or matches(target or "y", names):
        return
    if any(len(table[name].unique()) > 2 for name in periods):  # else they are dummies
        raise DataError(
            f"Time runs across this table, in the columns from '{periods[0]}' to '{periods[-1]}'. "
            "Reshape it to a row for each period and a column for each variable. If the columns "
            "are variables after all, name one of them with -y."
        )


def zoned_clock(table: pa.Table, parts: Parts) -> Clock:
    """The clock of stamps that vary within the day. Others are days, whatever their zone."""
    name, *others = parts
    clock = Clock.of(table.field(name))
    if clock.reference and not others:
        time = arrow.floats(table[name]) % DAY
        if np.fmin.reduce(time) < np.fmax.reduce(time):
            return clock
    return Clock()


def count_distinct(group: arrow.Values, stamp: Floats) -> int:
    known = ~np.isnan(stamp + group)
    group, stamp = group[known], stamp[known]
    order = np.lexsort((stamp, group))
    return int(run_starts(group[order], stamp[order]).sum())


def spell_stamps(table: pa.Table, parts: Parts) -> Floats:
    """Each row's stamp, in microseconds since 1970 unless a plain number; NaN if there is none."""
    given = {part: _numbers(table, name) for name, part in parts.items()}
    if "number" in given:
        return given["number"]
    for name, part in parts.items() if len(parts) > 1 else ():
        if part not in _WITHIN_DAY and _is_sparse(table[name]):
            # A year or a date that is written only where it changes holds for the rows below.
            written = ~np.isnan(given[part]) * np.arange(len(table))
            given[part] = given[part][np.maximum.accumulate(written)]
    if "date" in given:
        day = given["date"]
        if given.keys() & _HOURS:  # a stamp must not gain its hour twice
            day = day // DAY * DAY
    elif "digits" in given:
        day = _from_digits(given["digits"])
    elif "epoch" in given:
        day = np.round(given["epoch"] * np.where(given["epoch"] > 1e11, 1000, SECOND))
    else:
        day = _from_calendar(given, len(table))
    return day + _time_of_day(given)


def is_hour_ending(table: pa.Table, parts: Parts) -> bool:
    """Whether times of day reach 24:00 and are never 0:00."""
    clock = {part: _numbers(table, name) for name, part in parts.items() if part in _WITHIN_DAY}
    for name, part in parts.items() if not clock else ():
        if part == "date":
            return Clock.of(table.field(name)).hour_ending
        if part == "digits":
            clock = _split_digits(_numbers(table, name))
    time = _time_of_day(clock)
    return bool(np.any(time == DAY) and not np.any(time == 0))


def month_starts(months: Floats) -> Floats:
    """The stamps at which months, counted from January 1970, begin."""
    return months.astype(np.int64).astype("M8[M]").astype("M8[us]").astype(np.float64)


def months_of(stamp: Floats) -> Floats:
    return stamp.astype(np.int64).astype("M8[us]").astype("M8[M]").astype(np.float64)


def _is_sparse(cells: arrow.Column) -> bool:
    return bool(cells.null_count * 2 > len(cells))


def _part(table: pa.Table, name: str) -> str | None:
    part = "hour" if pa.types.is_duration(table[name].type) else named_part(name)
    return _hour_part(table, name) if part == "hour" else part


def _hour_part(table: pa.Table, name: str) -> str:
    cells = table[name]
    if pa.types.is_duration(cells.type):
        return "time of day"
    return (
        "hhmm" if pa.types.is_integer(cells.type) and (arrow.floats(cells) >= 100).any() else "hour"
    )


def _whole_date(table: pa.Table, name: str) -> str | None:
    kind = table[name].type
    if pa.types.is_timestamp(kind):
        return "date"
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        return None
    numbers = arrow.floats(table[name])
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or numbers.min() < 1e5:
        return None
    if np.isnan(_from_digits(numbers)).mean() < 0.05:
        return "digits"
    seconds = np.where(numbers > 1e11, numbers / 1000, numbers)
    return "epoch" if seconds.min() > 3e8 and seconds.max() < 4.2e9 else None  # 1979 to 2103


def _plausible(table: pa.Table, name: str, part: str) -> bool:
    """Whether the values bear out the name: "HR" may be humidity, and "time" a measurement."""
    try:
        numbers = _numbers(table, name)
    except DataError:
        return False
    if part not in _WITHIN_DAY:
        return True
    time = _time_of_day({part: numbers[~np.isnan(numbers)]})
    return bool((time % (15 * MINUTE if part == "hour" else 1) == 0).mean() >= 0.95)


def _numbers(table: pa.Table, name: str) -> Floats:
    """A column's numbers. Text may be month names or quarters."""
    if not pa.types.is_string(table[name].type):
        return arrow.floats(table[name])
    column = load_column(name, table[name])
    words = {month: i + 1 for i, month in enumerate(_MONTHS)} | {f"q{i}": i for i in (1, 2, 3, 4)}
    if unknown := [label for label in column.labels if fold(label)[:3] not in words]:
        raise DataError(
            f"--time: '{name}' holds text such as '{unknown[0]}', not dates or numbers. "
            "If these are dates, give their spelling with --date-format."
        )
    return column.looked_up([words[fold(label)[:3]] for label in column.labels])


def _within(numbers: Floats, least: float, most: float) -> Floats:
    return np.where((numbers >= least) & (numbers <= most), numbers, np.nan)


def _time_of_day(given: dict[str, Floats]) -> Floats:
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
    start = month_starts(np.nan_to_num(months)) + months * 0
    if "week" in given:  # ISO weeks: the first holds January 4, and 1970 began on a Thursday
        fourth = start + 3 * DAY
        start = fourth - weekday(fourth) * DAY + (_within(given["week"], 0, 53) - 1) * 7 * DAY
    if "day" not in given:
        return start
    day = start + (_within(given["day"], 0, 1e6) - 1) * DAY
    if "month" in given:
        day[months_of(np.nan_to_num(day)) != months] = np.nan
    return day


def _from_digits(numbers: Floats) -> Floats:
    given = _split_digits(numbers)
    return _from_calendar(given, len(numbers)) + _time_of_day(given)


def _split_digits(numbers: Floats) -> dict[str, Floats]:
    """yyyymm, then two digits each for as many as are there of day, hour, minute and second."""
    numbers = np.where(numbers % 1 == 0, _within(numbers, 1e5, 1e14), np.nan)
    pairs = (len(f"{np.fmax.reduce(numbers, initial=1e5):.0f}") - 4) // 2
    given = {}
    for part in reversed(["month", "day", "hour", "minute", "second"][:pairs]):
        numbers, given[part] = numbers // 100, numbers % 100
    given["year"] = _within(numbers, 1600, 2200)
    return given
