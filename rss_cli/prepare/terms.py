"""How a column becomes the terms of a regression, in the same way for training and new rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np

from rss_cli import limits
from rss_cli.arrays import Floats, Ints
from rss_cli.errors import DataError
from rss_cli.prepare import transforms
from rss_cli.prepare.dataset import Filler, Variable
from rss_cli.prepare.frame import Column, Frame, level_counts
from rss_cli.prepare.roles import lag_name
from rss_cli.read.arrow import Values

_TILE_ROWS, _TILE_TERMS = 4096, 64  # x is transposed in tiles that fit the cache


@dataclass(frozen=True)
class Term(ABC):
    """The behaviour of a `Variable`, which holds all that was learnt from the training rows.

    `read` gives the variable's value on any rows, `learn` completes the variable from its values
    on the training rows, and `design_matrix` spreads values over the columns of x.
    """

    variable: Variable

    @staticmethod
    def of(variable: Variable) -> Term:
        return _KINDS[variable.kind](variable)

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns of the file that it reads."""
        return (self.variable.source,)

    def read(self, frame: Frame, tick: Ints) -> Column:
        """The variable's value on each row, NaN where it has none."""
        variable, column = self.variable, frame.columns[self.variable.source]
        if variable.log_offset is not None:
            column = transforms.logged(column, variable.log_offset)
        if variable.change != "none":
            column = transforms.changed(column, tick, frame.group, variable.change == "growth")
        if variable.lag:
            column = transforms.lagged(column, tick, frame.group, variable.lag, variable.carry)
        return self.filled(column, tick, frame.group)

    def filling(self, column: Column, interpolated: bool) -> Term:
        """With a filler for its holes, given its values on all the training rows."""
        known = column.holding(column.values[~np.isnan(column.values)])
        return Term.of(replace(self.variable, filler=self._filler(known, interpolated)))

    def filled(self, column: Column, tick: Ints, group: Ints) -> Column:
        if (filler := self.variable.filler) is None:
            return column
        if filler.interpolated:
            column = transforms.interpolated(column, tick, group)
        return self._plugged(column, filler)

    @abstractmethod
    def learn(self, column: Column) -> Term:
        """With its terms named, given its values on the analysed rows."""

    def coded(self, column: Column) -> Column:
        """The values as `spread` takes them. NaN for one that training never saw."""
        return column

    @abstractmethod
    def spread(self, values: Values) -> Iterator[Values]:
        """One array for each of the variable's terms, NaN where the value is."""

    @abstractmethod
    def _filler(self, known: Column, interpolated: bool) -> Filler: ...

    @abstractmethod
    def _plugged(self, column: Column, filler: Filler) -> Column: ...

    @property
    def _label(self) -> str:
        variable = self.variable
        name = lag_name(variable.source, variable.lag)
        if variable.change != "none":
            return f"{variable.change}({name})"
        return name if variable.log_offset is None else f"log({name})"


class _Number(Term):
    def learn(self, column: Column) -> Term:
        return _Number(replace(self.variable, terms=(self._label,)))

    def spread(self, values: Values) -> Iterator[Values]:
        yield values

    def _filler(self, known: Column, interpolated: bool) -> Filler:
        return Filler((float(np.median(known.values)),), interpolated=interpolated)

    def _plugged(self, column: Column, filler: Filler) -> Column:
        return column.plugged(filler.numbers[0])


class _Direction(Term):
    def learn(self, column: Column) -> Term:
        terms = (f"sin({self._label})", f"cos({self._label})")
        return _Direction(replace(self.variable, terms=terms))

    def spread(self, values: Values) -> Iterator[Values]:
        yield values.imag + 0 * values.real  # a complex NaN can have an imaginary part of 0
        yield values.real

    def _filler(self, known: Column, interpolated: bool) -> Filler:
        medians = (float(np.median(part)) for part in (known.values.real, known.values.imag))
        return Filler(tuple(medians), interpolated=interpolated)

    def _plugged(self, column: Column, filler: Filler) -> Column:
        return column.plugged(complex(*filler.numbers))


class _Factor(Term):
    def learn(self, column: Column) -> Term:
        counts = level_counts(column)
        baseline = int(counts.argmax())
        others = [level for level in np.flatnonzero(counts).tolist() if level != baseline]
        if len(others) >= limits.MAX_LEVELS or (counts.max() == 1 and len(others) > 1):
            raise DataError(
                f"'{self.variable.name}' has {len(others) + 1:,} levels in {counts.sum():,} rows. "
                f"A factor needs levels that recur, at most {limits.MAX_LEVELS} of them. Leave it "
                "out, or use --group if each level is a series."
            )
        levels = tuple(column.labels[level] for level in (baseline, *others))
        terms = tuple(f"{self._label}={level}" for level in levels[1:])
        return _Factor(replace(self.variable, terms=terms, levels=levels))

    def coded(self, column: Column) -> Column:
        return column.relabelled(self.variable.levels)

    def spread(self, values: Values) -> Iterator[Values]:
        for level in range(1, len(self.variable.levels)):
            yield (values == level) + 0 * values

    def _filler(self, known: Column, interpolated: bool) -> Filler:
        return Filler(level=known.labels[int(level_counts(known).argmax())])

    def _plugged(self, column: Column, filler: Filler) -> Column:
        labels = [*dict.fromkeys([*column.labels, filler.level])]  # new rows may lack the level
        return Column("factor", column.values, labels).plugged(labels.index(filler.level))


_KINDS: dict[str, type[_Number | _Direction | _Factor]] = {
    "numeric": _Number,
    "circular": _Direction,
    "factor": _Factor,
}


def distinctly_named(terms: Sequence[Term]) -> list[Term]:
    """A made-up name that is taken, as by a column called `sin(wd)`, gains `.1`, `.2` and so on."""
    taken = {term.variable.source for term in terms if term.variable.terms == term.sources}

    def distinct(name: str) -> str:
        free = next(n for i in count() if (n := f"{name}.{i}" if i else name) not in taken)
        taken.add(free)
        return free

    return [
        term
        if term.variable.terms == term.sources
        else Term.of(replace(term.variable, terms=tuple(map(distinct, term.variable.terms))))
        for term in terms
    ]


def check_size(rows: int, terms: int) -> None:
    if rows * terms > limits.MAX_CELLS:
        raise DataError(
            f"{rows:,} rows by {terms:,} terms is over the limit of {limits.MAX_CELLS:,} cells. "
            "Use --resample, --from, --to or --predictors to make it smaller."
        )


def design_matrix(terms: Sequence[Term], columns: Sequence[Column], n: int) -> Floats:
    """The terms of each variable side by side, from the values that `Term.read` gave."""
    width = sum(len(term.variable.terms) for term in terms)
    check_size(n, width)
    coded = [(term, term.coded(column).values) for term, column in zip(terms, columns, strict=True)]
    x = np.empty((n, width))
    for start in range(0, n, _TILE_ROWS):
        rows = slice(start, start + _TILE_ROWS)
        parts = (part for term, values in coded for part in term.spread(values[rows]))
        for first in range(0, width, _TILE_TERMS):
            x[rows, first : first + _TILE_TERMS] = np.array([*islice(parts, _TILE_TERMS)]).T
    return x
