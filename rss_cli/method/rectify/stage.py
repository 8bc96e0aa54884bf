"""Stage 1: fit the working model, with the trend, cycles and AR model of its errors."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.method.design import Design
from rss_cli.method.patterns import basis, detection, recurring
from rss_cli.method.rectify import autoregression, diagnose, family_choice, working
from rss_cli.method.rectify.iteration import Filtered, iterated
from rss_cli.method.rectify.working import WorkingFit
from rss_cli.method.results import (
    Autocorrelation,
    Rectification,
    Result,
)
from rss_cli.progress import Progress
from rss_cli.settings import Settings
from rss_cli.stats.series.ar_fit import fit_ar


def rectify(design: Design, result: Result, progress: Progress) -> Result:
    settings, y = result.settings, design.dataset.y
    progress("Rectifying", 0, 0)
    design = design.with_response(family_choice.plain(y), y, design.weights)
    first, before = working.first_fit(design)
    if result.recipe.iterates:
        end = iterated(design, settings, first, progress)
    else:
        end = _once(design, settings, first, before)
    design, fit = end.design, end.fit
    after = None
    if before and not fit.fit.exact:
        residuals = end.residuals
        after = diagnose.autocorrelation(design, end.matrix, end.usable, residuals, fit.fit.scale)
    estimates = fit.estimates * design.y_spread / design.spread[fit.terms]
    rectification = Rectification(
        ar=tuple(end.ar.tolist()),
        adjustments=end.adjustments,
        iterations=end.iterations,
        converged=end.converged and fit.fit.converged,
        scale=fit.fit.scale * design.y_spread,
        before=before,
        after=after,
        working_terms=tuple(fit.terms.tolist()),
        working_estimates=tuple(estimates.tolist()),
        notes=tuple(_notes(design, settings, end)),
        family=design.family,
        shapes=tuple(design.shapes),
        straight_share=end.straight_share,
        series_scales=end.series_scales,
        shared=end.shared,
    )
    rows = replace(
        result.rows,
        error=fit.errors * design.y_spread,
        residual=end.residuals / fit.fit.scale,
        distance=result.rows.distance if end.distance is None else end.distance,
        working=None if design.family.name == "normal" else design.response,
        weight=design.weights,
        state=end.state,
    )
    return replace(result, rectification=rectification, rows=rows)


def _once(
    design: Design, settings: Settings, fit: WorkingFit, before: Autocorrelation | None
) -> Filtered:
    """The paper's recipe: regress each MM residual on the one before, and filter once."""
    every = np.ones(design.n, dtype=bool)
    ar: Floats = np.zeros(0)
    adjustments = detection.requested(design, settings.adjust_words)
    columns = basis.fitted_columns(design, adjustments)
    if adjustments:
        usable = ~recurring.strays(design, fit.errors)
        fit, _ = working.refit(design, fit, columns, design.transform(), usable, every)
    if before and (settings.ar_order is not None or diagnose.found(before)):
        order = 1 if settings.ar_order is None else settings.ar_order
        ar = fit_ar(fit.errors, design.time, ~design.wild, order, None, design.family.robust)
        ar = autoregression.unbiased(design, ar, adjustments)
    transform = design.transform(design.whitener(ar, every))
    fit, matrix = working.refit(design, fit, columns, transform, every, every)
    return Filtered(design, fit, matrix, fit.fit.residuals, every, ar, adjustments)


def _notes(design: Design, settings: Settings, end: Filtered) -> list[str]:
    notes = []
    if not design.family.robust and not design.family.linearised:
        notes.append(
            "Over a third of the response is at or near one value, which a robust fit would take "
            "for the whole truth. It is fitted by least squares, without its wild readings."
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
