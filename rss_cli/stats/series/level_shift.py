"""How well a step at each row would fit a series with AR errors, across gaps and holes too."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.stats.linear import gram
from rss_cli.stats.robust.location import mad
from rss_cli.stats.series.ar import Whitener

LEAST_SPARE = 0.01  # a step with less of its squared length left is among the fitted columns


def step_scores(series: Floats, fitted: Floats, filter_: Whitener, clip: float) -> Floats:
    """Shape (n, 2): the standard score of a step that starts at each row, and the same with the
    residuals clipped at so many scales. The series and the columns `fitted` are whitened.
    """
    basis = gram.orthonormal(fitted)
    noise = series - basis @ (series @ basis)
    noise /= mad(noise) or np.inf
    clipped = np.clip(noise, -clip, clip)
    columns = np.vstack([basis.T, noise, clipped - basis @ (clipped @ basis)])
    products = _sums(filter_, columns / filter_.sd, lambda taps: taps)
    (lengths,) = _sums(
        filter_, filter_.sd[None] ** -2, lambda taps: np.diff(taps.cumsum(-1) ** 2, prepend=0)
    )
    spare = np.maximum(lengths - np.square(products[:-2]).sum(axis=0), LEAST_SPARE)
    return (np.abs(products[-2:]) / np.sqrt(spare)).T


def _sums(filter_: Whitener, columns: Floats, shares: Callable[[Floats], Floats]) -> Floats:
    """Hand each row's value back to the rows that it is filtered on, and sum from the end.

    With the filter's own taps as the shares, that is each column's product with every filtered
    step. `columns` is overwritten.
    """
    n, odd = len(filter_.sd), filter_.irregular
    usual = shares(np.append(1, -filter_.weights))
    taps = shares(np.column_stack([np.ones(len(odd)), -filter_.irregular_weights]))
    sources = np.column_stack([odd, filter_.predecessors]).clip(min=0).ravel()
    for column in columns:
        handed = np.bincount(sources, (taps * column[odd, None]).ravel(), n)
        column[odd] = 0
        column[::-1] = np.cumsum(np.convolve(column[::-1], usual)[:n] + handed[::-1])
    return columns
