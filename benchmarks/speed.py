"""Time `rss` against R, whole process, in one run: speed.py [PART ...] [--seed N]."""

import argparse
import compileall
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import inputs
import peers
import search

import rss_cli

RSS = Path(sys.executable).with_name("rss")
TARGETS = {"daily": 2, "forty": 6, "hourly": 8, "million": 20}
BATCH = 100
REPEATS, ENOUGH_SECONDS = 5, 15  # a command is repeated until either is reached
RACE = ("rss, s", "MB", "Right", "R, s", "MB", "Right", "Ratio")
# A child inherits its parent's peak memory, so a small process starts and measures each command.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stderr=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
_READ = """
import sys, pyarrow.csv as csv
csv.read_csv(sys.argv[1], csv.ReadOptions(block_size=1 << 30))
"""


@dataclass(frozen=True)
class Run:
    seconds: float  # the median
    megabytes: float  # the peak
    lines: list[str]


def timed(*command):
    times, peak = [], 0
    while len(times) < REPEATS and sum(times) < ENOUGH_SECONDS:
        words = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
        done = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True)
        *lines, last = done.stdout.splitlines()
        seconds, size = map(float, last.split())
        times.append(seconds)
        peak = max(peak, size * (1 if sys.platform == "darwin" else 1024) / 1e6)
    return Run(statistics.median(times), peak, lines)


def select(path):
    return timed(RSS, "select", path, "--format", "names")


def rival(peer, path, *options):
    """None where R or one of its packages is missing."""
    return timed(*peers.command(peer, path), *options) if peers.installed(peer) else None


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def verdict(found, truth):
    """Whether the selection is the true model, or how it differs."""
    extra, missed = len({*found} - {*truth}), len({*truth} - {*found})
    return f"{extra} false, {missed} missed" if extra or missed else "yes"


def race(ours, theirs, truth):
    """The cells of RACE."""
    cells = [
        f"{run.seconds:.2f} | {run.megabytes:.0f} | {verdict(run.lines, truth)}"
        if run
        else "- | - | -"
        for run in (ours, theirs)
    ]
    return [*cells, f"{theirs.seconds / ours.seconds:.1f}x" if theirs else "-"]


def sizes(folder, seed):
    heading("Input", *RACE, "Target")
    for name, target in TARGETS.items():
        truth = inputs.write(path := folder / f"{name}.csv", name, seed)
        cells = race(select(path), rival("baseline", path), truth)
        row("{}, {:,} x {}".format(name, *inputs.SHAPES[name]), *cells, f"{target}x")


def station(folder, path):
    """A real hourly record: as it comes, and with only what the baseline looks for."""
    inputs.write_station(data := folder / "station.csv", path)
    theirs = rival("baseline", data)
    heading("Options", "rss, s", "MB", "R, s", "Ratio", "Target")
    for options in ([], ["--shapes", "none", "--family", "normal", "--adjust", "none"]):
        ours = timed(RSS, "select", data, "--format", "names", *options)
        cells = (
            f"{theirs.seconds:.2f} | {theirs.seconds / ours.seconds:.1f}x" if theirs else "- | -"
        )
        name, target = (f"`{' '.join(options)}`", "") if options else ("Default", "2.5x")
        row(name, f"{ours.seconds:.2f} | {ours.megabytes:.0f}", cells, target)


def shapes(folder, seed):
    """Late effects beside gets, and curved ones beside mgcv: as it comes, and at its fastest."""
    jobs = [("late", "gets"), ("curved", "mgcv"), ("curved", "mgcv", "discrete")]
    jobs = [job for job in jobs if peers.installed(job[1])]
    heading("Input", "Peer", *RACE, "Target")
    for (trait, peer, *options), rows in product(jobs, (3_000, 100_000)):
        truth = inputs.write_shaped(path := folder / "data.csv", trait, rows, seed)
        cells = race(select(path), rival(peer, path, *options), truth)
        row(f"{trait}, {rows:,} x 10", ", ".join([peer, *options]), *cells, "5x")


def factors(folder, seed):
    truth = inputs.write_factors(path := folder / "factors.csv", seed)
    inputs.write(small := folder / "daily.csv", "daily", seed)
    ours, daily = select(path), select(small)
    heading("Input", "rss, s", "MB", "Right", "daily, s", "Multiple", "Limit")
    row("5,000 rows, five factors of 200 levels", *multiple(ours, daily, truth))


def multiple(ours, unit, truth):
    return [
        f"{ours.seconds:.2f} | {ours.megabytes:.0f} | {verdict(ours.lines, truth)}",
        f"{unit.seconds:.2f} | {ours.seconds / unit.seconds:.1f}x | 5x",
    ]


def batch(folder, seed):
    paths = [folder / f"station{number}.csv" for number in range(BATCH)]
    truths = [inputs.write(path, "daily", seed + i) for i, path in enumerate(paths)]
    ours, theirs = timed(RSS, "select", *paths, "--format", "json"), rival("baseline", paths[0])
    found = [json.loads(line)["selected"] for line in ours.lines]
    right = sum(names == truth for names, truth in zip(found, truths, strict=True))
    heading("Batch", "rss, s", "Right", f"{BATCH} R runs, s", "Ratio", "Target")
    total = theirs and BATCH * theirs.seconds
    cells = f"{total:.0f} | {total / ours.seconds:.0f}x" if theirs else "- | -"
    row(f"{BATCH} daily files", f"{ours.seconds:.2f}", right, cells, "20x")


def wide(folder, seed):
    truth = inputs.write(path := folder / "wide.csv", "wide", seed)
    ours, reading = select(path), timed(sys.executable, "-c", _READ, path)
    heading("Input", "rss, s", "MB", "Right", "pyarrow's read, s", "Multiple", "Limit")
    row("wide, {:,} x {:,}".format(*inputs.SHAPES["wide"]), *multiple(ours, reading, truth))


def commands(folder, seed):
    """Everything else that users do, small and large."""
    jobs = {
        "`select`": "rss select data.csv",
        "`select`, agency export": "rss select export.csv",
        "`select`, Parquet": "rss select data.parquet",
        "`select -o`": "rss select data.csv -o result.parquet",
        "Three stages, files": "rss rectify data.csv -o a.parquet && "
        "rss concentrate a.parquet -o b.parquet && rss select b.parquet",
        "Three stages, pipe": "rss rectify data.csv -o - | rss concentrate - -o - | rss select -",
        "`diagnose-dw`": "rss diagnose-dw data.csv",
        "`stepwise`": "rss stepwise data.csv",
        "`report`, table": "rss report result.parquet",
        "`report`, HTML": "rss report result.parquet -o report.html",
        "`predict`": "rss predict result.parquet data.csv",
        "`explain`": "rss explain result.parquet",
        "`diff`": "rss diff result.parquet result.parquet",
        "`compare`": "rss compare data.csv",
        "`rss_cli.select`": "python -c \"import rss_cli as r; r.select('data.csv')\"",
    }
    names = ("daily", "hourly")
    for name in names:
        (folder / name).mkdir()
        inputs.write(folder / name / "data.csv", name, seed)
        inputs.write_export(folder / name / "export.csv", name, seed)
        inputs.simulate(name, seed)[0].to_parquet(folder / name / "data.parquet")
    heading("Job", *(f"{name}, s" for name in names))
    for label, line in jobs.items():
        script = f'PATH="$1:$PATH"; cd "$2"; ({line}) > /dev/null'
        runs = [timed("sh", "-c", script, "sh", RSS.parent, folder / name) for name in names]
        row(label, *(f"{run.seconds:.2f}" for run in runs))


def exact(_folder, seed):
    print(f"\n{search.report(seed)}")


def main():
    parts = {part.__name__: part for part in (sizes, shapes, factors, batch, wide, exact, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--station", type=Path, help="a Beijing station's hourly CSV, to time too")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    compileall.compile_dir(Path(rss_cli.__file__).parent, quiet=1)
    for name in args.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), args.seed)
    if args.station:
        with tempfile.TemporaryDirectory() as folder:
            station(Path(folder), args.station)


if __name__ == "__main__":
    main()
