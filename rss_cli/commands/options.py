"""The options that commands share, and the settings as options.

Typer reads annotations at run time, so command modules do not postpone theirs.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from glob import glob
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from rss_cli.errors import UsageError
from rss_cli.settings import PANELS, flag, overlaid
from rss_cli.settings.declaring import Names, Options, held_type
from rss_cli.wording import in_words

Given = dict[str, Any]  # the settings that the user typed, by field name

OUTPUT, RUNNING = "Output", "Running"
_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def option(metavar: str | None, help: str, panel: str, *flags: str, **more: Any) -> Any:
    """A Typer option in a help panel. Its choices, if any, match in any letter case."""
    if metavar == "FORMAT" and not flags:
        flags = ("--format",)  # Typer 0.27 would call it --FORMAT
    return typer.Option(
        *flags, metavar=metavar, help=help, rich_help_panel=panel, case_sensitive=False, **more
    )


def expanded(names: list[str]) -> list[str]:
    """File names with * and ? filled in on Windows, whose shells leave that to the program.

    Typer would do this to every word, and so turn the column pattern 'd*' into data.csv.
    """
    if sys.platform != "win32":
        return names
    return [path for name in names for path in sorted(glob(name.replace("[", "[[]"))) or [name]]


Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="A CSV, Excel or Parquet file, an artifact, or - for stdin."
    ),
]
Saved = Annotated[
    str, typer.Argument(metavar="RESULT", help="An artifact from `rss select -o`, or -.")
]
Destination = Annotated[
    str, option("FILE", "Write here instead of to stdout.", OUTPUT, "--output", "-o")
]
Format = Annotated[
    Literal["table", "json", "csv", "names"],
    option("FORMAT", "table, json, csv or names.", OUTPUT),
]
FormatWithoutNames = Annotated[
    Literal["table", "json", "csv"], option("FORMAT", "table, json or csv.", OUTPUT)
]
Quiet = Annotated[
    bool, option(None, "Leave only errors on stderr.", OUTPUT, "--quiet/--no-quiet", "-q")
]
Strict = Annotated[bool, option(None, "Exit with 3 if there is a warning.", OUTPUT)]
Artifact = Annotated[
    str | None, option("FILE", "Write the artifact here; - is stdout.", OUTPUT, "--output", "-o")
]
Folder = Annotated[str | None, option("DIR", "Put it here, under its default name.", OUTPUT)]
Jobs = Annotated[
    int | None, option("N", "Cores to use; default all.", RUNNING, "--jobs", "-j", min=1)
]
Scheduler = Annotated[str | None, option("ADDRESS", "Send the work to a Dask scheduler.", RUNNING)]


def _configure(context: typer.Context, path: str | None) -> str | None:
    """Make a config file's values the defaults, as the words that would be typed."""
    if path is None or context.resilient_parsing:
        return path
    from rss_cli.settings.config import read_config

    parameters = context.command.params
    several = {str(each.name): each.multiple for each in parameters if each.opts[0][0] == "-"}
    context.default_map = {}
    for name, value in read_config(path, several.keys() - {"config"}).items():
        words = [str(each) for each in (value if isinstance(value, list) else [value])]
        if isinstance(value, dict) or not (several[name] or len(words) == 1):
            raise UsageError(
                f"{path}: {flag(name)} takes {'a list' if several[name] else 'one value'}."
            )
        context.default_map[name] = words if several[name] else words[0]
    return path


_Config = Annotated[
    str | None,
    option(
        "FILE",
        "Options from TOML, under their long names; the command line wins.",
        RUNNING,
        callback=_configure,
        is_eager=True,
    ),
]


def _parameter(setting: Field[Any]) -> inspect.Parameter:
    """A setting as Typer takes it."""
    name, about = setting.name, setting.metadata
    kind, default, help = held_type(setting), setting.default, about["help"]
    flags = [flag(name), "-y"] if name == "target" else [flag(name)]
    if kind == Names or name == "target":
        kind, default = list[str], None
    elif default is True:
        flags = []  # Typer adds the --no- form
    if "words" in about:
        help += f": any of {','.join(about['words'])}; none; or auto, the default."
    elif get_origin(kind) is Literal and not help.endswith("."):
        help += f": {in_words(get_args(kind), 'or')}."
    annotation = Annotated[kind, option(about["metavar"], help, about["panel"], *flags)]  # type: ignore[valid-type]
    return inspect.Parameter(name, _KEYWORD, default=default, annotation=annotation)


def takes_settings(
    kind: type[Options], without: Collection[str] = ()
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of `kind`, collected in its `given` argument, and --config.

    Defaults stay out of `given`, so that they never override an artifact's settings. A command
    with a `targets` argument gets every -y there; for the others -y is single.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = dict(inspect.signature(command).parameters)
        del own["given"]
        several_targets = own.pop("targets", None) is not None
        settings = sorted(fields(kind), key=lambda each: PANELS.index(each.metadata["panel"]))
        shared = [_parameter(setting) for setting in settings if setting.name not in without]

        @functools.wraps(command)
        def collect(context: typer.Context, config: str | None, **values: Any) -> None:
            origins: dict[str, Given] = {"DEFAULT_MAP": {}, "COMMANDLINE": {}}
            for name in (parameter.name for parameter in shared):
                value, source = values.pop(name), context.get_parameter_source(name)
                if source is not None and source.name in origins and value is not None:
                    origins[source.name][name] = tuple(value) if isinstance(value, list) else value
            given = overlaid(*origins.values())
            if config and values.get("output"):
                from rss_cli.files import check_output

                check_output(values["output"], [config])
            if several_targets:
                values["targets"] = given.pop("target", ())
            elif "target" in given:
                given["target"], *others = given["target"]
                if others:
                    context.fail("Give -y once: only `rss select` runs several responses.")
            kind(**given)  # refuse a wrong value before any file is read
            command(given=given, **values)

        parameters = [
            inspect.Parameter("context", _KEYWORD, annotation=typer.Context),
            *shared,
            *(parameter.replace(kind=_KEYWORD) for parameter in own.values()),
            inspect.Parameter("config", _KEYWORD, default=None, annotation=_Config),
        ]
        collect.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        collect.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return collect

    return decorate
