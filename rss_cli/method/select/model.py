"""The final model: the selected variables refitted on the clean rows, in original units."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats
from rss_cli.method.results import Coefficient, Model
from rss_cli.method.select.clean import Cleaner
from rss_cli.stats.linear.least_squares import least_squares
from rss_cli.stats.linear.wald import EXACT_FIT, sandwich


@dataclass(frozen=True)
class FinalModel:
    model: Model
    fitted: Floats  # the mean of every row
    residuals: Floats  # of the kept rows, as filtered and weighted
    exact: bool
    notes: list[str]


def final_model(cleaner: Cleaner, selected: Bools) -> FinalModel:
    design, data = cleaner.design, cleaner.design.dataset
    terms, extra = design.terms_of(selected), cleaner.first - 1
    z, levels = cleaner.matrix(terms)
    response = z[:, -1].copy()
    levels[:, -1] += cleaner.bound_influence(z, np.arange(1, z.shape[1] - 1))
    x, y = z[:, 1:-1], z[:, -1]
    fit = least_squares(x, y)
    dof = max(len(z) - cleaner.absorbed + extra - fit.rank, 1)
    variance = fit.residuals @ fit.residuals / dof
    root = fit.root * np.sqrt(variance)
    robust = cleaner.result.settings.method == "robust"
    if robust and fit.rank:
        sizes, axes = np.linalg.eigh(sandwich(x, fit, dof))
        # In no direction narrower than the classical errors: a rare level cannot vouch for itself.
        root = fit.root @ (axes * np.sqrt(np.maximum(sizes, variance)))
    residuals = response - x @ fit.coefficients
    exact = bool(residuals @ residuals <= EXACT_FIT * (response @ response))
    volatility = cleaner.result.rows.volatility
    errors = residuals if volatility is None else residuals * volatility[cleaner.kept]
    sigma = float(np.sqrt(errors @ errors / dof)) or 1e-300

    # From here on: the terms, then the adjustment columns before mixing.
    unmix = np.zeros((len(terms) + len(cleaner.mix), x.shape[1]))
    unmix[: len(terms), extra:], unmix[len(terms) :, :extra] = np.eye(len(terms)), cleaner.mix
    spread = np.append(design.spread[terms], np.ones(len(cleaner.mix)))
    estimates, root = unmix @ fit.coefficients * design.y_spread / spread, unmix @ root
    # A group that lost every row falls back on its medians.
    levels = np.vstack([levels, np.zeros((design.groups - len(levels), levels.shape[1]))])
    mixed = levels[:, :extra] @ np.linalg.pinv(cleaner.mix)
    centre = np.hstack(
        [design.centre[:, terms] + levels[:, extra:-1] * spread[: len(terms)], mixed]
    )
    heights = design.y_centre + levels[:, -1] * design.y_spread - centre @ estimates
    heights[np.abs(heights) < 1e-13 * design.y_spread] = 0  # rounding error, in an exact fit
    sizes = np.maximum(np.bincount(cleaner.group, z[:, 0] ** 2, design.groups), 1e-6)
    level_variances = variance / sizes

    def coefficient(term: str, estimate: float, error: float) -> Coefficient:
        margin = special.stdtrit(dof, 0.975) * error
        return Coefficient(
            term, *map(float, (estimate, error, estimate - margin, estimate + margin))
        )

    names = [term for i in np.flatnonzero(selected) for term in data.layout.variables[i].terms]
    std_errors = np.linalg.norm(root, axis=1) * design.y_spread / spread
    carried = np.square(centre.mean(axis=0) / spread @ root).sum()
    intercept_error = np.sqrt(level_variances.mean() / design.groups + carried) * design.y_spread
    unexplained = least_squares(x[:, :extra], response).residuals if extra else response
    model = Model(
        intercept=coefficient("(intercept)", heights.mean(), intercept_error),
        coefficients=tuple(map(coefficient, names, estimates, std_errors)),
        adjustment_estimates=tuple(estimates[len(terms) :].tolist()),
        levels=tuple(heights.tolist()),
        level_weights=tuple((sizes * (1 if exact else sigma**2 / variance)).tolist()),
        centre=tuple(map(tuple, centre.tolist())),
        spread=tuple(spread.tolist()),
        root=tuple(map(tuple, (root / sigma).tolist())),
        sigma=sigma * design.y_spread,
        dof=dof,
        r_squared=max(1 - float(residuals @ residuals / (unexplained @ unexplained or 1)), 0.0),
        errors="heteroscedasticity-robust" if robust else "classical",
    )
    slopes = np.zeros(design.width)
    slopes[terms] = estimates[: len(terms)]
    fitted = heights[data.group] + data.x @ slopes + cleaner.basis @ estimates[len(terms) :]
    notes = []
    if aliased := [name for name, lost in zip(names, fit.aliased[extra:], strict=True) if lost]:
        notes.append(
            f"The clean rows cannot tell {', '.join(aliased)} from the other terms: the design is "
            "singular or too ill-conditioned. Such a term is left out of the fit and shown as 0."
        )
    elif fit.ill_conditioned:
        notes.append(
            f"The design is ill-conditioned (condition number {fit.condition:.0e}): trust only "
            "the leading digits of the coefficients."
        )
    return FinalModel(model, fitted, fit.residuals, exact, notes)
