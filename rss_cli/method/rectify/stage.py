"""Stage 1: estimate the errors' trend, cycles and AR model, robustly."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from rss_cli.arrays import Bools, Floats
from rss_cli.method.concentrate import leverage, outliers
from rss_cli.method.design import Design
from rss_cli.method.matrix import Matrix, RowTransform
from rss_cli.method.patterns import basis, detection, recurring
from rss_cli.method.rectify import diagnose, working
from rss_cli.method.rectify.working import WorkingFit
from rss_cli.method.results import (
    EPISODE,
    LEVERAGE,
    Adjustment,
    Autocorrelation,
    Rectification,
    Result,
)
from rss_cli.progress import Progress
from rss_cli.settings import Settings
from rss_cli.stats.series.ar_fit import choose_order, corrected, fit_ar

MAX_ITERATIONS = 12
# After so many the order, and then the verdicts, are held, so that neither can flip for ever.
ORDER_ITERATIONS, VERDICT_ITERATIONS = 4, 6
MOST_ORDER = 14
MOST_ORDER_WITHIN_DAYS = 26  # reaches the same hour of the day before
ROWS_PER_LAG = 15
WORKING_DEPTH = 6  # predecessors that the working fit filters on; deeper ones hardly move it
_NO_AR: Floats = np.zeros(0)


@dataclass(frozen=True)
class _Filtered:
    """Where an estimate of the AR model ended."""

    fit: WorkingFit
    ar: Floats
    adjustments: tuple[Adjustment, ...]
    after: Autocorrelation | None
    distance: Floats
    iterations: int = 1
    converged: bool = True


def rectify(design: Design, result: Result, progress: Progress) -> Result:
    settings = result.settings
    progress("Rectifying", 0, MAX_ITERATIONS)
    first, before = working.first_fit(design)
    if result.recipe.iterates:
        end = _iterated(design, settings, first, progress)
    else:
        end = _once(design, settings, first, before)
    progress("Rectifying", MAX_ITERATIONS, MAX_ITERATIONS)
    fit = end.fit
    rectification = Rectification(
        ar=tuple(end.ar.tolist()),
        adjustments=end.adjustments,
        iterations=end.iterations,
        converged=end.converged and fit.fit.converged,
        scale=fit.fit.scale * design.y_spread,
        before=before,
        after=end.after if before else None,
        working_terms=tuple(fit.terms.tolist()),
        working_estimates=tuple(
            (fit.estimates * design.y_spread / design.spread[fit.terms]).tolist()
        ),
        notes=tuple(_notes(design, settings, end)),
    )
    rows = replace(
        result.rows,
        error=fit.errors * design.y_spread,
        residual=fit.fit.residuals / fit.fit.scale,
        distance=end.distance,
    )
    return replace(result, rectification=rectification, rows=rows)


def _once(
    design: Design, settings: Settings, fit: WorkingFit, before: Autocorrelation | None
) -> _Filtered:
    """The paper's recipe: regress each MM residual on the one before, and filter once."""
    every, ar = np.ones(design.n, dtype=bool), _NO_AR
    adjustments = detection.requested(design, settings.adjust_words)
    columns = basis.fitted_columns(design, adjustments)
    if adjustments:
        usable = ~recurring.strays(design, fit.errors)
        fit, _ = working.refit(design, fit, columns, RowTransform(), usable, every)
    if before and (settings.ar_order is not None or diagnose.found(before)):
        order = 1 if settings.ar_order is None else settings.ar_order
        ar = fit_ar(fit.errors, design.time, every, order, None, design.family.robust)
        ar = _stationary(design, ar, adjustments)
    filter_ = RowTransform(design.whitener(ar, every))
    fit, matrix = working.refit(design, fit, columns, filter_, every, every)
    after = _after(design, matrix, every, fit)
    return _Filtered(fit, ar, adjustments, after, np.full(design.n, np.nan))


class _Iteration:
    """In turn: the AR model of the errors, the verdict on each row, the fit of filtered rows."""

    def __init__(self, design: Design, settings: Settings, fit: WorkingFit) -> None:
        self.design, self.settings, self.fit = design, settings, fit
        self.ar, self.count = _NO_AR, 0
        self.estimate: Floats | None = None  # the AR model before its bias is corrected
        self._find_suspects()
        self.trusted = np.ones(design.n, dtype=bool)
        self.trusted[self.suspects.rows] = len(self.suspects.rows) > design.n / 2
        strays = recurring.strays(design, fit.errors)
        self.adjustments = _adjustments(design, settings, fit, ~strays)
        self.columns = basis.fitted_columns(design, self.adjustments)
        if self.adjustments or not self.trusted.all():
            self.kept = ~outliers.first_holes(strays, self.suspects)
            self._refit(RowTransform())
        self.usable = ~outliers.first_holes(outliers.gross(design, self.fit.errors), self.suspects)

    def step(self) -> bool:
        """One round. Returns whether the estimates have settled."""
        design, previous, last_ar = self.design, self.fit, self.ar
        self.count += 1
        if not np.array_equal(previous.terms, self._suspected_terms):
            self._find_suspects()
        self._estimate_ar()
        transform = self._judge()
        self._refit(transform)
        moved = transform.series(self.fit.errors - previous.errors)[self.kept].std()
        drift = np.abs(np.polysub(self.ar[::-1], last_ar[::-1])).max(initial=0)
        # A quarter of a standard error, but no finer than matters.
        tolerance = max(0.25 / np.sqrt(design.n), 0.004)
        return bool(moved / self.fit.fit.scale < 5 * tolerance and drift < 2 * tolerance)

    def finish(self, converged: bool) -> _Filtered:
        design, fit = self.design, self.fit
        if len(self.ar) > WORKING_DEPTH:  # report on the whole filter
            residuals = design.whitener(self.ar, self.usable).apply(fit.errors)
            fit = replace(fit, fit=replace(fit.fit, residuals=residuals))
        after = _after(design, self.matrix, self.usable, fit)
        if not np.array_equal(fit.terms, self._suspected_terms):
            self._find_suspects()
        return _Filtered(
            fit, self.ar, self.adjustments, after, self.distance, self.count, converged
        )

    def _find_suspects(self) -> None:
        self._suspected_terms = self.fit.terms
        self.distance, self.suspects = _suspects(self.design, self.fit)

    def _estimate_ar(self) -> None:
        self.ar = _NO_AR
        if self.design.ordered and not self.fit.fit.exact:
            self.estimate = _estimate_ar(
                self.design, self.settings, self.fit.errors, self.usable, self.estimate, self.count
            )
            self.ar = _stationary(self.design, self.estimate, self.adjustments)

    def _judge(self) -> RowTransform:
        if self.count > VERDICT_ITERATIONS:
            return RowTransform(self.design.whitener(self.ar, self.usable, WORKING_DEPTH))
        errors, estimates = self.fit.errors, self.fit.estimates
        judged = outliers.judge(
            self.design, errors, list(self.ar), self.suspects, estimates, False, WORKING_DEPTH
        )
        self.usable = outliers.predecessors(judged.verdict)
        self.kept, self.trusted = judged.verdict <= EPISODE, judged.verdict != LEVERAGE
        return RowTransform(judged.whitener)

    def _refit(self, transform: RowTransform) -> None:
        self.matrix = Matrix(np.zeros((0, 0)))  # free the last one before the next is built
        self.fit, self.matrix = working.refit(
            self.design, self.fit, self.columns, transform, self.kept, self.trusted
        )


def _iterated(design: Design, settings: Settings, fit: WorkingFit, progress: Progress) -> _Filtered:
    iteration, converged = _Iteration(design, settings, fit), False
    while not converged and iteration.count < MAX_ITERATIONS:
        progress("Rectifying", iteration.count, MAX_ITERATIONS)
        converged = iteration.step()
    return iteration.finish(converged)


def _suspects(design: Design, fit: WorkingFit) -> tuple[Floats, leverage.Suspects]:
    distance = leverage.distances(design, fit.terms)
    return distance, leverage.suspects(design, fit.terms, distance)


def _adjustments(
    design: Design, settings: Settings, fit: WorkingFit, usable: Bools
) -> tuple[Adjustment, ...]:
    if settings.adjust_words != {"auto"}:
        return detection.requested(design, settings.adjust_words)
    if not design.ordered or fit.fit.exact:
        return ()
    return detection.detected(design, fit.errors, fit.terms, usable)


def _estimate_ar(
    design: Design,
    settings: Settings,
    errors: Floats,
    usable: Bools,
    start: Floats | None,
    iteration: int,
) -> Floats:
    robust = design.family.robust
    if start is None:
        start = fit_ar(errors, design.time, usable, 2, None, robust)
    if settings.ar_order is not None:
        order = settings.ar_order
    elif iteration > ORDER_ITERATIONS:
        order = len(start)
    else:
        long = MOST_ORDER_WITHIN_DAYS if design.within_days else MOST_ORDER
        most = MOST_ORDER_WITHIN_DAYS if design.dataset.clock is None else long  # may be hours
        most = min(most, max(design.n // design.groups // ROWS_PER_LAG, 2))
        order = choose_order(errors, design.time, usable, most, long, start)
    return fit_ar(errors, design.time, usable, order, start, robust)


def _stationary(design: Design, ar: Floats, adjustments: tuple[Adjustment, ...]) -> Floats:
    trend = sum(each.size for each in adjustments if each.kind == "trend")
    return corrected(ar, design.n / (design.groups + trend))


def _after(
    design: Design, matrix: Matrix, usable: Bools, fit: WorkingFit
) -> Autocorrelation | None:
    if not design.ordered or fit.fit.exact:
        return None
    return diagnose.autocorrelation(design, matrix, usable, fit.fit.residuals, fit.fit.scale)


def _notes(design: Design, settings: Settings, end: _Filtered) -> list[str]:
    notes = []
    if not design.family.robust:
        notes.append(
            "Over a third of the response is one value, which a robust fit would take for the "
            "whole truth. It is fitted by least squares, and no response is called an outlier."
        )
    if working.is_wide(design):
        notes.append(
            f"With {design.width:,} terms for {design.n:,} rows, rows were rectified and judged "
            f"on a screened model of {len(end.fit.terms)}."
        )
    if settings.ar_order and len(end.ar) < settings.ar_order:
        notes.append(f"The data allows AR order {len(end.ar)}, not {settings.ar_order}.")
    if not end.converged:
        notes.append(f"The AR estimate was still moving after {end.iterations} iterations.")
    return notes
