"""Rows whose response only repeats or interpolates other rows, and so is no new evidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.prepare.dataset import Scale, TimeAxis
from rss_cli.prepare.frame import Frame, run_starts
from rss_cli.prepare.time.resampling import combine
from rss_cli.prepare.time.stepping import count_ticks, infer_scale, measure, tick_length
from rss_cli.stats.rows import scattered

Copies = dict[str, Bools]  # the rows, under the reason for leaving them out

_EXCESS = 5  # times as many as chance explains, so that most of the rows taken are truly copies
_FEWEST = 10  # rows or steps from which to judge anything
_MATERIAL = 0.05  # of the rows: real sensors stick for a few percent, which misleads no test
_COARSE = 0.25  # a column that hits one value or step this often ties and runs straight by itself
_SIX_DIGITS = 2e-5  # how far from a line three values can be when written with six digits
_EVEN = 0.15  # how far equal holds can differ in rows, as the working days of months do
_SAMPLE = 5000


def thin(frame: Frame, target: str, axis: TimeAxis) -> tuple[Scale, Copies, str]:
    """Blank the copied responses. Returns the scale of what is left, the blanked rows and a note.

    If the true readings come at a longer step, the frame instead gets one row for each of those.
    """
    column, rows = frame.columns[target], len(frame)
    copies, first, partial = _find(frame, target, timed=bool(axis.columns))
    if not copies:
        return axis.scale, {}, ""
    copied, known = np.logical_or.reduce([*copies.values()]), ~np.isnan(column.values)
    readings = first & ~copied
    coarse = infer_scale(frame.stamp[readings], frame.group[readings], axis.kind == "calendar")
    counts = "; ".join(f"{why} ({flagged.sum():,})" for why, flagged in copies.items())
    note = f"Left out rows whose '{target}' is no new evidence: {counts}."
    if tick_length(coarse) < 1.5 * tick_length(axis.scale) or copied.sum() < known.sum() / 4:
        frame.columns[target] = column.holding(np.where(copied, np.nan, column.values))
        return axis.scale, copies, note
    scale = _grid(coarse, frame.stamp[readings])
    joined = partial > copied.sum() / 2  # a coarse response beside columns that move
    if joined and coarse.regular:
        scale = replace(scale, averaged=True)
    elif joined:
        combine(frame, first | run_starts(frame.group) | (known & ~copied), ())
    else:
        step = np.cumsum(run_starts(frame.group, count_ticks(frame.stamp, frame.group, scale)))
        answered = np.bincount(step, known & ~copied)[step] > 0
        frame.drop(copies | {f"missing {target}": ~known & answered})
    one_row_per_tick(frame, scale)
    if joined:
        note = (
            f"'{target}' holds each reading for several rows, so {rows:,} rows were averaged "
            f"into {len(frame):,}."
        )
    return scale, {}, note


def _find(frame: Frame, target: str, timed: bool) -> tuple[Copies, Bools, int]:
    """The copies, the rows where the response changes, and how many repeat only the response."""
    y = frame.columns[target].values
    known = np.flatnonzero(~np.isnan(y))
    rows = known if len(known) < len(y) else slice(None)
    if not len(known):
        return {}, np.zeros(len(y), bool), 0
    y, group = y[rows], frame.group[rows]

    def spread(flags: Bools) -> Bools:
        everywhere = np.zeros(len(frame), bool)
        everywhere[rows] = flags
        return everywhere

    names = [target, *(name for name in frame.columns if name not in (target, frame.weights))]
    same = ~run_starts(y, group)
    whole = _repeated_rows(same, [frame.columns[name].values for name in names], known, group)
    # Without a time column, repeats count only if they look like the work of a machine.
    whole &= timed or (whole.mean() >= _MATERIAL and _mechanical(whole))
    held = _held(y, same & ~whole, ~same)
    held &= timed or (held.any() and _mechanical(same & ~_idle(y)))
    found = {
        "repeats the reading before": whole | held,
        "interpolated between readings": _interpolated(y, frame.stamp[rows], group),
    }
    copies = {why: spread(flags) for why, flags in found.items() if flags.any()}
    return copies, spread(~same), int(held.sum())


def _mechanical(repeats: Bools) -> bool:
    """Whether repeats come as a machine makes them: equally after each reading, or in long spells.

    Without a time column nothing else tells them from a table that is sorted or grouped, in which
    like subjects are neighbours. There runs vary in length, and many are short.
    """
    lengths = np.bincount(np.cumsum(~repeats) - 1, repeats)
    short, usual = np.quantile(lengths[lengths > 0], [0.25, 0.5])
    return bool(short >= _FEWEST or (np.abs(lengths - usual) <= _EVEN * usual).mean() > 0.5)


def one_row_per_tick(frame: Frame, scale: Scale) -> None:
    combine(frame, run_starts(frame.group, count_ticks(frame.stamp, frame.group, scale)), ())


def _grid(scale: Scale, stamp: Floats) -> Scale:
    """Equal steps that start where most readings do: the first may have begun before the file."""
    phases, counts = np.unique(
        (measure(stamp, scale) - scale.origin) % scale.step, return_counts=True
    )
    origin = scale.origin - float(-phases[counts.argmax()] % scale.step)
    return replace(scale, origin=origin, pace=scale.step, binned=True)


def _repeated_rows(same: Bools, columns: Sequence[Floats], rows: Ints, group: Ints) -> Bools:
    """Which of `rows` equal the one before in every column, of which the first is the response.

    This serves counts and yes/no too. Predictors joined from a coarser table stand still as well,
    but then the response moves on.
    """
    nothing, needed = np.zeros(len(same), bool), max(_FEWEST, _MATERIAL / _EXCESS * len(same))
    if same.sum() < needed:
        return nothing
    still = later = np.flatnonzero(~run_starts(group))
    for values in columns[1:]:
        now, before = values[rows[still]], values[rows[still - 1]]
        still = still[(now == before) | (np.isnan(now) & np.isnan(before))]
        if len(still) < needed:
            return nothing
    moving = np.setdiff1d(later, still, assume_unique=True)
    expected = len(still) * (~same[moving]).sum() / max(len(moving), 1)
    if expected < _FEWEST or (~same[still]).sum() > expected / _EXCESS**2:
        return nothing
    # Two people can share a few codes, and a solar file rests at zero all night. So two finely
    # measured columns that usually move must stop, and in mid-range.
    stopped = np.zeros(len(same), np.int64)
    for values in columns:
        values = values[rows].real
        changes = run_starts(values) & ~np.isnan(values)
        if changes[moving].mean() > 1 / 3 and _chance(values[changes]) <= _COARSE:
            stopped[still] += ~_idle(values)[still]
    return (stopped >= 2) & same


def _held(y: Floats, same: Bools, first: Bools) -> Bools:
    """The repeats in runs of one value that are far longer, or more, than chance would make."""
    nothing, needed = np.zeros(len(y), bool), max(_FEWEST, _MATERIAL * len(y))
    if same.sum() < needed or (chance := _chance(y[first])) > _COARSE:
        return nothing
    # A rounded quantity also rests where it is slow: it comes and goes by its smallest step.
    run, steps = np.cumsum(first) - 1, np.abs(np.diff(y[first]))
    small = np.pad(steps < 1.5 * steps[steps > 0].min(), 1, constant_values=True)
    same = same & ~_idle(y) & ~(small[:-1] & small[1:])[run]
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
    # A sample first, which dismisses most series, and then every row.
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
    # Rounding to any unit makes one size of bend about as common as none, and a count that
    # starts again has one size of step.
    if _commonest(np.abs(after - before)[on]) > _COARSE:
        return found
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
