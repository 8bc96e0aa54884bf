"""One ordered map over this process, local worker processes or a Dask cluster."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Generic, NamedTuple, TypeVar

from rss_cli.batch.pool import Pool, WorkerLost
from rss_cli.errors import UsageError
from rss_cli.progress import SILENT, Progress

Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Workers:
    """Where jobs run: on the cluster at `scheduler`, else on `jobs` cores (by default all)."""

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError(f"--jobs must be 1 or more, not {self.jobs}.")

    @property
    def cores(self) -> int:
        """How many of this machine's cores to use."""
        restricted = hasattr(os, "sched_getaffinity")
        usable = len(os.sched_getaffinity(0)) if restricted else os.cpu_count() or 1
        return min(self.jobs or usable, usable)


class Ready(NamedTuple, Generic[Value]):
    """An item that needs no work: its value only waits for its turn."""

    value: Value


def parallel_map(
    function: Callable[[Item], Value],
    items: Iterable[Item | Ready[Value]],
    workers: Workers,
    progress: Progress = SILENT,
    label: str = "",
    total: int | None = None,
    if_lost: Callable[[Item, WorkerLost], Value] | None = None,
) -> Generator[Value, None, None]:
    """`function` of each item, in order. Items are drawn only a little ahead of the values.

    The function and items must pickle. An exception in a job ends the map, as does a job that
    keeps killing its worker, unless `if_lost` supplies a value for it.
    """
    with closing(_values(function, iter(items), workers, if_lost)) as values:
        for done, value in enumerate(values, 1):
            progress(label, done, max(done, total or 0))
            yield value


def _values(
    function: Callable[[Item], Value],
    items: Iterator[Item | Ready[Value]],
    workers: Workers,
    if_lost: Callable[[Item, WorkerLost], Value] | None,
) -> Generator[Value, None, None]:
    pool: Pool
    if workers.scheduler is not None:
        from rss_cli.batch.cluster import Cluster

        pool = Cluster(workers.scheduler)
    else:
        ahead = deque(islice(items, workers.cores))
        size = len(ahead)
        items = chain((ahead.popleft() for _ in range(size)), items)
        if size <= 1:
            for item in items:
                yield item.value if isinstance(item, Ready) else function(item)
            return
        from rss_cli.batch.processes import Processes

        pool = Processes(size)

    with closing(pool):
        running: deque[tuple[Any, Callable[[], Value] | None]] = deque()
        while True:
            for item in islice(items, max(0, 2 * pool.size - len(running))):
                wait = None if isinstance(item, Ready) else pool.submit(function, item)
                running.append((item, wait))
            if not running:
                return
            job, wait = running.popleft()
            try:
                value = wait() if wait else job.value
            except WorkerLost:
                # Another job may have killed the worker, so this one is tried again on its own.
                for _, other in running:
                    with suppress(Exception):  # raised again when its turn comes
                        if other:
                            other()
                try:
                    value = pool.submit(function, job)()
                except WorkerLost as error:
                    if if_lost is None:
                        raise
                    value = if_lost(job, error)
            yield value
