"""Stepwise search over overlapping bundles of columns, each with a price of its own."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.stats.search.oga import first_least
from rss_cli.threads import each

# On columns of unit length, by their bytes: above the rounding error of their products. It also
# keeps a column that the model nearly spans from gaining much.
RIDGES = {4: 2e-5, 8: 1e-8}
SUMMED_ROWS = 2000  # in the columns' own precision
DISCOUNT = 0.4  # about what is left of a gain when a column correlated 0.6 works against it
RIVALRY = 0.3  # of a price: about 2 for each column, which is what it gains by chance twice over
_PROGRESS = 1e-3  # a move must lower the criterion by more than rounding error can


def best_bundles(
    z: Floats, dof: int, bundles: Sequence[Ints], prices: Floats, owner: Ints, most: int
) -> list[int]:
    """A local minimum of dof * log(RSS) + the prices, under additions, removals and exchanges.

    `z` has the response last. A model has the columns of all its bundles, and at most `most`
    bundles of one owner.
    """
    # Two bundles may pay only together, so the start is what enters one by one at a discount.
    search = _Search(z, dof, bundles, DISCOUNT * prices, owner, 1)
    model: list[int] = []
    while len(moved := search.best_from(model)[0]) > len(model):
        model = moved
    search.prices, search.most = prices, most
    value, unmoved = np.inf, 0
    # First only add. Then take each bundle out in turn, and see whether another does better.
    while unmoved <= len(model):
        base = model if not unmoved else model[: unmoved - 1] + model[unmoved:]
        moved, reached = search.best_from(base)
        if reached < value - _PROGRESS:
            model, value, unmoved = moved, reached, 0
        else:
            unmoved += 1
    for member in list(model):
        others = [k for k in model if k != member]
        model = [*others, search.best_rival(others, member)]
    return model


class _Search:
    def __init__(
        self,
        z: Floats,
        dof: int,
        bundles: Sequence[Ints],
        prices: Floats,
        owner: Ints,
        most: int,
    ) -> None:
        parts = np.array_split(z, -(-len(z) // SUMMED_ROWS))
        gram = np.sum(each(lambda part: part.T @ part, parts), axis=0, dtype=float)
        self.ridge = RIDGES[z.itemsize]
        length = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
        self.gram = gram / length / length[:, None] + self.ridge * np.eye(len(gram))
        self.bundles, self.prices, self.owner = bundles, prices, owner
        self.dof, self.most = dof, most
        self.member = np.zeros((len(bundles), len(gram)))
        for k, bundle in enumerate(bundles):
            self.member[k, bundle] = 1
        self.sizes = self.member.sum(axis=1)
        self.covers = self.member @ self.member.T == self.sizes  # [a, b]: a has all of b's columns
        self.batches = []  # bundles of one size are solved together
        for size in np.unique(self.sizes):
            which = np.flatnonzero(self.sizes == size)
            index = np.array([bundles[k] for k in which.tolist()])
            self.batches.append((which, index, self.gram[index[:, :, None], index[:, None]]))

    def best_from(self, base: list[int]) -> tuple[list[int], float]:
        """This model or one with a bundle more, in place of any that it covers; and its value."""
        own, values = self._values(base)
        best = int(first_least(values, _PROGRESS))
        if values[best] >= own - _PROGRESS:
            return base, own
        return [k for k in base if not self.covers[best, k]] + [best], float(values[best])

    def best_rival(self, base: list[int], member: int) -> int:
        """The member, or a bundle of an owner not in the model that should take its place.

        Prices guard against finding an effect where there is none. Between two bundles that each
        pay theirs there is an effect either way, so the better fit counts for more.
        """
        own, values = self._values(base)
        rivals = (values < own) & ~np.isin(self.owner, self.owner[[*base, member]])
        values -= (1 - RIVALRY) * self.prices
        best = int(np.where(rivals, values, np.inf).argmin())
        wins = rivals[best] and self.prices[member] and values[best] < values[member] - _PROGRESS
        return best if wins else member

    def _values(self, base: list[int]) -> tuple[float, Floats]:
        """Of this model, and of it with each bundle added."""
        inside = self.member[base].any(axis=0)
        columns = np.flatnonzero(inside)
        root = np.linalg.cholesky(self.gram[np.ix_(columns, columns)])
        explained = self.gram[:, columns] @ np.linalg.inv(root).T
        left = (self.gram[:, -1] - explained @ explained[-1]) * ~inside
        gains = np.empty(len(self.bundles))
        for which, index, blocks in self.batches:
            part = explained[index]
            spare = blocks - part @ part.mT + self.ridge * np.eye(index.shape[1])
            gains[which] = np.vecdot(np.linalg.solve(spare, left[index, None])[..., 0], left[index])
        covered, spent = self.covers[:, base], self.prices[base].sum()
        dof = max(self.dof - len(columns), 1)
        own = self._value(left[-1], len(columns)) + spent
        values = self._value(left[-1] - gains, len(columns) + self.member @ ~inside)
        values += spent + self.prices - covered @ self.prices[base]
        siblings = (self.owner[:, None] == self.owner[base]) & ~covered
        values[(siblings.sum(axis=1) >= self.most) | (3 * self.sizes > dof)] = np.inf
        return float(own), values

    def _value(self, rss: Floats, columns: Floats | int) -> Floats:
        """About dof * log(RSS), but a short series gains nothing by using up its rows."""
        variance = np.maximum(rss, 100 * self.ridge) / np.maximum(self.dof - columns, 1)
        return self.dof * np.log(variance) + columns
