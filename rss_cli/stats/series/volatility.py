"""A scale for each row of a series whose errors come in calm and rough spells."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats
from rss_cli.stats.rows import stretches

REACH = 20  # rows on each side
EVIDENCE = 3.0  # standard errors by which neighbours must predict a row's size
TEST_ROWS = 50_000  # spells that so many rows cannot show are too faint to matter
LEAST = 0.4  # no row counts as calmer than this, so that none gets an outsized weight
_KERNEL = 1 / (2.0 + np.abs(np.arange(-REACH, REACH + 1)))
_KERNEL[REACH] = 0


def local_scales(sizes: Floats, usable: Bools) -> Floats | None:
    """Relative scales, averaging 1; None unless sizes cluster in time.

    Each absolute error is regressed on a weighted mean of its neighbours'. Its own is left out,
    so that an outlier cannot excuse itself.
    """
    if len(sizes) < len(_KERNEL):
        return None
    sample = stretches(len(sizes), TEST_ROWS)
    if len(sizes) > TEST_ROWS and local_scales(sizes[sample], usable[sample]) is None:
        return None
    deviations = (sizes / sizes[usable].mean() - 1) * usable
    counts = np.convolve(usable.astype(float), _KERNEL, "same")
    nearby = np.convolve(deviations, _KERNEL, "same") / (counts + _KERNEL.max())
    products = deviations * nearby
    # Every pair of rows enters the sum twice, which doubles its variance.
    if products.sum() <= EVIDENCE * np.sqrt(2 * products @ products):
        return None
    slope = min(products.sum() / (nearby[usable] @ nearby[usable]), 1.0)
    return np.maximum(1 + slope * nearby, LEAST)
