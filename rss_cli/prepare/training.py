"""The training rows as the arrays of a regression."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import numpy as np

from rss_cli.arrays import Bools, Ints
from rss_cli.errors import DataError
from rss_cli.prepare import eligibility, holes, transforms
from rss_cli.prepare.arranging import Arranged, arrange
from rss_cli.prepare.dataset import Dataset, Layout, Readings, TimeAxis, Variable
from rss_cli.prepare.frame import Frame, run_starts
from rss_cli.prepare.terms import Term, design_matrix, distinctly_named
from rss_cli.prepare.time.stepping import describe_step, tick_length
from rss_cli.read.names import listing
from rss_cli.read.source import Source
from rss_cli.settings import Settings

# Under --horizon a value this many steps older stands in for a missing one. That bridges a
# dropped reading or a weekend, and leaves an outage missing.
_CARRY = 2


def prepare(
    source: Source, settings: Settings, hidden: Bools | None = None, fill: Collection[str] = ()
) -> Dataset:
    """Give each column its role, order the rows, and encode the complete ones.

    Source rows flagged in `hidden` keep their place in time, but their cells count as missing.
    The holes of the candidates in `fill` cost no rows: they are interpolated, without a note.
    Raises `TooManyHoles` where that might save data that is refused.
    """
    rows = arrange(source.table, settings, hidden)
    frame, target = rows.frame, rows.target
    terms, notes = _planned(rows, settings.horizon)
    weights = frame.columns[frame.weights].values if frame.weights else None
    frame.columns = {name: term.read(frame, rows.tick) for name, term in terms.items()}
    lacking = "too few values of" if settings.resample else "missing"
    unanswered = rows.copies | {f"{lacking} {target}": np.isnan(frame.columns[target].values)}
    if weights is not None:
        unanswered["missing or zero weight"] = ~(weights > 0)
    answered = _answered(rows, unanswered)

    aside = eligibility.unusable(frame, [*rows.candidates], answered, rows.roles.named)
    usable = [name for name in rows.candidates if name not in aside]
    filled = _fill(rows, terms, usable, set(fill), settings)
    found = holes.find(frame, usable, answered)
    holed = holes.worth_filling(found, answered)
    aside |= holes.too_empty_together(found, answered, rows.roles.named)
    complete = holes.complete_rows({n: found[n] for n in found if n not in aside}, answered)
    if found and complete.sum() > 1:
        usable = [name for name in usable if name not in aside]
        aside |= eligibility.constants(frame, usable, np.flatnonzero(complete), ())
    names = [name for name in usable if name not in aside]
    found = {name: found[name] for name in found if name not in aside}
    complete, lost = holes.complete_rows(found, answered), eligibility.lost(frame, aside)

    used = {column for name in (target, *names) for column in terms[name].sources}
    frame.notes += [note for column in notes if column in used for note in notes[column]]
    frame.notes += eligibility.aside_notes(rows.aside | aside) + filled
    frame.notes += holes.cost(found, answered, target)
    if refusal := _refusal(frame, target, names, complete):
        raise holes.TooManyHoles(refusal, holed) if holed else DataError(refusal)

    frame.columns = {name: frame.columns[name] for name in (target, *names)}
    spare = np.flatnonzero(~complete)
    spare = spare[np.isin(frame.group[spare], frame.group[complete])] if len(spare) else spare
    spare_columns, spare_group = [frame.columns[n].take(spare) for n in names], frame.group[spare]
    frame.drop(unanswered | {f"{lacking} {name}": missing for name, missing in found.items()})
    response, *learnt = distinctly_named([terms[n].learn(c) for n, c in frame.columns.items()])
    tick, first = rows.tick[complete], run_starts(frame.group)
    return Dataset(
        _layout(rows, response, learnt, tick),
        x=design_matrix(learnt, [frame.columns[name] for name in names], len(frame)),
        y=np.array(frame.columns[target].values),
        owner=np.repeat(np.arange(len(names)), [len(term.variable.terms) for term in learnt]),
        tick=tick,
        group=np.cumsum(first) - 1,
        clock=frame.stamp.astype(np.int64) if rows.axis.kind == "calendar" else None,
        position=frame.position,
        omission=frame.omission,
        omissions=tuple(frame.omissions),
        notes=tuple(frame.notes),
        incomplete=Readings(
            design_matrix(learnt, spare_columns, len(spare)),
            rows.tick[spare],
            np.searchsorted(frame.group[first], spare_group),
        ),
        weights=None if weights is None else weights[complete],
        holed=holed,
        lost=lost,
        thinned=rows.thinned,
    )


def _planned(rows: Arranged, horizon: int) -> tuple[dict[str, Term], dict[str, list[str]]]:
    """Terms for the response and the candidates that have yet to learn, and notes by column."""
    columns, roles, forced = rows.frame.columns, rows.roles, set(rows.roles.force)
    notes = {
        name: [f"'{name}' is a bearing, fitted as a direction. --categorical makes it a factor."]
        for name in rows.bearings
    }
    offsets = {}
    for name in roles.log:
        if name in columns:
            offsets[name], notes[name] = transforms.log_offset(name, columns[name])
    changes: dict[str, Literal["diff", "growth"]] = dict.fromkeys(roles.diff, "diff")
    changes |= {name: "growth" for name in roles.growth}
    for name, change in changes.items():
        if name in columns:
            notes[name] = transforms.check_change(name, columns[name], change)
    terms = {}
    for name, (source, lag) in ({rows.target: (rows.target, 0)} | rows.candidates).items():
        variable = Variable(
            name,
            source,
            columns[source].kind,
            terms=(),
            forced=name in forced,
            levels=rows.two_values if source == rows.target else (),
            log_offset=offsets.get(source),
            lag=lag,
            change=changes.get(source, "none"),
            carry=_CARRY if horizon and lag and name == source else 0,
        )
        terms[name] = Term.of(variable)
    return terms, notes


def _answered(rows: Arranged, unanswered: dict[str, Bools]) -> Bools:
    """The rows whose response counts."""
    answered: Bools = ~np.logical_or.reduce([*unanswered.values()])
    group, target = rows.frame.group, rows.target
    if (count := answered.sum()) < 2:
        weighted = " with a positive weight" if rows.frame.weights else ""
        remedy = " Lower --coverage, or resample to other periods." if rows.axis.periods else ""
        values = "one value" if count else "no values"
        raise DataError(
            f"The response '{target}' has {values}{weighted}.{remedy} {rows.thinned}".strip()
        )
    if group[0] != group[-1] and run_starts(group[answered]).all():
        raise DataError(f"Each --group has only one row with '{target}', so there is no series.")
    return answered


def _fill(
    rows: Arranged, terms: dict[str, Term], names: list[str], fill: set[str], settings: Settings
) -> list[str]:
    """Fill the holes that --missing median or `fill` asks for, in place. Returns notes."""
    frame, medians, counts = rows.frame, settings.missing == "median", {}
    # Interpolating reads a later value, which --horizon forbids.
    interpolating = not medians and not settings.horizon and rows.axis.kind != "none"
    for name in names:
        if medians or name in fill:
            column = frame.columns[name]
            counts[name] = np.count_nonzero(np.isnan(column.values))
            terms[name] = terms[name].filling(column, interpolating)
            if counts[name]:
                frame.columns[name] = terms[name].filled(column, rows.tick, frame.group)
    if not (medians and any(counts.values())):
        return []
    return [
        f"Filled {sum(counts.values()):,} missing values with medians (modes, for factors) in "
        f"{listing([*filter(counts.get, counts)])}. The response is never filled."
    ]


def _refusal(frame: Frame, target: str, names: list[str], complete: Bools) -> str | None:
    if not names:
        return " ".join([f"No column is left to explain '{target}'.", *frame.notes])
    if complete.sum() < 2:
        return frame.notes[-1]  # what the holes cost
    group = frame.group[complete]
    if (run_starts(frame.columns[target].values[complete]) & ~run_starts(group)).any():
        return None
    where = " within each group" if group[0] != group[-1] else ""
    return (
        f"The response '{target}' is constant{where}, so there is nothing to explain. "
        "Choose another with -y."
    )


def _layout(rows: Arranged, response: Term, terms: list[Term], tick: Ints) -> Layout:
    first, scale = run_starts(rows.frame.group), rows.axis.scale
    numbers = {old: new for new, old in enumerate(rows.frame.group[first].tolist())}
    own_steps = tuple((numbers[old], step) for old, step in scale.own_steps if old in numbers)
    axis = replace(rows.axis, scale=replace(scale, own_steps=own_steps))
    return Layout(
        response.variable,
        rows.target_source,
        tuple(term.variable for term in terms),
        _described(axis, tick, first),
        rows.roles.group,
        tuple(rows.labels[number] for number in numbers) if rows.labels else (),
        rows.frame.weights,
        rows.pivot,
    )


def _described(axis: TimeAxis, tick: Ints, first: Bools) -> TimeAxis:
    calendar, words = axis.kind == "calendar", [axis.description]
    if axis.columns:
        words.append(describe_step(axis.scale, calendar))
    if axis.scale.own_steps:
        words.append(f"{len(axis.scale.own_steps):,} series at another step")
    gaps = int((np.diff(tick) > 1)[~first[1:]].sum())
    if gaps and axis.kind != "none":
        words.append(f"{gaps:,} gap{'s' * (gaps > 1)}")
    seconds = tick_length(axis.scale) / 1e6 if calendar else None
    return replace(axis, description=", ".join(words), step_seconds=seconds)
