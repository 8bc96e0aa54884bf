"""Holes in columns that drive nothing need not cost rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from rss_cli.method.results import Result
from rss_cli.prepare.dataset import Dataset
from rss_cli.prepare.holes import TooManyHoles
from rss_cli.prepare.training import prepare
from rss_cli.read.source import Source
from rss_cli.settings import Settings

# A column keeps its holes if it could pass at this level, which is far more lenient than the one
# that selects. Filling weakens a real effect, and lets the columns that go with it stand in.
LENIENT_ALPHA, FEW_SPLITS = 0.2, 10


def prepared(
    source: Source, settings: Settings, run: Callable[[Dataset, Settings], Result]
) -> tuple[Dataset, tuple[str, ...]]:
    """The dataset with the holes of idle columns filled, and which those are.

    A first selection, by `run` and with every hole filled, tells which columns may matter.
    """
    try:
        whole = prepare(source, settings)
        if not (holed := whole.holed):
            return whole, ()
        del whole
    except TooManyHoles as error:
        holed = error.names
    changed = settings.changes(Settings())
    defaults = {name: getattr(Settings, name) for name in changed if changed[name] == "select"}
    trial = replace(replace(settings, **defaults), alpha=LENIENT_ALPHA, splits=FEW_SPLITS)
    needed = run(prepare(source, settings, fill=holed), trial).selected
    idle = tuple(name for name in holed if name not in needed)
    return prepare(source, settings, fill=idle), idle
