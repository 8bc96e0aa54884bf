"""The final model: the selected variables refitted on the clean rows, in original units."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.results import Coefficient, Model
from rss_cli.method.select import coarse
from rss_cli.method.select.calibration import calibrated
from rss_cli.method.select.clean import Cleaner
from rss_cli.stats.linear.clusters import cluster_sums
from rss_cli.stats.linear.least_squares import LeastSquares, least_squares
from rss_cli.stats.linear.wald import EXACT_FIT, cluster_factors, sandwich

LINEARISATIONS = 4  # from the working model, Newton's method then has four digits or more


class FinalModel(NamedTuple):
    model: Model
    fitted: Floats  # the mean of every row
    exact: bool
    notes: list[str]


class _Estimate(NamedTuple):
    """The adjustment columns and then the terms, fitted in standard units."""

    fit: LeastSquares
    root: Floats  # root @ root.T is the covariance of the coefficients
    levels: Floats  # (groups, regressors + 1) of every column, the response last
    level_variances: Floats  # over sigma squared
    sigma: float
    dof: int
    r_squared: float
    exact: bool
    errors: Any  # as in `Model`


def final_model(cleaner: Cleaner, selected: Bools) -> FinalModel:
    design, data = cleaner.design, cleaner.design.dataset
    terms = design.terms_of(selected)
    names = [term for i in np.flatnonzero(selected) for term in data.layout.variables[i].terms]
    for left in reversed(range(LINEARISATIONS if design.family.linearised else 1)):
        estimate = _estimate(cleaner, terms)
        model = _in_original_units(cleaner, terms, names, estimate)
        slopes = np.zeros(design.width)
        slopes[terms] = [each.estimate for each in model.coefficients]
        fitted = np.array(model.levels)[data.group] + data.x @ slopes
        fitted += cleaner.basis @ np.array(model.adjustment_estimates)
        if left:
            response, weights = design.family.working(data.y, fitted)
            assert weights is not None
            weights = weights * (1 if data.weights is None else data.weights)
            design = design.with_response(design.family, response, weights)
            cleaner = Cleaner(design, cleaner.result)
    if cleaner.result.recipe.resists and not estimate.exact:
        model, fitted = calibrated(cleaner, model, fitted)
    notes = _conditioning_notes(estimate.fit, names)
    if estimate.errors == "block-robust":
        notes.append(
            "The effects are larger or smaller over days than the finest changes show. The sizes "
            "given are the lasting ones, with standard errors from blocks of time."
        )
    return FinalModel(model, fitted, estimate.exact, notes)


def _estimate(cleaner: Cleaner, terms: Ints) -> _Estimate:
    design, resists = cleaner.design, cleaner.result.recipe.resists
    matrix, levels = cleaner.matrix(terms)
    x, response = matrix.regressors, matrix.response.copy()
    levels[:, -1] += cleaner.bound_influence(matrix, np.arange(x.shape[1]))
    fit, extra = least_squares(x, matrix.response), matrix.adjustments.shape[1]
    dof = max(len(x) - cleaner.absorbed + extra - fit.rank, 1)
    variance = fit.residuals @ fit.residuals / dof
    root, errors = fit.root * np.sqrt(variance), "classical"
    if resists and fit.rank:
        root, errors = (
            _at_least_classical(fit, sandwich(x, fit, dof), dof),
            "heteroscedasticity-robust",
        )
        owner = np.append(np.full(extra, -1), design.dataset.owner[terms])
        factors = cluster_factors(x, fit, root @ root.T, owner, design.clusters(cleaner.kept))
        root = root * np.sqrt([factors[each][0] for each in owner.tolist()])[:, None]
    if lasting := coarse.matrix(cleaner, terms, fit.coefficients):
        light, levels, blocks = lasting
        fit, errors = least_squares(light.regressors, light.response), "block-robust"
        sums = cluster_sums(light.regressors, fit.residuals, blocks) @ fit.root
        root = _at_least_classical(fit, sums.T @ sums * len(sums) / (len(sums) - 1), dof)
    residuals = response - x @ fit.coefficients
    exact = bool(residuals @ residuals <= EXACT_FIT * (response @ response))
    volatility = cleaner.result.rows.volatility
    shocks = residuals if volatility is None else residuals * volatility[cleaner.kept]
    sigma = float(np.sqrt(shocks @ shocks / dof)) or 1e-300
    unexplained = least_squares(matrix.adjustments, response).residuals if extra else response
    r_squared = max(1 - float(residuals @ residuals / (unexplained @ unexplained or 1)), 0.0)
    # A group that lost every row falls back on its medians.
    levels = np.vstack([levels, np.zeros((design.groups - len(levels), levels.shape[1]))])
    sizes = np.maximum(np.bincount(cleaner.group, matrix.level**2, design.groups), 1e-6)
    level_variances = (1 if exact else variance / sigma**2) / sizes
    sigma *= (1 + cleaner.shared) ** 0.5  # the transform left only each series' own shocks
    return _Estimate(fit, root, levels, level_variances, sigma, dof, r_squared, exact, errors)


def _at_least_classical(fit: LeastSquares, covariance: Floats, dof: int) -> Floats:
    """A root of this covariance of the orthonormal coefficients, widened where it is narrower.

    A rare level cannot vouch for itself.
    """
    sizes, axes = np.linalg.eigh(covariance)
    return fit.root @ (axes * np.sqrt(np.maximum(sizes, fit.residuals @ fit.residuals / dof)))


def _in_original_units(cleaner: Cleaner, terms: Ints, names: list[str], found: _Estimate) -> Model:
    """The model of the terms, and then of the adjustment columns as they were before mixing."""
    design, extra, count = cleaner.design, cleaner.first - 1, len(terms)
    unmix = np.zeros((count + len(cleaner.mix), extra + count))
    unmix[:count, extra:], unmix[count:, :extra] = np.eye(count), cleaner.mix
    spread = np.append(design.spread[terms], np.ones(len(cleaner.mix)))
    estimates, root = unmix @ found.fit.coefficients * design.y_spread / spread, unmix @ found.root
    of_terms = design.centre[:, terms] + found.levels[:, extra:-1] * spread[:count]
    centre = np.hstack([of_terms, found.levels[:, :extra] @ np.linalg.pinv(cleaner.mix)])
    heights = design.y_centre + found.levels[:, -1] * design.y_spread - centre @ estimates
    heights[np.abs(heights) < 1e-13 * design.y_spread] = 0  # rounding error, in an exact fit

    def coefficient(term: str, estimate: float, error: float) -> Coefficient:
        margin = special.stdtrit(found.dof, 0.975) * error
        figures = estimate, error, estimate - margin, estimate + margin
        return Coefficient(term, *map(float, figures))

    std_errors = np.linalg.norm(root, axis=1) * design.y_spread / spread
    carried = np.square(centre.mean(axis=0) / spread @ root).sum()
    of_level = found.level_variances.mean() * found.sigma**2 / design.groups
    intercept_error = np.sqrt(of_level + carried) * design.y_spread
    return Model(
        intercept=coefficient("(intercept)", heights.mean(), intercept_error),
        coefficients=tuple(map(coefficient, names, estimates, std_errors)),
        adjustment_estimates=tuple(estimates[count:].tolist()),
        levels=tuple(heights.tolist()),
        level_weights=tuple((1 / found.level_variances).tolist()),
        centre=tuple(map(tuple, centre.tolist())),
        spread=tuple(spread.tolist()),
        root=tuple(map(tuple, (root / found.sigma).tolist())),
        sigma=found.sigma * design.y_spread,
        dof=found.dof,
        r_squared=found.r_squared,
        errors=found.errors,
    )


def _conditioning_notes(fit: LeastSquares, names: list[str]) -> list[str]:
    of_terms = fit.aliased[len(fit.aliased) - len(names) :]
    if aliased := [name for name, lost in zip(names, of_terms, strict=True) if lost]:
        return [
            f"The clean rows cannot tell {', '.join(aliased)} from the other terms: the design is "
            "singular or too ill-conditioned. Such a term is left out of the fit and shown as 0."
        ]
    if fit.ill_conditioned:
        return [
            f"The design is ill-conditioned (condition number {fit.condition:.0e}): trust only "
            "the leading digits of the coefficients."
        ]
    return []
