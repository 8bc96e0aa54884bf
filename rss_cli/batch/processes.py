"""Worker processes on this machine.

loky starts fresh interpreters. `multiprocessing` would either fork a process that has Arrow and
BLAS threads running, or run the top level of the caller's script again in every worker.
"""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, Pipe
from typing import Any

import loky

from rss_cli.batch.pool import WorkerLost
from rss_cli.startup import ONE_THREAD, SELDOM, defer_numpy_tools, keep_freed_memory


class Processes:
    def __init__(self, size: int) -> None:
        self.size = size
        # The workers see this pipe end when this process does, however it dies.
        self._lifeline = Pipe(duplex=False)
        with _spawning():
            self._executor = self._start()

    def submit(self, function: Callable[[Any], Any], item: Any) -> Callable[[], Any]:
        with _spawning():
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
            self.size, initializer=_set_up, initargs=self._lifeline[:1], env=ONE_THREAD
        )


@contextmanager
def _spawning() -> Iterator[None]:
    """Around whatever may start a process, for it to inherit two things.

    A safe path keeps it from importing a file such as random.py in the current folder. With Ctrl-C
    held back, it prints no traceback if that comes before it is set up.
    """
    with ExitStack() as undo:
        if not os.environ.get("PYTHONSAFEPATH"):
            os.environ["PYTHONSAFEPATH"] = "1"
            undo.callback(os.environ.pop, "PYTHONSAFEPATH", None)
        if sys.platform != "win32":
            resource_tracker.ensure_running()  # starting it later would let Ctrl-C through again
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _set_up(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent stops its workers
    gc.set_threshold(SELDOM)
    keep_freed_memory()

    def stop_with_parent() -> None:
        """loky's workers would wait for ever for a parent that was killed."""
        with suppress(OSError):  # how Windows reports the end of a pipe
            lifeline.poll(None)
        os._exit(1)

    threading.Thread(target=stop_with_parent, daemon=True).start()
    defer_numpy_tools()
