"""Worker processes on this machine, exchanging pickles with the parent over pipes.

They are fresh interpreters. `multiprocessing` would either fork a process that has Arrow and BLAS
threads running, or run the top level of the caller's script again in every worker.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from rss_cli.batch.executor import ONE_THREAD, WorkerLost

_ATTEMPTS = 2
_GRACE_SECONDS = 1  # for a stopped worker to remove the file it was writing


class Processes:
    """Each of `size` threads hands jobs to a process of its own, and replaces it if it dies."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._threads = ThreadPoolExecutor(size)
        self._workers: dict[int, subprocess.Popen[bytes]] = {}  # by thread
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, function: Callable[[Any], Any], item: Any) -> Callable[[], Any]:
        return self._threads.submit(self._run, function, item).result

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for worker in self._workers.values():
            worker.terminate()
        for worker in self._workers.values():
            with suppress(subprocess.TimeoutExpired):
                worker.wait(_GRACE_SECONDS)
            worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            _dismiss(worker)

    def _run(self, function: Callable[[Any], Any], item: Any) -> Any:
        job = pickle.dumps((function, item), pickle.HIGHEST_PROTOCOL)
        for _ in range(_ATTEMPTS):
            worker = self._worker()
            assert worker.stdin and worker.stdout
            try:
                pickle.dump(job, worker.stdin, pickle.HIGHEST_PROTOCOL)
                worker.stdin.flush()
                value, error = pickle.load(worker.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                _dismiss(worker)
                continue
            if error is not None:
                raise error
            return value
        raise WorkerLost

    def _worker(self) -> subprocess.Popen[bytes]:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise WorkerLost
            if thread not in self._workers or self._workers[thread].returncode is not None:
                self._workers[thread] = _start()
            return self._workers[thread]


def _start() -> subprocess.Popen[bytes]:
    environment = os.environ | ONE_THREAD
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        start_new_session=True,  # Ctrl-C reaches the parent only
    )


def _dismiss(worker: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), worker:
        worker.kill()


def _serve() -> None:
    """Answer the jobs on stdin, on stdout."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    jobs: SimpleQueue[bytes] = SimpleQueue()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a job prints must not mix with the replies
    try:
        threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
        while True:
            replies.write(answer(jobs.get()))
            replies.flush()
    finally:
        os._exit(0)


def answer(job: bytes) -> bytes:
    """Run a pickled (function, item), and pickle (value, error)."""
    try:
        function, item = pickle.loads(job)
        return pickle.dumps((function(item), None), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        error.add_note(traceback.format_exc())
        return pickle.dumps((None, error))


def _listen(jobs: SimpleQueue[bytes]) -> None:
    """Stdin ends when the parent does, however it dies: stop then, even in the middle of a job."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_GRACE_SECONDS)
        os._exit(0)


if __name__ == "__main__":
    _serve()
