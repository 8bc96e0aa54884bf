"""What each rule of the default method earns: its scenarios' score with it, and without it."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np
from scenarios import make

import rss_cli
from rss_cli.stats.series.ar import stationary


def nothing(*_):
    return None


def ones(values, *_):
    return np.ones(len(values))


def classical(x, fit, dof):
    return np.eye(fit.rank) * (fit.residuals @ fit.residuals) / dof


# A rule: the scenarios that it is for, and what to replace, under rss_cli, to switch it off.
RULES = {
    "Trend and cycles": ("cycles trend", {"method.patterns.detection.detected": lambda *_: ()}),
    "Unnamed cycles": ("unnamed", {"method.patterns.detection.MOST_CYCLES": 0}),
    "Level shifts": ("step breaks", {"method.patterns.shifts.LEAST_ROWS": np.inf}),
    "AR bias correction": (
        "panel null-walks",
        {"method.rectify.autoregression.unbiased": lambda _, ar, __: stationary(ar)},
    ),
    "Long memory": ("arma null-arma", {"stats.series.ar_fit.LONG_MEMORY": np.inf}),
    "Restricted likelihood": ("null-brief", {"method.rectify.autoregression.MOST_SHORT_ROWS": 0}),
    "Two-sided test": ("mild", {"method.concentrate.outliers.TWO_SIDED": (np.inf, np.inf)}),
    "Shocks told from readings": (
        "slash",
        {"method.concentrate.outliers._shock_runs": lambda rows, *_: rows & False},
    ),
    "Local scales": ("hetero", {"method.concentrate.outliers.local_scales": nothing}),
    "Spikes in slow columns": ("walks-cells", {"method.concentrate.leverage.SPIKE": np.inf}),
    "Second states": ("states", {"method.concentrate.states.found": nothing}),
    "Scales of series": ("scales", {"method.rectify.panel.series_scales": nothing}),
    "Shared shocks": ("shocks", {"method.rectify.panel.shared_variance": lambda *_: 0.0}),
    "Test within dates": ("shocks", {"method.select.confirm.OWN_VARIATION": np.inf}),
    "Pseudo-observations": ("slash", {"stats.robust.bounded._width": nothing}),
    "HC3": ("null-hetero", {"stats.linear.wald.sandwich": classical}),
    "Blocks of time": ("null-citywide", {"method.design.Design.clusters": lambda *_: []}),
    "Discounted start of the shape search": ("spread", {"stats.search.bundles.DISCOUNT": 1.0}),
    "Rival shapes": ("curved-proxy", {"stats.search.bundles.RIVALRY": 1.0}),
    "Splits": ("ar1 null slash wide", {"method.select.stage.THRESHOLD_RANGE": (0.0, 0.0)}),
}


def switched_off(rule):
    stack = ExitStack()
    for name, value in RULES[rule][1].items() if rule else ():
        stack.enter_context(patch(f"rss_cli.{name}", value))
    return stack


def right(rule, name, seed):
    case = make(name, seed)
    with switched_off(rule):
        return set(rss_cli.select(case.frame, "y", **case.options).selected) == case.truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="*", help="by default all")
    parser.add_argument("--runs", type=int, default=100)
    args, known = parser.parse_args(), {}
    print("| Rule | Scenario | With | Without |\n|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for rule in args.rules or RULES:
            for name in RULES[rule][0].split():
                for off in (None, rule):
                    if (off, name) not in known:
                        runs = pool.map(partial(right, off, name), range(args.runs), chunksize=5)
                        known[off, name] = 100 * np.mean(list(runs))
                rates = f"{known[None, name]:.0f} | {known[rule, name]:.0f}"
                print(f"| {rule} | `{name}` | {rates} |", flush=True)


if __name__ == "__main__":
    main()
