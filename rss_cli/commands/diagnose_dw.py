"""`rss diagnose-dw`."""

from typing import Annotated

import typer

from rss_cli.commands.options import (
    OUTPUT,
    Data,
    FormatWithoutNames,
    Given,
    Quiet,
    option,
    takes_settings,
)
from rss_cli.commands.streams import Streams
from rss_cli.settings import PrepareOptions

AUTOCORRELATED = 3


@takes_settings(PrepareOptions)
def diagnose_dw(
    data: Data,
    given: Given,
    check: Annotated[
        bool,
        option(None, "Exit with 3 if the robust test finds autocorrelation.", OUTPUT, "--check"),
    ] = False,
    format: FormatWithoutNames = "table",
    quiet: Quiet = False,
) -> None:
    """Test the errors for autocorrelation with the Durbin-Watson statistic.

    Tests least-squares residuals, and robust ones that outliers cannot mask. On a rectified
    artifact it shows before and after.

    Examples:
        rss diagnose-dw data.csv -y PM10
        rss diagnose-dw rectified.parquet --check --quiet
    """
    from rss_cli.artifacts.opening import open_input
    from rss_cli.method.pipeline import diagnose
    from rss_cli.views import records, results

    with Streams(quiet, format, data) as streams:
        diagnosis = diagnose(open_input(data, given))
        streams.remarks(diagnosis.result)
        if format == "json":
            streams.write(records.json_line(results.diagnosis_record(diagnosis)))
        elif format == "csv":
            streams.write(records.csv_lines(results.diagnosis_rows(diagnosis)))
        else:
            from rss_cli.views.diagnosis import blocks

            streams.show(blocks(diagnosis))
    if check and diagnosis.autocorrelated:
        raise typer.Exit(AUTOCORRELATED)
