"""The rows that were set aside, each with its statistics, the cut-offs and the reason."""

from __future__ import annotations

import io

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Ints
from rss_cli.errors import DataError
from rss_cli.method.results import VERDICTS, Result
from rss_cli.method.units import expected, own_units
from rss_cli.prediction.row_keys import row_keys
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
    columns = row_keys(result, which)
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
