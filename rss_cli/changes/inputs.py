"""Differences in the options and the data, which may explain a change in the answer."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rss_cli.arrays import Floats, Ints, date_span
from rss_cli.changes.results import Change
from rss_cli.method.results import Result
from rss_cli.prepare.frame import earlier_twins
from rss_cli.read import arrow
from rss_cli.read.names import listing
from rss_cli.settings import flag

# These only decide what is worth a line. None of them sets the exit status.
_MORE_MISSING = 0.25  # a rise in a column's missing share that ordinary outages seldom make
_TAIL = 0.01  # new readings are out of range when their median is in so far a tail of the old
_STUCK = 5  # equal readings in a row, which come by chance about once in 10,000 times ...
_REPEATS = 0.1  # ... in a column that repeats its last reading at most this often


def input_changes(old: Result, new: Result) -> Iterator[Change]:
    for name in new.settings.changes(old.settings):
        before, after = (_typed(getattr(side.settings, name)) for side in (old, new))
        yield Change("option", name, f"{flag(name)} is {after}, and was {before}.")
    if old.digest == new.digest and old.by == new.by:
        return
    yield Change("data", "", f"{_extent(new)}; before, {_extent(old)}.")
    assert old.source is not None and new.source is not None
    first, second = old.source.table, new.source.table
    for word, having, lacking in (("gone", first, second), ("new", second, first)):
        known = set(lacking.column_names)
        if names := [name for name in having.column_names if name not in known]:
            yield Change("data", "", f"Columns that are {word}: {listing(names)}.")
    earlier = _earlier_rows(old, new)
    for name in _columns_in_play(old, new):
        if name in first.column_names and name in second.column_names:
            for message in _column_changes(first[name], second[name], earlier):
                yield Change("data", name, f"{name}: {message}.")


def _typed(value: object) -> str:
    if isinstance(value, tuple):
        value = ",".join(value) or None
    return "not given" if value is None else str(value)


def _extent(result: Result) -> str:
    first, last = date_span(result.rows.clock)
    span = f", from {first} to {last}" if first else ""
    return f"{result.rows_read:,} rows read and {result.rows_used:,} used{span}"


def _columns_in_play(old: Result, new: Result) -> list[str]:
    """The response, the drivers of either result, and the candidates that only one has."""
    names = [{variable.name for variable in side.layout.variables} for side in (old, new)]
    wanted = {*old.selected, *new.selected} | (names[0] ^ names[1])
    variables = [each for side in (old, new) for each in side.layout.variables]
    sources = [variable.source for variable in variables if variable.name in wanted]
    return list(dict.fromkeys([new.layout.response.source, *sources]))


def _earlier_rows(old: Result, new: Result) -> Ints:
    """For each row of the new table, the old row of the same time and group, or -1."""
    assert old.source is not None and new.source is not None
    tables = old.source.table, new.source.table
    names = [*new.layout.time.columns, *new.layout.group_columns]
    if new.layout.time.columns and all(set(names) <= set(t.column_names) for t in tables):
        before, after = (_keys(table.select(names)) for table in tables)
        return np.asarray(pc.index_in(after, before).fill_null(-1), dtype=np.int64)
    # In file order, a row is the same row only if the file has been added to, not replaced.
    rows, name = np.arange(len(tables[1])), new.layout.response.source
    shared = min(map(len, tables))
    if all(name in table.column_names for table in tables):
        before, after = (table[name][:shared].cast(pa.string()) for table in tables)
        if pc.sum(pc.equal(before, after), min_count=0).as_py() > shared / 2:
            return np.where(rows < shared, rows, -1)
    return np.full(len(rows), -1)


def _keys(columns: pa.Table) -> pa.Array:
    """A text for each row that tells it from all others, those with the same stamp included."""
    texts = [column.cast(pa.string()).fill_null("") for column in columns.columns]
    joined = pc.binary_join_element_wise(*texts, "\0")
    repeat = earlier_twins(arrow.codes(joined)[0])
    return pc.binary_join_element_wise(joined, arrow.array(repeat).cast(pa.string()), "\0")


def _column_changes(old: pa.ChunkedArray, new: pa.ChunkedArray, earlier: Ints) -> Iterator[str]:
    added = earlier < 0
    missing, was_missing = ~arrow.valid(new), old.null_count / len(old)
    for rows, where in ((added, "new rows"), (np.ones_like(added), "rows")):
        if rows.any() and (share := missing[rows].mean()) > was_missing + _MORE_MISSING:
            yield f"missing in {share:.0%} of the {rows.sum():,} {where}, against {was_missing:.0%}"
            break
    if missing.all() or old.null_count == len(old):
        return
    numeric = arrow.is_numeric(new)
    if arrow.is_numeric(old) != numeric:
        yield "is now numbers, and was not" if numeric else "is no longer numbers"
    elif numeric:
        before, after = arrow.floats(old), arrow.floats(new)
        yield from _revisions(before[earlier[~added]], after[~added])
        yield from _new_readings(before[~np.isnan(before)], after[added & ~missing])


def _revisions(before: Floats, after: Floats) -> Iterator[str]:
    revised = ~np.isclose(before, after, rtol=1e-9, atol=0) & ~np.isnan(before + after)
    if revised.any():
        with np.errstate(all="ignore"):
            ratios = after[revised] / before[revised]
        factor = np.median(ratios)
        # A change of unit gives one ratio, but for the rounding of a file's last digits.
        scaled = len(ratios) > 1 and 0 < factor < np.inf and np.allclose(ratios, factor, 0.01, 0)
        how = f", each to {factor:.4g} times what it was" if scaled else ""
        yield f"{revised.sum():,} of {len(before):,} earlier values were revised{how}"


def _new_readings(before: Floats, added: Floats) -> Iterator[str]:
    if not len(added):
        return
    low, high = np.quantile(before, [_TAIL, 1 - _TAIL])
    run = len(added) - np.flatnonzero(np.r_[True, added[1:] != added[:-1]])[-1]
    if run >= _STUCK and np.mean(before[1:] == before[:-1]) < _REPEATS:
        yield f"the last {run:,} readings are all {added[-1]:.6g}"
    elif len(added) >= _STUCK and not low <= (middle := np.median(added)) <= high:
        yield f"new readings are around {middle:.4g}; old ones lay from {low:.4g} to {high:.4g}"
