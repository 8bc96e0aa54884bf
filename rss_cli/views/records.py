"""What all output for scripts shares: strict JSON lines, safe CSV, and lists of names."""

from __future__ import annotations

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rss_cli.views.text import plain

if TYPE_CHECKING:
    from rss_cli.method.results import Result
    from rss_cli.studies.compare import Comparison

Record = dict[str, Any]

SCHEMA_VERSION = 2
# A dash alone, or before nothing but digits, is harmless.
_FORMULA = re.compile(r"\s*(?:[=+@]|-(?![\d.]*$))")


def envelope(result: Result | Comparison) -> Record:
    """The keys that every command's JSON object starts with."""
    return {
        "schema_version": SCHEMA_VERSION,
        "input": result.input,
        "by": result.by,
        "error": None,
        "target": result.target,
        "target_source": result.layout.target_source,
        "rows": {"read": result.rows_read, "used": result.rows_used},
        "notes": list(result.notes),
    }


def failure(
    input: str | None, error: str, by: dict[str, str] | None = None, target: str | None = None
) -> Record:
    """The same keys for a job that failed."""
    return {
        "schema_version": SCHEMA_VERSION,
        "input": input,
        "by": by,
        "error": error,
        "target": target,
        "target_source": None,
        "rows": {"read": None, "used": None},
        "notes": [],
    }


def json_line(record: Record) -> str:
    """One line of ASCII, so that names survive any locale. NaN and infinity become null."""
    return json.dumps(_strict(record), allow_nan=False) + "\n"


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return _strict(value.tolist()) if hasattr(value, "tolist") else value


def csv_lines(rows: Iterable[Sequence[Any]]) -> str:
    """CSV in which numbers stay numbers, None and NaN are empty, and no text is a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return csv_text(value)
    value = _strict(value)
    return str(value).lower() if isinstance(value, bool) else value


def csv_text(text: str) -> str:
    """Text for a CSV cell, behind an apostrophe if a spreadsheet would run it."""
    text = plain(text)
    return "'" + text if _FORMULA.match(text) else text


def name_lines(names: Iterable[str]) -> str:
    return "".join(plain(name) + "\n" for name in names)
