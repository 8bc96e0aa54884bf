"""Tests of the kept rows' residuals, by statsmodels. Lags never reach across a gap or a series."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import jarque_bera
from statsmodels.tsa.stattools import q_stat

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
        statistic = q_stat(autocorrelations(residual, time, lags), len(follows) + 1)[0][-1]
        p_value = float(special.chdtrc(max(lags - ar_order, 1), statistic))
        yield ResidualTest(f"Ljung-Box, {lags} lags", "autocorrelation", statistic, p_value)
        arch = _spread_follows(residual[follows], np.square(residual[follows - 1]))
        yield ResidualTest("ARCH, 1 lag", "calm and rough spells", *arch)
    if np.ptp(fitted):
        finding = "spread that follows the fitted value"
        yield ResidualTest("Breusch-Pagan", finding, *_spread_follows(residual, fitted))
    yield ResidualTest("Jarque-Bera", "skew or non-normal tails", *jarque_bera(residual)[:2])


def _spread_follows(residual: Floats, driver: Floats) -> tuple[float, float]:
    """Koenker's n R-squared of the squared residuals on `driver`, and its p-value."""
    scaled = (driver - driver.mean()) / (np.ptp(driver) or 1)
    return het_breuschpagan(residual, np.column_stack([np.ones(len(driver)), scaled]))[:2]
