"""The columns that shapes make of straight terms, for training rows and new rows alike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from rss_cli.arrays import Floats, Ints
from rss_cli.method.shapes import curves
from rss_cli.method.shapes.forms import BENDS, HARMONICS, NOW, Part, Profile, Shape
from rss_cli.method.shapes.history import Grid, averaged
from rss_cli.prepare.dataset import Dataset, Readings, Variable
from rss_cli.read.cells.dates import DAY

BRIEF = 2  # readings in a row: a longer run outside the credible range is taken as real


@dataclass(frozen=True)
class Straight:
    """Rows with the straight terms of some variables, NaN where unknown."""

    variables: Sequence[Variable]
    x: Floats
    tick: Ints
    group: Ints
    clock: Ints | None
    others: Readings | None = None  # further rows, which only supply earlier values

    @staticmethod
    def of(dataset: Dataset, rows: Ints | slice = slice(None)) -> Straight:
        clock = None if dataset.clock is None else dataset.clock[rows]
        parts = dataset.x[rows], dataset.tick[rows], dataset.group[rows]
        return Straight(dataset.layout.variables, *parts, clock, dataset.incomplete)

    def columns(self, name: str) -> slice:
        start = 0
        for variable in self.variables:
            if variable.name == name:
                return slice(start, start + len(variable.terms))
            start += len(variable.terms)
        raise KeyError(name)


class Builder:
    """Makes the columns of parts that look back at most `reach` steps."""

    def __init__(self, rows: Straight, reach: int) -> None:
        self.rows, self.reach = rows, reach
        if reach:
            every = (rows, rows.others) if rows.others else (rows,)
            tick, group = (
                np.concatenate([getattr(r, k) for r in every]) for k in ("tick", "group")
            )
            self.grid = Grid(tick, group, reach)
            self.place = self.grid.place[: len(rows.x)]

    def blocks(self, name: str, profile: Profile, parts: Sequence[Part]) -> Iterator[Floats]:
        """For each part, (columns, rows). Parts with one memory should be neighbours."""
        own, others, n = self.rows.columns(name), self.rows.others, len(self.rows.x)
        x, late = self.rows.x[:, own], [part for part in parts if part.memory != NOW]
        x = np.vstack([x, others.x[:, own]]) if others and late else x
        width, gone = x.shape[1], np.flatnonzero(np.isnan(x[:n, 0]))
        basis, usual = self._basis(profile, x, _bends(parts))
        memory, values, averages = NOW, basis[:, :n], {}
        if late:
            laid = self.grid.lay(basis[: width + _bends(late)].T)
            unread = np.isnan(laid[0])
            self._bridge(laid, x[:, 0], profile, usual)
        for part in parts:
            if part.memory == NOW:
                values = basis[:, :n]
            elif part.memory != memory:
                if (undelayed := replace(part.memory, delay=0)) not in averages:
                    averages[undelayed] = averaged(laid, undelayed)
                cells = self.place - part.memory.delay
                values = averages[undelayed].take(cells, axis=1)
                # A row that has neither its own value nor the newest one that counts gets NaN.
                values[:, gone[unread[cells[gone]]]] = np.nan
            memory = part.memory
            if part.form == "straight":
                yield values[:width]
            elif part.form == "bend":
                yield values[width:][BENDS[part.detail]]
            else:
                centred = values[:width] - usual[:width, None]
                yield (centred[:, None] * self._multipliers(part)).reshape(-1, n)

    def _basis(self, profile: Profile, x: Floats, bends: int) -> tuple[Floats, Floats]:
        """The terms and so many bends, as (columns, rows); and the usual value of each."""
        bent = curves.bends(profile, x[:, 0]).T[:bends] if bends else x.T[:0]
        return np.vstack([x.T, bent]), np.append(profile.usual, np.zeros(len(bent)))

    def _multipliers(self, part: Part) -> Floats:
        if part.partner:
            return self.rows.x[:, self.rows.columns(part.partner)].T - part.partner_usual
        return self._waves[part.detail]

    @cached_property
    def _waves(self) -> list[Floats]:
        """The harmonics of the day at each level of detail."""
        assert self.rows.clock is not None
        times, time = np.unique(self.rows.clock % DAY, return_inverse=True)
        angles = (np.outer(each, 2 * np.pi * (times / DAY)) for each in HARMONICS)
        waves = (np.stack([np.sin(each), np.cos(each)], axis=1) for each in angles)
        return [each.reshape(-1, len(times))[:, time] for each in waves]

    def _bridge(self, laid: Floats, values: Floats, profile: Profile, usual: Floats) -> None:
        """Fill the holes in a basis on the grid. A brief, incredible reading is one too."""
        outside = np.zeros(laid.shape[1], dtype=bool)
        outside[
            self.grid.place[(values < profile.credible[0]) | (values > profile.credible[1])]
        ] = 1
        if outside.any():
            run = np.cumsum(~outside)
            laid[:, outside & (np.bincount(run, outside)[run] <= BRIEF)] = np.nan
        self.grid.bridge(laid, usual[: len(laid)], profile.persistence)


class TrialBuilder(Builder):
    """For a search, which needs no units: the columns lie about 0, and are of size 1 or so.

    They can then be held in single precision.
    """

    def __init__(self, rows: Straight, reach: int, kind: DTypeLike) -> None:
        super().__init__(rows, reach)
        self.kind = kind

    def _basis(self, profile: Profile, x: Floats, bends: int) -> tuple[Floats, Floats]:
        basis, usual = super()._basis(profile, x, bends)
        basis -= usual[:, None]
        return self._sized(basis), np.zeros(len(basis), dtype=self.kind)

    def _multipliers(self, part: Part) -> Floats:
        return self._sized(super()._multipliers(part))

    def _sized(self, columns: Floats) -> Floats:
        n = len(self.rows.x)
        size = np.abs(columns[:, : n : n // 500 | 1]).max(axis=1, keepdims=True)
        return (columns / np.where(size > 0, size, 1)).astype(self.kind, copy=False)


def _bends(parts: Iterable[Part]) -> int:
    """How many spline columns these parts reach."""
    return max((BENDS[part.detail].stop for part in parts if part.form == "bend"), default=0)


def terms(rows: Straight, shapes: Iterable[Shape]) -> Floats:
    """Every variable's columns side by side: those of its shape if it has one, else its own."""
    by_name = {shape.name: shape for shape in shapes}
    if not by_name or not len(rows.x):
        return rows.x
    builder = Builder(rows, max(p.memory.reach for s in by_name.values() for p in s.parts))
    blocks, start, done = [], 0, 0
    for variable in rows.variables:
        if shape := by_name.get(variable.name):
            blocks.append(rows.x[:, done:start])
            blocks += [block.T for block in builder.blocks(shape.name, shape.profile, shape.parts)]
            done = start + len(variable.terms)
        start += len(variable.terms)
    return np.ascontiguousarray(np.hstack([*blocks, rows.x[:, done:]]))


def shaped(dataset: Dataset, shapes: Sequence[Shape]) -> Dataset:
    """The dataset with each shape's columns in place of its variable's."""
    if not shapes:
        return dataset
    variables = shaped_variables(dataset.layout.variables, shapes)
    return replace(
        dataset,
        layout=replace(dataset.layout, variables=variables),
        x=terms(Straight.of(dataset), shapes),
        owner=np.repeat(np.arange(len(variables)), [len(each.terms) for each in variables]),
        incomplete=None,
    )


def shaped_variables(
    variables: Sequence[Variable], shapes: Iterable[Shape]
) -> tuple[Variable, ...]:
    """The variables with the names of their shapes' columns as their terms, all distinct."""
    by_name, found = {shape.name: shape for shape in shapes}, []
    taken = {term for variable in variables for term in variable.terms}
    for variable in variables:
        if shape := by_name.get(variable.name):
            names = []
            for part in shape.parts:
                for name in term_names(variable, shape.profile, part):
                    while name in taken and part != Part():
                        name += "_"
                    taken.add(name)
                    names.append(name)
            variable = replace(variable, terms=tuple(names))
        found.append(variable)
    return tuple(found)


def term_names(variable: Variable, profile: Profile, part: Part) -> list[str]:
    names, memory = list(variable.terms), part.memory
    if part.form == "bend":
        names = [f"bend{k + 1}({names[0]})" for k in range(profile.bends)[BENDS[part.detail]]]
    elif part.form == "product":
        names = [f"{name} * {part.partner}" for name in names]
    elif part.form == "daily":
        waves = [f"{wave}{k}(hour)" for k in HARMONICS[part.detail] for wave in ("sin", "cos")]
        names = [f"{name} * {wave}" for name in names for wave in waves]
    if memory.kind == "window":
        return [f"mean({name}[t-{memory.delay}..t-{memory.reach}])" for name in names]
    names = [f"{name}[t-{memory.delay}]" if memory.delay else name for name in names]
    if memory.kind == "fade":
        return [f"fade({name}, {memory.length:g})" for name in names]
    return names
