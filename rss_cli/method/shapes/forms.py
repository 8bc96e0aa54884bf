"""The shape of an effect, as it is stored: its parts, and what they learnt from their column."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

# The spline columns and the harmonics of the day that each level of detail adds.
BENDS = (slice(0, 1), slice(1, 3), slice(3, 5))
HARMONICS = (range(1, 3), range(3, 9))
HALF_LIVES = 6  # at least so many are remembered; what is cut off is under 2% of the effect


@dataclass(frozen=True, order=True)
class Memory:
    """How earlier values are averaged: one value, a window of them, or with fading weights."""

    kind: Literal["point", "window", "fade"] = "point"
    delay: int = 0  # steps back to the newest value that counts
    length: float = 1.0  # the steps in a window; the half-life of a fade

    @property
    def span(self) -> int:
        """How many values count. A fade's is a power of two, so that it is summed by doubling."""
        if self.kind == "fade":
            return 2 ** math.ceil(math.log2(HALF_LIVES * self.length))
        return int(self.length)

    @property
    def reach(self) -> int:
        """Steps back to the oldest value that counts."""
        return self.delay + self.span - 1


NOW = Memory()


@dataclass(frozen=True)
class Part:
    """A few columns of a shape.

    straight: the variable's own terms. bend: spline columns of it. product: its terms times
    another variable. daily: its terms times harmonics of the time of day.
    """

    form: Literal["straight", "bend", "product", "daily"] = "straight"
    memory: Memory = NOW
    detail: int = 0  # an index into BENDS or HARMONICS
    partner: str | None = None  # the other variable of a product
    partner_usual: float = 0.0  # its value at which the product is zero

    def order(self) -> tuple[object, ...]:
        """Immediate parts first, and those of one memory together."""
        form = ("straight", "bend", "product", "daily").index(self.form)
        return self.memory != NOW, self.memory, form, self.detail, self.partner


STRAIGHT = Part()


@dataclass(frozen=True)
class Profile:
    """What the training rows showed of a variable."""

    usual: tuple[float, ...]  # the mean of each term
    persistence: float  # the correlation of neighbours, by which holes in its past are bridged
    credible: tuple[float, float] = (-math.inf, math.inf)  # a brief reading outside is a hole
    knots: tuple[float, ...] = ()  # of a natural cubic spline: both ends, then one for each bend
    # Combines 1, the value and the raw spline columns into bends that are uncorrelated with the
    # value and with each other. The straight part then keeps the overall slope.
    mixing: tuple[tuple[float, ...], ...] = ()

    @property
    def bends(self) -> int:
        return max(len(self.knots) - 2, 0)


@dataclass(frozen=True)
class Shape:
    """The effect of a variable, where it is not just straight and immediate."""

    name: str
    profile: Profile
    parts: tuple[Part, ...]
    share: float  # of the variable's error level; its p-value is divided by this

    @property
    def partners(self) -> set[str]:
        return {part.partner for part in self.parts if part.partner}
