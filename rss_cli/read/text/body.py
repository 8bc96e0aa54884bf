"""The rows of delimited text, parsed by pyarrow a part at a time.

Parts keep memory low, and confine the cost of a faulty line to the part that holds it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.csv

from rss_cli.arrays import Ints
from rss_cli.read import arrow
from rss_cli.read.cells import missing
from rss_cli.read.text.header import JUDGED, kind
from rss_cli.read.text.ragged import Straightener

_NUMBERS = {pa.float64(), pa.int64(), pa.null()}
_BLOCKS_IN_A_PART = 16


def parse_body(
    content: bytes, span: slice, first: int, mark: str, straightener: Straightener
) -> tuple[pa.Table, Ints]:
    """The table in a span of the content that starts at line `first`, and each row's line."""
    parser = _Parser(straightener, mark)
    texts, tables, lines = [], [], []
    for start, end in _parts(content, span, _BLOCKS_IN_A_PART * parser.block):
        text: bytes | memoryview = memoryview(content)[start:end]
        count = content.count(b"\n", start, end - 1) + 1
        numbers, table = np.arange(first, first + count), None
        # pyarrow gets the part as it is, unless that holds the header again or proves irregular.
        if content.find(straightener.header, start + (start == span.start), end) < 0:
            with suppress(pa.ArrowInvalid):
                table = parser.parse(text)
        if table is None or len(table) != count or parser.has_odd_lines(table, text):
            text, numbers = straightener.straighten(text, first)
            table = parser.parse(text, multiline=True) if text else None
        if table is not None:
            texts.append(text)
            tables.append(table)
            lines.append(numbers)
        first += count
    straightener.check(sum(map(len, tables)))
    # A column that is text in any part is text in all.
    kinds = [set(found) for found in zip(*(table.schema.types for table in tables), strict=True)]
    mixed = [str(j) for j, found in enumerate(kinds) if len(found) > 1 and found - _NUMBERS]
    for i, text in enumerate(texts if mixed else []):
        for key, column in zip(mixed, parser.as_text(text, mixed).columns, strict=True):
            tables[i] = tables[i].set_column(int(key), key, column)
    return pa.concat_tables(tables, promote_options="permissive"), np.concatenate(lines)


def _parts(content: bytes, span: slice, size: int) -> Iterator[tuple[int, int]]:
    """The bounds of about `size` bytes at a time, ending with a line and outside any quotes."""
    start = span.start
    while start < span.stop:
        end = content.find(b"\n", start + size, span.stop) + 1 or span.stop
        quoted = end < span.stop and content.find(b'"', start, end) >= 0
        if quoted and content.count(b'"', start, end) % 2:
            end = span.stop
        yield start, end
        start = end


class _Parser:
    """pyarrow's parser, told what the sample has shown."""

    def __init__(self, straightener: Straightener, mark: str) -> None:
        self.names, self.sep, self.mark = straightener.names, straightener.sep, mark
        profile, width = straightener.profile, len(self.names)
        self.keys = [str(j) for j in range(width)]
        # Each block costs time for each column, so a wide table gets few blocks.
        self.block = min(max(1 << 20, width << 13), 1 << 30)
        # Dates stay text, as pyarrow would drop their UTC offsets.
        self.text = {str(j): pa.string() for j in profile.used if profile.kinds.get(j) != "number"}
        last = profile.body[-1] if profile.body else []
        self.guessed = {
            key: pa.float64()
            for key, cell in zip_longest(self.keys, last[:width], fillvalue="")
            if kind(cell) in ("number", "") and not (len(cell) > 15 and cell.isdigit())
        } | self.text

    def parse(self, text: bytes | memoryview, multiline: bool = False) -> pa.Table:
        try:
            return self._read(text, multiline, column_types=self.guessed)
        except pa.ArrowInvalid as error:
            if "conversion error" not in str(error):
                raise
        return self._read(text, multiline, column_types=self.text)

    def as_text(self, text: bytes | memoryview, keys: list[str]) -> pa.Table:
        types = dict.fromkeys(keys, pa.string())
        return self._read(text, True, column_types=types, include_columns=keys)

    def has_odd_lines(self, table: pa.Table, text: bytes | memoryview) -> bool:
        """Whether some line that fits the table may be bare separators or a header written anew."""
        numeric = [c for c in islice(table.itercolumns(), JUDGED) if c.type != pa.string()]
        if not numeric and re.search(re.escape(max(self.names, key=len).encode()), text):
            return True
        if any(column.null_count == 0 for column in numeric):
            return False
        blank = rb'[%s" \t\r]+\n' % re.escape(self.sep.encode())
        return bool(re.match(blank, text) or re.search(rb"\n" + blank, text))

    def _read(self, text: bytes | memoryview, multiline: bool, **types: object) -> pa.Table:
        return pyarrow.csv.read_csv(
            arrow.owned(text),
            pyarrow.csv.ReadOptions(
                column_names=self.keys, block_size=self.block, use_threads=len(text) > self.block
            ),
            pyarrow.csv.ParseOptions(delimiter=self.sep, newlines_in_values=multiline),
            pyarrow.csv.ConvertOptions(
                null_values=missing.COMMON,
                true_values=[],
                false_values=[],
                decimal_point=self.mark,
                **types,
            ),
        )
