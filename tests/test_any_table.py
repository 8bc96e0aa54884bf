"""Seeded random tables and options: each ends in an answer or a clear error, never a traceback."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

import rss_cli

SEEDS = range(150)
OPTIONS = {
    "method": ["paper", "multisplit", "single"],
    "criterion": ["aic", "aicc", "ebic", "hdbic"],
    "search": ["oga", "stepwise"],
    "ar_order": [0, 5, 30],
    "adjust": ["none", "trend", "weekday"],
    "force": ["c0"],
    "lags": ["c0:1,2"],
    "missing": ["median"],
    "time": ["none"],
    "group": ["site"],
    "max_size": [0, 2],
    "top": [3],
}


def random_column(rng, n):
    z, row = rng.standard_normal(n), np.arange(n)
    kinds = [z, z, z.cumsum(), np.exp(3 * z), z.round(), np.maximum(z - 1, 0), z / z[::-1]]
    kinds += [z * 1e150, z * 1e-150, z + 1e9, np.where(z > 0.7, np.nan, z), 1.0 * (z > 2)]
    kinds += [np.ones(n), 1.0 * (row % 7), 1.0 * (row > n // 2)]
    return kinds[rng.integers(len(kinds))]


def random_table(rng):
    n, width = rng.choice([2, 12, 25, 60, 200]), rng.choice([1, 3, 8, 120])
    frame = pd.DataFrame({f"c{j}": random_column(rng, n) for j in range(width)})
    signal = frame.c0 / (frame.c0.abs().max() or 1)
    y = rng.choice([0, 1, 1]) * random_column(rng, n) + rng.choice([0, 5]) * signal
    frame = frame.assign(copy=frame.c0, site=rng.choice([*"abc"], n), y=y)
    if rng.random() < 0.6:
        step = rng.choice(["15min", "h", "D", "B", "W", "MS"])
        frame["date"] = pd.date_range("2000-01-03", periods=n, freq=step)
    return frame.sample(frac=rng.choice([0.7, 1]), random_state=rng)


@cache
def answered(seed):
    """Check one random job, and say whether it gave an answer."""
    rng = np.random.default_rng(seed)
    frame = random_table(rng)
    options = {
        name: values[rng.integers(len(values))]
        for name, values in OPTIONS.items()
        if rng.random() < 0.15
    }
    try:
        result = rss_cli.select(frame, splits=3, **options)
        predictions = rss_cli.predict(result, frame)
        path = rss_cli.stepwise(frame, robust=seed % 2 == 0)
    except rss_cli.RssError as error:
        assert str(error).endswith((".", "?"))
        return False
    found = json.loads(rss_cli.report(result, "json"))
    assert None not in [found["intercept"], *found["coefficients"].values()]
    assert found["rows"]["complete"] + sum(found["rows"]["omitted"].values()) == len(frame)
    assert len(predictions.prediction) == len(frame)
    assert "y" not in {*result.selected, *path.selected}
    return True


@pytest.mark.parametrize("seed", SEEDS)
def test_any_table_gives_an_answer_or_a_clear_error(seed):
    answered(seed)


def test_tables_that_can_be_answered_are():
    """Many of the tables are too short or constant, but refusing them all must not pass."""
    assert sum(map(answered, SEEDS)) >= 50
