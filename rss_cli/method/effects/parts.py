"""Every analysed row's fitted value, split into its sources."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from rss_cli.arrays import Floats
from rss_cli.method.effects.training import Training
from rss_cli.method.units import multiplies
from rss_cli.stats.rows import chunks


@dataclass(frozen=True)
class Parts:
    """On the fitted scale. All but the baseline are zero on average."""

    baseline: Floats  # the level of the row's series
    trend: Floats  # with the level shifts
    cycles: Floats
    drivers: Floats  # (rows, selected variables)


def split(training: Training) -> Parts:
    result, rows = training.result, np.arange(len(training.fitted))
    parts = np.hstack([np.zeros((len(rows), 2)), training.contributions(rows)])
    for number, pattern in enumerate(result.adjustments):
        for some in chunks(len(rows), pattern.width):
            columns, own = training.pattern_columns(number, rows[some])
            parts[some, int(pattern.periodic)] += columns @ training.estimates[own]
    clean = parts[result.rows.kept]
    # Where effects multiply, it is the factors that average 1, so the series keeps its mean.
    if multiplies(result):
        usual = special.logsumexp(clean, axis=0) - np.log(len(clean))
    else:
        usual = clean.mean(axis=0)
    parts -= usual
    baseline = np.array(training.model.levels)[result.rows.group] + usual.sum()
    return Parts(baseline, parts[:, 0], parts[:, 1], parts[:, 2:])
