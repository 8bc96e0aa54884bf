"""Jobs on a Dask cluster. They travel as plain bytes, so the scheduler does not need rss."""

from __future__ import annotations

import asyncio
import logging
import pickle
import traceback
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from threadpoolctl import threadpool_limits

from rss_cli import __version__
from rss_cli.batch.pool import WorkerLost
from rss_cli.errors import DataError, UsageError

try:
    import distributed
except ImportError as error:
    raise UsageError(
        "--scheduler needs Dask. Install it with: pip install 'dask[distributed]'"
    ) from error

CONNECT_SECONDS = 3
WORKER_SECONDS = 10  # how long a cluster may be without workers


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        self._call = _remote_call()
        with ExitStack() as opened:
            # Dask logs tracebacks for the failures that are explained here.
            for log in map(logging.getLogger, ("distributed", "distributed.client")):
                opened.callback(log.setLevel, log.level)
                log.setLevel(logging.CRITICAL)
            self._client = _connect(address)
            opened.callback(self._client.close)
            self._check_versions()
            self._opened = opened.pop_all()

    @property
    def size(self) -> int:
        with self._connected():
            return max(1, sum(self._client.nthreads().values()))

    def submit(self, function: Callable[[Any], Any], item: Any) -> Callable[[], Any]:
        job = pickle.dumps((function, item), pickle.HIGHEST_PROTOCOL)
        with self._connected(), warnings.catch_warnings():
            # Dask advises scattering large data, but scattered data dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.submit(self._call, __version__, job, pure=False)
        return partial(self._wait, future)

    def close(self) -> None:
        self._opened.close()

    def _wait(self, future: distributed.Future) -> Any:
        idle = 0
        while idle < WORKER_SECONDS:
            with self._connected():
                try:
                    version, reply = future.result(timeout=1)
                except TimeoutError:
                    idle = 0 if self._client.nthreads() else idle + 1
                    continue
                except distributed.KilledWorker as error:
                    self._check_versions()  # of the workers that have joined since
                    raise WorkerLost from error
            if version != __version__:
                found = f"rss {version}" if version else "no rss"
                raise DataError(
                    f"A worker of {self._address} has {found}. "
                    f"Install rss {__version__} on every worker and restart them."
                )
            value, failure = pickle.loads(reply)
            if failure is not None:
                raise failure
            return value
        raise DataError(
            f"The scheduler at {self._address} has had no workers for {WORKER_SECONDS} seconds. "
            f"Start some with `dask worker {self._address}`."
        )

    def _check_versions(self) -> None:
        """Another Python or Dask crashes on our jobs, which would look like a lack of memory."""
        with self._connected():
            found: Any = self._client.get_versions()
        ours = _versions(found["client"])
        workers = [("A worker of", each) for each in found["workers"].values()]
        for who, report in [("The scheduler at", found["scheduler"]), *workers]:
            for name, version in _versions(report).items():
                if version != ours[name]:
                    raise DataError(
                        f"{who} {self._address} has {name} {version}, and this machine "
                        f"{ours[name]}. Install the same version everywhere."
                    )

    @contextmanager
    def _connected(self) -> Iterator[None]:
        lost = DataError(f"Lost the connection to the Dask scheduler at {self._address}.")
        if self._client.status != "running":
            raise lost
        try:
            yield
        except (Exception, asyncio.CancelledError) as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise lost from error
            raise


def _versions(report: dict[str, Any]) -> dict[str, str]:
    """Python's patch releases run one another's code, but Dask's releases do not."""
    python = ".".join(report["host"]["python"].split(".")[:2])
    return {"Python": python, "Dask": report["packages"]["distributed"]}


def _connect(address: str) -> distributed.Client:
    try:
        with ThreadPoolExecutor(1) as thread:  # in a notebook, this thread already has a loop
            greeting = asyncio.wait_for(_greet(address), CONNECT_SECONDS)
            thread.submit(asyncio.run, greeting).result()
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise UsageError(f"--scheduler takes an address like tcp://host:8786. {error}") from error
    except Exception as error:  # whatever else listens there, Dask trips over its answer
        raise DataError(
            f"Cannot reach a Dask scheduler at {address}. "
            "Check the address that `dask scheduler` printed, and that it is running."
        ) from error


async def _greet(address: str) -> None:
    """`Client` would wait for ever on a port that is open but silent, or is a worker's."""
    security = distributed.Security().get_connection_args("client")
    async with distributed.rpc(address, connection_args=security) as peer:
        if (await peer.identity())["type"] != "Scheduler":
            raise ConnectionError(address)


def _remote_call() -> Callable[[str, bytes], tuple[str | None, bytes]]:
    """A nested function is sent by value, so it runs even on a worker that lacks rss."""

    def call(version: str, job: bytes) -> tuple[str | None, bytes]:
        try:
            import rss_cli
        except ImportError:
            return None, b""
        if rss_cli.__version__ != version:
            return rss_cli.__version__, b""
        from rss_cli.batch.cluster import answer

        return version, answer(job)

    return call


def answer(job: bytes) -> bytes:
    """Run a pickled (function, item) on a worker, and pickle (value, error)."""
    _use_one_thread()
    try:
        function, item = pickle.loads(job)
        return pickle.dumps((function(item), None), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        error.add_note(traceback.format_exc())
        return pickle.dumps((None, error))


@cache
def _use_one_thread() -> None:
    """Sums depend on how BLAS shares them among threads. The limit lasts for the worker's life."""
    import numpy  # noqa: F401  (loads the BLAS to be limited)

    threadpool_limits(1)
