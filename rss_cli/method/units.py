"""From the scale on which a model is fitted back to the response's own units."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.method.results import Result
from rss_cli.prepare.dataset import Variable


def expected(result: Result, fitted: Floats, error: Floats | float = 0.0) -> Floats:
    """The mean response at these fitted values, where this error is foreseen.

    It is in the response's own units, but for --log: see `own_units`.
    """
    assert result.selection is not None
    model = result.selection.model
    values = result.family.response(fitted, np.asarray(error + model.smearing))
    return np.clip(values, model.bounds[0], min(model.bounds[1], model.highest))


def own_units(response: Variable, values: Floats) -> Floats:
    """Undo --log, to 12 digits, so that a reading of 35 comes back as 35."""
    if response.log_offset is None:
        return values
    with np.errstate(all="ignore"):
        unit = 10.0 ** np.clip(11 - np.floor(values / np.log(10)), 0, 300)
        return np.round((np.exp(values) - response.log_offset) * unit) / unit + 0.0


def multiplies(result: Result) -> bool:
    """Whether the fitted scale is a logarithm, so that effects are percentages."""
    return (result.family.name == "log") != (result.layout.response.log_offset is not None)


def unbounded(result: Result, fitted: Floats) -> Floats:
    """The mean response in its own units, not kept within the range of the training rows."""
    assert result.selection is not None
    with np.errstate(over="ignore"):
        values = result.family.mean(fitted + result.selection.model.smearing)
        offset = result.layout.response.log_offset
        return values if offset is None else np.exp(values) - offset


def steepness(result: Result, fitted: Floats) -> Floats:
    """The derivative of `unbounded`."""
    assert result.selection is not None
    family, fitted = result.family, fitted + result.selection.model.smearing
    with np.errstate(over="ignore"):
        slope = np.exp(fitted) if family.name == "log" else np.ones_like(fitted)
        slope = family.slope(fitted) if family.name == "binary" else slope
        logged = result.layout.response.log_offset is not None
        return slope * np.exp(family.mean(fitted)) if logged else slope
