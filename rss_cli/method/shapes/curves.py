"""Learning a variable's profile, and the spline columns that let its effect bend."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.shapes.forms import Profile
from rss_cli.stats.linear import gram
from rss_cli.stats.rows import scattered

# Quantiles: the ends, beyond which the curve is straight, and then knots from coarse to fine.
KNOTS = (0.02, 0.98, 0.5, 0.25, 0.75, 0.1, 0.9)
MOST_PERSISTENT = 0.995  # so that a hole is never bridged from one series to the next
SAMPLE_ROWS = 5000


def profile(x: Floats, time: Ints, sound: Bools, continuous: bool) -> Profile:
    """Of a variable's terms `x`, from the `sound` rows: those that hold no doubtful cell."""
    rows = np.flatnonzero(sound)
    rows = rows[scattered(len(rows), SAMPLE_ROWS)]
    usual = x[rows].mean(axis=0)
    before = np.maximum(rows - 1, 0)
    linked = sound[before] & (time[rows] - time[before] == 1)
    later, earlier = x[rows[linked]] - usual, x[before[linked]] - usual
    persistence = 2 * np.vdot(later, earlier) / (np.square([later, earlier]).sum() or 1)
    found = Profile(tuple(usual.tolist()), float(np.clip(persistence, 0, MOST_PERSISTENT)))
    if x.shape[1] > 1:
        return found
    if continuous:
        low, high = float(x[sound].min()), float(x[sound].max())
        found = replace(found, credible=(2 * low - high, 2 * high - low))
    return _with_spline(found, x[rows, 0])


def bends(profile: Profile, values: Floats) -> Floats:
    """Shape (n, bends): each has mean 0 and variance 1 on the training rows."""
    if not profile.bends:
        return np.zeros((len(values), 0))
    return (np.array(profile.mixing).T @ _raw(profile.knots, values).T).T


def _with_spline(found: Profile, values: Floats) -> Profile:
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3:
        return found
    # A value that many rows share, such as no rain, counts as at most a tenth of the rest.
    counts = np.minimum(counts, max((len(values) - counts.max()) // 10, 1))
    knots = list(dict.fromkeys(np.quantile(np.repeat(distinct, counts), KNOTS).tolist()))
    if len(knots) < 3:
        return found
    raw = _raw(tuple(knots), values)
    # Knots that too few distinct values lie between add nothing, or only rounding error.
    products = raw.T @ raw
    useful = np.square(gram.cholesky(products).diagonal()) > 1e-9 * products.diagonal()
    if not useful[:2].all() or not useful[2:].any():
        return found
    upper = np.asarray(np.linalg.qr(raw[:, useful], mode="r"))
    mixing = np.linalg.inv(upper / np.sign(upper.diagonal())[:, None])[:, 2:] * len(raw) ** 0.5
    kept = tuple(np.array(knots)[useful].tolist())
    return replace(found, knots=kept, mixing=tuple(map(tuple, mixing.tolist())))


def _raw(knots: tuple[float, ...], values: Floats) -> Floats:
    """1, the value, and for each inner knot a cubic that is straight beyond both ends."""
    low, high = knots[:2]
    scaled = (values - low) / (high - low)
    inside, beyond = np.clip(scaled, 0, 1), np.maximum(scaled - 1, 0)

    def cubic(knot: float) -> Floats:
        past = np.maximum(inside - knot, 0)
        return past * past * past / (1 - knot) + 3 * (1 - knot) * beyond

    first = cubic(0.0)
    inner = [cubic((knot - low) / (high - low)) - first for knot in knots[2:]]
    return np.array([np.ones(len(values)), scaled, *inner]).T
