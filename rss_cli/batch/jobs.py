"""Selection jobs: one, or one for each file, --by value and response."""

from __future__ import annotations

import io
import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from rss_cli import files
from rss_cli.artifacts import artifact
from rss_cli.artifacts.opening import open_input
from rss_cli.batch import workdir as store
from rss_cli.batch.executor import Ready, Workers, parallel_map
from rss_cli.batch.parts import split
from rss_cli.errors import DataError, RssError, UsageError
from rss_cli.method.job import Analysis, Input
from rss_cli.method.pipeline import analyse
from rss_cli.method.results import Result
from rss_cli.progress import SILENT, Progress
from rss_cli.settings import Settings


@dataclass(frozen=True)
class Outcome:
    """A job's result, or why it has none."""

    input: str
    by: dict[str, str] | None
    target: str | None
    result: Result | None = None
    error: RssError | None = None
    reused: bool = False  # the result was found under --workdir


class _Job(NamedTuple):
    name: str  # the input as the user gave it
    given: Input
    paths: dict[str, Path]  # empty without --workdir
    remote: bool  # the worker may not share our disk, so it sends its artifacts back

    def outcome(
        self, result: Result | None = None, error: RssError | None = None, reused: bool = False
    ) -> Outcome:
        target = result.target if result else self.given.settings.target
        return Outcome(self.name, self.given.by, target, result, error, reused)


class _Reply(NamedTuple):
    outcome: Outcome
    unsaved: Sequence[tuple[Path, bytes]] = ()  # artifacts, from a remote worker


def select_one(
    given: Input,
    workdir: Path | None = None,
    output: Path | str | None = None,
    progress: Progress = SILENT,
) -> Result:
    """Run one job in this process, or take its result from `workdir`."""
    paths = {}
    if workdir is not None:
        files.make_folder(workdir, [given.path] if given.path else [])
        paths = store.artifact_paths(given, workdir)
        if result := store.finished(given, paths):
            if output is not None:
                files.write_bytes(output, paths["select"].read_bytes())
            return result

    def save(analysis: Analysis) -> None:
        if path := paths.get(analysis.result.stage):
            artifact.write(analysis, path)

    analysis = analyse(given, "select", progress, save)
    if output is not None:
        artifact.write(analysis, output)
    return analysis.result


def select_many(
    inputs: Sequence[str],
    given: Mapping[str, Any],
    targets: Sequence[str] = (),
    by: Sequence[str] = (),
    workdir: Path | None = None,
    workers: Workers = Workers(),  # noqa: B008  (frozen)
    progress: Progress = SILENT,
) -> Generator[Outcome, None, None]:
    """Every job's outcome: file by file, then by --by value, then by response.

    This process reads each file once, when its turn comes, and the workers get tables.
    """
    Settings(**given)  # a wrong option is not one job's failure
    if inputs.count(files.STREAM) > 1:
        raise UsageError("Stdin can be read only once: give - once.")
    if workdir is not None:
        files.make_folder(workdir, inputs)
    responses: list[str | None] = [*dict.fromkeys(targets)] or [None]
    protected = {os.path.realpath(name) for name in inputs}
    total = len(inputs) * len(responses)  # grows as --by splits each file

    def jobs() -> Iterator[_Job | Ready[_Reply]]:
        nonlocal total
        for name in inputs:
            try:
                count, parts = split(open_input(name, given), by)
            except Exception as error:
                failure = _explained(error)
                for target in responses:
                    yield Ready(_Reply(Outcome(name, None, target, error=failure)))
                continue
            total += (count - 1) * len(responses)
            for part in parts:
                for target in responses:
                    yield _plan(name, part, target, workdir, protected, workers)

    replies = parallel_map(
        _run, jobs(), workers, if_lost=lambda job, error: _Reply(job.outcome(error=error))
    )
    with closing(replies):
        for done, reply in enumerate(replies, 1):
            progress("Jobs", done, total)
            yield _saved(reply)


def _plan(
    name: str,
    given: Input,
    target: str | None,
    workdir: Path | None,
    protected: set[str],
    workers: Workers,
) -> _Job | Ready[_Reply]:
    if target is not None:
        given = replace(given, settings=replace(given.settings, target=target))
    paths = {} if workdir is None else store.artifact_paths(given, workdir)
    job = _Job(name, given, paths, workers.scheduler is not None)
    if paths and (result := store.finished(given, paths)):
        return Ready(_Reply(job.outcome(result, reused=True)))
    for path in paths.values():
        if os.path.realpath(path) in protected:
            error = UsageError(f"{path} is one of the inputs. Choose another --workdir.")
            return Ready(_Reply(job.outcome(error=error)))
    return job


def _run(job: _Job) -> _Reply:
    unsaved = []

    def save(analysis: Analysis) -> None:
        path = job.paths.get(analysis.result.stage)
        if path and job.remote:
            artifact.dump(analysis, buffer := io.BytesIO())
            unsaved.append((path, buffer.getvalue()))
        elif path:
            artifact.write(analysis, path)

    try:
        return _Reply(job.outcome(analyse(job.given, "select", on_stage=save).result), unsaved)
    except Exception as error:
        return _Reply(job.outcome(error=_explained(error)), unsaved)


def _saved(reply: _Reply) -> Outcome:
    try:
        for path, content in reply.unsaved:
            files.write_bytes(path, content)
    except RssError as error:
        return replace(reply.outcome, result=None, error=error)
    return reply.outcome


def _explained(error: Exception) -> RssError:
    """Whatever stops one job must not stop the others. The copy holds no frames, hence no data."""
    if isinstance(error, RssError):
        return type(error)(*error.args)
    if isinstance(error, MemoryError):
        return DataError("Out of memory. Try a lower --jobs.")
    return DataError(f"Unexpected failure: {type(error).__name__}: {error}")
