"""What the stages find. Views render these objects and artifacts store them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.family import Family
from rss_cli.method.recipe import RECIPES, Recipe
from rss_cli.method.shapes.forms import Shape
from rss_cli.prepare.dataset import Layout, Variable
from rss_cli.read.source import Source
from rss_cli.settings import Settings

Status = Literal["selected", "forced", "substitute", "unconfirmed", "below threshold"]
PatternKind = Literal[
    "trend", "shift", "season", "week", "weekday", "hour", "weekend hours", "cycle"
]

# What became of an analysed row; `Rows.verdict` indexes this.
VERDICTS = (
    "kept",
    "kept: far-out predictors that the response agrees with",
    "outlying response",
    "outlying shock",
    "far-out predictors",
    "beyond the RFCH cut-off",
)
KEPT, EPISODE, OUTLIER, SHOCK, LEVERAGE, DISTANT = range(len(VERDICTS))


@dataclass(frozen=True)
class Autocorrelation:
    """Durbin-Watson tests against positive autocorrelation, over neighbours in time."""

    dw: float  # of least-squares residuals
    p_value: float
    dw_robust: float  # of MM residuals, clipped at 3 scales and centred
    p_value_robust: float
    exact: bool  # the p-values are exact, not a normal approximation
    acf: tuple[float, ...]  # of the clipped residuals, from lag 1
    pairs: int


@dataclass(frozen=True)
class Adjustment:
    """A trend, level shift or cycle that is part of every model."""

    kind: PatternKind
    size: int  # polynomial degree or number of harmonics
    origin: float
    period: float  # of a cycle; the span of a trend
    on_clock: bool  # origin and period are in the clock's microseconds, not ticks
    continues: bool = True  # a trend's line goes on past the fitted span
    reverts: bool = False  # or else the trend goes back to its mean, and does not hold still

    @property
    def name(self) -> str:
        """For people."""
        if self.kind == "cycle":
            return f"cycle of {self.period:.4g} steps"
        return "level shift" if self.kind == "shift" else self.kind

    @property
    def periodic(self) -> bool:
        return self.kind not in ("trend", "shift")

    @property
    def width(self) -> int:
        """Its number of columns: a sine and a cosine for each harmonic, or one for each degree."""
        return self.size * (1 + self.periodic)


@dataclass(frozen=True)
class Rectification:
    ar: tuple[float, ...]  # empty when the data passed through unfiltered
    adjustments: tuple[Adjustment, ...]
    iterations: int
    converged: bool
    scale: float  # robust standard deviation of the filtered errors, in the response's units
    before: Autocorrelation | None  # None for unordered data and exact fits
    after: Autocorrelation | None
    working_terms: tuple[int, ...]  # the columns of x that were fitted: all, unless screened
    working_estimates: tuple[float, ...]  # their coefficients, in original units
    notes: tuple[str, ...] = ()
    family: Family = Family()  # noqa: RUF009 (frozen)
    shapes: tuple[Shape, ...] = ()  # a variable that has none is straight
    straight_share: float = 1.0  # of a variable's error level, where shapes were searched
    series_scales: tuple[float, ...] = ()  # of each group's errors, where they differ
    shared: float = 0.0  # the variance of the shocks that all series share, over that of their own


@dataclass(frozen=True)
class Concentration:
    distance_cutoff: float | None  # on the scale of `Rows.distance`; None where none applies
    residual_cutoff: float | None  # on the scale of `Rows.residual`
    outliers: int
    outlier_share: float  # of the complete rows
    top_tenth_share: float  # of the rows with the highest tenth of the response
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Candidate:
    name: str
    frequency: float
    p_value: float | None  # multisplit, adjusted for all the candidates; None without splits
    status: Status
    borderline: bool
    selected: bool
    confirmation_p: float | None = None  # on all clean rows; compare with `Selection.level`
    substitute_for: str | None = None


@dataclass(frozen=True)
class Coefficient:
    term: str
    estimate: float
    std_error: float
    low: float  # 95% interval, not adjusted for selection
    high: float


@dataclass(frozen=True)
class Model:
    """The selected variables refitted on the clean rows, in original units.

    The mean of a row is its group's level, plus its terms and then its adjustment columns
    (`patterns.basis.columns`) times their estimates. With d those same values minus `centre`, the
    mean's standard error is `sigma * sqrt(1 / level_weights[group] + |(d / spread) @ root|^2)`.
    """

    intercept: Coefficient  # with groups, the mean of their levels
    coefficients: tuple[Coefficient, ...]
    adjustment_estimates: tuple[float, ...]
    levels: tuple[float, ...]  # one per group; the intercept alone without groups
    level_weights: tuple[float, ...]
    centre: tuple[tuple[float, ...], ...]  # one row per group
    spread: tuple[float, ...]
    root: tuple[tuple[float, ...], ...]
    sigma: float  # standard deviation of the filtered errors of the clean rows
    dof: int
    r_squared: float  # share of the filtered, adjusted response that the terms explain
    errors: Literal["classical", "heteroscedasticity-robust", "block-robust"]
    # The rest say how the fitted scale becomes a prediction. See `method.units`.
    smearing: float = 0.0  # added under the log family, so that predictions are means
    # Where the errors' spread changes with the fit: (fitted value, what more is added) in between.
    uneven_smearing: tuple[tuple[float, float], ...] = ()
    bounds: tuple[float, float] = (-math.inf, math.inf)  # of the response
    highest: float = math.inf  # that a prediction can be
    observed_tails: bool = False  # intervals follow the training errors, and not the normal curve


@dataclass(frozen=True)
class RankedModel:
    variables: tuple[str, ...]
    excess: float  # its criterion minus the best model's


@dataclass(frozen=True)
class Effect:
    """The lasting change in the response, in its own units, for a typical move of a driver."""

    name: str
    shape: str  # in words
    start: float | str  # in the column's own units: a number, a bearing or a level
    end: float | str
    change: float
    low: float  # 95% interval, not adjusted for selection
    high: float
    share: float  # of the variation that the drivers explain
    percent: float | None = None  # where effects multiply
    kind: Literal["straight", "curved", "levels", "direction"] = "straight"
    # Of the largest part of the effect, in steps: its delay, and how it is spread from there.
    lag: int = 0
    window: int | None = None
    half_life: float | None = None
    partner: str | None = None  # a driver that the effect depends on
    by_hour: bool = False  # it depends on the time of day
    turns: bool = False  # it is a curve that goes both down and up


@dataclass(frozen=True)
class Pattern:
    """A trend's slope, a shift's step or a cycle's range, with the drivers held still."""

    kind: PatternKind
    size: float  # in the response's own units
    low: float  # 95% interval
    high: float
    p_value: float  # of the whole pattern; a trend's is that of its overall slope
    date: str | None = None  # of a shift: the first time at the new level
    row: int | None = None  # and its row of the input, from 1
    percent: float | None = None  # where effects multiply
    per: Literal["year", "step"] | None = None  # of a trend
    peak: str | None = None  # of a cycle of the calendar: when it is highest
    trough: str | None = None
    period: float | None = None  # of any other cycle, in steps
    # The 95% interval of a shift's `date` and `row`. Older artifacts lack it.
    date_low: str | None = None
    date_high: str | None = None
    row_low: int | None = None
    row_high: int | None = None


@dataclass(frozen=True)
class Selection:
    criterion: str  # as resolved: never "auto"
    search: str
    fits: int  # the searches that frequencies are shares of
    threshold: float
    level: float | None  # the nominal level of each test, where the method has one
    mean_size: float
    bounds: dict[str, float]  # expected false selections by name of bound, where informative
    exact: bool  # every search was proved optimal
    exact_fit: bool
    variables: tuple[Candidate, ...]  # in file order
    model: Model
    top: tuple[RankedModel, ...] = ()
    notes: tuple[str, ...] = ()
    effects: tuple[Effect, ...] = ()  # the largest first
    patterns: tuple[Pattern, ...] = ()

    @property
    def selected(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables if variable.selected)


@dataclass(frozen=True)
class Rows:
    """One entry per complete row (period, after resampling), sorted by group and then time."""

    source_row: Ints  # from 1; a period's first
    tick: Ints
    group: Ints
    clock: Ints | None  # local time in microseconds since 1970
    response: Floats  # as fitted: logged after --log
    error: Floats  # the response minus the working fit, unfiltered, times the root of `weight`
    residual: Floats  # filtered, in local robust scales; NaN where the method takes none
    distance: Floats  # RFCH distance, not squared; NaN where the method takes none
    verdict: Ints  # index into VERDICTS
    volatility: Floats | None = None  # the local scale over `Rectification.scale`, where it varies
    fitted: Floats | None = None  # the final model's mean, once there is one
    working: Floats | None = None  # the response on the fitted scale, unless that is `response`
    weight: Floats | None = None  # its precision: from --weights, the family and the series' scale
    state: Ints | None = None  # 0, or the number of the second state that the row belongs to

    @property
    def linked(self) -> Floats:
        """The response on the scale of `fitted`."""
        return self.response if self.working is None else self.working

    @property
    def kept(self) -> Bools:
        return self.verdict <= EPISODE


@dataclass(frozen=True)
class Doubt:
    """Something that puts the answer in question."""

    code: str
    message: str


@dataclass(frozen=True)
class Result:
    """An analysis so far. A stage that has not run, or that the method lacks, is None."""

    input: str
    by: dict[str, str] | None
    digest: str
    settings: Settings
    layout: Layout
    stage: Literal["prepare", "rectify", "concentrate", "select"]  # the last one reached
    rows_read: int
    omitted: dict[str, int]  # source rows left out before any fit, by reason
    rows: Rows
    input_notes: tuple[str, ...]
    rectification: Rectification | None = None
    concentration: Concentration | None = None
    selection: Selection | None = None
    warnings: tuple[Doubt, ...] = ()
    filled: tuple[str, ...] = ()  # idle candidates whose holes were filled, to save their rows
    # The table as read, where the result has been loaded or is about to be used with it.
    source: Source | None = field(default=None, compare=False, repr=False)

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.settings.method]

    @property
    def target(self) -> str:
        return self.layout.response.name

    @property
    def selected(self) -> tuple[str, ...]:
        return self.selection.selected if self.selection else ()

    @property
    def selected_variables(self) -> list[Variable]:
        """In file order, which is that of the model's terms."""
        names = set(self.selected)
        return [variable for variable in self.layout.variables if variable.name in names]

    @property
    def effects(self) -> tuple[Effect, ...]:
        return self.selection.effects if self.selection else ()

    @property
    def patterns(self) -> tuple[Pattern, ...]:
        return self.selection.patterns if self.selection else ()

    @property
    def coefficients(self) -> dict[str, float]:
        terms = self.selection.model.coefficients if self.selection else ()
        return {coefficient.term: coefficient.estimate for coefficient in terms}

    @property
    def intercept(self) -> float | None:
        return self.selection.model.intercept.estimate if self.selection else None

    @property
    def ar(self) -> tuple[float, ...]:
        return self.rectification.ar if self.rectification else ()

    @property
    def adjustments(self) -> tuple[Adjustment, ...]:
        return self.rectification.adjustments if self.rectification else ()

    @property
    def family(self) -> Family:
        return self.rectification.family if self.rectification else Family()

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """Of the selected variables that are not straight."""
        found = self.rectification.shapes if self.rectification else ()
        selected = set(self.selected)
        return tuple(shape for shape in found if shape.name in selected)

    @property
    def rows_used(self) -> int:
        return int(self.rows.kept.sum())

    @property
    def notes(self) -> tuple[str, ...]:
        stages = (self.rectification, self.concentration, self.selection)
        return self.input_notes + tuple(note for stage in stages if stage for note in stage.notes)


@dataclass(frozen=True)
class Diagnosis:
    result: Result  # as far as the input had gone
    before: Autocorrelation
    after: Autocorrelation | None  # on a rectified artifact
    autocorrelated: bool  # by the robust statistic of the data as it now stands
    verdict: str
