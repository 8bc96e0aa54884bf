"""From a raw table to the one that `Source` describes: its names, types and rows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Ints
from rss_cli.errors import DataError
from rss_cli.read import arrow
from rss_cli.read.cells.date_columns import STAMP, by_format
from rss_cli.read.cells.spellings import Cells
from rss_cli.read.columns import Converter
from rss_cli.read.raw import Raw
from rss_cli.read.source import HEADER_AGAIN, UNNAMED, Remark
from rss_cli.settings import Settings


def interpret(raw: Raw, settings: Settings) -> tuple[pa.Table, list[str], list[Remark]]:
    """The table that `Source` describes, and what was done to it and to its columns."""
    names = _distinct_names(raw.table.column_names)
    converter, columns = Converter(raw, names, settings), {}
    for i, (name, column) in enumerate(zip(names, raw.table.columns, strict=True)):
        if column.null_count < len(column):
            column = converter.convert(name, column, i in raw.factors)
        if column.null_count < len(column):
            columns[name] = column
        elif not name.startswith(UNNAMED):
            columns[name] = pa.nulls(len(column), pa.float64())
    if not columns:
        raise DataError("It has no columns with values.")
    converter.refuse_second_table(columns)
    if settings.date_format and not any(column.type == STAMP for column in columns.values()):
        columns |= _dates_among_integers(columns, settings.date_format)
    fields = [converter.clocks[name].field(name, column.type) for name, column in columns.items()]
    metadata = {HEADER_AGAIN: str(raw.header_again)} if raw.header_again else None
    table = pa.Table.from_arrays(list(columns.values()), schema=pa.schema(fields, metadata))
    notes, lines = [*raw.notes], raw.lines
    if lines is not None and _ends_in_totals(table):
        notes.append(f"Skipped line {lines[-1]}: it totals the rows above.")
        table, lines = table[:-1], lines[:-1]
    if lines is not None and raw.empty and STAMP not in table.schema.types:
        table = _with_empty_rows(table, lines, np.array(raw.empty))
    return table, notes, converter.summary(columns)


def _with_empty_rows(table: pa.Table, lines: Ints, empty: Ints) -> pa.Table:
    """Without dates, only its place identifies a row, so an empty one among the others stays."""
    empty = empty[(empty > lines[0]) & (empty < lines[-1])]
    if not 0 < len(empty) < len(lines) - 1:  # any more are double spacing, or lead to a stray cell
        return table
    order = np.argsort(np.concatenate([lines, empty]))
    return table.take(arrow.array(order, order < len(lines)))


def _ends_in_totals(table: pa.Table) -> bool:
    """Whether each number in the last row, and at least two, sums the column above it."""
    sums = 0
    for column in table.itercolumns():
        if arrow.is_numeric(column) and column[-1].is_valid:
            numbers = np.nan_to_num(arrow.floats(column))
            with np.errstate(over="ignore", invalid="ignore"):
                if not abs(numbers[:-1].sum() - numbers[-1]) <= 1e-3 * abs(numbers[-1]):
                    return False
            sums += int(np.count_nonzero(numbers)) > 5
    return sums > 1


def _dates_among_integers(
    columns: dict[str, arrow.Column], date_format: str
) -> dict[str, pa.Array]:
    """The first integer column that has the format, such as %d%m%Y, which nothing else matched."""
    width = len(datetime(2000, 1, 1).strftime(date_format))
    for name, column in columns.items():
        if pa.types.is_integer(column.type):
            cells = column.to_pylist()
            if all(cell is None or width - 1 <= len(str(cell)) <= width for cell in cells):
                text = arrow.text(np.arange(len(cells)), [str(c or "").zfill(width) for c in cells])
                found = by_format(Cells(text), date_format)
                if found and found.valid.sum() == len(column) - column.null_count:
                    return {name: arrow.array(found.micros, found.valid, STAMP)}
    raise DataError(f"No column has dates in the --date-format '{date_format}'.")


def _distinct_names(names: Sequence[str]) -> list[str]:
    """The second column of a name becomes "name.1", as in pandas and R."""
    unnamed = re.compile(r"\s*|Unnamed: \d+|__index_level_\d+__")
    names = [f"{UNNAMED}{i}" if unnamed.fullmatch(n) else n for i, n in enumerate(names, 1)]
    taken, result = set(names), []
    repeats: dict[str, int] = {}
    for name in names:
        distinct = name
        while name in repeats and distinct in taken:
            repeats[name] += 1
            distinct = f"{name}.{repeats[name]}"
        repeats.setdefault(name, 0)
        taken.add(distinct)
        result.append(distinct)
    return result
