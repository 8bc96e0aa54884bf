"""Logarithms, changes, lags and interpolation. Rows are sorted by group and then tick."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Ints
from rss_cli.errors import DataError
from rss_cli.prepare.frame import Column, run_starts

_FEW_NEGATIVES = 0.05  # of a column's values: noise about a detection limit


def lagged(column: Column, tick: Ints, group: Ints, lag: int, carry: int = 0) -> Column:
    """Each row's value `lag` ticks earlier in its series, or failing that up to `carry` more."""
    # Shortening every longer gap to just out of reach lays all the series along one rising key.
    far = lag + carry + 1
    key = np.cumsum(np.minimum(np.where(run_starts(group), far, np.diff(tick, prepend=0)), far))
    values = np.full(len(key), np.nan, column.values.dtype)
    wanting: Ints | slice = slice(None)
    for back in range(lag, far):
        wanted = key[wanting] - back
        found = np.searchsorted(key, wanted)
        values[wanting] = np.where(key[found] == wanted, column.values[found], np.nan)
        wanting = np.flatnonzero(np.isnan(values))
    return column.holding(values)


def changed(column: Column, tick: Ints, group: Ints, growth: bool) -> Column:
    """The change from the tick before; for `growth`, 100 times that of the logarithm."""
    if growth:
        column = column.holding(100 * logged(column, 0).values)
    return column.holding(column.values - lagged(column, tick, group, 1).values)


def check_change(name: str, column: Column, change: str) -> list[str]:
    """Refuses a column that cannot have this change. Returns notes."""
    if column.kind != "numeric":
        raise DataError(f"--{change} takes numeric columns, but '{name}' holds text.")
    if change == "diff" or not (count := int((column.values <= 0).sum())):
        return []
    if count > _FEW_NEGATIVES * (present := np.count_nonzero(~np.isnan(column.values))):
        raise DataError(
            f"--growth: '{name}' is zero or negative in {count:,} of {present:,} rows, so it has "
            "no logarithm. Name it in --diff instead."
        )
    return [f"--growth: zero and negative values of '{name}' count as missing: {count:,}."]


def interpolated(column: Column, tick: Ints, group: Ints) -> Column:
    """Each hole between two readings of a series, filled from the straight line through them."""
    missing = np.isnan(column.values)
    holes, known = np.flatnonzero(missing), np.flatnonzero(~missing)
    if not len(known):
        return column
    place = np.searchsorted(known, holes)
    before, after = known[np.maximum(place - 1, 0)], known[np.minimum(place, len(known) - 1)]
    share = (tick[holes] - tick[before]) / np.maximum(tick[after] - tick[before], 1)
    values = column.values.copy()
    line = values[before] + share * (values[after] - values[before])
    values[holes] = np.where((before < after) & (group[before] == group[after]), line, np.nan)
    return column.holding(values)


def log_offset(name: str, column: Column) -> tuple[float, list[str]]:
    """What to add before taking logs, and notes: half the least positive value, if any is 0."""
    if column.kind != "numeric":
        raise DataError(f"--log takes numeric columns, but '{name}' holds text.")
    values, notes = column.values[~np.isnan(column.values)], []
    if negatives := int((values < 0).sum()):
        if negatives > _FEW_NEGATIVES * len(values):
            raise DataError(
                f"--log: '{name}' is negative in {negatives:,} of {len(values):,} rows, "
                "so it has no logarithm. Leave it out of --log."
            )
        notes.append(f"--log: negative values of '{name}' count as missing: {negatives:,}.")
    if not (values == 0).any():
        return 0.0, notes
    offset = float(values[values > 0].min() / 2) if (values > 0).any() else 1.0
    notes.append(f"--log: '{name}' has zeros, so {offset:.6g} is added before taking logs.")
    return offset, notes


def logged(column: Column, offset: float) -> Column:
    values = column.values
    return column.holding(
        np.log(np.where((values >= 0) & (values > -offset), values + offset, np.nan))
    )
