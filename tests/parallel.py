"""Jobs for workers to import, and a real Dask cluster on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

# For other processes to find these jobs, and the package under test.
ENVIRONMENT = {"PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[:2]))}


def slow_square(number):
    time.sleep(0.05 * (number % 2 == 0))
    return number**2


def blas_threads(_):
    import numpy  # noqa: F401
    from threadpoolctl import threadpool_info

    return {library["num_threads"] for library in threadpool_info()}


def die_once(marker):
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return marker.name


def die_on_one(number):
    if number == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def announce_and_sleep(folder):
    Path(folder, str(os.getpid())).touch()
    time.sleep(60)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def cluster(folder, workers, restarting=False):
    """Yield the scheduler's address and every process, the scheduler first.

    With `restarting`, a worker that dies is replaced, and its job is given up at once.
    """
    from distributed import Client

    processes = []
    environment = os.environ | ENVIRONMENT
    environment["OPENBLAS_NUM_THREADS"] = "2"
    if restarting:
        environment["DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES"] = "0"
    nanny = "--nanny" if restarting else "--no-nanny"
    contact = folder / "scheduler.json"
    common = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, *common, f"--scheduler-file={contact}"]
        processes.append(
            subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
        )

    try:
        start("scheduler", "--port=0")
        for _ in range(workers):
            start("worker", "--nthreads=1", nanny, f"--local-directory={folder}")
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        if workers:
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(workers, timeout=60)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()
