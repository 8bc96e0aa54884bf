"""Frequent variables tested on all the clean rows, and the variables that could stand in."""

from __future__ import annotations

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.days import SHARE
from rss_cli.method.design import Design
from rss_cli.method.select.clean import Clean
from rss_cli.method.select.votes import Votes
from rss_cli.stats.linear import gram
from rss_cli.stats.linear.levels import remove_levels, remove_shared
from rss_cli.stats.linear.wald import EXACT_FIT, cautious_p_values
from rss_cli.stats.rows import scattered

NEAR_CORRELATION = 0.9  # variables this alike pool their votes
STAND_IN_SHARE = 0.8  # of a selected variable's contribution, that a substitute must recover
OWN_VARIATION = 0.25  # of a column's variance; with less, what series do not share may be noise
MOST_OUTSIDERS = 30  # unselected variables that get a p-value of their own


class Confirmer:
    """Fits of the clean rows on variables among those that the searches chose."""

    def __init__(
        self, design: Design, clean: Clean, frequency: Floats, straight_share: float
    ) -> None:
        self.design, self.clean, self.frequency = design, clean, frequency
        self.owner = design.dataset.owner
        self.y = np.ascontiguousarray(clean.z[:, -1])
        self.clusters = design.clusters(clean.rows)
        self.shares = np.full(len(frequency), straight_share)
        for shape in design.shapes:
            self.shares[design.index[shape.name]] = shape.share
        self._known: dict[tuple[int, ...], dict[int, float]] = {}

    def p_values(self, model: list[int]) -> dict[int, float]:
        """Of each variable in a model, its shape paid for. Of dependent ones the later gets 1."""
        if (key := tuple(model)) not in self._known:
            terms = self._terms(model)
            x, owner = self.clean.z[:, terms], self.owner[terms]
            found = cautious_p_values(x, self.y, owner, self.clean.dof, self.clusters)
            if self.clean.daily:  # either scale may show it, and both are paid for
                daily = self.daily_p_values(model)
                found = {v: min(p, daily[v] / SHARE) * (1 + SHARE) for v, p in found.items()}
            if self.clean.shared:
                found = self._by_date(found, x, terms)
            self._known[key] = {v: min(p / float(self.shares[v]), 1.0) for v, p in found.items()}
        return self._known[key]

    def daily_p_values(self, model: list[int]) -> dict[int, float]:
        assert self.clean.daily is not None
        (z, dof, rows), terms = self.clean.daily, self._terms(model)
        clusters = self.design.clusters(rows)
        return cautious_p_values(z[:, terms], z[:, -1], self.owner[terms], dof, clusters)

    def promising(self, level: float) -> list[int]:
        """The variables that go to the test whatever their votes.

        On half the rows a criterion charges too much for a shape's columns, which were paid for in
        the search. Nor do the halves see what shows only in daily means.
        """
        found = [self.design.index[shape.name] for shape in self.design.shapes]
        if self.clean.daily:
            daily = self.daily_p_values(list(range(len(self.frequency))))
            found += [variable for variable, p in daily.items() if p < level]
        return found

    def _by_date(self, found: dict[int, float], x: Floats, terms: Ints) -> dict[int, float]:
        """The p-values, raised to allow for the shocks that all series share.

        A column that moves with those shocks looks like a driver of them. If it really is one, a
        series responds when the column moves there and not elsewhere, so that is tested too. A
        column that is nearly the same in every series has only as many readings as dates.
        """
        design, rows, owner = self.design, self.clean.rows, self.owner[terms]
        date, raw = design.date[rows], design.x(design.terms, rows)[:, terms]
        remove_levels(raw, np.ones(len(raw)), design.dataset.group[rows])
        raw *= 1 if design.root_weights is None else design.root_weights[rows, None]
        total = np.square(raw).sum(axis=0)
        z = np.column_stack([x, self.y])
        for values in (raw, z):
            remove_shared(values, date, np.inf)
        own = np.square(raw).sum(axis=0) / (total + 1e-300)
        z[:, :-1] *= own > 1e-9
        dates = len(np.unique(date))
        within = cautious_p_values(
            z[:, :-1], z[:, -1], owner, self.clean.dof - dates, self.clusters
        )
        # The working model fitted every column and adjustment to the dates' few means.
        left = max(dates - 1 - (self.clean.absorbed - design.groups) - design.width // 2, 3)
        raised = {}
        for variable, p in found.items():
            width = int(np.sum(owner == variable))
            if own[owner == variable].mean() > OWN_VARIATION:
                raised[variable] = max(p, within[variable])
            else:
                f = special.chdtri(width, max(p, 1e-300)) / width * left / dates
                raised[variable] = float(special.fdtrc(width, left, f))
        return raised

    def ranked(self, variables: Bools) -> list[int]:
        """Forced first, then by frequency, then in file order."""
        order = np.lexsort((-self.frequency, ~self.design.forced))
        return order[variables[order]].tolist()

    def confirmed(self, candidates: Bools, level: float, most: int | None) -> Bools:
        """Remove the weakest candidate until each that is left passes, and at most `most` are."""
        model, forced = self.ranked(candidates), self.design.forced
        room = int(forced.sum()) + max(self.clean.dof // 3, 1)
        model = model[:room]
        while free := [variable for variable in model if not forced[variable]]:
            p_values = self.p_values(model)
            weakest = max(reversed(free), key=p_values.__getitem__)
            if p_values[weakest] < level and (most is None or len(free) <= most):
                break
            model.remove(weakest)
        selected = np.zeros(len(forced), dtype=bool)
        selected[model] = True
        return selected

    def each_p_value(self, selected: Bools) -> dict[int, float]:
        """Of the selected variables together, and of each frequent other one added to them."""
        model = self.ranked(selected)
        outsiders = self.ranked(~selected & (self.frequency > 0))[:MOST_OUTSIDERS]
        added = {variable: self.p_values([*model, variable])[variable] for variable in outsiders}
        return self.p_values(model) | added

    def pooled(self, votes: Votes, threshold: float) -> list[int]:
        """The leader of each set of near duplicates that passes the threshold only together."""
        single = np.bincount(self.owner)[votes.variables] == 1
        rate = self.frequency[votes.variables]
        places = np.flatnonzero(single & (rate > 0))
        places = places[np.argsort(-rate[places], kind="stable")][:200]
        terms = np.searchsorted(self.owner, votes.variables[places])
        x = self.clean.z[scattered(len(self.y), 5000)][:, terms]
        x = x / np.sqrt(np.einsum("ij,ij->j", x, x) + 1e-300)
        near = np.abs(x.T @ x) >= NEAR_CORRELATION
        passed, leaders = rate[places] >= threshold, []
        for index, alike in enumerate(near):
            if (
                not passed[alike].any()
                and votes.chosen[:, places[alike]].any(axis=1).mean() >= threshold
            ):
                passed[index] = True
                leaders.append(int(votes.variables[places[index]]))
        return leaders

    def substitutes(self, selected: Bools, level: float) -> dict[int, int]:
        """Each unselected variable that could replace a selected one, and which."""
        z, terms = self.clean.z, self.design.terms_of(selected)
        cross = z[:, np.append(terms, -1)].T @ z
        squares, total = np.einsum("ij,ij->j", z, z), cross[-1, -1]

        def left(fitted: Ints) -> tuple[Floats, Floats]:
            """With these of the selected terms fitted: everything's slopes, and products with y."""
            slopes = np.linalg.solve(gram.steadied(cross[fitted][:, terms[fitted]]), cross[fitted])
            return slopes, cross[-1] - cross[fitted, -1] @ slopes

        rss = max(left(np.arange(len(terms)))[1][-1], 0)
        variance = max(rss, EXACT_FIT * total, 1e-300) / max(self.clean.dof - len(terms), 1)
        widths = np.bincount(self.owner, minlength=len(selected))
        factors = {v: self._terms([v]) for v in np.flatnonzero(~selected & (widths > 1)).tolist()}
        own_grams = {v: (part := z[:, own]).T @ part for v, own in factors.items()}
        found: dict[int, tuple[float, int]] = {}
        for member in np.flatnonzero(selected):
            fitted = np.flatnonzero(self.owner[terms] != member)
            slopes, with_y = left(fitted)
            spare = squares - np.einsum("ij,ij->j", cross[fitted], slopes)
            by_term = np.square(with_y) / np.where(spare > 1e-9 * squares, spare, np.inf)
            gains = np.bincount(self.owner, by_term[:-1])
            for variable, own in factors.items():
                block = own_grams[variable] - cross[fitted][:, own].T @ slopes[:, own]
                block += 1e-9 * np.diag(squares[own])
                gains[variable] = gram.solve(block, with_y[own]) @ with_y[own]
            share = gains / max(with_y[-1] - rss, variance)
            for variable in np.flatnonzero(~selected & (share >= STAND_IN_SHARE)).tolist():
                width = widths[variable]
                if special.fdtrc(width, self.clean.dof, gains[variable] / width / variance) < level:
                    found[variable] = max(
                        found.get(variable, (0, 0)), (min(share[variable], 1), int(member))
                    )
        return {variable: member for variable, (_, member) in found.items()}

    def _terms(self, model: list[int]) -> Ints:
        ranges = [np.arange(*np.searchsorted(self.owner, [v, v + 1])) for v in model]
        return np.concatenate([np.zeros(0, dtype=np.int64), *ranges])
