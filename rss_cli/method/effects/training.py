"""A final model beside the rows that it was fitted to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from rss_cli.arrays import Floats, Ints
from rss_cli.errors import UsageError
from rss_cli.method.design import Design
from rss_cli.method.patterns import basis
from rss_cli.method.results import Model, Result
from rss_cli.method.shapes.columns import Straight, term_names, terms
from rss_cli.method.shapes.forms import STRAIGHT, Part, Profile
from rss_cli.method.units import multiplies
from rss_cli.prepare.dataset import Readings, Variable
from rss_cli.prepare.new_rows import encode
from rss_cli.stats.rows import chunks, scattered

SAMPLE_ROWS = 4000  # a mean over these is within about 1% of the mean over all
SAMPLE_CELLS = 400_000  # so that a model of many levels costs no more


class Piece(NamedTuple):
    """One part of a driver's shape, and where its coefficients are."""

    variable: Variable
    profile: Profile | None
    part: Part
    columns: slice


@dataclass(frozen=True)
class Training:
    result: Result
    straight: Straight  # the analysed rows; it may hold other variables too
    shaped: Floats  # the same rows, with a column for each term of each shape
    terms: Ints  # the columns of `shaped` that the model has

    @staticmethod
    def at_hand(design: Design, result: Result) -> Training:
        """From the design that has just been fitted."""
        names = set(result.selected)
        selected = np.array([name in names for name in design.index], dtype=bool)
        straight = Straight.of(design.straight.dataset)
        return Training(result, straight, design.dataset.x, design.terms_of(selected))

    @staticmethod
    def restored(result: Result) -> Training:
        """From the table that a loaded result carries."""
        straight = restored_rows(result)
        shaped = terms(straight, result.shapes)
        return Training(result, straight, shaped, np.arange(shaped.shape[1]))

    @property
    def model(self) -> Model:
        assert self.result.selection is not None
        return self.result.selection.model

    @property
    def fitted(self) -> Floats:
        assert self.result.rows.fitted is not None
        return self.result.rows.fitted

    @cached_property
    def estimates(self) -> Floats:
        """Of the terms, and then of the adjustment columns."""
        own = [each.estimate for each in self.model.coefficients]
        return np.array([*own, *self.model.adjustment_estimates])

    @cached_property
    def root(self) -> Floats:
        """`root @ root.T` is the covariance of `estimates`."""
        model = self.model
        root = np.array(model.root).reshape(len(model.spread), -1 if model.spread else 0)
        return root * model.sigma / np.array(model.spread)[:, None]

    @cached_property
    def critical(self) -> float:
        """Half the width of a 95% interval, in standard errors."""
        return float(special.stdtrit(self.model.dof, 0.975))

    @cached_property
    def pieces(self) -> list[Piece]:
        found, start = [], 0
        shapes = {shape.name: shape for shape in self.result.shapes}
        for variable in self.result.selected_variables:
            shape = shapes.get(variable.name)
            for part in shape.parts if shape else (STRAIGHT,):
                names = term_names(variable, shape.profile, part) if shape else variable.terms
                profile, end = shape.profile if shape else None, start + len(names)
                found.append(Piece(variable, profile, part, slice(start, end)))
                start = end
        return found

    @cached_property
    def sample(self) -> Ints:
        """Clean rows from all over the record."""
        rows = np.flatnonzero(self.result.rows.kept)
        most = np.clip(SAMPLE_CELLS // max(len(self.terms), 1), 200, SAMPLE_ROWS)
        return rows[scattered(len(rows), int(most))]

    @cached_property
    def sampled(self) -> Floats:
        """The model's terms on the sample."""
        return self.columns(self.sample)

    def columns(self, rows: Ints) -> Floats:
        return self.shaped[np.ix_(rows, self.terms)]

    def alone(self, rows: Ints, names: list[str]) -> Straight:
        """A copy of these rows with only these variables, and no past."""
        all_ = self.straight
        by_name = {variable.name: variable for variable in all_.variables}
        return replace(
            all_,
            variables=[by_name[name] for name in names],
            x=np.hstack([all_.x[rows, all_.columns(name)] for name in names]),
            tick=all_.tick[rows],
            group=all_.group[rows],
            clock=None if all_.clock is None else all_.clock[rows],
            others=None,
        )

    def contributions(self, rows: Ints) -> Floats:
        """Shape (rows, drivers), on the fitted scale. Two drivers share their product equally."""
        index = {name: number for number, name in enumerate(self.result.selected)}
        weights = np.zeros((len(self.terms), len(index)))
        for piece in self.pieces:
            for name in (piece.variable.name, piece.part.partner or piece.variable.name):
                weights[piece.columns, index[name]] += self.estimates[piece.columns] / 2
        parts = chunks(len(rows), len(self.terms))
        return np.vstack([self.columns(rows[part]) @ weights for part in parts])

    def pattern_columns(self, number: int, rows: Ints) -> tuple[Floats, slice]:
        """The columns of one adjustment on these rows, and where its estimates are."""
        every, timed = self.result.adjustments, self.result.rows
        own, start = every[number], len(self.terms) + sum(each.width for each in every[:number])
        clock = None if timed.clock is None else timed.clock[rows]
        return basis.columns([own], timed.tick[rows], clock), slice(start, start + own.width)

    def percent(self, step: float) -> float | None:
        """A step on the fitted scale as a percentage, where effects multiply."""
        return float(100 * np.expm1(min(step, 700))) if multiplies(self.result) else None


def restored_rows(result: Result) -> Straight:
    """The selected variables on the analysed rows."""
    source, rows = result.source, result.rows
    if source is None:
        raise UsageError("This result has no data with it. Pass the path of its artifact.")
    every = encode(source, result.layout, result.settings, result.selected, same_rows=True)
    numbers = np.arange(len(every.position)) + 1 if source.numbers is None else source.numbers
    at = every.position[np.searchsorted(numbers, rows.source_row)]
    # The other rows of the same series and period supply earlier values.
    rest = every.group <= rows.group[-1]
    if result.settings.start is not None:
        rest &= every.tick >= every.tick[at].min()
    rest[at] = False
    others = Readings(every.x[rest], every.tick[rest], every.group[rest])
    x = every.x[at]
    # Format 1 filled holes with the median under --missing, and did not store it.
    for column in np.flatnonzero(np.isnan(x).any(axis=0)):
        holes = np.isnan(x[:, column])
        x[holes, column] = 0 if holes.all() else np.median(x[~holes, column])
    return Straight(result.selected_variables, x, every.tick[at], rows.group, rows.clock, others)
