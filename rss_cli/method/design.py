"""A dataset in standard units, from which every stage draws its regression matrices."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from rss_cli import threads
from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.family import Family
from rss_cli.method.matrix import Matrix, RowTransform
from rss_cli.method.patterns.calendar import Calendar
from rss_cli.method.results import Rectification, Result
from rss_cli.method.shapes.columns import shaped, term_names
from rss_cli.method.shapes.forms import STRAIGHT, Part, Shape
from rss_cli.prepare.dataset import Dataset
from rss_cli.stats.robust.location import MAD_TO_SD, group_medians, mode_share
from rss_cli.stats.rows import chunks, scattered
from rss_cli.stats.series.ar import Whitener, timeline, whitener

TIED_SHARE = 0.2  # a column with more of its rows on one value stays out of distances
LARGEST = 1e15  # standard units; farther values are as far as can matter, and must not overflow
# Blocks of time that tests take as independent: enough to estimate a variance from, and at most so
# many that each outlasts what a filter can leave.
FEWEST_CLUSTERS, MOST_CLUSTERS, CLUSTER_ROWS = 10, 50, 10
EVERY = slice(None)


class Design:
    """Columns less their group's median, over a robust spread: no result depends on units.

    A design is never changed. The `with_` methods return another that shares what is the same.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.n, self.groups = len(dataset.y), int(dataset.group[-1]) + 1
        self.time, self.calendar = timeline(dataset.tick, dataset.group), Calendar(dataset)
        self.ordered = dataset.layout.time.kind != "none"
        self.within_days = (dataset.layout.time.step_seconds or np.inf) < 86_400
        variables = dataset.layout.variables
        self.forced = np.array([variable.forced for variable in variables], dtype=bool)
        self.index = {variable.name: number for number, variable in enumerate(variables)}
        self.sample = scattered(
            self.n, int(np.clip(2_000_000 // (dataset.x.shape[1] + 1), 128, 2000))
        )
        self.shapes: Sequence[Shape] = ()
        self._straight: Design | None = None
        self._set_terms(dataset)
        self._set_response(Family(), dataset.y, dataset.weights)

    @property
    def straight(self) -> Design:
        """The design of the variables' own terms. Use only its predictors."""
        return self._straight or self

    def with_shapes(self, shapes: Sequence[Shape]) -> Design:
        if not shapes and not self.shapes:
            return self
        other = copy(self)
        other.shapes, other._straight = shapes, self.straight
        other._set_terms(shaped(self.straight.dataset, shapes))
        return other

    def narrowed(self, variables: Bools) -> Design:
        """Which terms belong to which of these variables, for a search. It holds no values."""
        other, data = copy(self), self.dataset
        owner = (np.cumsum(variables) - 1)[data.owner[variables[data.owner]]]
        other.dataset = replace(data, owner=owner, x=data.x[:, :0])
        other.forced, other.width = self.forced[variables], len(owner)
        return other

    def with_response(self, family: Family, response: Floats, weights: Floats | None) -> Design:
        """`response` is on the family's fitted scale, and `weights` are its precisions."""
        other = copy(self)
        other._set_response(family, response, weights)
        return other

    def as_in(self, result: Result) -> Design:
        """With the family, weights and shapes that rectifying found."""
        if (found := result.rectification) is None:
            return self
        response = self.with_response(found.family, result.rows.linked, result.rows.weight)
        return response.with_shapes(found.shapes)

    def _set_terms(self, dataset: Dataset) -> None:
        self.dataset, self.width = dataset, dataset.x.shape[1]
        self.terms = np.arange(self.width)
        self._tied_share = np.full(self.width, np.nan)  # filled as terms are asked about
        self.centre, self.spread = self._standards(dataset.x)
        vars(self).pop("parts", None)

    def _set_response(self, family: Family, response: Floats, weights: Floats | None) -> None:
        self.family, self.response, self.weights = family, response, weights
        self.root_weights = None if weights is None else np.sqrt(weights)
        self.wild = family.is_wild(self.dataset.y)
        centre, spread = self._standards(response[:, None])
        if not family.robust:  # the median distance may be that of the idle rows
            spread = np.array([response[~self.wild].std() or spread[0]])
        self.y_centre, self.y_spread = centre[:, 0], float(spread[0])
        standard = (response - self.y_centre[self.dataset.group]) / self.y_spread
        self.y = np.clip(standard, -LARGEST, LARGEST)

    @cached_property
    def parts(self) -> list[Part]:
        """The part of its variable's shape that each term belongs to."""
        found, shapes = [], {shape.name: shape for shape in self.shapes}
        for variable in self.straight.dataset.layout.variables:
            if shape := shapes.get(variable.name):
                found += [p for p in shape.parts for _ in term_names(variable, shape.profile, p)]
            else:
                found += [STRAIGHT] * len(variable.terms)
        return found

    def continuous(self, terms: Ints) -> Bools:
        """Which of these terms are neither dummies nor heavily tied."""
        new = terms[np.isnan(self._tied_share[terms])]
        if len(new):
            self._tied_share[new] = mode_share(self.x(new, self.sample))
        return self._tied_share[terms] <= max(TIED_SHARE, 2 / self.n)

    def x(self, terms: Ints, rows: Ints | slice = EVERY) -> Floats:
        """These terms, ascending, on these rows."""
        columns = EVERY if len(terms) == self.width else terms
        centre = self.centre[:, columns][self.dataset.group[rows] if self.groups > 1 else 0]
        values = self.dataset.x[rows][:, columns] - centre
        values /= self.spread[columns]
        return np.clip(values, -LARGEST, LARGEST, out=values)

    def matrix(
        self, terms: Ints, adjustments: Floats | None = None, rows: Ints | slice = EVERY
    ) -> Matrix:
        """A new matrix of these terms."""
        first, y = 1 if adjustments is None else 1 + adjustments.shape[1], self.y[rows]
        z = np.empty((len(y), first + len(terms) + 1))

        def fill(part: slice) -> None:
            x = self.x(terms, part if isinstance(rows, slice) else rows[part])
            z[part, 0], z[part, first:-1], z[part, -1] = 1, x, y[part]

        threads.each(fill, chunks(*z.shape))
        if adjustments is not None:
            z[:, 1:first] = adjustments[rows]
        return Matrix(z, first)

    def whitener(self, ar: Iterable[float], usable: Bools, depth: int | None = None) -> Whitener:
        return whitener(list(ar), self.dataset.tick, self.dataset.group, usable, depth)

    def transform(
        self, filter_: Whitener | None = None, scales: Floats | None = None
    ) -> RowTransform:
        return RowTransform(self.root_weights, filter_, scales)

    def combine(self, terms: Ints, coefficients: Floats) -> Floats:
        """x(terms) @ coefficients, without building x."""
        parts = chunks(self.n, len(terms))
        return np.concatenate(threads.each(lambda rows: self.x(terms, rows) @ coefficients, parts))

    def errors(self, fitted: Floats) -> Floats:
        """What a fit without its levels leaves of the response: centred by group, and weighted."""
        left, group = self.y - fitted, self.dataset.group
        if self.family.robust:
            left -= group_medians(left, group)[group]
        else:
            weights = ~self.wild * (1.0 if self.weights is None else self.weights)
            left -= (np.bincount(group, weights * left) / (np.bincount(group, weights) + 1e-300))[
                group
            ]
        return left if self.root_weights is None else left * self.root_weights

    def unweighted(self, errors: Floats) -> Floats:
        return errors if self.root_weights is None else errors / self.root_weights

    def limit(self, scales: float) -> float | Floats:
        """How large an error is an outlier. Beside an idle value, only a wild response can be."""
        return scales if self.family.robust else np.where(self.wild, scales, np.inf)

    @cached_property
    def date(self) -> Ints:
        """Each row's rank in time, which rows of different series share."""
        if self.groups == 1:
            return np.arange(self.n)
        clock = self.dataset.clock
        return np.unique(self.dataset.tick if clock is None else clock, return_inverse=True)[1]

    def clusters(self, rows: Ints) -> list[Ints]:
        """Ways to divide these rows into sets that are independent: by time, and by series."""
        found, date = [], self.date[rows]
        count = min(MOST_CLUSTERS, len(rows) // CLUSTER_ROWS, date.max() + 1)
        if self.ordered and count >= FEWEST_CLUSTERS:
            found.append(np.searchsorted(np.sort(date), date) * count // len(rows))
        if self.groups > max(count, FEWEST_CLUSTERS):  # many series, each too short for blocks
            found.append(self.dataset.group[rows])
        return [each for each in found if np.count_nonzero(np.bincount(each)) >= FEWEST_CLUSTERS]

    def standard_estimates(self, rectification: Rectification) -> tuple[Ints, Floats]:
        """The working model's terms, and their coefficients in standard units."""
        terms = np.array(rectification.working_terms, dtype=np.int64)
        return terms, np.array(rectification.working_estimates) * self.spread[terms] / self.y_spread

    def terms_of(self, variables: Bools) -> Ints:
        return np.flatnonzero(variables[self.dataset.owner])

    def own_terms(self, terms: Ints) -> Ints:
        """The terms of `straight` that these are made from."""
        return np.flatnonzero(np.isin(self.straight.dataset.owner, self.dataset.owner[terms]))

    def _standards(self, values: Floats) -> tuple[Floats, Floats]:
        """Group medians, and the MAD of the values off them: ties cannot make it zero."""
        group, sample = self.dataset.group, values[self.sample]
        centre = group_medians(values, group) if self.groups > 1 else np.median(sample, 0)[None]
        sizes = np.sort(np.abs(sample - centre[group[self.sample]]).T, axis=1)
        middle = (len(sample) - 1 + (sizes == 0).sum(axis=1)) // 2
        spread = MAD_TO_SD * sizes[np.arange(len(sizes)), middle]
        for column in np.flatnonzero(spread == 0):
            spread[column] = np.abs(values[:, column] - centre[group, column]).max() or 1.0
        return centre, spread
