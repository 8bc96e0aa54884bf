"""The Durbin-Watson test against positive autocorrelation, for series with gaps and groups.

Only rows one tick apart are differenced, and the statistic is rescaled by (n - 1) / pairs, so that
2 still means no autocorrelation. Without gaps all is as in Durbin and Watson (1950, 1971).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.linear import gram
from rss_cli.stats.linear.levels import remove_levels
from rss_cli.stats.rows import stretches

STILL = 1e-12  # a variance: in series of two rows the statistic cannot vary, and shows nothing
EXACT_BELOW = 100  # rows
TRACE_ROWS = 10_000  # the design shifts the null mean by O(1 / n); a sample measures that enough


class NullDistribution(NamedTuple):
    """Of e'Ae / e'e, where e are residuals of normal noise and e'Ae sums squared differences."""

    adjacent: Bools  # (n - 1,) each row and the next are one tick apart
    mean: float
    variance: float
    eigenvalues: Floats | None  # of A on the residual space, in small samples

    def test(self, residuals: Floats) -> tuple[float, float]:
        """The statistic and its p-value."""
        steps = np.diff(residuals)[self.adjacent]
        ratio = float(steps @ steps / (residuals @ residuals))
        if self.eigenvalues is None:
            p_value = float(special.ndtr((ratio - self.mean) / np.sqrt(self.variance)))
        else:
            p_value = _negative_probability(self.eigenvalues - ratio)
        return ratio * len(self.adjacent) / len(steps), p_value


def null_distribution(x: Floats, rows: Ints, time: Ints, group: Ints) -> NullDistribution:
    """For a regression on these rows of x and a level per group."""
    n, adjacent = len(rows), np.diff(time[rows]) == 1
    sample = np.arange(n)[stretches(n, TRACE_ROWS)]
    linked = np.diff(time[rows[sample]]) == 1
    design = x[rows[sample]]
    remove_levels(design, np.ones(len(design)), group[rows[sample]])
    basis = gram.orthonormal(design)
    levels = np.flatnonzero(np.bincount(group[rows]))
    dof = max(n - basis.shape[1] - len(levels), 1)

    bent = _laplacian(basis, linked)
    inner = basis.T @ bent
    degrees = np.append(adjacent, False).astype(int) + np.append(False, adjacent)
    trace = degrees.sum() - np.trace(inner)
    square_trace = degrees @ (degrees + 1) - 2 * np.square(bent).sum() + np.square(inner).sum()
    variance = max(2 * (square_trace - trace**2 / dof) / (dof * (dof + 2)), STILL)
    eigenvalues = None
    if n < EXACT_BELOW:
        fitted = np.column_stack([basis, group[rows, None] == levels])
        free = np.linalg.svd(fitted)[0][:, n - dof :]
        eigenvalues = np.linalg.eigvalsh(free.T @ _laplacian(free, adjacent))
    return NullDistribution(adjacent, trace / dof, variance, eigenvalues)


def autocorrelations(residuals: Floats, time: Ints, lags: int) -> Floats:
    """At lags 1 to `lags`, each over the pairs that are that many ticks apart."""
    place = np.append(0, np.cumsum(np.minimum(np.diff(time), lags + 1)))
    grid, present = np.zeros((2, place[-1] + 1))
    grid[place], present[place] = residuals, 1
    covariances = [
        grid[lag:] @ grid[:-lag] / (present[lag:] @ present[:-lag] + lag)
        for lag in range(1, lags + 1)
    ]
    return np.clip(np.array(covariances) / np.mean(np.square(residuals)), -1, 1)


def _laplacian(columns: Floats, adjacent: Bools) -> Floats:
    """A @ columns."""
    steps = np.diff(columns, axis=0) * adjacent[:, None]
    return -np.diff(steps, axis=0, prepend=0, append=0)


def _negative_probability(weights: Floats) -> float:
    """P(sum of weights times squared standard normals <= 0), by Imhof's integral over log u."""
    step = 0.05
    scaled = np.exp(np.arange(-36, 36, step))[:, None] * weights
    angle = np.arctan(scaled).sum(axis=1) / 2
    decay = np.exp(-np.log1p(scaled * scaled).sum(axis=1) / 4)
    return float(np.clip(0.5 - step * np.sin(angle) @ decay / np.pi, 0, 1))
