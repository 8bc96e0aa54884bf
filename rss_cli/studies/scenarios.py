"""The data of the paper's simulation. Its constants are lost from our copy; these are ours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Floats
from rss_cli.errors import UsageError
from rss_cli.read import arrow

# In the order of the paper's tables.
SCENARIOS = {
    "clean": "no outliers",
    "leverage": "10% leverage rows and 10% vertical outliers",
    "slash": "10% of the shocks are slash distributed",
}
COEFFICIENTS = np.array([7.0, 0, 6, 5, 0, 7, 0, 0, 7, 0])
NAMES = tuple(f"x{j + 1}" for j in range(len(COEFFICIENTS)))
TRUTH = tuple(name for name, slope in zip(NAMES, COEFFICIENTS, strict=True) if slope)

TRAINING_ROWS, TEST_ROWS = 350, 150  # 70 and 30% of 500
CORRELATION = 0.5  # of neighbouring predictors; its powers for the others
RHO = 0.9
CONTAMINATED = 0.1
LEVERAGE_CENTRE, VERTICAL_SHIFT = 50, 20


@dataclass(frozen=True)
class Sample:
    x: Floats
    y: Floats

    def table(self) -> pa.Table:
        columns = [arrow.array(column) for column in (*self.x.T, self.y)]
        return pa.Table.from_arrays(columns, [*NAMES, "y"])


def resolve(words: Sequence[str]) -> tuple[str, ...]:
    """The scenarios that some comma lists name; all of them if there are none."""
    names = {word.strip().lower() for value in words for word in value.split(",")}
    if unknown := names - set(SCENARIOS):
        raise UsageError(f"--scenario takes {', '.join(SCENARIOS)}, not '{min(unknown)}'.")
    return tuple(name for name in SCENARIOS if name in names or not names)


def draw(scenario: str, seed: int, run: int = 0) -> Sample:
    """A run's training rows. Scenarios share the run's clean draws, so their tables are paired."""
    return _sample(scenario, TRAINING_ROWS, np.random.default_rng([seed, run, 0]))


def draw_test(seed: int, run: int) -> Sample:
    """A run's test rows: a fresh, uncontaminated stretch of the same process."""
    return _sample("clean", TEST_ROWS, np.random.default_rng([seed, run, 1]))


def _sample(scenario: str, n: int, rng: np.random.Generator) -> Sample:
    p, spoiled = len(NAMES), round(CONTAMINATED * n)
    apart = np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    x = rng.standard_normal((n, p)) @ np.linalg.cholesky(CORRELATION**apart).T
    errors = rng.standard_normal(n)
    if scenario == "slash":
        errors[rng.choice(n, spoiled, replace=False)] /= 1 - rng.random(spoiled)
    errors[0] /= np.sqrt(1 - RHO**2)  # a stationary start
    for t in range(1, n):
        errors[t] += RHO * errors[t - 1]
    y = x @ COEFFICIENTS + errors
    if scenario == "leverage":
        x[rng.choice(n, spoiled, replace=False)] = rng.normal(LEVERAGE_CENTRE, 1, (spoiled, p))
        y[rng.choice(n, spoiled, replace=False)] += rng.normal(VERTICAL_SHIFT, 1, spoiled)
    return Sample(x, y)
