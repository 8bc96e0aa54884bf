"""How often each method selects exactly the true variables, on the simulated scenarios."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import peers
from scenarios import SETS, make

import rss_cli

METHODS = ("single", "multisplit", "paper", "robust")
PEERS = ("gets", "mgcv")
# Of the last method: its mean false selections and misses, the share of late effects that got
# exactly their lag, and the share of runs on straight effects in which every shape was straight.
DETAILS = {"False": "{:.2f}", "Missed": "{:.2f}", "True lag": "{:.0%}", "Straight": "{:.0%}"}


def score(name, methods, station, seed):
    """On one data set: whether each method is exactly right, then the DETAILS. NaN is no figure."""
    case, right = make(name, seed, station), []
    for method in methods:
        if method in PEERS:
            result, chosen = None, peers.selected(method, case.frame)
        else:
            result = rss_cli.select(case.frame, "y", method=method, **case.options)
            chosen = set(result.selected)
        right.append(chosen == case.truth)
    true_lag = true_lags(result.shapes, case.lags) if result and case.lags else np.nan
    straight = not result.shapes if result and case.straight else np.nan
    return [*right, len(chosen - case.truth), len(case.truth - chosen), true_lag, straight]


def true_lags(shapes, lags):
    """The share of the late columns that act through their own lag and no other."""
    steps = {
        shape.name: {(part.memory.delay, part.memory.reach) for part in shape.parts}
        for shape in shapes
    }
    return np.mean([steps.get(name) == {(lag, lag)} for name, lag in lags.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scenarios",
        nargs="*",
        help=f"traits joined by -, such as ar2-vertical, or the sets {', '.join(SETS)} (default)",
    )
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument(
        "--method", action="append", choices=METHODS + PEERS, help="by default all but those of R"
    )
    parser.add_argument(
        "--station", type=Path, help="a Beijing air-quality file, for the real scenarios"
    )
    args = parser.parse_args()
    if not args.station and any("real" in name for name in args.scenarios):
        parser.error("the real scenarios need --station")
    names = [name for word in args.scenarios or SETS for name in SETS.get(word, [word])]
    names = [name for name in names if args.station or "real" not in name]
    methods = [name for name in args.method or METHODS if name in METHODS or peers.installed(name)]
    if not methods:
        return
    seeds = range(args.seed, args.seed + args.runs)

    print(f"| Scenario | {' | '.join([*(f'`{method}`' for method in methods), *DETAILS])} |")
    print("|---" * (1 + len(methods) + len(DETAILS)) + "|")
    rates = []
    with ProcessPoolExecutor() as pool:
        for name in names:
            means = np.mean(list(pool.map(partial(score, name, methods, args.station), seeds)), 0)
            rates.append(100 * means[: len(methods)])
            details = zip(DETAILS.values(), means[len(methods) :], strict=True)
            cells = [f"{rate:.0f}" for rate in rates[-1]]
            cells += ["" if np.isnan(mean) else form.format(mean) for form, mean in details]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    overall = " | ".join(f"{rate:.1f}" for rate in np.mean(rates, axis=0))
    print(f"| Mean | {overall} |" + " |" * len(DETAILS))


if __name__ == "__main__":
    main()
