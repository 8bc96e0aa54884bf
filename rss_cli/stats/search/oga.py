"""The orthogonal greedy path of Ing and Lai (2011): its length, its steps and its tie rules."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints

# A criterion must fall by this much to count as lower: more than rounding error can make it.
PROGRESS = 1e-6


class Fits(Protocol):
    """Regressions that grow a variable at a time, on Gram matrices or on rows.

    Both stay: wide data has no room for a Gram matrix of each sample, and a path on the rows takes
    50 times as long at 2,000 rows.
    """

    def rss(self) -> Floats: ...

    def scores(self) -> Floats:
        """A new (fits, columns) array, in proportion to squared correlations with the residual."""

    def add(self, variable: Ints) -> None:
        """One for each fit."""


class Paths(NamedTuple):
    order: Ints  # (fits, steps) variables, in order of entry
    rss: Floats  # (fits, steps + 1) before the first step and after each


def follow(fits: Fits, widths: Ints, barred: Bools, steps: int) -> Paths:
    """At each step, enter the variable whose columns have the largest mean score, and refit."""
    rss, starts = [fits.rss()], np.cumsum(widths) - widths
    batch = np.arange(len(rss[0]))
    order = np.empty((len(batch), steps), dtype=np.int64)
    for step in range(steps):
        score = fits.scores()
        if widths.max() > 1:
            score = np.add.reduceat(score, starts, axis=1) / widths
        score[:, barred] = -1
        score[batch[:, None], order[:, :step]] = -1
        order[:, step] = first_largest(score)
        fits.add(order[:, step])
        rss.append(fits.rss())
    return Paths(order, np.stack(rss, axis=1))


def oga_steps(rows: int, candidates: int) -> int:
    """Ing and Lai's length of the greedy path, 5 sqrt(n / log p), kept to half the rows."""
    steps = int(5 * math.sqrt(rows / math.log(max(candidates, 2))))
    return min(max(min(steps, rows // 2), 1), candidates)


def first_largest(scores: Floats) -> Ints:
    """Where each row of scores peaks, at zero or above. Rounding error does not break a tie."""
    return np.argmax(scores >= (1 - 1e-10) * scores.max(axis=-1, keepdims=True), axis=-1)


def first_least(values: Floats, tolerance: float = PROGRESS) -> Ints:
    """Where each row of criteria first comes within `tolerance` of its least: a path's cut."""
    return np.argmax(values <= values.min(axis=-1, keepdims=True) + tolerance, axis=-1)
