"""Worker processes on this machine.

loky starts fresh interpreters. `multiprocessing` would either fork a process that has Arrow and
BLAS threads running, or run the top level of the caller's script again in every worker.
"""

from __future__ import annotations

import gc
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

import loky

from rss_cli.batch.pool import ONE_THREAD, SELDOM, WorkerLost

# A safe path keeps a file such as random.py in the current folder from being imported.
_ENVIRONMENT = ONE_THREAD | {"PYTHONSAFEPATH": "1"}


class Processes:
    def __init__(self, size: int) -> None:
        self.size = size
        # The workers see this pipe end when this process does, however it dies.
        self._lifeline = Pipe(duplex=False)
        self._executor = self._start()

    def submit(self, function: Callable[[Any], Any], item: Any) -> Callable[[], Any]:
        try:
            future = self._executor.submit(function, item)
        except loky.BrokenProcessPool:  # when one worker dies, loky stops them all
            self._executor.shutdown()
            self._executor = self._start()
            future = self._executor.submit(function, item)

        def wait() -> Any:
            try:
                return future.result()
            except loky.BrokenProcessPool as error:
                raise WorkerLost from error

        return wait

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
        for end in self._lifeline:
            end.close()

    def _start(self) -> loky.ProcessPoolExecutor:
        return loky.ProcessPoolExecutor(
            self.size, initializer=_set_up, initargs=self._lifeline[:1], env=_ENVIRONMENT
        )


def _set_up(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent stops its workers
    gc.set_threshold(SELDOM)

    def stop_with_parent() -> None:
        """loky's workers would wait for ever for a parent that was killed."""
        with suppress(OSError):  # how Windows reports the end of a pipe
            lifeline.poll(None)
        os._exit(1)

    threading.Thread(target=stop_with_parent, daemon=True).start()
