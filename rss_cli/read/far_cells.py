"""Stray cells far from a sheet's table.

calamine allocates the whole rectangle around a sheet's cells: 2.6 GB for one slip at XFD5000. So
such cells are taken out of an xlsx file before it is opened.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from rss_cli.errors import DataError
from rss_cli.read.names import listing

_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>.*?</(?:\w+:)?c>', re.S)
_CORNER = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_GAP = 1000  # empty rows or columns; no table has such a hole in it
_FEW = 20  # more far cells than this are data, not slips


def without_far_cells(content: bytes, notes: list[str]) -> bytes:
    with suppress(BadZipFile, ZlibError, EOFError):  # an xls file, or damage for calamine to name
        book = ZipFile(io.BytesIO(content))
        sheets = [name for name in book.namelist() if re.search(r"worksheets/[^/]*\.xml$", name)]
        trimmed = {name: xml for name in sheets if (xml := _trimmed(book, name, notes))}
        if trimmed:
            with ZipFile(buffer := io.BytesIO(), "w") as copy:
                for name in book.namelist():
                    copy.writestr(name, trimmed.get(name) or book.read(name))
            return buffer.getvalue()
    return content


def _trimmed(book: ZipFile, name: str, notes: list[str]) -> bytes | None:
    """A sheet without its far cells, if it has any."""
    with book.open(name) as file:
        corner = _CORNER.search(file.read(4096))
    if corner and _number(corner[1]) * int(corner[2]) < book.getinfo(name).file_size:
        return None  # it has fewer places than bytes, so it is well filled
    xml = book.read(name)
    cells = [(_number(cell[1]), int(cell[2]), cell[1] + cell[2]) for cell in _CELL.finditer(xml)]
    right, bottom = _edge(cell[0] for cell in cells), _edge(cell[1] for cell in cells)
    far = [place.decode() for column, row, place in cells if column > right or row > bottom]
    if len(far) > _FEW and max(cell[0] for cell in cells) > right:
        raise DataError(f"A sheet has cells far from the others, from {far[0]} on. Delete them.")
    if not 0 < len(far) <= _FEW:
        return None
    notes.append(f"Ignored cells far from the others in their sheet: {listing(far)}.")
    return _CELL.sub(lambda cell: b"" if (cell[1] + cell[2]).decode() in far else cell[0], xml)


def _edge(places: Iterable[int]) -> int:
    """The last row or column before the first long gap."""
    ordered = sorted(set(places)) or [0]
    gaps = (a for a, b in pairwise(ordered) if b - a > _GAP)
    return next(gaps, ordered[-1])


def _number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
