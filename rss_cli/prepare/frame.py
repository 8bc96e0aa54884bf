"""Columns as NumPy arrays, in a working table that remembers where each source row went."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.errors import DataError
from rss_cli.prepare import directions
from rss_cli.read import arrow
from rss_cli.read.cells.dates import DAY, HOUR
from rss_cli.read.names import fold, listing

Kind = Literal["numeric", "factor", "circular"]

_FLOAT = pa.float64()
_TEMPORAL = {pa.timestamp("us").id, pa.duration("us").id}


class Column(NamedTuple):
    """NaN is missing. A factor holds indices into its sorted labels; a direction is complex."""

    kind: Kind
    values: arrow.Values
    labels: Sequence[str] = ()

    def holding(self, values: arrow.Values) -> Column:
        return Column(self.kind, values, self.labels)

    def take(self, rows: Ints) -> Column:
        return self.holding(self.values[rows])

    def plugged(self, value: complex) -> Column:
        """With this value in every hole."""
        return self.holding(np.where(np.isnan(self.values), value, self.values))

    def followed_by(self, other: Column) -> Column:
        if self.kind != "factor":
            return self.holding(np.concatenate([self.values, other.values]))
        spelling = {label.casefold(): label for label in (*other.labels, *self.labels)}
        labels = [spelling[level] for level in sorted(spelling)]
        parts = [column.relabelled(labels).values for column in (self, other)]
        return Column("factor", np.concatenate(parts), labels)

    def relabelled(self, labels: Sequence[str]) -> Column:
        """A factor as indices into these labels, whatever their case; NaN for any other level."""
        place = {label.casefold(): i for i, label in enumerate(labels)}
        places = [place.get(label.casefold(), np.nan) for label in self.labels]
        return Column("factor", self.looked_up(places), labels)

    def looked_up(self, by_level: Sequence[float] | arrow.Values) -> arrow.Values:
        """For each row of a factor, its level's entry; NaN where it has no level."""
        return np.append(by_level, np.nan)[np.nan_to_num(self.values, nan=-1).astype(np.int64)]


@dataclass
class Frame:
    columns: dict[str, Column]
    group: Ints  # -1 where unknown
    stamp: Floats  # microseconds on a calendar, else the time column's number or the row's
    position: Ints  # for each source row, the row that it is now part of, or -1
    omission: Ints  # where position is -1, an index into omissions
    omissions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    weights: str | None = None  # the column that weighs rows when they are averaged

    def __len__(self) -> int:
        return len(self.group)

    def take(self, rows: Ints) -> None:
        """Keep only these rows, in this order."""
        destination = np.full(len(self), -1)
        destination[rows] = np.arange(len(rows))
        self.redirect(destination)
        self.group, self.stamp = self.group[rows], self.stamp[rows]
        for name, column in self.columns.items():
            self.columns[name] = column.take(rows)

    def drop(self, reasons: dict[str, Bools]) -> None:
        """Leave out the flagged rows, each for the first reason that applies."""
        left = np.ones(len(self), bool)
        for reason, flagged in reasons.items():
            if (now := flagged & left).any():
                self.omission[np.append(now, False)[self.position]] = len(self.omissions)
                self.omissions.append(reason)
                left &= ~now
        if not left.all():
            self.take(np.flatnonzero(left))

    def trace_back(self, row: Ints) -> None:
        """Record that the table was made of another, whose row i went into its row `row[i]`."""
        self.position, self.omission = self.position[row], self.omission[row]

    def redirect(self, destination: Ints) -> None:
        """Record that row i has become row `destination[i]`."""
        self.position = np.append(destination, -1)[self.position]


def run_starts(*keys: arrow.Values) -> Bools:
    """True where a row differs from the one before in any key."""
    starts = np.ones(len(keys[0]), bool)
    starts[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return starts


def run_places(*keys: arrow.Values) -> Ints:
    """Each row's place in its run, from 0."""
    row = np.arange(len(keys[0]))
    return row - np.maximum.accumulate(row * run_starts(*keys))


def earlier_twins(*keys: arrow.Values) -> Ints:
    """For each row, how many rows anywhere before it have the same keys."""
    order = np.lexsort(keys)
    counts = np.empty_like(order)
    counts[order] = run_places(*(key[order] for key in keys))
    return counts


def count_distinct(group: arrow.Values, stamp: Floats) -> int:
    """How many different pairs there are, among those without NaN."""
    known = ~np.isnan(stamp + group)
    group, stamp = group[known], stamp[known]
    order = np.lexsort((stamp, group))
    return int(run_starts(group[order], stamp[order]).sum())


def level_counts(column: Column) -> Ints:
    present = column.values[~np.isnan(column.values)]
    return np.bincount(present.astype(np.int64), minlength=len(column.labels))


def load_column(name: str, cells: arrow.Column, kind: Kind | None = None) -> Column:
    """A source column as the given kind. By default, text and booleans are factors."""
    if cells.type == _FLOAT and kind is None:
        return Column("numeric", arrow.floats(cells))
    if pa.types.is_string(cells.type):
        column = _text_factor(*arrow.codes(cells))
    elif pa.types.is_boolean(cells.type):
        column = Column("factor", arrow.floats(cells), ("false", "true"))
    else:
        unit = DAY if pa.types.is_timestamp(cells.type) else HOUR
        numbers = arrow.floats(cells)
        column = Column("numeric", numbers / unit if is_temporal(cells.type) else numbers)
    if kind in (None, column.kind):
        return column
    if kind == "circular":
        return as_direction(name, column)
    if kind == "factor":
        return as_factor(column)
    return require_numbers(name, column)


def require_numbers(name: str, column: Column) -> Column:
    if column.kind != "numeric":
        raise DataError(f"'{name}' holds text, such as {listing(column.labels[:3])}, not numbers.")
    return column


def as_factor(column: Column) -> Column:
    if column.kind == "factor":
        return column
    distinct, index = _ranks(column.values)
    return Column("factor", index, [repr(value + 0.0).removesuffix(".0") for value in distinct])


def as_direction(name: str, column: Column) -> Column:
    if column.kind == "numeric":
        return Column("circular", directions.from_degrees(column.values))
    return Column("circular", column.looked_up(directions.from_words(name, column.labels)))


def is_temporal(kind: pa.DataType) -> bool:
    return kind.id in _TEMPORAL


def load_groups(table: pa.Table, names: Sequence[str]) -> tuple[Ints, list[str]]:
    """Each row's series, numbered in the order of the labels; -1 where a label is missing."""
    group: Floats = np.zeros(len(table))
    labels: list[tuple[str, ...]] = [()]
    for name in names:
        column = load_column(name, table[name], "factor")
        count = len(column.labels)
        pairs, group = _ranks(group * count + column.values)
        labels = [(*labels[int(p // count)], column.labels[int(p % count)]) for p in pairs]
    joined = [" / ".join(label) for label in labels] if names else []
    return np.nan_to_num(group, nan=-1).astype(np.int64), joined


def _ranks(numbers: Floats) -> tuple[list[float], Floats]:
    """The distinct numbers in order, and each row's index among them."""
    present = ~np.isnan(numbers)
    distinct = np.unique(numbers[present])
    return distinct.tolist(), np.where(present, np.searchsorted(distinct, numbers), np.nan)


def _text_factor(index: Ints, spellings: list[str]) -> Column:
    """Spellings that differ only in case or outer spaces are one level, under the most common."""
    counts = np.bincount(index + 1, minlength=len(spellings) + 1)[1:].tolist()
    label_of: dict[str, str] = {}
    for _, spelling in sorted(zip((-count for count in counts), spellings, strict=True)):
        label_of.setdefault(fold(spelling), spelling.strip())
    rank = {level: i for i, level in enumerate(sorted(label_of))}
    ranks = np.array([rank[fold(spelling)] for spelling in spellings] + [np.nan])
    return Column("factor", ranks[index], [label_of[level] for level in rank])
