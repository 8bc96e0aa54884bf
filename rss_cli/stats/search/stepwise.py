"""Classical stepwise regression: which move to make next, and when to stop."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rss_cli.stats.search.criteria import HIGH_DIMENSIONAL, penalties
from rss_cli.stats.search.moves import Move, Regression, Rule
from rss_cli.stats.search.oga import first_least, oga_steps

Direction = Literal["forward", "backward", "both"]
Stop = Literal["rejected", "least", "exact fit", "exhausted", "size", "cycle"]


@dataclass(frozen=True)
class Plan:
    direction: Direction
    rule: Rule
    criterion: str  # reported at each step; it decides unless there are levels
    alpha: float | None = None  # a variable enters when its p-value is below this
    alpha_remove: float | None = None  # and leaves when it is above this
    max_size: int | None = None  # unforced variables

    @property
    def trims(self) -> bool:
        """Ing and Lai's procedure: a path of fixed length, cut at its best, then trimmed."""
        return self.criterion in HIGH_DIMENSIONAL and self.direction == "forward"


class Path:
    """Walks `regression` to its final model, and records the moves and why they ended."""

    def __init__(
        self, regression: Regression, plan: Plan, rows: int, progress: Callable[[int], None]
    ) -> None:
        self.regression, self.plan, self._rows, self._progress = regression, plan, rows, progress
        width = len(regression.owner)
        self._penalty = penalties(plan.criterion, rows, width, width)
        self._room = width if plan.max_size is None else plan.max_size
        if plan.direction == "backward":
            regression.refit(np.ones_like(regression.model))
        self.start = self._value()
        self.moves: list[Move] = []
        self.refused: Move | None = None  # the best move that was not good enough
        self.explored = 0  # the length of the path before it was cut
        self.stop: Stop = self._cut_and_trim() if plan.trims else self._walk()

    def criterion(self, move: Move) -> float:
        """The criterion after a move."""
        return self._criterion(move.rss, move.rank)

    def _value(self) -> float:
        return self._criterion(self.regression.rss, self.regression.rank)

    def _criterion(self, rss: float, rank: int) -> float:
        variance = rss * self.regression.total / self._rows
        return self._rows * math.log(variance) + float(self._penalty[rank])

    @property
    def _size(self) -> int:
        return int((self.regression.model & ~self.regression.forced).sum())

    def _make(self, move: Move) -> None:
        self.regression.apply(move, self.plan.rule)
        self.moves.append(move)
        self._progress(len(self.moves))

    def _best(self, moves: list[Move]) -> Move | None:
        if self.plan.alpha is None:
            return min(moves, key=lambda move: round(self.criterion(move), 8), default=None)
        # By p-value, as F is not comparable across degrees of freedom; by F once that underflows.
        sign = 1 if moves and moves[0].adds else -1
        return min(moves, key=lambda move: (sign * move.p_value, -sign * move.f), default=None)

    def _passes(self, move: Move) -> bool:
        if self.plan.alpha is None or self.plan.alpha_remove is None:
            return self.criterion(move) < self._value() or not move.df[0]
        return (
            move.p_value < self.plan.alpha if move.adds else move.p_value > self.plan.alpha_remove
        )

    def _walk(self) -> Stop:
        """Remove if that is allowed and passes, else add, as in Efroymson's procedure."""
        regression, direction = self.regression, self.plan.direction
        seen = set()
        while (model := regression.model.tobytes()) not in seen:
            seen.add(model)
            move = None if direction == "forward" else self._best(regression.removals())
            if move and (self._passes(move) or self._size > self._room):
                self._make(move)
                continue
            if regression.exact:
                return "exact fit"
            if direction != "backward":
                if self._size >= self._room:
                    return "size" if self.plan.max_size is not None else "exhausted"
                move = self._best(regression.additions(self.plan.rule))
            if move is None:
                return "exhausted"
            if not self._passes(move):
                self.refused = move
                return "rejected"
            self._make(move)
        return "cycle"

    def _cut_and_trim(self) -> Stop:
        """The length and the cut are those of `oga`, but not the steps.

        `oga.follow` takes a fixed number by one rule, for many fits at once. These go by any of
        three rules, pass over a variable that adds nothing, and end at an exact fit.
        """
        regression = self.regression
        steps = min(oga_steps(regression.dof, int((~regression.forced).sum())), self._room)
        while len(self.moves) < steps and not regression.exact:
            move = self._best(regression.additions(self.plan.rule))
            if move is None:
                break
            self._make(move)
        path, self.moves, self.explored = self.moves, [], len(self.moves)
        regression.refit(regression.forced)
        for move in path[: first_least(np.array([self.start, *map(self.criterion, path)]))]:
            self._make(move)
        if self.plan.rule != "stagewise":
            self._trim()
        return "exact fit" if regression.exact else "least"

    def _trim(self) -> None:
        """Remove every variable that the model, as cut, is no worse without."""
        value = self._value()
        spare = {m.variable for m in self.regression.removals() if self.criterion(m) <= value}
        for variable in [move.variable for move in self.moves if move.variable in spare]:
            self._make(next(m for m in self.regression.removals() if m.variable == variable))
