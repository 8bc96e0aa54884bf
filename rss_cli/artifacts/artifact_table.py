"""The table of an artifact: each source row, then what the analysis made of it."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import fields

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Floats
from rss_cli.method.job import Analysis
from rss_cli.method.results import VERDICTS, Rows
from rss_cli.read import arrow
from rss_cli.read.source import RESERVED

# Rows per Parquet row group and per step of the checksum. Part of the format.
BLOCK = 65_536
_POSITION = RESERVED + "position"
_ROW_COLUMNS = {field.name: RESERVED + field.name for field in fields(Rows)} | {
    "source_row": RESERVED + "first_row"
}


def blocks(analysis: Analysis, filtered: Floats | None) -> Iterator[pa.Table]:
    """The table, BLOCK rows at a time. `filtered` is (analysed rows, terms + 1), response last."""
    source, dataset, rows = analysis.source, analysis.dataset, analysis.result.rows
    layout, kept = dataset.layout, rows.kept
    terms = [term for variable in (*layout.variables, layout.response) for term in variable.terms]
    for start in range(0, source.table.num_rows, BLOCK):
        part = slice(start, start + BLOCK)
        position = dataset.position[part]
        used = position >= 0
        numbers = start + 1 + np.arange(len(used))
        reason = np.where(used, rows.verdict[position], len(VERDICTS) + dataset.omission[part])
        added = {
            RESERVED + "row": arrow.array(
                numbers if source.numbers is None else source.numbers[part]
            ),
            RESERVED + "kept": arrow.array(used & kept[position]),
            RESERVED + "reason": arrow.text(reason, VERDICTS + dataset.omissions),
            _POSITION: arrow.array(position, used),
        }
        for field, name in _ROW_COLUMNS.items():
            if (values := getattr(rows, field)) is not None:
                values = values[position]
                kind = pa.timestamp("us") if field == "clock" else None
                added[name] = arrow.array(values, used & (values == values), kind)
        if filtered is not None:
            by_term = np.ascontiguousarray(filtered[position].T)
            by_term[:, ~used] = np.nan
            for term, values in zip(terms, by_term, strict=True):
                name = f"{RESERVED}filtered_{term}"
                while name in added:  # a column can be named like another's level or lag
                    name += "_"
                added[name] = arrow.array(values)
        original = source.table.slice(start, BLOCK)
        schema = pa.schema([*original.schema, *((name, new.type) for name, new in added.items())])
        yield pa.Table.from_arrays([*original.columns, *added.values()], schema=schema)


def original_columns(table: pa.Table) -> pa.Table:
    own = [i for i, name in enumerate(table.column_names) if not name.startswith(RESERVED)]
    return table.select(own).replace_schema_metadata()


def analysed_rows(table: pa.Table) -> Rows:
    position, used = arrow.integers(table[_POSITION])
    holder = np.empty(position.max() + 1, np.int64)  # a source row for each analysed row
    holder[position[used]] = np.flatnonzero(used)
    found = dict.fromkeys(_ROW_COLUMNS)
    for field, name in _ROW_COLUMNS.items():
        if table.schema.get_field_index(name) >= 0:
            read = arrow.floats if pa.types.is_floating(table[name].type) else arrow.values
            found[field] = read(table[name])[holder]
    return Rows(**found)  # type: ignore[arg-type]


def checksum(block: pa.Table, so_far: int) -> int:
    """A running CRC-32 of names, types and cells, however they are chunked or encoded."""
    columns = block.columns
    header = [block.num_rows, block.column_names, [str(column.type) for column in columns]]
    so_far = zlib.crc32(json.dumps(header).encode(), so_far)
    for column in columns:
        for content in _content(column):
            so_far = zlib.crc32(content, so_far)
    return so_far


def _content(column: pa.ChunkedArray) -> Iterable[bytes | memoryview]:
    if pa.types.is_string(column.type):
        index, labels = arrow.codes(column)
        return index.data, json.dumps(labels).encode()
    if not pa.types.is_primitive(column.type) or pa.types.is_null(column.type):
        return ()  # no artifact has such a type, and its name is already counted
    values = arrow.values(column)
    if not column.null_count:
        return (values.data,)
    present = arrow.valid(column)
    return present.data, values[present].data
