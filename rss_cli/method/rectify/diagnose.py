"""Is there autocorrelation? The tests on one fit, and their verdict in words."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats
from rss_cli.method.design import Design
from rss_cli.method.matrix import Matrix
from rss_cli.method.results import Autocorrelation
from rss_cli.stats.linear.levels import remove_levels
from rss_cli.stats.robust.mm import fit_squares
from rss_cli.stats.series.durbin_watson import autocorrelations, null_distribution

LEVEL = 0.05
CLIP = 3.0  # scales
LEAST_PAIRS = 3


def autocorrelation(
    design: Design, matrix: Matrix, usable: Bools, residuals: Floats, scale: float
) -> Autocorrelation | None:
    """Test the least-squares residuals, and these robust ones; None if nothing can be tested.

    The matrix has any group levels removed.
    """
    rows = np.flatnonzero(usable)
    time, classical = design.time[rows], fit_squares(matrix.z, usable)
    pairs = int(np.count_nonzero(np.diff(time) == 1))
    clipped = np.clip(residuals[rows], -CLIP * scale, CLIP * scale)
    remove_levels(clipped[:, None], np.ones(len(rows)), design.dataset.group[rows])
    if pairs < LEAST_PAIRS or classical.exact or not clipped.any():
        return None
    null = null_distribution(matrix.regressors, rows, design.time, design.dataset.group)
    lags = min(24 if design.within_days else 12, max(len(rows) // design.groups // 4, 1))
    return Autocorrelation(
        *null.test(classical.residuals[rows]),
        *null.test(clipped),
        exact=null.eigenvalues is not None,
        acf=tuple(autocorrelations(clipped, time, lags).tolist()),
        pairs=pairs,
    )


def found(tests: Autocorrelation) -> bool:
    """By the robust statistic: positive autocorrelation at 5%, or negative beyond doubt."""
    return tests.p_value_robust < LEVEL or tests.p_value_robust > 0.999


def verdict(before: Autocorrelation, after: Autocorrelation | None) -> str:
    if after is not None:
        if not found(after):
            return "No autocorrelation is left." if found(before) else verdict(after, None)
        return f"{_describe(after)} is left after rectifying."
    if not found(before):
        doubt = " The classical test disagrees, because of outliers." * (before.p_value < LEVEL)
        return f"No evidence of autocorrelation in the errors.{doubt}"
    masked = before.p_value >= LEVEL > before.p_value_robust
    return (
        f"{_describe(before)} in the errors"
        f"{', which outliers hide from the classical test' * masked}. "
        "Ordinary standard errors and variable selection cannot be trusted; `rss select` and "
        "`rss rectify` remove it."
    )


def _describe(tests: Autocorrelation) -> str:
    rho = 1 - tests.dw_robust / 2
    size = "Strong" if abs(rho) >= 0.5 else "Moderate" if abs(rho) >= 0.2 else "Weak"
    return f"{size} {'positive' if rho > 0 else 'negative'} autocorrelation (about {rho:.2f})"
