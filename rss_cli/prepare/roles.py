"""The column options, resolved against a file and checked against each other."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa

from rss_cli.errors import DataError, UsageError
from rss_cli.limits import MAX_LAG
from rss_cli.prepare.frame import is_temporal
from rss_cli.read.names import fold, listing, resolve, resolve_one
from rss_cli.settings import Settings, flag

_STEPS = r"\s*\d+(?:-\d+)?\s*"
_LAGS = re.compile(rf"(.+?):({_STEPS}(?:,{_STEPS})*)(?:,|$)")
_ARITHMETIC = ("log", "diff", "growth", "sum")  # take numbers only, the response among them
_LISTS = ("predictors", "exclude", "force", "categorical", "circular", *_ARITHMETIC)
_CONTRADICTIONS = (
    ("force", "exclude"),
    ("categorical", "circular"),
    ("categorical", "log"),
    ("categorical", "sum"),
    ("circular", "log"),
    ("circular", "sum"),
    *(
        (change, other)
        for change in ("diff", "growth")
        for other in ("categorical", "circular", "log")
    ),
    ("diff", "growth"),
    *(
        ("weights", other)
        for other in ("predictors", "force", "categorical", "circular", "group", "time", "lags")
    ),
    ("group", "time"),
    ("group", "predictors"),
    ("group", "force"),
)


class Roles(NamedTuple):
    """Column names by option. `predictors`, `exclude` and `force` may also name lags."""

    target: str | None
    predictors: tuple[str, ...]
    exclude: tuple[str, ...]
    force: tuple[str, ...]
    categorical: tuple[str, ...]
    circular: tuple[str, ...]
    log: tuple[str, ...]
    diff: tuple[str, ...]
    growth: tuple[str, ...]
    sum: tuple[str, ...]
    weights: tuple[str, ...]  # one at most
    group: tuple[str, ...]
    time: tuple[str, ...]
    unordered: bool
    lags: dict[str, list[int]]
    named: set[str]  # the candidates asked for by name, which no heuristic sets aside


def assign_roles(schema: pa.Schema, settings: Settings) -> Roles:
    """A glob takes only the columns that its option can: it gives way to any typed out."""
    columns = schema.names
    unordered = [fold(word) for word in settings.time] == ["none"]
    target = None if settings.target is None else resolve_one(settings.target, columns, "-y")
    weights = (resolve_one(settings.weights, columns, "--weights"),) if settings.weights else ()
    time = () if unordered else tuple(resolve(settings.time, columns, "--time"))
    group = tuple(resolve(settings.group, columns, "--group"))
    types = dict(zip(columns, schema.types, strict=True))
    taken = {*time, *group, *weights, *(name for name in columns if is_temporal(types[name]))}
    lags = _parse_lags(settings.lags, columns, taken | {target})
    lagged = [*columns, *(lag_name(name, lag) for name in lags for lag in lags[name])]

    def named(option: str, globs: bool) -> list[str]:
        among = lagged if option in ("predictors", "exclude", "force") else columns
        return resolve(getattr(settings, option), among, f"--{option}", globs)

    typed = {option: set(named(option, globs=False)) for option in _LISTS}
    chosen = {}
    for option in _LISTS:  # what a glob finds is dropped if it is unfit; a typed name never is
        rivals = [pair for pair in (*_CONTRADICTIONS, ("exclude", "predictors")) if option in pair]
        unfit: set[str | None] = {n for pair in rivals for one in pair for n in typed.get(one, ())}
        unfit |= set() if option == "exclude" else taken
        found = named(option, globs=True)
        if option in _ARITHMETIC:
            unfit |= {name for name in found if types[name] in (pa.string(), pa.bool_())}
        else:
            unfit.add(target)
        chosen[option] = tuple(name for name in found if name in typed[option] or name not in unfit)
        if found and not chosen[option] and option != "exclude":
            raise DataError(f"--{option} fits only {listing(found)}, which it cannot take.")
    roles = Roles(
        target=target,
        weights=weights,
        group=group,
        time=time,
        unordered=unordered,
        lags=lags,
        named={*typed["predictors"], *chosen["force"]},
        **chosen,
    )
    _check(roles, settings)
    return roles


def row_roles(schema: pa.Schema, settings: Settings) -> Roles:
    """Only the roles that identify rows, for a table that has yet to get its other columns."""
    exclude = []
    for word in settings.exclude:
        for part in dict.fromkeys([word, *word.split(",")]):
            with suppress(DataError):
                exclude += resolve([part], schema.names, "--exclude")
    keys = Settings(time=settings.time, group=settings.group, exclude=tuple(exclude))
    return assign_roles(schema, keys)


def lag_name(column: str, lag: int) -> str:
    return f"{column}[t-{lag}]" if lag else column


def _parse_lags(
    words: Sequence[str], columns: Sequence[str], unfit: Collection[str | None]
) -> dict[str, list[int]]:
    lags: dict[str, list[int]] = {}
    for word in words:
        if not word or _LAGS.sub("", word):
            raise UsageError(f"--lags takes a column and steps, as in NO2:1,2, not '{word}'.")
        for names, spans in _LAGS.findall(word):
            steps: set[int] = set()
            for span in spans.split(","):
                first, last = int(span.split("-")[0]), int(span.split("-")[-1])
                if not 1 <= first <= last <= MAX_LAG:
                    raise UsageError(f"--lags takes steps from 1 to {MAX_LAG:,}: '{word}'.")
                steps.update(range(first, last + 1))
            typed = resolve([names], columns, "--lags", globs=False)
            for name in resolve([names], columns, "--lags"):
                if name in typed or name not in unfit:
                    lags[name] = sorted(steps.union(lags.get(name, ())))
    return lags


def _check(roles: Roles, settings: Settings) -> None:
    for one, other in _CONTRADICTIONS:
        if both := sorted(set(getattr(roles, one)) & set(getattr(roles, other))):
            raise UsageError(f"{listing(both)} cannot be in both --{one} and --{other}.")
    for option in ("predictors", "force", "categorical", "circular", "group", "time", "weights"):
        if roles.target in getattr(roles, option):
            raise UsageError(f"'{roles.target}' is the response, so it cannot be in --{option}.")
    if roles.sum and not settings.resample:
        raise UsageError("--sum says how to resample a column. Give --resample too.")
    if roles.unordered and (options := needing_order(settings)):
        raise UsageError(f"{options[0]} needs an order: drop --time none.")
    for name, lags in roles.lags.items():
        if lags[0] < settings.horizon:
            raise UsageError(f"--lags {name}:{lags[0]} is newer than --horizon {settings.horizon}.")


def needing_order(settings: Settings) -> list[str]:
    """The options given that mean nothing for unordered rows."""
    options = ("lags", "diff", "growth", "horizon", "resample", "start", "end")
    return [flag(name) for name in options if getattr(settings, name)]
