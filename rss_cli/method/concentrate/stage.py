"""Stage 2: set outlying rows aside, and record why."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import special

from rss_cli.method.concentrate import leverage, outliers
from rss_cli.method.concentrate.deviations import Deviations
from rss_cli.method.design import Design
from rss_cli.method.results import DISTANT, KEPT, Concentration, Rectification, Result, Rows
from rss_cli.stats.robust.location import mad
from rss_cli.stats.robust.mm import TINY_SCALE
from rss_cli.stats.robust.rfch import REWEIGHT_LEVEL, robust_distances
from rss_cli.stats.series.ar import whitener

_Outcome = tuple[Rows, float | None, float | None]  # with the distance and residual cut-offs


def concentrate(design: Design, result: Result) -> Result:
    rectification = result.rectification
    assert rectification is not None
    exact = rectification.scale <= TINY_SCALE * design.y_spread
    joint = result.recipe.cuts_by_distance and not exact and design.family.robust
    rows, *cutoffs = (_by_distance if joint else _by_fit)(design, rectification, result.rows)
    aside = ~rows.kept
    top = np.argsort(rows.response, kind="stable")[-max(design.n // 10, 1) :]
    concentration = Concentration(
        distance_cutoff=cutoffs[0],
        residual_cutoff=cutoffs[1],
        outliers=int(aside.sum()),
        outlier_share=float(aside.mean()),
        top_tenth_share=float(aside[top].mean()),
    )
    return replace(result, rows=rows, concentration=concentration)


def _by_fit(design: Design, rectification: Rectification, rows: Rows) -> _Outcome:
    """The default: large residuals go, and far-out predictors that the response does not follow."""
    terms, estimates = design.standard_estimates(rectification)
    own = design.own_terms(terms)
    suspects = leverage.suspects(Deviations(design.straight, own, rows.state), rows.distance)
    errors = rows.error / design.y_spread
    judged = outliers.judge(
        design, errors, rectification.ar, suspects, terms, estimates, retrial=True
    )
    rows = replace(
        rows, verdict=judged.verdict, residual=judged.residual, volatility=judged.volatility
    )
    return rows, leverage.cutoff(design.straight, own), judged.cutoff


def _by_distance(design: Design, rectification: Rectification, rows: Rows) -> _Outcome:
    """The paper: RFCH on the filtered response and predictors together, cut at chi-square 0.975.

    Dummies, tied columns and adjustments stay out, and their fitted effect out of the response.
    """
    terms, estimates = design.standard_estimates(rectification)
    continuous = design.continuous(terms)
    matrix = design.matrix(terms[continuous])
    matrix.response[:] = (
        design.unweighted(rows.error / design.y_spread) + matrix.terms @ estimates[continuous]
    )
    filter_ = whitener(rectification.ar, rows.tick, rows.group, rows.kept)
    joint = design.transform(filter_).apply(matrix).body
    joint -= np.median(joint[design.sample], axis=0)
    joint /= np.maximum(mad(joint[design.sample]), TINY_SCALE)
    distance = robust_distances(joint.__getitem__, *joint.shape)
    cutoff = float(special.chdtri(joint.shape[1], 1 - REWEIGHT_LEVEL)) ** 0.5
    verdict = np.where(distance > cutoff, DISTANT, KEPT)
    return replace(rows, distance=distance, verdict=verdict), cutoff, None
