"""`rss compare`."""

from typing import Annotated, Literal

from rss_cli.commands.options import (
    Data,
    FormatWithoutNames,
    Given,
    Jobs,
    Quiet,
    Scheduler,
    option,
    takes_settings,
)
from rss_cli.commands.streams import Streams
from rss_cli.settings import Settings


@takes_settings(Settings, without=("method", "criterion", "top"))
def compare(
    data: Data,
    given: Given,
    runs: Annotated[
        int | None, option("N", "70/30 splits. Default: 50, fewer for large files.", "Study")
    ] = None,
    split: Annotated[
        Literal["blocks", "random"],
        option("HOW", "Test on blocks of time, or on random rows as the paper does.", "Study"),
    ] = "blocks",
    format: FormatWithoutNames = "table",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Try seven selection methods on your file and rank them by their test error.

    Each run gives every method the same 70% of the rows to clean and select on, and scores it on
    the other 30%, untrimmed.

    Examples:
        rss compare data.csv -y PM10
        rss compare data.csv -y PM10 --split random --runs 200 --format csv
    """
    from rss_cli.artifacts.opening import open_input
    from rss_cli.studies.compare import compare
    from rss_cli.views import studies

    with Streams(quiet, format, data) as streams:
        found = compare(
            open_input(data, given),
            runs=runs,
            split=split,
            jobs=jobs,
            scheduler=scheduler,
            progress=streams.progress,
        )
        streams.guess(found.layout)
        streams.notes(found.notes)
        if format == "table":
            streams.show(studies.comparison_blocks(found))
        else:
            writers = {"json": studies.comparison_json, "csv": studies.comparison_csv}
            streams.write(writers[format](found))
