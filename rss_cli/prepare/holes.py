"""Missing values: the rows that they cost, or what fills them."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools
from rss_cli.errors import DataError
from rss_cli.prepare.frame import Column, Frame, level_counts, run_starts
from rss_cli.read.names import listing
from rss_cli.settings import Settings

_COSTLY = 0.2  # the share of incomplete rows that earns a note


def fill(frame: Frame, names: list[str]) -> None:
    holes = {name: np.count_nonzero(np.isnan(frame.columns[name].values)) for name in names}
    if holed := [name for name in names if holes[name]]:
        frame.columns |= {name: _filled(frame.columns[name]) for name in holed}
        frame.notes.append(
            f"Filled {sum(holes.values()):,} missing values with medians (modes, for factors) in "
            f"{listing(holed)}. The response is never filled."
        )


def keep_complete(frame: Frame, target: str, settings: Settings) -> Bools:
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


def _filled(column: Column) -> Column:
    """Holes filled with the median, or a factor's most common level."""
    missing = np.isnan(column.values)
    known = column.values[~missing]
    filler: complex
    if column.kind == "factor":
        filler = int(level_counts(column).argmax())
    elif column.kind == "circular":
        filler = complex(np.median(known.real), np.median(known.imag))
    else:
        filler = np.median(known)
    return column.holding(np.where(missing, filler, column.values))
