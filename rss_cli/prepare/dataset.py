"""A table made ready for regression: what each column became, and the arrays."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rss_cli.arrays import Floats, Ints
from rss_cli.read.source import Source


@dataclass(frozen=True)
class Filler:
    """What stands in for a missing value."""

    numbers: tuple[float, ...] = ()  # the median; for a direction, of the cosine and the sine
    level: str = ""  # a factor's most common
    interpolated: bool = False  # a hole between two readings of a series is bridged instead


@dataclass(frozen=True)
class Variable:
    """The response or one candidate. A candidate's terms are selected together."""

    name: str  # the source column's name; "NO2[t-1]" for one of --lags
    source: str
    kind: Literal["numeric", "factor", "circular"]
    terms: tuple[str, ...]  # unique in a layout; a plain numeric column's is its name
    forced: bool = False
    # Of a factor; the first, the most common, has no term. Of a response: what 0 and 1 stand for.
    levels: tuple[str, ...] = ()
    log_offset: float | None = None  # the term is log(value + log_offset)
    lag: int = 0
    change: Literal["none", "diff", "growth"] = "none"  # from the step before
    carry: int = 0  # where the lag has no value, one up to this many steps older stands in
    filler: Filler | None = None


@dataclass(frozen=True)
class Scale:
    """How stamps become ticks. Lengths are in `unit`; a plain unit is that of the stamps."""

    unit: Literal["plain", "month", "workday"] = "plain"
    origin: float = 0.0  # where tick 0 lies
    step: float = 1.0  # the usual distance between neighbours
    pace: float = 1.0  # the mean length of a tick: `step`, when regular
    regular: bool = True
    workdays: str = "1111111"  # from Monday
    own_steps: tuple[tuple[int, float], ...] = ()  # (group, step) of series at another rate
    binned: bool = False  # rows are finer than the readings, and take the tick that they fall in
    averaged: bool = False  # and the rows of a tick are averaged


@dataclass(frozen=True)
class Periods:
    """The periods of --resample. Lengths are in months or else microseconds."""

    length: int
    in_months: bool
    origin: float  # the start of some period
    rows: Scale  # of the rows before averaging
    sums: tuple[str, ...]  # the columns that are added up, not averaged
    most_expected: float | None = None  # caps the rows expected in a period, when irregular


@dataclass(frozen=True)
class TimeAxis:
    """How rows were put in order. A tick is one step of the series."""

    kind: Literal["calendar", "number", "file", "none"]
    columns: tuple[str, ...]
    description: str  # for people: "date, daily, 12 gaps"
    step_seconds: float | None = None  # the mean length of a tick, on a calendar
    parts: tuple[str, ...] = ()  # what each column holds: "date", "hour", "number", ...
    hour_ending: bool = False  # days run to 24:00, so midnight belongs to the day before
    scale: Scale = Scale()  # of numbers: a tick lies near origin + pace * tick
    periods: Periods | None = None
    ticks: int = 0  # one more than the last tick
    zone: str = ""  # with `zone_offset`, the clock that the stamps are on: see `read.source.Clock`
    zone_offset: int = 0


@dataclass(frozen=True)
class Layout:
    """All that is needed to encode another file the same way. Stored in artifacts."""

    response: Variable
    target_source: Literal["option", "artifact", "name", "last numeric column"]
    variables: tuple[Variable, ...]  # in file order
    time: TimeAxis
    group_columns: tuple[str, ...] = ()
    group_labels: tuple[str, ...] = ()  # by group number; empty without --group
    weights: str | None = None  # the column of --weights
    pivot: tuple[str, ...] = ()  # the columns of names and of values, in a long file

    @property
    def series(self) -> int:
        """How many there are: one without --group."""
        return max(len(self.group_labels), 1)

    def columns(self, names: Collection[str] | None = None) -> list[str]:
        """The file's columns that are read for the variables in `names` (by default, all)."""
        variables = [each for each in self.variables if names is None or each.name in names]
        keys = [*self.time.columns, *self.group_columns, *self.pivot, *filter(None, [self.weights])]
        return [*keys, *(variable.source for variable in (self.response, *variables))]


class Readings(NamedTuple):
    """Rows that are not analysed, but whose values can still act on later rows."""

    x: Floats  # (rows, terms), NaN where unknown
    tick: Ints
    group: Ints


@dataclass(frozen=True)
class Dataset:
    """The n complete rows (periods, after resampling), sorted by group and then time."""

    layout: Layout
    x: Floats  # (n, terms), C order, original units
    y: Floats  # (n,)
    owner: Ints  # (terms,) the index of each term's variable, ascending
    tick: Ints  # (n,) strictly increasing within a group; a gap keeps its length
    group: Ints  # (n,) 0, 1, ... with none skipped; all 0 without --group
    clock: Ints | None  # (n,) local time in microseconds since 1970, on a calendar
    position: Ints  # (source rows,) the row of x that each went into, or -1
    omission: Ints  # (source rows,) where position is -1, an index into omissions
    omissions: tuple[str, ...]  # why rows were left out: "missing NO2", "outside the period"
    notes: tuple[str, ...] = ()
    incomplete: Readings | None = None  # the rows that lack a value, in the same series
    weights: Floats | None = None  # (n,) known precisions
    # The candidates with holes, if those cost over a tenth of the rows that have the response.
    holed: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()  # candidates set aside for their holes, or as stuck at one value
    thinned: str = ""  # the one of `notes` that tells of copied rows, for when too few are left

    def all_notes(self, source: Source) -> tuple[str, ...]:
        """Its own, after the reader's on the columns in use. Those also explain a lost column."""
        return source.notes_on([*self.layout.columns(), *self.lost]) + self.notes
