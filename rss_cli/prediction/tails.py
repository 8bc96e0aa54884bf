"""How much wider or narrower than the normal curve the training errors were, on each side."""

from __future__ import annotations

import numpy as np
from scipy import special

from rss_cli.arrays import Floats

MOST_BINS = 5  # of fitted values, since the spread often grows with them
BEYOND = 8  # independent errors expected beyond each end of the interval, in a bin
CLEAR = 2.0  # standard errors by which a quantile must differ from the normal one


def factors(errors: Floats, fitted: Floats, at: Floats, level: float, independent: float) -> Floats:
    """Shape (2, len(at)): what to multiply the lower and the upper margin by.

    `errors` are in model standard deviations, and are worth `independent` independent ones.
    """
    tail = (1 - level) / 2
    z = -special.ndtri(tail)
    count = int(np.clip(independent * tail / BEYOND, 1, MOST_BINS))
    bins = np.array_split(np.argsort(fitted, kind="stable"), count)
    ratios = np.array([np.quantile(errors[rows], [tail, 1 - tail]) for rows in bins]) / [-z, z]
    density = np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
    noise = np.sqrt(tail * (1 - tail) * count / independent) / density / z
    # A ratio counts for nothing within its noise, and nearly in full well beyond it.
    trust = np.maximum(1 - np.square(CLEAR * noise) / (np.square(ratios - 1) + 1e-300), 0)
    ratios = np.maximum(1 + trust * (ratios - 1), 0)
    middles = [np.median(fitted[rows]) for rows in bins]
    return np.array([np.interp(at, middles, side) for side in ratios.T])
