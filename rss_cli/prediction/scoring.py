"""How good predictions were where the response is known, and where they are a guess."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.effects.training import restored_rows
from rss_cli.method.results import Doubt, Result
from rss_cli.method.units import own_units
from rss_cli.prediction.fitted import straight
from rss_cli.prepare.new_rows import Encoded
from rss_cli.read.cells.dates import DAY, HOUR, months_of

FAR = 0.5  # of the training range: a value beyond its end by more is far outside
LEAST_ROWS = 2  # behind a seasonal mean; with fewer, the series' overall mean stands in
_PLACES = 12 * 24  # months by hours


@dataclass(frozen=True)
class Score:
    """In the response's own units, over the rows that have both a response and a prediction."""

    rows: int
    rmse: float
    bias: float  # the mean of the prediction less the response
    coverage: float | None  # the share between `low` and `high`, unless those bound a probability
    baseline: str  # what the rival predicts: the training rows' "seasonal mean", or their "mean"
    baseline_rmse: float
    forecast_rmse: float | None  # on those of the rows that have a forecast

    def __str__(self) -> str:
        errors = (
            f"RMSE {self.rmse:.4g}, against {self.baseline_rmse:.4g} for the {self.baseline}; "
            f"bias {self.bias:+.3g}."
        )
        if self.coverage is None:
            return errors
        inside = f"{self.coverage:.1%} of the {self.rows:,} known responses"
        return f"{errors} {inside} lie between low and high."


def scored(
    result: Result,
    new: Encoded,
    observed: Floats,
    prediction: Floats,
    low: Floats,
    high: Floats,
    forecast: Floats,
) -> Score | None:
    """The arrays have an entry for each row of `new`, so that a period counts once."""
    known = np.flatnonzero(np.isfinite(observed + prediction))
    if not len(known):
        return None
    y, clock = observed[known], None if new.clock is None else new.clock[known]
    baseline, seasonal = _seasonal_means(result, new.group[known], clock)
    later = (forecast[known] - y)[np.isfinite(forecast[known])]
    inside = float(np.mean((low[known] <= y) & (y <= high[known])))
    return Score(
        rows=len(known),
        rmse=_rms(prediction[known] - y),
        bias=float(np.mean(prediction[known] - y)),
        coverage=None if result.family.name == "binary" else inside,
        baseline="seasonal mean" if seasonal else "mean",
        baseline_rmse=_rms(baseline - y),
        forecast_rmse=_rms(later) if len(later) else None,
    )


def _rms(errors: Floats) -> float:
    largest = np.abs(errors).max() or 1.0  # squares of wild values would overflow
    return float(largest * np.sqrt(np.mean(np.square(errors / largest))))


def _seasonal_means(result: Result, group: Ints, clock: Ints | None) -> tuple[Floats, bool]:
    """The mean of the clean training rows with the same series, month and hour of the day."""
    rows, kept = result.rows, result.rows.kept
    y, series = own_units(result.layout.response, rows.response[kept]), rows.group[kept]
    counts = np.bincount(series, minlength=group.max() + 1)
    overall = np.where(counts, np.bincount(series, y, len(counts)) / counts.clip(1), y.mean())
    if clock is None or rows.clock is None:
        return overall[group], False
    both = np.concatenate([rows.clock[kept], clock])
    place = months_of(both.astype(float)) % 12 * 24 + both % DAY // HOUR
    cell = np.unique(np.append(series, group) * _PLACES + place, return_inverse=True)[1]
    trained, wanted = cell[: len(y)], cell[len(y) :]
    sizes = np.bincount(trained, minlength=cell.max() + 1)[wanted]
    means = np.bincount(trained, y, cell.max() + 1)[wanted] / sizes.clip(1)
    enough = sizes >= LEAST_ROWS
    return np.where(enough, means, overall[group]), bool(enough.any())


def out_of_range(result: Result, new: Encoded) -> Iterator[Doubt]:
    """One warning for the numbers that lie far outside those of the clean training rows."""
    if result.source is None or not result.selected:
        return
    trained, given, found = restored_rows(result), straight(result, new), []
    for variable in (each for each in given.variables if each.kind == "numeric"):
        column = given.columns(variable.name).start
        seen, values = trained.x[result.rows.kept, column], given.x[:, column]
        ends = np.array([seen.min(), seen.max()])
        reach = FAR * (ends[1] - ends[0])
        if rows := int(np.sum((values < ends[0] - reach) | (values > ends[1] + reach))):
            low, high = own_units(variable, ends) if variable.change == "none" else ends
            where = f"{rows:,} row{'s' * (rows != 1)}"
            found.append(f"{variable.name} in {where} (fitted on {low:.4g} to {high:.4g})")
    if found:
        yield Doubt(
            "out_of_range",
            f"Values lie far outside the training range: {'; '.join(found)}. Predictions there "
            "are unreliable. Check the units.",
        )
