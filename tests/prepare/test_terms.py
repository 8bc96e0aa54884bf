"""Changes, horizons, bearings and the names of terms. pandas is the oracle."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prepare.preparing import assert_same, dates, holed, names, panel, prepared, table

from rss_cli.errors import DataError, UsageError


def terms(dataset):
    return [term for variable in dataset.layout.variables for term in variable.terms]


def test_changes_stop_at_gaps_and_groups():
    frame = panel().assign(b=lambda f: np.exp(f.b))
    frame.loc[[7, 60], ["a", "b", "y"]] = np.nan
    by_site = frame.assign(b=100 * np.log(frame.b)).groupby("site")[["a", "b", "y"]]
    expected = frame.assign(**by_site.diff()).dropna().sort_values(["site", "date"])
    dataset = prepared(frame.dropna(), group="site", diff="a,y", growth="b")
    assert_allclose(dataset.x, expected[["a", "b"]])
    assert_allclose(dataset.y, expected.y)
    assert (names(dataset), terms(dataset)) == (["a", "b"], ["diff(a)", "growth(b)"])


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"growth": "a"}, DataError, "--diff instead"),
        ({"diff": "sky"}, DataError, "holds text"),
        ({"diff": "a", "log": "a"}, UsageError, "both --diff and --log"),
        ({"horizon": 1, "time": "none"}, UsageError, "--horizon needs an order"),
        ({"horizon": 2, "lags": "a:1"}, UsageError, "newer than --horizon"),
    ],
)
def test_impossible_changes_and_lags(given, error, message):
    with pytest.raises(error, match=message):
        prepared(table(sky=["sun", "fog"] * 60), **given)


def test_a_horizon_takes_the_latest_value_that_is_old_enough():
    frame = table(date=dates(), a=holed(table().a, [10, 30, 31, *range(60, 65)]))
    dataset = prepared(frame.drop([90]), horizon=3, lags="b:3,4")
    frame.loc[90, ["a", "b", "y"]] = np.nan
    old = frame[["a", "b"]].ffill(limit=2).shift(3).assign(b4=frame.b.shift(4), y=frame.y).dropna()
    assert_array_equal(dataset.x, old[["a", "b", "b4"]])
    assert names(dataset) == ["a", "b", "b[t-4]"]
    assert terms(dataset) == ["a[t-3]", "b[t-3]", "b[t-4]"]


RNG = np.random.default_rng(1)
POINTS = np.array(["N", "NE", "E", "SE", "S", "SW", "W", "NW", "calm"])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Wind Dir (deg)", RNG.uniform(0, 360, 400)),
        ("wd", np.where(RNG.random(400) < 0.1, 990, RNG.integers(1, 37, 400) * 10)),
        ("v7", RNG.normal(0, 40, 400).cumsum() % 360),
        ("v7", RNG.choice(POINTS, 400)),
    ],
)
def test_evident_bearings_are_circular(name, values):
    frame = table(400, **{name: values})
    dataset = prepared(frame)
    assert_same(dataset, prepared(frame, circular=name))
    assert any(f"'{name}' is a bearing" in note for note in dataset.notes)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("load", RNG.uniform(0, 360, 400)),
        ("pm", np.minimum(RNG.exponential(90, 400), 360)),
        ("timer", np.arange(400) * 37.1 % 360),
        ("direct_sun", RNG.uniform(0, 900, 400)),
        ("region", RNG.choice(["north", "south", "east", "west"], 400)),
    ],
)
def test_other_columns_are_not(name, values):
    assert prepared(table(400, **{name: values})).layout.variables[2].kind != "circular"


def test_categorical_overrides_a_bearing():
    dataset = prepared(table(400, wd=RNG.choice(POINTS, 400)), categorical="wd")
    assert (dataset.layout.variables[2].kind, dataset.notes) == ("factor", ())


@pytest.mark.parametrize("variable", [990, "VRB", "Calm"])
def test_a_variable_wind_is_the_zero_vector(variable):
    dataset = prepared(table(wd=["90", str(variable), "180"] * 40), circular="wd")
    assert_allclose(dataset.x[:3, 2:], [[1, 0], [0, 0], [0, -1]])


def test_terms_have_distinct_names():
    frame = table(wd=[0, 90, 200] * 40, sky=["sun", "sun", "fog"] * 40)
    frame["sin(wd)"], frame["sky=fog"] = frame.a**2, frame.b**2
    expected = ["a", "b", "sin(wd).1", "cos(wd)", "sky=fog.1", "sin(wd)", "sky=fog"]
    assert terms(prepared(frame, circular="wd")) == expected


def test_globs_take_only_the_columns_that_their_option_can():
    frame = table(date=dates(), sky=["sun", "fog"] * 60, row=np.arange(120))
    frame[["a", "y"]] = np.exp(frame[["a", "y"]])
    dataset = prepared(frame, target="y", predictors="*", growth="*", diff="b", lags="?:1")
    expected = ["growth(a)", "growth(a[t-1])", "diff(b)", "diff(b[t-1])", "sky=sun"]
    assert (terms(dataset), dataset.layout.response.change) == (expected, "growth")
    assert names(prepared(frame, target="y", exclude="?", force="b")) == ["b", "sky"]
    assert names(prepared(frame, lags="a:1,2", exclude="a[t-*]")) == ["a", "b", "sky"]
    with pytest.raises(DataError, match="fits only 'y'"):
        prepared(frame, target="y", predictors="y*")
