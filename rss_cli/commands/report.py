"""`rss report`."""

import os
from typing import Annotated, Literal

import typer

from rss_cli.commands import analysis
from rss_cli.commands.options import OUTPUT, Quiet, Strict, expanded, option
from rss_cli.commands.streams import Streams
from rss_cli.errors import UsageError

_SUFFIXES = {
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".json": "json",
    ".csv": "csv",
    ".txt": "table",
}


def report(
    artifacts: Annotated[
        list[str],
        typer.Argument(
            metavar="ARTIFACT...",
            help="A saved result, or - for stdin; for a batch, several or a work folder.",
            callback=expanded,
        ),
    ],
    output: Annotated[
        str | None,
        option("FILE", "Write here: .html, .md, .json, .csv or .txt.", OUTPUT, "--output", "-o"),
    ] = None,
    flagged: Annotated[
        str | None, option("FILE", "Write the rows set aside here, as CSV; - is stdout.", OUTPUT)
    ] = None,
    format: Annotated[
        Literal["table", "json", "csv", "names", "html", "markdown"] | None,
        option(
            "FORMAT",
            "table, json, csv, names, html or markdown. Default: as -o ends, else table.",
            OUTPUT,
        ),
    ] = None,
    quiet: Quiet = False,
    strict: Strict = False,
) -> None:
    """Show a saved result, or make a page of it, without recomputing.

    A rectified or concentrated artifact gives the summary of that stage.

    Examples:
        rss report result.parquet
        rss report result.parquet -o report.html --flagged outliers.csv
        rss report results/ -o network.html
    """
    from rss_cli.artifacts.opening import open_result
    from rss_cli.files import STREAM, write_bytes
    from rss_cli.views.formats import document

    artifact = artifacts[0]
    with Streams(quiet, format or "table", artifact, strict) as streams:
        if len(artifacts) > 1 or os.path.isdir(artifact):
            if flagged or format == "names":
                raise UsageError("--flagged and --format names take a single artifact.")
            _report_batch(artifacts, output or STREAM, format, streams)
            return
        wanted = {}  # destination to format
        if output or format or flagged != STREAM:
            wanted[output or STREAM] = format or _format_of(output or STREAM)
        if flagged:
            if os.path.realpath(flagged) in map(os.path.realpath, wanted):
                raise UsageError("The report and --flagged need different destinations.")
            wanted[flagged] = "flagged"
        result = open_result(artifact, list(wanted))
        shown = wanted.get(STREAM) in ("table", "json", "csv", "names")
        if not shown:
            streams.warnings(result.warnings)
        for path, kind in wanted.items():
            if path == STREAM and shown:
                analysis.present(result, streams)
                continue
            write_bytes(path, document(result, kind).encode(errors="backslashreplace"))
            if path != STREAM:
                streams.hint(f"Wrote {path}.")


def _report_batch(names: list[str], output: str, format: str | None, streams: Streams) -> None:
    from rss_cli.batch.saved import saved_jobs
    from rss_cli.files import STREAM, write_bytes
    from rss_cli.views.formats import batch_document

    format, jobs = format or _format_of(output), saved_jobs(names, [output])
    if output == STREAM and format in ("table", "json", "csv"):
        analysis.present_batch(jobs, streams)
        return
    page = batch_document((analysis.heeded(job, streams) for job in jobs), format)
    write_bytes(output, page.encode(errors="backslashreplace"))
    if output != STREAM:
        streams.hint(f"Wrote {output}.")


def _format_of(output: str) -> str:
    if output == "-":
        return "table"
    if format := _SUFFIXES.get(os.path.splitext(output)[1].lower()):
        return format
    raise UsageError(f"Give -o a name that ends in {', '.join(_SUFFIXES)}, or add --format.")
