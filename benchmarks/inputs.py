"""Files for timing. All but the station are simulated, with a known true model."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scenarios import STATION_COLUMNS, correlated, daily
from scipy.signal import lfilter

SHAPES = {
    "daily": (3_287, 10),
    "forty": (2_000, 40),
    "hourly": (100_000, 20),
    "million": (1_000_000, 20),
    "wide": (500, 20_000),
}


def simulate(name, seed):
    """A frame and its true columns. 3% of responses and 2% of predictor rows are shifted."""
    rng, (rows, width) = np.random.default_rng([seed, 2]), SHAPES[name]
    x = correlated(rows, width, rng)
    drivers = np.sort(rng.permutation(width)[:5])
    y = x[:, drivers] @ np.full(5, 0.5) + lfilter([1], [1, -0.8], rng.standard_normal(rows))
    y += 20 * (rng.random(rows) < 0.03)
    x += 10 * (rng.random((rows, 1)) < 0.02)
    frame = pd.DataFrame(np.column_stack([x, y]).round(5), columns=[*range(width), "y"])
    return frame.rename(columns={j: f"x{j}" for j in range(width)}), [f"x{j}" for j in drivers]


def write(path, name, seed):
    """Write a clean CSV; return its true columns."""
    frame, truth = simulate(name, seed)
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path)
    return truth


def write_shaped(path, trait, rows, seed):
    """Ten columns, with effects that are late or curved."""
    case = daily({trait}, rows, np.random.default_rng([seed, 3]))
    case.frame.drop(columns="date").round(5).to_csv(path, index=False)
    return case.truth


def write_factors(path, seed):
    """5,000 rows of five numbers and five factors of 200 levels. One of each kind acts."""
    rng, rows = np.random.default_rng([seed, 4]), 5_000
    x, levels = correlated(rows, 5, rng), rng.integers(200, size=(rows, 5))
    y = 0.5 * x[:, 0] + rng.standard_normal(200)[levels[:, 0]]
    y += lfilter([1], [1, -0.8], rng.standard_normal(rows))
    factors = ("level" + pd.DataFrame(levels).astype(str)).add_prefix("f")
    frame = pd.DataFrame(x).add_prefix("x").join(factors).assign(y=y)
    frame.round(5).to_csv(path, index=False)
    return ["x0", "f0"]


def write_station(path, source):
    """The complete rows of a Beijing station's ten continuous columns, with PM10 last."""
    columns = ["PM2.5", *STATION_COLUMNS, "PM10"]
    pd.read_csv(source)[columns].dropna().to_csv(path, index=False)


def write_export(path, name, seed):
    """The same as an agency would export it: dates, factors, holes, decimal commas and a title."""
    frame, truth = simulate(name, seed)
    rng, rows = np.random.default_rng(seed), len(frame)
    frame = frame.mask(rng.random(frame.shape) < 0.003)
    step = "h" if name == "hourly" else "D"
    frame.insert(0, "date", pd.date_range("2010-01-01", periods=rows, freq=step))
    frame.insert(1, "wind", rng.choice(["N", "NE", "E", "SE", "S", "SW", "W", "NW"], rows))
    text = frame.to_csv(
        index=False, sep=";", decimal=",", na_rep="No data", date_format="%d/%m/%Y %H:%M"
    )
    path.write_text(f"Simulated station\n\n{text}")
    return truth
