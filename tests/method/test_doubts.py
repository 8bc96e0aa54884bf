"""Warnings: each cause raises its own, and clean data none."""

import numpy as np
import pytest
from series import series

import rss_cli


def codes(frame, **options):
    return [doubt.code for doubt in rss_cli.select(frame, "y", **options).warnings]


@pytest.mark.parametrize("seed", range(4))
def test_clean_data_has_none(seed):
    frame = series(400, seed=seed)
    assert codes(frame.assign(y=frame.y + 20 * frame.a)) == []


def test_many_rows_set_aside():
    frame = series(600)
    frame.loc[np.random.default_rng(1).random(600) < 0.15, "y"] += 40
    assert codes(frame) == ["many_set_aside"]


def test_errors_that_wander():
    frame = series(400)
    walk = np.random.default_rng(1).standard_normal(400).cumsum().cumsum()
    assert "ar_at_limit" in codes(frame.assign(y=2 * frame.a + walk))


def test_an_index_made_from_the_response():
    frame = series(400)
    index = np.interp(frame.y, [0, 10, 25], [0, 50, 300]).round()
    assert "restates_response" in codes(frame.assign(aqi=index))


def test_a_sign_that_all_the_rows_contradict():
    frame = series(600)
    frame.loc[np.random.default_rng(1).choice(600, 16, replace=False), ["a", "y"]] += [30, -40]
    assert codes(frame) == ["sign_contradicted"]


def test_a_dead_sensor():
    frame = series(400)
    frame.loc[100:, "c"] = np.nan
    assert codes(frame) == ["lost_candidate"]
