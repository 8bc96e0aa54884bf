"""Whether a file without a time column was sorted by one of its measurements."""

from __future__ import annotations

from collections.abc import Sequence
from operator import gt, lt

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.prepare.frame import Frame, run_starts
from rss_cli.prepare.time.finding import named_part
from rss_cli.stats.rows import stretches

_FEWEST_ROWS = 12  # fewer are in order too easily
_FEWEST_VALUES = 10  # a predictor with fewer may be a phase or a law, which only ever moves on
_MOST_COLUMNS, _MOST_ROWS = 50, 5000  # examined for serial correlation
_WEAK = 0.2  # serial correlation that a misfitted curve can leave in independent rows


def sort_key(frame: Frame, target: str, names: Sequence[str]) -> str | None:
    """The one of `names` by which each series is sorted, if the order shows no sign of time.

    A quantity that grows over time is in order too. But it grows in even steps, or other columns
    resemble their neighbours for more reason than their likeness in that one.
    """
    names = sorted(names, key=lambda name: name != target)
    names = [name for name in names if frame.columns[name].kind == "numeric"]
    for name in names:
        values = frame.columns[name].values
        if _is_sorted(values, frame.group, 2 if name == target else _FEWEST_VALUES):
            if named_part(name):
                return None
            others = [frame.columns[other].values for other in names if other != name]
            return None if _serial(others[:_MOST_COLUMNS], values, frame.group) else name
    return None


def _is_sorted(values: Floats, group: Ints, fewest: int) -> bool:
    """In order, with the uneven gaps of a sorted sample."""
    head = values[:_FEWEST_ROWS].tolist()  # enough to dismiss most columns
    if group[0] == group[len(head) - 1] and all(any(map(op, head, head[1:])) for op in (lt, gt)):
        return False
    known = ~np.isnan(values)
    gaps = np.diff(values[known])[~run_starts(group[known])[1:]]
    if gaps.min(initial=0) < 0 < gaps.max(initial=0):
        return False
    gaps = np.abs(gaps)
    pairs = gaps[1:] + gaps[:-1]
    if len(gaps) + 1 < _FEWEST_ROWS or np.count_nonzero(gaps) + 1 < fewest:
        return False
    # In any sorted sample this ratio is uniform from 0 to 1: a mean of 0.5, a deviation of 0.29.
    uneven = np.abs(np.diff(gaps))[pairs > 0] / pairs[pairs > 0]
    return bool(uneven.mean() > 0.45 - 2.5 * 0.29 / np.sqrt(len(uneven)))


def _serial(columns: Sequence[Floats], key: Floats, group: Ints) -> bool:
    """Whether some column's ranks are serially correlated, beyond a cubic in the key's."""
    sample = stretches(len(key), _MOST_ROWS)
    for column in columns:
        known = ~np.isnan(column[sample] + key[sample])
        if (n := int(known.sum())) < _FEWEST_ROWS:
            continue
        series = np.unique(group[sample][known], return_inverse=True)[1]
        table = np.column_stack(
            [np.vander(_ranks(key[sample][known]), 4)[:, :3], _ranks(column[sample][known])]
        )
        means = np.array([np.bincount(series, part) / np.bincount(series) for part in table.T])
        table -= means.T[series]
        cubic, ranks = table[:, :3], table[:, 3]
        rest = ranks - cubic @ np.linalg.lstsq(cubic, ranks)[0]
        # Three standard errors, a little more for many columns: chance rarely gets that far.
        bar = max(_WEAK, (3 + np.log10(len(columns)) / 2) / np.sqrt(n))
        if rest[1:] @ rest[:-1] > bar * (rest @ rest) + 1e-9:
            return True
    return False


def _ranks(values: Floats) -> Floats:
    """From -1 to 1. Equal values share a rank."""
    ordered = np.sort(values)
    sides = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return sides / len(values) - 1
