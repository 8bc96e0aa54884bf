"""Where a series moves to a new level for good."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rss_cli.method.days import Days
from rss_cli.method.design import Design
from rss_cli.method.patterns.step_fit import Series, StepFit

LEAST_ROWS = 60
ALONE = 5.5  # the standard score that a shift needs: slow errors make false ones of up to about 5
BESIDE_BENDS = 4.0  # a cubic takes up most of a step, so less is asked beside one
ENOUGH_MEANS = 365  # so many show any shift that their rows would
# A longer series is tested on so many means of runs: it is likely to be finer than days, too.
LONG, MEANS = 10_000, 500


def found(design: Design, series: Series) -> list[int]:
    """The rows at which the series shifts.

    An hourly filter leaves little of a real step, and takes a passing front for one. So daily means
    decide, and the rows then give the hour. Hours themselves are believed only of a large shift.
    """
    if design.groups > 1:
        return []
    if (means := _means(design, series)) is None:
        return _shifts(design, series)
    rows = []
    if places := np.searchsorted(series.rows, _shifts(design, means)).tolist():
        reach = 2 * -(-len(series.rows) // len(means.rows))
        rows = series.rows[StepFit(design, series).placed(places, reach)].tolist()
    if len(means.rows) < ENOUGH_MEANS:
        rows += _shifts(design, series.with_steps(rows))
    return rows


def _means(design: Design, series: Series) -> Series | None:
    """Of days, or else of equal runs of a long series."""
    usable = np.zeros(design.n, dtype=bool)
    usable[series.rows] = True
    columns = np.column_stack([series.values, series.lean, series.bends])
    if days := Days.of(design, usable):
        laid = np.zeros((design.n, columns.shape[1]))
        laid[series.rows] = columns
        means, first, time = days.means(laid), days.first, days.day
    elif len(columns) > LONG and not design.within_days:
        time = series.time // -(-(series.time[-1] + 1) // MEANS)
        time, starts, counts = np.unique(time, return_index=True, return_counts=True)
        means, first = np.add.reduceat(columns, starts) / counts[:, None], series.rows[starts]
    else:
        return None
    lean = 1 + series.lean.shape[1]
    return Series(means[:, 0], first, time, means[:, 1:lean], means[:, lean:], steps=series.steps)


def _shifts(design: Design, series: Series) -> list[int]:
    """Candidates are gathered generously. Then each must stand with the others fitted, under an AR
    model that is estimated with them fitted; and stand again beside a trend that bends.
    """
    if len(series.rows) < LEAST_ROWS:
        return []
    fit = StepFit(design, series)
    jumps = fit.standing(fit.candidates(), ALONE, wary=True)
    if jumps and fit.might_bend(list(jumps)):
        bent = replace(series, lean=np.hstack([series.lean, series.bends]))
        jumps = StepFit(design, bent).standing(jumps, BESIDE_BENDS, wary=False)
    return series.rows[fit.placed(list(jumps), fit.edge)].tolist()
