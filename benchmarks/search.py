"""The exact search against R's lmSubsets::lmSelect_fit, on simulated data.

Each case is 50 random halves of 1,000 rows, with five effects of 0.3 and neighbouring
columns correlated. Both sides start from the rows, and each gets its best of a few runs.
"""

import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from threadpoolctl import threadpool_limits

from rss_cli.stats.search.criteria import penalties
from rss_cli.stats.search.subsets import best_subsets

ROWS, HALVES, REPEATS = 500, 50, 3
# Candidates, correlation of neighbours, criterion.
CASES = [
    (10, 0.5, "bic"),
    (30, 0.5, "bic"),
    (40, 0.5, "bic"),
    (40, 0.9, "bic"),
    (40, 0.5, "aic"),
    (60, 0.5, "bic"),
]


@dataclass(frozen=True)
class Timing:
    case: str
    seconds: float
    proved: bool
    peer_seconds: float | None  # None without R and lmSubsets
    same_subsets: bool | None


def halves(width, correlation, seed):
    """(HALVES, ROWS, width + 1), response last."""
    rng = np.random.default_rng(seed)
    lag = np.abs(np.subtract.outer(np.arange(width), np.arange(width)))
    x = rng.standard_normal((2 * ROWS, width)) @ np.linalg.cholesky(correlation**lag).T
    y = 0.3 * x[:, rng.choice(width, 5, replace=False)].sum(axis=1) + rng.standard_normal(len(x))
    z = np.column_stack([x, y])
    return np.stack([z[rng.permutation(len(z))[:ROWS]] for _ in range(HALVES)])


def ours(z, criterion):
    count, rows, width = *z.shape[:2], z.shape[2] - 1
    sums = np.ones(rows) @ z
    grams = z.mT @ z - sums[:, :, None] * sums[:, None, :] / rows
    penalty = penalties(criterion, rows, width, width)[None]
    free = np.zeros(width, dtype=bool)
    return best_subsets(grams, np.full(count, rows), np.arange(width), free, penalty)


def peer(z, criterion):
    """lmSelect's time and subsets, or None where it is not installed."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "problems")
        z.transpose(0, 2, 1).tofile(path)
        script = Path(__file__).with_name("lmselect.R")
        words = [script, path, *z.shape[1:], len(z), criterion.upper(), REPEATS]
        done = subprocess.run(["Rscript", *map(str, words)], capture_output=True, text=True)
    if done.returncode == 3:
        return None
    done.check_returncode()
    seconds, *subsets = done.stdout.splitlines()
    return float(seconds), np.loadtxt(subsets).astype(bool)


def measure(seed=0):
    """A `Timing` for each case."""
    timings = []
    for width, correlation, criterion in CASES:
        z, times = halves(width, correlation, seed), []
        with threadpool_limits(1):
            for _ in range(REPEATS):
                started = time.perf_counter()
                found = ours(z, criterion)
                times.append(time.perf_counter() - started)
        seconds, subsets = peer(z, criterion) or (None, None)
        same = None if subsets is None else np.array_equal(subsets, found.chosen[:, 0])
        case = f"{width} candidates, correlation {correlation}, {criterion.upper()}"
        timings.append(Timing(case, min(times), bool(found.exact.all()), seconds, same))
    return timings


def report(seed=0):
    """The comparison as a Markdown table."""
    lines = ["| Case | rss, s | lmSelect, s | Ratio | Proved | Same subsets |", "|---" * 6 + "|"]
    ratios, answer = [], {True: "yes", False: "NO", None: "-"}
    for timing in measure(seed):
        theirs = "- | -"
        if timing.peer_seconds:
            ratios.append(timing.peer_seconds / timing.seconds)
            theirs = f"{timing.peer_seconds:.3f} | {ratios[-1]:.1f}x"
        checks = f"{answer[timing.proved]} | {answer[timing.same_subsets]}"
        lines.append(f"| {timing.case} | {timing.seconds:.3f} | {theirs} | {checks} |")
    if ratios:
        return "\n".join([*lines, "", f"Geometric mean: {geometric_mean(ratios):.1f}x."])
    return "\n".join([*lines, "", "No comparison: R with the lmSubsets package is not installed."])


if __name__ == "__main__":
    print(report())
