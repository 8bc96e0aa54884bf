"""The benchmarks measure what they say."""

import accuracy
import numpy as np
import peers
import pytest
from scenarios import RECORDS, SHAPES, make

import rss_cli


@pytest.mark.parametrize("name", SHAPES + RECORDS)
def test_a_scenario_has_three_true_columns_or_none(name):
    case = make(name, 0)
    assert case.truth <= set(case.frame) and len(case.truth) == (0 if "null" in name else 3)


def test_late_columns_act_at_the_stated_lag():
    case = make("late", 0)
    for name, lag in case.lags.items():
        past = np.column_stack([case.frame[name].shift(k).diff()[10:] for k in range(9)])
        assert np.abs(np.linalg.lstsq(past, case.frame.y.diff()[10:])[0]).argmax() == lag
    shapes = rss_cli.select(case.frame).shapes
    assert accuracy.true_lags(shapes, case.lags) == 1
    assert accuracy.true_lags(shapes, {name: lag + 1 for name, lag in case.lags.items()}) == 0


def test_a_missing_peer_is_skipped_with_a_message(monkeypatch, capsys):
    monkeypatch.setitem(peers.PACKAGES, "other", ("no.such.package",))
    assert not peers.installed("other")
    assert "Skipping other: it needs R with no.such.package" in capsys.readouterr().out
