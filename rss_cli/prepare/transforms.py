"""Logarithms and lags of one column. Rows are sorted by group and then tick."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Ints
from rss_cli.errors import DataError
from rss_cli.prepare.frame import Column, run_starts

_FEW_NEGATIVES = 0.05  # of a column's values: noise about a detection limit


def lagged(column: Column, tick: Ints, group: Ints, lag: int) -> Column:
    """Each row's value `lag` ticks earlier in its series."""
    # Shortening every longer gap to lag + 1 lays all the series along one rising key.
    steps = np.where(run_starts(group), lag + 1, np.diff(tick, prepend=0))
    key = np.cumsum(np.minimum(steps, lag + 1))
    found = np.searchsorted(key, key - lag)
    return column.holding(np.where(key[found] == key - lag, column.values[found], np.nan))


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
