"""Rows put in order of time: the period asked for, and what to do when stamps repeat."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.errors import DataError, UsageError
from rss_cli.prepare.dataset import TimeAxis
from rss_cli.prepare.eligibility import named_like_index
from rss_cli.prepare.frame import (
    Column,
    Frame,
    count_distinct,
    load_column,
    load_groups,
    run_places,
    run_starts,
)
from rss_cli.prepare.roles import Roles
from rss_cli.prepare.time.finding import found_parts, given_parts, named_part
from rss_cli.prepare.time.parts import from_epoch, is_hour_ending, spell_stamps, zoned_clock
from rss_cli.prepare.time.resampling import combine
from rss_cli.read import arrow
from rss_cli.read.cells.date_columns import parse_date
from rss_cli.read.cells.dates import DAY
from rss_cli.read.names import listing
from rss_cli.read.source import HEADER_AGAIN, Clock
from rss_cli.settings import Settings

UNORDERED = TimeAxis("none", (), "unordered")

FEW_REPEATS = 0.05  # of the rows
_MOST_TRIED = 50  # columns examined for the one that tells repeated stamps apart


def choose_axis(table: pa.Table, roles: Roles, group: Ints) -> tuple[TimeAxis, list[str]]:
    """The time columns, and notes. The step is filled in once the rows are known."""
    if roles.unordered:
        return UNORDERED, []
    if roles.time:
        parts = given_parts(table, roles.time)
    else:
        taken = {roles.target, *roles.exclude, *roles.group, *roles.weights}
        free = [name for name in table.column_names if name not in taken]
        parts, usable = found_parts(table, free, group)
        if not usable:
            notes = [
                f"'{name}' is excluded, so rows are in file order. --time orders them by it."
                for name in roles.exclude
                if name in table.schema.names and pa.types.is_timestamp(table[name].type)
            ]
            if parts and (other := separator(table, free, group, spell_stamps(table, parts))):
                notes.append(
                    f"Rows are in file order. If each '{other}' is a series of its own, "
                    f"use --time {','.join(parts)} --group {other}."
                )
            return TimeAxis("file", (), "file order"), notes
    clock = zoned_clock(table, parts)
    axis = TimeAxis(
        "number" if "number" in parts.values() else "calendar",
        tuple(parts),
        " + ".join(parts),
        parts=tuple(parts.values()),
        hour_ending=is_hour_ending(table, parts),
        zone=clock.reference,
        zone_offset=clock.offset,
    )
    return axis, []


def ordered_frame(
    table: pa.Table, columns: dict[str, Column], axis: TimeAxis, group: Ints
) -> Frame:
    """The rows that have a stamp and a group, sorted by group and then stamp."""
    rows = np.arange(len(table))
    stamp = stamps(table, axis) if axis.columns else rows.astype(np.float64)
    frame = Frame(columns, group, stamp, rows, np.zeros(len(table), np.int64))
    frame.drop({"no valid time stamp": np.isnan(stamp), "no group": group < 0})
    later_group, later = np.diff(frame.group), np.diff(frame.stamp)
    if ((later_group < 0) | ((later_group == 0) & (later < 0))).any():
        frame.take(np.lexsort((frame.stamp, frame.group)))
    if not axis.columns:
        frame.stamp = run_places(frame.group).astype(np.float64)
    return frame


def cut_period(frame: Frame, axis: TimeAxis, settings: Settings) -> None:
    """Keep the rows from --from to --to, both included."""
    if settings.start is None and settings.end is None:
        return
    if not axis.columns:
        raise DataError("--from and --to need a time column. Name it with --time.")
    least, most = -np.inf, np.inf
    if settings.start is not None:
        least = _span(settings.start, "--from", axis, settings)[0]
    if settings.end is not None:
        most = _span(settings.end, "--to", axis, settings)[1]
    if least > most:
        raise UsageError(f"--from {settings.start} is after --to {settings.end}.")
    outside = (frame.stamp < least) | (frame.stamp > most)
    if outside.all():
        first, last = (_shown(stamp, axis) for stamp in (frame.stamp.min(), frame.stamp.max()))
        raise DataError(
            f"No row lies within --from and --to. The data runs from {first} to {last}."
        )
    frame.drop({"outside the period": outside})


def drop_duplicates(frame: Frame, compared: Collection[str]) -> None:
    """Keep one of each set of equal rows. Others that share a stamp are sorted by their values."""
    first = run_starts(frame.group, frame.stamp)
    if first.all():
        return
    tied = np.flatnonzero(~first | np.append(~first[1:], False))
    keys = [np.nan_to_num(frame.columns[name].values[tied], nan=np.inf) for name in compared]
    keys.append(np.cumsum(first)[tied])
    order = np.lexsort(keys)
    rows, duplicate = np.arange(len(frame)), np.zeros(len(frame), bool)
    rows[tied], duplicate[tied] = tied[order], ~run_starts(*(key[order] for key in keys))
    frame.take(rows)
    frame.drop({"duplicate of another row": duplicate})
    if duplicate.any():
        frame.notes.append(f"Left out duplicates of other rows: {duplicate.sum():,}.")


def merge_repeats(
    frame: Frame, table: pa.Table, axis: TimeAxis, roles: Roles, resampled: bool
) -> None:
    """Average the rows that share a stamp, if they are few or about to be averaged anyway."""
    first = run_starts(frame.group, frame.stamp)
    repeats = int((~first).sum())
    if not repeats:
        return
    example = _shown(frame.stamp[~first][0], axis)
    if repeats > max(FEW_REPEATS * len(frame), min(2, len(frame) // 5)):
        kept: Bools = frame.position >= 0
        group = np.append(frame.group, -1)[frame.position]
        others = [name for name in table.column_names if name not in axis.columns]
        other = separator(table, others, group, np.where(kept, stamps(table, axis), np.nan))
        if not other and (line := (table.schema.metadata or {}).get(HEADER_AGAIN)):
            raise DataError(
                f"The file stacks several tables for the same dates: the header comes again at "
                f"line {line.decode()}. Put each in a file of its own, or add a column that names "
                "it and give that to --group."
            )
        if not resampled or (other and not _is_time_part(table, other)):
            raise DataError(
                f"{repeats:,} of {len(frame):,} stamps in {listing(axis.columns)} are repeats, "
                f"such as {example}. {_remedy(table, axis, roles, other)}. "
                "For unordered data, use --time none."
            )
    combine(frame, first, roles.sum)
    frame.notes.append(f"Averaged rows that repeat a time stamp: {repeats:,}, first at {example}.")


def _is_time_part(table: pa.Table, name: str) -> bool:
    return bool(named_part(name) or pa.types.is_duration(table[name].type))


def _remedy(table: pa.Table, axis: TimeAxis, roles: Roles, other: str | None) -> str:
    """What to do about repeated stamps, given any `other` column that tells their rows apart."""
    if not other:
        return (
            "Use --time to add the time of day, --group if there are several series, or "
            "--pivot if each row holds one variable"
        )
    if _is_time_part(table, other):
        return f"Use --time {','.join([*axis.columns, other])}"
    if value := lone_value(table, [*roles.group, other], axis.columns):
        return f"If each '{other}' is a variable, use --pivot {other},{value}"
    return f"If each '{other}' is a series, use --group {','.join([*roles.group, other])}"


def lone_value(table: pa.Table, by: Sequence[str], time: Collection[str] = ()) -> str | None:
    """The only column of measurements that varies within the series of `by`, as in a long file."""
    series = load_groups(table, by)[0]
    varying = (
        name
        for name in table.column_names
        if arrow.is_numeric(table[name])
        and not (name in time or named_part(name) or named_like_index(name))
        and count_distinct(series, load_column(name, table[name]).values) > series.max() + 1
    )
    found = [*islice(varying, 2)]
    return found[0] if len(found) == 1 else None


def stamps(table: pa.Table, axis: TimeAxis) -> Floats:
    """Each row's stamp on the axis' clock; NaN if it has none."""
    for name, part in zip(axis.columns, axis.parts, strict=True):
        cells = table[name]
        if (part == "date") != pa.types.is_timestamp(cells.type) and cells.null_count < len(cells):
            held = "dates" if part == "date" else "numbers"
            raise DataError(f"The time column '{name}' should hold {held}. See --date-format.")
    clock = Clock.of(table.field(axis.columns[0]))  # new rows may all be on summer time
    shift = axis.zone_offset - clock.offset if axis.zone and axis.zone == clock.reference else 0
    return spell_stamps(table, dict(zip(axis.columns, axis.parts, strict=True))) + shift


def separator(table: pa.Table, names: list[str], group: Ints, stamp: Floats) -> str | None:
    """The column with the fewest levels that tells rows with one stamp apart."""
    types = dict(zip(table.column_names, table.schema.types, strict=True))
    rows, found = (~np.isnan(stamp)).sum(), []
    for name in [name for name in names if not pa.types.is_floating(types[name])][:_MOST_TRIED]:
        _, level, labels = load_column(name, table[name], "factor")
        if len(labels) <= rows / 2:
            distinct = count_distinct(group * len(labels) + level, stamp)
            filled = rows / (len(labels) * count_distinct(group, stamp))
            if distinct >= 0.99 * rows and filled >= 0.3:
                found.append((len(labels), not pa.types.is_string(types[name]), name))
    return min(found)[2] if found else None


def _span(text: str, option: str, axis: TimeAxis, settings: Settings) -> tuple[float, float]:
    """The first and last stamps that a bound names."""
    if axis.kind == "number" or (axis.parts == ("epoch",) and text.isdigit() and len(text) > 8):
        try:
            number = float(text)
        except ValueError:
            number = np.nan
        if np.isnan(number):
            raise UsageError(f"{option} takes a number, as '{axis.columns[0]}' holds.")
        if axis.kind == "calendar":
            number = float(from_epoch(number))
        return number, number
    span = parse_date(text, settings.date_format)
    if span is None:
        raise UsageError(
            f"{option} takes a date such as 2020-01-31, 2020-01 or 2020, not '{text}'."
        )
    shift = axis.hour_ending and span[1] - span[0] >= DAY
    return span[0] + shift, span[1] - 1 + shift


def _shown(stamp: float, axis: TimeAxis) -> str:
    if axis.kind != "calendar":
        return f"{stamp:.12g}"
    text = str(np.datetime64(int(stamp // 1e6), "s"))
    return text.replace("T", " ").removesuffix(":00").removesuffix(" 00:00")
