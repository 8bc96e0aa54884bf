"""The columns that shapes make of straight terms, for training rows and new rows alike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.shapes import curves
from rss_cli.method.shapes.forms import BENDS, HARMONICS, NOW, Memory, Part, Profile, Shape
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

    def blocks(self, name: str, profile: Profile, parts: Iterable[Part]) -> Iterator[Floats]:
        """For each part, (columns, rows). Parts with one memory should be neighbours."""
        x = self.rows.x[:, self.rows.columns(name)]
        width, past, memory, values = x.shape[1], None, NOW, _basis(profile, x).T
        now = values
        for part in parts:
            if part.memory == NOW:
                values = now
            elif part.memory != memory:
                past = past or self._past(name, profile)
                values = self._remembered(*past, part.memory, np.isnan(x[:, 0]))
            memory = part.memory
            if part.form == "straight":
                yield values[:width]
            elif part.form == "bend":
                yield values[width:][BENDS[part.detail]]
            else:
                centred = values[:width] - np.array(profile.usual)[:, None]
                yield (centred[:, None] * self._multipliers(part)).reshape(-1, len(x))

    def _multipliers(self, part: Part) -> Floats:
        if part.partner:
            return self.rows.x[:, self.rows.columns(part.partner)].T - part.partner_usual
        assert self.rows.clock is not None
        angles = np.outer(HARMONICS[part.detail], 2 * np.pi * (self.rows.clock % DAY / DAY))
        return np.stack([np.sin(angles), np.cos(angles)], axis=1).reshape(-1, angles.shape[1])

    def _past(self, name: str, profile: Profile) -> tuple[Floats, np.ndarray]:
        """The variable's basis on the grid with its holes bridged, and which cells were read."""
        own, others = self.rows.columns(name), self.rows.others
        x = self.rows.x[:, own]
        x = np.vstack([x, others.x[:, own]]) if others else x
        laid = self.grid.lay(_basis(profile, x))
        read = ~np.isnan(laid[0])
        outside = (laid[0] < profile.credible[0]) | (laid[0] > profile.credible[1])
        if outside.any():
            run = np.cumsum(~outside)
            laid[:, outside & (np.bincount(run, outside)[run] <= BRIEF)] = np.nan
        usual = np.append(profile.usual, np.zeros(profile.bends))
        self.grid.bridge(laid, usual, profile.persistence)
        return laid, read

    def _remembered(
        self, laid: Floats, read: np.ndarray, memory: Memory, gone: np.ndarray
    ) -> Floats:
        """A row that has neither its own value nor the newest one that counts gets NaN."""
        cells = self.place - memory.delay
        values = averaged(laid, memory).take(cells, axis=1)
        values[:, gone & ~read[cells]] = np.nan
        return values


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


def _basis(profile: Profile, x: Floats) -> Floats:
    return np.hstack([x, curves.bends(profile, x[:, 0])])
