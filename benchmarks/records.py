"""What happens to readings on their way into a file. Frames have columns x0, x1... and y."""

import numpy as np
import pandas as pd

FAULTS = {"mild", "holes", "breaks", "states", "sorted", "brief"}
COPIES = {"held", "joined", "frozen", "interpolated"}
PANELS = {"scales", "shocks", "citywide", "pairs"}


def spoiled(traits, frame, idle, rng):
    """With the traits' faults. `idle` names the columns that have no effect."""
    n, row = len(frame), np.arange(len(frame))
    if "mild" in traits:
        frame["y"] += rng.uniform(4, 6, n) * (rng.random(n) < 0.08)
    if "breaks" in traits:  # five recalibrations, which also move an idle column
        level = rng.choice([-1, 1], 6).cumsum()[np.searchsorted(np.sort(rng.choice(n, 5)), row)]
        frame["y"] += 7 * level
        frame[idle[0]] += 4 * level
    if "holes" in traits:  # each sensor is out for about 15% of the days, ten at a time
        for name in frame.columns.drop("y"):
            frame.loc[(rng.random(n)[(row + rng.integers(10)) // 10] < 0.15), name] = np.nan
    if "held" in traits:
        frame = frame.iloc[row - row % 3]
    if "joined" in traits:  # the response and half the columns are read every four weeks
        slow = frame.columns[len(frame.columns) // 2 :]
        frame[slow] = frame[slow].to_numpy()[row - row % 28]
    if "frozen" in traits:
        start = rng.integers(n // 2)
        frame = frame.iloc[np.where((row > start) & (row < start + n // 4), start, row)]
    if "interpolated" in traits:
        frame = frame[::4].reindex(row).interpolate()
    return frame.reset_index(drop=True)


def laid_out(traits, frame, idle, rng):
    """With dates, as one series or a panel, and the options that this needs."""
    if "sorted" in traits:
        return frame.sort_values("y", ignore_index=True), {}
    days = pd.date_range("2021-01-04", periods=len(frame))
    if not traits & PANELS:
        return frame.assign(date=days), {}
    site, day = np.divmod(np.arange(len(frame)), 2 if "pairs" in traits else 100)
    frame["y"] += rng.normal(0, 4, len(frame))[site]
    if traits & {"shocks", "citywide"}:
        shock = rng.standard_normal(len(frame))[day]
        frame["y"] += shock
        if "shocks" in traits:  # felt by an idle column too
            frame[idle[0]] += shock
        else:  # every site has the first one's weather
            frame[idle[:4]] = frame[idle[:4]].to_numpy()[day]
    if "scales" in traits:
        frame = frame.mul(np.exp(rng.normal(0, 1.3, len(frame)))[site], axis=0)
    return frame.assign(date=days[day], site=site), {"group": "site"}
