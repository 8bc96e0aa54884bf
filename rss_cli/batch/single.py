"""One selection job in this process, without loading what a batch needs."""

from __future__ import annotations

from pathlib import Path
from typing import cast

from rss_cli import files
from rss_cli.artifacts import artifact
from rss_cli.batch.workdir import Slot, kept_stages
from rss_cli.method.job import Analysis, Input
from rss_cli.method.pipeline import analyse
from rss_cli.method.results import Result
from rss_cli.progress import SILENT, Progress
from rss_cli.settings import Stage


def select_one(
    given: Input,
    workdir: Path | None = None,
    output: Path | str | None = None,
    progress: Progress = SILENT,
    keep_stages: bool = True,
) -> Result:
    """Run one job in this process, or take its result from `workdir`."""
    slot, stages = None, kept_stages(keep_stages)
    if workdir is not None:
        files.make_folder(workdir, [given.path] if given.path else [])
        slot = Slot.of_input(workdir, given)
        if result := slot.result_for(given, stages):
            if output is not None:
                files.write_bytes(output, slot.path().read_bytes())
            return result

    def save(analysis: Analysis) -> None:
        if slot and analysis.result.stage in stages:
            artifact.write(analysis, slot.path(cast(Stage, analysis.result.stage)))

    analysis = analyse(given, "select", progress, save)
    if slot:
        slot.tidy(stages)
    if output is not None:
        artifact.write(analysis, output)
    return analysis.result
