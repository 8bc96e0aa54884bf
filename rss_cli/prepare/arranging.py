"""From a table as read to rows in order of time, with a role for each column."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Bools, Ints
from rss_cli.errors import DataError, UsageError
from rss_cli.prepare import directions, eligibility, pivot, terms, yes_no
from rss_cli.prepare.dataset import TimeAxis
from rss_cli.prepare.frame import (
    Column,
    Frame,
    Kind,
    as_direction,
    is_temporal,
    load_column,
    load_groups,
)
from rss_cli.prepare.roles import Roles, assign_roles, lag_name, needing_order
from rss_cli.prepare.time import copies, ordering
from rss_cli.prepare.time.finding import holds_digit_dates
from rss_cli.prepare.time.resampling import parse_rule, plan_periods, resample
from rss_cli.prepare.time.restating import restating
from rss_cli.prepare.time.sorting import sort_key
from rss_cli.prepare.time.stepping import count_ticks, infer_scales
from rss_cli.read.names import listing
from rss_cli.settings import Settings

TargetSource = Literal["option", "name", "last numeric column"]
Candidates = dict[str, tuple[str, int]]  # name to source column and lag


@dataclass(frozen=True)
class Arranged:
    """At most one row for each group and tick, complete or not, in the file's own units."""

    frame: Frame  # the response and the candidates' source columns
    tick: Ints
    axis: TimeAxis
    labels: list[str]  # of the groups
    roles: Roles
    target: str
    target_source: TargetSource
    two_values: tuple[str, ...]  # those that became 0 and 1 under --family binary
    candidates: Candidates
    aside: eligibility.Aside
    bearings: list[str]  # the columns that are circular without --circular
    copies: copies.Copies  # the rows whose response was blanked
    thinned: str  # a note on the copies, if there were any
    pivot: tuple[str, ...] = ()


def arrange(table: pa.Table, settings: Settings, hidden: Bools | None) -> Arranged:
    """The cells of the `hidden` rows count as missing."""
    if not settings.pivot:
        pivot.refuse_periods_across(table, settings.target)
        pivot.refuse_long(table, settings.target)
        return _arranged(table, settings, hidden)
    wide = pivot.widen_training(table, settings)
    if hidden is not None:
        hidden = np.bincount(wide.row, hidden) > 0
    rows = _arranged(wide.table, settings, hidden)
    rows.frame.trace_back(wide.row)
    if wide.dropped:
        rows.frame.notes.append(
            f"--pivot leaves out what differs between variables: {listing(wide.dropped)}."
        )
    return replace(rows, pivot=wide.pivot)


def _arranged(table: pa.Table, settings: Settings, hidden: Bools | None) -> Arranged:
    roles = assign_roles(table.schema, settings)
    if settings.resample is not None:
        parse_rule(settings.resample)
    if len(table) < 2:
        raise DataError(f"The data has {'only one row' if len(table) else 'no rows'}.")
    group, labels = load_groups(table, roles.group)
    axis, notes = ordering.choose_axis(table, roles, group)
    frame = ordering.ordered_frame(table, _load(table, roles, axis, hidden), axis, group)
    frame.notes += notes
    frame.weights = _weights(frame, roles)
    if len(frame) < max(2, len(table) / 10):
        raise DataError(
            f"Only {len(frame):,} of {len(table):,} rows have a valid "
            f"{listing([*axis.columns, *roles.group])}. Check --time and --group."
        )
    ordering.cut_period(frame, axis, settings)
    ordering.drop_duplicates(
        frame, [c for c in frame.columns if not eligibility.named_like_index(c)]
    )

    aside = eligibility.bookkeeping(frame, roles) | _dates(table, axis, roles)
    free = [name for name in frame.columns if name not in aside and name not in roles.categorical]
    aside |= dict.fromkeys(restating(frame, axis, free), "restating the time")
    target, target_source = _response(frame, roles, axis, aside)
    two_values = _number_response(frame, target, aside, settings.family == "binary")
    if axis.kind == "file" and not (
        needing_order(settings) or settings.ar_order or settings.adjust
    ):
        axis = _unless_sorted(frame, axis, target, [n for n in frame.columns if n not in aside])
    candidates, aside = _candidates(frame, roles, target, aside, settings.horizon)
    sources = {target, *roles.weights, *(column for column, _ in candidates.values())}
    frame.columns = {name: column for name, column in frame.columns.items() if name in sources}
    bearings = _find_bearings(frame, roles, target)

    ordering.merge_repeats(frame, table, axis, roles, settings.resample is not None)
    axis = _resample(frame, axis, roles, settings)
    scale = infer_scales(frame.stamp, frame.group, axis.kind == "calendar")
    copied: copies.Copies = {}
    thinned = ""
    if axis.kind != "none":
        scale, copied, thinned = copies.thin(frame, target, replace(axis, scale=scale))
    frame.notes += [thinned] if thinned else []
    tick = count_ticks(frame.stamp, frame.group, scale)
    axis = replace(axis, scale=scale, ticks=int(tick.max()) + 1)
    return Arranged(
        frame,
        tick,
        axis,
        labels,
        roles,
        target,
        target_source,
        two_values,
        candidates,
        aside,
        bearings,
        copied,
        thinned,
    )


def _load(table: pa.Table, roles: Roles, axis: TimeAxis, hidden: Bools | None) -> dict[str, Column]:
    """The columns that could be the response or a candidate."""
    kinds: dict[str, Kind] = dict.fromkeys((*roles.sum, *roles.weights), "numeric")
    kinds |= {name: "factor" for name in roles.categorical}
    kinds |= {name: "circular" for name in roles.circular}
    unused = {*axis.columns} - roles.named - {*roles.categorical}
    unused = (unused | {*roles.exclude, *roles.group}) - {roles.target, *roles.lags, *roles.weights}
    columns = {}
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if name not in unused:
            column = load_column(name, cells, kinds.get(name))
            if hidden is not None:
                column = column.holding(np.where(hidden, np.nan, column.values))
            columns[name] = column
    return columns


def _weights(frame: Frame, roles: Roles) -> str | None:
    for name in roles.weights:
        if negative := int((frame.columns[name].values < 0).sum()):
            raise DataError(
                f"--weights: '{name}' is negative in {negative:,} of {len(frame):,} rows. "
                "Use --na for a number that means missing."
            )
        return name
    return None


def _unless_sorted(frame: Frame, axis: TimeAxis, target: str, names: list[str]) -> TimeAxis:
    """File order says nothing about time if the rows were sorted by a measurement."""
    if (key := sort_key(frame, target, names)) is None:
        return axis
    frame.notes.append(
        f"The rows are sorted by '{key}', so they are taken as unordered. "
        "If they are in order of time, add a column that numbers them and name it in --time."
    )
    return ordering.UNORDERED


def _find_bearings(frame: Frame, roles: Roles, target: str) -> list[str]:
    """Make directions of the columns that evidently are, unless an option says what they are."""
    settled = {target, *roles.categorical, *roles.circular, *roles.weights, *roles.sum}
    settled |= {*roles.log, *roles.diff, *roles.growth}
    found = [
        name
        for name, (kind, values, labels) in frame.columns.items()
        if name not in settled
        and (
            directions.are_compass_points(name, labels)
            if kind == "factor"
            else directions.are_degrees(name, values)
        )
    ]
    frame.columns |= {name: as_direction(name, frame.columns[name]) for name in found}
    return found


def _dates(table: pa.Table, axis: TimeAxis, roles: Roles) -> eligibility.Aside:
    typed = zip(table.column_names, table.schema.types, strict=True)
    return {
        name: "dates or times"
        for name, kind in typed
        if name not in (*axis.columns, *roles.categorical)
        and (is_temporal(kind) or holds_digit_dates(table[name]))
    }


def _response(
    frame: Frame, roles: Roles, axis: TimeAxis, aside: eligibility.Aside
) -> tuple[str, TargetSource]:
    how: TargetSource = "option"
    if (target := roles.target) is None:
        unfit = {
            *roles.named,
            *roles.predictors,
            *roles.exclude,
            *roles.group,
            *roles.weights,
            *axis.columns,
        }
        target, by_name = eligibility.guess_response(frame, unfit, aside)
        how = "name" if by_name else "last numeric column"
    if target in roles.lags:
        raise UsageError(
            f"--lags cannot take the response '{target}'. Its past is modelled by the "
            "autoregressive errors: see --ar-order."
        )
    return target, how


def _number_response(
    frame: Frame, target: str, aside: eligibility.Aside, binary: bool
) -> tuple[str, ...]:
    """Turn yes and no into 1 and 0, in place. Returns any other two values so turned."""
    if aside.get(target) == "dates or times":
        raise DataError(f"The response must be numeric, but '{target}' holds dates. See -y.")
    values = yes_no.two_values(target, frame.columns[target]) if binary else ()
    kind, _, labels = frame.columns[target] = yes_no.as_numbers(frame.columns[target], values)
    if kind != "numeric":
        remedy = "Give --family binary, or see -y." if len(labels) == 2 else "See -y."
        raise DataError(
            f"The response must be numeric, or yes and no, but '{target}' holds levels such as "
            f"{listing(labels[:3])}. {remedy}"
        )
    if values:
        frame.notes.append(f"In '{target}', '{values[1]}' counts as yes and '{values[0]}' as no.")
    return values


def _candidates(
    frame: Frame, roles: Roles, target: str, aside: eligibility.Aside, horizon: int
) -> tuple[Candidates, eligibility.Aside]:
    """The candidates in file order, each followed by its lags, and the columns set aside."""
    candidates: Candidates = {}
    dropped: eligibility.Aside = {}
    listed = {*roles.predictors, *roles.force}
    barred = {target, *roles.exclude, *roles.group, *roles.weights}
    for column in frame.columns:
        for lag in (0, *roles.lags.get(column, ())):
            name = lag_name(column, lag)
            if lag and name in frame.columns:
                raise DataError(f"--lags would make '{name}', but a column has that name.")
            if name in barred or (roles.predictors and not lag and name not in listed):
                continue
            if column in aside and name not in roles.named:
                dropped[name] = aside[column]
            elif not (lag == horizon and column in candidates):  # else it is there already
                candidates[name] = column, lag or horizon
    terms.check_size(len(frame), len(candidates))
    return candidates, dropped


def _resample(frame: Frame, axis: TimeAxis, roles: Roles, settings: Settings) -> TimeAxis:
    if settings.resample is None:
        return axis
    if axis.kind != "calendar":
        raise DataError("--resample needs dates. Name their columns with --time.")
    periods, rows = plan_periods(frame, settings.resample, axis.hour_ending, roles.sum), len(frame)
    resample(frame, periods, axis.hour_ending, settings.coverage)
    frame.notes.append(
        f"Averaged {rows:,} rows into {len(frame):,} periods of {settings.resample}. "
        f"A column needs {settings.coverage:.0%} of a period's values."
    )
    return replace(axis, periods=periods)
