"""Information criteria, all of the form rows * log(RSS / rows) + penalty[columns]."""

from __future__ import annotations

import math

import numpy as np

from rss_cli.arrays import Floats

HIGH_DIMENSIONAL = ("hdaic", "hdbic", "hdhq")


def penalties(name: str, rows: int, width: int, most: int) -> Floats:
    """The penalty for 0, 1, ..., `most` columns out of `width`, beside an intercept.

    It is infinite for a size that leaves no residual degrees of freedom. AICc is Hurvich and
    Tsai's, EBIC is Chen and Chen's with gamma = 1, and the HD family is Ing and Lai's. There
    log(width) is raised to 1 if below it, so that one or two candidates are not let in free.
    """
    size = np.arange(most + 1.0)
    log_rows = math.log(max(rows, 3))
    log_width = math.log(max(width, math.e))
    per_column = {
        "aic": 2.0,
        "aicc": 2.0,
        "bic": log_rows,
        "ebic": log_rows,
        "hdaic": 2 * log_width,
        "hdbic": log_rows * log_width,
        "hdhq": 2.01 * math.log(log_rows) * log_width,
    }
    penalty = per_column[name] * size
    if name == "aicc":
        # The intercept and the variance count as parameters.
        spare = rows - size - 3
        penalty += np.where(spare > 0, 2 * (size + 2) * (size + 3) / np.maximum(spare, 1), np.inf)
        penalty[1:] -= penalty[0] if rows > 3 else 0
        penalty[0] = 0
    elif name == "ebic":
        # log C(width, size), held at its peak: a larger model must never be the cheaper one.
        penalty[1:] += 2 * np.cumsum(np.log(np.maximum((width - size[:-1]) / size[1:], 1)))
    penalty[max(rows - 1, 1) :] = np.inf
    return penalty
