"""One pass of score tests on the residuals: which variables might have a shape, and at what lags.

The scores are rough and the bar is low. They only decide what the search looks at, and so keep
straight data fast.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from rss_cli.arrays import Floats, Ints
from rss_cli.method.matrix import RowTransform
from rss_cli.method.shapes.forms import HARMONICS
from rss_cli.method.shapes.history import Grid, averaged
from rss_cli.method.shapes.menu import Menu
from rss_cli.read.cells.dates import DAY
from rss_cli.stats.rows import chunks

CHANCE = 0.15  # that a straight variable is searched all the same
CLIP = 4.0  # robust deviations of a term
BLOCKS = 64  # whose sums give the variance of a score


@dataclass(frozen=True)
class Scores:
    """By term."""

    strength: Floats  # its largest squared score, over the bar that it must pass
    by_lag: Floats  # (lags from 1, terms) squared scores


def scores(
    menu: Menu,
    x: Floats,
    residuals: Floats,
    transform: RowTransform,
    grid: Grid,
    multipliers: Floats,
) -> Scores:
    """`x` is in standard units. `residuals` are transformed, and 0 on rows that are not fitted.

    `multipliers`, (k, rows), are what a term might interact with.
    """
    n, width = x.shape
    # A sum of residuals times earlier values is a sum of values times later residuals.
    laid = np.zeros(len(grid.time) + menu.max_lag + 1, dtype=np.float32)
    laid[grid.place] = residuals
    later = np.array([laid[grid.place + lag] for lag in range(menu.max_lag + 1)])
    smooth = [averaged(laid[::-1], each)[::-1][grid.place + each.delay] for each in menu.smooth]
    joint = (multipliers * transform.transposed(residuals)).astype(np.float32)
    spread = np.sqrt(np.vecdot(later, later) / n)[:, None] + 1e-30

    best, by_lag = np.zeros(width), np.zeros((menu.max_lag, width))
    for part in chunks(width, n // 10):
        z = np.clip(x[:, part], -CLIP, CLIP).astype(np.float32)
        forms = [z, np.abs(z), np.clip(z, -1, 1)] if menu.curves else [z]
        white = [transform.columns(form) for form in forms]
        for k in range(1, len(white)):  # only what a straight effect cannot imitate
            white[k] -= white[0] * (_dot(white[k], white[0]) / _dot(white[0], white[0]))
        points = np.max([np.square(later @ w / spread) / _dot(w, w) for w in white], axis=0)
        others = [_by_blocks(np.array(smooth), w) for w in white[:2] if smooth]
        others += [_by_blocks(joint, z - z.mean(axis=0))] if len(joint) else []
        best[part], by_lag[:, part] = np.vstack([points, *others]).max(axis=0), points[1:]
    tests = (1 + 2 * menu.curves) * (len(later) + len(smooth) / 2) + len(joint)
    return Scores(best / special.chdtri(1, CHANCE / tests), by_lag)


def daily_waves(menu: Menu, clock: Ints | None) -> list[Floats]:
    if not menu.daily_details or clock is None:
        return []
    angles = np.outer(HARMONICS[0], 2 * np.pi * (clock % DAY / DAY))
    return [*np.sin(angles), *np.cos(angles)]


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->j", a, b) + 1e-30


def _by_blocks(series: Floats, columns: Floats) -> Floats:
    """Squared scores of (k, n) series with (n, p) columns, where both are autocorrelated."""
    count = min(BLOCKS, len(columns) // 3)
    size = len(columns) // count
    left = series[:, : count * size].reshape(-1, count, size).transpose(1, 0, 2)
    sums = left @ columns[: count * size].reshape(count, size, -1)
    return count * np.square(sums.mean(axis=0)) / (sums.var(axis=0, ddof=1) + 1e-30)
