"""Orthogonal greedy screening of wide data, on many row samples at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.linear.gram import DEPENDENT

_BASIS_CELLS = 30_000_000  # samples are followed together while their bases fit in this


@dataclass(frozen=True)
class Screening:
    order: Ints  # (samples, steps) unforced variables, in order of entry
    rss: Floats  # (samples, steps + 1) before the first step and after each


def screen(z: Floats, samples: Bools, owner: Ints, forced: Bools, steps: int) -> Screening:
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
    parts = [slice(start, start + size) for start in range(0, len(samples), size)]
    paths = [_follow(z, x, weight[part], samples[part], widths, forced, steps) for part in parts]
    return Screening(*map(np.concatenate, zip(*paths, strict=True)))


def _follow(
    z: Floats, x: Floats, weight: Floats, samples: Bools, widths: Ints, forced: Bools, steps: int
) -> tuple[Ints, Floats]:
    starts = np.cumsum(widths) - widths
    fits = _Residuals(z[:, -1], samples)
    for column in np.flatnonzero(np.repeat(forced, widths)):
        fits.enter(z[:, column])
    batch = np.arange(len(samples))
    order = np.empty((len(samples), steps), dtype=np.int64)
    rss = [fits.rss()]
    for step in range(steps):
        unit = fits.residual / np.sqrt(np.where(rss[-1] > 0, rss[-1], 1))[:, None]
        score = unit.astype(np.float32) @ x
        score *= score
        score *= weight
        if widths.max() > 1:
            score = np.add.reduceat(score, starts, axis=1) / widths
        score[:, forced] = -1
        score[batch[:, None], order[:, :step]] = -1
        order[:, step] = entering = score.argmax(axis=1)
        for offset in range(widths[entering].max()):
            # A narrower variable repeats its last column, which adds nothing.
            fits.enter(z[:, starts[entering] + np.minimum(offset, widths[entering] - 1)].T)
        rss.append(fits.rss())
    return order, np.stack(rss, axis=1)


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

    def __init__(self, y: Floats, samples: Bools) -> None:
        self.samples = samples
        self.residual = self._centred(y)
        self.basis = np.empty((len(samples), 8, len(y)))
        self.size = 0

    def _centred(self, values: Floats) -> Floats:
        mean = (values * self.samples).sum(axis=1) / self.samples.sum(axis=1)
        return (values - mean[:, None]) * self.samples

    def rss(self) -> Floats:
        return np.vecdot(self.residual, self.residual)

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
