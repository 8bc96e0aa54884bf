"""What the response would be if one driver were held at a value for good."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.errors import UsageError
from rss_cli.method.effects.training import Piece, Training
from rss_cli.method.shapes import curves
from rss_cli.method.shapes.columns import Builder
from rss_cli.method.shapes.forms import BENDS, NOW, Memory
from rss_cli.method.units import expected, own_units, steepness
from rss_cli.prepare.directions import from_degrees
from rss_cli.read.names import listing

Value = float | str  # in the column's own units: a number, a bearing in degrees, or a level


class Change(NamedTuple):
    size: float  # in the response's own units
    error: float  # its standard error
    before: float  # the mean response at the first value

    @property
    def percent(self) -> float | None:
        return 100 * self.size / self.before if self.before > 0 else None


class Driver:
    """Held for good, a driver's lags and means all equal its value.

    Each column of the model that it enters is then one function of the value, less a constant,
    times a multiplier: 1, the partner in a product, or a wave of the day. The other drivers, the
    trend and the cycles stay as they were on the sampled rows.
    """

    def __init__(self, training: Training, name: str) -> None:
        if name not in training.result.selected:
            raise UsageError(f"'{name}' is not one of the selected variables.")
        self.training, self.name = training, name
        self.pieces = [p for p in training.pieces if name in (p.variable.name, p.part.partner)]
        own = next(piece for piece in self.pieces if piece.variable.name == name)
        self.variable, self.profile = own.variable, own.profile
        self.log_offset = self.variable.log_offset if self.variable.change == "none" else None
        self.memories = {p.part.memory for p in self.pieces if p.variable.name == name}
        self.spread = any(memory.kind != "point" for memory in self.memories)  # over several steps
        self.curved = any(piece.part.form == "bend" for piece in self.pieces)
        picks, shifts, multipliers = zip(*self._factors(), strict=True)
        self._pick, self._shift = np.concatenate(picks), np.concatenate(shifts)
        self._multipliers = np.hstack(multipliers)
        self._mean_multipliers = self._multipliers.mean(axis=0)
        self.columns = np.r_[tuple(piece.columns for piece in self.pieces)]
        self._estimates = training.estimates[self.columns]
        actual = training.sampled[:, self.columns]
        self._usual = actual.mean(axis=0)
        self.usual_effect = float(self._usual @ self._estimates)  # the mean of `curve`, as observed
        self._rest = training.fitted[training.sample] - actual @ self._estimates

    def _factors(self) -> Iterator[tuple[Ints, Floats, Floats]]:
        """For each piece's columns: the function of the value, the constant, the multiplier."""
        width, rows = len(self.variable.terms), len(self.training.sample)
        for piece in self.pieces:
            part, count = piece.part, piece.columns.stop - piece.columns.start
            if part.form in ("straight", "bend"):
                first = width + BENDS[part.detail].start if part.form == "bend" else 0
                yield first + np.arange(count), np.zeros(count), np.ones((rows, count))
                continue
            assert piece.profile is not None
            usual = np.array(
                [part.partner_usual] if part.partner == self.name else piece.profile.usual
            )
            pick = np.repeat(np.arange(width), count // width)
            yield pick, usual[pick], self._columns_at(piece, usual + 1)

    def _columns_at(self, piece: Piece, terms: Floats) -> Floats:
        assert piece.profile is not None
        names = [piece.variable.name, *filter(None, [piece.part.partner])]
        rows = self.training.alone(self.training.sample, names)
        rows.x[:, rows.columns(self.name)] = terms
        held = replace(piece.part, memory=NOW)
        return next(Builder(rows, 0).blocks(names[0], piece.profile, [held])).T

    def observed(self, rows: Ints) -> Floats:
        """Its values on these rows: numbers, bearings (NaN for none) or the numbers of levels."""
        straight, variable = self.training.straight, self.variable
        x = straight.x[rows, straight.columns(self.name)]
        if variable.kind == "factor":
            return x @ np.arange(1.0, x.shape[1] + 1)
        if variable.kind == "circular":
            return np.where(x.any(axis=1), np.degrees(np.arctan2(*x.T)) % 360, np.nan)
        return self.in_own_units(x[:, 0])

    def in_own_units(self, term: Floats) -> Floats:
        return term if self.log_offset is None else own_units(self.variable, term)

    def _functions(self, values: Sequence[Value] | Floats) -> Floats:
        """Shape (values, columns), before the multipliers."""
        variable = self.variable
        if variable.kind == "factor":
            if unknown := [str(value) for value in values if value not in variable.levels]:
                raise UsageError(f"'{self.name}' has no level {listing(unknown)}.")
            x = (np.array(values)[:, None] == np.array(variable.levels[1:])).astype(float)
        elif variable.kind == "circular":
            vectors = from_degrees(np.array(values, dtype=float))
            x = np.column_stack([vectors.imag, vectors.real])
        else:
            x = np.array(values, dtype=float)[:, None]
            x = x if self.log_offset is None else np.log(x + self.log_offset)
        if self.profile:
            x = np.hstack([x, curves.bends(self.profile, x[:, 0])])
        return x[:, self._pick] - self._shift

    def mean_columns(self, values: Sequence[Value] | Floats) -> Floats:
        """Shape (values, columns): the mean over the rows of each of `columns`."""
        return self._functions(values) * self._mean_multipliers

    def curve(self, values: Sequence[Value] | Floats) -> Floats:
        """The mean effect of each value on the fitted scale, up to a constant."""
        return self.mean_columns(values) @ self._estimates

    def levels(self, values: Sequence[Value] | Floats, stride: int = 1) -> tuple[Floats, Floats]:
        """The mean prediction at each value, and its derivatives by the estimates of `columns`.

        The record's own mean is taken as known, so the derivatives vanish at the usual value.
        A `stride` uses only every so many sampled rows, where a rough answer will do.
        """
        result, functions = self.training.result, self._functions(values)
        rest, multipliers = self._rest[::stride], self._multipliers[::stride]
        fitted = rest + (functions * self._estimates) @ multipliers.T
        with np.errstate(over="ignore", invalid="ignore"):
            means = own_units(result.layout.response, expected(result, fitted)).mean(axis=1)
            slopes = steepness(result, fitted) / fitted.shape[1]
            moves = functions * (slopes @ multipliers)
            return means, moves - np.outer(slopes.sum(axis=1), self._usual)

    def errors(self, derivatives: Floats) -> Floats:
        return np.linalg.norm(derivatives @ self.training.root[self.columns], axis=-1)

    def change(self, start: Value, end: Value) -> Change:
        means, derivatives = self.levels([start, end])
        error = self.errors(derivatives[1] - derivatives[0])
        return Change(float(means[1] - means[0]), float(error), float(means[0]))

    def steps(self, start: Value, end: Value) -> list[float]:
        """What each of `pieces` adds to the change, on the fitted scale."""
        each = np.diff(self.mean_columns([start, end]), axis=0)[0] * self._estimates
        counts = [piece.columns.stop - piece.columns.start for piece in self.pieces]
        return [float(part.sum()) for part in np.split(each, np.cumsum(counts)[:-1])]

    def shape_error(self, start: Value, end: Value) -> float:
        """The standard error of a change on the fitted scale, were the effect's strength known.

        It is zero for a straight effect, which has nothing but its strength.
        """
        contrast = np.diff(self.mean_columns([start, end]), axis=0)[0]
        scores = np.linalg.lstsq(self.training.root[self.columns], self._estimates, rcond=None)[0]
        of_strength = (contrast @ self._estimates) ** 2 / (scores @ scores or np.inf)
        return float(np.sqrt(max(self.errors(contrast) ** 2 - of_strength, 0)))

    def main_memory(self, start: Value, end: Value) -> Memory:
        """The one through which most of the change comes."""
        sizes = dict.fromkeys(sorted(self.memories), 0.0)
        for piece, step in zip(self.pieces, self.steps(start, end), strict=True):
            if piece.variable.name == self.name:
                sizes[piece.part.memory] += step
        return max(sizes, key=lambda memory: abs(sizes[memory]))

    def timing(self) -> Floats:
        """Shape (steps, columns): the share of each column's effect that comes at each delay."""
        memories = [
            piece.part.memory if piece.variable.name == self.name else NOW
            for piece in self.pieces
            for _ in range(piece.columns.start, piece.columns.stop)
        ]
        lag = self.variable.lag
        shares = np.zeros((lag + max(memory.reach for memory in memories) + 1, len(memories)))
        for column, memory in enumerate(memories):
            keep = 0.5 ** (1 / memory.length) if memory.kind == "fade" else 1.0
            weights = keep ** np.arange(memory.span)
            shares[lag + memory.delay : lag + memory.reach + 1, column] = weights / weights.sum()
        return shares

    def build_up(self, start: Value, end: Value) -> tuple[Floats, Floats]:
        """The change so far at each step after a lasting move, and its standard error.

        Both are on the fitted scale.
        """
        so_far = np.cumsum(self.timing(), axis=0) * np.diff(self.mean_columns([start, end]), axis=0)
        return so_far @ self._estimates, self.errors(so_far)
