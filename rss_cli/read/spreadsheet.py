"""Workbooks. Their layout is found as in delimited text, but their cells keep their types."""

from __future__ import annotations

import io
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from rss_cli.errors import DataError
from rss_cli.read import arrow
from rss_cli.read.cells.date_columns import STAMP, TIME_OF_DAY
from rss_cli.read.cells.numbers import common_mark
from rss_cli.read.far_cells import without_far_cells
from rss_cli.read.names import listing, matches
from rss_cli.read.raw import Raw, check_size
from rss_cli.read.text.delimited import find_top, skipped_note
from rss_cli.read.text.lines import HEAD_LINES, TAIL_LINES, to_rows
from rss_cli.read.text.ragged import Straightener
from rss_cli.settings import Settings

_DAY_ZERO = {1900: np.datetime64("1899-12-31"), 1904: np.datetime64("1904-01-01")}
Row = list[Any]  # None where a cell is empty
Block = tuple[tuple[int, int], tuple[int, int]]  # the row and column of two corners


def read_spreadsheet(content: bytes, settings: Settings) -> Raw:
    notes: list[str] = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(without_far_cells(content, notes)))
        names = _named(book.sheet_names, settings.sheet) if settings.sheet else _visible(book)
        merges = b"vnd.oasis.opendocument" not in content[:100]  # calamine has none for ods
        sheet = _first_table([book.get_sheet_by_name(n, load_merged_cells=merges) for n in names])
        check_size(sheet.total_height, sheet.total_width)
        rows = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    except CalamineError as error:
        raise DataError(f"It is a damaged or protected workbook ({error}).") from error
    if not settings.sheet and len(book.sheet_names) > 1:
        sheets = listing(book.sheet_names)
        notes.append(f"Read sheet '{sheet.name}' of {sheets}. --sheet picks another.")
    return _table(rows, sheet.merged_cell_ranges if merges else [], settings, notes)


def _named(names: list[str], word: str) -> list[str]:
    """The sheet with this name or, failing that, this number."""
    found = matches(word, names) or [n for i, n in enumerate(names, 1) if str(i) == word]
    if not found:
        raise DataError(f"It has no sheet '{word}'. The sheets are {listing(names)}.")
    return found


def _visible(book: CalamineWorkbook) -> list[str]:
    return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]


def _first_table(sheets: list[CalamineSheet]) -> CalamineSheet:
    """The first sheet that is not, like a page of notes, far smaller than another."""
    if not sheets:
        raise DataError("It has no sheets.")
    sizes = [sheet.height * max(sheet.width - 1, 0.1) for sheet in sheets]
    return next(s for s, size in zip(sheets, sizes, strict=True) if 5 * size >= max(sizes))


def _table(rows: list[Row], merged: list[Block], settings: Settings, notes: list[str]) -> Raw:
    """The table among a sheet's rows. Only the ends, and rows of words, are looked at as text."""
    head = [_line(row) for row in rows[: (settings.skip_rows or 0) + HEAD_LINES]]
    profile, (names, header, first) = find_top(head, "\t", settings.skip_rows, notes)
    kept = [i for i in range(first, len(rows)) if rows[i].count(None) < len(rows[i])]
    empty = sorted(set(range(first + 1, len(rows) + 1)).difference(i + 1 for i in kept))
    tail = to_rows([_line(rows[i]) for i in kept[-TAIL_LINES:]], "\t")
    if footers := tail[profile.end(tail) :]:
        notes += skipped_note(footers, np.array(kept[-len(footers) :]) + 1, "below the table")
        del kept[-len(footers) :]
    straightener = Straightener(names, "\t", profile, head[header], head[:first])
    worded = [i for i in kept if {str, type(None)}.issuperset(map(type, rows[i]))]
    skipped = {i for i in worded if not straightener.straighten(_line(rows[i]), i + 1)[0]}
    kept = [i for i in kept if i not in skipped]
    straightener.check(len(kept))
    for (top, left), (bottom, _) in merged:  # a cell merged downwards holds for each of its rows
        if top >= first and left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    columns = list(zip(*(rows[i] for i in kept), strict=True))[: len(names)]
    texts = [[cell for cell in cells[:HEAD_LINES] if isinstance(cell, str)] for cells in columns]
    mark = settings.decimal or common_mark(texts, "\t", notes)
    table = pa.Table.from_arrays([_column(cells, mark) for cells in columns], names)
    notes += straightener.notes()
    lines, again = np.array(kept) + 1, straightener.header_again
    return Raw(table, tuple(notes), lines, mark, empty=empty, header_again=again)


def _column(cells: Sequence[Any], mark: str | None) -> pa.Array:
    """The cells in the type that they share, or else as text."""
    kinds = set(map(type, cells)) - {type(None)}
    present = np.array([cell is not None for cell in cells])
    if kinds <= {float, int}:
        return arrow.array(np.array(cells, np.float64))
    if kinds <= {date, datetime}:
        return arrow.array(np.array(cells, "M8[us]").view(np.int64), present, STAMP)
    if kinds & {time, timedelta}:
        cells = [_since_midnight(cell) for cell in cells]
    if {timedelta, type(None)}.issuperset(map(type, cells)):
        spans = np.array(cells, "m8[us]")
        return arrow.array(spans.view(np.int64), present, TIME_OF_DAY)
    return arrow.text(np.where(present, np.arange(len(cells)), -1), [_text(c, mark) for c in cells])


def _since_midnight(cell: Any) -> Any:
    """A time as a duration. From 24:00 on, it is stored as one of the calendar's first days."""
    if isinstance(cell, time):
        return datetime.combine(date.min, cell) - datetime.min
    if isinstance(cell, date) and cell.year in _DAY_ZERO:
        return (np.datetime64(cell, "us") - _DAY_ZERO[cell.year]).item()
    return cell


def _line(row: Row) -> bytes:
    cells = (" ".join(_text(cell).replace("\t", " ").splitlines()) for cell in row)
    quoted = ('"' + cell.replace('"', '""') + '"' if '"' in cell else cell for cell in cells)
    return "\t".join(quoted).encode() + b"\n"


def _text(cell: object, mark: str | None = None) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        text += "0" * (text[-4:-3] == "." and "e" not in text)  # 1.250 could be read as 1250
        return text.replace(".", mark or ".")
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if cell is None else str(cell)
