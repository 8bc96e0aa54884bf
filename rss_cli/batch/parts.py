"""Splitting an input by the values of its --by columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rss_cli.arrays import Ints
from rss_cli.errors import DataError
from rss_cli.limits import MAX_PARTS
from rss_cli.method.job import Input
from rss_cli.prepare.by import keys
from rss_cli.prepare.frame import is_temporal
from rss_cli.prepare.time.finding import named_part
from rss_cli.read import arrow
from rss_cli.read.names import fold, listing


def split(whole: Input, by: Sequence[str]) -> tuple[int, Iterator[Input]]:
    """How many parts there are, and each in turn, by first appearance, then by the calendar."""
    source, table = whole.source, whole.source.table
    found, axis = keys(table, by, whole.settings)
    if not (columns := list(found)):
        return 1, iter([whole])
    codes, labels, in_time = zip(*found.values(), strict=True)
    rows = np.flatnonzero(np.min(codes, axis=0) >= 0)
    if not len(rows):
        raise DataError(f"--by: no row has a value of {listing(columns)}.")
    rows = rows[np.lexsort([code[rows] for code in codes])]
    starts = np.flatnonzero(np.any([np.diff(code[rows]) for code in codes], axis=0)) + 1
    if len(starts) >= MAX_PARTS:
        raise DataError(
            f"--by: {listing(columns)} would make {len(starts) + 1:,} jobs; the limit is "
            f"{MAX_PARTS:,} a file. Name a column that identifies a series, such as a station."
        )
    notes = source.notes
    if blank := table.num_rows - len(rows):
        notes += (f"Rows in no job, for lack of {listing(columns, 'or')}: {blank:,}.",)
    for name, values in zip(columns, labels, strict=True):
        if len({fold(value) for value in values}) < len(values):
            notes += (f"Values of '{name}' that differ only in case or spaces are separate jobs.",)
    # A year or a date may be needed to tell the time; being constant, it is no candidate anyway.
    own = [name for name in columns if name in table.column_names]
    barred = [name for name in own if not (is_temporal(table[name].type) or named_part(name))]
    settings = replace(whole.settings, exclude=(*whole.settings.exclude, *barred))
    if axis is not None:  # the rows of one hour or year would not show that they need its column
        settings = replace(settings, time=settings.time or axis.columns)

    def part(rows: Ints) -> Input:
        values = {name: labels[i][codes[i][rows[0]]] for i, name in enumerate(columns)}
        numbers = rows + 1 if source.numbers is None else source.numbers[rows]
        taken = table.take(arrow.array(rows))
        return replace(
            whole,
            source=replace(source, table=taken, numbers=numbers, notes=notes),
            settings=settings,
            saved=None,
            by=(whole.by or {}) | values,
        )

    def values_of(rows: Ints, timed: bool) -> tuple[int, ...]:
        return tuple(code[rows[0]] for i, code in enumerate(codes) if in_time[i] == timed)

    groups = sorted(np.split(rows, starts), key=lambda rows: rows[0])
    seen = {values_of(rows, False): rows[0] for rows in reversed(groups)}
    groups.sort(key=lambda rows: (seen[values_of(rows, False)], values_of(rows, True)))
    return len(groups), map(part, groups)
