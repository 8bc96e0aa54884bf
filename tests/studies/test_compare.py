import json

import numpy as np
import pandas as pd
import pytest
from series import panel, series

import rss_cli
from rss_cli.artifacts.opening import open_input
from rss_cli.commands.app import run
from rss_cli.studies import compare, contest
from rss_cli.studies.contest import METHODS, Attempt


def test_blocks_hold_out_30_percent_in_few_stretches_shared_by_all_series():
    tick = np.tile(np.arange(500), 2)
    masks = [compare.held_out(tick, "blocks", 0, run) for run in range(40)]
    for mask in masks:
        assert mask.mean() == pytest.approx(0.3, abs=0.005)
        assert np.array_equal(mask[:500], mask[500:])
        assert np.count_nonzero(np.diff(mask[:500])) <= 6
    assert np.any(masks, axis=0).all()
    scattered = compare.held_out(tick, "random", 0, 0)
    assert scattered.sum() == 300 and np.count_nonzero(np.diff(scattered)) > 300


def test_test_rows_have_no_part_in_training(monkeypatch):
    """Neither in the medians that fill holes, nor in log offsets, levels or lags."""
    frame = series().assign(c=lambda f: f.c.clip(lower=0), kind=np.resize(list("ppq"), 300))
    frame.loc[::7, "a"] = np.nan
    hidden = compare.held_out(np.arange(300), "blocks", 0, 0)
    altered = frame.copy()
    altered.loc[hidden, ["a", "b", "c", "y", "kind"]] = [40.0, 9.0, 1e-9, 70.0, "q"]
    seen = []
    monkeypatch.setattr(contest, "run_methods", lambda training, *_: seen.append(training))
    for each in (frame, altered):
        given = open_input(each, {"missing": "median", "log": ("c",), "lags": ("b:1",)})
        compare.run_once(given.source, given.settings, hidden)
    assert seen[0].layout == seen[1].layout
    assert np.array_equal(seen[0].x, seen[1].x) and np.array_equal(seen[0].y, seen[1].y)
    assert np.ptp(seen[0].tick) >= len(seen[0].tick)  # the blocks stay gaps


def test_scores_are_those_of_a_fit_to_the_training_rows_on_every_test_row():
    frame = series()
    frame.loc[::20, "y"] += 60
    hidden = compare.held_out(np.arange(300), "blocks", 0, 0)
    given = open_input(frame, {})
    found = compare.run_once(given.source, given.settings, hidden)
    for name, (method, criterion) in METHODS.items():
        fit = rss_cli.select(frame[~hidden], method=method, criterion=criterion)
        errors = frame.y[hidden] - rss_cli.predict(fit, frame[hidden]).prediction
        assert found[name].selected == fit.selected
        assert found[name].rmse == pytest.approx(np.sqrt(np.mean(errors**2)))
        assert found[name].median_error == pytest.approx(errors.abs().median())


def test_robust_methods_win_under_leverage_whatever_the_workers():
    frame = panel()
    frame.loc[::12, ["a", "b"]] = 50.0
    one, two = (rss_cli.compare(frame, group="site", runs=3, splits=10, jobs=n) for n in (1, 2))
    assert one.methods == two.methods
    assert {each.method for each in one.methods if each.rank <= 3} == set(list(METHODS)[4:])
    assert one.methods[-1].frequencies == {"a": 1, "b": 1, "c": 0, "d": 0}


def test_a_failure_is_counted_and_cannot_flatter_a_method():
    easy = dict.fromkeys(METHODS, Attempt(("a",), 2.0, 2.0)) | {"robust": Attempt(("a",), 1.0, 1.0)}
    hard = dict.fromkeys(METHODS, Attempt((), 9.0, 9.0)) | {"paper-aic": Attempt(failure="No.")}
    table = {each.method: each for each in contest.standings([easy, hard], ["a"])}
    assert (table["robust"].rank, table["robust"].frequencies) == (1, {"a": 0.5})
    assert (table["paper-aic"].failures, table["paper-aic"].rank) == (1, 2)
    assert list(contest.failure_notes([easy, hard])) == ["paper-aic failed in 1 of 2 runs. No."]


def test_the_command_goes_on_when_only_some_methods_have_enough_rows(tmp_path, capsys):
    series(22).to_csv(path := tmp_path / "short.csv", index=False)
    command = ["compare", str(path), "--runs", "2", "--jobs", "1", "--format"]
    assert run([*command, "json"]) == 0
    methods = json.loads(capsys.readouterr().out)["methods"]
    assert [each["failures"] for each in methods] == [0, 0, 2, 2, 2, 2, 2]
    assert methods[-1]["rank"] is methods[-1]["rmse"] is None
    assert run([*command, "csv"]) == 0
    (tidy := tmp_path / "out.csv").write_text(capsys.readouterr().out)
    assert len(pd.read_csv(tidy)) == 7 * 4
    assert run([*command, "table"]) == 0
    assert "Too few rows" in capsys.readouterr().err
    assert run(["compare", str(path), "--runs", "0"]) == 2
