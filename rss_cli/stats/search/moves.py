"""A regression that gains or loses one variable at a time, by orthogonal factorisation."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.linear.least_squares import DEPENDENT, orthonormal, triangle
from rss_cli.stats.rows import chunks
from rss_cli.stats.search.oga import first_largest

Rule = Literal["f", "oga", "stagewise"]

_EXACT = DEPENDENT**2  # of the response's sum of squares


@dataclass(frozen=True)
class Move:
    """Adding or removing a variable, with the partial F test between the two models."""

    variable: int
    adds: bool
    f: float  # infinite when the larger model alone is an exact fit
    df: tuple[int, int]
    rss: float  # after the move
    rank: int  # likewise

    @property
    def p_value(self) -> float:
        return float(special.fdtrc(*self.df, self.f)) if self.f > 0 else 1.0


class Regression:
    """The current model of the last column of z, whose levels are already projected out.

    Columns are scaled to unit length, and many rows are replaced by their triangular factor.
    """

    def __init__(self, z: Floats, owner: Ints, forced: Bools, dof: int) -> None:
        if len(z) > z.shape[1]:
            z = triangle(z[:, :-1], z[:, -1])
        length = np.sqrt(np.einsum("ij,ij->j", z, z))
        self._length = np.where(length > 0, length, 1)
        self._x, self._y = z[:, :-1] / self._length[:-1], z[:, -1] / self._length[-1]
        self.owner, self.forced, self.dof = owner, forced, dof
        self.widths = np.bincount(owner, minlength=len(forced))
        self.refit(forced)

    @property
    def rss(self) -> float:
        """As a share of the response's sum of squares."""
        return max(float(self._residual @ self._residual), _EXACT)

    @property
    def total(self) -> float:
        return float(self._length[-1] ** 2)

    @property
    def exact(self) -> bool:
        return self.rss <= _EXACT

    @property
    def coefficients(self) -> Floats:
        return self._slopes * self._length[-1] / self._length[:-1]

    def refit(self, model: Bools) -> None:
        """Fit these variables by least squares."""
        self.model = model.copy()
        columns = np.flatnonzero(model[self.owner])
        self._basis, upper, aliased = orthonormal(self._x[:, columns])
        self._fitted, self._aliased = columns[~aliased], columns[aliased]
        self.rank = len(upper)
        self._root = np.linalg.inv(upper)
        self._slopes = np.zeros(len(self.owner))
        self._slopes[self._fitted] = self._root @ (self._y @ self._basis)
        self._residual = self._left(self._y)

    def apply(self, move: Move, rule: Rule) -> None:
        """Make a move. The stagewise rule fits the new variable to the residual, and no other."""
        slopes, residual = self._slopes, self._residual
        self.model[move.variable] = move.adds
        self.refit(self.model)
        if rule == "stagewise":
            columns = np.flatnonzero(self.owner == move.variable)
            basis, upper, aliased = orthonormal(self._x[:, columns])
            slopes[columns[~aliased]] = np.linalg.solve(upper, residual @ basis)
            self._slopes, self._residual = slopes, residual - basis @ (residual @ basis)

    def additions(self, rule: Rule) -> list[Move]:
        """The strongest addition by this rule; by partial F, one for each number of columns."""
        gain, df = self._gains(partial=rule == "f")
        possible = ~self.model & (df > 0) & (self.rank + 1 < self.dof)
        moves: list[Move] = []
        while possible.any() and (rule == "f" or not moves):
            candidates = np.flatnonzero(possible)
            variable = int(candidates[first_largest(gain[candidates] / df[candidates])])
            possible[variable] = False
            if rule == "f":
                possible &= df != df[variable]
            moves += filter(None, [self._addition(variable, rule)])
        return moves

    def _addition(self, variable: int, rule: Rule) -> Move | None:
        """None if the variable brings nothing new, or would leave no degrees of freedom."""
        x = self._x[:, self.owner == variable]
        new = orthonormal(self._left(x))[0]
        if not 0 < new.shape[1] < self.dof - self.rank:
            return None
        basis = orthonormal(x)[0] if rule == "stagewise" else new
        part = self._residual @ basis
        rest = self._residual - basis @ part
        rss = max(float(rest @ rest), _EXACT)
        return self._move(variable, True, float(part @ part), rss, new.shape[1])

    def removals(self) -> list[Move]:
        """The removal of each unforced variable in the model, the last in the file first."""
        moves = []
        # Where columns are aliased, others may stand in for those that leave: only a refit tells.
        stand_in = self._root @ (self._basis.T @ self._x[:, self._aliased])
        tangled = np.append(self._aliased, self._fitted[(np.abs(stand_in) > 1e-7).any(axis=1)])
        for variable in np.flatnonzero(self.model & ~self.forced)[::-1]:
            if variable in self.owner[tangled]:
                others = self.model[self.owner] & (self.owner != variable)
                basis = orthonormal(self._x[:, others])[0]
                lost = self._y - self._residual - basis @ (self._y @ basis)
                df = self.rank - basis.shape[1]
            else:
                own = self.owner[self._fitted] == variable
                lost = (self._y @ self._basis) @ np.linalg.qr(self._root[own].T)[0]
                df = len(lost)
            change = lost @ lost if df and lost @ lost > _EXACT else 0
            moves.append(self._move(variable, False, change, self.rss + change, df))
        return moves

    def _move(self, variable: int, adds: bool, change: float, rss: float, df: int) -> Move:
        rank = self.rank + (df if adds else -df)
        larger, spare = min(rss, self.rss), self.dof - max(rank, self.rank)
        if larger > _EXACT:
            f = change / max(df, 1) / (larger / spare)
        else:
            f = 0.0 if rss == self.rss else math.inf
        return Move(int(variable), adds, float(f), (int(df), int(spare)), float(rss), int(rank))

    def _left(self, values: Floats) -> Floats:
        """What the model's columns leave unexplained."""
        for _ in range(2):
            values = values - self._basis @ (self._basis.T @ values)
        return values

    def _gains(self, partial: bool) -> tuple[Floats, Ints]:
        """The RSS that each variable explains, and its rank; if `partial`, beyond the model's."""
        cross, squares = np.empty((2, len(self.owner)))
        for part in chunks(*self._x.T.shape):
            x = self._left(self._x[:, part]) if partial else self._x[:, part]
            cross[part], squares[part] = self._residual @ x, np.einsum("ij,ij->j", x, x)
        first = np.cumsum(self.widths) - self.widths
        df = (squares[first] > _EXACT).astype(np.int64)
        gain = cross[first] ** 2 / np.where(df, squares[first], np.inf)
        for variable in np.flatnonzero((self.widths > 1) & ~self.model):
            x = self._x[:, self.owner == variable]
            along = self._residual @ orthonormal(self._left(x) if partial else x)[0]
            gain[variable], df[variable] = along @ along, len(along)
        return gain, df
