"""Seven methods fitted to the same training rows and scored on the same test rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.errors import DataError, UsageError
from rss_cli.limits import MAX_RUNS
from rss_cli.method.pipeline import run_stages
from rss_cli.method.results import Result
from rss_cli.method.shapes.columns import Straight
from rss_cli.method.units import expected
from rss_cli.prediction.fitted import finished, means, regressors
from rss_cli.prepare.dataset import Dataset
from rss_cli.settings import Criterion, Method, Settings

# The paper's six, then our default.
METHODS: dict[str, tuple[Method, Criterion]] = {
    "single-aic": ("single", "aic"),
    "single-bic": ("single", "bic"),
    "multisplit-aic": ("multisplit", "aic"),
    "multisplit-bic": ("multisplit", "bic"),
    "paper-aic": ("paper", "aic"),
    "paper-bic": ("paper", "bic"),
    "robust": ("robust", "auto"),
}


@dataclass(frozen=True)
class HeldOut:
    """Rows encoded as the training rows are. The others among them supply earlier values."""

    rows: Straight
    y: Floats
    tested: Ints  # complete rows that the training did not see


@dataclass(frozen=True)
class Attempt:
    """What one method did in one run."""

    selected: tuple[str, ...] = ()
    median_error: float = np.nan
    rmse: float = np.nan
    failure: str | None = None


@dataclass(frozen=True)
class Standing:
    """One method over all runs. Figures are means over runs, and NaN if it failed in every one."""

    method: str
    rank: int | None  # by `median_error`
    runs: int  # that it completed
    failures: int
    median_error: float  # median absolute test error
    rmse: float
    mean_size: float
    frequencies: dict[str, float]  # the share of its runs that selected each variable
    exact: float | None = None  # the share that selected the true variables, where they are known


Run = dict[str, Attempt]


def check_runs(runs: int) -> None:
    if not 1 <= runs <= MAX_RUNS:
        raise UsageError(f"--runs must be from 1 to {MAX_RUNS:,}, not {runs}.")


def run_methods(training: Dataset, test: HeldOut, settings: Settings) -> Run:
    """A method's second criterion reuses the rectifying and concentrating of its first."""
    run: Run = {}
    latest: dict[Method, Result] = {}
    for name, (method, criterion) in METHODS.items():
        chosen = replace(settings, method=method, criterion=criterion)
        try:
            result = latest[method] = run_stages(training, chosen, saved=latest.get(method))
        except (DataError, np.linalg.LinAlgError) as error:
            run[name] = Attempt(failure=str(error))
            continue
        selected = np.array([each.selected for each in finished(result).variables], dtype=bool)
        variables = list(compress(test.rows.variables, selected))
        rows = replace(test.rows, variables=variables, x=test.rows.x[:, selected[training.owner]])
        fitted = means(result, regressors(result, rows), rows.group)
        errors = (test.y - expected(result, fitted))[test.tested]
        run[name] = Attempt(result.selected, *scores(errors))
    return run


def scores(errors: Floats) -> tuple[float, float]:
    """The median absolute error and the RMSE."""
    sizes = np.abs(errors)
    largest = sizes.max() or 1
    return float(np.median(sizes)), float(largest * np.sqrt(np.mean(np.square(sizes / largest))))


def standings(
    runs: Sequence[Run], variables: Sequence[str], truth: Sequence[str] | None = None
) -> tuple[Standing, ...]:
    """Errors are averaged over the runs that all working methods completed, if there are any."""
    working = [name for name in METHODS if any(run[name].failure is None for run in runs)]
    if not working:
        raise DataError(f"Every method failed in every run. {runs[0]['single-bic'].failure}")
    shared = [run for run in runs if all(run[name].failure is None for name in working)] or runs
    found = []
    for name in METHODS:
        done = [run[name].selected for run in runs if run[name].failure is None]
        scored = [run[name] for run in shared if run[name].failure is None]
        votes = Counter(variable for selected in done for variable in selected)
        found.append(
            Standing(
                method=name,
                rank=None,
                runs=len(done),
                failures=len(runs) - len(done),
                median_error=_mean([attempt.median_error for attempt in scored]),
                rmse=_mean([attempt.rmse for attempt in scored]),
                mean_size=_mean([len(selected) for selected in done]),
                frequencies={each: votes[each] / (len(done) or np.nan) for each in variables},
                exact=None if truth is None else _mean([set(s) == set(truth) for s in done]),
            )
        )
    return tuple(
        replace(each, rank=1 + sum(other.median_error < each.median_error for other in found))
        if each.runs
        else each
        for each in found
    )


def failure_notes(runs: Sequence[Run]) -> Iterator[str]:
    """One note for all the methods that failed equally often, and first for the same reason."""
    alike: dict[tuple[int, str], list[str]] = {}
    for name in METHODS:
        if failures := [why for run in runs if (why := run[name].failure) is not None]:
            alike.setdefault((len(failures), failures[0]), []).append(name)
    for (times, why), names in alike.items():
        yield f"{', '.join(names)} failed in {times:,} of {len(runs):,} runs. {why}"


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values)) if values else np.nan
