"""What the reader of each format hands on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from rss_cli import limits
from rss_cli.arrays import Ints
from rss_cli.errors import DataError
from rss_cli.read.source import Remark


class Raw(NamedTuple):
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
