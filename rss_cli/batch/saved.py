"""The jobs of a finished batch, from its work folder or from a list of artifacts."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from rss_cli.artifacts.opening import open_result
from rss_cli.artifacts.outputs import ENDINGS, header
from rss_cli.batch.jobs import Outcome
from rss_cli.batch.workdir import STALE
from rss_cli.errors import DataError, UsageError
from rss_cli.method.results import Result
from rss_cli.prediction.fitted import finished
from rss_cli.prepare.by import LABELS


def saved_jobs(given: Sequence[str | Result], outputs: Sequence[str] = ()) -> Iterator[Outcome]:
    """One at a time. A job whose result in a folder was retired counts as failed."""
    if not given:
        raise UsageError("A batch needs at least one result.")
    for each in given:
        folder = isinstance(each, str) and os.path.isdir(each)
        for item in _within(str(each)) if folder else [each]:
            result = open_result(item, outputs) if isinstance(item, str) else item
            finished(result)
            if folder and str(item).endswith(STALE):
                error = DataError("Its last run failed, or its rows have left the file.")
                yield Outcome(result.input, result.by, result.target, error=error)
            else:
                yield Outcome(result.input, result.by, result.target, result)


def results_in(folder: str) -> list[Path]:
    """The retired ones too."""
    pattern = "*" + ENDINGS["select"]
    paths = sorted([*Path(folder).glob(pattern), *Path(folder).glob(pattern + STALE)])
    if not paths:
        raise DataError(f"There are no results in {folder}. `rss select --workdir` writes them.")
    return paths


def _within(folder: str) -> list[str]:
    return [str(path) for path in sorted(results_in(folder), key=_place)]


def _place(path: Path) -> tuple[str, list[tuple[int, str]]]:
    """By file, then by --by value: in calendar order, by number, or else by name."""
    match header(path):
        case {"result": {"input": name, "by": by}}:
            return name, [_rank(column, value) for column, value in (by or {}).items()]
    return "", []


def _rank(column: str, value: str) -> tuple[int, str]:
    if value.isdecimal():
        return int(value), ""
    labels = LABELS.get(column, ())
    return (labels.index(value), "") if value in labels else (-1, value)
