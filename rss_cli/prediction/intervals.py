"""How far a new response may lie from its prediction, and what earlier errors say about it.

Variances are in units of `Model.sigma` squared. Everything is on the fitted scale.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from rss_cli.arrays import Floats, Ints
from rss_cli.method.concentrate.cutoffs import CUTOFF
from rss_cli.method.concentrate.outliers import predecessors
from rss_cli.method.results import LEVERAGE, Model, Result
from rss_cli.prediction import tails
from rss_cli.prediction.fitted import finished
from rss_cli.stats.series.ar import HORIZON, autocovariances, whitener
from rss_cli.stats.series.forecast import credible, variance_dof

_SLOW = ("trend", "shift", "season")


@dataclass(frozen=True)
class NewRows:
    """Rows that have a prediction, sorted by group and tick. A tick may repeat."""

    columns: Floats  # as `fitted.regressors` gives them
    mean: Floats
    scale: Floats  # of each row's error, over the model's
    error: Floats  # the response minus the mean, over `scale`; NaN where it is not known
    tick: Ints
    group: Ints


def margins(result: Result, new: NewRows, level: float) -> Floats:
    """Shape (2, rows): how far each interval reaches below and above the mean.

    For a yes/no response it is the interval of the probability.
    """
    model, rows = finished(result).model, result.rows
    starts = np.searchsorted(rows.group, np.arange(len(model.levels) + 1))
    first, last = rows.tick[starts[:-1]][new.group], rows.tick[starts[1:] - 1][new.group]
    beyond = np.clip(np.maximum(first - new.tick, new.tick - last), 0, HORIZON)
    covariances = autocovariances(result.ar, int(beyond.max()))
    # The estimated level carries the training errors, which a nearby row partly shares.
    shared = covariances[beyond] / covariances[0] if result.ar else 0
    of_level = 1 / np.array(model.level_weights)[new.group]
    of_slopes = np.square(_deviations(model, new)).sum(axis=1)
    if result.family.name == "binary":
        return np.tile(_multiplier(result, model, level) * np.sqrt(of_level + of_slopes), (2, 1))
    own = np.square(new.scale)
    variance = np.maximum(own * covariances[0] + of_level * (1 - 2 * shared), own) + of_slopes
    if result.ar:
        # The level and each slow term absorbed about `of_level` of the variance that the AR saw.
        absorbed = _slow_terms(result) * of_level / (own * covariances[0])
        variance *= 1 + absorbed * (1 - np.square(shared))
    errors = _training_errors(result) / np.sqrt(covariances[0])
    widths = _tails(result, errors, new, level, variance_dof(result.ar, model.dof))
    return widths * _multiplier(result, model, level) * np.sqrt(variance)


def forecasts(result: Result, new: NewRows, level: float) -> tuple[Floats, Floats, Floats]:
    """Each row's error as forecast from earlier ones, and its margins as in `margins`.

    Both are NaN for a row with no known error before it in its series. Last comes the share of the
    error's variance that is foreseen.
    """
    model, ar = finished(result).model, result.ar
    tick, group, error, place = _with_history(result, new)
    known = np.isfinite(error)
    error = np.where(known, error, 0)
    usable = credible(ar, model.sigma, error, known, tick, group) if ar else known
    filter_ = whitener(ar, tick, group, usable)

    # An error in the parameters enters a forecast only through the filtered regressors.
    deviations, series = _deviations(model, new), np.zeros(len(tick))
    variance = np.square(filter_.sd[place] * new.scale) * (1 + len(ar) / model.dof)
    for column in deviations.T:
        series[place] = column
        variance += np.square(column - filter_.predict(series)[place])
    carried = filter_.predict(np.ones(len(tick)))[place]
    variance += np.square(1 - carried) / np.array(model.level_weights)[new.group]

    # One step ahead the variance is well known; many steps ahead, as poorly as the marginal one.
    forgotten = (np.square(filter_.sd[place]) - 1) / max(autocovariances(ar, 0)[0] - 1, 1e-9)
    near = special.stdtrit(model.dof, (1 + level) / 2) * model.sigma
    margin = (near + forgotten * (_multiplier(result, model, level) - near)) * np.sqrt(variance)
    if model.observed_tails:
        rows = result.rows
        shocks = whitener(ar, rows.tick, rows.group, predecessors(rows.verdict))
        margin = margin * _tails(
            result, shocks.apply(_training_errors(result)), new, level, model.dof
        )
    foreseen = 1 - np.square(filter_.sd[place]) / autocovariances(ar, 0)[0]
    earlier = np.cumsum(known) - known
    informed = (earlier > earlier[np.searchsorted(group, group)])[place]
    expected = filter_.predict(error)[place] * new.scale
    return np.where(informed, expected, np.nan), np.where(informed, margin, np.nan), foreseen


def _training_errors(result: Result) -> Floats:
    """Each divided by its row's error scale, so that all have one spread."""
    rows = result.rows
    assert rows.fitted is not None
    errors = result.family.deviation(rows.response, rows.fitted)
    return errors if rows.weight is None else errors * np.sqrt(rows.weight)


def _tails(
    result: Result, errors: Floats, new: NewRows, level: float, independent: float
) -> Floats:
    """Factors on the two margins, from the training errors. Bad readings are left out."""
    model, rows = finished(result).model, result.rows
    if not model.observed_tails or rows.fitted is None:
        return np.ones((2, 1))
    sound, found = predecessors(rows.verdict), result.concentration
    if found and (found.residual_cutoff or 0) >= 2 * CUTOFF:  # heavy tails are the errors' nature
        sound = rows.verdict != LEVERAGE
    return tails.factors(
        errors[sound] / model.sigma, rows.fitted[sound], new.mean, level, independent
    )


def _slow_terms(result: Result) -> int:
    return 1 + sum(each.width for each in result.adjustments if each.kind in _SLOW)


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
    begins = np.full(rows.group[-1] + 1, np.iinfo(np.int64).min)
    begins[new.group[::-1]] = new.tick[::-1]
    old = np.flatnonzero(rows.tick < begins[rows.group])
    distinct = np.append(True, (np.diff(new.tick) != 0) | (np.diff(new.group) != 0))
    slot, known = np.cumsum(distinct) - 1, np.isfinite(new.error)
    errors = np.bincount(slot, np.where(known, new.error, 0)) / np.bincount(slot, known)
    tick = np.append(rows.tick[old], new.tick[distinct])
    group = np.append(rows.group[old], new.group[distinct])
    error = np.append(_training_errors(result)[old], errors)
    order = np.argsort(group, kind="stable")
    return tick[order], group[order], error[order], np.argsort(order)[len(old) + slot]
