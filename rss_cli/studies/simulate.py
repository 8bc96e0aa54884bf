"""The paper's simulation study."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rss_cli.batch.executor import Workers, parallel_map
from rss_cli.method.shapes.columns import Straight
from rss_cli.prepare.training import prepare
from rss_cli.progress import SILENT, Progress
from rss_cli.read.source import Source
from rss_cli.settings import Settings
from rss_cli.studies import contest
from rss_cli.studies.contest import HeldOut, Run, Standing
from rss_cli.studies.scenarios import COEFFICIENTS, NAMES, TRUTH, draw, draw_test, resolve


@dataclass(frozen=True)
class Simulation:
    runs: int
    seed: int
    truth: tuple[str, ...]
    true_model_rmse: float  # the true coefficients on the same test rows: a floor for every method
    tables: dict[str, tuple[Standing, ...]]  # by scenario
    notes: tuple[str, ...] = ()


def simulate(
    *,
    scenarios: Sequence[str] = (),
    runs: int = 500,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = SILENT,
) -> Simulation:
    """Run the seven methods on `runs` data sets of each scenario, by default all three."""
    names, settings = resolve(scenarios), Settings(seed=seed)
    contest.check_runs(runs)
    replicate, workers = partial(_replicate, names, settings), Workers(jobs, scheduler)
    done = list(parallel_map(replicate, range(runs), workers, progress, "Simulating", runs))
    tables, notes = {}, []
    for name in names:
        found = [by_scenario[name] for by_scenario, _ in done]
        tables[name] = contest.standings(found, NAMES, TRUTH)
        notes += [f"{name}: {note}" for note in contest.failure_notes(found)]
    floor = float(np.mean([rmse for _, rmse in done]))
    return Simulation(runs, seed, TRUTH, floor, tables, tuple(notes))


def _replicate(names: Sequence[str], settings: Settings, run: int) -> tuple[dict[str, Run], float]:
    fresh, found = draw_test(settings.seed, run), {}
    for name in names:
        training = prepare(Source(name, "", draw(name, settings.seed, run).table()), settings)
        tick = training.tick[-1] + 1 + np.arange(len(fresh.y))
        rows = Straight(training.layout.variables, fresh.x, tick, np.zeros_like(tick), None)
        test = HeldOut(rows, fresh.y, np.arange(len(tick)))
        found[name] = contest.run_methods(training, test, settings)
    return found, contest.scores(fresh.y - fresh.x @ COEFFICIENTS)[1]
