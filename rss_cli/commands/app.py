"""The Typer application, and the one place where errors become exit statuses."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer

from rss_cli import __version__
from rss_cli.commands.streams import FAILURES, Streams, explain
from rss_cli.startup import defer_numpy_tools

# Each is the function of that name in the module of that name, under its help panel.
COMMANDS = {
    "select": "Select",
    "stepwise": "Select",
    "diagnose-dw": "Stage by stage",
    "rectify": "Stage by stage",
    "concentrate": "Stage by stage",
    "report": "Use a result",
    "explain": "Use a result",
    "predict": "Use a result",
    "diff": "Use a result",
    "compare": "Study the methods",
    "simulate": "Study the methods",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        Streams().write(f"rss {__version__}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find the columns that drive a response in a time series with outliers.

    `rss select` does the whole job; `rss COMMAND --help` lists a command's options.

    Examples:
        rss select data.csv -y PM10 -o result.parquet
        rss report result.parquet -o report.html
    """


def _help(function: object) -> str:
    """A docstring with its prose unwrapped to suit any width. Examples keep their lines."""
    paragraphs = (inspect.getdoc(function) or "").split("\n\n")
    return "\n\n".join(
        text if text.startswith("Example") else text.replace("\n", " ") for text in paragraphs
    )


def _started(command: Callable[..., None]) -> Callable[..., None]:
    """The command, which loads NumPy only once its arguments are parsed, and so not for --help."""

    @wraps(command)
    def start(**values: Any) -> None:
        defer_numpy_tools()
        command(**values)

    return start


def build(names: Sequence[str] = tuple(COMMANDS)) -> typer.Typer:
    """The application with the named commands."""
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback(help=_help(_root))(_root)
    for name in names:
        identifier = name.replace("-", "_")
        command = getattr(import_module(f"rss_cli.commands.{identifier}"), identifier)
        app.command(name, help=_help(command), rich_help_panel=COMMANDS[name])(_started(command))
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command line, loading only the command that it names, and return its exit status."""
    try:
        app = build(arguments[:1]) if arguments and arguments[0] in COMMANDS else build()
        app(list(arguments), prog_name="rss")
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except FAILURES as error:
        Streams().error(explain(error))
        return getattr(error, "exit_status", 1)
    return 0
