"""Stepwise regression on an input: as given, or cleaned by the first two stages."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.errors import DataError
from rss_cli.method.design import Design
from rss_cli.method.doubts import doubts
from rss_cli.method.job import Input
from rss_cli.method.pipeline import analyse
from rss_cli.method.recipe import RECIPES
from rss_cli.method.results import Result
from rss_cli.method.select.clean import clean
from rss_cli.prepare.dataset import Dataset
from rss_cli.progress import SILENT, Progress
from rss_cli.read.names import listing
from rss_cli.settings import Settings
from rss_cli.settings.stepwise import Stepping
from rss_cli.stats.linear.least_squares import least_squares
from rss_cli.stats.search.criteria import HIGH_DIMENSIONAL
from rss_cli.stats.search.moves import Move, Regression
from rss_cli.stats.search.stepwise import Path, Plan, Stop

# Up to this many terms, tests are the default however few the rows, if the full model fits.
_FEW_TERMS = 20


@dataclass(frozen=True)
class Step:
    name: str
    action: Literal["add", "remove"]
    f: float  # infinite when only the larger model is an exact fit
    df: tuple[int, int]
    p_value: float
    criterion: float  # of the model after the step


@dataclass(frozen=True)
class Stepwise:
    result: Result  # the stages that came first, and every note
    plan: Plan
    start: float  # the criterion before the first step
    steps: tuple[Step, ...]
    stop: Stop
    refused: Step | None  # the best step that was not taken, where that is why it stopped
    explored: int  # the length of a greedy path before it was cut
    selected: tuple[str, ...]  # in file order, forced variables included
    coefficients: dict[str, float]  # by term, in original units
    intercept: float  # with groups, the mean of their levels
    r_squared: float

    @property
    def notes(self) -> tuple[str, ...]:
        return self.result.notes


def stepwise(given: Input, stepping: Stepping, progress: Progress = SILENT) -> Stepwise:
    dataset, result, notes = _analyse(given, stepping.robust, progress)
    variables = dataset.layout.variables
    forced = np.array([variable.forced for variable in variables], dtype=bool)
    cleaned = clean(dataset, result)
    rows, terms = len(cleaned.z), len(dataset.owner)
    regression = Regression(cleaned.z, dataset.owner, forced, cleaned.dof)
    if cleaned.dof <= max(regression.rank, 1):
        raise DataError(f"Too few rows: {rows:,} complete rows leave nothing to test a step with.")
    plan = _plan(stepping, rows, terms, cleaned.dof, notes)
    path = Path(regression, plan, rows, lambda done: progress("Stepping", done, 0))

    def step(move: Move) -> Step:
        figures = move.f, move.df, move.p_value, path.criterion(move)
        return Step(variables[move.variable].name, "add" if move.adds else "remove", *figures)

    names = [term for variable in variables for term in variable.terms]
    columns = np.flatnonzero(regression.model[dataset.owner])
    slopes = regression.coefficients
    if plan.rule != "stagewise":
        slopes[columns], caveats = _refit(cleaned.z, columns, names)
        notes += caveats
    if redundant := [variables[move.variable].name for move in path.moves if not move.df[0]]:
        notes.append(f"To working precision, other columns determine {listing(redundant)}.")
    return Stepwise(
        result=replace(result, input_notes=(*result.input_notes, *notes)),
        plan=plan,
        start=path.start,
        steps=tuple(map(step, path.moves)),
        stop=path.stop,
        refused=step(path.refused) if path.refused else None,
        explored=path.explored,
        selected=tuple(variables[index].name for index in np.flatnonzero(regression.model)),
        coefficients={names[column]: float(slopes[column]) for column in columns},
        intercept=_intercept(dataset, result, slopes),
        r_squared=1 - regression.rss,
    )


def _plan(stepping: Stepping, rows: int, terms: int, dof: int, notes: list[str]) -> Plan:
    """The options, with those left open settled by the shape of the data."""
    direction, rule, max_size = stepping.direction, stepping.rule, stepping.max_size
    alpha, alpha_remove = stepping.alpha, stepping.alpha_remove
    criterion = None if stepping.criterion == "auto" else stepping.criterion
    if direction == "backward" and terms >= dof:
        raise DataError(
            f"Backward elimination starts from all {terms:,} terms, which {rows:,} rows cannot "
            "fit. Use --direction forward."
        )
    wide = terms >= dof or terms > max(dof / 2, _FEW_TERMS)
    if wide and direction != "backward" and not (criterion or alpha or alpha_remove):
        criterion = "hdbic"
        notes.append(
            f"{terms:,} terms are too many for {rows:,} rows: a 5% test would keep admitting "
            "noise, so HDBIC decides. --alpha gives the tests."
        )
    if criterion:
        greedy = criterion in HIGH_DIMENSIONAL and direction == "forward"
        return Plan(direction, rule or ("oga" if greedy else "f"), criterion, max_size=max_size)
    alpha = alpha or min(Settings.alpha, alpha_remove or 1)
    return Plan(direction, rule or "f", "bic", alpha, alpha_remove or alpha, max_size)


def _analyse(given: Input, robust: bool, progress: Progress) -> tuple[Dataset, Result, list[str]]:
    if robust and not RECIPES[given.settings.method].cleans:
        given = replace(given, settings=replace(given.settings, method="robust"))
    found = given.saved and given.saved.rectification
    if not found or found.shapes or found.family.name != "normal":  # steps are of straight terms
        given = replace(given, settings=replace(given.settings, shapes=("none",), family="normal"))
    cleaning = robust or (given.saved is not None and given.saved.rectification is not None)
    analysis = analyse(given, "concentrate" if cleaning else "prepare", progress)
    idle = not cleaning and (given.settings.ar_order or given.settings.adjust)
    notes = ["--ar-order and --adjust have no effect without --robust."] if idle else []
    result = analysis.result
    if not cleaning:  # no stage has looked for them
        result = replace(result, warnings=tuple(doubts(Design(analysis.dataset), result)))
    return analysis.dataset, result, notes


def _refit(z: Floats, columns: Ints, names: list[str]) -> tuple[Floats, list[str]]:
    """The least-squares coefficients, and any reason to doubt them."""
    fit, notes = least_squares(z[:, columns], z[:, -1]), []
    if aliased := [names[column] for column in columns[fit.aliased]]:
        notes.append(f"Earlier terms determine {listing(aliased)}; the coefficient is set to 0.")
    if fit.ill_conditioned:
        notes.append(
            f"The model is ill-conditioned (condition number {fit.condition:.1e}): its terms are "
            "so nearly dependent that the coefficients may have few correct digits."
        )
    return fit.coefficients, notes


def _intercept(dataset: Dataset, result: Result, slopes: Floats) -> float:
    """The mean of what the terms leave of the kept rows, averaged over the groups."""
    kept = result.rows.kept
    sums = np.bincount(dataset.group[kept], (dataset.y - dataset.x @ slopes)[kept])
    counts = np.bincount(dataset.group[kept])
    return float(np.mean(sums[counts > 0] / counts[counts > 0]))
