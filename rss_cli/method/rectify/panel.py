"""How the series of a panel differ, and what they share."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.matrix import Matrix
from rss_cli.stats.linear.levels import remove_shared
from rss_cli.stats.robust.location import MAD_TO_SD, group_medians
from rss_cli.stats.robust.mm import fit_monotone

LEAST_LENGTH = 5  # rows in a typical series, to tell its scale
CLIP = 3.0  # scales
CLEAR = 3.0  # standard errors
ROUNDS = 3
LARGE = 100.0  # a ratio of variances that leaves dates a say only on what all series share


def series_scales(errors: Floats, group: Ints, sound: Bools) -> Floats | None:
    """Each series' error scale, relative to a typical one; None unless they clearly differ.

    The logarithms are shrunk together by as much as their sampling error explains.
    """
    counts = np.bincount(group, sound)
    if len(counts) < 2 or np.median(counts) < LEAST_LENGTH:
        return None
    sizes = np.abs(errors)
    limits = CLIP * MAD_TO_SD * group_medians(sizes, group)
    means = np.bincount(group, sound * np.minimum(sizes, limits[group])) / np.maximum(counts, 1)
    known = (means > 0) & (counts > 2)
    if known.sum() < 2:
        return None
    logs = np.log(means, where=known, out=np.zeros(len(means)))
    logs = (logs - logs[known].mean()) * known
    noise = 0.7 / np.maximum(counts - 1, 1)  # the variance of such a logarithm, for normal errors
    dof = known.sum() - 1
    if np.sum(logs**2 / noise) < dof + CLEAR * np.sqrt(2 * dof):
        return None
    real = max(np.sum(logs**2) / dof - noise[known].mean(), 0)
    return np.exp(logs * real / (real + noise))


def alike(scales: Floats | None) -> bool:
    """Whether the series are of one order of size, so that one shock can move them all alike.

    Others are not filtered for shared shocks. Their tests still count evidence by date.
    """
    return scales is None or bool(scales.max() < 10 * scales.min())


def shared_variance(matrix: Matrix, date: Ints, kept: Bools) -> float:
    """The variance of the shocks that the rows of a date share, over that of their own.

    It is 0 unless a one-way analysis of variance by date is clear about it. Slopes are first fitted
    as if it were large, or a column that moves with those shocks would hide them.
    """
    z, date, ratio = matrix.z[kept], date[kept], LARGE
    for _ in range(ROUNDS):
        within = z.copy()
        remove_shared(within, date, ratio)
        slopes = fit_monotone(within, np.ones(len(z), dtype=bool)).coefficients
        if not (ratio := _variance_ratio(z @ np.append(-slopes, 1), date)):
            break
    return ratio


def _variance_ratio(residuals: Floats, date: Ints) -> float:
    residuals = residuals - residuals.mean()
    counts, sums = np.bincount(date), np.bincount(date, residuals)
    dates, n = np.count_nonzero(counts), len(date)
    if dates < 3 or n < 1.5 * dates:
        return 0.0
    between = float(np.sum(sums**2 / np.maximum(counts, 1)))
    own = max(residuals @ residuals - between, 1e-6 * between, 1e-300)
    ratio = between / (dates - 1) / (own / (n - dates))
    if np.log(max(ratio, 1)) < CLEAR * np.sqrt(2 / (dates - 1) + 2 / (n - dates)):
        return 0.0
    return float((ratio - 1) * dates / n)
