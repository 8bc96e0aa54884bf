"""New data as the terms of a stored layout, for prediction."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Floats, Ints
from rss_cli.errors import DataError
from rss_cli.prepare.dataset import Layout, TimeAxis, Variable
from rss_cli.prepare.frame import Column, Frame, load_column, load_groups
from rss_cli.prepare.terms import Term, design_matrix
from rss_cli.prepare.time import ordering
from rss_cli.prepare.time.resampling import resample
from rss_cli.prepare.time.stepping import count_ticks
from rss_cli.read.names import fold, listing, matches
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


def encode(
    source: Source, layout: Layout, settings: Settings, names: Collection[str] | None = None
) -> Encoded:
    """Encode the variables in `names` (by default, all). No hole is filled and no period is cut.

    Rows without time columns follow on from the layout's last tick, and have no clock.
    """
    variables = [v for v in layout.variables if names is None or v.name in names]
    table = _renamed(source.table, layout, variables)
    axis, response = layout.time, layout.response
    if not set(axis.columns) <= set(table.column_names):
        axis = TimeAxis("file", (), "file order", ticks=axis.ticks)
    columns = {v.source: load_column(v.source, table[v.source], v.kind) for v in variables}
    columns[response.source] = (
        load_column(response.source, table[response.source], "numeric")
        if response.source in table.column_names
        else Column("numeric", np.full(len(table), np.nan))
    )
    frame = ordering.ordered_frame(table, columns, axis, _groups(table, layout))
    if axis.periods and len(frame):
        resample(frame, axis.periods, axis.hour_ending, settings.coverage)
    tick = count_ticks(frame.stamp, frame.group, axis.scale) + (0 if axis.columns else axis.ticks)

    why = np.full(len(frame) + 1, "", object)
    terms = [Term.of(variable) for variable in variables]
    encoded = [_column(frame, term, tick, why[:-1]) for term in terms]
    why[:-1][frame.group >= max(len(layout.group_labels), 1)] = "unseen group"
    reasons = why[frame.position]
    omitted = frame.position < 0
    reasons[omitted] = np.array(frame.omissions, object)[frame.omission[omitted]]
    return Encoded(
        x=design_matrix(terms, encoded, len(frame)),
        y=np.array(_column(frame, Term.of(response), tick, why[:-1]).values),
        tick=tick,
        group=frame.group,
        clock=frame.stamp.astype(np.int64) if axis.kind == "calendar" else None,
        position=frame.position,
        reasons=tuple(reasons),
    )


def _renamed(table: pa.Table, layout: Layout, variables: Sequence[Variable]) -> pa.Table:
    """The columns that the layout uses, under its spellings."""
    needed = dict.fromkeys(
        [*(name for v in variables for name in Term.of(v).sources), *layout.group_columns]
    )
    if any(variable.lag for variable in variables) or layout.time.periods:
        needed |= dict.fromkeys(layout.time.columns)
    present = table.column_names
    exact, found = set(present), {}
    for name in (*needed, *layout.time.columns, layout.response.source):
        spellings = [name] if name in exact else matches(name, present)
        if len(spellings) == 1:
            found[name] = table[spellings[0]]
    if absent := [name for name in needed if name not in found]:
        raise DataError(f"The model needs {listing(absent)}, which the new data lacks.")
    return pa.Table.from_arrays([*found.values()], [*found]) if found else table.select([])


def _groups(table: pa.Table, layout: Layout) -> Ints:
    group, labels = load_groups(table, layout.group_columns)
    if not layout.group_columns:
        return group
    number = {fold(label): i for i, label in enumerate(layout.group_labels)}
    return np.array([number.setdefault(fold(label), len(number)) for label in labels] + [-1])[group]


def _column(frame: Frame, term: Term, tick: Ints, why: np.ndarray) -> Column:
    """The variable's values. Where there is none, a blank in `why` gets the reason."""

    def blame(column: Column, reason: str) -> Column:
        why[np.isnan(column.values) & (why == "")] = f"{reason} {term.variable.name}"
        return column

    unlogged = Term.of(replace(term.variable, log_offset=None))
    column = blame(unlogged.read(frame, tick), "missing")
    if unlogged != term:
        column = blame(term.read(frame, tick), "no logarithm of")
    return blame(term.coded(column), "unseen level of")
