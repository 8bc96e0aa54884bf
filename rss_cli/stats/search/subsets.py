"""Exact best-subset search: branch and bound on the criterion, batched over nodes and problems."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.search.greedy import descend
from rss_cli.stats.search.nodes import Nodes, Prices
from rss_cli.stats.search.problems import EXACT, Problems, Subsets

DEFAULT_BUDGET = 100_000  # nodes: a few seconds
_NODE_WIDTH = 32  # a node with more free columns counts as several, by the size of its matrix
_BATCH = 2**20  # matrix entries expanded at once, which bounds the memory
_SLACK = 1e-3  # of the criterion: far above rounding error, so that ties are all looked at
_CROWD = 16  # a problem with this many nodes in a batch is worth looking for a better model in


def best_subsets(
    grams: Floats,
    rows: Ints | Floats,
    owner: Ints,
    forced: Bools,
    penalty: Floats,
    *,
    max_size: int | None = None,
    budget: int | None = DEFAULT_BUDGET,
    top: int = 1,
) -> Subsets:
    """The `top` models of least rows * log(RSS / rows) + penalty[columns], for each Gram matrix.

    `grams` is (problems, d + 1, d + 1), with the response last and the intercept projected out.
    `owner` gives each column's variable, whose columns enter together. `penalty` has one row, or
    one per problem, and never falls as columns are added. `max_size` counts unforced variables.
    The problems share `budget` nodes. Once those are spent, each follows only its few most
    promising nodes to the end, and is not `exact` if it had others.
    """
    problems = Problems(grams, rows, owner, forced, penalty, max_size, top)
    descend(problems)
    if not len(problems.owner):
        return problems.result(np.ones(len(grams), dtype=bool))
    search = _Search(problems, np.inf if budget is None else budget)
    search.run()
    return problems.result(search.exact)


class _Search:
    def __init__(self, problems: Problems, budget: float) -> None:
        count, width = len(problems.grams), len(problems.owner)
        self.problems, self.budget, self.spent = problems, budget, 0.0
        self.exact = np.ones(count, dtype=bool)
        # Past the budget: as many nodes a problem as half of it again takes from root to leaf.
        self.beam = np.floor(budget / 2 / count / sum(map(_work, range(1, width + 1))))
        self._set_limits()

    def _set_limits(self) -> None:
        """For each number of columns, the RSS that a model must be under to join the list."""
        problems = self.problems
        target = np.minimum(problems.value[:, -1:], 1e300) + _SLACK
        limit = np.exp(np.minimum((target - problems.penalty) / problems.rows[:, None], 1))
        size = np.maximum(problems.best[:, 0] @ problems.widths, 1)
        everyone = np.arange(len(limit))
        self.worth = limit[everyone, size - 1] - limit[everyone, size]
        self.limit = np.where(limit < EXACT, -np.inf, limit)

    def run(self) -> None:
        """Breadth first, the most free columns first; depth first over halves of a large batch."""
        count = len(self.exact)
        free = np.ones((count, len(self.problems.widths)), dtype=bool)
        roots = Nodes.fit(self.problems, np.arange(count), ~free, free)
        stack = [defaultdict(list, {roots.free: [roots]})]
        while stack:
            waiting = stack.pop()
            nodes = Nodes.join(waiting.pop(max(waiting)))
            halves = []
            if len(nodes) > 1 and nodes.inverse.size > _BATCH:
                halves = np.array_split(np.argsort(nodes.problem, stable=True), 2)[::-1]
            else:
                for children in self._expand(nodes):
                    waiting[children.free].append(children)
            stack += [waiting] if waiting else []
            stack += [defaultdict(list, {nodes.free: [nodes.take(half)]}) for half in halves]

    def _expand(self, nodes: Nodes) -> Iterator[Nodes]:
        """Bound the nodes, offer the models that they point to, and branch."""
        problems = self.problems
        if not nodes.free:
            self._offer(nodes.problem, nodes.kept)
            return
        refitted = nodes.refresh(problems)
        self.spent += len(nodes) * _work(nodes.free) + 4 * refitted * _work(len(problems.owner))
        prices = nodes.prices(self.worth[nodes.problem], problems.widths)
        room, can_keep, can_drop = self._options(nodes, prices)
        alive = np.all(can_drop | can_keep, axis=1)
        settled = alive & ~(can_drop & can_keep).any(axis=1)  # only one model can remain
        alive &= ~settled

        tried, crowded = settled, np.bincount(nodes.problem)[nodes.problem] >= _CROWD
        if crowded.any() or self.spent > self.budget:
            place = _places(nodes.problem, np.where(alive, room, -np.inf))
            tried = settled | (alive & crowded & (place == 0))
            if self.spent > self.budget:
                self.exact[nodes.problem[alive & (place >= self.beam)]] = False
                alive &= place < self.beam
        if tried.any():
            models = nodes.kept[tried]
            wanted = ~can_drop | (can_keep & (prices.price > self.worth[nodes.problem, None]))
            models[np.arange(len(models))[:, None], nodes.owner[tried]] = wanted[tried]
            self._offer(nodes.problem[tried], models)

        at = np.arange(len(nodes)), prices.weight.argmax(axis=1)
        parent, drop = np.nonzero(np.column_stack([can_keep[at], can_drop[at]]) & alive[:, None])
        if len(parent):
            yield from nodes.children(parent, nodes.owner[at][parent], drop == 0)

    def _options(self, nodes: Nodes, prices: Prices) -> tuple[Floats, Bools, Bools]:
        """How far each node's bound is under the limit; what a better model may keep and drop."""
        # room[k] is that distance when the k cheapest columns are dropped.
        ranked = np.sort(prices.price, axis=1)
        rss = np.column_stack([prices.base, ranked]).cumsum(axis=1)
        columns = (nodes.kept @ self.problems.widths)[:, None] + np.arange(nodes.free, -1, -1)
        limit = self.limit[nodes.problem[:, None], columns]
        room = np.where(np.maximum(rss, nodes.rss[:, None]) < limit, limit - rss, -np.inf)
        # To drop a dearer column instead, or keep a cheaper one, takes the difference from it.
        can_drop = prices.price <= (ranked + room[:, 1:]).max(axis=1, keepdims=True)
        can_keep = prices.price >= (ranked - room[:, :-1]).min(axis=1, keepdims=True)
        can_keep &= (nodes.kept.sum(axis=1) < self.problems.max_size)[:, None]
        return room.max(axis=1), can_keep, can_drop

    def _offer(self, which: Ints, models: Bools) -> None:
        new = (models != self.problems.best[which, 0]).any(axis=1)
        if new.any():
            self.problems.offer(which[new], models[new])
            self._set_limits()


def _work(free: int) -> float:
    """What a node counts for in the budget."""
    return max(1, (free / _NODE_WIDTH) ** 2)


def _places(problem: Ints, merit: Floats) -> Ints:
    """Each node's place among those of its problem, from 0 for the greatest merit."""
    order = np.lexsort((-merit, problem))
    place = np.empty_like(order)
    place[order] = np.arange(len(order)) - np.searchsorted(problem[order], problem[order])
    return place
