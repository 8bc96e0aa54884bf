"""The column options, resolved against a file and checked against each other."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rss_cli.errors import UsageError
from rss_cli.limits import MAX_LAG
from rss_cli.read.names import fold, listing, resolve, resolve_one
from rss_cli.settings import Settings, flag

_STEPS = r"\s*\d+(?:-\d+)?\s*"
_LAGS = re.compile(rf"(.+?):({_STEPS}(?:,{_STEPS})*)(?:,|$)")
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


@dataclass(frozen=True)
class Roles:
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

    @property
    def named(self) -> set[str]:
        """The candidates asked for by name, which no heuristic sets aside."""
        return {*self.predictors, *self.force}


def assign_roles(columns: Sequence[str], settings: Settings) -> Roles:
    unordered = [fold(word) for word in settings.time] == ["none"]
    lags = _parse_lags(settings.lags, columns)
    lagged = [*columns, *(lag_name(name, lag) for name in lags for lag in lags[name])]

    def named(option: str, among: Sequence[str] = columns) -> tuple[str, ...]:
        return tuple(resolve(getattr(settings, option), among, f"--{option}"))

    roles = Roles(
        target=None if settings.target is None else resolve_one(settings.target, columns, "-y"),
        predictors=named("predictors", lagged),
        exclude=named("exclude", lagged),
        force=named("force", lagged),
        categorical=named("categorical"),
        circular=named("circular"),
        log=named("log"),
        diff=named("diff"),
        growth=named("growth"),
        sum=named("sum"),
        weights=(resolve_one(settings.weights, columns, "--weights"),) if settings.weights else (),
        group=named("group"),
        time=() if unordered else named("time"),
        unordered=unordered,
        lags=lags,
    )
    _check(roles, settings)
    return roles


def lag_name(column: str, lag: int) -> str:
    return f"{column}[t-{lag}]" if lag else column


def _parse_lags(words: Sequence[str], columns: Sequence[str]) -> dict[str, list[int]]:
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
            for name in resolve([names], columns, "--lags"):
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
