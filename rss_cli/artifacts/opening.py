"""What a command starts from: a data file, or the artifact of an earlier stage."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from rss_cli import files
from rss_cli.artifacts import artifact
from rss_cli.artifacts.outputs import spare_source, staleness
from rss_cli.errors import UsageError
from rss_cli.method.job import Input
from rss_cli.method.results import Result
from rss_cli.read.reader import read
from rss_cli.read.source import Source
from rss_cli.settings import Settings, flag, overlaid
from rss_cli.startup import LARGE_BLOCK


def open_input(
    data: Any, given: Mapping[str, Any], outputs: Sequence[str] = (), content: bytes | None = None
) -> Input:
    """Read a path, "-", a DataFrame or an Arrow table. `given` overrides an artifact's options.

    It is an error if one of `outputs` would replace the data that an artifact was made from.
    `content` is as in `read`.
    """
    opened = _open(data, given, content)
    if opened.saved:
        for output in outputs:
            spare_source(output, opened.source, opened.path)
    # Columns in one piece reach NumPy without a copy, which the heap would never give back.
    table = opened.source.table.combine_chunks()
    opened = replace(opened, source=replace(opened.source, table=table))
    # Arrow would keep the memory that parsing, or an artifact's added columns, took.
    if table.nbytes > LARGE_BLOCK:
        pa.default_memory_pool().release_unused()
    return opened


def open_result(path: str, outputs: Sequence[str] = ()) -> Result:
    """The result in an artifact, if `outputs` can be written without harm to it or its source."""
    for output in outputs:
        files.check_output(output, [path])
    found = artifact.load(path)
    for output in outputs:
        spare_source(output, found.source, path)
    return replace(found.result, warnings=found.result.warnings + staleness(path))


def _open(data: Any, given: Mapping[str, Any], content: bytes | None) -> Input:
    settings = Settings(**given)
    source = read(data, settings, content)
    path = str(data) if isinstance(data, str | Path) and not files.is_stream(data) else None
    found = artifact.restore(source)
    if found is None:
        return Input(
            replace(source, origin=files.origin(path) if path else ""), settings, path=path
        )
    return replace(resume(found.source, found.result, given), path=path)


def resume(source: Source, result: Result, given: Mapping[str, Any]) -> Input:
    """Go on from an earlier result, with its options where `given` is silent."""
    saved = result.settings
    settings = Settings(**overlaid(vars(saved), given))
    notes = []
    for name, step in settings.changes(saved).items():
        if step == "read":
            raise UsageError(
                f"{flag(name)} says how to read a data file, and cannot apply to an artifact. "
                f"Leave it out, or give it with the original data, {source.name}."
            )
        before = getattr(saved, name)
        if isinstance(before, tuple) and not set(before) <= set(getattr(settings, name)):
            notes.append(f"{flag(name)} replaces the artifact's {flag(name)} {','.join(before)}.")
    return Input(source, settings, result, result.by, tuple(notes))
