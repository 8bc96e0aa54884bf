"""A regression matrix with named blocks, and the one transform that its rows go through."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.linear.levels import remove_levels
from rss_cli.stats.rows import chunks
from rss_cli.stats.series.ar import Whitener


class Matrix(NamedTuple):
    """The level, the adjustment columns, the terms and the response, as views of one array."""

    z: Floats
    first: int = 1  # the column at which the terms start

    @property
    def level(self) -> Floats:
        """A column of ones, until the rows are transformed."""
        return self.z[:, 0]

    @property
    def adjustments(self) -> Floats:
        return self.z[:, 1 : self.first]

    @property
    def fixed(self) -> Floats:
        """The level and the adjustments: what is in every model."""
        return self.z[:, : self.first]

    @property
    def terms(self) -> Floats:
        return self.z[:, self.first : -1]

    @property
    def regressors(self) -> Floats:
        """The adjustments and the terms."""
        return self.z[:, 1:-1]

    @property
    def response(self) -> Floats:
        return self.z[:, -1]

    @property
    def body(self) -> Floats:
        """The terms and the response."""
        return self.z[:, self.first :]

    def remove_levels(self, group: Ints, usable: Bools | None = None) -> Floats:
        """Take each group's level out of every other column, and return those levels."""
        weights = None if usable is None else usable.astype(float)
        return remove_levels(self.z[:, 1:], self.level, group, weights)


class RowTransform(NamedTuple):
    """Makes the errors of the rows independent and equally spread: weight, whiten, rescale."""

    root_weights: Floats | None = None
    whitener: Whitener | None = None
    scales: Floats | None = None  # of each row's whitened error

    def apply(self, matrix: Matrix, rows: Ints | None = None) -> Matrix:
        """Transform the matrix in place. With `rows`, ascending, only those are returned."""
        z = matrix.z
        if self.root_weights is not None:
            z *= self.root_weights.astype(z.dtype)[:, None]
        if self.whitener:
            self.whitener.overwrite(z)
        if self.scales is not None:
            z /= self.scales.astype(z.dtype)[:, None]
        if rows is not None and len(rows) < len(z):
            for part in chunks(len(rows), z.shape[1]):
                z[part] = z[rows[part]]
            z = z[: len(rows)]
        return Matrix(z, matrix.first)

    def columns(self, values: Floats) -> Floats:
        """Any columns, transformed into a new array."""
        return self.apply(Matrix(values.copy())).z

    def series(self, errors: Floats) -> Floats:
        """Errors that are weighted already."""
        errors = self.whitener.apply(errors) if self.whitener else errors
        return errors / (1 if self.scales is None else self.scales)

    def transposed(self, residuals: Floats) -> Floats:
        """Roughly, what has the same product with any column as these have with its transform."""
        values = residuals if self.scales is None else residuals / self.scales
        if self.whitener:
            taps = np.append(1, -self.whitener.weights)
            values = np.convolve(values[::-1], taps)[: len(values)][::-1]
        return values if self.root_weights is None else values * self.root_weights
