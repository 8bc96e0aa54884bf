"""MM regression (Yohai 1987): a 50% breakdown S-estimate, then a 95% efficient bisquare step.

Every function takes z, shape (n, p + 1): the design, intercept included, with the response last,
in columns of comparable size. `usable` rows are the only ones fitted; all get residuals.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.linear import gram
from rss_cli.stats.robust.location import MAD_TO_SD, mad
from rss_cli.stats.rows import chunks, scattered

S_TUNING = 1.54764  # bisquare constant for a 50% breakdown scale, consistent at the normal
M_TUNING = 4.685061  # bisquare constant for 95% Gaussian efficiency
TINY_SCALE = 1e-6  # of the response's own spread: at this floor the fit is exact
STARTS = 150
MOST_SEARCHED = 120  # columns: with more, no random subset of rows is free of outliers anyway
FINALISTS = 3
SEARCH_ROWS = 400  # at least; starts are ranked on this many rows
REFINE_ROWS = 2000  # at least; the S-estimate is refined on this many
MAX_STEPS = 200
MONOTONE_STEPS = 6  # each divides the pull of an outlier by several
# On this many rows, a step of fewer scales leaves the weighted Gram matrix as good as new.
LONG, SETTLED = 10_000, 0.1


class RobustFit(NamedTuple):
    coefficients: Floats
    residuals: Floats
    scale: float
    converged: bool

    @property
    def exact(self) -> bool:
        return self.scale <= TINY_SCALE


def fit_mm(z: Floats, usable: Bools | None = None, tolerance: float = 1e-3) -> RobustFit:
    """Search for the S-estimate on a sample, then take the efficient step on all rows.

    Iteration stops when a step moves the fitted values by less than `tolerance` scales.
    """
    usable = np.ones(len(z), dtype=bool) if usable is None else usable
    rows, p = np.flatnonzero(usable), z.shape[1] - 1
    sample = z[rows[scattered(len(rows), max(REFINE_ROWS, 20 * p))]]
    if p > MOST_SEARCHED:
        return refit_mm(z, fit_monotone(z, usable).coefficients, usable, tolerance)
    finalists = _search(sample[scattered(len(sample), max(SEARCH_ROWS, 10 * p))])
    finalists, scales = _descend(sample, finalists, steps=4)
    (best,), (scale,) = _descend(sample, finalists[[scales.argmin()]], MAX_STEPS, 10 * tolerance)
    rare = np.flatnonzero((sample[:, :-1] == 0).mean(axis=0) > 0.5)
    if len(rare):
        rejected = np.abs(z @ np.append(-best, 1)) > 3 * scale
        best = rescue_rare(z, best, rare, rejected & usable, usable)
    return refit_mm(z, best, usable, tolerance)


def refit_mm(z: Floats, start: Floats, usable: Bools, tolerance: float = 1e-3) -> RobustFit:
    """The efficient step from a high-breakdown start, holding the M-scale of its residuals."""
    coefficients, residuals = start, z @ np.append(-start, 1)
    scale = float(m_scale(residuals[None, usable], len(start), tolerance=tolerance)[0])
    moved = np.inf
    for _ in range(MAX_STEPS):
        weights = _weights(residuals / (M_TUNING * scale)) * usable
        moments = z.T @ (weights * residuals)
        if len(z) < LONG or moved > SETTLED:
            products = gram.weighted_gram(z, weights)[:-1, :-1]
        step = gram.solve(products, moments[:-1])
        coefficients = coefficients + step
        residuals = z @ np.append(-coefficients, 1)
        moved = np.sqrt(max(step @ moments[:-1], 0) / (weights.sum() or 1)) / scale
        if moved <= tolerance:
            return RobustFit(coefficients, residuals, scale, True)
    return RobustFit(coefficients, residuals, scale, False)


def fit_squares(z: Floats, usable: Bools) -> RobustFit:
    """Least squares in the same form, for when a robust fit is not wanted or not possible."""
    products = gram.weighted_gram(z, usable)
    coefficients = gram.solve(products[:-1, :-1], products[:-1, -1])
    residuals = z @ np.append(-coefficients, 1)
    variance = residuals[usable] @ residuals[usable] / max(usable.sum() - len(coefficients), 1)
    return RobustFit(coefficients, residuals, max(float(np.sqrt(variance)), TINY_SCALE), True)


def fit_monotone(z: Floats, usable: Bools) -> RobustFit:
    """A few steps towards Huber's M-estimate, from least squares.

    Outlying responses cannot move it far, but unlike an MM-estimate it never gives up on a row.
    So it is the start to take when rows that were rejected may now fit. It has no defence against
    far-out predictors.
    """
    rows = np.flatnonzero(usable)
    sample = z[rows[scattered(len(rows), max(10 * REFINE_ROWS, 20 * z.shape[1]))]]
    weights = np.ones(len(sample))
    for _ in range(MONOTONE_STEPS):
        products = gram.weighted_gram(sample, weights)
        coefficients = gram.solve(products[:-1, :-1], products[:-1, -1])
        sizes = np.abs(sample @ np.append(-coefficients, 1))
        scale = max(float(np.median(sizes)), TINY_SCALE)
        weights = scale / np.maximum(sizes, scale)
    return RobustFit(coefficients, z @ np.append(-coefficients, 1), MAD_TO_SD * scale, True)


def rescue_rare(
    z: Floats, coefficients: Floats, rare: Ints, rejected: Bools, usable: Bools
) -> Floats:
    """Refit by least absolute deviations each `rare` column whose own rows are mostly rejected.

    Rejecting every row of a rare level hardly changes a robust scale, so nothing else would bring
    its coefficient to them, and they would pass for outliers.
    """
    lost = _squares(z, rare, rejected)
    coefficients = coefficients.copy()
    for column in rare[lost > _squares(z, rare, usable) / 2]:
        rows = z[(z[:, column] != 0) & usable]
        shifts = rows @ np.append(-coefficients, 1) / rows[:, column]
        order = np.argsort(shifts)
        weight = np.cumsum(np.abs(rows[order, column]))
        coefficients[column] += shifts[order[np.searchsorted(weight, weight[-1] / 2)]]
    return coefficients


def _squares(z: Floats, columns: Ints, rows: Bools) -> Floats:
    parts = (np.square(z[part][:, columns]).T @ rows[part] for part in chunks(*z.shape))
    return sum(parts, np.zeros(len(columns)))


def m_scale(residuals: Floats, p: int, tolerance: float = 1e-3) -> Floats:
    """For each row of residuals, the s that solves sum rho(r / s) = (n - p) / 2."""
    scales = np.maximum(mad(residuals.T), TINY_SCALE)
    squares = np.square(residuals / S_TUNING)
    for _ in range(MAX_STEPS):
        previous, scales = scales, _scale_step(squares, scales, p)
        if np.all(np.abs(scales - previous) <= tolerance * scales):
            break
    return scales


def _scale_step(squares: Floats, scales: Floats, p: int) -> Floats:
    """One Newton step in log s, limited to a factor of e."""
    n = squares.shape[1]
    inside = np.maximum(1 - squares / np.square(scales)[:, None], 0)
    second = inside * inside
    third = np.einsum("ij,ij->i", second, inside)
    slope = 6 * (second.sum(axis=1) - third) + 1e-12
    step = np.clip((n - third - max(n - p, 1) / 2) / slope, -1, 1)
    return np.maximum(scales * np.exp(step), TINY_SCALE)


def _weights(scaled: Floats) -> Floats:
    return np.square(np.maximum(1 - scaled * scaled, 0))


def _search(z: Floats) -> Floats:
    """The most promising of many starts, after one refining step each."""
    n, p = len(z), z.shape[1] - 1
    draws = np.random.default_rng(0).random((STARTS, n))
    picked = z[np.argpartition(draws, min(p, n - 1), axis=1)[:, :p]]
    # With many columns no random subset is clean, so the central half of the rows starts too.
    size = np.square(z - np.median(z, axis=0)).sum(axis=1)
    central = z[size <= np.median(size)]
    products = np.concatenate([picked.transpose(0, 2, 1) @ picked, [central.T @ central]])
    # A subset that lacks a level is singular; the ridge in `solve` leaves that level at zero.
    starts = gram.solve(products[:, :-1, :-1], products[:, :-1, -1])
    spread = mad(z[:, -1:] - z[:, :-1] @ starts.T)
    starts, scales = _descend(z, starts[np.argsort(spread, kind="stable")[: STARTS // 5]], steps=1)
    return starts[np.argsort(scales, kind="stable")[:FINALISTS]]


def _descend(
    z: Floats, starts: Floats, steps: int, tolerance: float = 1e-2
) -> tuple[Floats, Floats]:
    """Lower the M-scale of each start by reweighted least squares; return fits and scales."""
    x, y, p = z[:, :-1], z[:, -1], z.shape[1] - 1
    residuals = y - starts @ x.T
    scales = m_scale(residuals, p, tolerance)
    for _ in range(steps):
        weights = _weights(residuals / (S_TUNING * scales[:, None]))
        moments = (weights * residuals) @ x
        step = gram.solve((x.T * weights[:, None, :]) @ x, moments)
        starts = starts + step
        residuals = y - starts @ x.T
        scales = _scale_step(np.square(residuals / S_TUNING), scales, p)
        if np.all((step * moments).sum(axis=1) <= np.square(tolerance * scales) * len(z) / 2):
            break
    return starts, scales
