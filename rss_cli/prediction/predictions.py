"""A saved model applied to new rows. docs/predict.md has the formulas."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Bools, Floats
from rss_cli.artifacts import artifact
from rss_cli.errors import DataError, UsageError
from rss_cli.method.results import Doubt, Result
from rss_cli.method.units import expected, own_units, smearing
from rss_cli.prediction.fitted import error_scales, finished, means, regressors, straight
from rss_cli.prediction.intervals import NewRows, forecasts, margins
from rss_cli.prediction.scoring import Score, out_of_range, scored
from rss_cli.prepare.by import rows_of
from rss_cli.prepare.new_rows import Encoded, encode
from rss_cli.read import arrow
from rss_cli.read.names import fold, listing
from rss_cli.read.reader import read
from rss_cli.read.source import Source

NUMBERS = ("observed", "prediction", "low", "high", "forecast", "forecast_low", "forecast_high")
SIDES = np.array([[-1], [1]])
_OTHER_JOB = "of another --by job"


@dataclass(frozen=True)
class Predictions:
    """One entry per input row, in input order and the response's own units; NaN where none."""

    input: str
    target: str
    level: float
    keys: pa.Table  # the input's time and group columns
    observed: Floats
    prediction: Floats  # from the predictors alone
    low: Floats
    high: Floats
    forecast: Floats  # also from the errors of earlier rows
    forecast_low: Floats
    forecast_high: Floats
    reason: pa.Array  # text: why a row has no prediction
    notes: tuple[str, ...] = ()
    warnings: tuple[Doubt, ...] = ()
    score: Score | None = None  # where some responses are known

    def table(self) -> pa.Table:
        """The columns as `rss predict` writes them. A key that would clash gains underscores."""
        own = {name: arrow.array(getattr(self, name)) for name in NUMBERS} | {"reason": self.reason}
        columns = {"row": arrow.array(np.arange(1, len(self.prediction) + 1))}
        for name, key in zip(self.keys.column_names, self.keys.columns, strict=True):
            while name in own or name in columns:
                name += "_"
            columns[name] = key
        return pa.Table.from_arrays([*columns.values(), *own.values()], [*columns, *own])


def predict(
    result: Result, data: Any, level: float = 0.95, reading: Mapping[str, Any] | None = None
) -> Predictions:
    """Predict the rows of a path, "-", DataFrame or Arrow table, with intervals at `level`.

    The data is read as the training file was, but for the settings in `reading`.
    """
    if not 0 < level < 1:
        raise UsageError("--level must lie between 0 and 1, such as 0.95.")
    finished(result)
    layout, source = result.layout, read(data, replace(result.settings, **(reading or {})))
    if saved := artifact.restore(source):
        source = replace(saved.source, name=source.name)
    new = _encoded(result, source)
    with np.errstate(over="ignore", invalid="ignore"):
        own = own_units(layout.response, _numbers(result, new, level))
    own[~np.isfinite(own)] = np.nan
    values = own[:, new.position]
    keys = {fold(name) for name in (*layout.time.columns, *layout.group_columns)}
    predictions = Predictions(
        input=source.name,
        target=result.target,
        level=level,
        keys=source.table.select(
            [name for name in source.table.column_names if fold(name) in keys]
        ),
        **dict(zip(NUMBERS, values, strict=True)),
        reason=_reasons(new, np.isnan(values[1])),
    )
    predictions = replace(predictions, score=scored(result, new, *own[:5, :-1]))
    notes = (*source.notes_on(layout.columns(result.selected)), *_notes(result, predictions))
    warnings = (*_warnings(predictions), *out_of_range(result, new))
    return replace(predictions, notes=notes, warnings=warnings)


def _encoded(result: Result, source: Source) -> Encoded:
    """The model of one --by job takes only the rows with that job's values."""
    table, time = source.table, result.layout.time
    ours = rows_of(table, result.by or {}, time)
    if not ours.any():
        raise DataError(f"The new data has no rows{' of this --by job' if len(table) else ''}.")
    part = source if ours.all() else replace(source, table=table.filter(arrow.array(ours)))
    same = source.digest == result.digest
    new = encode(part, result.layout, result.settings, result.selected, result.source, same)
    daily = any(part.form == "daily" for shape in result.shapes for part in shape.parts)
    if time.kind == "calendar" and new.clock is None and (result.adjustments or daily):
        raise DataError(
            f"The model has a trend or cycle, so the new data needs {listing(time.columns)}."
        )
    position, reasons = np.full(len(ours), -1), np.full(len(ours), _OTHER_JOB, object)
    position[ours], reasons[ours] = new.position, new.reasons
    return replace(new, position=position, reasons=tuple(reasons))


def _numbers(result: Result, new: Encoded, level: float) -> Floats:
    """A row for each of NUMBERS, before --log is undone. The last column serves position -1."""
    values = np.full((len(NUMBERS), len(new.y) + 1), np.nan)
    values[0, :-1] = new.y
    columns = regressors(result, straight(result, new))
    mean = means(result, columns, new.group)
    rows = np.flatnonzero(np.isfinite(mean))
    if not len(rows):
        return values
    mean, group, family = mean[rows], new.group[rows], result.family
    scale = error_scales(result, mean, group, None if new.weights is None else new.weights[rows])
    error = family.deviation(new.y[rows], mean) / scale
    usable = NewRows(columns[rows], mean, scale, error, new.tick[rows], group)
    margin, model = margins(result, usable, level), finished(result).model

    def with_interval(centre: Floats, ends: Floats) -> Floats:
        low, high = np.clip(ends, *model.bounds)
        return np.array([centre, np.minimum(low, centre), np.maximum(high, centre)])

    if family.name == "binary":
        ends = family.mean(mean + SIDES * margin)
    else:
        ends = family.response(mean, SIDES * margin)
    values[1:4, rows] = with_interval(expected(result, mean), ends)
    if result.layout.time.kind != "none":
        foreseen, margin, known = forecasts(result, usable, level)
        centre = expected(result, mean, foreseen - known * smearing(result, mean))
        if family.name == "binary":
            ends = ends + centre - values[1, rows]
        else:
            ends = family.response(mean, foreseen + SIDES * margin)
        values[4:, rows] = with_interval(centre, ends)
    return values


def _reasons(new: Encoded, empty: Bools) -> pa.Array:
    labels: dict[str, int] = {}
    index = np.full(len(empty), -1)
    index[empty] = [
        labels.setdefault(new.reasons[row] or "too large to compute", len(labels))
        for row in np.flatnonzero(empty).tolist()
    ]
    return arrow.text(index, list(labels))


def _warnings(found: Predictions) -> Iterator[Doubt]:
    index, labels = arrow.codes(found.reason)
    counts = np.bincount(index[index >= 0], minlength=len(labels))
    if set(labels) - {_OTHER_JOB}:
        common = [f"{labels[i]} ({counts[i]:,})" for i in np.argsort(-counts, kind="stable")[:3]]
        yield Doubt(
            "unpredicted_rows",
            f"No prediction for {counts.sum():,} of {len(index):,} rows: "
            f"{'; '.join(common)}{'; others' if len(labels) > 3 else ''}.",
        )


def _notes(result: Result, found: Predictions) -> Iterator[str]:
    if result.layout.response.log_offset is not None:
        yield f"{result.target} was fitted on a log scale: a prediction is a median, not a mean."
    if absent := [
        c for c in result.layout.time.columns if fold(c) not in map(fold, found.keys.column_names)
    ]:
        yield f"Without {listing(absent)}, the rows are taken to follow the training rows directly."
    if result.settings.resample:
        yield f"The model is of periods of {result.settings.resample}: each row shows its period's."
    if found.score:
        yield str(found.score)
