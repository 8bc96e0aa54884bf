import copy
import socket
import subprocess
import sys
import warnings
from subprocess import PIPE

import distributed
import parallel
import pytest
from stations import station

from rss_cli.batch import cluster
from rss_cli.batch.executor import Workers, parallel_map
from rss_cli.errors import DataError, UsageError


def run(address, function=abs, items=(1, 2)):
    return list(parallel_map(function, items, Workers(scheduler=address)))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with parallel.cluster(tmp_path_factory.mktemp("cluster"), workers=1) as started:
        yield started


def test_values_and_errors_come_back(running):
    address, _ = running
    assert run(address, parallel.slow_square, range(5)) == [0, 1, 4, 9, 16]
    with pytest.raises(ValueError, match="invalid literal"):
        run(address, int, "x")


def test_workers_use_one_thread(running):
    assert all(used <= {1} for used in run(running[0], parallel.blas_threads))


def test_another_version_on_the_workers(running, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "99.0")
    with pytest.raises(DataError, match=r"Install rss 99\.0 on every worker"):
        run(running[0])


@pytest.mark.parametrize(
    ("section", "key", "other", "message"),
    [
        ("host", "python", "3.99.0.final.0", r"has Python 3\.\d+, and this machine 3\.99\. "),
        ("packages", "distributed", "2020.1.0", r"has Dask 20\S+, and this machine 2020\.1\.0"),
    ],
)
def test_another_python_or_dask(running, monkeypatch, section, key, other, message):
    ours = copy.deepcopy(distributed.versions.get_versions())
    ours[section][key] = other
    monkeypatch.setattr(distributed.versions, "get_versions", lambda **_: ours)
    with warnings.catch_warnings(action="ignore"), pytest.raises(DataError, match=message):
        run(running[0])


def test_a_job_that_kills_its_workers_spares_its_neighbours(tmp_path):
    with parallel.cluster(tmp_path, workers=1, restarting=True) as (address, _):
        workers = Workers(scheduler=address)
        values = parallel_map(parallel.die_on_one, range(4), workers, if_lost=lambda *_: "lost")
        assert list(values) == [0, "lost", 2, 3]


def test_a_lost_scheduler_is_one_line(tmp_path):
    with parallel.cluster(tmp_path, workers=1) as (address, (scheduler, _)):
        station().to_csv(data := tmp_path / "a.csv", index=False)
        line = ["select", *[data] * 200, "-yPM10", "-q", "--format=json"]
        command = [sys.executable, "-m", "rss_cli", *line, "--scheduler", address]
        with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True) as client:
            client.stdout.readline()
            scheduler.kill()
            said = client.communicate(timeout=60)[1]
    assert said == f"Error: Lost the connection to the Dask scheduler at {address}.\n"


def test_losing_every_worker_and_then_the_scheduler(running, monkeypatch):
    address, (scheduler, worker) = running
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 1)
    worker.kill()
    with pytest.raises(DataError, match="no workers"):
        run(address)

    def items():
        yield 1
        scheduler.kill()

    with pytest.raises(DataError, match="Lost the connection"):
        run(address, items=items())


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_or_silent_scheduler(listening, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        with pytest.raises(DataError, match="Cannot reach a Dask scheduler"):
            run(f"tcp://127.0.0.1:{held.getsockname()[1]}")


def test_dask_is_optional(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, cluster.__name__)
    with pytest.raises(UsageError, match="needs Dask"):
        run("unused")
