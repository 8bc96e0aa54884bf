"""The RFCH estimator of location and scatter (Olive and Hawkins), and its distances."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from rss_cli.arrays import Floats, Ints
from rss_cli.stats.rows import chunks, scattered
from rss_cli.threads import each

CONCENTRATION_STEPS = 10
REWEIGHTINGS = 2
REWEIGHT_LEVEL = 0.975
SAMPLE_ROWS = 4000  # at least


class Ellipsoid(NamedTuple):
    centre: Floats
    sphering: Floats  # (x - centre) @ sphering has unit scatter
    log_determinant: float

    def squared_distances(self, x: Floats) -> Floats:
        sphered = (x - self.centre) @ self.sphering
        return np.einsum("ij,ij->i", sphered, sphered)


def robust_distances(rows_of: Callable[[Ints | slice], Floats], n: int, p: int) -> Floats:
    """The RFCH distance of each of n rows. On long data the ellipsoid is fitted to a sample."""
    ellipsoid = rfch(rows_of(scattered(n, max(SAMPLE_ROWS, 100 * p, n // 50))))
    squares = each(lambda rows: ellipsoid.squared_distances(rows_of(rows)), chunks(n, p))
    return np.sqrt(np.concatenate(squares))


def rfch(x: Floats) -> Ellipsoid:
    """Reweight the FCH estimate twice. x, shape (n, p), must be in columns of comparable spread."""
    estimate = fch(x)
    cutoff = special.chdtri(x.shape[1], 1 - REWEIGHT_LEVEL)
    for _ in range(REWEIGHTINGS):
        estimate = _consistent(_classical(x[estimate.squared_distances(x) <= cutoff]), x)
    return estimate


def fch(x: Floats) -> Ellipsoid:
    """The DGK attractor if it lies inside the median ball and is the tighter, else the ball's."""
    middle = np.median(x, axis=0)
    radii = np.square(x - middle).sum(axis=1)
    radius = np.median(radii)
    dgk, ball = _attractor(_classical(x), x), _attractor(_classical(x[radii <= radius]), x)
    inside = np.square(dgk.centre - middle).sum() <= radius
    return _consistent(dgk if inside and dgk.log_determinant <= ball.log_determinant else ball, x)


def _attractor(estimate: Ellipsoid, x: Floats) -> Ellipsoid:
    """Refit on the nearer half of the rows, repeatedly."""
    half = np.zeros(len(x), dtype=bool)
    for _ in range(CONCENTRATION_STEPS):
        distances = estimate.squared_distances(x)
        previous, half = half, distances <= np.median(distances)
        if np.array_equal(half, previous):
            break
        estimate = _classical(x[half])
    return estimate


def _classical(x: Floats) -> Ellipsoid:
    """Mean and covariance. Directions without spread get a little, so that distances exist."""
    centre = np.ones(len(x)) @ x / len(x)
    centred = x - centre
    variances, axes = np.linalg.eigh(centred.T @ centred / max(len(x) - 1, 1))
    variances = np.maximum(variances, max(1e-9, 1e-14 * variances[-1]))
    return Ellipsoid(centre, axes / np.sqrt(variances), float(np.log(variances).sum()))


def _consistent(estimate: Ellipsoid, x: Floats) -> Ellipsoid:
    """Rescale so that the median distance is that of a normal sample."""
    p = x.shape[1]
    factor = max(np.median(estimate.squared_distances(x)) / special.chdtri(p, 0.5), 1e-9)
    sphering = estimate.sphering / np.sqrt(factor)
    return Ellipsoid(estimate.centre, sphering, estimate.log_determinant + p * np.log(factor))
