"""`rss concentrate`."""

from rss_cli.commands.analysis import limit_cores, run_stage
from rss_cli.commands.options import (
    Artifact,
    Data,
    Folder,
    FormatWithoutNames,
    Given,
    Jobs,
    Quiet,
    Strict,
    takes_settings,
)
from rss_cli.commands.streams import Streams
from rss_cli.settings import RectifyOptions


@takes_settings(RectifyOptions)
def concentrate(
    data: Data,
    given: Given,
    output: Artifact = None,
    workdir: Folder = None,
    format: FormatWithoutNames = "table",
    quiet: Quiet = False,
    strict: Strict = False,
    jobs: Jobs = None,
) -> None:
    """Set aside outlying rows, by robust residuals and RFCH distances.

    Rectifies first if that has not been done. The artifact, by default
    <name>.concentrated.parquet in the current folder, says of every row whether it was kept
    and why.

    Examples:
        rss concentrate rectified.parquet -o clean.parquet
        rss concentrate data.csv -y PM10 --method paper
    """
    limit_cores(jobs)
    with Streams(quiet, format, data, strict) as streams:
        run_stage("concentrate", data, given, output, workdir, streams)
