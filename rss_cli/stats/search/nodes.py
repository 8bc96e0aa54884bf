"""The nodes of the exact search, and a lower bound on what dropping their columns costs.

A node has decided some variables and leaves f columns free. With all of those in the model, let b
be their coefficients and C their block of the inverse Gram matrix. Dropping a set T raises the RSS
by b_T' (C_TT)^-1 b_T. For any diagonal M such that N = M - C is positive semidefinite, and any
vector w, that is at least

    sum over j in T of (b + Nw)_j^2 / M_j  -  w'Nw.

This is the dual of the perspective relaxation. It gives each column a price that does not depend
on the others, so sorting the prices bounds every model size at once. Every w gives a true bound,
so w is only nudged towards the best one at each node, starting from its parent's.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.linear.gram import DEPENDENT, eliminate
from rss_cli.stats.search.problems import Problems

_NUDGES = 2
_DAMPING = 0.6  # each entry of w moves as if the others stood still, which overshoots
_SHRINKAGE = 1e-6  # a diagonal entry of C that falls by this factor has lost six of its digits


class Prices(NamedTuple):
    base: Floats  # (nodes,) dropping columns leaves an RSS of at least this plus their prices
    price: Floats  # (nodes, f) equal within a variable
    weight: Floats  # (nodes, f) the size of each coefficient in the relaxed solution


@dataclass(frozen=True)
class Nodes:
    """A batch of nodes with the same number of free columns."""

    problem: Ints  # (nodes,)
    kept: Bools  # (nodes, variables) decided to be in the model
    rss: Floats  # (nodes,) of the kept and the free columns together
    owner: Ints  # (nodes, f) each free column's variable
    slope: Floats  # (nodes, f) b
    dual: Floats  # (nodes, f) w
    inverse: Floats  # (nodes, f, f) C
    least: Floats  # (nodes, f) once its diagonal is below this, C has to be fitted afresh

    @staticmethod
    def fit(problems: Problems, which: Ints, kept: Bools, free: Bools) -> Nodes:
        """Nodes from their Gram matrices, given the variables that are kept and free."""
        role = (kept + 2 * free)[:, problems.owner]
        d, f = role.shape[1], int((role[0] == 2).sum())
        order = np.argsort(role, axis=1, stable=True)
        factor = problems.gather(which, order, np.sort(role, axis=1) > 0)
        empty = np.einsum("nii->ni", factor)[:, d - f : d] <= DEPENDENT
        eliminate(factor, d)
        upper = np.triu(factor[:, d - f : d, d - f : d])
        pivot = np.einsum("nii->ni", upper)
        # An aliased column gets a ridge, so that C exists. The RSS is lowered by what that can
        # add to a fit whose standardised coefficients are under 30.
        aliased = (pivot == 0) & ~empty
        pivot[empty], pivot[aliased] = 1, DEPENDENT**0.5
        root = np.linalg.inv(upper).astype(float, copy=False)
        return Nodes(
            problem=which,
            kept=kept,
            rss=factor[:, d, d] - 30**2 * DEPENDENT * aliased.any(axis=1),
            owner=problems.owner[order[:, d - f :]],
            slope=_times(root, factor[:, d - f : d, d]),
            dual=np.zeros((len(which), f)),
            inverse=root @ root.mT,
            least=_SHRINKAGE * np.vecdot(root, root),
        )

    def refresh(self, problems: Problems) -> int:
        """Refit, in place, the nodes that cancellation has spoilt. Returns how many."""
        stale = np.flatnonzero((np.einsum("nii->ni", self.inverse) < self.least).any(axis=1))
        if len(stale):
            free = np.zeros((len(stale), self.kept.shape[1]), dtype=bool)
            np.put_along_axis(free, self.owner[stale], True, axis=1)
            fresh = Nodes.fit(problems, self.problem[stale], self.kept[stale], free)
            for name, field in vars(self).items():
                field[stale] = getattr(fresh, name)
        return len(stale)

    def __len__(self) -> int:
        return len(self.problem)

    @property
    def free(self) -> int:
        return self.owner.shape[1]

    def take(self, index: Ints | Bools) -> Nodes:
        return Nodes(*(field[index] for field in vars(self).values()))

    @staticmethod
    def join(batches: list[Nodes]) -> Nodes:
        if len(batches) == 1:
            return batches[0]
        fields = zip(*(vars(batch).values() for batch in batches), strict=True)
        return Nodes(*map(np.concatenate, fields))

    def prices(self, worth: Floats, widths: Ints) -> Prices:
        """Improve w in place, and bound. `worth` is the RSS that one column's penalty equals."""
        diagonal = np.einsum("nii->ni", self.inverse).copy()
        unit = diagonal**-0.5
        # With R the correlations of C, R^2 is at most the diagonal matrix of its absolute row
        # sums, and square roots keep that order.
        square = (self.inverse / diagonal[:, None]) @ self.inverse
        ratio = 1.001 * np.sqrt(_times(np.abs(square, out=square), unit) * unit)
        major, w = ratio * diagonal, self.dual
        for _ in range(_NUDGES):
            alone = self.slope - _times(self.inverse, w) + diagonal * w
            price = self._pooled(alone**2 / major, widths)
            dropped = (np.sqrt(worth[:, None] / (price + 1e-300)) - 1) / (ratio - 1)
            w += _DAMPING * (np.minimum(np.maximum(dropped, 0), 1) * alone / diagonal - w)
        moved = _times(self.inverse, w)
        shift = major * w - moved
        return Prices(
            base=self.rss - np.vecdot(w, shift),
            price=self._pooled((self.slope + shift) ** 2 / major, widths),
            weight=np.abs(self.slope - moved),
        )

    def _pooled(self, values: Floats, widths: Ints) -> Floats:
        """Each column's value replaced by its variable's mean."""
        if widths.max() == 1:
            return values
        cell = self.owner + len(widths) * np.arange(len(self))[:, None]
        return np.bincount(cell.ravel(), values.ravel())[cell] / widths[self.owner]

    def children(self, parent: Ints, variable: Ints, keep: Bools) -> Iterator[Nodes]:
        """Each parent with a variable kept or dropped, in batches by the columns left free."""
        nodes = self.take(parent)
        nodes.kept[np.arange(len(nodes)), variable] = keep
        own = nodes.owner == variable[:, None]
        while True:
            nodes = nodes._without(own.argmax(axis=1), keep)
            own = nodes.owner == variable[:, None]
            more = own.any(axis=1)
            if not more.any():
                yield nodes
                return
            if not more.all():
                yield nodes.take(~more)
                nodes, variable, keep, own = nodes.take(more), variable[more], keep[more], own[more]

    def _without(self, column: Ints, keep: Bools) -> Nodes:
        """Decide one column, and move the last one to its place. This overwrites the batch."""
        at = np.arange(len(self)), column
        link = self.inverse[at]
        spoilt = link[at] < self.least[at]
        self.least[spoilt] = np.inf
        share = 1 / np.where(keep | spoilt, np.inf, link[at])
        slope = self.slope[at]
        for vector in (link, self.owner, self.slope, self.dual, self.least):
            vector[at] = vector[:, -1]
        self.inverse[at] = self.inverse[:, -1]
        self.inverse[at[0], :, column] = self.inverse[:, :, -1]
        link = link[:, :-1]
        inverse = np.einsum("ni,nj->nij", link, -share[:, None] * link)
        inverse += self.inverse[:, :-1, :-1]
        return Nodes(
            self.problem,
            self.kept,
            self.rss + share * slope**2,
            self.owner[:, :-1],
            self.slope[:, :-1] - (share * slope)[:, None] * link,
            self.dual[:, :-1].copy(),
            inverse,
            self.least[:, :-1],
        )


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[:, :, None])[:, :, 0]
