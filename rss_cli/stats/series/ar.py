"""Whitening under stationary AR errors, across gaps, holes and series boundaries.

Each row is conditioned on its nearest usable predecessors through the model's autocovariances.
With all p in place that is the Cochrane-Orcutt filter; at the start of a series it is the
Prais-Winsten transformation; after a gap it is the forecast over that many steps.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.rows import chunks
from rss_cli.threads import each

MAX_ROOT = 0.999  # a unit root is held just inside the circle
HORIZON = 10_000  # ticks; even MAX_ROOT has forgotten a row this far back
BLOCK = 16  # rows filtered by one small matrix product


@dataclass(frozen=True)
class Whitener:
    weights: Floats  # (depth,) on the rows just before, nearest first, where all are there
    irregular: Ints  # (m,) the other rows, ascending
    predecessors: Ints  # (m, depth) their nearest usable rows
    irregular_weights: Floats  # (m, depth)
    sd: Floats  # (n,) of each row's prediction error, in innovation standard deviations

    def predict(self, values: Floats) -> Floats:
        """Each entry of a series, as predicted from the usable ones before it."""
        predicted = np.convolve(values, np.append(0.0, self.weights))[: len(values)]
        earlier = values[self.predecessors]
        predicted[self.irregular] = np.einsum("ij,ij->i", self.irregular_weights, earlier)
        return predicted

    def apply(self, values: Floats) -> Floats:
        """The whitened series."""
        return (values - self.predict(values)) / self.sd

    def overwrite(self, z: Floats) -> None:
        """Whiten the columns of z in place."""
        depth = len(self.weights)
        if not depth:
            return
        band = np.zeros((BLOCK, BLOCK + depth), dtype=z.dtype)
        for row in range(BLOCK):
            band[row, row : row + depth + 1] = np.append(-self.weights[::-1], 1)
        irregular, sd = self.irregular_weights.astype(z.dtype), self.sd.astype(z.dtype)
        parts = chunks(len(z), z.shape[1], least=8 * depth)
        # What each chunk needs of the rows before it, taken before any is overwritten.
        heads = [z[max(rows.start - depth, 0) : rows.start].copy() for rows in parts]
        predicted = np.empty((len(self.irregular), z.shape[1]), dtype=z.dtype)

        def predict(odd: slice) -> None:
            predicted[odd] = (irregular[odd, None, :] @ z[self.predecessors[odd]])[:, 0]

        def whiten(index: int) -> None:
            rows, head = parts[index], heads[index]
            odd = slice(*np.searchsorted(self.irregular, [rows.start, rows.stop]))
            exceptions, count = z[self.irregular[odd]] - predicted[odd], rows.stop - rows.start
            padded = np.zeros((depth + count + -count % BLOCK, z.shape[1]), dtype=z.dtype)
            padded[depth - len(head) : depth], padded[depth : depth + count] = head, z[rows]
            windows = sliding_window_view(padded, BLOCK + depth, axis=0)[::BLOCK]
            z[rows] = (band @ windows.transpose(0, 2, 1)).reshape(-1, z.shape[1])[:count]
            z[self.irregular[odd]] = exceptions
            z[rows] /= sd[rows, None]

        each(predict, chunks(len(self.irregular), depth * z.shape[1], least=16))
        each(whiten, range(len(parts)))


def whitener(
    ar: Sequence[float], tick: Ints, group: Ints, usable: Bools, depth: int | None = None
) -> Whitener:
    """For rows sorted by group and tick. `depth` limits the predecessors used, for speed."""
    n, depth = len(tick), len(ar) if depth is None else min(depth, len(ar))
    if not depth:
        none = np.zeros((0, 0), dtype=np.int64)
        return Whitener(np.zeros(0), none.ravel(), none, np.zeros((0, 0)), np.ones(n))
    time = timeline(tick, group)
    # `depth` stand-ins, beyond the horizon, precede the first usable row.
    rows = np.concatenate([np.zeros(depth, dtype=np.int64), np.flatnonzero(usable)])
    times = np.concatenate([np.full(depth, -HORIZON), time[rows[depth:]]])
    farthest: Ints = np.cumsum(usable) - usable
    irregular = np.flatnonzero(time - times[farthest] != depth)
    places = farthest[irregular, None] + np.arange(depth - 1, -1, -1)
    lags = np.minimum(time[irregular, None] - times[places], HORIZON)
    patterns, pattern_of = _distinct(np.vstack([np.arange(1, depth + 1), lags]))
    weights, sds = _condition(ar, patterns)
    sd = np.full(n, sds[pattern_of[0]])
    sd[irregular] = sds[pattern_of[1:]]
    return Whitener(weights[pattern_of[0]], irregular, rows[places], weights[pattern_of[1:]], sd)


def timeline(tick: Ints, group: Ints) -> Ints:
    """One increasing axis for all series, on which different series are a horizon apart."""
    if group[0] == group[-1]:
        return tick - tick[0]
    steps = np.where(group[1:] == group[:-1], tick[1:] - tick[:-1], HORIZON)
    return np.concatenate([[0], np.cumsum(steps)])


def autocovariances(ar: Sequence[float], lags: int) -> Floats:
    """At lags 0 to `lags`, for unit innovation variance."""
    p = len(ar)
    system, lag = np.eye(p + 1), np.arange(p + 1)
    for k, coefficient in enumerate(ar, start=1):
        system[lag, np.abs(lag - k)] -= coefficient
    values = np.zeros(max(lags, p) + 1)
    values[: p + 1] = np.linalg.solve(system, np.eye(p + 1)[0])
    backwards = np.array(ar[::-1])
    for k in range(p + 1, lags + 1):
        values[k] = backwards @ values[k - p : k]
    return values[: lags + 1]


def stationary(ar: Floats) -> Floats:
    """The same coefficients, with any root beyond MAX_ROOT moved back to it."""
    roots = np.roots(np.append(1, -ar))
    size = np.abs(roots)
    if not np.any(size > MAX_ROOT):
        return ar
    return -np.poly(roots * MAX_ROOT / np.maximum(size, MAX_ROOT))[1:].real


def _distinct(lags: Ints) -> tuple[Ints, Ints]:
    """The distinct rows, and which of them each row is."""
    order = np.lexsort(lags.astype(np.int16).T)
    ordered = lags[order]
    new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    which = np.empty(len(lags), dtype=np.int64)
    which[order] = np.cumsum(new) - 1
    return ordered[new], which


def _condition(ar: Sequence[float], patterns: Ints) -> tuple[Floats, Floats]:
    """Best linear weights on the values at each pattern of lags, and the error's deviation."""
    near = patterns < HORIZON
    lags = patterns * near
    covariance = autocovariances(ar, int(lags.max()))
    wanted, weights = covariance[lags] * near, np.empty(patterns.shape)
    depth = patterns.shape[1]
    for part in chunks(len(patterns), depth**2):
        among = covariance[np.abs(lags[part, :, None] - lags[part, None, :])]
        if not near[part].all():
            among = np.where(near[part, :, None] & near[part, None, :], among, np.eye(depth))
        weights[part] = np.linalg.solve(among, wanted[part, :, None])[..., 0]
    return weights, np.sqrt(np.maximum(covariance[0] - (weights * wanted).sum(axis=1), 1))
