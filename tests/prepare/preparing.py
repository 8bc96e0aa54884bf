"""Small tables, and short ways to prepare them."""

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

from rss_cli.prepare.new_rows import encode
from rss_cli.prepare.training import prepare
from rss_cli.read.reader import read
from rss_cli.settings import Settings


def table(n=120, **columns):
    a, b, y = np.random.default_rng(0).standard_normal((3, n))
    return pd.DataFrame({"a": a, "b": b, "y": y} | columns)


def dates(n=120, step="D", start="2020-01-01"):
    return pd.date_range(start, periods=n, freq=step)


def options(given):
    single = {"target", "start", "end", "resample", "coverage", "missing", "horizon", "weights"}
    return Settings(**{k: v if k in single else (v,) for k, v in given.items()})


def prepared(frame, hidden=None, fill=(), **given):
    return prepare(read(frame, Settings()), options(given), hidden, fill)


def encoded(frame, dataset, names=None):
    return encode(read(frame, Settings()), dataset.layout, Settings(), names)


def names(dataset):
    return [variable.name for variable in dataset.layout.variables]


def reason(dataset, row):
    assert dataset.position[row] == -1
    return dataset.omissions[dataset.omission[row]]


def assert_same(one, other):
    assert one.layout == other.layout
    for field in ("x", "y", "tick", "group", "clock"):
        assert_array_equal(getattr(one, field), getattr(other, field))


def holed(values, rows):
    values = np.array(values, float)
    values[rows] = np.nan
    return values


def panel():
    site = np.repeat(["west", "east", "north"], 40)
    date = np.concatenate([dates(40), dates(40, start="2020-01-11"), dates(40)])
    return table(date=date, site=site, row=np.arange(120) % 40, height=np.repeat([3, 5, 8.5], 40))


def continued(training, new, same_rows=False, fill=(), **given):
    """`new` encoded for a fit to `training`, with that as its past."""
    earlier, settings = read(training, Settings()), options(given)
    layout = prepare(earlier, settings, fill=fill).layout
    return encode(read(new, Settings()), layout, settings, earlier=earlier, same_rows=same_rows)
