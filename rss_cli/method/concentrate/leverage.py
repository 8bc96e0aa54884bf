"""Rows whose predictors are far out, and whether the response bears them out.

Real data is skewed, so distance alone condemns no row. It only makes a suspect, which is judged
against a fit made without it: an episode moves the response, a recording error does not.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.design import Design
from rss_cli.method.patterns.recurring import irregular
from rss_cli.stats.robust.location import mad
from rss_cli.stats.robust.rfch import robust_distances
from rss_cli.stats.rows import chunks, scattered

UNUSUAL = 2.5  # robust deviations: in a suspect row, such cells are the ones in doubt
TIED_FAR = 20.0  # robust deviations of a tied column's other values
SLOW = 1.0  # robust deviations: the most that a slowly moving column's usual step can be
SPIKE = 3.5  # robust deviations of such a column's steps
# Cells whose effect is under one error scale do no damage in this many rows. With more rows the
# tests see finer biases, and the allowance shrinks with their standard errors.
HARMLESS_ROWS = 1000
SLACK = 0.2  # of a far-out row's effect: how far off the fit may be, out there
# Twice the log likelihood ratio of "the response followed" to "it did not" that a suspect needs,
# as the share of errors among suspects like it goes from few to many. Past that all go: those
# that passed would be errors with a lucky response, or with an underestimated effect.
ERROR_SHARES, EVIDENCE = (0.2, 0.6), (-8.0, 9.0)


@dataclass(frozen=True)
class Suspects:
    rows: Ints
    excess: Floats  # (rows, terms) the part of each cell that is in doubt
    kind: Ints  # the same for rows whose farthest cells are in one octave, spikes apart

    def refuted(self, residuals: Floats, effects: Floats, sd: Floats, limit: float) -> Bools:
        """Which go, from every row's residual and the effects of their excess, in error scales.

        An error leaves a residual of minus its effect, and an episode none. Averaged over suspects
        of a kind, that gives the share of errors, which sets the evidence each one needs:
        little where the data is merely skewed, much where it is faulty. `sd` is how much
        the distance from its predecessors widens each row's residual.
        """
        harmful = np.abs(effects) > min(HARMLESS_ROWS / len(residuals), 1) ** 0.5
        residuals, effects = residuals[self.rows], effects / sd[self.rows]
        size = np.maximum(np.abs(effects), 1e-9)
        weights, reach = harmful * np.minimum(size, 4) ** 2, np.maximum(size, 2)
        undone = np.clip(-residuals * np.sign(effects), -reach, 2 * reach) / size
        shares = np.bincount(self.kind, weights * undone) / (np.bincount(self.kind, weights) + 4)
        share = shares[self.kind]
        needed = np.interp(share, ERROR_SHARES, EVIDENCE)
        followed = np.square(residuals + effects) - np.square(residuals)
        too_large = np.abs(residuals) > np.maximum(limit, SLACK * size)
        return (share > ERROR_SHARES[-1]) | (harmful & (followed < needed)) | too_large


def distances(design: Design, terms: Ints) -> Floats:
    """Each row's RFCH distance on the continuous ones of these terms; NaN if there are none."""
    terms = terms[design.continuous(terms)]
    if not len(terms):
        return np.full(design.n, np.nan)
    return robust_distances(lambda rows: design.x(terms, rows), design.n, len(terms))


def cutoff(design: Design, terms: Ints) -> float | None:
    """The chi-square quantile at 0.05 / n, widened for the sampling error of the ellipsoid."""
    p = int(design.continuous(terms).sum())
    if not p:
        return None
    return float(special.chdtri(p, 0.05 / design.n)) ** 0.5 * (1 + 5 * p / design.n)


def suspects(design: Design, terms: Ints, distance: Floats) -> Suspects:
    """The distant rows, and those with a cell that distances on levels cannot see."""
    continuous = design.continuous(terms)
    doubted = distance > (cutoff(design, terms) or np.inf)
    if not continuous.all():
        doubted |= (np.abs(design.x(terms[~continuous])) > TIED_FAR).any(axis=1)
    slow, steps = _slow_columns(design, terms, continuous)
    spiked = _spiked(design, terms[slow], SPIKE * steps)

    rows = np.flatnonzero(irregular(design, doubted | spiked))
    x, spiked = design.x(terms, rows), spiked[rows]
    # A slow column is often far from its median: beside a spike, only a wild cell is in doubt.
    bar = np.where(continuous, UNUSUAL * (1 + spiked[:, None]), TIED_FAR)
    excess = x * (np.abs(x) > bar)
    farthest = np.abs(excess).max(axis=1, initial=0)
    if spiked.any():
        at = np.flatnonzero(spiked)[:, None], slow
        heights = _spike_heights(design, terms[slow], rows[spiked])
        excess[at] = np.where(np.abs(heights) > UNUSUAL * steps, heights, excess[at])
        farthest[spiked] = np.abs(heights / steps).max(axis=1)
    return Suspects(rows, excess, 2 * np.log2(1 + 2 * farthest).astype(np.int64) + spiked)


def _slow_columns(design: Design, terms: Ints, continuous: Bools) -> tuple[Ints, Floats]:
    """Which of these terms move slowly, and the robust deviation of their steps."""
    linked = np.flatnonzero(np.diff(design.time) == 1)
    if not design.ordered or len(linked) < design.n / 2:
        return linked[:0], np.zeros(0)
    pairs = linked[scattered(len(linked), 1000)]
    steps = mad(design.x(terms, pairs + 1) - design.x(terms, pairs))
    slow = np.flatnonzero(continuous & (steps > 0) & (steps < SLOW))
    return slow, steps[slow]


def _spiked(design: Design, terms: Ints, least: Floats) -> Bools:
    """The rows with a spike higher than `least` in one of these terms."""
    spiked = np.zeros(design.n, dtype=bool)
    if not len(terms):
        return spiked
    for part in chunks(design.n - 1, len(terms)):
        x = design.x(terms, slice(part.start, part.stop + 1))
        before = part.start + np.flatnonzero((np.abs(np.diff(x, axis=0)) > least).any(axis=1))
        rows = np.append(before, before + 1)
        spiked[rows] = (np.abs(_spike_heights(design, terms, rows)) > least).any(axis=1)
    return spiked


def _spike_heights(design: Design, terms: Ints, rows: Ints) -> Floats:
    """Each cell less the running median of five, which a spike of one or two rows leaves alone."""
    x, rises = design.x(terms, rows), []
    for step in range(-2, 3):
        beside = np.clip(rows + step, 0, design.n - 1)
        near = np.abs(design.time[beside] - design.time[rows]) <= 4
        rises.append((x - design.x(terms, beside)) * near[:, None])
    return np.median(np.array(rises), axis=0)
