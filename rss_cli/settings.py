"""Every option of an analysis, with its default and the step it belongs to."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args

from rss_cli import limits
from rss_cli.errors import UsageError

Step = Literal["read", "prepare", "rectify", "concentrate", "select"]
Stage = Literal["rectify", "concentrate", "select"]
Method = Literal["robust", "paper", "multisplit", "single"]
Criterion = Literal["auto", "aic", "aicc", "bic", "ebic", "hdaic", "hdbic", "hdhq"]
Search = Literal["auto", "exhaustive", "stepwise", "oga"]
Missing = Literal["drop", "median"]
Family = Literal["auto", "normal", "log", "binary"]
Names = tuple[str, ...]

STEPS: tuple[Step, ...] = get_args(Step)
STAGES: tuple[Stage, ...] = get_args(Stage)
ADJUSTMENTS = ("trend", "season", "weekday", "hour")
SHAPES = ("lags", "curves", "interactions")
_CHOICES = {
    "family": Family,
    "method": Method,
    "criterion": Criterion,
    "search": Search,
    "missing": Missing,
}
_COUNTS = {
    "skip_rows": (0, None),
    "horizon": (0, limits.MAX_LAG),
    "max_lag": (0, limits.MAX_SEARCHED_LAG),
    "ar_order": (0, limits.MAX_AR_ORDER),
    "splits": (1, limits.MAX_SPLITS),
    "max_size": (0, None),
    "top": (0, limits.MAX_TOP),
    "seed": (0, None),
}


def _option(step: Step, default: Any) -> Any:
    return field(default=default, metadata={"step": step})


@dataclass(frozen=True)
class Settings:
    """Column options hold the words as typed: comma lists are split against the file's names."""

    sep: str | None = _option("read", None)
    decimal: str | None = _option("read", None)
    encoding: str | None = _option("read", None)
    skip_rows: int | None = _option("read", None)
    na: Names = _option("read", ())
    missing_codes: bool = _option("read", True)
    date_format: str | None = _option("read", None)
    sheet: str | None = _option("read", None)

    target: str | None = _option("prepare", None)
    predictors: Names = _option("prepare", ())
    exclude: Names = _option("prepare", ())
    force: Names = _option("prepare", ())
    categorical: Names = _option("prepare", ())
    circular: Names = _option("prepare", ())
    log: Names = _option("prepare", ())
    lags: Names = _option("prepare", ())
    diff: Names = _option("prepare", ())
    growth: Names = _option("prepare", ())
    pivot: Names = _option("prepare", ())
    horizon: int = _option("prepare", 0)
    weights: str | None = _option("prepare", None)
    time: Names = _option("prepare", ())
    group: Names = _option("prepare", ())
    start: str | None = _option("prepare", None)
    end: str | None = _option("prepare", None)
    resample: str | None = _option("prepare", None)
    coverage: float = _option("prepare", 0.75)
    sum: Names = _option("prepare", ())
    missing: Missing = _option("prepare", "drop")

    method: Method = _option("rectify", "robust")
    ar_order: int | None = _option("rectify", None)
    adjust: Names = _option("rectify", ())
    shapes: Names = _option("rectify", ())
    max_lag: int | None = _option("rectify", None)
    family: Family = _option("rectify", "auto")

    criterion: Criterion = _option("select", "auto")
    search: Search = _option("select", "auto")
    splits: int = _option("select", 50)
    threshold: float | None = _option("select", None)
    expected_false: float | None = _option("select", None)
    alpha: float = _option("select", 0.05)
    max_size: int | None = _option("select", None)
    top: int = _option("select", 0)
    seed: int = _option("select", 0)

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in get_args(choices):
                raise UsageError(f"{flag(name)} is one of {', '.join(get_args(choices))}.")
        for name, (least, most) in _COUNTS.items():
            value = getattr(self, name)
            if value is not None and (value < least or (most is not None and value > most)):
                span = f"{least} or more" if most is None else f"from {least} to {most:,}"
                raise UsageError(f"{flag(name)} must be {span}, not {value}.")
        for name in ("coverage", "threshold"):
            if getattr(self, name) is not None and not 0 < getattr(self, name) <= 1:
                raise UsageError(f"{flag(name)} must be above 0 and at most 1.")
        if not 0 < self.alpha < 1:
            raise UsageError("--alpha must lie between 0 and 1.")
        if self.expected_false is not None and not 0 < self.expected_false < float("inf"):
            raise UsageError("--expected-false must be a number above 0.")
        if self.threshold is not None and self.expected_false is not None:
            raise UsageError("Give --threshold or --expected-false, not both.")
        for name, known in (("adjust", ADJUSTMENTS), ("shapes", SHAPES)):
            words = _words(getattr(self, name))
            if not (words <= set(known) or words in ({"none"}, {"auto"})):
                raise UsageError(f"{flag(name)} takes auto, none, or any of {','.join(known)}.")

    @property
    def adjust_words(self) -> set[str]:
        return _words(self.adjust)

    @property
    def shape_words(self) -> set[str]:
        """Which of `SHAPES` an effect may take."""
        words = _words(self.shapes)
        return set(SHAPES) if words == {"auto"} else words - {"none"}

    def changes(self, other: Settings) -> dict[str, Step]:
        """The options that differ from `other`, each with its step."""
        return {
            option.name: option.metadata["step"]
            for option in fields(self)
            if getattr(self, option.name) != getattr(other, option.name)
        }


def _words(values: Names) -> set[str]:
    return {word.strip().lower() for value in values for word in value.split(",")} or {"auto"}


def flag(name: str) -> str:
    """The command-line spelling of a setting."""
    return "--" + {"start": "from", "end": "to"}.get(name, name).replace("_", "-")
