"""The default method's verdict on each row, from the errors of a fit and their AR model.

A bad reading is a hole: later rows are filtered across it, so its neighbours are kept. A shock is
a real jump that the series carries forward: its row is not fitted, but it is the right
predecessor for the next.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.concentrate.leverage import Suspects
from rss_cli.method.design import Design
from rss_cli.method.patterns.recurring import FAR
from rss_cli.method.results import EPISODE, KEPT, LEVERAGE, OUTLIER, SHOCK
from rss_cli.stats.robust.location import mad
from rss_cli.stats.robust.mm import TINY_SCALE
from rss_cli.stats.rows import scattered
from rss_cli.stats.series.ar import Whitener, whitener
from rss_cli.stats.series.volatility import local_scales

CUTOFF = 4.5  # local robust scales
# Local robust scales, which normal errors pass once in 7,000 rows and once in 700. The second is
# used where spikes are so common that few of those flagged can be ordinary rows.
TWO_SIDED, COMMON = (3.8, 3.2), 0.025
MANY = 0.05  # of the rows beyond the cut-off, before their tails are looked at
FEWEST_DOF = 10  # scales of shorter series are mostly shrunk to the common one
# Errors of over so many scales gather among such a share of the fits if they are three times as
# common there, and would be so by no more than this chance.
LARGE, EXTREMES, GATHERED = 3.0, (0.1, 0.02), 1e-3
BIN_ROWS, MOST_BINS = 50, 10  # of similar fits, for a scale of their own
PASSES = 3
DEPTH = 2  # predecessors that suffice to tell an outlier
RUN_COST = 3.0  # in squared scales: the price of one more bad reading straight after another


@dataclass(frozen=True)
class Judgement:
    verdict: Ints
    residual: Floats  # in local scales
    scale: float
    volatility: Floats | None
    whitener: Whitener
    cutoff: float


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
    effects = suspects.effects(design, terms, estimates) if retrial else np.zeros(0)
    holes, volatility = first_holes(gross(design, errors), suspects), None
    wrong = np.zeros(design.n, dtype=bool)
    wrong[suspects.rows] = True
    # A scale from few rows may be too small, so the cut-offs are those of Student's t.
    rows_a_scale = design.n / (1 if design.weights is None else design.groups)
    doubt = special.stdtrit(max(rows_a_scale, FEWEST_DOF), special.ndtr(CUTOFF)) / CUTOFF
    signal = design.y - design.unweighted(errors)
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
        factor = _tail_factor(residual[~wrong]) * doubt
        slack = np.maximum(_slack(signal, residual), _spread(signal, residual, ~wrong))
        if design.family.robust:
            spikes |= _spikes(
                design,
                residual * ~holes / (factor * slack),
                filter_.weights,
                bool(spikes.mean() > COMMON),
            )
        widened = float(CUTOFF * factor)
        cutoff = design.limit(widened) * slack
        if retrial and step:
            at = suspects.rows
            wrong[at] = suspects.refuted(residual, effects / scales[at], filter_.sd, cutoff)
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
    return Judgement(verdict, residual, scale, volatility, filter_, widened)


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


def _spread(signal: Floats, residuals: Floats, sound: Bools) -> Floats:
    """The residuals' scale among rows with a similar fit, where it is clearly above 1."""
    rows = np.flatnonzero(sound)
    rows = rows[scattered(len(rows), 20_000)]
    count = min(len(rows) // BIN_ROWS, MOST_BINS)
    if count < 2:
        return np.ones(len(signal))
    bins = rows[np.argsort(signal[rows])][: len(rows) // count * count].reshape(count, -1)
    scales = mad(residuals[bins].T)
    scales[scales < 1 + 3.5 / bins.shape[1] ** 0.5] = 1  # three standard errors of a MAD
    if scales.max() == 1:
        return np.ones(len(signal))
    return scales[np.searchsorted(signal[bins[1:, 0]], signal, side="right")]


def _slack(signal: Floats, residuals: Floats) -> Floats:
    """How much to widen each row's cut-offs where the fit is extreme and the response more so.

    Faults have no reason to prefer the rows with the most extreme fit. If large errors gather
    there, as in a heat wave, the model falls short and the rows are right. A response that is less
    extreme than its fit gets no slack, since that is what a faulty predictor looks like.
    """
    rows = np.arange(len(signal))[scattered(len(signal), 20_000)]
    rows, slack = rows[np.argsort(signal[rows])], np.ones(len(signal))
    for side, ranked in ((-1, rows), (1, rows[::-1])):
        sizes = side * residuals[ranked]
        large = sizes > LARGE
        for share in EXTREMES:
            count = int(share * len(rows))
            there, elsewhere = int(large[:count].sum()), (large[count:].sum() + 1) / len(rows)
            gathered = there > 3 * elsewhere * count
            if gathered and special.bdtrc(there - 1, count, elsewhere) < GATHERED:
                beyond = (side * signal >= side * signal[ranked[count - 1]]) & (
                    side * residuals > 0
                )
                typical = np.median(sizes[:count][large[:count]])
                slack[beyond] = np.maximum(slack[beyond], 2 * typical / CUTOFF)
    return slack


def _tail_factor(residuals: Floats) -> float:
    """How much to widen the cut-offs for errors whose heavy tails are their nature.

    Such errors thin out gradually, octave after octave. Outliers lie together or beyond a gap.
    """
    sizes, factor = np.abs(residuals[scattered(len(residuals), 20_000)]) / CUTOFF, 1.0
    while (beyond := np.count_nonzero(sizes > factor)) > MANY * len(sizes):
        inner, first, second = np.histogram(sizes, factor * np.array([0.5, 1, 2, 4]))[0]
        if not (first <= 1.5 * inner and first >= beyond / 4 and second >= beyond / 8):
            break
        factor *= 2
    return factor


def _standards(
    design: Design, innovations: Floats, usable: Bools, volatility: Floats | None, shrinkage: float
) -> tuple[float, float]:
    """The centre and the scale of the innovations."""
    rows = np.flatnonzero(usable & ~design.wild if usable.any() else ~usable)
    rows = rows[scattered(len(rows), 20_000)]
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
