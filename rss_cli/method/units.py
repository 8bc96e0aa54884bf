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
    values = result.family.response(fitted, error + smearing(result, fitted))
    return np.clip(values, model.bounds[0], min(model.bounds[1], model.highest))


def smearing(result: Result, fitted: Floats) -> Floats:
    """What the log family adds to a fitted value, so that its exponential is a mean."""
    assert result.selection is not None
    model = result.selection.model
    knots, more = zip(*model.uneven_smearing or [(0.0, 0.0)], strict=True)
    return model.smearing + np.interp(fitted, knots, more)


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
        values = result.family.mean(fitted + smearing(result, fitted))
        offset = result.layout.response.log_offset
        return values if offset is None else np.exp(values) - offset


def steepness(result: Result, fitted: Floats) -> Floats:
    """The derivative of `unbounded`."""
    assert result.selection is not None
    step = 1e-3
    tilt = 1 + (smearing(result, fitted + step) - smearing(result, fitted - step)) / (2 * step)
    family, fitted = result.family, fitted + smearing(result, fitted)
    with np.errstate(over="ignore"):
        slope: Floats = tilt * np.exp(fitted) if family.name == "log" else np.ones_like(fitted)
        slope = family.slope(fitted) if family.name == "binary" else slope
        logged = result.layout.response.log_offset is not None
        return slope * np.exp(family.mean(fitted)) if logged else slope
