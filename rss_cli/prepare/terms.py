"""Columns turned into the terms of a regression: lags, logs, dummies, sines and cosines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from rss_cli import limits
from rss_cli.arrays import Floats, Ints
from rss_cli.errors import DataError
from rss_cli.prepare.dataset import Variable
from rss_cli.prepare.eligibility import level_counts
from rss_cli.prepare.frame import Column, run_starts
from rss_cli.prepare.roles import lag_name
from rss_cli.read.arrow import Values

_FEW_NEGATIVES = 0.05  # of a column's values: noise about a detection limit
_TILE_ROWS, _TILE_TERMS = 4096, 64  # x is transposed in tiles that fit the cache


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


def filled(column: Column) -> Column:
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


def define(source: str, lag: int, column: Column, forced: bool, offset: float | None) -> Variable:
    """The variable that a column of complete rows makes."""
    name = lag_name(source, lag)
    levels: tuple[str, ...] = ()
    terms: tuple[str, ...] = (name if offset is None else f"log({name})",)
    if column.kind == "circular":
        terms = (f"sin({name})", f"cos({name})")
    elif column.kind == "factor":
        counts = level_counts(column)
        baseline = int(counts.argmax())
        others = [level for level in np.flatnonzero(counts).tolist() if level != baseline]
        if len(others) >= limits.MAX_LEVELS or (counts.max() == 1 and len(others) > 1):
            raise DataError(
                f"'{name}' has {len(others) + 1:,} levels in {counts.sum():,} rows. A factor needs "
                f"levels that recur, at most {limits.MAX_LEVELS} of them. Leave it out, or use "
                "--group if each level is a series."
            )
        levels = tuple(column.labels[level] for level in (baseline, *others))
        terms = tuple(f"{name}={level}" for level in levels[1:])
    return Variable(name, source, column.kind, terms, forced, levels, offset, lag)


def relevelled(column: Column, variable: Variable) -> Column:
    """A factor as indices into the variable's levels; NaN for any other level."""
    if column.kind != "factor":
        return column
    place = {level.casefold(): i for i, level in enumerate(variable.levels)}
    places = np.array([place.get(label.casefold(), np.nan) for label in column.labels] + [np.nan])
    index = np.nan_to_num(column.values, nan=-1).astype(np.int64)
    return Column("factor", places[index], variable.levels)


def check_size(rows: int, terms: int) -> None:
    if rows * terms > limits.MAX_CELLS:
        raise DataError(
            f"{rows:,} rows by {terms:,} terms is over the limit of {limits.MAX_CELLS:,} cells. "
            "Use --resample, --from, --to or --predictors to make it smaller."
        )


def design_matrix(columns: Sequence[Column], variables: Sequence[Variable], n: int) -> Floats:
    """The terms of each variable side by side, NaN where its column is missing."""
    width = sum(len(variable.terms) for variable in variables)
    check_size(n, width)
    columns = [relevelled(*pair) for pair in zip(columns, variables, strict=True)]
    x = np.empty((n, width))
    for start in range(0, n, _TILE_ROWS):
        rows = slice(start, start + _TILE_ROWS)
        terms = _terms(columns, rows)
        for first in range(0, width, _TILE_TERMS):
            x[rows, first : first + _TILE_TERMS] = np.array([*islice(terms, _TILE_TERMS)]).T
    return x


def _terms(columns: Sequence[Column], rows: slice) -> Iterator[Values]:
    for kind, values, levels in columns:
        part = values[rows]
        if kind == "numeric":
            yield part
        elif kind == "circular":
            yield from (part.imag + 0 * part.real, part.real)
        else:
            yield from ((part == level) + 0 * part for level in range(1, len(levels)))
