"""Greedy subset searches on a batch of Gram matrices. `subsets.best_subsets` gives the inputs."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.linear.gram import DEPENDENT, eliminate
from rss_cli.stats.search.oga import PROGRESS, first_least, follow, oga_steps
from rss_cli.stats.search.problems import Problems, Subsets


def stepwise_subsets(
    grams: Floats,
    rows: Ints | Floats,
    owner: Ints,
    forced: Bools,
    penalty: Floats,
    *,
    max_size: int | None = None,
    top: int = 1,
) -> Subsets:
    """From the empty model, add, drop or exchange a variable while that lowers the criterion."""
    problems = Problems(grams, rows, owner, forced, penalty, max_size, top)
    descend(problems)
    return problems.result(np.zeros(len(grams), dtype=bool))


def oga_subsets(
    grams: Floats,
    rows: Ints | Floats,
    owner: Ints,
    forced: Bools,
    penalty: Floats,
    *,
    max_size: int | None = None,
    top: int = 1,
) -> Subsets:
    """Ing and Lai (2011): orthogonal greedy path, cut at the least criterion, then trimmed.

    Unlike theirs, the path starts with the empty model.
    """
    problems = Problems(grams, rows, owner, forced, penalty, max_size, top)
    widths, everyone = problems.widths, np.arange(len(grams))
    steps = min(oga_steps(int(problems.rows.max()), len(widths)), problems.max_size)
    path = follow(_Fits(problems), widths, np.zeros(len(widths), dtype=bool), steps)
    columns = np.cumsum(np.pad(widths[path.order], ((0, 0), (1, 0))), axis=1)
    value = problems.criterion(everyone[:, None], path.rss, columns)
    length = first_least(value)
    best, least = np.zeros((len(grams), len(widths)), dtype=bool), value[everyone, length]
    best[everyone[:, None], path.order] = np.arange(steps) < length[:, None]
    # Trim: a variable stays only if the model as cut is worse without it.
    which, variable = np.nonzero(best)
    without = best[which]
    without[np.arange(len(which)), variable] = False
    trimmed = best.copy()
    trimmed[which, variable] = problems.evaluate(which, without) > least[which]
    problems.offer(everyone, trimmed)
    problems.offer_neighbours()
    return problems.result(np.zeros(len(grams), dtype=bool))


def descend(problems: Problems) -> None:
    """Offer each problem the model at which stepwise search stops."""
    fits, which = _Fits(problems), np.arange(len(problems.grams))
    reached = np.full(len(which), np.inf)
    while len(which) and len(problems.widths):
        # Judged by the refitted value, so that rounding error cannot make a cycle.
        value = fits.value(which)
        moved = value < reached[which]
        which, value = which[moved], value[moved]
        reached[which] = value
        toggled = fits.toggled(which)
        variable = first_least(toggled)
        better = toggled.min(axis=1) < value - PROGRESS
        fits.toggle(which[better], variable[better])
        if not better.all():
            stuck = which[~better]
            exchanged, leaving, entering = fits.exchange(stuck)
            helps = exchanged < value[~better] - PROGRESS
            fits.toggle(stuck[helps], leaving[helps])
            fits.toggle(stuck[helps], entering[helps])
            which = np.append(which[better], stuck[helps])
    problems.offer(np.arange(len(problems.grams)), fits.models)
    problems.offer_neighbours()


class _Fits:
    """One model per problem, held as its Gram matrix swept on the model's columns.

    The swept block is minus the inverse Gram matrix, the last column holds the coefficients,
    and the corner is the RSS. The other columns hold what the model leaves of them.
    """

    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.swept = problems.grams.copy()
        self.models = np.zeros((len(self.swept), len(problems.widths)), dtype=bool)

    def rss(self) -> Floats:
        return self.swept[:, -1, -1].copy()

    def scores(self) -> Floats:
        return self.swept[:, :-1, -1] ** 2

    def add(self, variable: Ints) -> None:
        self.toggle(np.arange(len(variable)), variable)

    def value(self, which: Ints) -> Floats:
        columns = self.models[which] @ self.problems.widths
        return self.problems.criterion(which, self.swept[which, -1, -1], columns)

    def toggled(self, which: Ints) -> Floats:
        """The criterion after adding or dropping each variable."""
        problems, models = self.problems, self.models[which]
        sign, first = 1 - 2 * models, problems.starts
        # The RSS changes by g' G^-1 g: G is the variable's block, g its part of the last column.
        pivot = sign * self.swept[which[:, None], first, first]
        cross = self.swept[which[:, None], first, -1]
        change = cross**2 / np.where(pivot > DEPENDENT, pivot, np.inf)
        for variable in np.flatnonzero(problems.widths > 1):
            index = np.append(first[variable] + np.arange(problems.widths[variable]), -1)
            block = sign[:, variable, None, None] * self.swept[np.ix_(which, index, index)]
            block[:, -1, -1] = 0
            eliminate(block, len(index) - 1)
            change[:, variable] = -block[:, -1, -1]
        rss = self.swept[which, -1, -1:] - sign * change
        columns = (models @ problems.widths)[:, None] + sign * problems.widths
        allowed = models | (models.sum(axis=1) < problems.max_size)[:, None]
        return np.where(allowed, problems.criterion(which[:, None], rss, columns), np.inf)

    def exchange(self, which: Ints) -> tuple[Floats, Ints, Ints]:
        """The best exchange of one-column variables: its criterion, who leaves and who enters."""
        problems, models = self.problems, self.models[which]
        first, batch = problems.starts, np.arange(len(which))
        pivot = self.swept[which[:, None], first, first]
        cross = self.swept[which[:, None], first, -1]
        single = problems.widths == 1
        members = models & single & (pivot < -DEPENDENT)
        inside = np.argsort(~members, axis=1, kind="stable")[:, : members.sum(axis=1).max() + 1]
        at = batch[:, None], inside
        # Dropping a member gives back slope^2 / inverse of the RSS, and changes by `link` what
        # each outsider can explain. Axes are (problem, member, outsider).
        link = self.swept[which[:, None, None], first[inside][:, :, None], first]
        inverse, slope = np.where(members[at], -pivot[at], 1)[:, :, None], cross[at][:, :, None]
        left = pivot[:, None] + link**2 / inverse
        allowed = members[at][:, :, None] & (single & ~models)[:, None] & (left > DEPENDENT)
        gain = (cross[:, None] + link * slope / inverse) ** 2 / np.where(allowed, left, np.inf)
        change = np.where(allowed, slope**2 / inverse - gain, np.inf).reshape(len(which), -1)
        leaving, entering = np.divmod(change.argmin(axis=1), len(first))
        rss = self.swept[which, -1, -1] + change.min(axis=1)
        value = problems.criterion(which, rss, models @ problems.widths)
        return value, inside[batch, leaving], entering

    def toggle(self, which: Ints, variable: Ints) -> None:
        """Add or drop one variable in each of the problems `which`."""
        self.models[which, variable] ^= True
        widths = self.problems.widths[variable]
        for width in set(widths.tolist()):
            who, whose = which[widths == width], variable[widths == width]
            self._sweep(who, self.problems.starts[whose], width, self.models[who, whose])

    def _sweep(self, who: Ints, first: Ints, width: int, entering: Bools) -> None:
        """The variable's own rows are swept column by column, and then the rest in one product."""
        columns, batch = first[:, None] + np.arange(width), np.arange(len(who))
        own = self.swept[who[:, None], columns]
        rows, scaled = np.empty_like(own), np.empty_like(own)
        for k, column in enumerate(columns.T):
            rows[:, k] = row = own[:, k].copy()
            pivot = row[batch, column]
            # An aliased column is not swept in, and so is not swept out.
            live = np.where(entering, pivot, -pivot) > DEPENDENT
            scaled[:, k] = row / np.where(live, pivot, np.inf)[:, None]
            link = row[batch[:, None], columns]
            own -= link[:, :, None] * scaled[:, k, None]
            size, column = np.abs(pivot[live, None]), column[live]
            own[live, k], own[live, :, column] = row[live] / size, link[live] / size
            own[live, k, column] = -1 / pivot[live]
        self.swept[who] -= rows.mT @ scaled
        self.swept[who[:, None], columns] = self.swept[who[:, None], :, columns] = own
