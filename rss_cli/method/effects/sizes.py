"""The effects and patterns that a selection stores."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.method.effects import words
from rss_cli.method.effects.driver import Driver, Value
from rss_cli.method.effects.moves import described_range, turning_point, typical_move
from rss_cli.method.effects.patterns import patterns
from rss_cli.method.effects.training import Training
from rss_cli.method.results import Effect, Result
from rss_cli.method.units import multiplies
from rss_cli.stats.linear.levels import remove_levels


def described(training: Training) -> Result:
    """The result with its effects and patterns."""
    result = training.result
    assert result.selection is not None
    effects = []
    for name, share in zip(result.selected, _shares(training).tolist(), strict=True):
        driver = Driver(training, name)
        effects.append(measured(driver, *typical_move(driver), share))
    effects.sort(key=lambda each: -abs(each.change))
    found = replace(result.selection, effects=tuple(effects), patterns=tuple(patterns(training)))
    return replace(result, selection=found)


def _shares(training: Training) -> Floats:
    """In proportion to the variance within a series of each driver's part of the fit."""
    rows = training.sample
    parts = training.contributions(rows)
    remove_levels(parts, np.ones(len(rows)), training.result.rows.group[rows])
    squares = np.square(parts / (np.abs(parts).max(initial=0) or 1)).sum(axis=0)
    return squares / (squares.sum() or 1)


def measured(driver: Driver, start: Value, end: Value, share: float) -> Effect:
    training = driver.training
    change, memory = driver.change(start, end), driver.main_memory(start, end)
    margin = training.critical * change.error
    grid = described_range(driver, float(start), float(end)) if driver.curved else None
    joint = [p for p in driver.pieces if p.part.partner]
    partners = [n for p in joint for n in (p.variable.name, p.part.partner) if n != driver.name]
    return Effect(
        name=driver.name,
        shape=words.shape(driver, start, end),
        start=start,
        end=end,
        change=change.size,
        low=change.size - margin,
        high=change.size + margin,
        share=share,
        percent=change.percent if multiplies(training.result) else None,
        kind=_kind(driver),
        lag=memory.delay + driver.variable.lag,
        window=memory.span if memory.kind == "window" else None,
        half_life=memory.length if memory.kind == "fade" else None,
        partner=partners[0] if partners else None,
        by_hour=any(piece.part.form == "daily" for piece in driver.pieces),
        turns=grid is not None and turning_point(driver.curve(grid)) is not None,
    )


def _kind(driver: Driver) -> Literal["straight", "curved", "levels", "direction"]:
    if driver.variable.kind != "numeric":
        return "levels" if driver.variable.kind == "factor" else "direction"
    return "curved" if driver.curved else "straight"
