"""Where a series moves to a new level for good."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.stats.robust.location import mad

MARGIN = 0.05  # the share of the series that must lie on each side
CLIP = 3.0  # scales


def strongest_shift(noise: Floats, fitted: Floats, ar: Floats) -> tuple[int, float]:
    """The first row after the likeliest step in whitened residuals, and its standard score.

    `fitted` holds the whitened columns that were fitted. A shock is one large residual, while a
    step also leaves a run of small ones, so the score is counted with the residuals clipped.
    """
    n, scale = len(noise), mad(noise)
    if n < 3 / MARGIN or not scale:
        return 0, 0.0
    basis = np.linalg.qr(fitted)[0]
    clipped = np.clip(noise / scale, -CLIP, CLIP)
    columns = np.column_stack([basis, noise, clipped - basis @ (clipped @ basis)])
    # The product of every whitened step with these: filter backwards, then sum from the end.
    taps = np.append(1, -ar)
    padded = np.pad(columns, ((0, len(ar)), (0, 0)))
    backwards = sum(tap * padded[lag : lag + n] for lag, tap in enumerate(taps))
    products = np.cumsum(np.flip(backwards, axis=0), axis=0)[::-1]
    lengths = np.cumsum(np.square(np.cumsum(np.pad(taps, (0, n - len(taps))))))[::-1]
    spare = np.maximum(lengths - np.square(products[:, :-2]).sum(axis=1), 1)
    edge = int(MARGIN * n)
    scores = (np.abs(products[:, -2:]) / np.sqrt(spare)[:, None])[edge:-edge]
    best = int(scores[:, 0].argmax())
    return edge + best, float(scores[best, 1])
