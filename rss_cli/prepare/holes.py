"""Missing values, and the rows and columns that they cost."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import numpy as np

from rss_cli.arrays import Bools
from rss_cli.errors import DataError
from rss_cli.prepare import eligibility
from rss_cli.prepare.frame import Frame

Holes = dict[str, Bools]  # for each column that has any, the rows without a value

_WORTH_FILLING = 0.1  # of the rows with a response: fewer cost under 5% of the precision
_COSTLY = 0.2  # the share of incomplete rows that earns a note
_PARTLY_EMPTY = 0.2  # a fuller column is never set aside for the sake of rows


class TooManyHoles(DataError):
    """The data was refused, but might serve if the candidates in `names` were filled."""

    def __init__(self, message: str, names: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.names = names


def find(frame: Frame, names: Iterable[str], answered: Bools) -> Holes:
    """The holes on the `answered` rows: those that have the response."""
    found = ((name, np.isnan(frame.columns[name].values) & answered) for name in names)
    return {name: missing for name, missing in found if missing.any()}


def complete_rows(holes: Holes, answered: Bools) -> Bools:
    complete = answered.copy()
    for missing in holes.values():
        complete &= ~missing
    return complete


def worth_filling(holes: Holes, answered: Bools) -> tuple[str, ...]:
    costly = complete_rows(holes, answered).sum() < (1 - _WORTH_FILLING) * answered.sum()
    return tuple(holes) if costly else ()


def too_empty_together(holes: Holes, answered: Bools, named: Collection[str]) -> eligibility.Aside:
    """The emptiest columns, until half the rows are complete."""
    aside, count = {}, answered.sum()
    holes_in_row = sum(holes.values(), (~answered).astype(np.int64))
    for name in sorted(reversed(holes), key=lambda name: -holes[name].sum()):
        if (holes_in_row == 0).sum() >= count / 2 or holes[name].sum() < _PARTLY_EMPTY * count:
            break
        if name not in named:
            aside[name] = eligibility.EMPTY_TOGETHER
            holes_in_row -= holes[name]
    return aside


def cost(holes: Holes, answered: Bools, target: str) -> list[str]:
    """A note, if the holes cost many rows."""
    lost = answered.sum() - complete_rows(holes, answered).sum()
    if lost <= _COSTLY * answered.sum():
        return []
    worst = max(holes, key=lambda name: holes[name].sum())
    return [
        f"{lost:,} of the {answered.sum():,} rows with '{target}' lack another value, most "
        f"often '{worst}'. To keep them, use --exclude or --missing median."
    ]
