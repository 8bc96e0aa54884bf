"""Every option of an analysis, declared once: its type, default, limits, step and help.

The command line, the Python keywords and the keys of a config file all come from these classes.
Each class adds to the one before, and a command takes the class of its last step.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from datetime import date
from numbers import Integral, Real
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Generic,
    Literal,
    TypeVar,
    dataclass_transform,
    get_args,
    get_origin,
)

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

# The panels of --help, in order.
PANELS = COLUMNS, TIME, METHOD, STEPPING, READING = (
    "Columns (COLS is a comma list, or repeat the option)",
    "Time",
    "Method",
    "Steps",
    "Reading (worked out from the file unless given)",
)

Held = TypeVar("Held")
Taken = TypeVar("Taken")
if TYPE_CHECKING:

    class Converted(Generic[Held, Taken]):
        """Tells type checkers that an option takes one type and converts it to another."""

        def __get__(self, instance: object, owner: object) -> Held: ...
        def __set__(self, instance: object, value: Taken) -> None: ...
else:
    Converted = Annotated

Words = Converted[Names, str | Iterable[str]]
Text = Converted[str | None, str | int | date | None]


def _option(default: Any, metavar: str | None, help: str, panel: str, **more: Any) -> Any:
    """A number is limited by `least` or `above`, and by `most` or `below`. `words` are those that
    a list may hold beside auto and none. `step` is given where it is not the class's own."""
    return field(default=default, metadata=dict(metavar=metavar, help=help, panel=panel, **more))


# mypy would lose the `Converted` types of inherited fields if it knew that the class is frozen.
@dataclass_transform(kw_only_default=True)
def _options(kind: type[Held]) -> type[Held]:
    return dataclass(frozen=True, kw_only=True)(kind)


@_options
class Options:
    def __post_init__(self) -> None:
        for option in fields(self):
            if (value := getattr(self, option.name)) is not option.default:
                object.__setattr__(self, option.name, _checked(option, value))


@_options
class ReadOptions(Options):
    sep: Text = _option(None, "CHAR", "Field separator.", READING)
    decimal: Text = _option(None, "CHAR", "Decimal mark.", READING)
    encoding: Text = _option(None, "NAME", "Text encoding.", READING)
    skip_rows: int | None = _option(None, "N", "Lines above the header.", READING, least=0)
    na: Words = _option((), "TEXT", "Another spelling of a missing value.", READING)
    missing_codes: bool = _option(True, None, "Read codes such as -9999 as missing.", READING)
    date_format: Text = _option(None, "FORMAT", "Such as %d/%m/%Y.", READING)
    sheet: Text = _option(None, "NAME", "The worksheet.", READING)


@_options
class PrepareOptions(ReadOptions):
    """Column options hold the words as typed: comma lists are split against the file's names."""

    target: Text = _option(
        None,
        "COL",
        "The response. Default: a column named y, target or response, else the last numeric.",
        COLUMNS,
    )
    predictors: Words = _option((), "COLS", "Consider only these.", COLUMNS)
    exclude: Words = _option((), "COLS", "Never consider these.", COLUMNS)
    force: Words = _option((), "COLS", "Keep these in every model.", COLUMNS)
    categorical: Words = _option((), "COLS", "Numbers that are codes for levels.", COLUMNS)
    circular: Words = _option((), "COLS", "Angles in degrees, such as wind direction.", COLUMNS)
    log: Words = _option((), "COLS", "Take logarithms of these.", COLUMNS)
    lags: Words = _option((), "COL:1,2", "Add a column's earlier values as candidates.", COLUMNS)
    diff: Words = _option((), "COLS", "Use the changes in these.", COLUMNS)
    growth: Words = _option((), "COLS", "Use 100 times the change in their logarithm.", COLUMNS)
    pivot: Words = _option((), "NAME,VALUE", "Long format: a column for each NAME.", COLUMNS)
    weights: Text = _option(None, "COL", "Known precision weights of the rows.", COLUMNS)
    missing: Missing = _option("drop", "RULE", "Incomplete rows", COLUMNS)

    time: Words = _option(
        (),
        "COLS",
        "What orders the rows, or none. Default: the date column, else file order.",
        TIME,
    )
    group: Words = _option((), "COLS", "Tells apart series that share one model.", TIME)
    start: Text = _option(None, "DATE", "The first date to use.", TIME)
    end: Text = _option(None, "DATE", "The last date to use.", TIME)
    horizon: int = _option(
        0, "N", "Use only values at least N steps old.", TIME, least=0, most=limits.MAX_LAG
    )
    resample: Text = _option(None, "PERIOD", "Average over periods, such as 1D.", TIME)
    coverage: float = _option(
        0.75, "SHARE", "The share of a period's readings that it needs.", TIME, above=0, most=1
    )
    sum: Words = _option((), "COLS", "Add these up when resampling, such as rain.", TIME)


@_options
class RectifyOptions(PrepareOptions):
    method: Method = _option("robust", "NAME", "The recipe", METHOD)
    ar_order: int | None = _option(
        None,
        "N",
        "Order of the error filter. Default: from the data.",
        METHOD,
        least=0,
        most=limits.MAX_AR_ORDER,
    )
    adjust: Words = _option((), "WORDS", "Put in every model", METHOD, words=ADJUSTMENTS)
    shapes: Words = _option((), "WORDS", "Shapes that an effect may take", METHOD, words=SHAPES)
    max_lag: int | None = _option(
        None,
        "N",
        "How many steps back to look. Default: from the time step.",
        METHOD,
        least=0,
        most=limits.MAX_SEARCHED_LAG,
    )
    family: Family = _option("auto", "NAME", "How effects combine", METHOD)
    # The earlier stages only pass it on.
    seed: int = _option(0, "N", "Seed of the random draws.", METHOD, least=0, step="select")

    @property
    def adjust_words(self) -> set[str]:
        return _words(self.adjust)

    @property
    def shape_words(self) -> set[str]:
        """Which of `SHAPES` an effect may take."""
        words = _words(self.shapes)
        return set(SHAPES) if words == {"auto"} else words - {"none"}


@_options
class Settings(RectifyOptions):
    """The options of every step, as a result stores them."""

    criterion: Criterion = _option("auto", "NAME", "Ranks the subsets", METHOD)
    search: Search = _option("auto", "NAME", "Finds the best subset", METHOD)
    splits: int = _option(
        50, "N", "Random halvings of the rows.", METHOD, least=1, most=limits.MAX_SPLITS
    )
    threshold: float | None = _option(
        None, "SHARE", "Select by frequency alone, at this share.", METHOD, above=0, most=1
    )
    expected_false: float | None = _option(
        None,
        "N",
        "Select by frequency alone, expecting at most this many false selections.",
        METHOD,
        above=0,
    )
    alpha: float = _option(
        0.05, "LEVEL", "Nominal chance of any false selection.", METHOD, above=0, below=1
    )
    max_size: int | None = _option(None, "N", "The most variables in a model.", METHOD, least=0)
    top: int = _option(
        0,
        "N",
        "Also list the N best models of all the clean rows.",
        METHOD,
        least=0,
        most=limits.MAX_TOP,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold is not None and self.expected_false is not None:
            raise UsageError("Give --threshold or --expected-false, not both.")

    def changes(self, other: "Settings") -> dict[str, Step]:
        """The options that differ from `other`, each with its step."""
        return {
            option.name: _step(option)
            for option in fields(self)
            if getattr(self, option.name) != getattr(other, option.name)
        }


@_options
class Stepping(Options):
    """How `stepwise` steps. No artifact stores these, and None suits the shape of the data."""

    direction: Literal["forward", "backward", "both"] = _option(
        "forward", "WAY", "Which way to step", STEPPING
    )
    rule: Literal["f", "oga", "stagewise"] | None = _option(
        None,
        "NAME",
        "What enters next. f, the default: the largest partial F. oga: the largest correlation "
        "with the residual, then a refit. stagewise: the same without the refit.",
        STEPPING,
    )
    alpha: float | None = _option(
        None, "LEVEL", "Add at a p-value below this; default 0.05.", STEPPING, above=0, below=1
    )
    alpha_remove: float | None = _option(
        None, "LEVEL", "Remove when it is above this; default --alpha.", STEPPING, above=0, below=1
    )
    criterion: Criterion = _option(
        "auto", "NAME", "Decides in place of tests; auto is hdbic on wide data only", STEPPING
    )
    max_size: int | None = _option(
        None, "N", "The most variables in a model, beside forced ones.", STEPPING, least=0
    )
    robust: bool = _option(False, None, "Rectify and concentrate the data first.", STEPPING)

    def __post_init__(self) -> None:
        super().__post_init__()
        direction, alpha, alpha_remove = self.direction, self.alpha, self.alpha_remove
        if (alpha or alpha_remove) and self.criterion != "auto":
            level = "--alpha" if alpha else "--alpha-remove"
            raise UsageError(f"Give {level} or --criterion, not both: one of them decides.")
        if direction == "forward" and alpha_remove:
            raise UsageError("--alpha-remove needs --direction backward or both.")
        if direction == "both" and alpha and alpha_remove and alpha_remove < alpha:
            raise UsageError(
                "--alpha-remove must be at least --alpha, or a variable enters and leaves for ever."
            )
        if self.rule == "stagewise" and direction != "forward":
            raise UsageError("--rule stagewise never refits a variable, so it only goes forward.")
        if self.rule == "oga" and direction == "backward":
            raise UsageError("--rule oga chooses what to add: use --direction forward or both.")


@_options
class StepwiseOptions(Stepping, RectifyOptions):
    @staticmethod
    def split(given: Mapping[str, Any]) -> tuple[dict[str, Any], Stepping]:
        """The options that open and clean the input, and the others."""
        rest = dict(given)
        own = {name: rest.pop(name) for name in given if hasattr(Stepping, name)}
        return rest, Stepping(**own)


def flag(name: str) -> str:
    """The command-line spelling of a setting."""
    return "--" + {"start": "from", "end": "to"}.get(name, name).replace("_", "-")


def held_type(option: Field[Any]) -> Any:
    """An option's type once it has a value: `Names`, str, int, float, bool or a Literal."""
    kind = get_args(option.type)[0] if get_origin(option.type) is Annotated else option.type
    return get_args(kind)[0] if type(None) in get_args(kind) else kind


def overlaid(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Both sets of options, where `later` wins. Giving one of two rivals cancels the other."""
    rivals = ("threshold", "expected_false")
    if any(later.get(name) is not None for name in rivals):
        earlier = {name: value for name, value in earlier.items() if name not in rivals}
    return {**earlier, **later}


def _step(option: Field[Any]) -> Step:
    classes = {"read": ReadOptions, "prepare": PrepareOptions, "rectify": RectifyOptions}
    first = next((step for step, kind in classes.items() if hasattr(kind, option.name)), "select")
    return option.metadata.get("step", first)


def _checked(option: Field[Any], value: Any) -> Any:
    """`value` in the option's own type, if it is one that the option takes."""
    kind, name = held_type(option), flag(option.name)
    if value is None:
        return option.default
    several = isinstance(value, Iterable) and not isinstance(value, str)
    if kind == Names:
        names, known = tuple(map(str, value if several else [value])), option.metadata.get("words")
        if known and not (_words(names) <= set(known) or _words(names) in ({"none"}, {"auto"})):
            raise UsageError(f"{name} takes auto, none, or any of {','.join(known)}.")
        return names
    if several:
        raise UsageError(f"{name} takes one value.")
    if get_origin(kind) is Literal:
        if str(value).lower() not in get_args(kind):
            raise UsageError(f"{name} is one of {', '.join(get_args(kind))}.")
        return str(value).lower()
    if kind is bool and value not in (True, False):
        raise UsageError(f"{name} is true or false, not {value!r}.")
    if kind in (int, float):
        _check_number(name, value, kind, option.metadata)
    return kind(value)


def _check_number(name: str, value: Any, kind: type, bounds: Mapping[str, Any]) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral if kind is int else Real):
        raise UsageError(f"{name} must be a {'whole ' * (kind is int)}number, not {value!r}.")
    least, most = bounds.get("least", -math.inf), bounds.get("most", math.inf)
    above, below = bounds.get("above", -math.inf), bounds.get("below", math.inf)
    if not (least <= value <= most and above < value < below):
        words = {"least": "at least", "above": "above", "most": "at most", "below": "below"}
        span = " and ".join(
            f"{word} {bounds[key]:,}" for key, word in words.items() if key in bounds
        )
        raise UsageError(f"{name} must be {span}, not {value}.")


def _words(values: Names) -> set[str]:
    return {word.strip().lower() for value in values for word in value.split(",")} or {"auto"}
