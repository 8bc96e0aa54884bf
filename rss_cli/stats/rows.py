"""Chunks and samples of rows, for work on long arrays. The samples are the same on every run."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from rss_cli.arrays import Ints

CHUNK_CELLS = 100_000  # a chunk and one temporary of its size stay in a core's cache


def chunks(n: int, width: int, least: int = 64) -> list[slice]:
    size = max(CHUNK_CELLS // max(width, 1), least)
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def square_chunks(n: int, width: int) -> list[slice]:
    """For work that makes a width-by-width matrix of each chunk: those stay the smaller part."""
    return chunks(n, width, least=4 * width + 64)


@lru_cache(maxsize=16)
def scattered(n: int, most: int) -> Ints | slice:
    """Up to `most` rows, one from each equal part. Golden-ratio offsets resonate with no cycle."""
    if n <= most:
        return slice(None)
    part = np.arange(most)
    edges = np.arange(most + 1) * n // most
    rows = edges[:-1] + (part * 0.6180339887498949 % 1 * np.diff(edges)).astype(np.int64)
    rows.flags.writeable = False  # every caller gets the same array
    return rows


def stretches(n: int, most: int, length: int = 1000) -> Ints | slice:
    """Up to `most` rows, in runs of neighbours spread over the whole series."""
    if n <= most:
        return slice(None)
    starts = np.linspace(0, n - length, most // length).astype(np.int64)
    return (starts[:, None] + np.arange(length)).ravel()
