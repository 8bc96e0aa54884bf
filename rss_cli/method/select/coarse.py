"""A second look at the final model, at the scale of days and whole dates.

A filter that nearly differences hourly rows estimates each effect from hour-to-hour changes, and
one that takes out what all series share, from the differences between them. That is best when the
model is exact. Real effects are often larger at the coarse scale, where a reading's own noise
averages out, and it is the lasting effect that is asked for.
"""

from __future__ import annotations

import numpy as np
from scipy import special

from rss_cli.arrays import Floats, Ints
from rss_cli.method.matrix import Matrix
from rss_cli.method.select.clean import Cleaner
from rss_cli.stats.linear import gram
from rss_cli.stats.linear.clusters import cluster_sums

HALF_LIFE = 3600  # seconds: the light filter forgets this fast, so slower changes pass it
LEVEL = 0.01  # the chance that an exact model is refitted
# Neighbouring blocks whose errors are more alike than this are not independent. The errors then
# wander, and only their changes say anything.
MOST_ALIKE = 0.6


def matrix(
    cleaner: Cleaner, terms: Ints, coefficients: Floats
) -> tuple[Matrix, Floats, Ints] | None:
    """The lightly filtered rows, their levels and blocks, if they contradict these coefficients."""
    design, result = cleaner.design, cleaner.result
    blocks = design.clusters(cleaner.kept)
    fine = bool(design.within_days and result.ar)
    if not (result.recipe.resists and design.ordered and (fine or cleaner.shared) and blocks):
        return None
    seconds = design.dataset.layout.time.step_seconds or np.inf
    ar = [min(0.5 ** (seconds / HALF_LIFE), max(sum(result.ar), 0))] * fine
    light, levels = cleaner.matrix(terms, design.transform(design.whitener(ar, cleaner.usable)))
    if not light.regressors.shape[1]:
        return None
    errors = light.response - light.regressors @ coefficients
    means = cluster_sums(light.level[:, None], errors, blocks[0])[:, 0]
    if means[1:] @ means[:-1] > MOST_ALIKE * (means @ means):
        return None
    sums, extra = cluster_sums(light.regressors, errors, blocks[0]), light.first - 1
    if extra:  # a term is tested on what the adjustments leave of it
        cross = light.adjustments.T @ light.regressors
        sums[:, extra:] -= sums[:, :extra] @ np.linalg.solve(
            gram.steadied(cross[:, :extra]), cross[:, extra:]
        )
    scores = np.abs(sums.mean(axis=0)) / (sums.std(axis=0, ddof=1) + 1e-300) * len(sums) ** 0.5
    bar = -special.stdtrit(len(sums) - 1, LEVEL / 2 / len(scores))
    return (light, levels, blocks[0]) if scores.max() > bar else None
