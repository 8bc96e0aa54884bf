"""The paper's air-quality study, on any file: repeated 70/30 splits and seven methods."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from rss_cli.arrays import Bools, Ints
from rss_cli.batch.executor import Workers, parallel_map
from rss_cli.errors import DataError, UsageError
from rss_cli.method.job import Input
from rss_cli.method.shapes.columns import Straight
from rss_cli.prepare.dataset import Layout
from rss_cli.prepare.new_rows import encode
from rss_cli.prepare.training import prepare
from rss_cli.progress import SILENT, Progress
from rss_cli.read.source import Source
from rss_cli.settings import Settings
from rss_cli.studies import contest
from rss_cli.studies.contest import Attempt, HeldOut, Run, Standing

Split = Literal["blocks", "random"]

BLOCKS, TEST_BLOCKS = 10, 3
MOST_RUNS, FEWEST_RUNS = 50, 5  # by default
CELLS = 5_000_000  # rows times terms times runs that the default number of runs aims at


@dataclass(frozen=True)
class Comparison:
    input: str
    by: dict[str, str] | None
    layout: Layout
    rows_read: int
    rows_used: int
    runs: int
    split: Split
    seed: int
    methods: tuple[Standing, ...]
    notes: tuple[str, ...] = ()

    @property
    def target(self) -> str:
        return self.layout.response.name


def compare(
    given: Input,
    *,
    runs: int | None = None,
    split: Split = "blocks",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> Comparison:
    """Rank the methods by their error on rows that had no part in cleaning or selection."""
    if split not in ("blocks", "random"):
        raise UsageError("--split is one of blocks, random.")
    source, whole = given.source, prepare(given.source, given.settings)
    if runs is None:
        runs = min(max(CELLS // max(whole.x.size, 1), FEWEST_RUNS), MOST_RUNS)
    contest.check_runs(runs)
    layout, tick, position = whole.layout, whole.tick, whole.position
    notes = whole.all_notes(source)
    del whole  # every run prepares its own rows
    split = "random" if layout.time.kind == "none" else split
    settings = replace(given.settings, target=layout.response.source, top=0)
    masks = (
        np.append(held_out(tick, split, settings.seed, run), False)[position] for run in range(runs)
    )
    job, workers = partial(run_once, source, settings), Workers(jobs, scheduler)
    done = list(parallel_map(job, masks, workers, progress, "Comparing", runs))
    return Comparison(
        input=source.name,
        by=given.by,
        layout=layout,
        rows_read=len(position),
        rows_used=len(tick),
        runs=runs,
        split=split,
        seed=settings.seed,
        methods=contest.standings(done, [variable.name for variable in layout.variables]),
        notes=(*notes, *given.notes, *contest.failure_notes(done)),
    )


def held_out(tick: Ints, split: Split, seed: int, run: int) -> Bools:
    """A run's test rows: any 30%, or three of ten blocks of time that start at a random row.

    Series share their blocks, so a test period is unseen in all of them.
    """
    rng, n = np.random.default_rng([seed, run]), len(tick)
    if split == "random":
        return rng.permutation(n) < n * TEST_BLOCKS / BLOCKS
    rank = np.searchsorted(np.sort(tick), tick)
    block = (rank + rng.integers(n)) % n * BLOCKS // n
    return rng.permutation(BLOCKS)[block] < TEST_BLOCKS


def run_once(source: Source, settings: Settings, hidden: Bools) -> Run:
    """Train without the `hidden` source rows, from preparation onwards, and test on them."""
    try:
        training = prepare(source, settings, hidden)
        test = _test_rows(source, training.layout, settings, hidden)
    except DataError as error:
        return dict.fromkeys(contest.METHODS, Attempt(failure=str(error)))
    return contest.run_methods(training, test, settings)


def _test_rows(source: Source, layout: Layout, settings: Settings, hidden: Bools) -> HeldOut:
    """The hidden rows that any selection could predict, so that all methods face the same ones."""
    every = encode(source, layout, settings, earlier=source, same_rows=True)
    rows = np.unique(every.position[hidden])
    rows = rows[rows >= 0]
    seen = every.group[rows] < layout.series
    rows = rows[seen & np.isfinite(every.y[rows]) & np.isfinite(every.x[rows]).all(axis=1)]
    if not len(rows):
        raise DataError(
            "No test row could be predicted from the training rows. Try --split random."
        )
    encoded = Straight(layout.variables, every.x, every.tick, every.group, every.clock)
    return HeldOut(encoded, every.y, rows)
