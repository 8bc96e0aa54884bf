"""A dataset in standard units, from which every stage draws its regression matrices."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.family import family_of
from rss_cli.method.matrix import Matrix
from rss_cli.method.patterns.calendar import Calendar
from rss_cli.method.results import Rectification
from rss_cli.prepare.dataset import Dataset
from rss_cli.stats.robust.location import MAD_TO_SD, group_medians, mode_share
from rss_cli.stats.rows import chunks, scattered
from rss_cli.stats.series.ar import Whitener, timeline, whitener

TIED_SHARE = 0.2  # a column with more of its rows on one value stays out of distances
LARGEST = 1e15  # standard units; farther values are as far as can matter, and must not overflow


class Design:
    """Columns less their group's median, over a robust spread: no result depends on units."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.n, self.width = dataset.x.shape
        self.groups = int(dataset.group[-1]) + 1
        self.time = timeline(dataset.tick, dataset.group)
        self.ordered = dataset.layout.time.kind != "none"
        self.within_days = (dataset.layout.time.step_seconds or np.inf) < 86_400
        self.forced = np.array([v.forced for v in dataset.layout.variables], dtype=bool)
        self.terms = np.arange(self.width)
        self._tied_share = np.full(self.width, np.nan)  # filled as terms are asked about
        self.sample = scattered(self.n, int(np.clip(2_000_000 // (self.width + 1), 128, 2000)))
        self.family, self.calendar = family_of(dataset.y[self.sample]), Calendar(dataset)
        self.centre, self.spread = self._standards(dataset.x)
        y_centre, y_spread = self._standards(dataset.y[:, None])
        self.y_centre, self.y_spread = y_centre[:, 0], float(y_spread[0])
        self.y = np.clip((dataset.y - self.y_centre[dataset.group]) / y_spread, -LARGEST, LARGEST)

    def continuous(self, terms: Ints) -> Bools:
        """Which of these terms are neither dummies nor heavily tied."""
        new = terms[np.isnan(self._tied_share[terms])]
        if len(new):
            self._tied_share[new] = mode_share(self.x(new, self.sample))
        return self._tied_share[terms] <= max(TIED_SHARE, 2 / self.n)

    def x(self, terms: Ints, rows: Ints | slice = slice(None)) -> Floats:
        """These terms, ascending, on these rows."""
        columns = slice(None) if len(terms) == self.width else terms
        centre = self.centre[:, columns][self.dataset.group[rows] if self.groups > 1 else 0]
        values = self.dataset.x[rows][:, columns] - centre
        values /= self.spread[columns]
        return np.clip(values, -LARGEST, LARGEST, out=values)

    def matrix(self, terms: Ints, adjustments: Floats | None = None) -> Matrix:
        """A new matrix of these terms."""
        first = 1 if adjustments is None else 1 + adjustments.shape[1]
        z = np.empty((self.n, first + len(terms) + 1))
        for rows in chunks(*z.shape):
            z[rows, 0], z[rows, first:-1], z[rows, -1] = 1, self.x(terms, rows), self.y[rows]
        if adjustments is not None:
            z[:, 1:first] = adjustments
        return Matrix(z, first)

    def whitener(self, ar: Iterable[float], usable: Bools, depth: int | None = None) -> Whitener:
        return whitener(list(ar), self.dataset.tick, self.dataset.group, usable, depth)

    def combine(self, terms: Ints, coefficients: Floats) -> Floats:
        """x(terms) @ coefficients, without building x."""
        parts = chunks(self.n, len(terms))
        return np.concatenate([self.x(terms, rows) @ coefficients for rows in parts])

    def standard_estimates(self, rectification: Rectification) -> tuple[Ints, Floats]:
        """The working model's terms, and their coefficients in standard units."""
        terms = np.array(rectification.working_terms, dtype=np.int64)
        return terms, np.array(rectification.working_estimates) * self.spread[terms] / self.y_spread

    def terms_of(self, variables: Bools) -> Ints:
        return np.flatnonzero(variables[self.dataset.owner])

    def name(self, term: int) -> str:
        """Of the variable that a term belongs to."""
        return self.dataset.layout.variables[self.dataset.owner[term]].name

    def recentred(self, values: Floats) -> Floats:
        return values - group_medians(values, self.dataset.group)[self.dataset.group]

    def _standards(self, values: Floats) -> tuple[Floats, Floats]:
        """Group medians, and the MAD of the values off them: ties cannot make it zero."""
        group, sample = self.dataset.group, values[self.sample]
        centre = (
            group_medians(values, group) if self.groups > 1 else np.median(sample, axis=0)[None]
        )
        sizes = np.sort(np.abs(sample - centre[group[self.sample]]).T, axis=1)
        middle = (len(sample) - 1 + (sizes == 0).sum(axis=1)) // 2
        spread = MAD_TO_SD * sizes[np.arange(len(sizes)), middle]
        for column in np.flatnonzero(spread == 0):
            spread[column] = np.abs(values[:, column] - centre[group, column]).max() or 1.0
        return centre, spread
