"""Whitening under stationary AR errors, across gaps, holes and series boundaries.

Each row is conditioned on its nearest usable predecessors through the model's autocovariances.
With all p in place that is the Cochrane-Orcutt filter; at the start of a series it is the
Prais-Winsten transformation; after a gap it is the forecast over that many steps.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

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
    usual_sd: float = 1.0  # where all the rows just before are there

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
        """Whiten the columns of z in place.

        All that a block of rows is conditioned on lies in it, or precedes its first row. So one
        small matrix whitens it, holes and all.
        """
        if not (depth := len(self.weights)):
            return
        sources, places, taps = self._blocks
        regular = np.zeros((BLOCK, depth + BLOCK), dtype=z.dtype)
        row = np.arange(BLOCK)[:, None]
        regular[row, row + np.arange(depth, -1, -1)] = np.append(1, -self.weights) / self.usual_sd
        parts = chunks(len(sources), BLOCK * max(z.shape[1], depth + BLOCK), least=4)
        # What each chunk needs of the rows before it, taken before any is overwritten.
        outside = [sources[blocks] < blocks.start * BLOCK for blocks in parts]
        heads = [z[sources[blocks][at]] for blocks, at in zip(parts, outside, strict=True)]

        def whiten(index: int) -> None:
            blocks = parts[index]
            first, last = blocks.start * BLOCK, min(blocks.stop * BLOCK, len(z))
            windows = z[sources[blocks]]
            windows[outside[index]] = heads[index]
            bands = np.tile(regular, (len(windows), 1))
            odd = slice(*np.searchsorted(self.irregular, [first, last]))
            bands[self.irregular[odd] - first] = 0
            bands.ravel()[places[odd] - first * (depth + BLOCK)] = taps[odd]
            white = bands.reshape(len(windows), BLOCK, -1) @ windows
            z[first:last] = white.reshape(-1, z.shape[1])[: last - first]

        each(whiten, range(len(parts)))

    @cached_property
    def _blocks(self) -> tuple[Ints, Ints, Floats]:
        """The rows that each block draws on: its first row's predecessors, and then its own.

        Also the irregular rows' entries in the blocks' matrices: their places, and their values.
        """
        n, depth, odd = len(self.sd), len(self.weights), self.irregular[:, None]
        sources = np.minimum(np.arange(0, n, BLOCK)[:, None] + np.arange(-depth, BLOCK), n - 1)
        leading = self.irregular % BLOCK == 0
        sources[self.irregular[leading] // BLOCK, :depth] = self.predecessors[leading, ::-1]
        offsets = np.hstack([odd, self.predecessors]) - odd // BLOCK * BLOCK
        before = offsets < 0
        offsets = np.where(before, -np.cumsum(before, axis=1), offsets)
        taps = np.hstack([np.ones_like(odd), -self.irregular_weights]) / self.sd[odd]
        return sources, odd * (depth + BLOCK) + depth + offsets, taps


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
    rows = np.concatenate([np.full(depth, -1), np.flatnonzero(usable)])
    times = np.concatenate([np.full(depth, -HORIZON), time[rows[depth:]]])
    farthest: Ints = np.cumsum(usable) - usable
    irregular = np.flatnonzero(time - times[farthest] != depth)
    places = farthest[irregular, None] + np.arange(depth - 1, -1, -1)
    lags = np.minimum(time[irregular, None] - times[places], HORIZON)
    patterns, pattern_of = _distinct(np.vstack([np.arange(1, depth + 1), lags]))
    weights, sds = _condition(ar, patterns)
    usual, odd = pattern_of[0], pattern_of[1:]
    sd = np.full(n, sds[usual])
    sd[irregular] = sds[odd]
    return Whitener(weights[usual], irregular, rows[places], weights[odd], sd, sds[usual])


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
    first = np.linalg.solve(system, np.eye(p + 1)[0])
    # Row k of `ahead` gives the value at lag k + 1 from those at lags 1 to p. The last p rows move
    # those on, so each pass nearly doubles the lags that are reached.
    ahead = np.vstack([np.eye(p), ar[::-1]])
    while p and len(ahead) < lags:
        ahead = np.vstack([ahead, ahead[p:] @ ahead[-p:]])
    return np.pad(np.append(first[0], ahead @ first[1:]), (0, lags))[: lags + 1]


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
