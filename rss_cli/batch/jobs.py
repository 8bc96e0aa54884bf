"""A batch of selection jobs: one for each file, --by value and response."""

from __future__ import annotations

import io
import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, cast

from rss_cli import files
from rss_cli.artifacts import artifact
from rss_cli.batch.executor import Ready, Workers, parallel_map
from rss_cli.batch.parsing import Unparsed, is_data_file
from rss_cli.batch.parts import split
from rss_cli.batch.workdir import Slot, kept_stages
from rss_cli.errors import DataError, RssError, UsageError
from rss_cli.method.job import Analysis, Input
from rss_cli.method.pipeline import analyse
from rss_cli.method.results import Result
from rss_cli.progress import SILENT, Progress
from rss_cli.settings import STAGES, Settings, Stage


@dataclass(frozen=True)
class Outcome:
    """A job's result, or why it has none."""

    input: str
    by: dict[str, str] | None
    target: str | None
    result: Result | None = None
    error: RssError | None = None
    reused: bool = False  # the result was found under --workdir
    slot: Slot | None = None  # where the result is kept there


class _Job(NamedTuple):
    blank: Outcome  # says which job it is
    data: Input | Unparsed
    stages: Sequence[Stage]  # whose artifacts are wanted


class _Reply(NamedTuple):
    """Workers write no files: they may not share our disk, and may be killed at any moment."""

    outcome: Outcome
    artifacts: Sequence[tuple[Stage, bytes]] = ()


def select_many(
    inputs: Sequence[str],
    given: Mapping[str, Any],
    targets: Sequence[str] = (),
    by: Sequence[str] = (),
    workdir: Path | None = None,
    workers: Workers = Workers(),  # noqa: B008  (frozen)
    progress: Progress = SILENT,
    keep_stages: bool = False,
) -> Generator[Outcome, None, None]:
    """Every job's outcome: file by file, then by --by value, then by response."""
    Settings(**given)  # a wrong option is not one job's failure
    if inputs.count(files.STREAM) > 1:
        raise UsageError("Stdin can be read only once: give - once.")
    if workdir is not None:
        files.make_folder(workdir, inputs)
    responses: list[str | None] = [*dict.fromkeys(targets)] or [None]
    protected = {os.path.realpath(name) for name in inputs}
    stages = kept_stages(keep_stages) if workdir else ()
    total = len(inputs) * len(responses)  # grows as --by splits each file

    def jobs() -> Iterator[_Job | Ready[_Reply]]:
        nonlocal total
        for name, data in zip(inputs, _opened(inputs, given, bool(by), workers), strict=True):
            try:
                if isinstance(data, RssError):
                    raise data
                count, parts = (1, [data]) if isinstance(data, Unparsed) else split(data, by)
            except Exception as error:
                failure = _explained(error)
                for target in responses:
                    yield Ready(_Reply(Outcome(name, None, target, error=failure)))
                continue
            total += (count - 1) * len(responses)
            for part in parts:
                for target in responses:
                    yield _plan(name, part, target, workdir, stages, protected)

    replies = parallel_map(
        _run, jobs(), workers, if_lost=lambda job, error: _Reply(replace(job.blank, error=error))
    )
    with closing(replies):
        for done, reply in enumerate(replies, 1):
            progress("Jobs", done, total)
            yield _saved(reply)


def _opened(
    inputs: Sequence[str], given: Mapping[str, Any], by: bool, workers: Workers
) -> Iterator[Input | Unparsed | RssError]:
    """Each input in turn. Files are left for their jobs to parse, unless --by must split them."""

    def start(name: str) -> Unparsed | Ready[Input | RssError]:
        file = Unparsed(name, given)
        # This process parses on all its cores, so only a cluster can split files sooner.
        if len(inputs) == 1 or not is_data_file(name) or (by and not workers.scheduler):
            return Ready(_parse(file))
        return file.packed() if workers.scheduler else file

    started = map(start, inputs)
    if by and workers.scheduler:
        return parallel_map(_parse, started, workers, if_lost=lambda _, error: error)
    return (item.value if isinstance(item, Ready) else item for item in started)


def _parse(file: Unparsed) -> Input | RssError:
    try:
        return file.parse()
    except Exception as error:
        return _explained(error)


def _plan(
    name: str,
    data: Input | Unparsed,
    target: str | None,
    workdir: Path | None,
    stages: Sequence[Stage],
    protected: set[str],
) -> _Job | Ready[_Reply]:
    if isinstance(data, Unparsed):
        target = target or data.given.get("target")
        data = replace(data, given={**data.given, "target": target})
        by, slot = None, Slot.of(workdir, name, None, target) if workdir else None
    else:
        target = target or data.settings.target
        data = replace(data, settings=replace(data.settings, target=target))
        by, slot = data.by, Slot.of_input(workdir, data) if workdir else None
    blank = Outcome(name, by, target, slot=slot)
    if slot:
        if result := _finished(slot, data, stages):
            return Ready(_Reply(replace(blank, target=result.target, result=result, reused=True)))
        for path in map(slot.path, STAGES):
            if os.path.realpath(path) in protected:
                error = UsageError(f"{path} is one of the inputs. Choose another --workdir.")
                return Ready(_Reply(replace(blank, error=error)))
    return _Job(blank, data, stages)


def _finished(slot: Slot, data: Input | Unparsed, stages: Sequence[Stage]) -> Result | None:
    if isinstance(data, Input):
        return slot.result_for(data, stages)
    if not slot.path().exists():  # spares hashing the file
        return None
    return slot.finished(stages, data.name, files.digest(data.name), Settings(**data.given), None)


def _run(job: _Job) -> _Reply:
    artifacts = []

    def save(analysis: Analysis) -> None:
        if (stage := cast(Stage, analysis.result.stage)) in job.stages:
            artifact.dump(analysis, buffer := io.BytesIO())
            artifacts.append((stage, buffer.getvalue()))

    try:
        given = job.data.parse() if isinstance(job.data, Unparsed) else job.data
        result = analyse(given, "select", on_stage=save).result
    except Exception as error:
        return _Reply(replace(job.blank, error=_explained(error)))
    return _Reply(replace(job.blank, target=result.target, result=result), artifacts)


def _saved(reply: _Reply) -> Outcome:
    if (slot := reply.outcome.slot) and reply.artifacts:
        try:
            for stage, content in reply.artifacts:
                files.write_bytes(slot.path(stage), content)
            slot.tidy(dict(reply.artifacts))
        except (RssError, OSError) as error:
            return replace(reply.outcome, result=None, error=_explained(error))
    return reply.outcome


def _explained(error: Exception) -> RssError:
    """Whatever stops one job must not stop the others. The copy holds no frames, hence no data."""
    if isinstance(error, RssError):
        return type(error)(*error.args)
    if isinstance(error, MemoryError):
        return DataError("Out of memory. Try a lower --jobs.")
    return DataError(f"Unexpected failure: {type(error).__name__}: {error}")
