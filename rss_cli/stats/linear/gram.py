"""Cross-product matrices, and solving with them when they may be singular."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats
from rss_cli.stats.rows import square_chunks
from rss_cli.threads import each

# A column is dependent when earlier ones leave less than this share of its sum of squares.
DEPENDENT = 1e-11


def weighted_gram(z: Floats, weights: Floats | Bools) -> Floats:
    """z' diag(weights) z, without a copy of z."""

    def of(rows: slice) -> Floats:
        scaled = z[rows] * np.sqrt(weights[rows, None], dtype=np.float64)
        return scaled.T @ scaled

    return sum(each(of, square_chunks(*z.shape)), np.zeros((z.shape[1], z.shape[1])))


def steadied(grams: Floats, share: float = 1e-12) -> Floats:
    """Gram matrices with a ridge at rounding level, so that none is singular."""
    diagonal = np.einsum("...ii->...i", grams)
    ridge = np.where(diagonal > 0, share * diagonal, 1.0)
    return grams + ridge[..., None] * np.eye(grams.shape[-1])


def solve(grams: Floats, moments: Floats) -> Floats:
    """Solve the normal equations, one or a stack. A column of zeros gets a zero."""
    return np.linalg.solve(steadied(grams), moments[..., None])[..., 0]


def eliminate(grams: Floats, count: int) -> None:
    """Factor the first `count` columns out of a batch of unit-scale Gram matrices, in place.

    Their rows become those of the Cholesky factor (zero for an aliased column), on and above
    the diagonal. The trailing block becomes the Gram matrix of what they leave unexplained.
    """
    for j in range(count):
        row = grams[:, j, j:]
        if j:
            row -= (grams[:, None, :j, j] @ grams[:, :j, j:])[:, 0]
        row /= np.sqrt(np.where(row[:, :1] > DEPENDENT, row[:, :1], np.inf))
    factor = grams[:, :count, count:]
    grams[:, count:, count:] -= factor.mT @ factor


def cholesky(gram: Floats) -> Floats:
    """The upper Cholesky factor, with a row of zeros for each column that depends on earlier ones.

    With the response last, the squares of the last column are its sequential sums of squares.
    """
    length = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    factor = gram / length / length[:, None]
    eliminate(factor[None], len(gram))
    return np.triu(factor) * length


def independent(gram: Floats) -> Bools:
    """Which columns are not combinations of earlier ones."""
    return np.diag(cholesky(gram)) > 0


def orthonormal(x: Floats) -> Floats:
    """A basis of the columns' span, from their Gram matrix: quick, and good to about six digits."""
    variances, axes = np.linalg.eigh(x.T @ x)
    spanned = variances > DEPENDENT * variances.max(initial=0)
    return x @ (axes[:, spanned] / np.sqrt(variances[spanned]))
