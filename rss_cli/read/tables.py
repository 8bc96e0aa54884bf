"""Tables that come with types: Parquet files and folders, Arrow tables and pandas frames."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from rss_cli import limits
from rss_cli.errors import DataError
from rss_cli.read import arrow
from rss_cli.read.cells.date_columns import STAMP, TIME_OF_DAY, on_one_clock
from rss_cli.read.cells.dates import Stamps
from rss_cli.read.raw import Raw, check_size
from rss_cli.read.source import RESERVED, Clock, Remark

if TYPE_CHECKING:
    import pandas as pd

_PLAIN = {pa.float64(), pa.int64(), pa.bool_(), pa.string(), pa.null(), STAMP, TIME_OF_DAY}
_HIDDEN = r"(^|/)[._][^=/]*(/|$)"  # such as _temporary, but not _year=2020
_VERSIONED = {
    "a Delta Lake": "_delta_log",
    "an Iceberg": "metadata/*.metadata.json",
    "a Hudi": ".hoodie",
}


def read_parquet(content: bytes) -> pa.Table:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(
            arrow.owned(content),
            page_checksum_verification=True,
            coerce_int96_timestamp_unit="us",  # in nanoseconds, stamps past 2262 wrap round
        )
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


def read_folder(folder: Path) -> pa.Table:
    """The Parquet files under a folder, with a column for each folder name such as year=2020."""
    from pyarrow import dataset, fs

    for name, marker in _VERSIONED.items():
        if any(folder.glob(marker)):
            raise DataError(
                f"It is {name} table, whose files also hold deleted and outdated rows. "
                "Export its current version to Parquet or CSV."
            )
    folder = folder.resolve()
    inner = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if _is_part(path)]
    inner = sorted((name for name in inner if not re.search(_HIDDEN, name)), key=_natural)
    files = [(folder / name).as_posix() for name in inner]
    if not files:
        raise DataError("It is a folder without Parquet files. Name the files in it instead.")
    kind = dataset.ParquetFileFormat(
        coerce_int96_timestamp_unit="us", page_checksum_verification=True
    )
    # Left to itself, pyarrow reads only the first file's columns.
    schemas = [kind.inspect(file, fs.LocalFileSystem()) for file in files]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    for key in re.findall("([^/]+?)=[^/]*/", unquote(inner[0])):
        if key not in schema.names:
            schema = schema.insert(0, pa.field(key, pa.string()))
    parts = dataset.dataset(
        files, schema, kind, partitioning="hive", partition_base_dir=folder.as_posix()
    )
    check_size(parts.count_rows(), len(schema))
    return parts.to_table()


def _is_part(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1" or path.suffix == ".parquet"


def _natural(path: str) -> str:
    """A key that sorts part-2 before part-10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path)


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
    declared = set()
    with suppress(ValueError, KeyError, TypeError):  # pandas' metadata is absent or damaged
        described = table.schema.pandas_metadata["columns"]
        # Parquet gives categories of numbers back as plain numbers.
        declared = {c["field_name"] for c in described if c["pandas_type"] == "categorical"}
        table = _index_first(table)
    factors = {
        j
        for j, (field, column) in enumerate(zip(table.schema, table.columns, strict=True))
        if (field.name in declared or pa.types.is_dictionary(field.type))
        and len(column.unique()) <= limits.MAX_LEVELS
    }
    table, remarks = plain(table)
    for j in factors:
        if pa.types.is_integer(table[j].type):
            table = table.set_column(j, table.field(j).name, table[j].cast(pa.string()))
    return Raw(table, factors=frozenset(factors), remarks=remarks)


def _index_first(table: pa.Table) -> pa.Table:
    index, names = table.schema.pandas_metadata["index_columns"], table.column_names
    table = table.select(sorted(range(len(names)), key=lambda j: names[j] not in index))
    for level in index:  # a range, such as of years, is stored as its bounds alone
        if isinstance(level, dict) and level["name"] and level["name"] not in names:
            steps = range(level["start"], level["stop"], level["step"])
            if len(steps) == len(table):
                table = table.add_column(0, str(level["name"]), arrow.array(np.array(steps)))
    return table


def plain(table: pa.Table) -> tuple[pa.Table, list[Remark]]:
    """The table in `Source`'s types. A column of lists, records or bytes is emptied."""
    if _PLAIN.issuperset(table.schema.types) and not any(map(_is_period, table.schema)):
        return table, []
    columns, fields, emptied, remarks = [], [], [], []
    for field, column in zip(table.schema, table.columns, strict=True):
        try:
            column, clock = _plain(field, column), Clock()
            if getattr(column.type, "tz", None):
                notes: list[str] = []
                column, clock = on_one_clock(field.name, _local(column), notes)
                remarks += [Remark.on(field.name, note) for note in notes]
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            emptied.append((field.name, f"'{field.name}'"))
            column, clock = pa.nulls(len(column)), Clock()
        columns.append(column)
        fields.append(clock.field(field.name, column.type))
    remarks.append(Remark("Not numbers, text or dates, so not read: {}.", emptied))
    return pa.Table.from_arrays(columns, schema=pa.schema(fields)), remarks


def _plain(field: pa.Field, column: pa.ChunkedArray) -> arrow.Column:
    kind, types = column.type, pa.types
    if _is_period(field):
        return _period_starts(field, column)
    if kind in _PLAIN:
        return column
    if types.is_dictionary(kind):
        return _plain(field.with_type(kind.value_type), column.cast(kind.value_type))
    if types.is_decimal(kind):  # through text, which rounds as reading a CSV file does
        return column.cast(pa.string()).cast(pa.float64())
    if types.is_floating(kind) or kind == pa.uint64():
        return arrow.array(arrow.floats(column))
    if types.is_integer(kind):
        return column.cast(pa.int64())
    if types.is_time(kind):
        return column.cast(pa.time64("us"), safe=False).cast(pa.int64()).cast(TIME_OF_DAY)
    if types.is_duration(kind):
        return column.cast(TIME_OF_DAY, safe=False)
    if not (types.is_timestamp(kind) or types.is_date(kind)):
        return column.cast(pa.string())
    return column.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False)


def _local(column: pa.ChunkedArray) -> Stamps:
    """Zoned stamps on their local clock."""
    from pyarrow import compute

    utc, present = arrow.integers(column)
    if re.fullmatch(r"[-+][\d:]+|UTC", column.type.tz):  # pyarrow 17 knows no fixed offsets
        fixed = datetime.strptime(column.type.tz.replace("UTC", "Z"), "%z").utcoffset()
        local = utc + np.timedelta64(fixed, "us").astype(np.int64)
    else:
        local, _ = arrow.integers(compute.local_timestamp(column))
    return Stamps(local, present, local - utc, "UTC")


def _is_period(field: pa.Field) -> bool:
    return "pandas.period" in f"{field.type}{field.metadata}"


def _period_starts(field: pa.Field, column: pa.ChunkedArray) -> pa.Array:
    """pandas stores its periods as counts of a unit that the field's metadata names."""
    import pandas as pd

    if isinstance(column.type, pa.BaseExtensionType):
        periods = pd.PeriodIndex(column.to_pandas())
    else:
        unit = json.loads(field.metadata[b"ARROW:extension:metadata"])["freq"]
        periods = pd.PeriodIndex.from_ordinals(column.fill_null(pd.NaT.value), freq=unit)
    return pa.array(periods.to_timestamp().as_unit("us"))
