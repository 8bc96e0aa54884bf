"""How large a residual makes an outlier. The cut-off widens where large ones are no fault."""

from __future__ import annotations

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.design import Design
from rss_cli.stats.robust.location import mad
from rss_cli.stats.rows import scattered

CUTOFF = 4.5  # local robust scales: normal errors pass it once in 150,000 rows
MANY = 0.05  # of the rows beyond the cut-off, before their tails are looked at
FEWEST_DOF = 10  # scales of shorter series are mostly shrunk to the common one
# Errors of over so many scales gather among such a share of the fits if they are three times as
# common there, and would be so by no more than this chance.
LARGE, EXTREMES, GATHERED = 3.0, (0.1, 0.02), 1e-3
BIN_ROWS, MOST_BINS = 50, 10  # of similar fits, for a scale of their own
SAMPLE_ROWS = 20_000  # fix a scale to 1%


def overall(design: Design, residuals: Floats) -> float:
    """The factor for every row. A scale from few rows may be too small, as Student's t allows."""
    rows_a_scale = design.n / (1 if design.weights is None else design.groups)
    quantile = special.stdtrit(max(rows_a_scale, FEWEST_DOF), special.ndtr(CUTOFF))
    return _tail_factor(residuals) * float(quantile) / CUTOFF


def by_row(signal: Floats, ranked: Ints, residuals: Floats, sound: Bools) -> Floats:
    """A further factor for each row, from its fitted value. `ranked` is `ranking(signal)`."""
    spread = _spread(signal, ranked[sound[ranked]], residuals)
    return np.maximum(_slack(signal, ranked, residuals), spread)


def ranking(signal: Floats) -> Ints:
    """A sample of the rows, by rising fitted value."""
    rows = np.arange(len(signal))[scattered(len(signal), SAMPLE_ROWS)]
    return rows[np.argsort(signal[rows])]


def _spread(signal: Floats, ranked: Ints, residuals: Floats) -> Floats:
    """The residuals' scale among rows with a similar fit, where it is clearly above 1."""
    count = min(len(ranked) // BIN_ROWS, MOST_BINS)
    if count < 2:
        return np.ones(len(signal))
    bins = ranked[: len(ranked) // count * count].reshape(count, -1)
    scales = mad(residuals[bins].T)
    scales[scales < 1 + 3.5 / bins.shape[1] ** 0.5] = 1  # three standard errors of a MAD
    if scales.max() == 1:
        return np.ones(len(signal))
    return scales[np.searchsorted(signal[bins[1:, 0]], signal, side="right")]


def _slack(signal: Floats, rows: Ints, residuals: Floats) -> Floats:
    """How much to widen each row's cut-offs where the fit is extreme and the response more so.

    Faults have no reason to prefer the rows with the most extreme fit. If large errors gather
    there, as in a heat wave, the model falls short and the rows are right. A response that is less
    extreme than its fit gets no slack, since that is what a faulty predictor looks like.
    """
    slack = np.ones(len(signal))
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
    sizes, factor = np.abs(residuals[scattered(len(residuals), SAMPLE_ROWS)]) / CUTOFF, 1.0
    while (beyond := np.count_nonzero(sizes > factor)) > MANY * len(sizes):
        inner, first, second = np.histogram(sizes, factor * np.array([0.5, 1, 2, 4]))[0]
        if not (first <= 1.5 * inner and first >= beyond / 4 and second >= beyond / 8):
            break
        factor *= 2
    return factor
