"""The working model: the regression on which rows are rectified and judged.

It has every term where the rows can bear that, and otherwise those that a greedy screen picks.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method import factors
from rss_cli.method.concentrate.outliers import gross
from rss_cli.method.design import Design
from rss_cli.method.matrix import Matrix, RowTransform
from rss_cli.method.rectify import diagnose
from rss_cli.method.results import Autocorrelation
from rss_cli.method.shortlists import shortlists
from rss_cli.stats.robust.location import mad
from rss_cli.stats.robust.mm import RobustFit, fit_monotone, fit_squares, rescue_rare
from rss_cli.stats.rows import scattered

MOST_TERMS = 100
MOST_CLASSICAL_TERMS = 500  # in the classical Durbin-Watson test
ROWS_PER_TERM = 5
SCREEN_ROWS = 10_000  # an effect that so many rows cannot show hardly moves a residual
WILD = 5.0  # robust deviations: the screen takes such a cell for missing


@dataclass(frozen=True)
class WorkingFit:
    """In standard units."""

    terms: Ints
    estimates: Floats  # of those terms
    adjustment_estimates: Floats
    level: float
    errors: Floats  # unfiltered, with a median of zero in each group
    fit: RobustFit  # of the filtered rows


def is_wide(design: Design) -> bool:
    rows = design.n - design.groups + 1
    searched = len(design.straight.terms_of(~factors.large(design)))
    return searched > min(max(rows / ROWS_PER_TERM, min(rows / 2.5, 10)), MOST_TERMS)


def first_fit(design: Design, tested: bool = True) -> tuple[WorkingFit, Autocorrelation | None]:
    """The MM fit of the data as given, and the tests of its autocorrelation."""
    every = np.ones(design.n, dtype=bool)
    terms = _screened(design, np.zeros((design.n, 0)), design.transform(), ~design.wild)
    matrix = design.transform().apply(design.matrix(terms))
    fit = design.family.fit(matrix.z, ~design.wild)
    errors = design.errors(design.combine(terms, fit.coefficients[1:]))
    first = WorkingFit(terms, fit.coefficients[1:], np.zeros(0), fit.coefficients[0], errors, fit)
    if not (tested and design.ordered) or fit.exact:
        return first, None
    if len(terms) < design.width <= min(design.n - design.groups - 2, MOST_CLASSICAL_TERMS):
        matrix = design.transform().apply(design.matrix(design.terms))
    _remove_group_levels(design, matrix, every)
    residuals = fit.residuals
    if design.groups > 1:  # medians taken out of short series would leave a zero in each
        residuals = _within_series(design, terms, fit.coefficients[1:])
    return first, diagnose.autocorrelation(design, matrix, every, residuals, fit.scale)


def _within_series(design: Design, terms: Ints, start: Floats) -> Floats:
    """Robust residuals about a level for each series, with the slopes fitted within them."""
    matrix = design.transform().apply(design.matrix(terms))
    sound = ~gross(design, design.errors(design.combine(terms, start)))
    matrix.remove_levels(design.dataset.group, sound)
    return design.family.fit(matrix.z, sound, np.append(0, start)).residuals


def refit(
    design: Design,
    previous: WorkingFit | None,
    adjustments: Floats,
    transform: RowTransform,
    kept: Bools,
    trusted: Bools,
) -> tuple[WorkingFit, Matrix]:
    """Filter, and fit the kept rows from the previous estimates; return the filtered matrix too.

    `trusted` rows have sound predictors: a rare level may win them back. Without a previous fit,
    the start is one that all of those have a say in.
    """
    terms = _screened(design, adjustments, transform, kept, previous)
    matrix = transform.apply(design.matrix(terms, adjustments))
    _remove_group_levels(design, matrix, kept)
    z, first = matrix.z, matrix.first
    if previous:
        start = _start(design, previous, terms, matrix, kept)
    else:
        start = fit_monotone(z, kept).coefficients
    fit = design.family.fit(z, kept & ~design.wild, start)
    rare = first + np.flatnonzero(~design.continuous(terms))
    coefficients = rescue_rare(z, fit.coefficients, rare, trusted & ~kept & ~design.wild, trusted)
    estimates, adjusted = coefficients[first:], coefficients[1:first]
    errors = design.errors(design.combine(terms, estimates) + adjustments @ adjusted)
    return WorkingFit(terms, estimates, adjusted, coefficients[0], errors, fit), matrix


def _start(
    design: Design, previous: WorkingFit, terms: Ints, matrix: Matrix, kept: Bools
) -> Floats:
    first = matrix.first
    start, known = np.zeros(first + len(terms)), np.zeros(design.width)
    known[previous.terms] = previous.estimates
    start[0], start[first:] = previous.level * (design.groups == 1), known[terms]
    if len(previous.adjustment_estimates):
        start[1:first] = previous.adjustment_estimates
    elif first > 1:  # from zero, the rows that need an adjustment most would get no weight
        left = np.column_stack([matrix.fixed, matrix.z @ np.append(-start, 1)])
        start[:first] += fit_squares(left, kept).coefficients
    return start


def _remove_group_levels(design: Design, matrix: Matrix, usable: Bools) -> None:
    if design.groups > 1:
        matrix.remove_levels(design.dataset.group, usable)


def _screened(
    design: Design,
    adjustments: Floats,
    transform: RowTransform,
    kept: Bools,
    previous: WorkingFit | None = None,
) -> Ints:
    """Every term, or in wide data those that a greedy search finds once outliers are tamed."""
    large = factors.large(design)
    if not is_wide(design) and not large.any():
        return design.terms
    if not is_wide(design) and previous:  # the large factors were settled by the first fit
        large[design.dataset.owner[previous.terms]] = False
        return design.terms_of(~large)
    matrix = design.matrix(design.terms, adjustments)
    matrix.terms[np.abs(matrix.terms) > WILD] = 0
    matrix = transform.apply(matrix, np.flatnonzero(kept)[scattered(int(kept.sum()), SCREEN_ROWS)])
    fixed, body = np.linalg.qr(matrix.fixed)[0], matrix.body
    body -= fixed @ (fixed.T @ body)
    if design.family.robust:
        limit = 3 * mad(body[:, -1])
        body[:, -1] = np.clip(body[:, -1], -limit, limit)
    rows = len(body) - design.groups - matrix.first
    if not is_wide(design):
        return design.terms_of(~large | factors.passing(design, body, design.dataset.owner, rows))
    every = np.ones((1, len(body)), dtype=bool)
    most = min(rows // ROWS_PER_TERM, MOST_TERMS)
    chosen = np.zeros(len(design.forced), dtype=bool)
    chosen[shortlists(design, body, every, "ebic", most, spare=0)[0]] = True
    chosen[[design.index[shape.name] for shape in design.shapes]] = True
    return design.terms_of(chosen)
