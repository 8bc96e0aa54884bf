"""The default method's verdict on each row, from the errors of a fit and their AR model.

A bad reading is a hole: later rows are filtered across it, so its neighbours are kept. A shock is
a real jump that the series carries forward: its row is not fitted, but it is the right
predecessor for the next.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.concentrate import cutoffs
from rss_cli.method.concentrate.cutoffs import CUTOFF
from rss_cli.method.concentrate.leverage import Suspects
from rss_cli.method.design import Design
from rss_cli.method.patterns.recurring import FAR
from rss_cli.method.results import EPISODE, KEPT, LEVERAGE, OUTLIER, SHOCK
from rss_cli.stats.robust.location import mad
from rss_cli.stats.robust.mm import TINY_SCALE
from rss_cli.stats.rows import scattered
from rss_cli.stats.series.ar import Whitener, whitener
from rss_cli.stats.series.volatility import local_scales

# Local robust scales, which normal errors pass once in 7,000 rows and once in 700. The second is
# used where spikes are so common that few of those flagged can be ordinary rows.
TWO_SIDED, COMMON = (3.8, 3.2), 0.025
PASSES = 3
DEPTH = 2  # predecessors that suffice to tell an outlier
RUN_COST = 3.0  # in squared scales: the price of one more bad reading straight after another


class Judgement(NamedTuple):
    verdict: Ints
    residual: Floats  # in local scales
    scale: float
    volatility: Floats | None
    whitener: Whitener
    cutoff: float
    episodes: Ints  # the suspects that the response bears out, whether or not they were let in


def predecessors(verdict: Ints) -> Bools:
    """The rows that later ones may be conditioned on."""
    return (verdict != OUTLIER) & (verdict != LEVERAGE)


def gross(design: Design, errors: Floats) -> Bools:
    """The errors that are too large whatever their autocorrelation."""
    return np.abs(errors) > design.limit(FAR) * max(mad(errors), TINY_SCALE)


def first_holes(outlying: Bools, suspects: Suspects) -> Bools:
    """The rows to ignore before anything is known of the autocorrelation."""
    holes = outlying.copy()
    holes[suspects.rows] = True
    return holes if holes.mean() < 0.75 else np.zeros(len(holes), dtype=bool)


def judge(
    design: Design,
    errors: Floats,
    ar: Sequence[float],
    suspects: Suspects,
    terms: Ints,
    estimates: Floats,
    retrial: bool,
    depth: int | None = None,
) -> Judgement:
    """Errors and estimates are in standard units. Without `retrial`, every suspect is left out.

    `depth` limits the predecessors in the filter that is returned.
    """
    tick, group = design.dataset.tick, design.dataset.group
    spikes = np.zeros(design.n, dtype=bool)
    shrinkage = 1 - (len(estimates) + design.groups) / design.n  # of residuals, by fitting
    effects = suspects.effects(design, terms, estimates)
    holes, volatility = first_holes(gross(design, errors), suspects), None
    wrong = np.zeros(design.n, dtype=bool)
    wrong[suspects.rows] = True
    signal = design.y - design.unweighted(errors)
    ranked = cutoffs.ranking(signal)
    for step in range(PASSES):
        filter_ = whitener(ar, tick, group, ~holes, DEPTH)
        innovations = filter_.apply(errors)
        centre, scale = _standards(design, innovations, ~wrong & ~spikes, volatility, shrinkage)
        sizes = np.abs(innovations - centre) / scale
        if step and design.ordered and design.family.robust and scale > TINY_SCALE:
            limit = 3 if volatility is None else 3 * volatility
            volatility = local_scales(np.minimum(sizes, limit), ~holes)
        scales = scale * (np.ones(design.n) if volatility is None else volatility)
        residual = (innovations - centre) / scales
        factor = cutoffs.overall(design, residual[~wrong])
        slack = cutoffs.by_row(signal, ranked, residual, ~wrong)
        if design.family.robust:
            spikes |= _spikes(
                design,
                residual * ~holes / (factor * slack),
                filter_.weights,
                bool(spikes.mean() > COMMON),
            )
        widened = float(CUTOFF * factor)
        cutoff = design.limit(widened) * slack
        at = suspects.rows
        refuted = suspects.refuted(residual, effects / scales[at], filter_.sd, cutoff)
        if retrial and step:
            wrong[at] = refuted
        holes = wrong | spikes | (np.abs(residual) > cutoff)

    if len(ar) and (holes & ~(known := wrong | spikes)).any():
        direct = (whitener(ar, tick, group, ~known, DEPTH).apply(errors) - centre) / scales
        holes &= ~_shock_runs(holes & ~known, known, residual, direct)
    filter_ = whitener(ar, tick, group, ~holes, depth)
    innovations = filter_.apply(errors)
    centre, scale = _standards(design, innovations, ~holes, volatility, shrinkage)
    residual = (innovations - centre) / (scale if volatility is None else scale * volatility)

    verdict = np.full(design.n, KEPT)
    verdict[np.abs(residual) > cutoff] = SHOCK if len(ar) else OUTLIER
    verdict[spikes | (holes & (verdict == SHOCK))] = OUTLIER
    verdict[suspects.rows] = EPISODE
    verdict[wrong] = LEVERAGE
    return Judgement(verdict, residual, scale, volatility, filter_, widened, at[~refuted])


def _spikes(design: Design, residuals: Floats, weights: Floats, common: bool) -> Bools:
    """The readings that the rows on both sides contradict, though one side alone may not.

    A bad reading leaves a residual of its own, and an opposite one in each row filtered on it.
    """
    spikes = np.zeros(design.n, dtype=bool)
    if not len(weights):
        return spikes
    after = residuals[1:] * (np.diff(design.time) == 1)
    score = np.abs(residuals[:-1] - weights[0] * after) / np.hypot(1, weights[0])
    rows = np.flatnonzero(score > TWO_SIDED[common])
    # A shock on this row or the next, or a spike beside it, may explain the same residuals better.
    rivals = [residuals[rows], after[rows], *(score.take(rows + k, mode="clip") for k in (-1, 1))]
    spikes[rows] = score[rows] >= np.abs(rivals).max(axis=0, initial=0)
    return spikes


def _standards(
    design: Design, innovations: Floats, usable: Bools, volatility: Floats | None, shrinkage: float
) -> tuple[float, float]:
    """The centre and the scale of the innovations."""
    rows = np.flatnonzero(usable & ~design.wild if usable.any() else ~usable)
    rows = rows[scattered(len(rows), cutoffs.SAMPLE_ROWS)]
    centre = np.median(innovations[rows]) if design.family.robust else innovations[rows].mean()
    deviations = (innovations[rows] - centre) / (1 if volatility is None else volatility[rows])
    scale = design.family.scale(deviations)
    return float(centre), max(float(scale) / max(shrinkage, 0.25), TINY_SCALE)


def _shock_runs(outlying: Bools, wrong: Bools, across: Floats, direct: Floats) -> Bools:
    """The runs of outlying rows that shocks explain more cheaply than bad readings do.

    `across` are residuals with the runs as holes, and `direct` with them as predecessors. An
    explanation's cost is a fixed amount for each outlier that it needs, plus the squared residual
    of the row after the run.
    """
    follows = np.append(False, outlying[:-1])
    starts = outlying & ~follows
    rows = np.flatnonzero(outlying | (follows & ~wrong))
    run, most = np.cumsum(starts[rows]) - 1, CUTOFF**2
    readings = np.where(starts[rows], most, RUN_COST)
    readings = np.where(outlying[rows], readings, np.minimum(np.square(across[rows]), most))
    cheaper = np.bincount(run, np.minimum(np.square(direct[rows]), most) - readings) < 0
    shocks = np.zeros(len(outlying), dtype=bool)
    shocks[rows] = cheaper[run] & outlying[rows]
    return shocks
