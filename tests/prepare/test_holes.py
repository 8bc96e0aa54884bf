"""Holes that are filled, columns that are lost, and weights."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prepare.preparing import dates, holed, names, panel, prepared, reason, table

from rss_cli.errors import DataError
from rss_cli.prepare.holes import TooManyHoles

WAVE = np.sin(np.arange(120))


def test_filling_interpolates_within_a_series_and_costs_nothing():
    frame = panel().drop(columns=["row", "height"])
    frame["a"] = holed(frame.a, [3, 4, 39, 40, *range(90, 105)])
    frame = frame.drop([5]).sort_values(["site", "date"], ignore_index=True)
    assert prepared(frame, group="site").holed == ("a",)
    dataset = prepared(frame, group="site", fill=["a"])
    series = frame.set_index("date").groupby("site").a
    lines = series.transform(lambda a: a.interpolate("time", limit_area="inside"))
    assert_allclose(dataset.x[:, 0], lines.fillna(frame.a.median()))
    assert (dataset.holed, dataset.notes) == ((), ())


@pytest.mark.parametrize("given", [{"time": "none"}, {"horizon": 1}])
def test_no_later_value_is_used_without_an_order_or_under_a_horizon(given):
    dataset = prepared(table(a=holed(WAVE, slice(50, 60))), fill=["a"], **given)
    assert len(set(dataset.x[dataset.position[54:60], 0])) == 1


def test_a_few_holes_are_not_worth_filling():
    assert prepared(table(a=holed(WAVE, slice(12)))).holed == ()


def test_filled_columns_are_not_too_empty_together():
    frame = table(u=holed(WAVE, slice(45)), v=holed(WAVE, slice(80, 120)))
    dataset = prepared(frame)
    assert (dataset.holed, dataset.lost) == (("u", "v"), ("u",))
    dataset = prepared(frame, fill=["u"])
    assert (names(dataset), len(dataset.y), dataset.lost) == (["a", "b", "u", "v"], 80, ())


def test_a_refusal_names_the_columns_whose_filling_would_help():
    columns = {f"v{j}": holed(WAVE + j, slice(j, None, 6)) for j in range(6)}
    with pytest.raises(TooManyHoles, match="120 of the 120") as caught:
        prepared(table(**columns))
    assert pickle.loads(pickle.dumps(caught.value)).names == tuple(columns)
    assert len(prepared(table(**columns), fill=caught.value.names).y) == 120


def test_dead_feeds_are_lost_but_descriptions_of_the_site_are_not():
    frame = table(o3=holed(WAVE, slice(20, None)), no2=0.0, station="Leeds", latitude=53.8)
    assert set(prepared(frame).lost) == {"o3", "no2"}


def test_weights():
    weights = holed(np.arange(120) % 5, [1])
    dataset = prepared(table(n_obs=weights).rename(columns={"y": "pm"}), weights="n_obs")
    assert (names(dataset), dataset.layout.response.name) == (["a", "b"], "pm")
    assert_array_equal(dataset.weights, weights[weights > 0])
    assert reason(dataset, 0) == reason(dataset, 1) == "missing or zero weight"
    with pytest.raises(DataError, match="negative in 23 of"):
        prepared(table(w=weights - 0.5 - (np.arange(120) == 0) * -1), weights="w")


def test_resampling_weighs_the_means_and_adds_the_weights():
    weights = np.arange(120) % 5
    frame = table(date=dates(step="4h"), w=weights)
    dataset = prepared(frame, weights="w", resample="1D")
    weights = weights.reshape(20, 6)
    assert_array_equal(dataset.weights, weights.sum(axis=1))
    assert_allclose(dataset.y, np.average(frame.y.to_numpy().reshape(20, 6), 1, weights))
