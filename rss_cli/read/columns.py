"""Giving each column of a raw table its final name, type and missing values."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa

from rss_cli import limits
from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.errors import DataError
from rss_cli.read import arrow
from rss_cli.read.cells.date_columns import STAMP, by_format, parse_stamps
from rss_cli.read.cells.dates import DAY, SECOND
from rss_cli.read.cells.missing import Markers, find_codes
from rss_cli.read.cells.numbers import OUT_OF_RANGE, decimal_mark, parse_numbers, word_values
from rss_cli.read.cells.spellings import Cells
from rss_cli.read.source import HEADER_AGAIN, UNNAMED, Clock, Remark
from rss_cli.settings import Settings

_EXACT = 2**53  # whole numbers up to here are exact as floats
_DATE_NAME = r"(?i)(?<![a-z])(dat[aeu]m?|fecha|datetime|timestamp|month|week|period)(?![a-z])|day$"
_SERIAL_1970 = 25569  # spreadsheets count days from the end of 1899
Items = list[tuple[str, str]]  # of a `Remark`


@dataclass(frozen=True)
class Raw:
    """A table as its format gives it: `Source`'s types, but text may hold anything."""

    table: pa.Table
    notes: tuple[str, ...] = ()
    lines: Ints | None = None  # each row's line in a text file, or row in a sheet
    mark: str | None = "."  # the decimal mark, if the file shows one
    factors: frozenset[int] = frozenset()  # the columns declared to be categories
    empty: Sequence[int] = ()  # the lines, left out of the table, whose cells are all empty
    header_again: int | None = None  # the first line that repeats the header
    remarks: Sequence[Remark] = ()


def check_size(rows: int, columns: int) -> None:
    if columns > limits.MAX_COLUMNS:
        raise DataError(f"It has {columns:,} columns; the limit is {limits.MAX_COLUMNS:,}.")
    if rows * columns > limits.MAX_CELLS:
        raise DataError(
            f"It has {rows:,} rows of {columns:,} columns; the limit is {limits.MAX_CELLS:,} cells."
        )


def interpret(raw: Raw, settings: Settings) -> tuple[pa.Table, list[str], list[Remark]]:
    """The table that `Source` describes, and what was done to it and to its columns."""
    reader = _Interpreter(raw, settings)
    names = _distinct_names(raw.table.column_names)
    columns = {}
    reader.clocks = dict(zip(names, map(Clock.of, raw.table.schema), strict=True))
    for i, (name, column) in enumerate(zip(names, raw.table.columns, strict=True)):
        if column.null_count < len(column):
            column = reader.convert(name, column, i in raw.factors)
        if column.null_count < len(column):
            columns[name] = column
        elif not name.startswith(UNNAMED):
            columns[name] = pa.nulls(len(column), pa.float64())
    if not columns:
        raise DataError("It has no columns with values.")
    reader.refuse_second_table(columns)
    if settings.date_format and not any(column.type == STAMP for column in columns.values()):
        columns |= _dates_among_integers(columns, settings.date_format)
    fields = [reader.clocks[name].field(name, column.type) for name, column in columns.items()]
    metadata = {HEADER_AGAIN: str(raw.header_again)} if raw.header_again else None
    table = pa.Table.from_arrays(list(columns.values()), schema=pa.schema(fields, metadata))
    notes, lines = [*raw.notes], raw.lines
    if lines is not None and _ends_in_totals(table):
        notes.append(f"Skipped line {lines[-1]}: it totals the rows above.")
        table, lines = table[:-1], lines[:-1]
    if lines is not None and raw.empty and STAMP not in table.schema.types:
        table = _with_empty_rows(table, lines, np.array(raw.empty))
    return table, notes, reader.summary(columns)


def _with_empty_rows(table: pa.Table, lines: Ints, empty: Ints) -> pa.Table:
    """Without dates, only its place identifies a row, so an empty one among the others stays."""
    empty = empty[(empty > lines[0]) & (empty < lines[-1])]
    if not 0 < len(empty) < len(lines) - 1:  # any more are double spacing, or lead to a stray cell
        return table
    order = np.argsort(np.concatenate([lines, empty]))
    return table.take(arrow.array(order, order < len(lines)))


class _Interpreter:
    """Converts one column at a time, and collects what the notes will say."""

    def __init__(self, raw: Raw, settings: Settings) -> None:
        self.raw, self.settings = raw, settings
        self.markers = Markers.given(settings.na, raw.mark or ".")
        self.clocks: dict[str, Clock] = {}
        self.remarks = [*raw.remarks]
        self.flagged: Items = []
        self.meanings: Items = []
        self.strays: Items = []  # a stray is a cell that is not of its column's type
        self.units: Items = []
        self.commas: Items = []  # columns whose commas could be decimal marks
        self.codes: dict[float, Items] = {}
        self.maybe_codes: Items = []
        self.stray_words: list[tuple[Bools, Cells]] = []  # rows with a word, and the column
        self.explained: dict[str, int] = {}  # missing values that other notes account for

    def convert(self, name: str, column: arrow.Column, factor: bool) -> arrow.Column:
        if pa.types.is_string(column.type):
            return self._text(name, Cells(column), factor)
        if arrow.is_numeric(column):
            return self._numeric(name, column)
        return column

    def summary(self, columns: dict[str, arrow.Column]) -> list[Remark]:
        counts = {name: c.null_count - self.explained.get(name, 0) for name, c in columns.items()}
        worst = sorted(filter(counts.get, counts), key=counts.__getitem__, reverse=True)
        absent = Remark("Missing values: {}.", [(n, f"{counts[n]:,} in '{n}'") for n in worst], 5)
        codes = list(self.codes.items())
        lists = {
            **{
                f"The code {code:.7g} is read as missing: {{}}. --no-missing-codes keeps it.": found
                for code, found in codes[:5]
            },
            "Other codes read as missing: {}.": [
                (name, f"{code:.7g}") for code, found in codes[5:] for name, _ in found
            ],
            "Unreadable, so taken as missing: {}.": self.strays,
            "A lone negative is kept as a reading (--na makes it missing): {}.": self.maybe_codes,
            "Numbers are read without their unit: {}.": self.units,
            "Numbers are read without their quality flag: {}.": self.flagged,
            "Words are read as numbers (--na makes them missing): {}.": self.meanings,
            "Commas are read as grouping thousands (else give --decimal ,): {}.": self.commas,
        }
        remarks = [*self.remarks, absent, *map(Remark, lists, lists.values())]
        return [remark for remark in remarks if remark.items]

    def refuse_second_table(self, columns: dict[str, arrow.Column]) -> None:
        """A row with a different word in every column of values heads some other table."""
        valued = sum(c.type != pa.string() and c.null_count < len(c) for c in columns.values())
        if self.raw.lines is not None and len(self.stray_words) >= max(valued, 3):
            for row in np.flatnonzero(np.all([strays for strays, _ in self.stray_words], 0))[:1]:
                if len({cells.cell(row) for _, cells in self.stray_words}) == len(self.stray_words):
                    raise DataError(
                        f"Line {self.raw.lines[row]} looks like the header of another table. "
                        "Put each table in a file of its own."
                    )

    def _text(self, name: str, cells: Cells, factor: bool) -> arrow.Column:
        blank = np.array([*map(self.markers.among_numbers, cells.shapes), True])
        filled = ~blank[cells.index]
        if any(re.search(r"\d", word) for word in self.markers.words):
            index, labels = cells.codes
            filled &= ~np.array([*map(self.markers.among_numbers, labels), True])[index]
        if any("9" in shape for shape in cells.shapes):
            notes: list[str] = []
            if found := parse_stamps(
                name, cells, int(filled.sum()), self.settings.date_format, notes
            ):
                self.remarks += [Remark.on(name, note) for note in notes]
                stamps, self.clocks[name] = found
                present = arrow.valid(stamps)
                self._stray(name, filled & ~present, cells)
                return arrow.array(arrow.values(stamps), present & filled, stamps.type)
            if not factor and (numbers := self._numbers(name, cells, filled)) is not None:
                return self._numeric(name, arrow.array(numbers))
        words = [shape.lower() for shape in cells.shapes]
        truth = np.array([{"false": 0, "true": 1}.get(word, -1) for word in [*words, ""]])
        if ((truth >= 0) | blank).all() and not blank.all():
            return arrow.array(truth[cells.index] == 1, filled)
        index, labels = cells.codes
        absent = np.array([*self.markers.among_words(labels), True])[index]
        labels = [unicodedata.normalize("NFC", label) for label in labels]
        return arrow.text(np.where(absent, -1, index), labels)

    def _numbers(self, name: str, cells: Cells, filled: Bools) -> Floats | None:
        """The cells as numbers, unless they are better seen as categories."""
        examples = [*cells.shapes[:300], *map(cells.cell, cells.sample())]
        mark = self.settings.decimal or decimal_mark(examples) or self.raw.mark
        numbers, unit, flagged = parse_numbers(cells, mark or ".")
        read = np.isfinite(numbers) & filled
        if not read.any():
            return None
        meanings = word_values(cells.shapes, numbers[read])
        meant = np.array([*map(meanings.get, cells.shapes), None], float)[cells.index]
        beyond = np.array([bool(re.fullmatch(OUT_OF_RANGE, s)) for s in [*cells.shapes, ""]])
        strays = filled & ~read & np.isnan(meant)
        words = np.flatnonzero(strays & ~beyond[cells.index])
        odd = len(words) + flagged.sum()
        rare = odd <= max(1, 0.05 * filled.sum()) and len(words) < read.sum()
        if not rare or unit[:1].isalpha():
            # Levels such as 1, 2, 3, 4+ or 1A, 2A are few, whole, and hardly outnumber the words.
            some = set(numbers[read][:: int(read.sum()) // 2000 + 1].tolist())
            other = {cells.cell(row) for row in words[:: len(words) // 2000 + 1]}
            measured = len(some) > 2 * len(other) and not all(n.is_integer() for n in some)
            if not measured and len(some) <= max(8, len(other)):
                return None
        self._stray(name, strays, cells)
        if unit:
            self.units.append((name, f"{unit.strip().replace('9', '')} in '{name}'"))
        if mark is None and any(",999" in shape for shape in cells.shapes):
            self.commas.append((name, f"'{name}'"))
        if flagged.any():
            self.flagged.append((name, f"'{cells.cell(int(flagged.argmax()))}' in '{name}'"))
        meanings = {w: v for w, v in meanings.items() if not self.markers.among_numbers(w)}
        self.meanings += [(name, f"'{w}' in '{name}' as {v}") for w, v in meanings.items()]
        return np.where(read, numbers, np.where(filled, meant, np.nan))

    def _numeric(self, name: str, column: arrow.Column) -> arrow.Column:
        """The column with infinities and codes made missing, as integers if all are whole."""
        numbers = arrow.floats(column)
        low, high = _range(numbers)
        changed = False
        if not np.isfinite(numbers).all() or self.markers.numbers:
            self._stray(name, np.isinf(numbers), numbers)
            absent = np.isinf(numbers) | (numbers[:, None] == self.markers.numbers).any(1)
            numbers, changed = np.where(absent, np.nan, numbers), True
            low, high = _range(numbers)
        if self.settings.missing_codes:
            codes, doubtful = find_codes(numbers, low, high)
            for code in codes:
                hits = numbers == code
                self.codes.setdefault(code, []).append(
                    (name, f"{self._explain(name, hits):,} in '{name}'")
                )
                numbers, changed = np.where(hits, np.nan, numbers), True
                low, high = _range(numbers)
            if doubtful is not None:
                self.maybe_codes.append((name, f"{doubtful:g} in '{name}'"))
        if 20_000 < low < high < 60_000 and _holds_serial_dates(name, numbers):
            note = f"'{name}' is read as spreadsheet dates, in days since 1900."
            self.remarks.append(Remark.on(name, note))
            seconds = np.rint(np.nan_to_num(numbers - _SERIAL_1970) * (DAY // SECOND))
            return arrow.array(seconds.astype(np.int64) * SECOND, ~np.isnan(numbers), STAMP)
        if pa.types.is_integer(column.type):
            return arrow.array(arrow.values(column), ~np.isnan(numbers)) if changed else column
        whole = low.is_integer() and high.is_integer() and max(-low, high) <= _EXACT
        if whole and not (np.rint(numbers) - numbers).any(where=~np.isnan(numbers)):
            return arrow.array(np.nan_to_num(numbers).astype(np.int64), ~np.isnan(numbers))
        return arrow.array(numbers) if changed else column

    def _stray(self, name: str, strays: Bools, cells: Cells | Floats) -> None:
        if strays.any():
            count, row, lines = self._explain(name, strays), int(strays.argmax()), self.raw.lines
            value = cells.cell(row)[:40] if isinstance(cells, Cells) else cells[row]
            place = f"row {row + 1}" if lines is None else f"line {lines[row]}"
            more = f" (and {count - 1:,} more in that column)" if count > 1 else ""
            if isinstance(cells, Cells):
                self.stray_words.append((strays, cells))
            self.strays.append((name, f"'{value}' in '{name}' at {place}{more}"))

    def _explain(self, name: str, rows: Bools) -> int:
        count = int(rows.sum())
        self.explained[name] = self.explained.get(name, 0) + count
        return count


def _range(numbers: Floats) -> tuple[float, float]:
    """The least and the greatest, ignoring NaN unless all are."""
    return float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))


def _holds_serial_dates(name: str, days: Floats) -> bool:
    """Whether a column is called a date, or has a date-like name and moves in regular steps."""
    steps = np.diff(days[~np.isnan(days)]).round(4)
    usual = np.unique_counts(steps[(steps != 0) & (abs(steps) <= 366)]).counts.max(initial=0)
    regular = 3 * usual > np.count_nonzero(steps)
    timed = name.lower() == "time" and (steps % 1).any()  # whole steps may be seconds
    return name.lower() == "date" or bool(regular and (timed or re.search(_DATE_NAME, name)))


def _ends_in_totals(table: pa.Table) -> bool:
    """Whether each number in the last row, and at least two, sums the column above it."""
    sums = 0
    for column in table.itercolumns():
        if arrow.is_numeric(column) and column[-1].is_valid:
            numbers = np.nan_to_num(arrow.floats(column))
            with np.errstate(over="ignore", invalid="ignore"):
                if not abs(numbers[:-1].sum() - numbers[-1]) <= 1e-3 * abs(numbers[-1]):
                    return False
            sums += int(np.count_nonzero(numbers)) > 5
    return sums > 1


def _dates_among_integers(
    columns: dict[str, arrow.Column], date_format: str
) -> dict[str, pa.Array]:
    """The first integer column that has the format, such as %d%m%Y, which nothing else matched."""
    width = len(datetime(2000, 1, 1).strftime(date_format))
    for name, column in columns.items():
        if pa.types.is_integer(column.type):
            cells = column.to_pylist()
            if all(cell is None or width - 1 <= len(str(cell)) <= width for cell in cells):
                text = arrow.text(np.arange(len(cells)), [str(c or "").zfill(width) for c in cells])
                found = by_format(Cells(text), date_format)
                if found and found.valid.sum() == len(column) - column.null_count:
                    return {name: arrow.array(found.micros, found.valid, STAMP)}
    raise DataError(f"No column has dates in the --date-format '{date_format}'.")


def _distinct_names(names: Sequence[str]) -> list[str]:
    """The second column of a name becomes "name.1", as in pandas and R."""
    unnamed = re.compile(r"\s*|Unnamed: \d+|__index_level_\d+__")
    names = [f"{UNNAMED}{i}" if unnamed.fullmatch(n) else n for i, n in enumerate(names, 1)]
    taken, result = set(names), []
    repeats: dict[str, int] = {}
    for name in names:
        distinct = name
        while name in repeats and distinct in taken:
            repeats[name] += 1
            distinct = f"{name}.{repeats[name]}"
        repeats.setdefault(name, 0)
        taken.add(distinct)
        result.append(distinct)
    return result
