"""A final model evaluated on rows that it was not fitted to."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.errors import DataError
from rss_cli.method.patterns import basis
from rss_cli.method.results import Adjustment, Result, Selection
from rss_cli.prepare.dataset import Variable


def finished(result: Result) -> Selection:
    if result.selection is None:
        raise DataError(
            f"This result stops at the {result.stage} stage, so it has no model yet. "
            "Finish it with `rss select ARTIFACT -o result.parquet`."
        )
    return result.selection


def adjustments(result: Result) -> tuple[Adjustment, ...]:
    return result.rectification.adjustments if result.rectification else ()


def regressors(result: Result, x: Floats, tick: Ints, clock: Ints | None) -> Floats:
    """The selected variables' terms `x`, then the trend and cycles at those times."""
    return np.hstack([x, basis.columns(adjustments(result), tick, clock)])


def means(result: Result, columns: Floats, group: Ints) -> Floats:
    """From `regressors`, on the fitted scale. NaN for an unknown value or an unseen group."""
    model = finished(result).model
    estimates = [*result.coefficients.values(), *model.adjustment_estimates]
    levels = np.append(model.levels, np.nan)[np.minimum(group, len(model.levels))]
    return levels + columns @ np.array(estimates)


def own_units(response: Variable, values: Floats) -> Floats:
    """Undo --log, to 12 digits, so that a reading of 35 comes back as 35."""
    if response.log_offset is None:
        return values
    with np.errstate(all="ignore"):
        unit = 10.0 ** np.clip(11 - np.floor(values / np.log(10)), 0, 300)
        return np.round((np.exp(values) - response.log_offset) * unit) / unit + 0.0
