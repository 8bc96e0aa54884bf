"""The artifacts that a job keeps under --workdir, and resuming from them."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rss_cli import __version__, files
from rss_cli.artifacts import artifact
from rss_cli.artifacts.outputs import ENDINGS, stem
from rss_cli.errors import RssError
from rss_cli.method.job import Input
from rss_cli.method.results import Result


def artifact_paths(given: Input, workdir: Path) -> dict[str, Path]:
    """A job is named by its file, --by values and response, but not by its other options."""
    if given.path is None:
        label, place = "data", given.source.digest
    else:
        label, place = stem(given.path), str(files.place(given.path))
        # Relative, so that the data and the folder can move together, unless on different drives.
        with suppress(ValueError):
            place = os.path.relpath(place, workdir.resolve())
    by, target = given.by or {}, given.settings.target
    name = files.safe_name([label, *by.values(), target or ""], [place, *by])
    return {stage: workdir / (name + ending) for stage, ending in ENDINGS.items()}


def finished(given: Input, paths: dict[str, Path]) -> Result | None:
    """The job's saved result, if its artifacts are whole and nothing they came from has changed."""
    result = None
    # A job that starts from an artifact need not have run the earlier stages.
    for stage in ENDINGS if given.saved is None else ("select",):
        if not paths[stage].is_file():
            return None
        try:
            found = artifact.load(paths[stage])
        except RssError:
            return None
        result = found.result
        saved = (found.version, result.stage, result.digest, result.settings, result.by)
        if saved != (__version__, stage, given.source.digest, given.settings, given.by):
            return None
    return result and replace(result, input=given.source.name)
