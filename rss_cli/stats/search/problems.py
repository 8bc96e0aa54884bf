"""A batch of subset problems given as Gram matrices, and the best models found for each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.linear.gram import eliminate
from rss_cli.stats.rows import chunks

# Fits that leave less than this share of the response's are all equally exact.
EXACT = 1e-12
# Per row and per place in the variable order: above rounding error, below any real difference.
_TIE = 1e-11


class Subsets(NamedTuple):
    """Each problem's best models, best first. Places beyond the number of models are infinite."""

    chosen: Bools  # (problems, top, variables), forced ones included
    value: Floats  # (problems, top) the criterion
    exact: Bools  # (problems,) proved optimal


def _orthonormalise(grams: Floats, own: slice) -> None:
    """Change the basis of some columns, in place. The aliased ones among them become zero."""
    upper = grams[:, own, own].copy()
    eliminate(upper, upper.shape[1])
    pivot = np.einsum("mii->mi", upper)
    live = pivot > 0
    pivot[~live] = 1
    change = np.linalg.inv(np.triu(upper)) * live[:, None]
    grams[:, :, own] = grams[:, :, own] @ change
    grams[:, own] = change.mT @ grams[:, own]


class Problems:
    """Gram matrices scaled to unit diagonal, with the forced variables projected out.

    What remains are the free variables, numbered from 0, each a run of orthonormal columns.
    A model is a mask over them. `best` and `value` hold each problem's `top` models so far.
    """

    def __init__(
        self,
        grams: Floats,
        rows: Ints | Floats,
        owner: Ints,
        forced: Bools,
        penalty: Floats,
        max_size: int | None,
        top: int = 1,
    ) -> None:
        count, held = len(grams), int(forced[owner].sum())
        order = np.append(np.lexsort((owner, ~forced[owner])), len(owner))
        squares = np.einsum("mii->mi", grams)[:, order]
        scale = 1 / np.sqrt(np.where(squares > 0, squares, np.inf))
        scaled = grams.take(order, 1).take(order, 2) * scale[:, :, None] * scale[:, None, :]
        if held:
            eliminate(scaled, held)
        self.grams: Floats = scaled[:, held:, held:]
        self.rows = np.asarray(rows, dtype=float)
        self.forced = forced
        self.widths: Ints = np.bincount(owner, minlength=len(forced))[~forced]
        self.starts: Ints = np.cumsum(self.widths) - self.widths
        self.owner: Ints = np.repeat(np.arange(len(self.widths)), self.widths)
        for start, width in zip(self.starts, self.widths, strict=True):
            if width > 1:
                _orthonormalise(self.grams, slice(start, start + width))
        self.max_size = len(self.widths) if max_size is None else max_size
        self.penalty: Floats = np.broadcast_to(penalty, (count, len(order)))[:, held:].copy()
        self.penalty[:, np.sort(self.widths)[::-1][: self.max_size].sum() + 1 :] = np.inf
        self._offset = self.rows * np.log(np.maximum(squares[:, -1], 1e-300) / self.rows)
        self.best: Bools = np.zeros((count, top, len(self.widths)), dtype=bool)
        self.value: Floats = np.full((count, top), np.inf)

    def criterion(self, which: Ints, rss: Floats, columns: Ints) -> Floats:
        """The criterion, less a constant, of models of the problems `which` (broadcast)."""
        return self.rows[which] * np.log(np.maximum(rss, EXACT)) + self.penalty[which, columns]

    def gather(self, which: Ints, columns: Ints, used: Bools) -> Floats:
        """Gram matrices of these columns and the response. `eliminate` will skip unused ones."""
        index = np.column_stack([columns, np.full(len(which), len(self.owner))])
        grams = self.grams[which[:, None, None], index[:, :, None], index[:, None]]
        grams[:, :-1][~used] = 0
        return grams

    def evaluate(self, which: Ints, models: Bools) -> Floats:
        """Each model's criterion, fitted afresh from its Gram matrix."""
        used = models[:, self.owner]
        columns = used.sum(axis=1)
        most = int(columns.max(initial=0))
        index = np.argsort(~used, axis=1, stable=True)[:, :most]
        used = np.arange(most) < columns[:, None]
        rss = np.empty(len(which))
        for part in chunks(len(which), (most + 1) ** 2):
            grams = self.gather(which[part], index[part], used[part])
            eliminate(grams, most)
            rss[part] = grams[:, -1, -1]
        value = self.criterion(which, rss, columns)
        return np.where(models.sum(axis=1) <= self.max_size, value, np.inf)

    def offer(self, which: Ints, models: Bools) -> None:
        """Merge models into their problems' lists. Ties go to the earlier variables."""
        top, variables = self.best.shape[1:]
        touched = np.flatnonzero(np.bincount(which))
        value = np.append(self.value[touched], self.evaluate(which, models))
        models = np.concatenate([*self.best[touched], models])
        which = np.append(np.repeat(touched, top), which)
        # Sorted by model, repeats are neighbours, and the finite one of them comes first.
        order = np.lexsort((value, *np.packbits(~models, axis=1).T[::-1], which))
        which, models, value = which[order], models[order], value[order]
        value[1:][(which[1:] == which[:-1]) & (models[1:] == models[:-1]).all(axis=1)] = np.inf
        lateness = _TIE * self.rows[which] * (models @ np.arange(1, variables + 1))
        order = np.lexsort((value + lateness, which))
        kept = order[np.searchsorted(which, touched)[:, None] + np.arange(top)]
        self.value[touched] = value[kept]
        self.best[touched] = models[kept] & np.isfinite(value[kept])[:, :, None]

    def offer_neighbours(self) -> None:
        """Fill the lists of runners-up with models one variable away from a listed one."""
        top, variables = self.best.shape[1:]
        for problem in range(len(self.best) if top > 1 and variables else 0):
            listed = 0
            while listed < (found := int(np.isfinite(self.value[problem]).sum())) and listed < top:
                models = self.best[problem, : min(found, 1 + 4 * top // variables), None]
                models = (models ^ np.eye(variables, dtype=bool)).reshape(-1, variables)
                self.offer(np.full(len(models), problem), models)
                listed = found

    def result(self, exact: Bools) -> Subsets:
        chosen = np.ones((*self.value.shape, len(self.forced)), dtype=bool)
        chosen[:, :, ~self.forced] = self.best
        return Subsets(chosen, self.value + self._offset[:, None], exact)
