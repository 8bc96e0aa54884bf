"""`rss stepwise`."""

from rss_cli.commands.options import Data, Format, Given, Quiet, Strict, takes_settings
from rss_cli.commands.streams import Streams
from rss_cli.settings.stepwise import StepwiseOptions


@takes_settings(StepwiseOptions, without=("method",))
def stepwise(
    data: Data,
    given: Given,
    format: Format = "table",
    quiet: Quiet = False,
    strict: Strict = False,
) -> None:
    """Add or remove one variable at a time, and show each step.

    This is the classical method, on the data as given. On a rectified or concentrated artifact,
    or with --robust, it runs on the cleaned data.

    Examples:
        rss stepwise data.csv -y PM10
        rss stepwise data.csv -y PM10 --direction both --alpha 0.10
        rss stepwise data.csv -y PM10 --robust --criterion bic
    """
    from rss_cli.artifacts.opening import open_input
    from rss_cli.method import stepwise as stage
    from rss_cli.views import records
    from rss_cli.views import stepwise as view

    with Streams(quiet, format, data, strict) as streams:
        given, stepping = StepwiseOptions.split(given)
        found = stage.stepwise(open_input(data, given), stepping, streams.progress)
        streams.remarks(found.result)
        if format == "table":
            streams.show(view.blocks(found))
        elif format == "json":
            streams.write(records.json_line(view.record(found)))
        elif format == "csv":
            streams.write(records.csv_lines(view.rows(found)))
        else:
            streams.write(records.name_lines(found.selected))
