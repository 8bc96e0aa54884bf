"""`rss rectify`."""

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
def rectify(
    data: Data,
    given: Given,
    output: Artifact = None,
    workdir: Folder = None,
    format: FormatWithoutNames = "table",
    quiet: Quiet = False,
    strict: Strict = False,
    jobs: Jobs = None,
) -> None:
    """Filter out the autocorrelation of the errors, unswayed by outliers.

    Fits an MM regression with autoregressive errors and writes the filtered rows beside the
    original ones, by default to <name>.rectified.parquet in the current folder.

    Examples:
        rss rectify data.csv -y PM10 -o rectified.parquet
        rss rectify data.csv -o - | rss concentrate - -o - | rss select -
    """
    limit_cores(jobs)
    with Streams(quiet, format, data, strict) as streams:
        run_stage("rectify", data, given, output, workdir, streams)
