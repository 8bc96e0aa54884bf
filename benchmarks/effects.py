"""How often the 95% intervals of effects, trends and shifts hold the truth. Default options."""

import argparse
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import rss_cli

ROWS, RHO, BURN_IN = 730, 0.6, 200
SHIFT = 4.0  # standard deviations of the errors, which have 1
NEAR = 3  # steps: a shift within so many of the truth is dated correctly
# What a lasting value of x adds, and how its past is weighted: as numerator and denominator.
EFFECTS = {
    "straight": (lambda x: 0.5 * x, [1], [1]),
    "outliers": (lambda x: 0.5 * x, [1], [1]),
    "late": (lambda x: 0.5 * x, [0, 0, 1], [1]),
    "slow": (lambda x: 1.5 * x, [0.25], [1, -0.75]),
    "curved": (lambda x: 2 * np.tanh(x), [1], [1]),
    "multiplied": (lambda x: 1.5 * x, [1], [1]),
}
# The rows, their step, and the errors' autocorrelation.
PATTERNS = {
    "trend": (ROWS, "D", RHO),
    "shift, daily": (ROWS, "D", RHO),
    "shift, a year of days": (365, "D", RHO),
    "shift, hourly": (24 * 60, "h", 0.8),
    "shift, slow hourly errors": (24 * 120, "h", 0.97),
}


def persistent(rng, rows, rho):
    shocks = rng.standard_normal(BURN_IN + rows)
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks)[BURN_IN:]


def background(rng, rows=ROWS, step="D", rho=RHO):
    """Four persistent columns, and a response that follows only the second."""
    table = pd.DataFrame({name: persistent(rng, rows, 0.5) for name in "abcd"})
    table.insert(0, "date", pd.date_range("2020-01-01", periods=rows, freq=step))
    return table.assign(y=table.b + persistent(rng, rows, rho))


def effect_run(name, rng):
    """Whether the effect was found, and whether its interval covers."""
    table, (curve, *memory) = background(rng), EFFECTS[name]
    rest = table.y.to_numpy()
    table["y"] = rest + lfilter(*memory, curve(table.a))
    if name == "outliers":
        table["y"] += (rng.random(ROWS) < 0.05) * rng.uniform(8, 20, ROWS)
    if name == "multiplied":
        table["y"] = np.exp(0.3 * table.y)

    def level(x):
        return np.exp(0.3 * (rest + curve(x))).mean() if name == "multiplied" else curve(x)

    found = [each for each in rss_cli.select(table, "y").effects if each.name == "a"]
    yield "found", bool(found)
    for each in found:
        yield "covers", each.low <= level(each.end) - level(each.start) <= each.high


def pattern_run(name, rng):
    hourly, kind = "hourly" in name, name.partition(",")[0]
    table = background(rng, *PATTERNS[name])
    steps = np.arange(len(table))
    at = int(rng.uniform(0.2, 0.8) * len(table))
    truth = SHIFT if kind == "shift" else 1.0
    table["y"] += truth * (steps >= at if kind == "shift" else steps / 365.2425)
    table["y"] += hourly * 2 * np.sin(2 * np.pi * steps / 24)
    found = [each for each in rss_cli.select(table, "y").patterns if each.kind == kind]
    found = sorted(found, key=lambda each: -abs(each.size))[:1]
    yield "found", bool(found)
    if kind == "shift":
        yield "dated", any(abs(each.row - 1 - at) <= NEAR for each in found)
    for each in found:
        yield "covers", each.low <= truth <= each.high
        if kind == "shift":
            yield "spans", each.row_low <= at + 1 <= each.row_high


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*EFFECTS, *PATTERNS])
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    print("| Scenario | Found | Interval covers | Dated within 3 steps | Date's interval covers |")
    print("|---|---|---|---|---|")
    for name in options.names:
        run, outcomes = effect_run if name in EFFECTS else pattern_run, defaultdict(list)
        for seed in range(options.runs):
            for key, outcome in run(name, np.random.default_rng([seed, *name.encode()])):
                outcomes[key].append(outcome)
        keys = ("found", "covers", "dated", "spans")
        cells = [f"{np.mean(outcomes[key]):.1%}" if outcomes[key] else "" for key in keys]
        print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
