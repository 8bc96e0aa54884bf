"""Every shared option, declared once.

Typer reads annotations at run time, so command modules do not postpone theirs.
"""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from rss_cli.settings import STEPS, Criterion, Family, Method, Missing, Search, Settings, Step, flag

Given = dict[str, Any]  # the settings that the user typed, by field name

COLUMNS = "Columns (COLS is a comma list, or repeat the option)"
OUTPUT, RUNNING = "Output", "Running"


def option(metavar: str | None, help: str, panel: str, *flags: str, **more: Any) -> Any:
    """A Typer option in a help panel. Its choices, if any, match in any letter case."""
    return typer.Option(
        *flags, metavar=metavar, help=help, rich_help_panel=panel, case_sensitive=False, **more
    )


Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="A CSV, Excel or Parquet file, an artifact, or - for stdin."
    ),
]
Format = Annotated[
    Literal["table", "json", "csv", "names"],
    option("FORMAT", "table, json, csv or names.", OUTPUT, "--format"),
]
FormatWithoutNames = Annotated[
    Literal["table", "json", "csv"], option("FORMAT", "table, json or csv.", OUTPUT, "--format")
]
Quiet = Annotated[bool, option(None, "Leave only errors on stderr.", OUTPUT, "--quiet", "-q")]
Artifact = Annotated[
    str | None, option("FILE", "Write the artifact here; - is stdout.", OUTPUT, "--output", "-o")
]
Folder = Annotated[str | None, option("DIR", "Put it here, under its default name.", OUTPUT)]
Jobs = Annotated[
    int | None, option("N", "Cores to use; default all.", RUNNING, "--jobs", "-j", min=1)
]
Scheduler = Annotated[str | None, option("ADDRESS", "Send the work to a Dask scheduler.", RUNNING)]

_Names = list[str] | None
# Help panel, then setting: its type, metavar and help. Defaults and steps come from `Settings`.
_SETTINGS: dict[str, dict[str, tuple[Any, str | None, str]]] = {
    COLUMNS: {
        "target": (
            _Names,
            "COL",
            "The response. Default: a column named y, target or response, else the last numeric.",
        ),
        "predictors": (_Names, "COLS", "Consider only these."),
        "exclude": (_Names, "COLS", "Never consider these."),
        "force": (_Names, "COLS", "Keep these in every model."),
        "categorical": (_Names, "COLS", "Numbers that are codes for levels."),
        "circular": (_Names, "COLS", "Angles in degrees, such as wind direction."),
        "log": (_Names, "COLS", "Take logarithms of these."),
        "lags": (_Names, "COL:1,2", "Add a column's earlier values as candidates."),
        "diff": (_Names, "COLS", "Use the changes in these."),
        "growth": (_Names, "COLS", "Use 100 times the change in the logarithm of these."),
        "pivot": (_Names, "NAME,VALUE", "Long format: make a column of each level of NAME."),
        "weights": (str | None, "COL", "Known precision weights of the rows."),
        "missing": (Missing, "RULE", "Incomplete rows"),
    },
    "Time": {
        "time": (
            _Names,
            "COLS",
            "What orders the rows, or none. Default: the date column, else file order.",
        ),
        "group": (_Names, "COLS", "Tells apart series that share one model."),
        "start": (str | None, "DATE", "The first date to use."),
        "end": (str | None, "DATE", "The last date to use."),
        "horizon": (int, "N", "Use only values at least N steps old."),
        "resample": (str | None, "PERIOD", "Average over periods, such as 1D."),
        "coverage": (float, "SHARE", "The share of a period's readings that it needs."),
        "sum": (_Names, "COLS", "Add these up when resampling, such as rain."),
    },
    "Method": {
        "method": (Method, "NAME", "The recipe"),
        "ar_order": (int | None, "N", "Order of the error filter. Default: from the data."),
        "adjust": (
            _Names,
            "WORDS",
            "Put in every model: any of trend,season,weekday,hour; none; or auto, the default.",
        ),
        "shapes": (
            _Names,
            "WORDS",
            "Shapes of effects: any of lags,curves,interactions; none; or auto, the default.",
        ),
        "max_lag": (int | None, "N", "How many steps back to look. Default: from the time step."),
        "family": (Family, "NAME", "How effects combine"),
        "criterion": (Criterion, "NAME", "Ranks the subsets"),
        "search": (Search, "NAME", "Finds the best subset"),
        "splits": (int, "N", "Random halvings of the rows."),
        "threshold": (float | None, "SHARE", "Select by frequency alone, at this share."),
        "expected_false": (
            float | None,
            "N",
            "Select by frequency alone, expecting at most this many false selections.",
        ),
        "alpha": (float, "LEVEL", "Nominal chance of any false selection."),
        "max_size": (int | None, "N", "The most variables in a model."),
        "top": (int, "N", "Also list the N best models of all the clean rows."),
        "seed": (int, "N", "Seed of the random draws."),
    },
    "Reading (worked out from the file unless given)": {
        "sep": (str | None, "CHAR", "Field separator."),
        "decimal": (str | None, "CHAR", "Decimal mark."),
        "encoding": (str | None, "NAME", "Text encoding."),
        "skip_rows": (int | None, "N", "Lines above the header."),
        "na": (_Names, "TEXT", "Another spelling of a missing value."),
        "missing_codes": (bool, None, "Read codes such as -9999 as missing."),
        "date_format": (str | None, "FORMAT", "Such as %d/%m/%Y."),
        "sheet": (str | None, "NAME", "The worksheet."),
    },
}


def _parameters(
    until: Step, plus: Collection[str], without: Collection[str]
) -> list[inspect.Parameter]:
    steps = STEPS[: STEPS.index(until) + 1]
    settings = {field.name: field for field in fields(Settings)}
    parameters = []
    for panel, declared in _SETTINGS.items():
        for name, (kind, metavar, help) in declared.items():
            if name in without or not (name in plus or settings[name].metadata["step"] in steps):
                continue
            if get_origin(kind) is Literal:
                *others, last = get_args(kind)
                help = f"{help}: {', '.join(others)} or {last}."
            flags = [] if kind is bool else [flag(name), *(["-y"] if name == "target" else [])]
            parameters.append(
                inspect.Parameter(
                    name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=None if kind is _Names else settings[name].default,
                    annotation=Annotated[kind, option(metavar, help, panel, *flags)],
                )
            )
    return parameters


def takes_settings(
    until: Step, *, plus: Collection[str] = (), without: Collection[str] = ()
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of every step up to `until`, collected in its `given` argument.

    Defaults stay out of `given`, so that they never override an artifact's settings. A command
    that declares an option of the same name keeps its own. One with a `targets` argument gets
    every -y there; for the others -y is single.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = dict(inspect.signature(command).parameters)
        del own["given"]
        several_targets = own.pop("targets", None) is not None
        shared = _parameters(until, plus, {*without, *own})

        @functools.wraps(command)
        def collect(context: typer.Context, **values: Any) -> None:
            given: Given = {}
            for name in (parameter.name for parameter in shared):
                value, source = values.pop(name), context.get_parameter_source(name)
                if source is not None and source.name == "COMMANDLINE":
                    given[name] = tuple(value) if isinstance(value, list) else value
            if several_targets:
                values["targets"] = given.pop("target", ())
            elif "target" in given:
                given["target"], *others = given["target"]
                if others:
                    context.fail("Give -y once: only `rss select` runs several responses.")
            Settings(**given)  # refuse a wrong value before any file is read
            command(given=given, **values)

        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = [
            inspect.Parameter("context", keyword, annotation=typer.Context),
            *shared,
            *(parameter.replace(kind=keyword) for parameter in own.values()),
        ]
        collect.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        collect.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return collect

    return decorate
