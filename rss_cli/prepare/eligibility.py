"""Which column is the response, and which are unfit to be candidates."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from rss_cli import limits
from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.errors import DataError
from rss_cli.prepare.frame import Frame, level_counts, run_starts
from rss_cli.prepare.roles import Roles
from rss_cli.read.arrow import Values
from rss_cli.read.names import fold, listing
from rss_cli.read.source import UNNAMED

Aside = dict[str, str]  # column name to the reason it is not a candidate

COUNTER = "row counters"
_INDEX = re.compile(
    r"(#|no|nr|num|id|idx|index|instant|obs|(row|record|case|serial).?(id|no|num|number|names)?)\.?"
)
_ANNOTATION = re.compile(r"(.*?)[\W_]*(status|units?|flags?|qc|quality|qualifier)(\.\d+)?")
_SMALL = 30  # rows: in fewer, measurements can be consecutive by chance
_PARTLY_EMPTY = 0.2


def named_like_index(name: str) -> bool:
    return name.startswith(UNNAMED) or bool(_INDEX.fullmatch(fold(name)))


def bookkeeping(frame: Frame, roles: Roles) -> Aside:
    """Row counters, identifiers, and status text that annotates a measurement."""
    aside: Aside = {}
    notes = {}
    for name, column in frame.columns.items():
        if column.kind == "numeric" and _counts_rows(name, column.values, frame.group):
            aside[name] = COUNTER
        elif column.kind == "factor" and name not in roles.categorical:
            levels = np.count_nonzero(level_counts(column))
            if levels > max(np.count_nonzero(~np.isnan(column.values)) / 2, 2):
                aside[name] = "identifiers or free text"
            elif levels > limits.MAX_LEVELS:
                aside[name] = f"text with over {limits.MAX_LEVELS} levels"
            if match := _ANNOTATION.fullmatch(fold(name)):
                notes[name] = match.groups()[:2]
    if notes:
        measured = {fold(name) for name, column in frame.columns.items() if column.kind != "factor"}
        repeats = Counter(notes.values())
        for name, (subject, word) in notes.items():
            if subject in measured or repeats[subject, word] > 1:
                aside[name] = "status or units text"
    return aside


def guess_response(frame: Frame, unfit: Collection[str], aside: Aside) -> tuple[str, bool]:
    """The response, and whether its name gave it away."""
    free = [name for name in frame.columns if name not in unfit]
    folded = [fold(name) for name in free]
    for word in ("y", "target", "response"):
        if word in folded:
            return word if word in free else free[folded.index(word)], True
    for name in reversed(free):
        kind, values, _ = frame.columns[name]
        if kind == "numeric" and name not in aside and not np.isnan(values).all():
            return name, False
    raise DataError("No numeric column is left to be the response. Name one with -y.")


def unusable(
    frame: Frame, names: Sequence[str], rows: Bools, named: Collection[str], filling: bool
) -> Aside:
    """Columns that are constant or too empty, judged on `rows`: those that have the response."""
    aside: Aside = {}
    holes: dict[str, Bools] = {}
    count, everywhere = int(rows.sum()), rows.all()
    for name in names:
        values = frame.columns[name].values
        missing = np.isnan(values if everywhere else values[rows])
        if absent := np.count_nonzero(missing):
            if absent == count:
                aside[name] = "empty"
            elif absent > count / 2 and name not in named:
                aside[name] = "mostly empty"
            else:
                holes[name] = missing
    index = np.flatnonzero(rows)
    left = [name for name in names if name not in aside]
    aside |= _constants(frame, left, index, holes)
    if filling:
        return aside
    holes = {name: missing for name, missing in holes.items() if name not in aside}
    holes_in_row = sum(holes.values(), np.zeros(count, np.int64))
    for name in sorted(reversed(holes), key=lambda name: -holes[name].sum()):
        if (holes_in_row == 0).mean() >= 0.5 or holes[name].mean() < _PARTLY_EMPTY:
            break
        if name not in named:
            aside[name] = "too often empty, together with other columns"
            holes_in_row -= holes.pop(name)
    if holes and (holes_in_row == 0).sum() > 1:
        left = [name for name in left if name not in aside]
        aside |= _constants(frame, left, index[holes_in_row == 0], ())
    return aside


def aside_notes(aside: Aside) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in aside.items():
        by_reason.setdefault(reason, []).append(name)
    return [f"Set aside as {reason}: {listing(names)}." for reason, names in by_reason.items()]


def is_skewed(y: Floats) -> bool:
    """Whether the bulk of a non-negative response leans right, not only a few outliers."""
    if len(y) < 50 or y.min() < 0:
        return False
    ordered = np.sort(y[:: len(y) // 50_000 + 1])
    low, middle, high = ordered[(np.array([0.15, 0.5, 0.85]) * len(ordered)).astype(int)]
    if not high - middle > 1.45 * (middle - low) > 0:
        return False
    centred = (ordered - ordered.mean()) / ordered[-1]
    return bool((centred**3).mean() > (centred**2).mean() ** 1.5)  # skewness above 1


def _constants(frame: Frame, names: Sequence[str], rows: Ints, holed: Collection[str]) -> Aside:
    """Columns that never change within a series on these rows. Only `holed` ones have holes."""
    aside: Aside = {}
    group = frame.group[rows]
    pair = rows[np.argmax(group[1:] == group[:-1]) + np.arange(2)] if len(rows) > 1 else (0, 0)
    quick = frame.group[pair[0]] == frame.group[pair[1]]
    for name in names:
        values = frame.columns[name].values
        if quick and name not in holed and values[pair[0]] != values[pair[1]]:
            continue
        present = ~np.isnan(values[rows])
        changes = run_starts(values[rows][present])
        if not changes[1:].any():
            aside[name] = "constant"
        elif not (changes & ~run_starts(group[present])).any():
            aside[name] = "constant within each group"
    return aside


def _counts_rows(name: str, values: Values, group: Ints) -> bool:
    """Distinct whole numbers, mostly consecutive once sorted, in the file or in each group."""
    if values[0] % 1 > 0:
        return False
    present = ~np.isnan(values)
    values, group = values[present], group[present]
    if len(values) < 3 or (values != np.floor(values)).any():
        return False
    steps, indexed = np.diff(np.sort(values)), named_like_index(name)
    if not steps.all() and group[0] != group[-1]:
        # In short series, a dose or a rank also takes each value once.
        if len(values) < 10 * run_starts(group).sum() and not indexed:
            return False
        steps = np.diff(values[np.lexsort((values, group))])[group[1:] == group[:-1]]
    if not len(steps) or (steps == 0).sum() > len(steps) // 100:
        return False
    if indexed:
        return True
    if len(values) >= _SMALL:
        return bool((steps == 1).mean() > 0.5)
    rising = (np.diff(values) > 0).all() and (steps == 1).mean() > 0.5
    return bool(values.min() in (0, 1) and (rising or (steps == 1).all()))
