"""One pass of score tests on the residuals: which variables might have a shape, and at what lags.

The scores are rough and the bar is low. They only decide what the search looks at, and so keep
straight data fast.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from rss_cli.arrays import Floats, Ints
from rss_cli.method.matrix import RowTransform
from rss_cli.method.shapes.forms import HARMONICS
from rss_cli.method.shapes.history import Grid, averaged
from rss_cli.method.shapes.menu import WORTHWHILE, Menu
from rss_cli.read.cells.dates import DAY
from rss_cli.stats.linear import gram
from rss_cli.stats.rows import chunks

# The chance that a straight variable is searched all the same, and the most that are expected.
CHANCE, BY_CHANCE = 0.1, 1.0
CLIP = 4.0  # robust deviations of a term
MOST_APART = 200  # terms; with more, taking them apart costs more than the rest of the screen
BLOCKS = 64  # whose sums give the variance of a score


class Scores(NamedTuple):
    """By term."""

    strength: Floats  # its largest squared score, over the bar that it must pass
    by_lag: Floats  # (lags from 1, terms) squared scores


class Fitted(NamedTuple):
    """The working model, on the transformed rows that it was fitted to."""

    rows: Ints
    adjustments: Floats
    response: Floats
    residuals: Floats


def scores(
    menu: Menu, x: Floats, fit: Fitted, transform: RowTransform, grid: Grid, multipliers: Floats
) -> Scores:
    """`x` is in standard units. `multipliers`, (k, rows), are what a term might interact with."""
    n, width = x.shape
    residuals = np.zeros(n)
    residuals[fit.rows] = fit.residuals
    # A sum of residuals times earlier values is a sum of values times later residuals.
    laid = np.zeros(len(grid.time) + menu.max_lag + 1, dtype=np.float32)
    laid[grid.place] = residuals
    later = np.array([laid[grid.place + lag] for lag in range(menu.max_lag + 1)])
    smooth = np.array([averaged(laid[::-1], m)[::-1][grid.place + m.delay] for m in menu.smooth])
    joint = (multipliers * transform.transposed(residuals)).astype(np.float32)
    spread = np.sqrt(np.vecdot(later, later) / n)[:, None] + 1e-30

    x = np.clip(x, -CLIP, CLIP, dtype=np.float32)
    x -= x.mean(axis=0)
    apart = _apart(x) if menu.max_lag and 1 < width <= min(n / 10, MOST_APART) else None

    patterns = np.zeros((n, fit.adjustments.shape[1]), dtype=np.float32)
    patterns[fit.rows] = fit.adjustments
    inverse = np.linalg.inv(gram.steadied((patterns.T @ patterns).astype(float))).astype(np.float32)

    def transformed(columns: Floats) -> Floats:
        """A lagged trend or cycle is one still, so they are taken out before any lag."""
        columns = transform.columns(columns - columns.mean(axis=0))
        return columns - patterns @ (inverse @ (patterns.T @ columns)) if len(inverse) else columns

    response = np.zeros(n, dtype=np.float32)
    response[fit.rows] = fit.response
    response -= patterns @ (inverse @ (response @ patterns))
    best, by_lag = np.zeros(width), np.zeros((menu.max_lag, width))
    for part in chunks(width, n // 10):
        z = x[:, part]
        white = [transformed(z)] + ([] if apart is None else [transformed(x @ apart[:, part])])
        found = []
        for form in (np.abs(z), np.clip(z, -1, 1)) if menu.curves else ():
            bent = transformed(form)
            bent -= white[0] * (_dot(bent, white[0]) / _dot(white[0], white[0]))
            # The response is tried too, as a column in the model may be imitating this curve.
            found.append(
                np.square(response @ bent) / _dot(bent, bent) / (np.mean(response**2) + 1e-30)
            )
            white.append(bent)
        points = np.max([np.square(later @ w / spread) / _dot(w, w) for w in white], axis=0)
        found += [_by_blocks(smooth, w) for w in white[:3] if len(smooth)]
        found += [_by_blocks(joint, z)] if len(joint) else []
        best[part], by_lag[:, part] = np.vstack([points, *found]).max(axis=0), points[1:]
    tests = (1.5 + 2 * menu.curves) * (len(later) + len(smooth) / 2) + len(joint)
    bar = special.chdtri(1, min(CHANCE, BY_CHANCE / width) / tests) + WORTHWHILE * n / 2
    return Scores(best / bar, by_lag)


def daily_waves(menu: Menu, clock: Ints | None) -> list[Floats]:
    if not menu.daily_details or clock is None:
        return []
    angles = np.outer(HARMONICS[0], 2 * np.pi * (clock % DAY / DAY))
    return [*np.sin(angles), *np.cos(angles)]


def _apart(x: Floats) -> Floats:
    """Combines the columns into what the others leave of each.

    Two correlated columns with opposite effects hide each other, and show only so.
    """
    products = (x.T @ x).astype(float)
    inverse = np.linalg.inv(products + np.diag(1e-3 * products.diagonal() + 1e-9))
    return (inverse / inverse.diagonal()).astype(np.float32)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->j", a, b) + 1e-30


def _by_blocks(series: Floats, columns: Floats) -> Floats:
    """Squared scores of (k, n) series with (n, p) columns, where both are autocorrelated."""
    count = min(BLOCKS, len(columns) // 3)
    size = len(columns) // count
    left = series[:, : count * size].reshape(-1, count, size).transpose(1, 0, 2)
    sums = left @ columns[: count * size].reshape(count, size, -1)
    return count * np.square(sums.mean(axis=0)) / (sums.var(axis=0, ddof=1) + 1e-30)
