"""Tests that a variable's coefficients are all zero."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.stats.linear import gram
from rss_cli.stats.linear.clusters import believed, cluster_sums
from rss_cli.stats.linear.least_squares import LeastSquares, least_squares
from rss_cli.stats.rows import square_chunks
from rss_cli.threads import each

EXACT_FIT = 1e-12  # of the response's sum of squares: a smaller residual is rounding error


def sandwich(x: Floats, fit: LeastSquares, dof: int) -> Floats:
    """The HC3 covariance of the coefficients on the orthonormal columns x @ fit.root."""

    def meat(rows: slice) -> Floats:
        basis = x[rows] @ fit.root
        leverage = np.minimum(np.einsum("ij,ij->i", basis, basis), 0.9)
        basis *= (fit.residuals[rows] / (1 - leverage))[:, None]
        return basis.T @ basis

    return np.sum(each(meat, square_chunks(*x.shape)), axis=0) * (len(x) - fit.rank) / dof


def cluster_factors(
    x: Floats, fit: LeastSquares, covariance: Floats, owner: Ints, clusterings: Sequence[Ints]
) -> dict[int, tuple[float, int]]:
    """For each owner of columns, by how much clusters widen its covariance, and their number."""
    found = dict.fromkeys(owner.tolist(), (1.0, len(x)))
    for cluster in clusterings:
        pulls = cluster_sums(x, fit.residuals, cluster) @ fit.root @ fit.root.T
        count = len(pulls)
        for variable in found:
            own = np.flatnonzero((owner == variable) & ~fit.aliased)
            if len(own):
                block, part = covariance[np.ix_(own, own)], pulls[:, own]
                ratio = np.vdot(np.linalg.solve(gram.steadied(block), part.T).T, part) / len(own)
                factor = believed(ratio * count / (count - 1), (count - 1) * len(own))
                found[variable] = max(found[variable], (float(factor), count))
    return found


def cautious_p_values(
    x: Floats, y: Floats, owner: Ints, dof: int, clusterings: Sequence[Ints] = ()
) -> dict[int, float]:
    """For each owner of columns, the largest of its classical, HC3 and clustered p-values.

    HC3 guards against errors whose spread follows a predictor, the classical test against HC3's
    own noise on rare levels, and clusters against rows that are not independent. `dof` is the rows
    less the parameters projected out before. A variable that adds nothing to the columns before
    it gets 1.
    """
    fit = least_squares(x, y)
    dof = max(dof - fit.rank, 1)
    variance = max(float(fit.residuals @ fit.residuals), EXACT_FIT * float(y @ y), 1e-300) / dof
    classical = variance * fit.root @ fit.root.T
    covariances = np.array([classical, fit.root @ sandwich(x, fit, dof) @ fit.root.T])
    p_values = dict.fromkeys(owner.tolist(), 1.0)
    for variable, (factor, count) in cluster_factors(x, fit, classical, owner, clusterings).items():
        own = np.flatnonzero((owner == variable) & ~fit.aliased)
        if not len(own):
            continue
        slopes, blocks = fit.coefficients[own], covariances[:, own[:, None], own]
        wald = np.maximum(gram.solve(blocks + 1e-6 * blocks[0], slopes[None]) @ slopes, 0) / len(
            own
        )
        # Satterthwaite's degrees of freedom: only the widening is estimated from the clusters.
        few = 1 / (1 / dof + (1 - 1 / factor) ** 2 / (count - 1))
        tails = special.fdtrc(len(own), [dof, few], [wald.min(), wald[0] / factor])
        p_values[variable] = float(tails.max())
    return p_values


def subset_p_values(grams: Floats, dof: Floats, owner: Ints, chosen: Bools) -> Floats:
    """Partial F tests in a stack of models, from Gram matrices with the response last.

    `chosen`, shape (m, variables), gives each model. Variables outside it get 1.
    """
    inside = chosen[:, owner]
    used = np.flatnonzero(inside.any(axis=0))
    inside, owner = inside[:, used], owner[used]
    products = grams[:, used[:, None], used] * inside[:, :, None] * inside[:, None, :]
    moments = grams[:, used, -1] * inside
    inverse = np.linalg.inv(gram.steadied(products))
    slopes = (inverse @ moments[:, :, None])[:, :, 0]
    dof = dof - inside.sum(axis=1)
    total = grams[:, -1, -1]
    rss = np.maximum(total - (slopes * moments).sum(axis=1), 100 * EXACT_FIT * total + 1e-300)
    p_values = np.ones(chosen.shape)
    for variable in dict.fromkeys(owner.tolist()):
        fits, own = (
            np.flatnonzero(chosen[:, variable] & (dof > 0)),
            np.flatnonzero(owner == variable),
        )
        part = slopes[fits[:, None], own]
        gain = (gram.solve(inverse[fits[:, None, None], own[:, None], own], part) * part).sum(
            axis=1
        )
        p_values[fits, variable] = special.fdtrc(
            len(own), dof[fits], np.maximum(gain, 0) / len(own) * dof[fits] / rss[fits]
        )
    return p_values
