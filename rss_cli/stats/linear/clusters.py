"""How much more a score varies than it would if every row were new evidence.

Rows are summed within clusters, such as blocks of dates, and only the clusters are taken as
independent. That allows for whatever dependence the filter left, and for shocks that series share.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rss_cli.arrays import Floats, Ints

# The ratio from g clusters is itself noisy, by sqrt(2 / g). It is believed only beyond so many of
# those, so that data that is what the model says keeps its power.
TOLERANCE = 1.0


def inflation(x: Floats, residuals: Floats, clusterings: Sequence[Ints]) -> Floats:
    """For each column, the variance of its score over the classical one, and at least 1."""
    classical = np.einsum("ij,ij->j", x, x) * np.mean(np.square(residuals)) + 1e-300
    found = np.ones(x.shape[1])
    for cluster in clusterings:
        sums = cluster_sums(x, residuals, cluster)
        ratio = len(sums) * sums.var(axis=0, ddof=1) / classical
        found = np.maximum(found, believed(ratio, len(sums)))
    return found


def believed(ratio: Floats, dof: float) -> Floats:
    """A ratio within its noise of 1 counts as 1, and one twice as far out counts in full."""
    noise = TOLERANCE * np.sqrt(2 / dof)
    return np.clip(1 + 2 * (ratio - 1 - noise), 1, np.maximum(ratio, 1))


def cluster_sums(x: Floats, residuals: Floats, cluster: Ints) -> Floats:
    """(clusters, columns): the sum of each column times the residuals, for clusters with rows."""
    if (np.diff(cluster) < 0).any():
        order = np.argsort(cluster, kind="stable")
        x, residuals, cluster = x[order], residuals[order], cluster[order]
    edges = np.flatnonzero(np.diff(cluster)) + 1
    return np.array(
        [r @ part for r, part in zip(np.split(residuals, edges), np.split(x, edges), strict=True)]
    )
