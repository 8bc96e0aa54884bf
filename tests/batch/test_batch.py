from dataclasses import replace
from pathlib import Path

import pandas as pd
import parallel
import pytest
from stations import assert_identical, station

import rss_cli
from rss_cli import files
from rss_cli.artifacts import artifact
from rss_cli.artifacts.opening import open_input
from rss_cli.batch import parsing, parts, single, workdir
from rss_cli.batch.executor import Workers
from rss_cli.batch.jobs import select_many
from rss_cli.batch.single import select_one
from rss_cli.errors import UsageError

WORK = Path("work")
DRIVERS = ("NO2", "wind")


def run(inputs, targets=("PM10",), by=(), workdir=None, jobs=1, keep_stages=False, **given):
    workers = Workers(jobs)
    return list(select_many(inputs, given, targets, by, workdir, workers, keep_stages=keep_stages))


def save(frame, name):
    Path(name).parent.mkdir(exist_ok=True)
    frame.to_csv(name, index=False)
    return name


def network(labels):
    """The stations' rows, interleaved day by day."""
    frames = [station(seed).assign(site=label) for seed, label in enumerate(labels)]
    return pd.concat(frames).sort_index(kind="stable")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("dropped", [[], ["date"]])
def test_each_job_equals_its_single_run_and_the_file_is_read_once(dropped, monkeypatch):
    opened = []
    monkeypatch.setattr(parsing, "open_input", lambda *args: opened.append(1) or open_input(*args))
    frame = network([20, 10]).drop(columns=dropped)
    outcomes = run([save(frame, "all.csv")], ["pm10", "NO2"], ["SITE"])
    assert len(opened) == 1
    assert [(job.by, job.target) for job in outcomes] == [
        ({"site": site}, target) for site in ("20", "10") for target in ("PM10", "NO2")
    ]
    for number, job in enumerate(outcomes):
        seed = number // 2
        alone = select_one(open_input(station(seed).drop(columns=dropped), {"target": job.target}))
        assert repr(job.result.selection) == repr(alone.selection)
        assert (job.result.rows.source_row == 2 * alone.rows.source_row - 1 + seed).all()


def test_a_by_column_is_not_guessed_to_be_the_response():
    outcomes = run([save(network([1, 2]), "all.csv")], [], ["site"])
    assert [job.target for job in outcomes] == ["PM10", "PM10"]


def test_a_by_column_can_be_part_of_the_time():
    frame = station(days=731)
    date = frame.pop("date").dt
    save(frame.assign(year=date.year, month=date.month, day=date.day), "years.csv")
    for time in [(), ("year,month,day",)]:
        outcomes = run(["years.csv"], by=["year"], time=time)
        assert [job.result.rows_read for job in outcomes] == [366, 365]
        assert {job.result.layout.time.kind for job in outcomes} == {"calendar"}


def test_several_by_columns_of_any_type():
    frame = network([0.5, 2.0]).assign(since=pd.Timestamp("2019-05-01"), urban=True)
    outcomes = run([save(frame, "all.csv")], by=["site,since", "urban"])
    assert [job.by for job in outcomes] == [
        {"site": site, "since": "2019-05-01", "urban": "true"} for site in ("0.5", "2")
    ]
    assert [job.result.selected for job in outcomes] == [("NO2", "wind")] * 2


def test_rows_without_a_by_value_are_counted():
    outcomes = run([save(network(["a", None, "b"]), "all.csv")], by=["site"])
    assert [job.by for job in outcomes] == [{"site": "a"}, {"site": "b"}]
    assert "Rows in no job, for lack of 'site': 120." in outcomes[0].result.notes


def test_too_many_by_values_are_refused(monkeypatch):
    monkeypatch.setattr(parts, "MAX_PARTS", 50)
    (job,) = run([save(station(), "a.csv")], by=["date"])
    assert "would make 120 jobs" in str(job.error)


@pytest.mark.parametrize("jobs", [1, 2])
def test_failures_leave_the_other_jobs_alone(jobs):
    inputs = ["absent.csv", save(station()[:9], "short.csv"), save(station(), "a.csv")]
    outcomes = run(inputs, ["O3", "PM10"], jobs=jobs)
    causes = ["Cannot read", "Cannot read", "no column 'O3'", "Too few rows", "no column 'O3'"]
    assert all(cause in str(job.error) for cause, job in zip(causes, outcomes[:5], strict=True))
    assert outcomes[5].result.selected == ("NO2", "wind")


def test_a_wrong_option_fails_the_whole_batch():
    with pytest.raises(UsageError, match="--splits"):
        run(["a.csv", "b.csv"], splits=0)


def test_artifacts_have_distinct_names_and_the_files_row_numbers():
    labels = ["../up", "a/b", "A/B", "x" * 300]
    inputs = [save(network(labels), name) for name in ("one/data.csv", "two/data.csv")]
    outcomes = run(inputs, by=["site"], workdir=WORK, keep_stages=True)
    assert len({path.name.lower() for path in WORK.iterdir()}) == 3 * len(outcomes) == 24
    path = next(WORK.glob("data-A_B-PM10-*.rectified.parquet"))
    assert pd.read_parquet(path)["_rss_row"].tolist() == list(range(3, 481, 4))
    continued = select_one(open_input(path, {}))
    assert continued.by == {"site": "A/B"}
    assert repr(continued.selection) == repr(outcomes[2].result.selection)
    assert (continued.rows.source_row == outcomes[2].result.rows.source_row).all()


def test_a_rerun_does_only_what_has_changed(monkeypatch):
    inputs = [save(station(seed), f"{seed}.csv") for seed in range(4)]

    def reused(**given):
        return [job.reused for job in run(inputs, workdir=WORK, **given)]

    first = run(inputs, workdir=WORK)
    for before, after in zip(first, run(inputs, workdir=WORK), strict=True):
        assert after.reused
        assert_identical(before.result, after.result)

    save(station(9), "0.csv")
    next(WORK.glob("1-*.selected.parquet")).unlink()
    damaged = next(WORK.glob("2-*.selected.parquet"))
    damaged.write_bytes(damaged.read_bytes()[:-10])
    assert reused() == [False, False, False, True]
    assert not any(reused(seed=1))
    assert all(reused(seed=1))
    monkeypatch.setattr(workdir, "__version__", "99")
    assert not any(reused(seed=1))
    assert len(list(WORK.iterdir())) == 4


def test_the_earlier_stages_are_kept_on_request_and_never_outlive_their_result():
    inputs = [save(station(seed), f"{seed}.csv") for seed in range(2)]

    def kept(**options):
        reused = [job.reused for job in run(inputs, workdir=WORK, **options)]
        return reused[0], sorted(path.suffixes[0] for path in WORK.glob("0-*"))

    everything = [".concentrated", ".rectified", ".selected"]
    assert kept() == (False, [".selected"])
    assert kept(keep_stages=True) == (False, everything)
    assert kept() == (True, everything)
    assert kept(seed=1) == (False, [".selected"])


def test_workers_parse_the_files_and_a_rerun_parses_none(monkeypatch):
    inputs = [save(station(seed), f"{seed}.csv") for seed in range(3)]
    monkeypatch.setattr(parsing, "open_input", None)  # in this process only
    assert [job.result.selected for job in run(inputs, workdir=WORK, jobs=2)] == [DRIVERS] * 3
    assert [job.reused for job in run(inputs, workdir=WORK)] == [True] * 3


def test_a_cluster_parses_files_that_it_cannot_see(tmp_path, monkeypatch):
    inputs = [save(network(["a", "b"]), "one.csv"), save(network(["c"]), "two.csv"), "empty.csv"]
    Path("empty.csv").touch()
    expected = {by: run(inputs, by=by, group=() if by else "site") for by in [(), ("site",)]}
    monkeypatch.setattr(parsing, "open_input", None)
    (elsewhere := tmp_path / "cluster").mkdir()
    with parallel.cluster(elsewhere, workers=1) as (address, _):
        for by, ours in expected.items():
            given, workers = {"group": () if by else "site"}, Workers(scheduler=address)
            *done, failed = select_many(inputs, given, ["PM10"], by, WORK, workers)
            assert str(failed.error) == str(ours[-1].error) and "empty.csv" in str(failed.error)
            for remote, local in zip(done, ours[:-1], strict=True):
                assert_identical(remote.result, local.result)
                assert artifact.load(remote.slot.path()).source.origin == files.origin(local.input)


def test_a_single_job_resumes_from_a_batch(monkeypatch):
    (job,) = run([save(station(), "a.csv")], workdir=WORK, keep_stages=True)
    monkeypatch.setattr(single, "analyse", None)
    result = select_one(open_input("./a.csv", {"target": "PM10"}), WORK, "out.parquet")
    assert_identical(result, replace(job.result, input="./a.csv"))
    assert_identical(rss_cli.load("out.parquet"), job.result)


def test_an_input_under_the_workdir_is_not_replaced():
    run([save(station(), "a.csv")], workdir=WORK, keep_stages=True)
    kept = next(WORK.glob("*.rectified.parquet"))
    before = kept.read_bytes()
    first, second = run(["a.csv", str(kept)], workdir=WORK, seed=1)
    assert "is one of the inputs" in str(first.error)
    assert second.result.selected == ("NO2", "wind")
    assert kept.read_bytes() == before


def test_results_are_identical_here_on_two_cores_and_on_a_cluster_that_loses_a_worker(tmp_path):
    inputs = [save(station(seed), f"{seed}.csv") for seed in range(8)]
    expected = run(inputs)
    (elsewhere := tmp_path / "cluster").mkdir()  # where the relative paths mean nothing
    with parallel.cluster(elsewhere, workers=2) as (address, processes):

        def kill_midway(label, done, total):
            if done == 2:
                processes[-1].kill()

        workers = Workers(scheduler=address)
        remote = list(select_many(inputs, {}, ["PM10"], (), WORK, workers, kill_midway))
    saved = run(inputs, workdir=WORK)
    assert all(job.reused for job in saved)
    for outcomes in (run(inputs, jobs=2), remote, saved):
        for ours, theirs in zip(outcomes, expected, strict=True):
            assert_identical(ours.result, theirs.result)
