"""Long files. The oracle is the wide table that they were melted from."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prepare.preparing import assert_same, continued, dates, encoded, panel, prepared, table

import rss_cli
from rss_cli.errors import DataError, UsageError

PIVOT = "parameter,value"


def melted(wide):
    keys = [name for name in wide if name not in ("a", "b", "y")]
    long = wide.melt(keys, var_name="parameter").dropna().reset_index(drop=True)
    return long.assign(units=long.parameter.map({"a": "m/s", "b": "ppm", "y": "ppm"}))


@pytest.mark.parametrize(
    ("wide", "given"),
    [
        (table(date=dates()), {}),
        (table(date=dates(), a=np.where(np.arange(120) % 9, table().a, np.nan)), {"lags": "b:1"}),
        (table(year=np.arange(120) // 12 + 2000, month=np.arange(120) % 12 + 1), {}),
        (table(date=dates(step="4h")), {"resample": "1D", "exclude": "b"}),
        (panel().drop(columns="row"), {"group": "site"}),
    ],
)
def test_a_long_file_is_the_wide_one(wide, given):
    long = melted(wide).sample(frac=1, random_state=0).reset_index(drop=True)
    dataset = prepared(long, pivot=PIVOT, **given)
    assert_same(replace(dataset, layout=replace(dataset.layout, pivot=())), prepared(wide, **given))
    assert "'units'" in dataset.notes[-1 - ("group" in given)]
    if "resample" not in given:
        rows = (long.parameter == "y") & (dataset.position >= 0)
        assert_array_equal(dataset.y[dataset.position[rows]], long.value[rows])


def test_without_dates_rows_are_matched_by_a_label_or_by_their_order():
    labelled = melted(table(sample=[f"s{i}" for i in range(120)])).drop([3])
    assert_array_equal(np.sort(prepared(labelled, pivot=PIVOT).y), np.sort(table().y.drop(3)))
    assert_array_equal(prepared(melted(table()), pivot=PIVOT).x, table()[["a", "b"]])


def test_new_rows_may_be_long_or_wide():
    wide = table(date=dates())
    old, new = melted(wide[:100]), melted(wide[100:])
    found = continued(old, new, pivot=PIVOT, lags="a:1")
    assert_array_equal(found.x[:, 1], wide.a[99:-1])
    assert_array_equal(found.tick[found.position], np.tile(np.arange(100, 120), 3))
    assert_array_equal(encoded(wide[100:], prepared(old, pivot=PIVOT)).x, wide[["a", "b"]][100:])


def test_a_model_of_a_long_file_predicts_as_one_of_the_wide_file():
    wide = table(date=dates()).assign(y=lambda f: f.y + 2 * f.a)
    long = melted(wide)
    made = rss_cli.predict(rss_cli.select(long, "y", pivot=PIVOT), long).prediction
    assert_allclose(made[-120:], rss_cli.predict(rss_cli.select(wide, "y"), wide).prediction)


@pytest.mark.parametrize("given", [{}, {"target": "y"}, {"resample": "1W"}])
def test_the_refusal_of_a_long_file_gives_the_option(given):
    with pytest.raises(DataError, match=f"--pivot {PIVOT}"):
        prepared(melted(table(date=dates())).assign(latitude=53.8), **given)


def test_stations_are_not_averaged_unasked():
    wide = pd.concat([table(date=dates(), site=site).assign(y=i) for i, site in enumerate("uv")])
    with pytest.raises(DataError, match="--group site"):
        prepared(melted(wide).drop([5, 300]), pivot=PIVOT, resample="1W")


def test_wrong_columns():
    with pytest.raises(UsageError, match="--pivot takes"):
        prepared(melted(table()), pivot="parameter")
    with pytest.raises(DataError, match="holds text"):
        prepared(melted(table()), pivot="value,parameter")
