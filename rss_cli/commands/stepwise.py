"""rss stepwise"""

from typing import Annotated, Literal

from rss_cli.commands.options import Data, Format, Given, Quiet, option, takes_settings
from rss_cli.commands.streams import Streams
from rss_cli.settings import Criterion

_STEPS = "Steps"


@takes_settings("rectify", without=("method",), plus=("seed",))
def stepwise(
    data: Data,
    given: Given,
    direction: Annotated[
        Literal["forward", "backward", "both"], option("WAY", "forward, backward or both.", _STEPS)
    ] = "forward",
    rule: Annotated[
        Literal["f", "oga", "stagewise"] | None,
        option(
            "NAME",
            "What enters next. f, the default: the largest partial F. oga: the largest "
            "correlation with the residual, then a refit. stagewise: the same without the refit.",
            _STEPS,
        ),
    ] = None,
    alpha: Annotated[
        float | None, option("LEVEL", "Add when the p-value is below this; default 0.05.", _STEPS)
    ] = None,
    alpha_remove: Annotated[
        float | None, option("LEVEL", "Remove when it is above this; default --alpha.", _STEPS)
    ] = None,
    criterion: Annotated[
        Criterion | None,
        option(
            "NAME",
            "Decide by aic, aicc, bic, ebic, hdaic, hdbic or hdhq, not by tests. Default: "
            "hdbic when the columns are too many for the rows.",
            _STEPS,
        ),
    ] = None,
    max_size: Annotated[
        int | None, option("N", "The most variables in a model, beside forced ones.", _STEPS)
    ] = None,
    robust: Annotated[
        bool, option(None, "Rectify and concentrate the data first.", _STEPS, "--robust")
    ] = False,
    format: Format = "table",
    quiet: Quiet = False,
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

    with Streams(quiet, format, data) as streams:
        found = stage.stepwise(
            open_input(data, given),
            direction=direction,
            rule=rule,
            criterion=criterion,
            alpha=alpha,
            alpha_remove=alpha_remove,
            max_size=max_size,
            robust=robust,
            progress=streams.progress,
        )
        streams.guess(found.result.layout)
        streams.notes(found.notes)
        if format == "table":
            streams.show(view.blocks(found))
        elif format == "json":
            streams.write(records.json_line(view.record(found)))
        elif format == "csv":
            streams.write(records.csv_lines(view.rows(found)))
        else:
            streams.write(records.name_lines(found.selected))
