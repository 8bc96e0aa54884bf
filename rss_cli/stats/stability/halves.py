"""Random half samples, made of blocks of rows so that their Gram matrices are sums."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints

FEWEST_BLOCKS, MOST_BLOCKS = 20, 200
CELLS = 20_000_000  # in the Gram matrices of all the blocks


@dataclass(frozen=True)
class Halves:
    block: Ints  # (n,) each row's block
    member: Bools  # (splits, blocks) the blocks of each split's first half

    def block_grams(self, z: Floats) -> Floats:
        order = np.argsort(self.block, kind="stable")
        grams = np.empty((self.member.shape[1], z.shape[1], z.shape[1]))
        for block, rows in enumerate(np.split(order, np.cumsum(np.bincount(self.block))[:-1])):
            part = z[rows]
            grams[block] = part.T @ part
        return grams


def draw(n: int, splits: int, seed: int, contiguous: bool, width: int = 1) -> Halves:
    """Contiguous blocks keep neighbours together, so leftover dependence stays within a half."""
    rng = np.random.default_rng(seed)
    count = min(n, MOST_BLOCKS, max(CELLS // width**2, FEWEST_BLOCKS))
    block = np.arange(n) * count // n
    if not contiguous:
        rng.shuffle(block)
    return Halves(block, rng.random((splits, count)).argsort(axis=1) < count // 2)


def without_first(grams: Floats) -> Floats:
    """Gram matrices of the other columns, once the first is projected out."""
    cross, size = grams[:, 1:, :1], np.maximum(grams[:, :1, :1], 1e-300)
    left = grams[:, 1:, 1:] - cross * cross.transpose(0, 2, 1) / size
    # A column that is constant on these rows leaves only rounding error.
    alive = np.einsum("mii->mi", left) > 1e-12 * np.einsum("mii->mi", grams)[:, 1:]
    return left * alive[:, :, None] * alive[:, None, :]
