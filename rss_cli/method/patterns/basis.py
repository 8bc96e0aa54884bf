"""The columns that take a trend, a level shift or a cycle out of every model."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.design import EVERY, Design
from rss_cli.method.patterns.calendar import SATURDAY
from rss_cli.method.results import Adjustment
from rss_cli.read.cells.dates import DAY, weekday

# Of the fitted span: how soon a trend that reverts is back at its mean. A cubic is most uncertain
# in about this much of it at each end, so that is as long as its end value can be trusted.
SWING = 0.05


def columns(adjustments: Sequence[Adjustment], tick: Ints, clock: Ints | None) -> Floats:
    """Shape (n, k): for a trend its polynomials, for a cycle a sine and cosine per harmonic."""
    parts: list[Floats] = [np.zeros((len(tick), 0))]
    for each in adjustments:
        time = clock if each.on_clock and clock is not None else tick
        parts.append({"trend": _trend, "shift": _shift}.get(each.kind, _cycle)(each, time))
    return np.hstack(parts)


def mixing(design: Design, basis: Floats) -> Floats:
    """A matrix that combines adjustment columns into the independent ones to fit.

    A candidate that is itself part of the calendar, such as a weekend flag, keeps its direction:
    the combinations are uncorrelated with it, so it can still be selected.
    """
    if not basis.shape[1]:
        return np.zeros((0, 0))
    design, rows = design.straight, design.sample
    sample = basis[rows] - basis[rows].mean(axis=0)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    mix = axes[:, variances > 1e-9] / np.sqrt(variances[variances > 1e-9])
    x = design.x(design.terms, rows)
    x -= x.mean(axis=0)
    overlap = (sample @ mix).T @ x / len(x)
    spanned = np.flatnonzero(np.square(overlap).sum(axis=0) > (1 - 1e-9) * np.mean(x * x, axis=0))
    if not len(spanned):
        return mix
    directions, sizes, _ = np.linalg.svd(overlap[:, spanned])
    return mix @ directions[:, np.count_nonzero(sizes > 1e-8) :]


def fitted_columns(design: Design, adjustments: Sequence[Adjustment]) -> Floats:
    basis = columns(adjustments, design.dataset.tick, design.dataset.clock)
    return basis @ mixing(design, basis)


def _trend(trend: Adjustment, time: Ints) -> Floats:
    """Legendre polynomials. Past the fitted span only the line may go on."""
    line = 2 * (time - trend.origin) / trend.period - 1
    inside = np.clip(line, -1, 1)
    fading = np.exp(-np.abs(line - inside) / (2 * SWING)) if trend.reverts else np.ones(len(line))
    line = line if trend.continues else inside
    bends = [(3 * inside * inside - 1) / 2, (5 * inside * inside - 3) * inside / 2]
    return np.column_stack([line, *bends][: trend.size]) * fading[:, None]


def _shift(shift: Adjustment, time: Ints) -> Floats:
    return (time >= shift.origin).astype(float)[:, None]


def _cycle(cycle: Adjustment, time: Ints) -> Floats:
    time = time // DAY * DAY if cycle.kind == "weekday" else time
    phase = (time - cycle.origin) % cycle.period
    of_row: Ints | slice = EVERY
    if cycle.kind != "season" and float(cycle.period).is_integer():  # the same few phases recur
        phase, of_row = np.unique(phase, return_inverse=True)
    turn = np.exp(2j * np.pi * (phase / cycle.period))
    waves = np.cumprod(np.broadcast_to(turn[:, None], (len(turn), cycle.size)), axis=1)
    waves = np.ascontiguousarray(waves).view(np.float64)
    waves = np.where(np.abs(waves) < 1e-12, 0, waves)[of_row]  # sampled at its zeros, it is zero
    if cycle.kind == "weekend hours":  # how the daily cycle differs on Saturdays and Sundays
        waves[weekday(time) < SATURDAY] = 0
    return waves
