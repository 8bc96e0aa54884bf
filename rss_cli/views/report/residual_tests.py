"""Tests of the kept rows' residuals. Lags never reach across a gap or a series."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from rss_cli.arrays import Floats, Ints
from rss_cli.stats.series.durbin_watson import autocorrelations

FEWEST_ROWS = 12
LAGS = 10  # beyond the filter's order


@dataclass(frozen=True)
class ResidualTest:
    name: str
    finding: str  # what a small p-value is evidence of
    statistic: float
    p_value: float


def residual_tests(
    residual: Floats, fitted: Floats, time: Ints | None, ar_order: int
) -> Iterator[ResidualTest]:
    """The tests that these rows allow. `time` is None for unordered data."""
    if len(residual) < FEWEST_ROWS or not np.ptp(residual):
        return
    residual = (residual - residual.mean()) / np.ptp(residual)  # fourth powers must not overflow
    follows = np.zeros(0, int) if time is None else np.flatnonzero(np.diff(time) == 1) + 1
    if time is not None and len(follows) >= FEWEST_ROWS:
        lags = min(LAGS + ar_order, len(follows) // 4)
        n, squares = len(follows) + 1, np.square(autocorrelations(residual, time, lags))
        statistic = n * (n + 2) * np.sum(squares / (n - np.arange(1, lags + 1)))
        p_value = float(special.chdtrc(max(lags - ar_order, 1), statistic))
        yield ResidualTest(f"Ljung-Box, {lags} lags", "autocorrelation", statistic, p_value)
        arch = _spread_follows(residual[follows], np.square(residual[follows - 1]))
        yield ResidualTest("ARCH, 1 lag", "calm and rough spells", *arch)
    if np.ptp(fitted):
        finding = "spread that follows the fitted value"
        yield ResidualTest("Breusch-Pagan", finding, *_spread_follows(residual, fitted))
    skew, kurtosis = (np.mean((residual / residual.std()) ** power) for power in (3, 4))
    statistic = len(residual) / 6 * (skew**2 + (kurtosis - 3) ** 2 / 4)
    yield ResidualTest("Jarque-Bera", "skew or non-normal tails", statistic, np.exp(-statistic / 2))


def _spread_follows(residual: Floats, driver: Floats) -> tuple[float, float]:
    """Koenker's n R-squared of the squared residuals on `driver`, and its p-value."""
    squares = np.square(residual)
    if not np.ptp(squares) or not np.ptp(driver):
        return 0.0, 1.0
    statistic = len(driver) * np.corrcoef(squares, driver / np.ptp(driver))[0, 1] ** 2
    return statistic, float(special.chdtrc(1, statistic))
