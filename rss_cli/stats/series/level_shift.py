"""How well a step at each row would fit a series with AR errors."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.stats.linear import gram
from rss_cli.stats.robust.location import mad


def step_scores(series: Floats, fitted: Floats, ar: Floats, clip: float) -> Floats:
    """Shape (n, 2): the standard score of a step that starts at each row, and the same with the
    residuals clipped at so many scales. The series and the columns `fitted` are whitened.
    """
    n = len(series)
    basis = gram.orthonormal(fitted)
    noise = series - basis @ (series @ basis)
    noise /= mad(noise) or np.inf
    clipped = np.clip(noise, -clip, clip)
    columns = np.vstack([basis.T, noise, clipped - basis @ (clipped @ basis)])
    # The product of every whitened step with these: filter backwards, then sum from the end.
    taps = np.append(1, -ar)
    products = np.cumsum([np.convolve(column[::-1], taps)[:n] for column in columns], axis=1)[
        :, ::-1
    ]
    lengths = np.cumsum(np.square(np.cumsum(np.pad(taps, (0, n - len(taps))))))[::-1]
    spare = np.maximum(lengths - np.square(products[:-2]).sum(axis=0), 1)
    return (np.abs(products[-2:]) / np.sqrt(spare)).T
