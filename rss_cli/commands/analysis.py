"""What the commands that run stages, or show their results, have in common."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from rss_cli.commands.streams import Streams
from rss_cli.errors import UsageError
from rss_cli.views.text import by_label, count

if TYPE_CHECKING:
    from rss_cli.batch.jobs import Outcome
    from rss_cli.batch.workdir import Slot
    from rss_cli.commands.options import Given
    from rss_cli.method.results import Result

_NOT_PARQUET = (".csv", ".tsv", ".txt", ".json", ".xlsx", ".html", ".md")


def limit_cores(jobs: int | None) -> None:
    """Hold a single job to `jobs` cores: Arrow reads and writes on all of them otherwise."""
    if jobs is not None:
        import pyarrow as pa

        pa.set_cpu_count(min(jobs, pa.cpu_count()))


def check_artifact_path(output: str, data: str, streams: Streams) -> None:
    """Refuse a bad destination before the work, and leave stdout to an artifact sent there."""
    from rss_cli.files import check_output

    check_output(output, [data])
    if output.lower().endswith(_NOT_PARQUET):
        raise UsageError(
            f"-o writes a Parquet artifact, which {output} does not sound like. "
            "For text, redirect --format csv or json; for a page, run `rss report` on the artifact."
        )
    if output in ("-", "/dev/stdout"):
        if sys.stdout.isatty():
            raise UsageError("An artifact is binary. Pipe or redirect it, or give -o a file name.")
        streams.results = sys.stderr


def run_stage(
    stage: Literal["rectify", "concentrate"],
    data: str,
    given: Given,
    output: str | None,
    workdir: str | None,
    streams: Streams,
) -> None:
    """Take `data` as far as `stage`, write the artifact and show its summary."""
    from rss_cli.artifacts import artifact
    from rss_cli.artifacts.opening import open_input
    from rss_cli.artifacts.outputs import default_output, write_default
    from rss_cli.files import make_folder
    from rss_cli.method.pipeline import analyse

    if output is not None:
        if workdir is not None:
            raise UsageError("Give -o or --workdir, not both.")
        check_artifact_path(output, data, streams)
    elif data == "-":
        raise UsageError("Stdin has no name to give the artifact. Add -o FILE, or -o - to pipe it.")
    elif workdir is not None:
        make_folder(Path(workdir), [data])
    opened = open_input(data, given, [output or workdir or "."])
    if output is None:
        default = default_output(data, opened.source, stage, Path(workdir or ""))
        write_default(analysis := analyse(opened, stage, streams.progress), default)
        output = str(default)
    else:
        artifact.write(analysis := analyse(opened, stage, streams.progress), output)
    present(analysis.result, streams)
    hint("concentrate" if stage == "rectify" else "select", output, streams)


def hint(command: str, output: str, streams: Streams, *more: str) -> None:
    """Say where the artifact went, and what to run on it."""
    if streams.results is sys.stdout:
        path = f"./{output}" if output.startswith("-") else output
        streams.hint(f"Wrote {output}. Next: {shlex.join(['rss', command, path, *more])}")


def present(result: Result, streams: Streams) -> None:
    """The notes, then the result in the chosen format."""
    streams.remarks(result)
    if streams.format == "table":
        from rss_cli.views import summary

        streams.show(summary.blocks(result))
    else:
        from rss_cli.views.formats import document

        streams.write(document(result, streams.format))


def heeded(job: Outcome, streams: Streams) -> Outcome:
    """The job, once its error or its warnings have been said."""
    label = ", ".join(filter(None, (job.input, by_label(job.by), job.target)))
    if job.result is None:
        streams.error(str(job.error), label)
    else:
        streams.warnings(job.result.warnings, label)
    return job


def present_batch(outcomes: Iterable[Outcome], streams: Streams) -> set[Slot | None]:
    """Stream JSON and CSV in job order, or gather the table. Returns where results were kept."""
    from rss_cli.views import records, results
    from rss_cli.views.jobs import Job, said_once, titles

    if streams.format == "csv":
        streams.write(records.csv_lines([results.SELECTION_HEADER]))
    jobs, done, guessed, reused = [], set(), set(), 0
    for job in outcomes:
        reused += job.reused
        jobs.append(Job.of(heeded(job, streams)))
        if job.result is not None:
            done.add(job.slot)
            if job.result.target not in guessed:
                guessed.add(job.result.target)
                streams.guess(job.result.layout)

        if streams.format == "json":
            streams.write(records.json_line(results.job_record(job)))
        elif streams.format == "csv" and job.result is not None:
            streams.write(records.csv_lines(results.selection_rows(job.result)))
    for who, note in said_once(zip(titles(jobs), (job.notes for job in jobs), strict=True)):
        streams.notes([note], who)
    if jobs and streams.format == "table":
        from rss_cli.views import batch

        streams.show(batch.blocks(jobs, streams.width))
    if reused:
        streams.notes([f"Skipped {count(reused, 'finished job')} found in --workdir."])
    return done
