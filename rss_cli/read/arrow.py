"""Arrow columns to NumPy and back, through their buffers.

pyarrow's own routes import pandas (`to_numpy`, `pa.array`: 0.2 s) or `pyarrow.compute` (`cast`,
`take`: 0.05 s), too much for a small run of 0.4 s. Results may be read-only views.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Bools, Floats, Ints

Column: TypeAlias = "pa.Array | pa.ChunkedArray"
Values: TypeAlias = "np.ndarray[Any, Any]"


def is_numeric(column: Column) -> bool:
    return bool(pa.types.is_floating(column.type) or pa.types.is_integer(column.type))


def valid(column: Column) -> Bools:
    """True where the column is not null."""
    if column.null_count in (0, len(column)):
        return np.full(len(column), column.null_count == 0)
    return _bits(contiguous(column), 0)


def values(column: Column) -> Values:
    """The stored numbers of a numeric, boolean or temporal column; arbitrary where it is null."""
    column, kind, types = contiguous(column), column.type, pa.types
    if types.is_boolean(kind):
        return _bits(column, 1)
    letter = "f" if types.is_floating(kind) else "u" if types.is_unsigned_integer(kind) else "i"
    data, size = column.buffers()[1] or b"", kind.bit_width // 8
    return np.frombuffer(data, f"{letter}{size}", len(column), column.offset * size)


def floats(column: Column) -> Floats:
    """A numeric or boolean column, with NaN for null."""
    numbers = values(column).astype(np.float64, copy=False)
    return np.where(valid(column), numbers, np.nan) if column.null_count else numbers


def integers(column: Column) -> tuple[Ints, Bools]:
    """An integer, boolean, timestamp or duration column, with 0 for null, and where it is valid."""
    numbers, present = values(column).astype(np.int64, copy=False), valid(column)
    return (np.where(present, numbers, 0) if column.null_count else numbers), present


def codes(column: Column) -> tuple[Ints, list[str]]:
    """A text column as indices (-1 for null) into its labels, in order of first appearance."""
    if len(column) > 50_000:  # enough rows to repay importing pyarrow.compute
        encoded = contiguous(column).dictionary_encode()
        index, present = integers(encoded.indices)
        return np.where(present, index, -1), encoded.dictionary.to_pylist()
    seen: dict[str | None, int] = {None: -1}
    found = [seen.setdefault(cell, len(seen) - 1) for cell in column.to_pylist()]
    return np.array(found, np.int64), [label for label in seen if label is not None]


def array(numbers: Values, present: Bools | None = None, kind: pa.DataType = None) -> pa.Array:
    """A numeric or boolean array, null where not `present` (by default, where it is NaN).

    `kind` reinterprets the numbers, such as int64 as `pa.timestamp("us")`.
    """
    numbers = np.ascontiguousarray(numbers)
    if present is None and numbers.dtype.kind == "f":
        present = ~np.isnan(numbers)
    data = _packed(numbers) if numbers.dtype == bool else pa.py_buffer(numbers)
    kind = kind or pa.from_numpy_dtype(numbers.dtype)
    return pa.Array.from_buffers(kind, len(numbers), [_validity(present), data])


def text(index: Ints, labels: Sequence[str]) -> pa.Array:
    """The text column `labels[index]`, null where the index is negative. Undoes `codes`."""
    present = index >= 0
    encoded = np.array([label.encode() for label in labels] + [b""], object)
    index = np.where(present, index, -1)
    offsets = np.zeros(len(index) + 1, np.int32)
    np.cumsum(np.array([len(label) for label in encoded])[index], out=offsets[1:])
    data = b"".join(encoded[index].tolist())
    buffers = [_validity(present), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(index), buffers)


def contiguous(column: Column) -> pa.Array:
    """The column in one piece."""
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    chunks = [chunk for chunk in chunks if len(chunk)] or [pa.nulls(0, column.type)]
    return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)


def owned(content: bytes | memoryview) -> pa.BufferReader:
    """A reader of a copy in Arrow's own memory.

    Arrow's threads can be the last to let go of their input. If that is a Python object and the
    interpreter is exiting by then, the process aborts.
    """
    copy = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(copy).write(content)
    return pa.BufferReader(copy)


def _bits(chunk: pa.Array, buffer: int) -> Bools:
    packed = np.frombuffer(chunk.buffers()[buffer] or b"", np.uint8)[chunk.offset // 8 :]
    first = chunk.offset % 8
    return np.unpackbits(packed, count=first + len(chunk), bitorder="little")[first:].view(bool)


def _packed(flags: Bools) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _validity(present: Bools | None) -> pa.Buffer | None:
    return None if present is None or present.all() else _packed(present)
