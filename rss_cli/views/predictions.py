"""Predictions as CSV, JSON, Parquet or a table."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from rss_cli.prediction.predictions import NUMBERS, Predictions
from rss_cli.views import records, tables
from rss_cli.views.text import number, percent

if TYPE_CHECKING:
    from rss_cli.views.terminal import Block

_ROWS_SHOWN = 1000


def blocks(found: Predictions) -> Iterator[Block]:
    """For people: empty columns are left out, and so are the rows after the first thousand."""
    from rss_cli.views import terminal

    table = tables.readable(found.table().slice(0, _ROWS_SHOWN))
    table = table.select([i for i, c in enumerate(table.columns) if c.null_count < len(c)])
    ends = {"low": f"{percent(found.level)} from", "high": "to"}
    names = table.column_names
    headers = [ends.get(name.removeprefix("forecast_"), name) for name in names]
    rows = [[_cell(name, value) for name, value in row.items()] for row in table.to_pylist()]
    align = "".join("r" if name in ("row", *NUMBERS) else "l" for name in names)
    yield from (terminal.facts([("Response", found.target)]), "")
    yield terminal.table(headers, rows, align)
    if hidden := len(found.prediction) - len(table):
        yield terminal.text(f"{hidden:,} more rows; --format csv has them all.", terminal.FAINT)


def _cell(name: str, value: Any) -> str:
    return "" if value is None else number(value) if name in NUMBERS else str(value)


def _write_table(found: Predictions, file: BinaryIO) -> None:
    from rss_cli.views.terminal import render

    file.write(render(blocks(found), io.StringIO()).encode())


def _write_json(found: Predictions, file: BinaryIO) -> None:
    head = {
        "schema_version": records.SCHEMA_VERSION,
        "input": found.input,
        "by": None,
        "error": None,
        "target": found.target,
        "target_source": "artifact",
        "rows": {"read": len(found.prediction), "used": np.isfinite(found.prediction).sum()},
        "notes": found.notes,
        "warnings": [vars(warning) for warning in found.warnings],
        "level": found.level,
        "score": found.score and vars(found.score),
    }
    tables.json(head, "predictions", found.table(), file)


WRITERS: dict[str, Callable[[Predictions, BinaryIO], None]] = {
    "csv": lambda found, file: tables.csv(found.table(), file),
    "parquet": lambda found, file: tables.parquet(found.table(), file),
    "json": _write_json,
    "table": _write_table,
}
