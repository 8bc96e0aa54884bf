"""The training rows as the arrays of a regression."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rss_cli.arrays import Bools, Ints
from rss_cli.errors import DataError
from rss_cli.prepare import eligibility, holes, transforms
from rss_cli.prepare.arranging import Arranged, Candidates, arrange
from rss_cli.prepare.dataset import Dataset, Layout, Readings, TimeAxis, Variable
from rss_cli.prepare.frame import Frame, run_starts
from rss_cli.prepare.roles import Roles
from rss_cli.prepare.terms import Term, design_matrix
from rss_cli.prepare.time.stepping import describe_step, tick_length
from rss_cli.read.source import Source
from rss_cli.settings import Settings


def prepare(source: Source, settings: Settings, hidden: Bools | None = None) -> Dataset:
    """Give each column its role, order the rows, and encode the complete ones.

    Source rows flagged in `hidden` keep their place in time, but their cells count as missing.
    """
    rows = arrange(source.table, settings, hidden)
    frame, target = rows.frame, rows.target
    terms = _planned(rows)
    frame.columns = {name: term.read(frame, rows.tick) for name, term in terms.items()}
    aside = rows.aside | _screen(frame, target, rows.candidates, rows.roles, settings)
    frame.notes += eligibility.aside_notes(aside)
    names = [name for name in rows.candidates if name not in aside]
    if not names:
        raise DataError(" ".join([f"No column is left to explain '{target}'.", *frame.notes]))
    frame.columns = {name: frame.columns[name] for name in (target, *names)}
    if settings.missing == "median":
        holes.fill(frame, names)
    every, every_group = dict(frame.columns), frame.group
    complete = holes.keep_complete(frame, target, settings)
    spare = np.flatnonzero(~complete & np.isin(every_group, frame.group))
    response, *learnt = (terms[name].learn(column) for name, column in frame.columns.items())

    y = np.array(frame.columns[target].values)
    if response.variable.log_offset is None and eligibility.is_skewed(y):
        frame.notes.append(f"'{target}' is strongly skewed. Consider naming it in --log.")
    variables = tuple(term.variable for term in learnt)
    tick, first = rows.tick[complete], run_starts(frame.group)
    axis = _described(rows.axis, tick, first)
    labels = tuple(rows.labels[number] for number in frame.group[first]) if rows.labels else ()
    incomplete = Readings(
        design_matrix(learnt, [every[name].take(spare) for name in names], len(spare)),
        rows.tick[spare],
        np.searchsorted(frame.group[first], every_group[spare]),
    )
    return Dataset(
        Layout(response.variable, rows.target_source, variables, axis, rows.roles.group, labels),
        x=design_matrix(learnt, [frame.columns[name] for name in names], len(frame)),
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


def _planned(rows: Arranged) -> dict[str, Term]:
    """A term for the response and each candidate, which can read rows but has yet to learn."""
    frame, forced, offsets = rows.frame, set(rows.roles.force), {}
    for name in rows.roles.log:
        if name in frame.columns:
            offsets[name], notes = transforms.log_offset(name, frame.columns[name])
            frame.notes += notes
    terms = {}
    for name, (source, lag) in ({rows.target: (rows.target, 0)} | rows.candidates).items():
        kind, offset = frame.columns[source].kind, offsets.get(source)
        terms[name] = Term.of(Variable(name, source, kind, (), name in forced, (), offset, lag))
    return terms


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


def _described(axis: TimeAxis, tick: Ints, first: Bools) -> TimeAxis:
    calendar, words = axis.kind == "calendar", [axis.description]
    if axis.columns:
        words.append(describe_step(axis.scale, calendar))
    gaps = int((np.diff(tick) > 1)[~first[1:]].sum())
    if gaps and axis.kind != "none":
        words.append(f"{gaps:,} gap{'s' * (gaps > 1)}")
    seconds = tick_length(axis.scale) / 1e6 if calendar else None
    return replace(axis, description=", ".join(words), step_seconds=seconds)
