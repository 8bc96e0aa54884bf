"""Which columns give the time, and which part of it each holds. `parts.py` lists those."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Ints
from rss_cli.errors import DataError
from rss_cli.prepare.frame import count_distinct, is_temporal
from rss_cli.prepare.time.parts import (
    HOURS,
    WITHIN_DAY,
    Parts,
    from_digits,
    from_epoch,
    is_sparse,
    numbers_in,
    spell_stamps,
    time_of_day,
)
from rss_cli.read import arrow
from rss_cli.read.cells.dates import MINUTE, SECOND
from rss_cli.read.names import fold, listing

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
        most = np.fmax.reduce(numbers_in(table, columns[1]))
        order[1] = (
            "quarter" if most <= 4 else "day" if most > 53 else "week" if most > 12 else "month"
        )
    elif parts[columns[1]] == "day" or np.fmax.reduce(numbers_in(table, columns[1])) > 31:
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
    options = _combinations(table, *_time_columns(table, columns))
    counts = [count_distinct(group, spell_stamps(table, parts)) for parts in options]
    for i, option in enumerate(options):
        # A mostly empty column counts only as a heading, which gives every row a stamp of its own.
        if any(is_sparse(table[name]) for name in option) and counts[i] < _DISTINCT * len(table):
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
    return len(sample) >= _SURELY_DATES and bool(np.isnan(from_digits(sample)).mean() < 0.05)


def _time_columns(table: pa.Table, columns: Sequence[str]) -> tuple[list[Parts], dict[str, str]]:
    """The columns that each hold a whole date, and for each other part the first that holds it."""
    dates: list[Parts] = []
    named: dict[str, str] = {}
    types = dict(zip(table.column_names, table.schema.types, strict=True))
    for name in columns:
        if not (is_temporal(types[name]) or named_part(name) or holds_digit_dates(table[name])):
            continue
        if is_sparse(table[name]) and not table[name][0].is_valid:
            continue
        if whole := _whole_date(table, name):
            dates.append({name: whole})
        elif (part := _part(table, name)) and _plausible(table, name, part):
            named.setdefault(part, name)
    return dates, named


def _combinations(table: pa.Table, dates: list[Parts], named: dict[str, str]) -> list[Parts]:
    """The ways to make a stamp of the `_time_columns`, each before its finer versions."""
    options: list[Parts] = []
    clock = [part for part in HOURS if part in named][:1]
    if clock == ["hour"]:
        clock += [part for part in ("minute", "second") if part in named]
    for date in dates:
        options += [date | {named[p]: p for p in clock[:k]} for k in range(len(clock) + 1)]
    if "year" in named:
        within = ["month", "day", *clock] if "day" in named else ["month"]
        if "day" in named and np.fmax.reduce(numbers_in(table, named["day"])) > 31:
            within.remove("month")  # days of the year
        for path in ([p for p in within if p in named], ["quarter"], ["week"]):
            if all(part in named for part in path):
                parts = ["year", *path]
                options += [{named[p]: p for p in parts[:k]} for k in range(1, len(parts) + 1)]
    if "date" in named:
        options.append({named["date"]: "number"})
    return [parts if len(parts) > 1 else given_parts(table, [*parts]) for parts in options]


def _part(table: pa.Table, name: str) -> str | None:
    part = "hour" if pa.types.is_duration(table[name].type) else named_part(name)
    return _hour_part(table, name) if part == "hour" else part


def _hour_part(table: pa.Table, name: str) -> str:
    cells = table[name]
    if pa.types.is_duration(cells.type):
        return "time of day"
    if pa.types.is_integer(cells.type) and (arrow.floats(cells) >= 100).any():
        return "hhmm"
    return "hour"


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
    if np.isnan(from_digits(numbers)).mean() < 0.05:
        return "digits"
    seconds = from_epoch(numbers) / SECOND
    return "epoch" if seconds.min() > 3e8 and seconds.max() < 4.2e9 else None  # 1979 to 2103


def _plausible(table: pa.Table, name: str, part: str) -> bool:
    """Whether the values bear out the name: "HR" may be humidity, and "time" a measurement."""
    try:
        numbers = numbers_in(table, name)
    except DataError:
        return False
    if part not in WITHIN_DAY:
        return True
    time = time_of_day({part: numbers[~np.isnan(numbers)]})
    return bool((time % (15 * MINUTE if part == "hour" else 1) == 0).mean() >= 0.95)
