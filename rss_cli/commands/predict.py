"""`rss predict`."""

from typing import Annotated, Literal

import typer

from rss_cli.commands.options import (
    OUTPUT,
    Destination,
    Given,
    Quiet,
    Saved,
    Strict,
    option,
    takes_settings,
)
from rss_cli.commands.streams import Streams
from rss_cli.errors import UsageError
from rss_cli.settings import ReadOptions


@takes_settings(ReadOptions)
def predict(
    result: Saved,
    data: Annotated[str, typer.Argument(metavar="DATA", help="The new rows, or - for stdin.")],
    given: Given,
    level: Annotated[float, option("SHARE", "Coverage of the intervals.", "Method")] = 0.95,
    format: Annotated[
        Literal["csv", "json", "parquet", "table"] | None,
        option("FORMAT", "csv, json, parquet or table. Default: by -o's ending, else csv.", OUTPUT),
    ] = None,
    output: Destination = "-",
    quiet: Quiet = False,
    strict: Strict = False,
) -> None:
    """Predict the response of new rows, with intervals.

    Writes one row for each row of DATA. Where earlier responses are known, it adds the one-step
    forecast, which also uses their errors.

    Examples:
        rss predict result.parquet new.csv -o predictions.csv
        rss predict result.parquet new.csv --level 0.8 --format table
    """
    from rss_cli import files
    from rss_cli.artifacts.opening import open_result
    from rss_cli.artifacts.outputs import staleness
    from rss_cli.prediction.predictions import predict
    from rss_cli.views import predictions, tables

    chosen = format or tables.format_of(output)
    with Streams(quiet, chosen, data, strict) as streams:
        if result == data == files.STREAM:
            raise UsageError("Only one of RESULT and DATA can come from stdin.")
        files.check_output(output, [data])
        found = predict(open_result(result, [output]), data, level, given)
        streams.notes(found.notes)
        streams.warnings([*staleness(result), *found.warnings])
        if chosen == "table" and output == files.STREAM:
            streams.show(predictions.blocks(found))
        else:
            with files.atomic(output) as file:
                predictions.WRITERS[chosen](found, file)
