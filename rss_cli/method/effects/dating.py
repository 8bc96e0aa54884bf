"""How well the date of a level shift is known."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rss_cli.method.concentrate.outliers import predecessors
from rss_cli.method.effects.training import Training
from rss_cli.method.patterns import basis
from rss_cli.method.results import Adjustment
from rss_cli.stats.series.ar import whitener
from rss_cli.stats.series.level_shift import step_scores

CRITICAL = 7.35  # the 95% point of twice the log likelihood ratio of a change point


def date_interval(
    training: Training, shift: Adjustment, step: float, error: float
) -> tuple[int, int]:
    """The first and last analysed row at which a likelihood-ratio test lets this shift begin.

    Each clean row between the neighbouring shifts is tried, with the level, the trend and the
    other shifts fitted again. `step` and `error` are the shift's estimate and standard error.
    """
    result, rows = training.result, training.result.rows
    others = [each for each in result.adjustments if not each.periodic and each is not shift]
    filter_ = whitener(result.ar, rows.tick, rows.group, predecessors(rows.verdict))
    filter_ = replace(filter_, sd=np.where(rows.kept, filter_.sd, np.inf))  # the rest get no weight
    columns = basis.columns([shift, *others], rows.tick, rows.clock).T
    white = np.array([filter_.apply(each) for each in (*columns, np.ones(len(rows.tick)))]).T
    series = filter_.apply(rows.linked - training.fitted) + step * white[:, 0]
    series /= np.abs(series).max() or 1
    kept = np.flatnonzero(rows.kept)
    gains = np.square(step_scores(series, white[:, 1:], filter_, np.inf)[kept, 0])

    tick = rows.tick[kept]
    origins = np.searchsorted(tick, [each.origin for each in others if each.kind == "shift"])
    place = min(int(np.searchsorted(tick, shift.origin)), len(kept) - 1)
    start = origins[origins < place].max(initial=0) + 1
    gains = gains[start : origins[origins > place].min(initial=len(kept))]
    # Gains are scaled so that the best one is (step / error) squared. Whatever widened the
    # standard error, such as errors that last for days, then widens this interval too.
    least = gains.max(initial=0) * (1 - CRITICAL * (error / (max(abs(step), error) or 1)) ** 2)
    allowed = np.append(start + np.flatnonzero(gains >= least), place)
    # The new level may have begun on any row since the clean one before.
    return int(kept[max(allowed.min() - 1, 0)] + 1), int(kept[allowed.max()])
