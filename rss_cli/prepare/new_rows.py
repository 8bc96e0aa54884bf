"""New data as the terms of a stored layout, for prediction."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.errors import DataError
from rss_cli.prepare import yes_no
from rss_cli.prepare.dataset import Layout, Readings, TimeAxis
from rss_cli.prepare.frame import (
    Column,
    Frame,
    load_column,
    load_groups,
    require_numbers,
    run_starts,
)
from rss_cli.prepare.pivot import Wide, widen
from rss_cli.prepare.terms import Term, design_matrix
from rss_cli.prepare.time import ordering
from rss_cli.prepare.time.copies import one_row_per_tick
from rss_cli.prepare.time.resampling import combine, resample
from rss_cli.prepare.time.stepping import continue_ticks, count_ticks
from rss_cli.read.names import fold, listing, matches, present
from rss_cli.read.source import Source
from rss_cli.settings import Settings


@dataclass(frozen=True)
class Encoded:
    """The m rows (periods, after resampling), complete or not, sorted by group and then time."""

    x: Floats  # (m, terms), NaN where unknown
    y: Floats  # (m,) as fitted; NaN where unknown
    tick: Ints  # (m,) on the layout's axis; rows with one stamp share a tick
    group: Ints  # (m,) as in the layout; unseen groups follow its last
    clock: Ints | None
    position: Ints  # (source rows,) the row of x that each went into, or -1
    reasons: tuple[str, ...]  # for each source row, why it cannot be predicted, or ""
    past: Readings | None = None  # the training rows, complete or not, at all other ticks
    weights: Floats | None = None  # (m,) if the fit had them; NaN where unknown


def encode(
    source: Source,
    layout: Layout,
    settings: Settings,
    names: Collection[str] | None = None,
    earlier: Source | None = None,
    same_rows: bool = False,
) -> Encoded:
    """Encode the variables in `names` (by default, all). No period is cut.

    `earlier` is the training data. It supplies the values that new rows look back on, and `past`.
    Rows without time columns follow on from the training rows and have no clock, unless
    `same_rows` says that they are the training rows again.
    """
    terms = [Term.of(v) for v in layout.variables if names is None or v.name in names]
    frame, axis = _ordered(source.table, layout, terms)
    if layout.time.kind == "none" or (same_rows and not axis.columns) or not len(frame):
        earlier = None
    if earlier is None:
        _average(frame, axis, settings)
        tick = count_ticks(frame.stamp, frame.group, axis.scale)
        tick += 0 if axis.columns or same_rows else layout.time.ticks
    else:
        trained, _ = _ordered(earlier.table, layout, terms)
        frame, tick = _continued(trained, frame, axis, layout, settings)

    why = np.full(len(frame), "", object)
    columns = [_column(frame, term, tick, why) for term in terms]
    why[frame.group >= layout.series] = "unseen group"
    reasons = np.append(why, "")[frame.position]
    omitted = frame.position < 0
    reasons[omitted] = np.array(frame.omissions, object)[frame.omission[omitted]]
    x = design_matrix(terms, columns, len(frame))
    new = _rows_of(frame.position, len(frame))
    first = run_starts(frame.group, tick)
    moment = np.cumsum(first) - 1
    past = first & ~_rows_of(moment[new], len(frame))[moment]
    return Encoded(
        x=x if new.all() else x[new],
        y=Term.of(layout.response).read(frame, tick).values[new],
        tick=tick[new],
        group=frame.group[new],
        clock=frame.stamp[new].astype(np.int64) if axis.kind == "calendar" else None,
        position=np.append(np.cumsum(new) - 1, -1)[frame.position],
        reasons=tuple(reasons),
        past=None if earlier is None else Readings(x[past], tick[past], frame.group[past]),
        weights=frame.columns[frame.weights].values[new] if frame.weights else None,
    )


def _ordered(table: pa.Table, layout: Layout, terms: Sequence[Term]) -> tuple[Frame, TimeAxis]:
    """The source columns in order of time, and the axis: file order, if its columns are absent."""
    optional = [layout.response.source, *filter(None, [layout.weights])]
    wide = _widened(table, layout)
    table, axis = _renamed(wide.table if wide else table, layout, terms, optional), layout.time
    if not set(axis.columns) <= set(table.column_names):
        axis = TimeAxis("file", (), "file order")
    kinds = {name: term.variable.kind for term in terms for name in term.sources}
    columns = {name: load_column(name, table[name], kind) for name, kind in kinds.items()}
    for name in optional:
        column = Column("numeric", np.full(len(table), np.nan))
        if name in table.column_names:
            column = load_column(name, table[name])
        if name == layout.response.source:
            column = yes_no.as_numbers(column, layout.response.levels)
        columns[name] = require_numbers(name, column)
    frame = ordering.ordered_frame(table, columns, axis, _groups(table, layout))
    frame.weights = layout.weights
    if wide:
        frame.trace_back(wide.row)
    return frame, axis


def _widened(table: pa.Table, layout: Layout) -> Wide | None:
    """New data is pivoted as the training data was, unless it comes wide already."""
    columns = table.column_names
    if len(pivot := present(layout.pivot, columns)) < 2:
        return None
    return widen(table, pivot, present([*layout.time.columns, *layout.group_columns], columns))


def _renamed(
    table: pa.Table, layout: Layout, terms: Sequence[Term], optional: Sequence[str]
) -> pa.Table:
    """The columns that the layout uses, under its spellings."""
    needed = [*(name for term in terms for name in term.sources), *layout.group_columns]
    if layout.time.periods or any(t.variable.lag or t.variable.change != "none" for t in terms):
        needed += layout.time.columns
    columns = table.column_names
    exact, found = set(columns), {}
    for name in (*needed, *layout.time.columns, *optional):
        spellings = [name] if name in exact else matches(name, columns)
        if len(spellings) == 1:
            found[name] = spellings[0]
    if absent := [name for name in dict.fromkeys(needed) if name not in found]:
        raise DataError(f"The model needs {listing(absent)}, which the new data lacks.")
    return table.select([*found.values()]).rename_columns([*found]) if found else table.select([])


def _groups(table: pa.Table, layout: Layout) -> Ints:
    group, labels = load_groups(table, layout.group_columns)
    if not layout.group_columns:
        return group
    number = {fold(label): i for i, label in enumerate(layout.group_labels)}
    return np.array([number.setdefault(fold(label), len(number)) for label in labels] + [-1])[group]


def _average(frame: Frame, axis: TimeAxis, settings: Settings) -> None:
    if axis.periods and len(frame):
        resample(frame, axis.periods, axis.hour_ending, settings.coverage)
    if axis.scale.averaged and len(frame):
        one_row_per_tick(frame, axis.scale)


def _continued(
    trained: Frame, new: Frame, axis: TimeAxis, layout: Layout, settings: Settings
) -> tuple[Frame, Ints]:
    """The new rows among the training rows, and their ticks. Positions are those of the new."""
    trained.drop({"in no analysed series": trained.group >= layout.series})
    ordering.cut_period(trained, layout.time, settings)
    ordering.drop_duplicates(trained, list(trained.columns))
    if not (first := run_starts(trained.group, trained.stamp)).all():
        combine(trained, first, layout.time.periods.sums if layout.time.periods else ())
    if not axis.columns:
        if layout.time.columns:  # the new rows have no stamps, so both are counted in ticks
            _average(trained, layout.time, settings)
            trained.stamp = count_ticks(trained.stamp, trained.group, layout.time.scale) * 1.0
        ends = np.full(max(trained.group[-1], new.group[-1]) + 1, -1.0)
        np.maximum.at(ends, trained.group, trained.stamp)
        new.stamp = new.stamp + ends[new.group] + 1
    frame, count = _merged(trained, new), len(new.position)
    _average(frame, axis, settings)
    known = _rows_of(frame.position[count:], len(frame))
    frame.position = frame.position[:count]
    return frame, continue_ticks(frame.stamp, frame.group, axis.scale, known)


def _merged(trained: Frame, new: Frame) -> Frame:
    """Both in order of time. A new row replaces a training row that has its stamp.

    The positions of the new source rows are followed by one for each training row.
    """
    frame = replace(
        new,
        columns={
            name: new.columns[name].followed_by(trained.columns[name]) for name in new.columns
        },
        group=np.concatenate([new.group, trained.group]),
        stamp=np.concatenate([new.stamp, trained.stamp]),
        position=np.concatenate([new.position, len(new) + np.arange(len(trained))]),
    )
    order = np.lexsort((frame.stamp, frame.group))  # stable, so a new row comes first in a tie
    kept = run_starts(frame.group[order], frame.stamp[order]) | (order < len(new))
    destination = np.empty(len(frame), np.int64)
    destination[order] = order[kept][np.cumsum(kept) - 1]
    frame.redirect(destination)
    frame.take(order[kept])
    return frame


def _rows_of(position: Ints, count: int) -> Bools:
    """Which of `count` rows some position points to."""
    found = np.zeros(count + 1, bool)
    found[position] = True
    return found[:-1]


def _column(frame: Frame, term: Term, tick: Ints, why: np.ndarray) -> Column:
    """The variable's values. Where there is none, a blank in `why` gets the reason."""

    def blame(column: Column, reason: str) -> Column:
        why[np.isnan(column.values) & (why == "")] = f"{reason} {term.variable.name}"
        return column

    change: Literal["none", "diff"] = "none" if term.variable.change == "none" else "diff"
    unlogged = Term.of(replace(term.variable, log_offset=None, change=change))
    column = blame(unlogged.read(frame, tick), "missing")
    if unlogged != term:
        column = blame(term.read(frame, tick), "no logarithm of")
    return blame(term.coded(column), "unseen level of")
