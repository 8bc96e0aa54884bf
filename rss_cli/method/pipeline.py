"""Run the stages that an input has not had. A method is a set of choices for them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from rss_cli.errors import DataError
from rss_cli.method import holes
from rss_cli.method.concentrate.stage import concentrate
from rss_cli.method.design import Design
from rss_cli.method.doubts import doubts
from rss_cli.method.effects.sizes import described
from rss_cli.method.effects.training import Training
from rss_cli.method.job import Analysis, Input
from rss_cli.method.recipe import RECIPES
from rss_cli.method.rectify import diagnose as tests
from rss_cli.method.rectify import family_choice
from rss_cli.method.rectify.stage import rectify
from rss_cli.method.rectify.working import first_fit
from rss_cli.method.results import KEPT, Diagnosis, Result, Rows
from rss_cli.method.select.stage import select
from rss_cli.prepare.dataset import Dataset
from rss_cli.prepare.training import prepare
from rss_cli.progress import SILENT, Progress
from rss_cli.read.names import listing
from rss_cli.settings import STAGES, STEPS, Settings, Stage, flag

Until = Literal["prepare", Stage]
LEAST_ROWS, LEAST_ROWS_SINGLE = RECIPES["robust"].least_rows, RECIPES["single"].least_rows


def analyse(
    given: Input,
    until: Until,
    progress: Progress = SILENT,
    on_stage: Callable[[Analysis], None] | None = None,
) -> Analysis:
    """Keep the saved stages that the settings leave valid, and run the rest up to `until`."""
    source, (dataset, filled) = given.source, _prepared(given, until)
    result = replace(_start(dataset, given.settings), filled=filled)
    rows = result.rows
    if source.numbers is not None:
        rows = replace(rows, source_row=source.numbers[rows.source_row - 1])
    notes = dataset.all_notes(source) + given.notes
    if filled:
        notes += (
            f"Holes in {listing(filled)}, which showed no effect, were filled and cost no rows.",
        )
    result = replace(
        result, input=source.name, by=given.by, digest=source.digest, rows=rows, input_notes=notes
    )
    if given.saved:
        result = _resumed(result, given.saved, until)

    def finished(result: Result) -> None:
        if on_stage:
            on_stage(Analysis(source, dataset, result))

    return Analysis(source, dataset, _advance(dataset, result, until, progress, finished))


def _prepared(given: Input, until: Until) -> tuple[Dataset, tuple[str, ...]]:
    """The dataset, and the idle columns whose holes were filled."""
    source, settings, saved = given.source, given.settings, given.saved
    if (
        saved
        and saved.rectification
        and set(settings.changes(saved.settings).values()) <= {"select"}
    ):
        return prepare(source, settings, fill=saved.filled), saved.filled
    if until == "prepare" or not RECIPES[settings.method].iterates:
        return prepare(source, settings), ()
    return holes.prepared(source, settings, run_stages)


def run_stages(
    dataset: Dataset,
    settings: Settings,
    until: Until = "select",
    progress: Progress = SILENT,
    saved: Result | None = None,
) -> Result:
    """The same for a dataset in memory. `saved` is an earlier result on the same dataset."""
    result = _start(dataset, settings)
    result = _resumed(result, saved, until) if saved else result
    return _advance(dataset, result, until, progress, lambda _: None)


def diagnose(given: Input) -> Diagnosis:
    """Test the data as given; for a rectified artifact, before and after."""
    rectified = given.saved is not None and given.saved.rectification is not None
    analysis = analyse(given, "rectify" if rectified else "prepare")
    result, design = analysis.result, Design(analysis.dataset)
    if not design.ordered:
        raise DataError(
            "--time none declares the rows unordered: there is no autocorrelation to test."
        )
    if result.rectification:
        before, after = result.rectification.before, result.rectification.after
    else:
        _require_rows(design, LEAST_ROWS_SINGLE + 2, "The Durbin-Watson test")
        y = analysis.dataset.y
        before, after = (
            first_fit(design.with_response(family_choice.plain(y), y, design.weights))[1],
            None,
        )
    if before is None:
        raise DataError(
            "There are no errors to test: the response is an exact fit of other columns "
            "(leave those out with --exclude), or hardly any rows are neighbours in time."
        )
    return Diagnosis(
        result, before, after, tests.found(after or before), tests.verdict(before, after)
    )


def _start(dataset: Dataset, settings: Settings) -> Result:
    n, used = len(dataset.y), np.flatnonzero(dataset.position >= 0)
    first = np.empty(n, dtype=np.int64)
    first[dataset.position[used[::-1]]] = used[::-1]
    counts = np.bincount(dataset.omission[dataset.position < 0], minlength=len(dataset.omissions))
    unknown = np.full(n, np.nan)
    rows = Rows(
        source_row=first + 1,
        tick=dataset.tick,
        group=dataset.group,
        clock=dataset.clock,
        response=dataset.y,
        error=unknown,
        residual=unknown,
        distance=unknown,
        verdict=np.full(n, KEPT),
        weight=dataset.weights,
    )
    return Result(
        input="",
        by=None,
        digest="",
        settings=settings,
        layout=dataset.layout,
        stage="prepare",
        rows_read=len(dataset.position),
        omitted={
            why: int(count) for why, count in zip(dataset.omissions, counts, strict=True) if count
        },
        rows=rows,
        input_notes=dataset.notes,
    )


def _resumed(fresh: Result, saved: Result, until: Until) -> Result:
    """The saved stages, as far as they are wanted and the settings leave them valid."""
    if fresh.settings.target == saved.settings.target and fresh.target == saved.target:
        fresh = replace(fresh, layout=replace(fresh.layout, target_source="artifact"))
    changes = fresh.settings.changes(saved.settings)
    same_data = replace(fresh.layout, target_source="artifact") == replace(
        saved.layout, target_source="artifact"
    ) and all(
        np.array_equal(getattr(fresh.rows, name), getattr(saved.rows, name))
        for name in ("source_row", "tick", "group", "response")
    )
    # Other words for the same columns change nothing, but filling and averaging change values.
    invalidating = [
        flag(name)
        for name, step in changes.items()
        if step == "rectify"
        or name in ("missing", "sum", "coverage")
        or (step == "prepare" and not same_data)
    ]
    if invalidating or not same_data:
        if saved.rectification is None:
            return fresh
        cause = (
            f"{', '.join(invalidating)} changed"
            if invalidating
            else "The data is now prepared differently"
        )
        note = f"{cause}, so the artifact's stages were redone from its original columns."
        return replace(fresh, input_notes=(*fresh.input_notes, note))
    stage = min(saved.stage, until, "concentrate", key=STEPS.index)
    if stage == "prepare" or (stage == "rectify" and saved.concentration):
        return fresh  # the second stage overwrote the first one's rows
    return replace(
        fresh,
        stage=stage,
        rows=replace(saved.rows, fitted=None),
        rectification=saved.rectification,
        concentration=saved.concentration,
        warnings=saved.warnings,
    )


def _advance(
    dataset: Dataset,
    result: Result,
    until: Until,
    progress: Progress,
    finished: Callable[[Result], None],
) -> Result:
    done, last = STEPS.index(result.stage), STEPS.index(until)
    stages = [stage for stage in STAGES if done < STEPS.index(stage) <= last]
    if not stages:
        return result
    plain, settings = Design(dataset), result.settings
    design = plain.as_in(result)
    _require_rows(design, result.recipe.least_rows, f"--method {settings.method}")
    cleaning = result.recipe.cleans
    if not (cleaning and design.ordered) and (settings.ar_order or settings.adjust):
        reason = "--time none" if cleaning else f"--method {settings.method}"
        note = f"{reason} skips rectifying, so --ar-order and --adjust have no effect."
        result = replace(result, input_notes=(*result.input_notes, note))
    if not result.recipe.iterates and (
        (settings.shapes and settings.shape_words) or settings.family not in ("auto", "normal")
    ):
        note = f"--method {settings.method} is straight, so --shapes and --family have no effect."
        result = replace(result, input_notes=(*result.input_notes, note))
    for stage in stages:
        if stage == "rectify" and cleaning:
            result = rectify(plain, result, progress)
            design = plain.as_in(result)
        elif stage == "concentrate" and cleaning:
            result = concentrate(design, result)
        elif stage == "select":
            result = described(Training.at_hand(design, select(design, result, progress)))
        result = replace(result, stage=stage, warnings=tuple(doubts(design, result)))
        finished(result)
    return result


def _require_rows(design: Design, spare: int, what: str) -> None:
    forced = len(design.terms_of(design.forced))
    needed = max(spare + design.groups - 1, design.groups + forced + spare // 2 - 1)
    if forced > LEAST_ROWS_SINGLE and spare == LEAST_ROWS:
        needed = max(needed, design.groups + 3 * forced)
    if design.n < needed:
        remedy = " `rss stepwise` and `--method single` need fewer." if spare == LEAST_ROWS else ""
        cause = f" {design.dataset.thinned}".rstrip()
        raise DataError(
            f"Too few rows: {what} needs at least {needed:,} complete rows here, and there "
            f"{'is' if design.n == 1 else 'are'} {design.n:,}.{cause}{remedy}"
        )
