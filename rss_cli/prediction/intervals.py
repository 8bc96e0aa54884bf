"""How far a new response may lie from its prediction, and what earlier errors say about it.

Variances are in units of `Model.sigma` squared. Everything is on the fitted scale.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from rss_cli.arrays import Floats, Ints
from rss_cli.method.results import Model, Result
from rss_cli.prediction.fitted import adjustments, finished
from rss_cli.stats.series.ar import HORIZON, autocovariances, whitener
from rss_cli.stats.series.forecast import credible, variance_dof

_SLOW = ("trend", "shift", "season")


@dataclass(frozen=True)
class NewRows:
    """Rows that have a prediction, sorted by group and tick. A tick may repeat."""

    columns: Floats  # as `fitted.regressors` gives them
    error: Floats  # the response minus the prediction; NaN where it is not known
    tick: Ints
    group: Ints


def margins(result: Result, new: NewRows, level: float) -> Floats:
    """Half the width of each interval around the prediction."""
    model, rows = finished(result).model, result.rows
    starts = np.searchsorted(rows.group, np.arange(len(model.levels) + 1))
    first, last = rows.tick[starts[:-1]][new.group], rows.tick[starts[1:] - 1][new.group]
    beyond = np.clip(np.maximum(first - new.tick, new.tick - last), 0, HORIZON)
    covariances = autocovariances(result.ar, int(beyond.max()))
    # The estimated level carries the training errors, which a nearby row partly shares.
    shared = covariances[beyond] / covariances[0] if result.ar else 0
    of_level = 1 / np.array(model.level_weights)[new.group]
    of_slopes = np.square(_deviations(model, new)).sum(axis=1)
    variance = np.maximum(covariances[0] + of_level * (1 - 2 * shared), 1) + of_slopes
    if result.ar:
        # The level and each slow term absorbed about `of_level` of the variance that the AR saw.
        variance *= 1 + _slow_terms(result) * of_level / covariances[0] * (1 - np.square(shared))
    return _multiplier(result, model, level) * np.sqrt(variance)


def forecasts(result: Result, new: NewRows, level: float) -> tuple[Floats, Floats]:
    """Each row's error as forecast from earlier ones, and half the width of its interval.

    Both are NaN for a row with no known error before it in its series.
    """
    model, ar = finished(result).model, result.ar
    tick, group, error, place = _with_history(result, new)
    known = np.isfinite(error)
    error = np.where(known, error, 0)
    usable = credible(ar, model.sigma, error, known, tick, group) if ar else known
    filter_ = whitener(ar, tick, group, usable)

    # An error in the parameters enters a forecast only through the filtered regressors.
    deviations, series = _deviations(model, new), np.zeros(len(tick))
    variance = np.square(filter_.sd[place]) * (1 + len(ar) / model.dof)
    for column in deviations.T:
        series[place] = column
        variance += np.square(column - filter_.predict(series)[place])
    carried = filter_.predict(np.ones(len(tick)))[place]
    variance += np.square(1 - carried) / np.array(model.level_weights)[new.group]

    # One step ahead the variance is well known; many steps ahead, as poorly as the marginal one.
    forgotten = (np.square(filter_.sd[place]) - 1) / max(autocovariances(ar, 0)[0] - 1, 1e-9)
    near = special.stdtrit(model.dof, (1 + level) / 2) * model.sigma
    margin = (near + forgotten * (_multiplier(result, model, level) - near)) * np.sqrt(variance)
    earlier = np.cumsum(known) - known
    informed = (earlier > earlier[np.searchsorted(group, group)])[place]
    expected = filter_.predict(error)[place]
    return np.where(informed, expected, np.nan), np.where(informed, margin, np.nan)


def _slow_terms(result: Result) -> int:
    return 1 + sum(each.width for each in adjustments(result) if each.kind in _SLOW)


def _multiplier(result: Result, model: Model, level: float) -> float:
    return special.stdtrit(variance_dof(result.ar, model.dof), (1 + level) / 2) * model.sigma


def _deviations(model: Model, new: NewRows) -> Floats:
    """Rows whose squared lengths are the variances due to the estimated slopes."""
    if not model.spread:
        return new.columns
    centred = new.columns - np.array(model.centre)[new.group]
    return centred / np.array(model.spread) @ np.array(model.root)


def _with_history(result: Result, new: NewRows) -> tuple[Ints, Ints, Floats, Ints]:
    """Ticks, groups and errors on one axis, and each new row's place there.

    The axis has each series' training rows that precede all its new ones, then each new tick once,
    so that rows at the same time never inform each other.
    """
    rows = result.rows
    assert rows.fitted is not None
    begins = np.full(rows.group[-1] + 1, np.iinfo(np.int64).min)
    begins[new.group[::-1]] = new.tick[::-1]
    old = np.flatnonzero(rows.tick < begins[rows.group])
    distinct = np.append(True, (np.diff(new.tick) != 0) | (np.diff(new.group) != 0))
    slot, known = np.cumsum(distinct) - 1, np.isfinite(new.error)
    errors = np.bincount(slot, np.where(known, new.error, 0)) / np.bincount(slot, known)
    tick = np.append(rows.tick[old], new.tick[distinct])
    group = np.append(rows.group[old], new.group[distinct])
    error = np.append(rows.response[old] - rows.fitted[old], errors)
    order = np.argsort(group, kind="stable")
    return tick[order], group[order], error[order], np.argsort(order)[len(old) + slot]
