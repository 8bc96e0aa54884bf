"""`rss select`: one job, or a batch of them."""

from collections.abc import Collection, Generator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rss_cli.commands import analysis
from rss_cli.commands.options import (
    OUTPUT,
    Artifact,
    Format,
    Given,
    Jobs,
    Quiet,
    Scheduler,
    Strict,
    expanded,
    option,
    takes_settings,
)
from rss_cli.commands.streams import Streams, explain
from rss_cli.errors import DataError, UsageError
from rss_cli.settings import COLUMNS, Settings

if TYPE_CHECKING:
    from rss_cli.batch.jobs import Outcome
    from rss_cli.batch.workdir import Slot
    from rss_cli.method.results import Result


@takes_settings(Settings)
def select(
    data: Annotated[
        list[str],
        typer.Argument(
            metavar="DATA...",
            help="CSV, Excel or Parquet files, artifacts, or - for stdin.",
            callback=expanded,
        ),
    ],
    given: Given,
    targets: tuple[str, ...],
    by: Annotated[
        list[str] | None, option("COLS", "Run a separate job for each value of these.", COLUMNS)
    ] = None,
    output: Artifact = None,
    workdir: Annotated[
        Path | None,
        option("DIR", "Keep the artifacts here; a rerun skips finished jobs.", OUTPUT),
    ] = None,
    keep_stages: Annotated[
        bool | None,
        option(None, "Keep the earlier stages there too. Default: only for a single job.", OUTPUT),
    ] = None,
    format: Format = "table",
    quiet: Quiet = False,
    strict: Strict = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the columns that drive the response: the whole job in one command.

    Rectifies and concentrates, unless the input already has been, then counts how often each
    column is in the best subset of half the rows. Several files, --by or a repeated -y run one
    job for each combination.

    Examples:
        rss select data.csv --criterion bic --splits 50
        rss select data.csv -y PM10 --time year,month,day,hour -o result.parquet
        rss select *.csv -y PM10 -y NO2 --workdir results --format csv
    """
    from rss_cli.artifacts.opening import open_input
    from rss_cli.artifacts.outputs import mark_stale, unmark
    from rss_cli.batch.single import select_one
    from rss_cli.batch.workdir import retire
    from rss_cli.method.results import Doubt

    single = len(data) == 1 and len(targets) <= 1 and not by
    if output is not None and (scheduler or not single):
        raise UsageError("-o takes a single job on this machine. Keep artifacts with --workdir.")
    if format == "names" and not single:
        raise UsageError("--format names takes a single job. Use csv or json for a batch.")
    if single and targets:
        given["target"] = targets[0]

    keep = single if keep_stages is None else keep_stages

    def retire_all_but(done: Collection["Slot | None"]) -> None:
        if workdir is None:
            return
        for path in retire(workdir, data, targets, by or (), done):
            message = f"This run did not renew an earlier result, which is now {path}."
            streams.warnings([Doubt("stale", message)])

    def run_single() -> "Result":
        if scheduler:
            (job,) = run_batch()
            if job.result is None:
                raise DataError(str(job.error))
            return job.result
        analysis.limit_cores(jobs)
        opened = open_input(data[0], given, [str(path) for path in (output, workdir) if path])
        return select_one(opened, workdir, output, streams.progress, keep)

    def run_batch() -> Generator["Outcome", None, None]:
        from rss_cli.batch.executor import Workers
        from rss_cli.batch.jobs import select_many

        workers = Workers(jobs, scheduler)
        return select_many(data, given, targets, by or (), workdir, workers, streams.progress, keep)

    with Streams(quiet, format, data[0] if len(data) == 1 else None, strict) as streams:
        if not single:
            with closing(run_batch()) as outcomes:
                retire_all_but(analysis.present_batch(outcomes, streams))
            return
        if output is not None:
            analysis.check_artifact_path(output, data[0], streams)
        try:
            result = run_single()
        except Exception as error:
            if not isinstance(error, UsageError):
                mark_stale(output, explain(error))
                retire_all_but(())
            raise
        analysis.present(result, streams)
        if output is not None:
            unmark(output)
            analysis.hint("report", output, streams, "-o", "report.html")
