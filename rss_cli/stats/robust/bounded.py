"""Pseudo-observations (Bickel 1976): least squares on them is an M-estimate on the data.

Heavy-tailed errors waste the power of least squares even with the outliers gone. Replacing each
residual r by psi(r) / mean(psi') recovers it, and leaves Gram matrices and their tests valid.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.stats.robust.location import mad
from rss_cli.stats.rows import scattered

WIDTHS = (2.0, 3.0, 4.5)  # of psi(r) = r / (1 + (r / width)^2), a Student t score, in MAD scales
WORTHWHILE = 0.95  # the variance, relative to least squares, below which psi is used
LEAST_ROWS = 100
STEPS = 5


def response_shift(residuals: Floats, residualise: Callable[[Floats], Floats]) -> Floats | None:
    """What to add to the response to make it the pseudo-observations; None for normal tails.

    `residuals` are those of least squares, and `residualise` gives them for any other response.
    """
    if (width := _width(residuals)) is None:
        return None
    for _ in range(STEPS):
        scores = residuals / (1 + np.square(residuals / width))
        residuals = residuals - scores + residualise(scores)
    return _pseudo(residuals, width) - residuals


def pseudo_residuals(residuals: Floats) -> Floats:
    """Those of a fit that is robust already. With normal tails they stay as they are."""
    width = _width(residuals)
    return residuals if width is None else _pseudo(residuals, width)


def _width(residuals: Floats) -> float | None:
    """The one that gives the least variance, if that is clearly below that of least squares."""
    sample = residuals[scattered(len(residuals), 20_000)]
    scale = mad(sample)
    if len(sample) < LEAST_ROWS or not scale:
        return None
    variances = [np.mean(np.square(_pseudo(sample, width * scale))) for width in WIDTHS]
    if min(variances) >= WORTHWHILE * np.mean(np.square(sample)):
        return None
    return WIDTHS[int(np.argmin(variances))] * scale


def _pseudo(residuals: Floats, width: float) -> Floats:
    shrink = 1 / (1 + np.square(residuals / width))
    return residuals * shrink / np.mean(shrink * (2 * shrink - 1))
