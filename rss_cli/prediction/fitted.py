"""A final model evaluated on rows that it was not fitted to."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.errors import DataError
from rss_cli.method.patterns import basis
from rss_cli.method.results import Result, Selection
from rss_cli.method.shapes.columns import Straight, terms
from rss_cli.prepare.new_rows import Encoded


def finished(result: Result) -> Selection:
    if result.selection is None:
        raise DataError(
            f"This result stops at the {result.stage} stage, so it has no model yet. "
            "Finish it with `rss select ARTIFACT -o result.parquet`."
        )
    return result.selection


def straight(result: Result, rows: Encoded) -> Straight:
    """Rows that were encoded for the selected variables, as shapes take them."""
    return Straight(result.selected_variables, rows.x, rows.tick, rows.group, rows.clock, rows.past)


def regressors(result: Result, rows: Straight) -> Floats:
    """A column for each of the model's coefficients, then the trend and cycles at those times."""
    patterns = basis.columns(result.adjustments, rows.tick, rows.clock)
    return np.hstack([terms(rows, result.shapes), patterns])


def means(result: Result, columns: Floats, group: Ints) -> Floats:
    """From `regressors`, on the fitted scale. NaN for an unknown value or an unseen group."""
    model = finished(result).model
    estimates = [*result.coefficients.values(), *model.adjustment_estimates]
    levels = np.append(model.levels, np.nan)[np.minimum(group, len(model.levels))]
    return levels + columns @ np.array(estimates)


def error_scales(result: Result, fitted: Floats, group: Ints, weights: Floats | None) -> Floats:
    """Each row's error scale over the model's. A weight that is not known is a typical one."""
    found, family, trained = result.rectification, result.family, result.rows
    scales = np.array(found.series_scales)[group] if found and found.series_scales else 1.0
    precision = np.ones(len(group)) if weights is None else np.where(weights > 0, weights, np.nan)
    if family.linearised and trained.fitted is not None:
        precision = precision * family.slope(fitted) / family.slope(trained.fitted).mean()
    typical = 1.0 if trained.weight is None else float(np.median(trained.weight))
    return scales / np.sqrt(np.nan_to_num(precision, nan=typical))
