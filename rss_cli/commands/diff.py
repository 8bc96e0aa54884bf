"""`rss diff`."""

from typing import Annotated

import typer

from rss_cli.commands.options import OUTPUT, FormatWithoutNames, option
from rss_cli.commands.streams import Streams

CHANGED = 3


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A saved result, or a work folder.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Another of the same kind.")],
    format: FormatWithoutNames = "table",
    quiet: Annotated[
        bool, option(None, "Print nothing unless a change matters.", OUTPUT, "--quiet", "-q")
    ] = False,
) -> None:
    """Show what changed between two results, and exit with 3 if it matters.

    Lists drivers gained and lost, effects and patterns that moved beyond their uncertainty, and
    changes in the data that may explain them. A swap between substitutes or borderline variables
    does not matter.

    Examples:
        rss diff yesterday.parquet today.parquet
        rss diff results-2024 results-2025 --format csv
    """
    from rss_cli.changes.jobs import diff
    from rss_cli.views import diff as view
    from rss_cli.views import records

    with Streams(quiet, format, new) as streams:
        found = diff(old, new)
        if found.matters:
            streams.status = CHANGED
        elif quiet:
            return
        if format == "table":
            streams.show(view.blocks(found.jobs))
        elif format == "json":
            streams.write("".join(records.json_line(view.record(job)) for job in found.jobs))
        else:
            streams.write(records.csv_lines(view.rows(found.jobs)))
