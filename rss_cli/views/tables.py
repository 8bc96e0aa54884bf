"""Long Arrow tables written out quickly, with the same care for text as `records`."""

from __future__ import annotations

from json import dumps
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from rss_cli.read import arrow
from rss_cli.read.cells.dates import DAY, SECOND
from rss_cli.views.records import Record, csv_lines, csv_text, json_line


def format_of(output: str) -> str:
    """By the ending of a file's name."""
    ending = output.lower().rpartition(".")[2]
    return ending if ending in ("json", "parquet") else "csv"


def csv(table: pa.Table, file: BinaryIO) -> None:
    """UTF-8. Null is an empty cell, and no text is a formula."""
    columns = [_guarded(column) for column in readable(table).columns]
    file.write(csv_lines([table.column_names]).encode())
    options = pyarrow.csv.WriteOptions(include_header=False, batch_size=16_384)
    pyarrow.csv.write_csv(pa.Table.from_arrays(columns, table.column_names), file, options)


def parquet(table: pa.Table, file: BinaryIO) -> None:
    from pyarrow.parquet import write_table

    write_table(table, file, use_dictionary=False)


def json(head: Record, key: str, table: pa.Table, file: BinaryIO) -> None:
    """One object on one line, with the rows under its last key, written a batch at a time."""
    file.write(json_line({**head, key: []}).removesuffix("]}\n").encode())
    columns = [
        c.cast(pa.string()) if pa.types.is_temporal(c.type) else c for c in readable(table).columns
    ]
    batches = pa.Table.from_arrays(columns, table.column_names).to_batches(20_000)
    for index, batch in enumerate(batches):
        file.write(b", " * bool(index) + dumps(batch.to_pylist())[1:-1].encode())
    file.write(b"]}\n")


def readable(table: pa.Table) -> pa.Table:
    """Stamps cut to whole days or seconds where that loses nothing, and times of day as text."""
    return pa.Table.from_arrays([*map(_readable, table.columns)], table.column_names)


def _readable(column: arrow.Column) -> arrow.Column:
    if not pa.types.is_temporal(column.type):
        return column
    time, present = arrow.integers(column)
    if pa.types.is_duration(column.type):
        seconds, index = np.unique(time // SECOND, return_inverse=True)
        labels = [f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}" for s in seconds.tolist()]
        return arrow.text(np.where(present, index, -1), labels)
    if not (time % DAY).any():
        return arrow.array((time // DAY).astype(np.int32), present, pa.date32())
    if not (time % SECOND).any():
        return arrow.array(time // SECOND, present, pa.timestamp("s"))
    return column


def _guarded(column: arrow.Column) -> arrow.Column:
    if not pa.types.is_string(column.type) or column.null_count == len(column):
        return column
    index, labels = arrow.codes(column)
    return arrow.text(index, [csv_text(label) for label in labels])
