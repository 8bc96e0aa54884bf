"""The rows that were set aside, each with its statistics, the cut-offs and the reason."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Ints
from rss_cli.errors import DataError
from rss_cli.method.results import VERDICTS, Result
from rss_cli.method.units import expected, own_units
from rss_cli.read import arrow
from rss_cli.views import tables


def flagged_csv(result: Result) -> str:
    """Every row set aside, in the order of series and time."""
    if result.stage == "rectify":
        raise DataError("No rows have been judged yet. Run `rss concentrate` on this artifact.")
    text = io.BytesIO()
    tables.csv(describe(result, np.flatnonzero(~result.rows.kept)), text)
    return text.getvalue().decode()


def describe(result: Result, which: Ints) -> pa.Table:
    """Some of `result.rows`. The columns are always the same, and null where they do not apply."""
    rows, response, cut = result.rows, result.layout.response, result.concentration
    absent = np.full(len(which), np.nan)
    time, labels = times(result), result.layout.group_labels
    stamp = pa.timestamp("us") if result.layout.time.kind == "calendar" else None
    columns = {
        "row": arrow.array(rows.source_row[which]),
        "time": arrow.array(absent) if time is None else arrow.array(time[which], kind=stamp),
        "series": arrow.text(rows.group[which], labels) if labels else arrow.array(absent),
    }
    numbers = {
        "observed": own_units(response, rows.response[which]),
        "fitted": absent
        if rows.fitted is None
        else own_units(response, expected(result, rows.fitted[which])),
        "residual": rows.residual[which],
        "residual_cutoff": np.full_like(absent, cut and cut.residual_cutoff),
        "distance": rows.distance[which],
        "distance_cutoff": np.full_like(absent, cut and cut.distance_cutoff),
    }
    columns |= {name: arrow.array(values) for name, values in numbers.items()}
    columns["reason"] = arrow.text(rows.verdict[which], VERDICTS)
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def times(result: Result) -> Any:
    """Each row's clock, or the value of an evenly spaced time column; otherwise None."""
    axis = result.layout.time
    if axis.kind == "number" and axis.scale.regular:
        return np.round(axis.scale.origin + axis.scale.pace * result.rows.tick, 10)
    return result.rows.clock
