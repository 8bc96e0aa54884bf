"""How a table of analysed rows says which rows they are."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Ints
from rss_cli.method.results import Result
from rss_cli.read import arrow


def row_keys(result: Result, which: Ints) -> dict[str, pa.Array]:
    """The columns `row`, `time` and `series`, null where they do not apply."""
    rows, absent = result.rows, arrow.array(np.full(len(which), np.nan))
    time, labels = times(result), result.layout.group_labels
    stamp = pa.timestamp("us") if result.layout.time.kind == "calendar" else None
    return {
        "row": arrow.array(rows.source_row[which]),
        "time": absent if time is None else arrow.array(time[which], kind=stamp),
        "series": arrow.text(rows.group[which], labels) if labels else absent,
    }


def times(result: Result) -> Any:
    """Each row's clock, or the value of an evenly spaced time column; otherwise None."""
    axis = result.layout.time
    if axis.kind == "number" and axis.scale.regular:
        return np.round(axis.scale.origin + axis.scale.pace * result.rows.tick, 10)
    return result.rows.clock
