"""The shapes on offer, and how a variable's error level is shared among them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.method.design import Design
from rss_cli.method.shapes.forms import (
    BENDS,
    HARMONICS,
    NOW,
    STRAIGHT,
    Memory,
    Part,
    Profile,
    Shape,
)
from rss_cli.prepare.dataset import Dataset
from rss_cli.read.cells import dates
from rss_cli.settings import Settings

# The shares add up to 1, so the search cannot raise the chance of a false selection. The straight
# shape keeps most: 0.6 raises the score that it needs among ten candidates from 2.81 to 2.97.
STRAIGHT_SHARE = 0.6
CURVE_SHARES = (0.04, 0.02, 0.005)  # by level of detail
MEMORY_SHARES = {"point": 0.18, "window": 0.03, "fade": 0.03}
DELAYED_FADE_SHARE, CURVED_MEMORY_SHARE = 0.01, 0.03
PRODUCT_SHARE, DAILY_SHARE = 0.04, 0.015
# On long data anything is significant. A shape must also explain this share of the filtered
# errors' variance, for each of its columns.
WORTHWHILE = 3e-4

# Rows without a time column are often grouped or sorted, which makes neighbours alike.
FILE_ORDER = 0.01
MOST_TERMS = 8  # a factor with more stays straight
COMPANION = 1.5  # times the half-life of a fade that is chosen
LEAST_ROWS = 50  # fewer cannot tell one shape from another
FADES, WINDOWS = 4, 3  # neighbouring ones are then correlated 0.85 or more
DAY = 86_400  # seconds
MOST_DEFAULT_LAG = 192  # two days of quarter hours; finer data should be resampled


class Option(NamedTuple):
    """Parts that enter a model together."""

    parts: tuple[Part, ...]
    share: float


class Menu(NamedTuple):
    max_lag: int
    curves: bool
    products: bool
    daily_details: int  # the levels of detail of the daily cycle that the dates resolve
    trust: float  # that the rows are in order of time; it scales the shares of memories

    @staticmethod
    def of(dataset: Dataset, settings: Settings) -> Menu | None:
        """None where only the straight shape is offered."""
        words, time = settings.shape_words, dataset.layout.time
        rows, groups = len(dataset.y), int(dataset.group[-1]) + 1
        lag = 0
        if "lags" in words and time.kind != "none":
            # With more, too many of a series' rows would reach back before its start.
            lag = min(_default_lag(time.step_seconds), rows // groups // 5)
            lag = lag if settings.max_lag is None else min(settings.max_lag, rows // groups - 1)
        joint, per_day = "interactions" in words, DAY / (time.step_seconds or DAY)
        details = sum(joint and 2 * harmonics[-1] < per_day for harmonics in HARMONICS)
        if rows - groups < LEAST_ROWS or not (lag or joint or "curves" in words):
            return None
        return Menu(
            lag, "curves" in words, joint, details, FILE_ORDER if time.kind == "file" else 1.0
        )

    @property
    def smooth(self) -> list[Memory]:
        """The windows and the fades."""
        if not self.max_lag:
            return []
        lengths = {round(self.max_lag / 2.5**k) for k in range(WINDOWS)}
        lives = np.geomspace(1, max(self.max_lag / 2, min(self.max_lag, 5)), FADES)
        return [
            *(Memory("window", 1, float(length)) for length in sorted(lengths) if length > 1),
            *(Memory("fade", 0, life) for life in sorted({float(f"{h:.2g}") for h in lives})),
        ]

    def memories(self, lags: Iterable[int]) -> Iterator[tuple[Memory, float]]:
        """With their shares. All single lags are paid for, though only these are tried."""
        smooth = self.smooth
        for memory in smooth:
            yield memory, MEMORY_SHARES[memory.kind] / sum(m.kind == memory.kind for m in smooth)
        for rank, lag in enumerate(lags):
            yield Memory("point", lag), MEMORY_SHARES["point"] / self.max_lag
            for fade in (memory for memory in smooth if memory.kind == "fade" and not rank):
                yield Memory("fade", lag, fade.length), DELAYED_FADE_SHARE / self.max_lag / FADES

    def options(
        self, profile: Profile, lags: Iterable[int] | None, partners: dict[str, float]
    ) -> Iterator[Option]:
        """Beside the straight one. `lags` is None for a variable that is given no memory."""
        details = sum(self.curves and each.start < profile.bends for each in BENDS)
        for detail in range(details):
            yield Option(_curve(NOW, detail), CURVE_SHARES[detail])
        for memory, share in self.memories(lags) if lags is not None else ():
            share *= self.trust
            yield Option((Part("straight", memory),), share)
            if memory.kind != "fade" or not memory.delay:
                share *= CURVED_MEMORY_SHARE / sum(MEMORY_SHARES.values()) / 2
                yield from (Option(_curve(memory, k), share) for k in range(min(details, 2)))
        for name, usual in partners.items() if self.products else ():
            product = Part("product", partner=name, partner_usual=usual)
            yield Option((STRAIGHT, product), PRODUCT_SHARE / len(partners))
        # Only a flag, such as a working day, is given a whole daily profile of its own.
        flag = len(profile.usual) == 1 and not profile.bends
        for detail in range(min(self.daily_details, 1 + flag)):
            waves = (Part("daily", detail=k) for k in range(detail + 1))
            yield Option((STRAIGHT, *waves), DAILY_SHARE / len(HARMONICS))

    def slow_options(self, profile: Profile, remembers: bool) -> list[Option]:
        """Those that daily means can show, with at most one bend."""
        return [
            option
            for option in self.options(profile, () if remembers else None, {})
            if all(part.form != "daily" and not part.detail for part in option.parts)
        ]


def shape_of(name: str, profile: Profile, options: list[Option]) -> Shape:
    """The shape that these options make together.

    The half-lives on offer are few, and the lasting effect depends on which is taken. So a lone
    fade gets a slower companion: the two can make any half-life near them, and the intervals then
    allow for not knowing it.
    """
    parts = {part for option in options for part in option.parts}
    fades = {part.memory for part in parts if part.memory.kind == "fade"}
    if len(fades) == 1:
        (fade,) = fades
        parts.add(Part("straight", replace(fade, length=float(f"{COMPANION * fade.length:.2g}"))))
    share = math.prod(option.share for option in options)
    return Shape(name, profile, tuple(sorted(parts, key=Part.order)), share)


def follows_calendar(design: Design, x: Floats) -> bool:
    """Whether these terms are a flag such as a working day, whose lags would be more calendar."""
    clock, values = design.dataset.clock, x[:, 0]
    if clock is None or design.calendar.step >= 2 * dates.DAY or x.shape[1] > 1:
        return False
    if len(np.unique(values[:100])) > 2 or len(np.unique(values)) != 2:
        return False
    if design.within_days:
        return bool(np.diff(clock // dates.DAY)[np.diff(values) != 0].all())
    day, values = dates.weekday(clock).astype(np.int64), values - values.mean()
    by_weekday = np.bincount(day, values) ** 2 / np.maximum(np.bincount(day), 1)
    return bool(by_weekday.sum() > values @ values / 2)


def _curve(memory: Memory, detail: int) -> tuple[Part, ...]:
    return (Part("straight", memory), *(Part("bend", memory, k) for k in range(detail + 1)))


def _default_lag(seconds: float | None) -> int:
    """Two days of finer data, a week of days, two months of weeks, a year of months."""
    if seconds is None:
        return 12
    if seconds < DAY / 2:
        return min(round(2 * DAY / seconds), MOST_DEFAULT_LAG)
    if seconds < 27 * DAY:
        return 7 if seconds < 2 * DAY else 8
    return max(round(365.25 * DAY / seconds), 2)
