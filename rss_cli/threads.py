"""Chunks of a long array, worked on by several cores at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Value = TypeVar("Value")

LEAST_ITEMS = 8  # fewer chunks take less time than starting threads does
MOST_THREADS = 4  # the work is bound by memory beyond that


def each(
    work: Callable[[Item], Value], items: Sequence[Item], worthwhile: bool = False
) -> list[Value]:
    """The results in order, so that none depends on the cores.

    Arrow's count of cores is used, which --jobs and the workers of a batch have set. A few items
    are shared out only if the caller knows that to be `worthwhile`.
    """
    threads = min(pa.cpu_count(), MOST_THREADS)
    if threads == 1 or not (worthwhile or len(items) >= LEAST_ITEMS):
        return [work(item) for item in items]
    edges = [len(items) * k // threads for k in range(threads + 1)]
    with ThreadPoolExecutor(threads) as pool:
        shares = pool.map(lambda a, b: [work(item) for item in items[a:b]], edges, edges[1:])
        return [value for share in shares for value in share]
