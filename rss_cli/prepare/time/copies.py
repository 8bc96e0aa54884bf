"""Rows whose response only repeats or interpolates other rows, and so is no new evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.prepare.dataset import Scale
from rss_cli.prepare.frame import Frame, run_starts
from rss_cli.prepare.time.resampling import combine
from rss_cli.prepare.time.stepping import count_ticks, infer_scale, measure, tick_length
from rss_cli.stats.rows import scattered

Copies = dict[str, Bools]  # the rows, under the reason for leaving them out

_REPEATED, _INTERPOLATED = "repeats the reading before", "interpolated between readings"
_EXCESS = 5  # times as many as chance explains, so that most of the rows taken are truly copies
_FEWEST = 10  # rows or steps from which to judge anything
_MATERIAL = 0.05  # of the rows: real sensors stick for a few percent, which misleads no test
_COARSE = 0.25  # a column that hits one value or step this often ties and runs straight by itself
_SIX_DIGITS = 2e-5  # how far from a line three values can be when written with six digits
_SAMPLE = 5000


def thin(frame: Frame, target: str, scale: Scale, calendar: bool) -> tuple[Scale, Copies]:
    """Blank the copied responses, which are returned. `scale` is that of all the rows.

    If the true readings come at a longer step, the frame instead gets one row for each of those.
    """
    y = frame.columns[target].values
    known = np.flatnonzero(~np.isnan(y))
    rows = known if len(known) < len(y) else slice(None)
    others = [
        column.values
        for name, column in frame.columns.items()
        if name not in (target, frame.weights)
    ]
    same = ~run_starts(y[rows], frame.group[rows]) if len(known) else np.zeros(0, bool)
    whole = _repeated_rows(same, others, known, frame.group)
    found = {
        _REPEATED: whole | _held(y[rows], same & ~whole, ~same),
        _INTERPOLATED: _interpolated(y[rows], frame.stamp[rows], frame.group[rows]),
    }
    copies = {why: np.isin(np.arange(len(y)), known[at]) for why, at in found.items() if at.any()}
    if not copies:
        return scale, {}
    copied, repeats = np.logical_or.reduce([*copies.values()]), found[_REPEATED].sum()
    readings = known[~same & ~found[_INTERPOLATED]]
    coarse = infer_scale(frame.stamp[readings], frame.group[readings], calendar)
    counts = " and ".join(
        f"{'repeat the reading before' if why == _REPEATED else 'are interpolated'} ({at.sum():,})"
        for why, at in copies.items()
    )
    note = f"Left out rows whose values of '{target}' {counts}: they are no new evidence."
    if tick_length(coarse) < 1.5 * tick_length(scale) or copied.sum() < len(known) / 4:
        frame.columns[target] = frame.columns[target].holding(np.where(copied, np.nan, y))
        frame.notes.append(note)
        return scale, copies
    # Most of the repeats are on rows whose other columns move: a coarse response was joined on.
    joined = repeats - whole.sum() > copied.sum() / 2
    scale = replace(_grid(coarse, frame.stamp[readings]), averaged=bool(joined))
    if not joined:
        step = np.cumsum(run_starts(frame.group, count_ticks(frame.stamp, frame.group, scale)))
        answered = np.bincount(step, ~np.isnan(y) & ~copied)[step] > 0
        frame.drop(copies | {f"missing {target}": np.isnan(y) & answered})
    one_row_per_tick(frame, scale)
    if joined:
        note = (
            f"'{target}' holds each reading for several rows, so {len(y):,} rows were averaged "
            f"into {len(frame):,}, one for each reading."
        )
    frame.notes.append(note)
    return scale, {}


def one_row_per_tick(frame: Frame, scale: Scale) -> None:
    combine(frame, run_starts(frame.group, count_ticks(frame.stamp, frame.group, scale)), ())


def _grid(scale: Scale, stamp: Floats) -> Scale:
    """Equal steps that start where most readings do: the first may have begun before the file."""
    phases, counts = np.unique(
        (measure(stamp, scale) - scale.origin) % scale.step, return_counts=True
    )
    origin = scale.origin - float(-phases[counts.argmax()] % scale.step)
    return replace(scale, origin=origin, pace=scale.step, binned=True)


def _repeated_rows(same: Bools, others: Sequence[Floats], rows: Ints, group: Ints) -> Bools:
    """Rows that equal the one before in every column. This serves counts and yes/no too.

    Predictors joined from a coarser table stand still as well, but then the response moves on.
    """
    nothing, needed = np.zeros(len(same), bool), max(_FEWEST, _MATERIAL / _EXCESS * len(same))
    if same.sum() < needed:
        return nothing
    later = np.flatnonzero(~run_starts(group[rows]))
    still = later
    for values in others:
        now, before = values[rows[still]], values[rows[still - 1]]
        still = still[(now == before) | (np.isnan(now) & np.isnan(before))]
        if len(still) < needed:
            return nothing
    moving = np.setdiff1d(later, still, assume_unique=True)
    if not len(moving):
        return nothing
    expected = len(still) * (~same[moving]).mean()
    if expected < _FEWEST or (~same[still]).sum() > expected / _EXCESS**2:
        return nothing
    # At night a solar file stands still at zero. Some lively column must stop in mid-range.
    stopped = np.zeros(len(same), bool)
    for values in others:
        values = values[rows].real
        if _chance(values[run_starts(values) & ~np.isnan(values)]) <= _COARSE:
            stopped[still] |= ~_idle(values)[still]
    return stopped & same


def _held(y: Floats, same: Bools, first: Bools) -> Bools:
    """The repeats in runs of one value that are far longer, or more, than chance would make."""
    nothing, needed = np.zeros(len(y), bool), max(_FEWEST, _MATERIAL * len(y))
    if same.sum() < needed or (chance := _chance(y[first])) > _COARSE:
        return nothing
    same, run = same & ~_idle(y), np.cumsum(first) - 1
    repeats = np.bincount(run, same).astype(np.int64)
    sizes = np.arange(repeats.max() + 1)
    # By chance, a run has k repeats with probability (1 - p) * p^k. Long runs come from calm
    # spells, in which real sensors tie far more often than on average.
    p = np.where(sizes > 1, np.sqrt(chance), chance)
    seen = np.cumsum((np.bincount(repeats) * sizes)[::-1])[::-1]
    expected = len(repeats) * p**sizes * (sizes + p / (1 - p))
    excessive = sizes[(sizes > 0) & (seen >= np.maximum(_EXCESS * expected, needed))]
    return same & (repeats[run] >= excessive[0]) if len(excessive) else nothing


def _interpolated(y: Floats, stamp: Floats, group: Ints) -> Bools:
    """Rows on the line through their neighbours, when the other rows are far from theirs."""
    found = np.zeros(len(y), bool)
    if len(y) < 2 * _FEWEST:
        return found
    rounding = _last_digit(y[scattered(len(y), _SAMPLE)])
    for rows in (np.arange(len(y) - 2)[scattered(len(y) - 2, _SAMPLE)], np.arange(len(y) - 2)):
        rows = rows[(group[rows] == group[rows + 2]) & (y[rows] != y[rows + 2])]
        before, value, after = y[rows], y[rows + 1], y[rows + 2]
        share = (stamp[rows + 1] - stamp[rows]) / (stamp[rows + 2] - stamp[rows])
        off = np.minimum(  # interpolated by row or by time
            *(np.abs(before + part * (after - before) - value) for part in (0.5, share))
        )
        slack = np.maximum(0.51 * rounding, _SIX_DIGITS * np.abs(value))
        on = (off <= slack) & (value != before) & (value != after)
        near = (off > slack) & (off <= 3 * slack)  # by chance, more rows than are `on`
        if on.sum() < max(_FEWEST, _MATERIAL * len(rows), _EXCESS * near.sum()):
            return found
    # Rounding to any unit, or a sawtooth, makes one size of bend about as common as none.
    bent = off > slack
    rival = _commonest(off[bent])
    if bent.sum() >= _FEWEST and rival <= _COARSE and on.sum() >= _EXCESS * rival * bent.sum():
        found[rows[on] + 1] = (off > 2 * _EXCESS * slack).sum() > bent.sum() / 2
    return found


def _chance(readings: Floats) -> float:
    """How often a new reading would equal the last, judged from those that differ from it.

    A step of zero is about as likely as the commonest other step, or as a return to the value
    before last. Both are rare for a finely measured quantity.
    """
    if len(readings) < _FEWEST / 2:
        return 1.0
    returns = float((readings[2:] == readings[:-2]).mean())
    steps = np.abs(np.diff(readings))
    return max(returns, _commonest(steps[steps > 0]))


def _commonest(sizes: Floats) -> float:
    """The share of positive sizes that equal the commonest, to within 2%."""
    if not len(sizes):
        return 1.0
    return float(np.unique(np.rint(50 * np.log(sizes)), return_counts=True)[1].max() / len(sizes))


def _idle(values: Floats) -> Bools:
    """Where a quantity can truly rest: at zero, at either end, or where it often comes to rest.

    That is one value in three or more spells, and a tenth of them all, such as a detection limit.
    """
    first = run_starts(values)
    levels, spells = np.unique(values[:-1][first[:-1] & ~first[1:]], return_counts=True)
    usual = levels[spells >= max(3, spells.sum() / 10)]
    inside = (values > np.fmin.reduce(values)) & (values < np.fmax.reduce(values))
    return ~inside | np.isin(values, [0, *usual])


def _last_digit(values: Floats) -> float:
    """The power of ten to which values are rounded, or 0 if they have over six decimals."""
    for unit in 10.0 ** -np.arange(7):
        if (np.abs(values / unit - np.rint(values / unit)) < 1e-6).all():
            return float(unit)
    return 0.0
