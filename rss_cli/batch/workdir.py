"""The artifacts that a job keeps under --workdir: resuming from them, and retiring them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from rss_cli import __version__, files
from rss_cli.artifacts import artifact
from rss_cli.artifacts.outputs import ENDINGS, header, stem
from rss_cli.errors import RssError
from rss_cli.method.job import Input
from rss_cli.method.results import Result
from rss_cli.read.names import resolve
from rss_cli.settings import STAGES, Settings, Stage

STALE = ".stale"  # is added to the name of an artifact whose job has since failed


def kept_stages(keep_all: bool) -> Sequence[Stage]:
    return STAGES if keep_all else STAGES[-1:]


class Slot(NamedTuple):
    """One job's place in a work folder.

    It is named by the job's file, --by values and response, but not by its other options.
    """

    folder: Path
    name: str

    @staticmethod
    def of(folder: Path, path: str, by: Mapping[str, str] | None, target: str | None) -> Slot:
        place = str(files.place(path))
        # Relative, so that the data and the folder can move together, unless on different drives.
        with suppress(ValueError):
            place = os.path.relpath(place, folder.resolve())
        return Slot(folder, _name(stem(path), place, by or {}, target))

    @staticmethod
    def of_input(folder: Path, given: Input) -> Slot:
        target = given.settings.target
        if given.path is None:
            return Slot(folder, _name("data", given.source.digest, given.by or {}, target))
        return Slot.of(folder, given.path, given.by, target)

    def path(self, stage: Stage = "select") -> Path:
        return self.folder / (self.name + ENDINGS[stage])

    def result_for(self, given: Input, stages: Sequence[Stage]) -> Result | None:
        # A job that starts from an artifact need not have run the earlier stages.
        needed, source = stages[-1:] if given.saved else stages, given.source
        return self.finished(needed, source.name, source.digest, given.settings, given.by)

    def finished(
        self, stages: Sequence[Stage], name: str, digest: str | None, settings: Settings, by: object
    ) -> Result | None:
        """The saved result, if the artifacts are whole and nothing they came from has changed."""
        if not all(self.path(stage).is_file() for stage in stages):
            return None
        for stage in stages:
            try:
                found = artifact.load(self.path(stage))
            except RssError:
                return None
            result = found.result
            saved = (found.version, result.stage, result.digest, result.settings, result.by)
            if saved != (__version__, stage, digest, settings, by):
                return None
        return replace(result, input=name)

    def tidy(self, written: Collection[Stage]) -> None:
        """Remove what is left of earlier runs, now that there is a new result."""
        for stage in ENDINGS:
            Path(f"{self.path(stage)}{STALE}").unlink(missing_ok=True)
            if stage not in written:
                self.path(stage).unlink(missing_ok=True)


def retire(
    folder: Path,
    inputs: Sequence[str],
    targets: Sequence[str],
    by: Sequence[str],
    done: Collection[Slot | None] = (),
) -> Iterator[Path]:
    """Rename the results that this run should have renewed and did not, and give their new paths.

    Their jobs failed, or their --by values have left the file. Other jobs' results stay.
    """
    others = defaultdict(list)  # by the first word of the name
    for path in sorted(folder.glob("*" + ENDINGS["select"])):
        slot = Slot(folder, path.name.removesuffix(ENDINGS["select"]))
        if slot not in done:
            others[slot.name.partition("-")[0]].append(slot)
    protected = {os.path.realpath(name) for name in inputs}
    for name in dict.fromkeys(inputs):
        word, named, _ = files.safe_name([stem(name)], []).partition("-")
        # A file name without a plain letter or digit leaves no word in its jobs' names.
        for slot in others[word] if named else [s for group in others.values() for s in group]:
            paths = [slot.path(stage) for stage in ENDINGS]
            is_input = any(os.path.realpath(path) in protected for path in paths)
            if _is_job_of(slot, name, targets, by) and not is_input:
                for path in filter(Path.exists, paths):
                    path.replace(f"{path}{STALE}")
                yield Path(f"{slot.path()}{STALE}")


def _is_job_of(slot: Slot, name: str, targets: Sequence[str], by: Sequence[str]) -> bool:
    parts, target = _identity(slot.path())
    if slot != Slot.of(slot.folder, name, parts, target):
        return False
    inherited_parts, inherited_target = _identity(name)
    try:
        columns = resolve(by, list(parts), "--by") if by else []
    except RssError:
        return False
    asked = target in targets if targets else target == inherited_target
    return asked and {*columns, *inherited_parts} == set(parts)


def _identity(path: Path | str) -> tuple[dict[str, Any], str | None]:
    """An artifact's --by values and response, as its name was made from them."""
    match header(path):
        case {"result": {"by": by, "settings": {"target": target}}}:
            return by or {}, target
    return {}, None


def _name(label: str, place: str, by: Mapping[str, str], target: str | None) -> str:
    return files.safe_name([label, *by.values(), target or ""], [place, *by])
