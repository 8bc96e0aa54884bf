"""Workbooks. A sheet is written out as delimited text, so that both are laid out by one rule."""

from __future__ import annotations

import io
from dataclasses import replace
from datetime import timedelta

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from rss_cli.errors import DataError
from rss_cli.read.columns import Raw, check_size
from rss_cli.read.names import listing, matches
from rss_cli.read.text.delimited import read_delimited
from rss_cli.settings import Settings


def read_spreadsheet(content: bytes, settings: Settings) -> Raw:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = _named(book.sheet_names, settings.sheet) if settings.sheet else _visible(book)
        sheet = _first_table([book.get_sheet_by_name(n, load_merged_cells=False) for n in names])
        check_size(sheet.total_height, sheet.total_width)
        rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise DataError(f"It is a damaged or protected workbook ({error}).") from error
    text = "\n".join("\t".join(map(_text, row)) for row in rows)
    raw = read_delimited(text.encode(), replace(settings, sep="\t", encoding=None))
    if settings.sheet or len(book.sheet_names) == 1:
        return raw
    note = f"Read sheet '{sheet.name}' of {listing(book.sheet_names)}. --sheet picks another."
    return replace(raw, notes=(note, *raw.notes))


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


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.250 could be 1250
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    text = " ".join(str(cell).replace("\t", " ").splitlines())
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
