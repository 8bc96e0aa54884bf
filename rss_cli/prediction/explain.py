"""Each observation as the sum of its drivers, trend, cycles and residual, in its own units."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Floats
from rss_cli.method.effects.parts import Parts, split
from rss_cli.method.effects.training import Training
from rss_cli.method.results import Result
from rss_cli.method.units import multiplies, own_units, steepness, unbounded
from rss_cli.prediction.fitted import finished
from rss_cli.prediction.row_keys import row_keys
from rss_cli.read import arrow

_SUMS = ("baseline", "trend", "cycles", "residual", "normalised")
_TINY = 1e-6  # on a log or log-odds scale: over a smaller step the curve is a straight line


@dataclass(frozen=True)
class Explanation:
    """One entry per analysed row, outliers included, in the order of series and time."""

    result: Result
    observed: Floats  # the sum of the drivers, baseline, trend, cycles and residual
    drivers: dict[str, Floats]  # what each adds to the response, against its usual effect
    baseline: Floats
    trend: Floats  # with the level shifts
    cycles: Floats
    residual: Floats
    normalised: Floats  # the observation with every driver's effect at its usual size
    notes: tuple[str, ...]

    def table(self) -> pa.Table:
        """The columns as `rss explain` writes them. A driver whose name is taken gains `_`."""
        keys = row_keys(self.result, np.arange(len(self.observed)))
        columns = {"row": keys["row"], "time": keys["time"], "observed": arrow.array(self.observed)}
        last = {name: arrow.array(getattr(self, name)) for name in _SUMS}
        last |= {"series": keys["series"]} if self.result.layout.group_labels else {}
        for driver, values in self.drivers.items():
            name = driver
            while name in columns or name in last or (name != driver and name in self.drivers):
                name += "_"
            columns[name] = arrow.array(values)
        return pa.Table.from_arrays([*columns.values(), *last.values()], [*columns, *last])


def explain(result: Result) -> Explanation:
    finished(result)
    return from_parts(result, split(Training.restored(result)))


def from_parts(result: Result, parts: Parts) -> Explanation:
    """The trend is added to the baseline, then the cycles, and then the drivers together."""
    observed = own_units(result.layout.response, result.rows.response)
    together, notes = parts.drivers.sum(axis=1), []
    steps = np.cumsum([parts.baseline, parts.trend, parts.cycles, together], axis=0)
    baseline, with_trend, with_cycles, fitted = unbounded(result, steps)
    drivers = parts.drivers
    with np.errstate(all="ignore"):
        normalised = observed - (fitted - with_cycles)
        if result.family.name != "normal" or multiplies(result):
            secant = (fitted - with_cycles) / together
            slope = np.where(np.abs(together) > _TINY, secant, steepness(result, steps[2]))
            drivers = drivers * slope[:, None]
            scale = "log-odds" if result.family.name == "binary" else "log"
            notes.append(
                f"The effects add up on the {scale} scale. The columns are in the units of "
                f"{result.target} and add up to it: the drivers share their joint effect in "
                f"proportion to their effects on the {scale} scale."
            )
        if multiplies(result):
            offset = result.family.offset + (result.layout.response.log_offset or 0)
            normalised = (observed + offset) * np.exp(-together) - offset
        elif result.family.name == "binary":  # a single yes or no cannot be moved
            normalised = with_cycles
        sums = baseline, with_trend - baseline, with_cycles - with_trend, observed - fitted
    own = dict(zip(result.selected, map(_finite, drivers.T), strict=True))
    numbers = dict(zip(_SUMS, map(_finite, (*sums, normalised)), strict=True))
    return Explanation(result, observed, own, **numbers, notes=tuple(notes))


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)
