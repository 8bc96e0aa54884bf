"""Text cells grouped by shape, so that Python parses each spelling once and NumPy does the rest.

A cell's shape is its text with every digit replaced by 9: a million dates share "9999-99-99".
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Ints
from rss_cli.read import arrow

_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_WIDE_DIGIT = rb"\xef\xbc[\x90-\x99]"  # as East Asian keyboards type them
_PADDING = " \t\r\n\0\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\ufeff"


def trim(cell: str) -> str:
    """A cell without its padding, or any quotes that the CSV parser left around it."""
    cell = cell.strip(_PADDING)
    quoted = cell.endswith(('"', "'")) and re.fullmatch(r"""=?"([^"]*)"|'([^']*)'""", cell)
    return (quoted[1] or quoted[2] or "").strip(_PADDING) if quoted else cell


def trim_all(cells: Sequence[str]) -> list[str]:
    """`trim` of each cell, and far quicker for the usual row that has no quotes."""
    joined = "".join(cells)
    if '"' in joined or "'" in joined:
        return [trim(cell) for cell in cells]
    return [cell.strip(_PADDING) for cell in cells]


def shape_of(cell: str) -> str:
    return cell.encode().translate(_NINES).decode()


def whole_numbers(digits: arrow.Values) -> Ints:
    """The number that each row of up to 18 digits spells."""
    total = np.zeros(len(digits), np.int64)
    for place in digits.T:
        total = total * 10 + place
    return total


class Cells:
    """A text column, with `shapes[index[row]]` the trimmed shape of each row (-1 for null)."""

    def __init__(self, column: arrow.Column) -> None:
        self.column = column = arrow.contiguous(column)
        if re.search(_WIDE_DIGIT, column.buffers()[2] or b""):
            index, labels = arrow.codes(column)
            column = arrow.text(index, [unicodedata.normalize("NFKC", cell) for cell in labels])
        validity, offsets, data = column.buffers()
        self._starts = np.frombuffer(offsets, np.int32, len(column), 4 * column.offset)
        text = data.to_pybytes() if data else b""
        self._bytes = np.frombuffer(text, np.uint8)
        buffers = [validity, offsets, pa.py_buffer(text.translate(_NINES))]
        masked = pa.Array.from_buffers(pa.string(), len(column), buffers, offset=column.offset)
        self.index, self._padded = arrow.codes(masked)
        self.shapes = [trim(shape) for shape in self._padded]
        self.counts = np.bincount(self.index + 1, minlength=len(self.shapes) + 1)[1:]

    def __len__(self) -> int:
        return len(self.column)

    @cached_property
    def codes(self) -> tuple[Ints, list[str]]:
        """Indices into the trimmed cells. Two labels may be equal."""
        if not any("9" in shape for shape in self.shapes):
            return self.index, self.shapes
        index, labels = arrow.codes(self.column)
        return index, [trim(label) for label in labels]

    def by_shape(self, judge: Callable[[str], object], null: object) -> arrow.Values:
        """For each row, what `judge` says of its shape."""
        return np.array([*map(judge, self.shapes), null])[self.index]

    def cell(self, row: int) -> str:
        return trim(self.column[int(row)].as_py() or "")

    def sample(self) -> range:
        """Up to 300 rows from all along the column."""
        return range(0, len(self), len(self) // 300 + 1)

    def digits(self, chosen: list[int]) -> Iterator[tuple[int, Ints, arrow.Values]]:
        """For each chosen shape: its index, its rows, and their digits (rows, digits)."""
        narrow = self.index.astype(np.int16) if len(self.shapes) < 2**15 else self.index
        order = np.argsort(narrow, kind="stable")
        ends = np.cumsum(self.counts) + self.column.null_count
        for k in chosen:
            rows = order[ends[k] - self.counts[k] : ends[k]]
            starts = self._starts[rows]
            places = [i for i, byte in enumerate(self._padded[k].encode()) if byte == ord("9")]
            yield k, rows, np.array([self._bytes[starts + i] for i in places]).T - ord("0")
