"""A small simulated air-quality file, for the tests of artifacts and batches."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd

from rss_cli.method.results import Rows


def station(seed=0, days=120):
    """PM10 depends on NO2 and wind. Row 8 has a hole, and row 31 a wild response."""
    rng = np.random.default_rng([seed, 1])
    no2, wind, noise, error = rng.normal(size=(4, days))
    for day in range(1, days):
        error[day] += 0.7 * error[day - 1]
    frame = pd.DataFrame(
        {
            "date": pd.date_range("2020-01-01", periods=days),
            "NO2": no2.round(3),
            "wind": wind.round(3),
            "noise": noise.round(3),
            "sky": rng.choice(["clear", "cloud", "fog"], days),
            "PM10": (30 + 2 * no2 - 1.5 * wind + error).round(3),
        }
    )
    frame.loc[7, "NO2"] = np.nan
    frame.loc[30, "PM10"] += 40
    return frame


def assert_identical(first, second):
    """Equal to the last bit. Their text is compared because NaN is not equal to itself."""
    assert repr(replace(first, rows=None)) == repr(replace(second, rows=None))
    for field in fields(Rows):
        ours, theirs = getattr(first.rows, field.name), getattr(second.rows, field.name)
        np.testing.assert_array_equal(ours, theirs, strict=True, err_msg=field.name)
