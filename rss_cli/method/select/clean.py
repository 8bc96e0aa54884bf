"""The rows that selection works on: filtered, weighted, and free of outliers and levels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.concentrate import outliers
from rss_cli.method.days import Days
from rss_cli.method.design import Design
from rss_cli.method.matrix import Matrix, RowTransform
from rss_cli.method.patterns import basis
from rss_cli.method.results import Result
from rss_cli.prepare.dataset import Dataset
from rss_cli.stats.linear import gram
from rss_cli.stats.linear.levels import remove_levels, remove_shared
from rss_cli.stats.robust.bounded import response_shift
from rss_cli.stats.rows import chunks
from rss_cli.stats.series.ar import Whitener, whitener


class Daily(NamedTuple):
    """Every term and the response as filtered daily means, where the rows are finer."""

    z: Floats
    dof: int
    rows: Ints  # each day's first


@dataclass(frozen=True)
class Clean:
    """The kept rows in standard units, with levels and adjustments projected out."""

    with_level: Floats  # the filtered intercept column, every term, the response
    absorbed: int  # the degrees of freedom that levels and adjustments took
    rows: Ints  # of the design
    shared: float  # as in `Rectification`
    daily: Daily | None = None

    @property
    def z(self) -> Floats:
        """Every term, then the response."""
        return self.with_level[:, 1:]

    @property
    def dof(self) -> int:
        return len(self.with_level) - self.absorbed


class Cleaner:
    """Applies what the first two stages found to any set of terms."""

    def __init__(self, design: Design, result: Result) -> None:
        self.design, self.result = design, result
        self.kept = np.flatnonzero(result.rows.kept)
        self.group = design.dataset.group[self.kept]
        self.usable = outliers.predecessors(result.rows.verdict)
        self.transform = design.transform(_whitener(result), result.rows.volatility)
        self.shared = result.rectification.shared if result.rectification else 0.0
        adjustments = result.rectification.adjustments if result.rectification else ()
        self.basis = basis.columns(adjustments, design.dataset.tick, design.dataset.clock)
        self.mix = basis.mixing(design, self.basis)
        self.first = 1 + self.mix.shape[1]  # the column at which terms start
        self.absorbed = int(np.count_nonzero(np.bincount(self.group))) + self.first - 1

    def matrix(self, terms: Ints, other: RowTransform | None = None) -> tuple[Matrix, Floats]:
        """The kept rows, transformed and with each group's levels taken out; and those levels."""
        matrix = self.design.matrix(terms, self.basis @ self.mix)
        matrix = (other or self.transform).apply(matrix, self.kept)
        levels = matrix.remove_levels(self.group)
        if self.shared and not other:
            remove_shared(matrix.z[:, 1:], self.design.date[self.kept], self.shared)
        return matrix, levels

    def bound_influence(self, matrix: Matrix, columns: Ints) -> Floats:
        """Under the default method, turn the response of `matrix` into pseudo-observations.

        They are centred on the fit of these regressors. Returns the change in its levels.
        """
        unchanged = np.zeros(self.group[-1] + 1)
        if not (self.result.recipe.resists and self.design.family.robust):
            return unchanged
        x = matrix.regressors
        x = x if len(columns) == x.shape[1] else x[:, columns]
        inverse = np.linalg.inv(gram.steadied(x.T @ x))

        def residualise(values: Floats) -> Floats:
            values = values - x @ (inverse @ (values @ x))
            remove_levels(values[:, None], matrix.level, self.group)
            return values

        shift = response_shift(residualise(matrix.response.copy()), residualise)
        if shift is None:
            return unchanged
        matrix.response[:] += shift
        return remove_levels(matrix.response[:, None], matrix.level, self.group)[:, 0]

    def clean(self) -> Clean:
        matrix, levels = self.matrix(self.design.terms)
        first, rectification = self.first, self.result.rectification
        if rectification:
            working = first - 1 + np.array(rectification.working_terms, dtype=np.int64)
            self.bound_influence(matrix, np.append(np.arange(first - 1), working))
        body = matrix.body
        if first > 1 or self.design.groups > 1:
            sizes = np.bincount(self.group, matrix.level**2)
            before = np.einsum("ij,ij->j", body, body) + sizes @ np.square(levels[:, first - 1 :])
            fixed = matrix.adjustments
            slopes = np.linalg.solve(gram.steadied(fixed.T @ fixed), fixed.T @ body)
            for rows in chunks(*body.shape):
                body[rows] -= fixed[rows] @ slopes
            # What is left of a column that they explain is rounding error, not information.
            body[:, np.einsum("ij,ij->j", body, body) <= gram.DEPENDENT * before] = 0
        with_level = matrix.z[:, first - 1 :]  # the level moves up beside the terms: no copy
        with_level[:, 0] = matrix.level
        return Clean(with_level, self.absorbed, self.kept, self.shared, self._daily())

    def _daily(self) -> Daily | None:
        design, found = self.design, self.result.rectification
        if not found or found.straight_share == 1 or not (days := Days.of(design, self.usable)):
            return None
        if design.width > len(days.day) / 5:
            return None
        means = days.means(design.matrix(design.terms).body)
        return Daily(
            *days.filtered(days.means(self.basis @ self.mix), means, design.width), days.first
        )


def clean(dataset: Dataset, result: Result) -> Clean:
    """The cleaned data in original units."""
    design = Design(dataset).as_in(result)
    cleaned = Cleaner(design, result).clean()
    cleaned.z[:] *= np.append(design.spread, design.y_spread)
    return cleaned


def filtered(dataset: Dataset, result: Result) -> Floats:
    """Every row's terms and then its response, in original units, after the AR filter alone."""
    z = np.column_stack([dataset.x, result.rows.linked])
    _whitener(result).overwrite(z)
    return z


def _whitener(result: Result) -> Whitener:
    rows = result.rows
    return whitener(result.ar, rows.tick, rows.group, outliers.predecessors(rows.verdict))
