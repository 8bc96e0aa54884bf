import itertools
import os
import signal
import subprocess
import sys
from contextlib import closing
from functools import partial

import parallel
import psutil
import pytest

from rss_cli.batch.executor import Ready, WorkerLost, Workers, parallel_map
from rss_cli.errors import DataError, UsageError
from rss_cli.read.names import resolve_one


@pytest.mark.parametrize("jobs", [1, 2])
def test_values_come_in_order_with_progress(jobs):
    steps = []
    items = [0, 1, Ready("done"), 3, 4]
    values = parallel_map(
        parallel.slow_square, items, Workers(jobs), lambda *step: steps.append(step), "Runs", 5
    )
    assert list(values) == [0, 1, "done", 9, 16]
    assert steps == [("Runs", done, 5) for done in range(1, 6)]


def test_items_are_drawn_lazily_and_closing_stops_the_workers():
    list(parallel_map(abs, [1, 2], Workers(2)))  # starts the trackers, which stay
    before = psutil.Process().children()
    endless = itertools.count()
    with closing(parallel_map(abs, endless, Workers(2))) as values:
        assert list(itertools.islice(values, 3)) == [0, 1, 2]
    assert next(endless) <= 3 + 4
    assert psutil.Process().children() == before


def test_one_item_stays_in_this_process():
    assert list(parallel_map(lambda _: os.getpid(), [0], Workers(2))) == [os.getpid()]


def test_an_error_arrives_as_it_was_raised():
    with pytest.raises(DataError, match="no column 'b'"):
        list(parallel_map(partial(resolve_one, columns=["a"], option="-y"), "ab", Workers(2)))


def test_workers_use_one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    assert all(used <= {1} for used in parallel_map(parallel.blas_threads, "ab", Workers(2)))


def test_a_dead_worker_is_replaced(tmp_path):
    markers = [tmp_path / name for name in "abc"]
    markers[0].touch()
    markers[2].touch()
    assert list(parallel_map(parallel.die_once, markers, Workers(2))) == list("abc")


def test_a_job_that_always_kills_its_worker_fails_alone():
    values = parallel_map(parallel.die_on_one, range(4), Workers(2), if_lost=lambda *_: "lost")
    assert list(values) == [0, "lost", 2, 3]
    with pytest.raises(WorkerLost):
        list(parallel_map(parallel.die_on_one, range(4), Workers(2)))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_a_script_without_a_main_guard(tmp_path, number):
    script = tmp_path / "script.py"
    script.write_text(
        "import parallel, signal; from rss_cli.batch.executor import *\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "list(parallel_map(parallel.announce_and_sleep, ['.'] * 9, Workers(2)))"
    )
    environment = os.environ | parallel.ENVIRONMENT
    with subprocess.Popen(
        [sys.executable, script], cwd=tmp_path, env=environment, stderr=subprocess.PIPE
    ) as parent:
        try:
            parallel.wait_until(lambda: len(list(tmp_path.glob("[0-9]*"))) == 2)
        finally:
            parent.send_signal(number)
        parent.communicate(timeout=20)  # the workers hold this pipe open while they live


def test_no_file_in_the_current_folder_is_imported(tmp_path):
    for name in ("loky", "random", "signal"):
        (tmp_path / f"{name}.py").write_text("print('imported')")
    (script := tmp_path / "bin/run.py").parent.mkdir()
    script.write_text(
        "from rss_cli.batch.executor import *; print(*parallel_map(abs, [-1, 2], Workers(2)))"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True)
    assert (done.stdout, done.stderr) == (b"1 2\n", b"")


def test_jobs_must_be_positive():
    with pytest.raises(UsageError, match="--jobs"):
        Workers(0)
