"""Orthogonal greedy screening of wide data, on many row samples at once."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.linear.gram import DEPENDENT
from rss_cli.stats.search.oga import Paths, follow

_BASIS_CELLS = 30_000_000  # samples are followed together while their bases fit in this


def screen(z: Floats, samples: Bools, owner: Ints, forced: Bools, steps: int) -> Paths:
    """On each sample of rows, enter the variable most correlated with the residual, and refit.

    `z` is (rows, columns + 1) with the response last, `samples` is (samples, rows) and `owner`
    is ascending. Every fit has an intercept and the forced variables. A variable of several
    columns is scored by their mean squared correlation. Residuals are zero outside their
    sample, so one single-precision product scores every column for every sample.
    """
    steps = min(steps, int((~forced).sum()))
    widths = np.bincount(owner, minlength=len(forced))
    x, weight = _standardise(z[:, :-1], samples)
    most_columns = widths[forced].sum() + np.sort(widths)[::-1][:steps].sum() + 1
    size = max(_BASIS_CELLS // (most_columns * len(z)), 1)
    paths = []
    for start in range(0, len(samples), size):
        part = slice(start, start + size)
        fits = _Residuals(z, x, weight[part], samples[part], widths)
        for column in np.flatnonzero(np.repeat(forced, widths)):
            fits.enter(z[:, column])
        paths.append(follow(fits, widths, forced, steps))
    return Paths(np.vstack([path.order for path in paths]), np.vstack([path.rss for path in paths]))


def _standardise(x: Floats, samples: Bools) -> tuple[np.ndarray, np.ndarray]:
    """The columns in single precision, and 1 / their sum of squares about each sample's mean."""
    scaled = np.empty(x.shape, dtype=np.float32)
    weight = np.empty((len(samples), x.shape[1]), dtype=np.float32)
    member, used = samples.astype(float), samples.any(axis=0)
    step = max(16, 2**17 // len(x))
    for start in range(0, x.shape[1], step):
        part = slice(start, start + step)
        block = x[:, part] - x[used, part].mean(axis=0)
        block[~used] = 0
        length = np.sqrt(np.einsum("ij,ij->j", block, block))
        scaled[:, part] = block = block / np.where(length > 0, length, 1)
        squares = member @ block**2 - (member @ block) ** 2 / member.sum(axis=1)[:, None]
        weight[:, part] = 1 / np.where(squares > DEPENDENT, squares, np.inf)
    return scaled, weight


class _Residuals:
    """Each sample's residual, with an orthonormal basis of the columns it has been fitted on."""

    def __init__(self, z: Floats, x: Floats, weight: Floats, samples: Bools, widths: Ints) -> None:
        self.z, self.x, self.weight, self.samples = z, x, weight, samples
        self.widths, self.starts = widths, np.cumsum(widths) - widths
        self.residual = self._centred(z[:, -1])
        self.basis = np.empty((len(samples), 8, len(z)))
        self.size = 0

    def _centred(self, values: Floats) -> Floats:
        mean = (values * self.samples).sum(axis=1) / self.samples.sum(axis=1)
        return (values - mean[:, None]) * self.samples

    def rss(self) -> Floats:
        return np.vecdot(self.residual, self.residual)

    def scores(self) -> Floats:
        rss = self.rss()
        unit = self.residual / np.sqrt(np.where(rss > 0, rss, 1))[:, None]
        score = unit.astype(np.float32) @ self.x
        score *= score
        score *= self.weight
        return score

    def add(self, variable: Ints) -> None:
        starts, widths = self.starts[variable], self.widths[variable]
        for offset in range(widths.max()):
            # A narrower variable repeats its last column, which adds nothing.
            self.enter(self.z[:, starts + np.minimum(offset, widths - 1)].T)

    def enter(self, column: Floats) -> None:
        # The second centring removes the rounding error that is all a constant column leaves.
        column = self._centred(self._centred(column))
        before = np.vecdot(column, column)
        basis = self.basis[:, : self.size]
        column -= ((basis @ column[:, :, None]).mT @ basis)[:, 0]
        after = np.vecdot(column, column)
        column /= np.sqrt(np.where(after > DEPENDENT * before, after, np.inf))[:, None]
        self.residual -= np.vecdot(column, self.residual)[:, None] * column
        if self.size == self.basis.shape[1]:
            self.basis = np.concatenate([self.basis, np.empty_like(self.basis)], axis=1)
        self.basis[:, self.size] = column
        self.size += 1
