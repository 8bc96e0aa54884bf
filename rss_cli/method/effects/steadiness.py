"""Whether each effect is the same in every season, and in every period of the record."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from rss_cli.arrays import Floats, Ints
from rss_cli.method.concentrate.outliers import predecessors
from rss_cli.method.effects.driver import Driver, Value
from rss_cli.method.effects.moves import lasting_values, low_and_high
from rss_cli.method.effects.parts import Parts
from rss_cli.method.effects.training import Training
from rss_cli.method.patterns.calendar import YEAR
from rss_cli.method.results import Effect, Result
from rss_cli.method.units import multiplies, steepness
from rss_cli.prepare.by import calendar_part
from rss_cli.stats.linear.clusters import cluster_sums
from rss_cli.stats.linear.least_squares import least_squares
from rss_cli.stats.linear.levels import remove_levels
from rss_cli.stats.series.ar import whitener

LEVEL = 0.01  # the chance that any steady effect of a report is said to differ
MATERIAL = 0.3  # of the largest size: on long records, smaller differences are always significant
BLOCKS = 20  # of time within a season or period, taken as independent
LEAST_ROWS = 20  # in a season or period, beyond three for each driver
FRAGMENT = 0.3  # of the fullest period: a year with fewer rows is a season, not a period
MOST_PERIODS, UNDATED_PERIODS = 5, 3


@dataclass(frozen=True)
class Local:
    """An effect as the rows of one season or period show it."""

    label: str
    start: Value
    end: Value
    size: float  # a percentage where effects multiply, else in the response's own units
    low: float
    high: float


@dataclass(frozen=True)
class Breakdown:
    name: str
    by: str  # "season" or "period"
    sizes: tuple[Local, ...]
    differs: bool  # in strength, beyond chance and by a fair amount
    reverses: bool  # it is clearly upward somewhere and clearly downward elsewhere


def breakdowns(training: Training, parts: Parts, effects: list[Effect]) -> Iterator[Breakdown]:
    """Each effect keeps its shape, and its strength is fitted again on each set of rows."""
    result = training.result
    splits = [split for split in (_seasons(result), _periods(result)) if split]
    if not splits or not effects:
        return
    z, fits = _whitened(training, parts), {}
    for by, labels, code in splits:
        sets = {
            label: np.flatnonzero((code == k) & result.rows.kept) for k, label in labels.items()
        }
        least = LEAST_ROWS + 3 * len(result.selected) + len(result.layout.group_labels)
        fits[by] = {
            label: (rows, *_strengths(result, z, rows))
            for label, rows in sets.items()
            if len(rows) >= least
        }
    level = LEVEL / len(effects) / len(splits)
    for effect in effects:
        driver, column = Driver(training, effect.name), result.selected.index(effect.name)
        for by, found in fits.items():
            usable = [
                (label, rows, strengths[column], errors[column])
                for label, (rows, strengths, errors) in found.items()
                if errors[column] > 0 and np.ptp(parts.drivers[rows, column])
            ]
            if len(usable) > 1:
                yield _breakdown(driver, effect, by, usable, level)


def _breakdown(
    driver: Driver,
    effect: Effect,
    by: str,
    fits: list[tuple[str, Ints, float, float]],
    level: float,
) -> Breakdown:
    sizes, signs, training = [], set(), driver.training
    critical, strict = special.stdtrit(BLOCKS - 1, [0.975, 1 - LEVEL / 2])
    for label, rows, strength, error in fits:
        start, end = (
            _local_move(driver, effect, rows) if by == "season" else (effect.start, effect.end)
        )
        step = sum(driver.steps(start, end))
        size, spread = (
            step * strength,
            np.hypot(step * error, strength * driver.shape_error(start, end)),
        )
        ends = size + critical * spread * np.array([0, -1, 1])
        if multiplies(training.result):
            ends = np.array([training.percent(each) for each in ends])
        else:
            ends *= steepness(training.result, training.fitted[rows]).mean()
        sizes.append(Local(label, start, end, *ends.tolist()))
        if abs(size) > strict * spread:
            signs.add(np.sign(size))
    strengths, errors = np.array([each[2:] for each in fits]).T
    mean = np.average(strengths, weights=errors**-2)
    score = np.square((strengths - mean) / errors).sum() / (len(fits) - 1)
    # Each standard error comes from only BLOCKS sums, so the test is F and not chi-squared.
    significant = special.fdtrc(len(fits) - 1, 2 * (BLOCKS - 1), score) < level
    differs = significant and np.ptp(strengths) > MATERIAL * np.abs(strengths).max()
    return Breakdown(effect.name, by, tuple(sizes), bool(differs), {-1, 1} <= signs)


def _local_move(driver: Driver, effect: Effect, rows: Ints) -> tuple[Value, Value]:
    """A curve is measured over the values that these rows have: winter has no summer heat."""
    if effect.kind == "curved":
        values = lasting_values(driver)[np.isin(driver.training.sample, rows)]
        if len(values) >= LEAST_ROWS and np.ptp(values):
            return low_and_high(driver, values)
    return effect.start, effect.end


def _whitened(training: Training, parts: Parts) -> Floats:
    """The level, the trend, the cycles, each driver's part, and the response less the level."""
    result, rows = training.result, training.result.rows
    patterns = [np.ones(len(rows.tick)), parts.trend, parts.cycles]
    z = np.column_stack([*patterns, parts.drivers, rows.linked - parts.baseline])
    z[:, 1:] /= training.model.sigma
    if rows.weight is not None:
        z *= np.sqrt(rows.weight)[:, None]
    # Block-robust sizes were fitted almost unfiltered. Filtered rows would give other sizes.
    ar = () if training.model.errors == "block-robust" else result.ar
    whitener(ar, rows.tick, rows.group, predecessors(rows.verdict)).overwrite(z)
    return z


def _strengths(result: Result, z: Floats, rows: Ints) -> tuple[Floats, Floats]:
    """The factor on each driver's part that fits these rows best, and its standard error."""
    own, tick = z[rows, 1:], result.rows.tick[rows]
    before = np.linalg.norm(own, axis=0)
    remove_levels(own, z[rows, 0], result.rows.group[rows])
    own[:, np.linalg.norm(own, axis=0) < 1e-8 * before] = 0  # constant here, but for rounding
    x = own[:, :-1]
    fit = least_squares(x, own[:, -1])
    block = np.searchsorted(np.sort(tick), tick) * BLOCKS // len(tick)
    sums = cluster_sums(x, fit.residuals, block) @ fit.root @ fit.root.T
    spare = max(len(rows) - fit.rank - 1, 1)
    robust = np.square(sums).sum(axis=0) * len(sums) / max(len(sums) - 1, 1) * len(rows) / spare
    classical = np.square(fit.root).sum(axis=1) * (fit.residuals @ fit.residuals) / spare
    return fit.coefficients[2:], np.sqrt(np.maximum(robust, classical))[2:]


Split = tuple[str, dict[int, str], Ints]  # its name, the label of each code, and each row's code


def _seasons(result: Result) -> Split | None:
    clock, time = result.rows.clock, result.layout.time
    if clock is None or np.ptp(clock) < 0.9 * YEAR:
        return None
    key = calendar_part("season", clock.astype(float), time)
    return "season", dict(enumerate(key.labels)), key.code


def _periods(result: Result) -> Split | None:
    """Whole years where the record has three or more, and otherwise its thirds."""
    rows, time = result.rows, result.layout.time
    if time.kind == "none":
        return None
    if rows.clock is not None and np.ptp(rows.clock) > 2.5 * YEAR:
        marks = calendar_part("year", rows.clock.astype(float), time).code
        code = (marks - marks.min()) * MOST_PERIODS // max(np.ptp(marks) + 1, MOST_PERIODS)
        counts = np.bincount(code)
        whole = np.flatnonzero(counts > FRAGMENT * counts.max()).tolist()
        ends = {k: (marks[code == k].min(), marks[code == k].max()) for k in whole}
        labels = {k: f"{a}" if a == b else f"{a}-{b}" for k, (a, b) in ends.items()}
        return "period", labels, code
    code = (rows.tick - rows.tick.min()) * UNDATED_PERIODS // (np.ptp(rows.tick) + 1)
    return "period", dict(enumerate(("first third", "middle third", "last third"))), code
