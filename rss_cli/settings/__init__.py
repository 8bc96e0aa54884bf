"""Every option of an analysis, declared once: its type, default, limits, step and help.

The command line, the Python keywords and the keys of a config file all come from these classes.
Each class adds to the one before, and a command takes the class of its last step.
"""

from collections.abc import Mapping
from dataclasses import Field, fields
from typing import Any, Literal, get_args

from rss_cli import limits
from rss_cli.errors import UsageError
from rss_cli.settings.declaring import Options, Text, Words, declare, listed_words, option_class
from rss_cli.settings.declaring import flag as flag

Step = Literal["read", "prepare", "rectify", "concentrate", "select"]
Stage = Literal["rectify", "concentrate", "select"]
Method = Literal["robust", "paper", "multisplit", "single"]
Criterion = Literal["auto", "aic", "aicc", "bic", "ebic", "hdaic", "hdbic", "hdhq"]
Search = Literal["auto", "exhaustive", "stepwise", "oga"]
Missing = Literal["drop", "median"]
Family = Literal["auto", "normal", "log", "binary"]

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


@option_class
class ReadOptions(Options):
    sep: Text = declare(None, "CHAR", "Field separator.", READING)
    decimal: Text = declare(None, "CHAR", "Decimal mark.", READING)
    encoding: Text = declare(None, "NAME", "Text encoding.", READING)
    skip_rows: int | None = declare(None, "N", "Lines above the header.", READING, least=0)
    na: Words = declare((), "TEXT", "Another spelling of a missing value.", READING)
    missing_codes: bool = declare(True, None, "Read codes such as -9999 as missing.", READING)
    date_format: Text = declare(None, "FORMAT", "Such as %d/%m/%Y.", READING)
    sheet: Text = declare(None, "NAME", "The worksheet.", READING)


@option_class
class PrepareOptions(ReadOptions):
    """Column options hold the words as typed: comma lists are split against the file's names."""

    target: Text = declare(
        None,
        "COL",
        "The response. Default: a column named y, target or response, else the last numeric.",
        COLUMNS,
    )
    predictors: Words = declare((), "COLS", "Consider only these.", COLUMNS)
    exclude: Words = declare((), "COLS", "Never consider these.", COLUMNS)
    force: Words = declare((), "COLS", "Keep these in every model.", COLUMNS)
    categorical: Words = declare((), "COLS", "Numbers that are codes for levels.", COLUMNS)
    circular: Words = declare((), "COLS", "Angles in degrees, such as wind direction.", COLUMNS)
    log: Words = declare((), "COLS", "Take logarithms of these.", COLUMNS)
    lags: Words = declare((), "COL:1,2", "Add a column's earlier values as candidates.", COLUMNS)
    diff: Words = declare((), "COLS", "Use the changes in these.", COLUMNS)
    growth: Words = declare((), "COLS", "Use 100 times the change in their logarithm.", COLUMNS)
    pivot: Words = declare((), "NAME,VALUE", "Long format: a column for each NAME.", COLUMNS)
    weights: Text = declare(None, "COL", "Known precision weights of the rows.", COLUMNS)
    missing: Missing = declare("drop", "RULE", "Incomplete rows", COLUMNS)

    time: Words = declare(
        (),
        "COLS",
        "What orders the rows, or none. Default: the date column, else file order.",
        TIME,
    )
    group: Words = declare((), "COLS", "Tells apart series that share one model.", TIME)
    start: Text = declare(None, "DATE", "The first date to use.", TIME)
    end: Text = declare(None, "DATE", "The last date to use.", TIME)
    horizon: int = declare(
        0, "N", "Use only values at least N steps old.", TIME, least=0, most=limits.MAX_LAG
    )
    resample: Text = declare(None, "PERIOD", "Average over periods, such as 1D.", TIME)
    coverage: float = declare(
        0.75, "SHARE", "The share of a period's readings that it needs.", TIME, above=0, most=1
    )
    sum: Words = declare((), "COLS", "Add these up when resampling, such as rain.", TIME)


@option_class
class RectifyOptions(PrepareOptions):
    method: Method = declare("robust", "NAME", "The recipe", METHOD)
    ar_order: int | None = declare(
        None,
        "N",
        "Order of the error filter. Default: from the data.",
        METHOD,
        least=0,
        most=limits.MAX_AR_ORDER,
    )
    adjust: Words = declare((), "WORDS", "Put in every model", METHOD, words=ADJUSTMENTS)
    shapes: Words = declare((), "WORDS", "Shapes that an effect may take", METHOD, words=SHAPES)
    max_lag: int | None = declare(
        None,
        "N",
        "How many steps back to look. Default: from the time step.",
        METHOD,
        least=0,
        most=limits.MAX_SEARCHED_LAG,
    )
    family: Family = declare("auto", "NAME", "How effects combine", METHOD)
    # The earlier stages only pass it on.
    seed: int = declare(0, "N", "Seed of the random draws.", METHOD, least=0, step="select")

    @property
    def adjust_words(self) -> set[str]:
        return listed_words(self.adjust)

    @property
    def shape_words(self) -> set[str]:
        """Which of `SHAPES` an effect may take."""
        words = listed_words(self.shapes)
        return set(SHAPES) if words == {"auto"} else words - {"none"}


@option_class
class Settings(RectifyOptions):
    """The options of every step, as a result stores them."""

    criterion: Criterion = declare("auto", "NAME", "Ranks the subsets", METHOD)
    search: Search = declare("auto", "NAME", "Finds the best subset", METHOD)
    splits: int = declare(
        50, "N", "Random halvings of the rows.", METHOD, least=1, most=limits.MAX_SPLITS
    )
    threshold: float | None = declare(
        None, "SHARE", "Select by frequency alone, at this share.", METHOD, above=0, most=1
    )
    expected_false: float | None = declare(
        None,
        "N",
        "Select by frequency alone, expecting at most this many false selections.",
        METHOD,
        above=0,
    )
    alpha: float = declare(
        0.05, "LEVEL", "Nominal chance of any false selection.", METHOD, above=0, below=1
    )
    max_size: int | None = declare(None, "N", "The most variables in a model.", METHOD, least=0)
    top: int = declare(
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
