"""Medians and robust spreads."""

from __future__ import annotations

from typing import Any

import numpy as np

from rss_cli.arrays import Floats, Ints

MAD_TO_SD = 1.482602218505602  # makes the median absolute deviation consistent at the normal


def mad(deviations: Floats) -> Any:
    """The normal-consistent median absolute value, along the first axis."""
    sizes = np.sort(np.abs(deviations).T)  # the sort is vectorised, and halves the time in all
    return MAD_TO_SD * np.median(sizes, axis=-1, overwrite_input=True)


def group_medians(values: Floats, group: Ints) -> Floats:
    """One median per group, for rows sorted by group."""
    ends = np.flatnonzero(np.diff(group)) + 1
    return np.array([np.median(part, axis=0) for part in np.split(values, ends)])


def mode_share(values: Floats) -> Floats:
    """For each column, the share of the rows that hold its most common value."""
    ordered = np.sort(values.T, axis=1)
    place = np.arange(1, len(values), dtype=np.int32)
    run_start = np.maximum.accumulate((ordered[:, 1:] != ordered[:, :-1]) * place, axis=1)
    return ((place - run_start).max(axis=1, initial=0) + 1) / len(values)
