"""`rss explain`."""

from typing import Annotated, Literal

from rss_cli.commands.options import OUTPUT, Destination, Quiet, Saved, Strict, option
from rss_cli.commands.streams import Streams


def explain(
    result: Saved,
    format: Annotated[
        Literal["csv", "json", "parquet"] | None,
        option("FORMAT", "csv, json or parquet. Default: by -o's ending, else csv.", OUTPUT),
    ] = None,
    output: Destination = "-",
    quiet: Quiet = False,
    strict: Strict = False,
) -> None:
    """Split each row into its drivers, trend, cycles and residual.

    The parts add up to the observation. `normalised` is the series with the drivers held at their
    usual values: with the weather as drivers, the weather-normalised series.

    Examples:
        rss explain result.parquet -o parts.csv
    """
    from rss_cli import files
    from rss_cli.artifacts.opening import open_result
    from rss_cli.prediction.explain import explain
    from rss_cli.views import records, tables

    chosen = format or tables.format_of(output)
    with Streams(quiet, chosen, result, strict) as streams:
        found = explain(saved := open_result(result, [output]))
        streams.notes(found.notes)
        streams.warnings(saved.warnings)
        with files.atomic(output) as file:
            if chosen == "json":
                head = records.envelope(saved) | {"notes": found.notes}
                head["warnings"] = [vars(warning) for warning in saved.warnings]
                tables.json(head, "parts", found.table(), file)
            else:
                (tables.csv if chosen == "csv" else tables.parquet)(found.table(), file)
