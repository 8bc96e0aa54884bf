"""Rows whose predictors are far out, and whether the response bears them out.

Real data is skewed, so distance alone condemns no row. It only makes a suspect, which is judged
against a fit made without it: an episode moves the response, a recording error does not.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.concentrate.deviations import Deviations
from rss_cli.method.design import Design
from rss_cli.method.patterns.recurring import irregular
from rss_cli.method.shapes.forms import NOW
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


class Suspects(NamedTuple):
    rows: Ints
    terms: Ints  # of the straight design
    excess: Floats  # (rows, terms) the part of each cell that is in doubt
    kind: Ints  # the same for rows whose farthest cells are in one octave, spikes apart

    def effects(self, design: Design, terms: Ints, estimates: Floats) -> Floats:
        """What the doubtful cells add to each suspect's fitted value, weighted as errors are."""
        straight, slopes = design.straight, np.zeros(design.width)
        slopes[terms] = estimates
        owners = straight.dataset.owner[self.terms]
        shaped = [design.index[shape.name] for shape in design.shapes]
        plain = ~np.isin(owners, shaped)
        # A straight variable's terms are the same in both designs, at another place.
        moved = np.searchsorted(design.dataset.owner, owners) - np.searchsorted(
            straight.dataset.owner, owners
        )
        effects = self.excess[:, plain] @ slopes[(self.terms + moved)[plain]]
        for term in terms[np.isin(design.dataset.owner[terms], shaped)].tolist():
            part = design.parts[term]
            if part.memory == NOW:
                involved = [design.dataset.owner[term], design.index.get(part.partner or "", -1)]
                doubted = self.excess[:, np.isin(owners, involved)].any(axis=1)
                effects += doubted * slopes[term] * design.x(np.array([term]), self.rows)[:, 0]
        return effects * (1 if design.root_weights is None else design.root_weights[self.rows])

    def refuted(self, residuals: Floats, effects: Floats, sd: Floats, limit: Floats) -> Bools:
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
        too_large = np.abs(residuals) > np.maximum(limit[self.rows], SLACK * size)
        return (share > ERROR_SHARES[-1]) | (harmful & (followed < needed)) | too_large


def distances(deviations: Deviations) -> Floats:
    """Each row's RFCH distance on the continuous terms; NaN if there are none."""
    design = deviations.design
    which = np.flatnonzero(design.continuous(deviations.terms))
    if not len(which):
        return np.full(design.n, np.nan)
    return robust_distances(lambda rows: deviations(which, rows), design.n, len(which))


def cutoff(design: Design, terms: Ints) -> float | None:
    """The chi-square quantile at 0.05 / n, widened for the sampling error of the ellipsoid."""
    p = int(design.continuous(terms).sum())
    if not p:
        return None
    return float(special.chdtri(p, 0.05 / design.n)) ** 0.5 * (1 + 5 * p / design.n)


def suspects(deviations: Deviations, distance: Floats) -> Suspects:
    """The distant rows, and those with a cell that distances on levels cannot see."""
    design, terms = deviations.design, deviations.terms
    continuous = design.continuous(terms)
    doubted = distance > (cutoff(design, terms) or np.inf)
    if not continuous.all():
        doubted |= (np.abs(deviations(np.flatnonzero(~continuous))) > TIED_FAR).any(axis=1)
    slow, steps = _slow_columns(deviations, continuous)
    spiked = _spiked(deviations, slow, SPIKE * steps)

    rows = np.flatnonzero(irregular(design, doubted | spiked))
    x, spiked = deviations(np.arange(len(terms)), rows), spiked[rows]
    # A slow column is often far from its median: beside a spike, only a wild cell is in doubt.
    bar = np.where(continuous, UNUSUAL * (1 + spiked[:, None]), TIED_FAR)
    excess = x * (np.abs(x) > bar)
    farthest = np.abs(excess).max(axis=1, initial=0)
    if spiked.any():
        at = np.flatnonzero(spiked)[:, None], slow
        heights = _spike_heights(deviations, slow, rows[spiked])
        excess[at] = np.where(np.abs(heights) > UNUSUAL * steps, heights, excess[at])
        farthest[spiked] = np.abs(heights / steps).max(axis=1)
    excess *= deviations.spread[deviations.kind[rows]]
    return Suspects(rows, terms, excess, 2 * np.log2(1 + 2 * farthest).astype(np.int64) + spiked)


def _slow_columns(deviations: Deviations, continuous: Bools) -> tuple[Ints, Floats]:
    """Which terms move slowly, and the robust deviation of their steps."""
    design, every = deviations.design, np.arange(len(continuous))
    linked = np.flatnonzero(np.diff(design.time) == 1)
    if not design.ordered or len(linked) < design.n / 2:
        return linked[:0], np.zeros(0)
    pairs = linked[scattered(len(linked), 1000)]
    steps = mad(deviations(every, pairs + 1) - deviations(every, pairs))
    # A vane swings freely in a calm, and no bearing is far enough from another to do harm.
    variables, owners = design.dataset.layout.variables, design.dataset.owner[deviations.terms]
    bearing = np.array([variables[v].kind == "circular" for v in owners], dtype=bool)
    slow = np.flatnonzero(continuous & ~bearing & (steps > 0) & (steps < SLOW))
    return slow, steps[slow]


def _spiked(deviations: Deviations, which: Ints, least: Floats) -> Bools:
    """The rows with a spike higher than `least` in one of these terms."""
    spiked = np.zeros(deviations.design.n, dtype=bool)
    if not len(which):
        return spiked
    for part in chunks(len(spiked) - 1, len(which)):
        x = deviations(which, slice(part.start, part.stop + 1))
        before = part.start + np.flatnonzero((np.abs(np.diff(x, axis=0)) > least).any(axis=1))
        rows = np.append(before, before + 1)
        spiked[rows] = (np.abs(_spike_heights(deviations, which, rows)) > least).any(axis=1)
    return spiked


def _spike_heights(deviations: Deviations, which: Ints, rows: Ints) -> Floats:
    """Each cell less the running median of five, which a spike of one or two rows leaves alone."""
    x, time, rises = deviations(which, rows), deviations.design.time, []
    for step in (-2, -1, 1, 2):
        beside = np.clip(rows + step, 0, len(time) - 1)
        near = np.abs(time[beside] - time[rows]) <= 4
        rises.append((x - deviations(which, beside)) * near[:, None])
    # The cell's own rise is 0, so the median is 0 held between the middle two of the others.
    low, high = (
        np.minimum(rises[:2], rises[2:]).max(axis=0),
        np.maximum(rises[:2], rises[2:]).min(axis=0),
    )
    return np.clip(0, np.minimum(low, high), np.maximum(low, high))
