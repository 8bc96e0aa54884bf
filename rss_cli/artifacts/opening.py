"""What a command starts from: a data file, or the artifact of an earlier stage."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from rss_cli import files
from rss_cli.artifacts import artifact
from rss_cli.errors import UsageError
from rss_cli.method.job import Input
from rss_cli.method.results import Result
from rss_cli.read.reader import read
from rss_cli.read.source import Source
from rss_cli.settings import Settings, flag, overlaid


def open_input(data: Any, given: Mapping[str, Any]) -> Input:
    """Read a path, "-", a DataFrame or an Arrow table. `given` overrides an artifact's options."""
    opened = _open(data, given)
    # Columns in one piece reach NumPy without a copy, which the heap would never give back.
    table = opened.source.table.combine_chunks()
    opened = replace(opened, source=replace(opened.source, table=table))
    # Arrow would keep the memory that parsing, or an artifact's added columns, took.
    pa.default_memory_pool().release_unused()
    return opened


def _open(data: Any, given: Mapping[str, Any]) -> Input:
    settings = Settings(**given)
    source = read(data, settings)
    path = str(data) if isinstance(data, str | Path) and not files.is_stream(data) else None
    found = artifact.restore(source)
    if found is None:
        return Input(replace(source, origin=_origin(path)), settings, path=path)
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


def _origin(path: str | None) -> str:
    """Tells one place on disk from another, without putting folder names in an artifact."""
    if path is None:
        return ""
    return hashlib.sha256(os.fsencode(files.place(path))).hexdigest()[:16]
