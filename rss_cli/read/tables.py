"""Tables that come with types: Parquet files and folders, Arrow tables and pandas frames."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from rss_cli import limits
from rss_cli.errors import DataError
from rss_cli.read import arrow
from rss_cli.read.cells.date_columns import STAMP, TIME_OF_DAY, on_one_clock
from rss_cli.read.cells.dates import DAY, SECOND, Stamps
from rss_cli.read.columns import Raw, check_size
from rss_cli.read.names import listing
from rss_cli.read.source import RESERVED

if TYPE_CHECKING:
    import pandas as pd

_PLAIN = {pa.float64(), pa.int64(), pa.bool_(), pa.string(), pa.null(), STAMP, TIME_OF_DAY}
_MICROS = {"s": SECOND, "ms": 1000, "us": 1}


def read_parquet(content: bytes) -> pa.Table:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
        share = 3 if is_artifact(file.schema_arrow) else 1  # it adds a column or two for each
        check_size(file.metadata.num_rows, file.metadata.num_columns // share)
        table = file.read()
        table.validate(full=True)
        return table
    except MemoryError:
        raise
    except (OSError, ValueError, pa.ArrowException) as error:
        raise DataError(f"It is a truncated or damaged Parquet file ({error}).") from error


def is_artifact(schema: pa.Schema) -> bool:
    marked = b"rss" in (schema.metadata or {})
    return marked or any(name.startswith(RESERVED) for name in schema.names)


def parquet_parts(folder: Path) -> Iterator[tuple[Path, bytes]]:
    """The Parquet files under a folder, part-2 before part-10."""

    def natural(path: Path) -> list[str]:
        return [
            piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", str(path))
        ]

    for path in sorted(folder.rglob("*"), key=natural):
        inner = path.relative_to(folder)
        if path.is_file() and not any(part[0] in "._" and "=" not in part for part in inner.parts):
            with path.open("rb") as file:
                if file.read(4) == b"PAR1" or path.suffix == ".parquet":
                    yield inner, path.read_bytes()


def join_parts(parts: list[tuple[Path, pa.Table]]) -> pa.Table:
    """One table, with a column for each folder name such as year=2020."""
    if not parts:
        raise DataError("It is a folder without Parquet files. Name the files in it instead.")
    tables = []
    for path, table in parts:
        for key, _, value in (unquote(name).partition("=") for name in path.parent.parts):
            if value and key not in table.column_names:
                index = np.full(len(table), -(value == "__HIVE_DEFAULT_PARTITION__"))
                table = table.add_column(0, key, arrow.text(index, [value]))
        tables.append(table)
    check_size(sum(map(len, tables)), tables[0].num_columns)
    return pa.concat_tables(tables, promote_options="permissive")


def from_frame(frame: pd.DataFrame) -> pa.Table:
    """A frame's columns, after its index unless that only numbers the rows."""
    import pandas as pd

    check_size(*frame.shape)
    index = frame.index
    numbering = index.names == [None] and isinstance(index, pd.RangeIndex)
    levels = [] if numbering else [index.get_level_values(i) for i in range(index.nlevels)]
    columns = [(level.name, level.to_series()) for level in levels] + list(frame.items())
    arrays = []
    for _, column in columns:
        try:
            arrays.append(pa.array(column, from_pandas=True))
        except (pa.ArrowException, OverflowError):  # objects of several types
            arrays.append(
                pa.array(column.astype(str).where(column.notna(), None), from_pandas=True)
            )
    names = [name if isinstance(name, tuple) else [name] for name, _ in columns]
    return pa.table(
        arrays, [" ".join(str(p) for p in name if p not in (None, "")) for name in names]
    )


def raw_table(table: pa.Table) -> Raw:
    """A typed table, with any pandas index first."""
    check_size(*table.shape)
    if not len(table):
        raise DataError("It has no rows.")
    with suppress(ValueError, KeyError, TypeError):  # the metadata is absent or damaged
        table = _index_first(table)
    notes: list[str] = []
    factors = {
        j
        for j, column in enumerate(table.columns)
        if pa.types.is_dictionary(column.type)
        and not pa.types.is_floating(column.type.value_type)
        and all(len(chunk.dictionary) <= limits.MAX_LEVELS for chunk in column.chunks)
    }
    return Raw(plain(table, notes, factors), tuple(notes), factors=frozenset(factors))


def _index_first(table: pa.Table) -> pa.Table:
    index, names = table.schema.pandas_metadata["index_columns"], table.column_names
    table = table.select(sorted(range(len(names)), key=lambda j: names[j] not in index))
    for level in index:  # a range, such as of years, is stored as its bounds alone
        if isinstance(level, dict) and level["name"] and level["name"] not in names:
            steps = range(level["start"], level["stop"], level["step"])
            if len(steps) == len(table):
                table = table.add_column(0, str(level["name"]), arrow.array(np.array(steps)))
    return table


def plain(table: pa.Table, notes: list[str], factors: set[int] | None = None) -> pa.Table:
    """The table in `Source`'s types. A column of lists, records or bytes is emptied."""
    if _PLAIN.issuperset(table.schema.types):
        return table
    columns, emptied = [], []
    for j, (field, column) in enumerate(zip(table.schema, table.columns, strict=True)):
        try:
            column = _plain(field, column, notes)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            emptied.append(field.name)
            column = pa.nulls(len(column))
        numbered = factors and j in factors and pa.types.is_integer(column.type)
        columns.append(column.cast(pa.string()) if numbered else column)
    if emptied:
        notes.append(f"Not numbers, text or dates, so not read: {listing(emptied)}.")
    return pa.table(columns, table.column_names)


def _plain(field: pa.Field, column: pa.ChunkedArray, notes: list[str]) -> arrow.Column:
    kind, types = column.type, pa.types
    if "pandas.period" in f"{kind}{field.metadata}":
        return _periods(field, column)
    if kind in _PLAIN:
        return column
    if types.is_dictionary(kind):
        decoded = column.cast(kind.value_type)
        return _plain(field.with_type(decoded.type), decoded, notes)
    if types.is_decimal(kind):  # through text, which rounds as reading a CSV file does
        return column.cast(pa.string()).cast(pa.float64())
    if types.is_floating(kind) or kind == pa.uint64():
        return arrow.array(arrow.floats(column))
    if types.is_integer(kind):
        return arrow.array(*arrow.integers(column))
    if not types.is_temporal(kind) or types.is_interval(kind):
        return column.cast(pa.string())
    micros, present = _micros(column)
    if types.is_time(kind) or types.is_duration(kind):
        return arrow.array(micros, present, TIME_OF_DAY)
    if getattr(kind, "tz", None) in (None, "UTC"):
        return arrow.array(micros, present, STAMP)
    from pyarrow import compute

    local, _ = _micros(compute.local_timestamp(column))
    return on_one_clock(field.name, Stamps(local, present, local - micros), notes)


def _micros(column: arrow.Column) -> tuple[arrow.Values, arrow.Values]:
    counts, present = arrow.integers(column)
    unit = getattr(column.type, "unit", "ms")
    if pa.types.is_date32(column.type):
        return counts * DAY, present
    return (counts // 1000 if unit == "ns" else counts * _MICROS[unit]), present


def _periods(field: pa.Field, column: pa.ChunkedArray) -> pa.Array:
    """The starts of pandas' periods, which are stored as counts of a unit named in the metadata."""
    import json

    import pandas as pd

    if isinstance(column.type, pa.BaseExtensionType):
        unit = column.type.freq
        column = pa.chunked_array([chunk.storage for chunk in column.chunks])
    else:
        unit = json.loads(field.metadata[b"ARROW:extension:metadata"])["freq"]
    counts, present = arrow.integers(column)
    starts = pd.PeriodIndex.from_ordinals(counts, freq=unit).to_timestamp().as_unit("us")
    return arrow.array(starts.to_numpy().view(np.int64), present, STAMP)
