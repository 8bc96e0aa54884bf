"""Making a model's predictions centred on the response, and keeping them in its range."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.results import Model
from rss_cli.method.select.clean import Cleaner
from rss_cli.stats.robust.location import mad

BIN_ROWS, MOST_BINS = 100, 8
CLEAR = 3.5  # standard errors
FREAK = 6.0  # robust deviations: no error counts for more, as after one enormous shock
WHOLES = (1.0, 100.0)  # a response that reaches one of these exactly, and no more, is a share


def calibrated(cleaner: Cleaner, model: Model, fitted: Floats) -> tuple[Model, Floats]:
    """The model and its fitted values, with each level set so that its errors average zero.

    A filter near a random walk hardly sees the level, and multiplies any lean in the shocks.
    Real shocks count here, though the fit left them out: the series did go where they took it.
    """
    design, rows, family = cleaner.design, cleaner.usable, cleaner.design.family
    data, shifts = design.dataset, np.zeros(design.groups)
    weights = rows * (1.0 if design.weights is None else design.weights)
    totals = np.bincount(data.group, weights)
    errors = np.where(rows, design.response - fitted, 0)
    if family.robust:
        sizes = np.abs(errors[rows]) * np.sqrt(weights[rows])
        errors[rows] /= np.maximum(sizes / (FREAK * mad(sizes) or np.inf), 1)
    sums = np.bincount(data.group, weights * errors)
    np.divide(sums, totals, out=shifts, where=totals > 0)
    fitted, y = fitted + shifts[data.group], data.y[rows]
    move, intercept = float(shifts.mean()), model.intercept
    intercept = replace(
        intercept,
        estimate=intercept.estimate + move,
        low=intercept.low + move,
        high=intercept.high + move,
    )
    model = replace(model, intercept=intercept, levels=tuple((shifts + model.levels).tolist()))
    if data.layout.response.log_offset is None:
        low = 0.0 if y.min() >= 0 or family.name != "normal" else -np.inf
        high = float(y.max()) if low == 0 and y.max() in WHOLES and family.name != "log" else np.inf
        model = replace(model, bounds=(low, high))
    if family.name == "log":
        rectified = cleaner.result.rectification
        grows = rectified and any(a.kind == "trend" and a.continues for a in rectified.adjustments)
        # The exponential of a curve soon runs away outside the data.
        model = replace(model, highest=np.inf if grows else float(y.max()))
    if family.name == "log" and not family.linearised:
        blocks = design.clusters(np.flatnonzero(rows))
        model = _smeared(model, np.maximum(y, 0) + family.offset, fitted[rows], blocks)
    return replace(model, observed_tails=True), fitted


def _smeared(model: Model, y: Floats, fitted: Floats, blocks: list[Ints]) -> Model:
    """The exponential of a fitted logarithm is a median. It is scaled to match the observed total.

    Where the errors' spread differs between low and high fits, as beside a detection limit, one
    factor will not do, and each range of fitted values gets its own.
    """
    medians = np.exp(fitted)
    overall = float(np.log(y.sum() / medians.sum()))
    model = replace(model, smearing=overall)
    count = min(len(y) // BIN_ROWS, MOST_BINS)
    if count < 2:
        return model
    place = np.argsort(np.argsort(fitted, kind="stable")) * count // len(y)
    ratios = np.bincount(place, y) / np.bincount(place, medians)
    block = blocks[0] if blocks else np.arange(len(y)) % 50
    misses = np.bincount(
        block * count + place, y - ratios[place] * medians, (block.max() + 1) * count
    )
    noise = np.linalg.norm(misses.reshape(-1, count), axis=0) / np.bincount(place, y) + 1e-12
    if np.abs((np.log(ratios) - overall) / noise).max() < CLEAR:
        return model
    knots = np.log(np.bincount(place, medians) / np.bincount(place))
    # The mean must still rise with the fit.
    more = np.maximum.accumulate(knots + np.log(ratios)) - knots - overall
    return replace(model, uneven_smearing=tuple(zip(knots.tolist(), more.tolist(), strict=True)))
