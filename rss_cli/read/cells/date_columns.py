"""Deciding what a column of dates means: day or month first, a given format, a changing zone."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Ints
from rss_cli.errors import DataError, UsageError
from rss_cli.read import arrow
from rss_cli.read.cells.dates import DAY, Stamps, readings, spelling
from rss_cli.read.cells.spellings import Cells
from rss_cli.read.source import Clock

STAMP, TIME_OF_DAY = pa.timestamp("us"), pa.duration("us")
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
# A month's name with a day and a year, or three numbers with a time. pandas would take more,
# and fill in what is missing from today's date.
_SOME_DATE = (
    r"^(?=.{,50}$)((?=.*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(?=.*(?<![9:])99?(?![9:]))"
    r".*9999|(?=.*9:99).*9[-/.]99?[-/.]9)"
)
_REMEDY = "Give --date-format, such as %d/%m/%Y or %m/%d/%Y."


def parse_stamps(
    name: str, cells: Cells, filled: int, date_format: str | None, notes: list[str]
) -> tuple[pa.Array, Clock] | None:
    """A text column as timestamps or times of day, if most of its `filled` cells are such."""
    found, order = readings(cells) or _unusual_readings(cells), _order_in(date_format)
    if date_format and (exact := by_format(cells, date_format, found.get(order, found.get("")))):
        return on_one_clock(name, exact, notes)
    counts = {order: int(stamps.valid.sum()) for order, stamps in found.items()}
    most = max(counts.values(), default=0)
    if most < filled:  # 18.00.00 is a time, although 18.01.02 could be a date
        for micros, valid, *_ in readings(cells, dated=False).values():
            if valid.sum() > max(most, 0.9 * filled):
                return arrow.array(micros, valid, TIME_OF_DAY), Clock()
    if most <= filled / 2:
        return None
    if order not in found:
        order = _settle(name, cells, {o: found[o] for o in found if counts[o] == most}, notes)
    if order in ("dmy", "mdy"):
        against = found["mdy" if order == "dmy" else "dmy"].valid & ~found[order].valid
        if against.sum() > max(1, 0.01 * most):
            raise DataError(
                f"Column '{name}' is not {_ORDER_NAMES[order]} throughout: it has "
                f"'{cells.cell(int(against.argmax()))}'. Write all its dates one way."
                + (" Or correct --date-format." if date_format else "")
            )
    return on_one_clock(name, found[order], notes)


def on_one_clock(name: str, stamps: Stamps, notes: list[str]) -> tuple[pa.Array, Clock]:
    """Local time. If the offset changes, standard time, so that no hour repeats or goes missing.

    Readings taken by the wall clock, such as at each midnight, are more regular as written.
    """
    micros, valid, offset, reference, hour_ending = stamps
    least = int(offset[valid].min()) if valid.any() else 0
    if (shift := offset - least)[valid].any():
        steady = micros - shift
        if len(np.unique(steady[valid] % DAY)) <= len(np.unique(micros[valid] % DAY)):
            notes.append(f"The UTC offset of '{name}' changes, so it is read as standard time.")
            micros = steady
        else:
            reference, least = "", 0
    return arrow.array(micros, valid, STAMP), Clock(hour_ending, reference, least)


def by_format(cells: Cells, date_format: str, guess: Stamps | None = None) -> Stamps | None:
    """The column as `strptime` reads it, if most of a sample has that format.

    That is slow, so a `guess` that agrees with all of the sample is taken instead. pandas is
    faster, but loses the local time when the UTC offset changes.
    """
    rows = [row for row in cells.sample() if re.search(r"\d", cells.cell(row))]
    sample = {row: moment for row in rows if (moment := _strptime(cells.cell(row), date_format))}
    if len(sample) <= len(rows) / 2:
        return None
    if guess and guess.valid[[*sample]].all():
        # Comparing the spellings keeps the guess's centuries, which are better than strptime's.
        guessed = guess.micros[[*sample]].astype("M8[us]").tolist()
        local = [moment.replace(tzinfo=None) for moment in sample.values()]
        spelled = [[f"{moment:{date_format}}" for moment in side] for side in (guessed, local)]
        if spelled[0] == spelled[1] and guess.valid[rows].all():
            return guess
    index, labels = cells.codes
    moments = [_strptime(label, date_format) for label in labels] + [None]
    micros = np.array([moment and moment.replace(tzinfo=None) for moment in moments], "M8[us]")
    offsets = np.array([(m and m.utcoffset()) or timedelta() for m in moments], "m8[us]")
    valid = ~np.isnat(micros)
    return Stamps(
        np.where(valid, micros.view(np.int64), 0)[index],
        valid[index],
        offsets.view(np.int64)[index],
        "UTC" if "%z" in date_format else "",
    )


def parse_date(text: str, date_format: str | None = None) -> tuple[int, int] | None:
    """The start and (exclusive) end of the year, quarter, month, day or instant typed."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text.strip())
    is_year = re.fullmatch(r"\d{4}", text)
    cells = Cells(arrow.text(np.zeros(1, np.int64), [text + "-01" if is_year else text]))
    found = readings(cells)
    starts = {order: int(stamps.micros[0]) for order, stamps in found.items() if stamps.valid[0]}
    known = spelling(cells.shapes[0], dated=True)
    if not starts or known is None:
        exact = by_format(cells, date_format) if date_format else None
        if exact is None:
            return None
        start = int(exact.micros[0])
        return start, start + (1 if re.search("%[HI]", date_format or "") else DAY)
    order = _order_in(date_format) or ("dmy" if "." in known.words.get("between", "") else "")
    if order not in starts and len(set(starts.values())) > 1:
        raise UsageError(f"'{text}' could be day first or month first. Write it as YYYY-MM-DD.")
    start = starts.get(order, next(iter(starts.values())))
    for field, length in (("hour", 1), ("day", DAY), ("a", DAY), ("week", 7 * DAY)):
        if field in known.digits:
            return start, start + length
    months = 12 if is_year else 3 if "quarter" in known.digits else 1
    end = np.datetime64(start, "us").astype("M8[M]") + np.timedelta64(months, "M")
    return start, int(end.astype("M8[us]").astype(np.int64))


def _unusual_readings(cells: Cells) -> dict[str, Stamps]:
    """pandas' readings, day first and month first, of spellings that `readings` does not know."""
    if not re.search(_SOME_DATE, cells.shapes[cells.counts.argmax()].lower()):
        return {}
    import pandas as pd

    index, labels = cells.codes
    found = {}
    for order in ("dmy", "mdy"):
        with warnings.catch_warnings(action="error"), suppress(ValueError, Warning):
            parse = partial(pd.to_datetime, errors="coerce", dayfirst=order == "dmy")
            # A sample spares a long column of other text the slow parsing of every cell.
            if np.all(pd.isna(parse([*map(cells.cell, cells.sample())], format="mixed"))):
                break
            read = parse([*labels, ""], format="mixed")
            stamps = np.array(read.tz_localize(None), "M8[us]")[index]
            found[order] = Stamps(stamps.view(np.int64), ~np.isnat(stamps), index * 0)
    return found


def _settle(name: str, cells: Cells, found: dict[str, Stamps], notes: list[str]) -> str:
    """Of readings that are equally valid, the one that gives the most regular series."""
    if len(found) == 1:
        return next(iter(found))
    series = {order: stamps.micros[stamps.valid] for order, stamps in found.items()}
    faults = {order: _irregularity(micros) for order, micros in series.items()}
    example = cells.cell(int(next(iter(found.values())).valid.argmax()))
    # Year first, and month first with dots, are rare: they must be twice as regular as the rest.
    for rare in ["ymd", *(["mdy"] if re.match(r"\d+\.", example) else [])]:
        others = [count for order, count in faults.items() if order != rare]
        if rare in faults and others and 2 * faults[rare] >= min(others):
            del faults[rare]
    best, rival = [*sorted(faults, key=faults.__getitem__), ""][:2]
    if not rival or 2 * faults[best] < faults[rival] or np.array_equal(series[best], series[rival]):
        return best
    doubt = f"Dates in '{name}', such as '{example}', could be day first or month first."
    if (series[best].argsort(kind="stable") != series[rival].argsort(kind="stable")).any():
        raise DataError(f"{doubt} {_REMEDY}")
    notes.append(f"{doubt} Rows fall in one order either way; read {_ORDER_NAMES[best]}. {_REMEDY}")
    return best


def _irregularity(micros: Ints) -> int:
    """Steps unlike the usual one, plus twice the steps that go against the file's direction."""
    steps: arrow.Values = np.diff(np.sort(micros))
    steps = steps[steps > 0]
    months = np.rint(steps / (30.44 * DAY))
    monthly = (months > 0) & (np.abs(steps - months * 30.44 * DAY) < 3 * DAY)
    steps = np.where(monthly, -months, steps)
    usual = np.unique_counts(steps).counts.max(initial=0)
    moves = np.diff(micros)
    return int(len(steps) - usual + 2 * min((moves > 0).sum(), (moves < 0).sum()))


def _order_in(date_format: str | None) -> str:
    """The order in a format, so that %d/%m/%Y also settles dates that have a time."""
    return "".join(re.findall("%-?([dmyY])", date_format or "")).lower()


def _strptime(cell: str, date_format: str) -> datetime | None:
    try:
        return datetime.strptime(cell, date_format)
    except (ValueError, re.error):
        return None
