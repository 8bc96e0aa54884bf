"""Giving each column of a raw table its final type and missing values."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.errors import DataError
from rss_cli.read import arrow
from rss_cli.read.cells.date_columns import STAMP, parse_stamps
from rss_cli.read.cells.dates import DAY, SECOND
from rss_cli.read.cells.missing import Markers, find_codes
from rss_cli.read.cells.numbers import OUT_OF_RANGE, decimal_mark, parse_numbers, word_values
from rss_cli.read.cells.spellings import Cells
from rss_cli.read.raw import Raw
from rss_cli.read.source import Clock, Remark
from rss_cli.settings import Settings

_EXACT = 2**53  # whole numbers up to here are exact as floats
_DATE_NAME = r"(?i)(?<![a-z])(dat[aeu]m?|fecha|datetime|timestamp|month|week|period)(?![a-z])|day$"
_SERIAL_1970 = 25569  # spreadsheets count days from the end of 1899
_TRUTH = {"false": 0, "true": 1}
Items = list[tuple[str, str]]  # of a `Remark`


class Converter:
    """Converts one column at a time, and collects what the notes will say."""

    def __init__(self, raw: Raw, names: Sequence[str], settings: Settings) -> None:
        self.raw, self.settings = raw, settings
        self.markers = Markers.given(settings.na, raw.mark or ".")
        self.clocks = dict(zip(names, map(Clock.of, raw.table.schema), strict=True))
        self.remarks = [*raw.remarks]
        self.flagged: Items = []  # numbers with a quality flag
        self.meanings: Items = []  # words that stand for a number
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
        if self.raw.lines is None or len(self.stray_words) < max(valued, 3):
            return
        strays, worded = zip(*self.stray_words, strict=True)
        rows = np.flatnonzero(np.all(strays, axis=0))
        if len(rows) and len({cells.cell(rows[0]) for cells in worded}) == len(worded):
            raise DataError(
                f"Line {self.raw.lines[rows[0]]} looks like the header of another table. "
                "Put each table in a file of its own."
            )

    def _text(self, name: str, cells: Cells, factor: bool) -> arrow.Column:
        """The first of these that fits: stamps, numbers, booleans, text."""
        blank = cells.by_shape(self.markers.among_numbers, null=True)
        filled = ~blank
        if any(re.search(r"\d", word) for word in self.markers.words):  # shapes hide the digits
            index, labels = cells.codes
            filled &= ~np.array([*map(self.markers.among_numbers, labels), True])[index]
        if any("9" in shape for shape in cells.shapes):
            if (stamps := self._stamps(name, cells, filled)) is not None:
                return stamps
            if not factor and (numbers := self._numbers(name, cells, filled)) is not None:
                return self._numeric(name, arrow.array(numbers))
        truth = cells.by_shape(lambda shape: _TRUTH.get(shape.lower(), -1), null=-1)
        if ((truth >= 0) | blank).all() and not blank.all():
            return arrow.array(truth == 1, filled)
        index, labels = cells.codes
        absent = np.array([*self.markers.among_words(labels), True])[index]
        labels = [unicodedata.normalize("NFC", label) for label in labels]
        return arrow.text(np.where(absent, -1, index), labels)

    def _stamps(self, name: str, cells: Cells, filled: Bools) -> pa.Array | None:
        notes: list[str] = []
        found = parse_stamps(name, cells, int(filled.sum()), self.settings.date_format, notes)
        if found is None:
            return None
        self.remarks += [Remark.on(name, note) for note in notes]
        stamps, self.clocks[name] = found
        present = arrow.valid(stamps)
        self._stray(name, filled & ~present, cells)
        return arrow.array(arrow.values(stamps), present & filled, stamps.type)

    def _numbers(self, name: str, cells: Cells, filled: Bools) -> Floats | None:
        """The cells as numbers, unless they are better seen as categories."""
        examples = [*cells.shapes[:300], *map(cells.cell, cells.sample())]
        mark = self.settings.decimal or decimal_mark(examples) or self.raw.mark
        numbers, unit, flagged = parse_numbers(cells, mark or ".")
        read = np.isfinite(numbers) & filled
        if not read.any():
            return None
        meanings = word_values(cells.shapes, numbers[read])
        meant = cells.by_shape(lambda shape: meanings.get(shape, np.nan), null=np.nan)
        beyond = cells.by_shape(lambda shape: bool(re.fullmatch(OUT_OF_RANGE, shape)), null=False)
        strays = filled & ~read & np.isnan(meant)
        words = np.flatnonzero(strays & ~beyond)
        odd = len(words) + flagged.sum()
        rare = odd <= max(1, 0.05 * filled.sum()) and len(words) < read.sum()
        if (not rare or unit[:1].isalpha()) and _are_levels(numbers[read], cells, words):
            return None
        self._stray(name, strays, cells)
        if unit:
            self.units.append((name, f"{unit.strip().replace('9', '')} in '{name}'"))
        if mark is None and any(",999" in shape for shape in cells.shapes):
            self.commas.append((name, f"'{name}'"))
        if flagged.any():
            self.flagged.append((name, f"'{cells.cell(int(flagged.argmax()))}' in '{name}'"))
        for word, value in meanings.items():
            if not self.markers.among_numbers(word):
                self.meanings.append((name, f"'{word}' in '{name}' as {value}"))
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
        """Record the cells that became missing for being of the wrong type."""
        if strays.any():
            count, row, lines = self._explain(name, strays), int(strays.argmax()), self.raw.lines
            value = cells.cell(row)[:40] if isinstance(cells, Cells) else cells[row]
            place = f"row {row + 1}" if lines is None else f"line {lines[row]}"
            more = f" (and {count - 1:,} more in that column)" if count > 1 else ""
            if isinstance(cells, Cells):
                self.stray_words.append((strays, cells))
            self.strays.append((name, f"'{value}' in '{name}' at {place}{more}"))

    def _explain(self, name: str, rows: Bools) -> int:
        """Keep these rows out of the note on missing values, and count them."""
        count = int(rows.sum())
        self.explained[name] = self.explained.get(name, 0) + count
        return count


def _are_levels(numbers: Floats, cells: Cells, words: Ints) -> bool:
    """Levels such as 1, 2, 3, 4+ or 1A, 2A are few, whole, and hardly outnumber the words."""
    values = set(numbers[:: len(numbers) // 2000 + 1].tolist())
    labels = {cells.cell(row) for row in words[:: len(words) // 2000 + 1]}
    measured = len(values) > 2 * len(labels) and not all(n.is_integer() for n in values)
    return not measured and len(values) <= max(8, len(labels))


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
