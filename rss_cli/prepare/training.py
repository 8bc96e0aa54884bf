"""From a table as read to the arrays of a regression."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Bools, Ints
from rss_cli.errors import DataError, UsageError
from rss_cli.prepare import eligibility, terms
from rss_cli.prepare.dataset import Dataset, Layout, Readings, TimeAxis
from rss_cli.prepare.frame import (
    Column,
    Frame,
    Kind,
    is_temporal,
    load_column,
    load_groups,
    run_starts,
)
from rss_cli.prepare.roles import Roles, assign_roles, lag_name
from rss_cli.prepare.time import ordering
from rss_cli.prepare.time.resampling import parse_rule, plan_periods, resample
from rss_cli.prepare.time.stepping import count_ticks, describe_step, infer_scale, tick_length
from rss_cli.read.names import listing
from rss_cli.read.source import Source
from rss_cli.settings import Settings

TargetSource = Literal["option", "name", "last numeric column"]
Candidates = dict[str, tuple[str, int]]  # name to source column and lag

_COSTLY = 0.2  # the share of incomplete rows that earns a note


def prepare(source: Source, settings: Settings, hidden: Bools | None = None) -> Dataset:
    """Give each column its role, order the rows, and encode the complete ones.

    Source rows flagged in `hidden` keep their place in time, but their cells count as missing.
    """
    table = source.table
    roles = assign_roles(table.column_names, settings)
    if settings.resample is not None:
        parse_rule(settings.resample)
    if len(table) < 2:
        raise DataError(f"The data has {'only one row' if len(table) else 'no rows'}.")
    group, labels = load_groups(table, roles.group)
    axis, notes = ordering.choose_axis(table, roles, group)
    frame = ordering.ordered_frame(table, _load(table, roles, axis, hidden), axis, group)
    frame.notes += notes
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
    target, target_source = _response(frame, roles, axis, aside)
    candidates, aside = _candidates(frame, roles, target, aside)
    sources = {target, *(column for column, _ in candidates.values())}
    frame.columns = {name: column for name, column in frame.columns.items() if name in sources}

    ordering.merge_repeats(frame, table, axis, roles, settings.resample is not None)
    axis = _resample(frame, axis, roles, settings)
    scale = infer_scale(frame.stamp, frame.group, axis.kind == "calendar")
    tick = count_ticks(frame.stamp, frame.group, scale)
    axis = replace(axis, scale=scale, ticks=int(tick.max()) + 1)
    offsets = _transform(frame, roles, candidates, tick)

    aside |= _screen(frame, target, candidates, roles, settings)
    frame.notes += eligibility.aside_notes(aside)
    names = [name for name in candidates if name not in aside]
    if not names:
        raise DataError(" ".join([f"No column is left to explain '{target}'.", *frame.notes]))
    frame.columns = {name: frame.columns[name] for name in (target, *names)}
    if settings.missing == "median":
        _fill(frame, names)
    every, every_group = dict(frame.columns), frame.group
    complete = _keep_complete(frame, target, settings)
    spare = np.flatnonzero(~complete & np.isin(every_group, frame.group))
    spare_tick, tick = tick[spare], tick[complete]

    response = terms.define(target, 0, frame.columns[target], False, offsets.get(target))
    y = np.array(frame.columns[target].values)
    if target not in offsets and eligibility.is_skewed(y):
        frame.notes.append(f"'{target}' is strongly skewed. Consider naming it in --log.")
    columns, forced = [frame.columns[name] for name in names], set(roles.force)
    variables = tuple(
        terms.define(*candidates[name], column, name in forced, offsets.get(candidates[name][0]))
        for name, column in zip(names, columns, strict=True)
    )
    first = run_starts(frame.group)
    axis = _described(axis, tick, first)
    labels = [labels[number] for number in frame.group[first]] if labels else []
    spare_columns = [every[name].holding(every[name].values[spare]) for name in names]
    incomplete = Readings(
        terms.design_matrix(spare_columns, variables, len(spare)),
        spare_tick,
        np.searchsorted(frame.group[first], every_group[spare]),
    )
    return Dataset(
        Layout(response, target_source, variables, axis, roles.group, tuple(labels)),
        x=terms.design_matrix(columns, variables, len(frame)),
        y=y,
        owner=np.repeat(np.arange(len(names)), [len(variable.terms) for variable in variables]),
        tick=tick,
        group=np.cumsum(first) - 1,
        clock=frame.stamp.astype(np.int64) if axis.kind == "calendar" else None,
        position=frame.position,
        omission=frame.omission,
        omissions=tuple(frame.omissions),
        notes=tuple(frame.notes),
        incomplete=incomplete,
    )


def _load(table: pa.Table, roles: Roles, axis: TimeAxis, hidden: Bools | None) -> dict[str, Column]:
    """The columns that could be the response or a candidate."""
    kinds: dict[str, Kind] = dict.fromkeys(roles.sum, "numeric")
    kinds |= {name: "factor" for name in roles.categorical}
    kinds |= {name: "circular" for name in roles.circular}
    unused = {*axis.columns} - roles.named - {*roles.categorical}
    unused = (unused | {*roles.exclude, *roles.group}) - {roles.target, *roles.lags}
    columns = {}
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if name not in unused:
            column = load_column(name, cells, kinds.get(name))
            if hidden is not None:
                column = column.holding(np.where(hidden, np.nan, column.values))
            columns[name] = column
    return columns


def _dates(table: pa.Table, axis: TimeAxis, roles: Roles) -> eligibility.Aside:
    typed = zip(table.column_names, table.schema.types, strict=True)
    return {
        name: "dates or times"
        for name, kind in typed
        if is_temporal(kind) and name not in (*axis.columns, *roles.categorical)
    }


def _response(
    frame: Frame, roles: Roles, axis: TimeAxis, aside: eligibility.Aside
) -> tuple[str, TargetSource]:
    how: TargetSource = "option"
    if (target := roles.target) is None:
        unfit = {*roles.named, *roles.exclude, *roles.group, *axis.columns}
        target, by_name = eligibility.guess_response(frame, unfit, aside)
        how = "name" if by_name else "last numeric column"
    kind, _, labels = frame.columns[target]
    if kind != "numeric" or aside.get(target) == "dates or times":
        held = f"levels such as {listing(labels[:3])}" if labels else "dates, times or directions"
        raise DataError(f"The response must be numeric, but '{target}' holds {held}. See -y.")
    if target in roles.lags:
        raise UsageError(
            f"--lags cannot take the response '{target}'. Its past is modelled by the "
            "autoregressive errors: see --ar-order."
        )
    return target, how


def _candidates(
    frame: Frame, roles: Roles, target: str, aside: eligibility.Aside
) -> tuple[Candidates, eligibility.Aside]:
    """The candidates in file order, each followed by its lags, and the columns set aside."""
    candidates: Candidates = {}
    dropped: eligibility.Aside = {}
    named, barred = roles.named, {target, *roles.exclude, *roles.group}
    for column in frame.columns:
        for lag in (0, *roles.lags.get(column, ())):
            name = lag_name(column, lag)
            if lag and name in frame.columns:
                raise DataError(f"--lags would make '{name}', but a column has that name.")
            if name in barred or (roles.predictors and not lag and name not in named):
                continue
            if column in aside and name not in named:
                dropped[name] = aside[column]
            else:
                candidates[name] = column, lag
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


def _transform(frame: Frame, roles: Roles, candidates: Candidates, tick: Ints) -> dict[str, float]:
    """Take logs, then add the lagged columns. Returns the offset of each logged column."""
    offsets = {}
    for name in roles.log:
        if name in frame.columns:
            offsets[name], notes = terms.log_offset(name, frame.columns[name])
            frame.columns[name] = terms.logged(frame.columns[name], offsets[name])
            frame.notes += notes
    for name, (column, lag) in candidates.items():
        if lag:
            frame.columns[name] = terms.lagged(frame.columns[column], tick, frame.group, lag)
    return offsets


def _screen(
    frame: Frame, target: str, candidates: Candidates, roles: Roles, settings: Settings
) -> eligibility.Aside:
    answered = ~np.isnan(frame.columns[target].values)
    if (count := answered.sum()) < 2:
        remedy = " Lower --coverage, or resample to other periods." if settings.resample else ""
        raise DataError(
            f"The response '{target}' has {'one value' if count else 'no values'}.{remedy}"
        )
    if frame.group[0] != frame.group[-1] and run_starts(frame.group[answered]).all():
        raise DataError(f"Each --group has only one row with '{target}', so there is no series.")
    return eligibility.unusable(
        frame, [*candidates], answered, roles.named, settings.missing != "drop"
    )


def _fill(frame: Frame, names: list[str]) -> None:
    holes = {name: np.count_nonzero(np.isnan(frame.columns[name].values)) for name in names}
    if holed := [name for name in names if holes[name]]:
        frame.columns |= {name: terms.filled(frame.columns[name]) for name in holed}
        frame.notes.append(
            f"Filled {sum(holes.values()):,} missing values with medians (modes, for factors) in "
            f"{listing(holed)}. The response is never filled."
        )


def _keep_complete(frame: Frame, target: str, settings: Settings) -> Bools:
    """Drop the incomplete rows. Returns which rows stayed."""
    reason = "too few values of" if settings.resample else "missing"
    holes = {}
    for name, column in frame.columns.items():
        if (missing := np.isnan(column.values)).any():
            holes[name] = missing
    answered = ~holes.get(target, np.zeros(len(frame), bool))
    complete = ~np.logical_or.reduce([~answered, *holes.values()])
    if (lost := answered.sum() - complete.sum()) > _COSTLY * answered.sum():
        worst = max(holes, key=lambda name: (holes[name] & answered).sum())
        message = (
            f"{lost:,} of the {answered.sum():,} rows with '{target}' lack another value, most "
            f"often '{worst}'. To keep them, use --exclude or --missing median."
        )
        if complete.sum() < 2:
            raise DataError(message)
        frame.notes.append(message)
    frame.drop({f"{reason} {name}": missing for name, missing in holes.items()})
    changes = run_starts(frame.columns[target].values) & ~run_starts(frame.group)
    if not changes.any():
        where = " within each group" if frame.group[0] != frame.group[-1] else ""
        raise DataError(
            f"The response '{target}' is constant{where}, so there is nothing to explain. "
            "Choose another with -y."
        )
    return complete


def _described(axis: TimeAxis, tick: Ints, first: Bools) -> TimeAxis:
    calendar, words = axis.kind == "calendar", [axis.description]
    if axis.columns:
        words.append(describe_step(axis.scale, calendar))
    gaps = int((np.diff(tick) > 1)[~first[1:]].sum())
    if gaps and axis.kind != "none":
        words.append(f"{gaps:,} gap{'s' * (gaps > 1)}")
    seconds = tick_length(axis.scale) / 1e6 if calendar else None
    return replace(axis, description=", ".join(words), step_seconds=seconds)
