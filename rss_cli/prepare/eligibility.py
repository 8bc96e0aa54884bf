"""Which column is the response, and which are unfit to be candidates."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from rss_cli import limits
from rss_cli.arrays import Bools, Ints
from rss_cli.errors import DataError
from rss_cli.prepare.frame import Frame, level_counts, run_starts
from rss_cli.prepare.roles import Roles
from rss_cli.prepare.time.finding import named_part
from rss_cli.read.arrow import Values
from rss_cli.read.names import fold, listing
from rss_cli.read.source import UNNAMED

Aside = dict[str, str]  # column name to the reason it is not a candidate

COUNTER = "row counters"
CONSTANT, EMPTY, MOSTLY_EMPTY = "constant", "empty", "mostly empty"
EMPTY_TOGETHER = "too often empty, together with other columns"
_INDEX = re.compile(
    r"(#|no|nr|num|id|idx|index|instant|obs|(row|record|case|serial).?(id|no|num|number|names)?)\.?"
)
_ANNOTATION = re.compile(r"(.*?)[\W_]*(status|units?|flags?|qc|quality|qualifier)(\.\d+)?")
_SMALL = 30  # rows: in fewer, measurements can be consecutive by chance
_SITE = re.compile(
    r"(?<![a-z])(lat|lon|lng|long|alt|elev|id|code|wmo|wban)(?![a-z])"
    r"|latitud|longitud|altitud|elevation|station|site"
)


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


def unusable(frame: Frame, names: Sequence[str], rows: Bools, named: Collection[str]) -> Aside:
    """Columns that are constant or too empty, judged on `rows`: those that have the response."""
    aside: Aside = {}
    holed = set()
    count, everywhere = int(rows.sum()), rows.all()
    for name in names:
        values = frame.columns[name].values
        if absent := np.count_nonzero(np.isnan(values if everywhere else values[rows])):
            holed.add(name)
            if absent == count:
                aside[name] = EMPTY
            elif absent > count / 2 and name not in named:
                aside[name] = MOSTLY_EMPTY
    left = [name for name in names if name not in aside]
    return aside | constants(frame, left, np.flatnonzero(rows), holed)


def lost(frame: Frame, aside: Aside) -> tuple[str, ...]:
    """The columns whose feed may have died. Constant text, places and codes describe a site."""

    def stuck(name: str) -> bool:
        label = _SITE.search(fold(name)) or named_like_index(name) or named_part(name)
        return frame.columns[name].kind != "factor" and not label

    return tuple(
        name
        for name, reason in aside.items()
        if reason in (EMPTY, MOSTLY_EMPTY, EMPTY_TOGETHER) or (reason == CONSTANT and stuck(name))
        if not _ANNOTATION.fullmatch(fold(name))
    )


def aside_notes(aside: Aside) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in aside.items():
        by_reason.setdefault(reason, []).append(name)
    return [f"Set aside as {reason}: {listing(names)}." for reason, names in by_reason.items()]


def constants(frame: Frame, names: Sequence[str], rows: Ints, holed: Collection[str]) -> Aside:
    """Columns that never change within a series on these rows. Only `holed` ones have holes."""
    aside: Aside = {}
    group = frame.group[rows]
    # Two neighbours in one series that differ spare most columns a pass over their values.
    pair = rows[np.argmax(group[1:] == group[:-1]) + np.arange(2)] if len(rows) > 1 else (0, 0)
    quick = frame.group[pair[0]] == frame.group[pair[1]]
    for name in names:
        values = frame.columns[name].values
        if quick and name not in holed and values[pair[0]] != values[pair[1]]:
            continue
        present = ~np.isnan(values[rows])
        changes = run_starts(values[rows][present])
        if not changes[1:].any():
            aside[name] = CONSTANT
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
