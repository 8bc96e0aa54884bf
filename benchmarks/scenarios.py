"""Simulated regressions with a known true model. A name is a list of traits: "ar2-vertical"."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import records
import shaped
from scipy.signal import lfilter

SCENARIOS = (
    *("strong", "strong-slash", "strong-leverage-vertical"),
    *("white", "ar1", "ar2", "arma", "walks", "short"),
    *("slash", "vertical", "bursts", "leverage", "cells", "skewed", "hetero"),
    *("skewed-cells", "walks-cells", "gaps", "factor", "panel"),
    *("cycles", "weekly", "season", "monthly", "unnamed", "trend", "step"),
    *("null", "null-cycles", "null-walks", "null-trend"),
    *("wide", "wide-vertical", "null-wide", "real", "real-vertical"),
)
SHAPES = (
    *("plain", "late", "spread", "fading", "curved", "curved-late", "curved-proxy"),
    *("curved-vertical", "interaction", "bearing", "multiplicative", "counts", "yesno"),
    *("null-plain", "null-multiplicative", "null-counts", "null-yesno"),
)
RECORDS = (
    *("mild", "holes", "breaks", "states", "standby", "zeros", "sorted", "scales", "shocks"),
    *("pairs", "held", "frozen", "interpolated", "null-citywide", "null-pairs", "null-held"),
    *("null-joined", "null-frozen", "null-interpolated", "brief", "null-brief"),
)
SETS = {"errors": SCENARIOS, "shapes": SHAPES, "records": RECORDS}
# Any of these makes a scenario one of daily rows with three drivers.
DAILY = (
    {"plain"} | shaped.FORMS | shaped.RESPONSES | records.FAULTS | records.COPIES | records.PANELS
)
WARM_UP = 300
MODERATE = np.array([0.2, 0, -0.2, 0.25, 0, -0.18, 0, 0, 0.3, 0])
STRONG = np.array([7, 0, 6, 5, 0, 7, 0, 0, 7, 0])
WIDE = np.array([0.6, -0.6, 0.7, -0.5, 0.8])
CALENDARS = {"cycles": "h", "weekly": "D", "season": "D", "gaps": "D", "monthly": "MS"}
STATION_COLUMNS = ["SO2", "NO2", "CO", "O3", "TEMP", "PRES", "DEWP", "WSPM"]


@dataclass
class Case:
    frame: pd.DataFrame  # the response is "y"
    truth: set[str]
    options: dict[str, Any] = field(default_factory=dict)
    lags: dict[str, int] = field(default_factory=dict)  # of the columns that act late
    straight: bool = True  # whether every effect is straight and immediate


def make(name: str, seed: int, station: Path | None = None) -> Case:
    traits, rng = set(name.split("-")), np.random.default_rng([seed, 1])
    if traits & DAILY:
        return daily(traits, 40 if "brief" in traits else 1000, rng)
    if "real" in traits:
        x, errors = _station(station)
        errors = np.roll(errors, rng.integers(60, len(x) - 60))
        effects = rng.permutation(np.repeat([0.3, 0], 4)) * rng.choice([-1, 1], 8)
    else:
        x, effects = _predictors(traits, rng)
        errors = _errors(traits, x, rng)
        x, errors = _share_patterns(traits, x[WARM_UP:], errors[WARM_UP:], rng)
    effects = effects * ("null" not in traits)
    x, y = _contaminate(traits, x.copy(), x @ effects + errors, rng)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    return _lay_out(traits, Case(frame, {f"x{j}" for j in np.flatnonzero(effects)}), rng)


def daily(traits: set[str], rows: int, rng: np.random.Generator) -> Case:
    """Ten correlated AR(0.5) columns, of which three act, and AR(0.7) errors."""
    memory = 0 if "sorted" in traits else 1  # a table that can be sorted has no order in time
    x = lfilter([1], [1, -0.5 * memory], correlated(WARM_UP + rows, 10, rng), axis=0)
    errors = lfilter([1], [1, -0.7 * memory], rng.standard_normal(len(x)))
    if "states" in traits:  # half the columns have a second state, far off, on a fifth of the days
        x[:, ::2] += 12 * (rng.random((len(x), 5)) < 0.2)
    x = shaped.standard(x)
    signal, drivers, lags = shaped.effects(traits, x, rng)
    signal *= 3 if "brief" in traits else 2 if traits & {"held", "interpolated", "pairs"} else 1
    y = shaped.response(traits, signal, errors, rng)
    x, y = _contaminate(traits, x[WARM_UP:], y[WARM_UP:], rng)
    names = [f"x{j}" for j in range(10)]
    if "bearing" in traits and drivers:
        names[drivers[1]] = "wind_direction"
    idle = [name for j, name in enumerate(names) if j not in drivers]
    frame = records.spoiled(traits, pd.DataFrame(x, columns=names).assign(y=y), idle, rng)
    frame, options = records.laid_out(traits, frame, idle, rng)
    straight = not traits & (shaped.FORMS | {"standby", "zeros"})
    late = {names[j]: lag for j, lag in lags.items()}
    return Case(frame, {names[j] for j in drivers}, options, late, straight)


def correlated(rows: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Standard normal columns, each correlated 0.5 with the next."""
    x = rng.standard_normal((rows, width))
    for j in range(1, width):
        x[:, j] = 0.5 * x[:, j - 1] + 0.75**0.5 * x[:, j]
    return x


def _predictors(traits: set[str], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Neighbouring columns are correlated 0.5; the moderate design is also AR(1) in time."""
    rows, effects = (350, STRONG) if "strong" in traits else (1000, MODERATE)
    if "wide" in traits:
        rows, effects = 300, rng.permutation(np.pad(WIDE, (0, 1995)))
    elif "short" in traits or "monthly" in traits:
        rows, effects = 150, 2.8 * MODERATE
    x = correlated(WARM_UP + rows, len(effects), rng)
    if not traits & {"strong", "wide"}:
        x = lfilter([1], [1, -1 if "walks" in traits else -0.8], x, axis=0)
    if "skewed" in traits:
        x = np.exp(0.8 * x / x.std(axis=0))
        x = x / x.std(axis=0) / 0.7
    return x, effects


def _errors(traits: set[str], x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    shocks = rng.standard_normal(len(x))
    if "slash" in traits:
        shocks /= np.where(rng.random(len(x)) < 0.1, rng.random(len(x)), 1)
    if "hetero" in traits:
        spread = np.exp(x[:, 1] / x[:, 1].std() / 2)
        shocks *= spread / np.sqrt(np.mean(spread**2))
    if "arma" in traits:
        shocks = lfilter([1, -0.5], [1], shocks)
    models = {"ar2": [0.45, 0.5], "walks": [1], "white": [0], "arma": [0.95]}
    ar = next((models[name] for name in models if name in traits), [0.9])
    return lfilter([1], np.append(1, np.negative(ar)), shocks)


def _share_patterns(
    traits: set[str], x: np.ndarray, errors: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Give the errors and every predictor the same trend, step or cycle, each in its own way."""
    t, p = np.arange(len(x)), x.shape[1]
    periods = {"cycles": 24, "season": 365.25, "monthly": 12, "unnamed": 17.3}
    for period in (periods[name] for name in periods if name in traits):
        angle = 2 * np.pi * t / period
        x = x + 2 * np.sin(angle[:, None] + rng.uniform(0, 2 * np.pi, p))
        errors = errors + 4 * np.sin(angle) + 2 * np.sin(2 * angle + 1)
    shapes = {"weekly": 3.0 * (t % 7 > 4), "trend": 20 * (t / len(t)) ** 2}
    shapes["step"] = 8.0 * (t > 0.6 * len(t))
    for shape in (shapes[name] for name in shapes if name in traits):
        x, errors = x + shape[:, None] * rng.uniform(-1, 1, p), errors + shape
    return x, errors


def _contaminate(
    traits: set[str], x: np.ndarray, y: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    n, p = x.shape
    if "leverage" in traits:
        x[rng.permutation(n)[: n // 10]] = 50 + rng.standard_normal((n // 10, p))
    if "vertical" in traits:
        rows = rng.permutation(n)[: n // (20 if "wide" in traits else 10)]
        y[rows] += 20 + rng.standard_normal(len(rows))
    if "bursts" in traits:
        y[rng.permutation(n - 10)[: n // 100, None] + np.arange(10)] += 20
    if "cells" in traits:
        x += 20 * (rng.random(x.shape) < 0.01)
    return x, y


def _lay_out(traits: set[str], case: Case, rng: np.random.Generator) -> Case:
    frame, n = case.frame, len(case.frame)
    if "factor" in traits:
        frame["wind"], frame["crew"] = rng.choice([*"NESW"], n), rng.choice([*"abcde"], n)
        frame["holiday"] = (rng.random(n) < 0.03).astype(int)
        frame["y"] += frame["wind"].map({"N": 0, "E": 0.5, "S": -0.4, "W": 0.2})
        frame["y"] += 1.5 * frame["holiday"]
        case.truth |= {"wind", "holiday"}
    if "panel" in traits:
        frame["site"], frame["year"] = np.arange(n) // 20, 2000 + np.arange(n) % 20
        frame["y"] += np.repeat(rng.normal(0, 5, n // 20 + 1), 20)[:n]
        case.options = {"time": "year", "group": "site"}
    elif step := next((CALENDARS[name] for name in CALENDARS if name in traits), None):
        frame["date"] = pd.date_range("2021-01-04", periods=n, freq=step)
    if "gaps" in traits:
        case.frame = frame.sample(frac=0.8, random_state=rng).reset_index(drop=True)
    return case


@cache
def _station(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Standardised daily means of a station, and the residuals of its PM10 on them."""
    hours = pd.read_csv(path).set_index(["year", "month", "day"])[[*STATION_COLUMNS, "PM10"]]
    days = hours.groupby(level=[0, 1, 2]).mean().dropna()
    days = (days - days.mean()) / days.std()
    x, y = days[STATION_COLUMNS].to_numpy(), days["PM10"].to_numpy()
    errors = y - x @ np.linalg.lstsq(x, y)[0]
    return x, errors / errors.std()
