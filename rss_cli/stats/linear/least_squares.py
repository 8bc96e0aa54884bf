"""Least squares that keeps its digits, for final models."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Bools, Floats

# A column is aliased when the earlier ones leave less than this share of its length.
DEPENDENT = 1e-10
# Past this condition number, fewer than about six digits of the coefficients can be promised.
ILL_CONDITIONED = 1e9
# Up to this one, the Gram matrix's Cholesky factor is good to ten digits and far cheaper than QR.
_WELL_CONDITIONED = 1e3


class LeastSquares(NamedTuple):
    coefficients: Floats  # (columns,) zero for an aliased column
    residuals: Floats
    root: Floats  # (columns, rank): root @ root.T inverts x'x, and x @ root is orthonormal
    aliased: Bools  # (columns,) a combination of earlier columns, left out of the fit
    condition: float  # of the fitted columns, scaled to unit length

    @property
    def rank(self) -> int:
        return self.root.shape[1]

    @property
    def ill_conditioned(self) -> bool:
        return self.condition > ILL_CONDITIONED


def least_squares(x: Floats, y: Floats) -> LeastSquares:
    """Regress y on the columns of x, with no intercept of its own: centre them first."""
    factor = triangle(x, y)
    length = np.linalg.norm(factor[:, :-1], axis=0)
    length[length == 0] = 1
    basis, upper, aliased = orthonormal(factor[:, :-1] / length)
    root = np.zeros((x.shape[1], len(upper)))
    root[~aliased] = np.linalg.inv(upper) / length[~aliased, None]
    coefficients = root @ (basis.T @ factor[:, -1])
    # One step of refinement recovers what the factor's rounding lost.
    coefficients += root @ (root.T @ ((y - x @ coefficients) @ x))
    condition = float(np.linalg.cond(upper)) if len(upper) else 1.0
    return LeastSquares(coefficients, y - x @ coefficients, root, aliased, condition)


def triangle(x: Floats, y: Floats) -> Floats:
    """R of the QR factorisation of [x, y]: a few rows with the same sums of products."""
    cross = (y @ x)[:, None]
    gram = np.block([[x.T @ x, cross], [cross.T, y @ y]])
    length = np.sqrt(gram.diagonal())
    if length.all():
        scaled = gram / length / length[:, None]
        spectrum = np.linalg.eigvalsh(scaled)
        if spectrum[-1] < _WELL_CONDITIONED**2 * spectrum[0]:
            return np.linalg.cholesky(scaled).T * length
    factor = np.empty((0, len(gram)))
    step = max(4096, 4 * len(gram))
    for start in range(0, len(x), step):
        block = np.column_stack([x[start : start + step], y[start : start + step]])
        factor = np.asarray(np.linalg.qr(np.vstack([factor, block]), mode="r"))
    return factor


def orthonormal(columns: Floats) -> tuple[Floats, Floats, Bools]:
    """Q and R of columns of at most unit length, less the aliased ones; and which those are."""
    aliased = np.zeros(columns.shape[1], dtype=bool)
    if columns.shape[1] <= len(columns):
        basis, upper = np.linalg.qr(columns)
        if (np.abs(upper.diagonal()) > DEPENDENT).all():
            return basis, upper, aliased
    # Householder's method spends a direction on an aliased column. Gram-Schmidt can skip it.
    basis, rank = np.empty(columns.shape, order="F"), 0
    for j, column in enumerate(columns.T):
        for _ in range(2):  # twice is orthogonal to working precision
            column = column - basis[:, :rank] @ (column @ basis[:, :rank])
        length = np.linalg.norm(column)
        aliased[j] = length <= DEPENDENT
        if not aliased[j]:
            basis[:, rank] = column / length
            rank += 1
    return basis[:, :rank], np.triu(basis[:, :rank].T @ columns[:, ~aliased]), aliased
