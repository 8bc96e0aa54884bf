"""Whether the effects and patterns of two models differ by more than their uncertainty."""

from __future__ import annotations

import math
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.changes.results import Change, Kind
from rss_cli.errors import UsageError
from rss_cli.method.effects.driver import Driver, Value
from rss_cli.method.effects.training import Training
from rss_cli.method.results import Effect, Pattern, Result
from rss_cli.method.units import multiplies

# The chance that any size of a job seems to move between independent samples of one process.
# It is below the usual 5% because a job is compared every night.
FALSE_ALARM = 0.01
# The search finds a pattern from about four standard errors, so one of that size comes and goes
# by chance. One that is twice as clear does not.
CLEAR = 8
# Two shifts are the same one within this share of the record, and two cycles of the period.
NEAR = 0.05
_HALF_WIDTH = NormalDist().inv_cdf(0.975)  # of a 95% interval, in standard errors


class _Size(NamedTuple):
    value: float
    error: float
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.value:+.4g}{self.unit} (+/- {_HALF_WIDTH * self.error:.2g})"

    def in_percent(self, percent: float | None) -> _Size:
        if percent is None or not self.value:
            return self
        return _Size(percent, abs(self.error * percent / self.value), "%")


class _Pair(NamedTuple):
    kind: Kind
    name: str
    subject: str  # starts the sentence
    old: _Size
    new: _Size

    @property
    def distance(self) -> float:
        """In standard errors. An exact fit has none but that of rounding."""
        rounding = 1e-9 * abs(self.old.value) + 1e-300
        error = math.hypot(self.old.error, self.new.error, rounding)
        return abs(self.new.value - self.old.value) / error


def size_changes(old: Result, new: Result) -> Iterator[Change]:
    """Two-sample tests that share `FALSE_ALARM`. Rows that both results used make them cautious."""
    trainings = Training.restored(old), Training.restored(new)
    # Where effects multiply, their size in own units would move with the response's level.
    relative = multiplies(old) and multiplies(new)
    earlier = {effect.name: effect for effect in old.effects}
    shared = [(earlier[effect.name], effect) for effect in new.effects if effect.name in earlier]
    pairs = [pair for effects in shared for pair in _effects(trainings, effects, relative)]
    matched, lost, gained = _match(old, new)
    for before, after in matched:
        sizes = (_size(each, relative) for each in (before, after))
        pairs.append(_Pair("pattern", after.kind, f"The {_title(after)}", *sizes))

    limit = NormalDist().inv_cdf(1 - FALSE_ALARM / (2 * max(len(pairs), 1)))
    told = set()
    for pair in sorted((p for p in pairs if p.distance > limit), key=lambda p: -p.distance):
        if pair.kind == "pattern" or pair.name not in told:
            told.add(pair.name)
            message = f"{pair.subject} is {pair.new}, and was {pair.old}."
            yield Change(pair.kind, pair.name, message, True, pair.old.value, pair.new.value)
    for first, then in shared:
        if (first.kind, first.lag, first.partner) != (then.kind, then.lag, then.partner):
            yield Change("shape", then.name, f"{then.name}: {then.shape}. Before: {first.shape}.")
    yield from _one_sided(lost, gained, relative)


def _effects(
    trainings: tuple[Training, Training], effects: tuple[Effect, Effect], relative: bool
) -> Iterator[_Pair]:
    """Both models over the same moves: the typical one of each."""
    name = effects[0].name
    drivers = [Driver(training, name) for training in trainings]
    if drivers[0].variable.kind != drivers[1].variable.kind:
        return
    for start, end in dict.fromkeys((effect.start, effect.end) for effect in effects):
        try:
            with np.errstate(all="ignore"):
                changes = [driver.change(start, end) for driver in drivers]
        except UsageError:  # a level that only one of them has seen
            continue
        percents = relative and all(each.percent is not None for each in changes)
        sizes = (
            _Size(each.size, each.error).in_percent(each.percent if percents else None)
            for each in changes
        )
        subject = f"The effect of {name}, from {_shown(start)} to {_shown(end)},"
        yield _Pair("effect", name, subject, *sizes)


def _shown(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:.6g}"


def _size(pattern: Pattern, relative: bool) -> _Size:
    size = _Size(pattern.size, (pattern.high - pattern.low) / (2 * _HALF_WIDTH))
    return size.in_percent(pattern.percent if relative else None)


def _title(pattern: Pattern) -> str:
    if pattern.kind == "trend":
        return f"trend per {pattern.per}"
    if pattern.kind == "shift":
        return f"level shift at {pattern.date or f'row {pattern.row}'}"
    if pattern.kind == "cycle":
        return f"range of the cycle of {pattern.period:.4g} steps"
    return f"range of the {pattern.kind} cycle"


def _match(
    old: Result, new: Result
) -> tuple[list[tuple[Pattern, Pattern]], list[Pattern], list[Pattern]]:
    """The patterns that both have, those lost, and those gained.

    A shift at a time that the new data does not cover is not lost.
    """
    times = _times(new)
    first, last = times.min(), times.max()

    def distance(before: Pattern, after: Pattern) -> float:
        if (before.kind, before.per) != (after.kind, after.per):
            return math.inf
        if before.kind == "shift":
            return float(abs(_time(new, after) - _time(old, before)) / (last - first))
        return abs(after.period / before.period - 1) if before.period and after.period else 0

    matched, lost, gained = [], [], list(new.patterns)
    for before in old.patterns:
        after = min(gained, key=lambda each: distance(before, each), default=None)
        if after and distance(before, after) <= NEAR:
            matched.append((before, after))
            gained.remove(after)
        elif before.kind != "shift" or first < _time(old, before) <= last:
            lost.append(before)
    return matched, lost, gained


def _times(result: Result) -> Floats | Ints:
    rows, scale = result.rows, result.layout.time.scale
    return scale.origin + scale.pace * rows.tick if rows.clock is None else rows.clock


def _time(result: Result, shift: Pattern) -> float:
    return float(_times(result)[np.argmax(result.rows.source_row == shift.row)])


def _one_sided(lost: list[Pattern], gained: list[Pattern], relative: bool) -> Iterator[Change]:
    """Trends and shifts are substitutes for each other, as are the two forms of a weekly cycle."""
    for verb, patterns, others in (("is gone", lost, gained), ("is new", gained, lost)):
        for pattern in patterns:
            size = _size(pattern, relative)
            swapped = any(
                {pattern.kind, other.kind} in ({"trend", "shift"}, {"week", "weekday"})
                for other in others
            )
            matters = abs(size.value) > CLEAR * size.error and not swapped
            ends = (size.value, None) if patterns is lost else (None, size.value)
            message = f"The {_title(pattern)}, {size}, {verb}."
            yield Change("pattern", pattern.kind, message, matters, *ends)
