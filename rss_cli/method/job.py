"""What goes into the pipeline, and what comes out of it."""

from __future__ import annotations

from dataclasses import dataclass

from rss_cli.method.results import Result
from rss_cli.prepare.dataset import Dataset
from rss_cli.read.source import Source
from rss_cli.settings import Settings


@dataclass(frozen=True)
class Input:
    source: Source  # the original columns; for an artifact, the original file's name too
    settings: Settings
    saved: Result | None = None  # an artifact's result, as stored
    by: dict[str, str] | None = None
    notes: tuple[str, ...] = ()
    path: str | None = None  # the file that was opened; None for stdin and frames


@dataclass(frozen=True)
class Analysis:
    source: Source
    dataset: Dataset
    result: Result
