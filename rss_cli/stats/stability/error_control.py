"""What selection frequencies and held-out tests say about false selections."""

from __future__ import annotations

import math

import numpy as np

from rss_cli.arrays import Floats

LEAST_QUANTILE = 0.05


def multisplit_p_values(adjusted: Floats) -> Floats:
    """Aggregate over fits, the first axis, as Meinshausen, Meier and Buehlmann (2009) do.

    Each entry is a held-out p-value times the size of its model, or 1 where not chosen. Keeping
    the variables under alpha holds the family-wise error rate at alpha.
    """
    fits = len(adjusted)
    ranks = np.arange(math.ceil(LEAST_QUANTILE * fits), max(fits, 2))
    shares, ordered = ranks / fits, np.sort(np.minimum(adjusted, 1), axis=0)
    below, part = np.divmod(shares * (fits - 1), 1)
    low, high = ordered[below.astype(int)], ordered[np.minimum(below.astype(int) + 1, fits - 1)]
    quantiles = low + part[:, None] * (high - low)
    price = 1 - math.log(shares[0]) if len(shares) > 1 else 1
    return np.minimum(price * (quantiles / shares[:, None]).min(axis=0), 1)


def meinshausen_buehlmann(mean_size: float, candidates: int, threshold: float) -> float:
    """A bound on the expected number of false selections; infinite at a threshold up to 0.5."""
    return mean_size**2 / candidates / (2 * threshold - 1) if threshold > 0.5 else math.inf


def threshold_for(mean_size: float, candidates: int, expected_false: float) -> float:
    """The threshold at which that bound is met. Above 1, none meets it."""
    return max((1 + mean_size**2 / candidates / expected_false) / 2, 0.51)


def shah_samworth(mean_size: float, candidates: int, threshold: float, pairs: int) -> float:
    """The bound for complementary pairs and unimodal frequencies; infinite where it fails."""
    share, half_step = mean_size / candidates, 1 / (2 * pairs)
    floor = 0.5 + max(min(share**2, half_step + 0.75 * share**2), half_step)
    if threshold <= floor or share > 3**-0.5:
        return math.inf
    if threshold <= 0.75:
        return share * mean_size / (2 * (2 * threshold - 1 - half_step))
    return share * mean_size * 4 * (1 - threshold + half_step) / (1 + 2 * half_step)
