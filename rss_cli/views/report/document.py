"""The parts of a report. They hold plain text; each template escapes it in its own way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from rss_cli.views.findings import interval


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    text: str
    aside: bool = False  # small print


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar = "bullets"
    items: Sequence[str]


@dataclass(frozen=True)
class Warnings:
    kind: ClassVar = "warnings"
    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    kind: ClassVar = "facts"
    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    kind: ClassVar = "table"
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str  # a letter a column: l for text, r for numbers, d for dates


@dataclass(frozen=True)
class Bar:
    name: str
    share: float
    p_value: str
    status: str
    tone: str  # "selected", "near" or "other"


@dataclass(frozen=True)
class Frequencies:
    kind: ClassVar = "frequencies"
    bars: Sequence[Bar]
    threshold: float | None


@dataclass(frozen=True)
class Estimate:
    label: str
    value: float | None  # None where there is nothing to draw
    low: float
    high: float
    size: str  # the value for people
    move: str = ""
    detail: str = ""

    @property
    def within(self) -> str:
        """The interval, for a page that cannot draw it."""
        return "" if self.value is None else interval(self.low, self.high, self.value)


@dataclass(frozen=True)
class Forest:
    """Estimates with their intervals on one scale, as dots or as bars."""

    kind: ClassVar = "forest"
    title: str
    rows: Sequence[Estimate]
    bars: bool = False

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """They take in zero and every value. One very wide interval is cut, not given the room."""
        values = [0.0, *(row.value for row in self.rows if row.value is not None)]
        reach = max(values) - min(values) or 1.0
        low = max(min(0, *(row.low for row in self.rows)), min(values) - reach)
        return low, min(max(0, *(row.high for row in self.rows)), max(values) + reach)

    def place(self, value: float) -> float:
        """Its distance from the left, in percent."""
        low, high = self._ends
        return round(min(max(100 * (value - low) / (high - low or 1), 0), 100), 1)


@dataclass(frozen=True)
class Forests:
    kind: ClassVar = "forests"
    forests: Sequence[Forest]


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    svg: bytes
    wide_svg: bytes | None = None  # drawn across the page, where there is room
    x_label: str = ""  # set by the page, which has fonts for any name
    y_label: str = ""


@dataclass(frozen=True)
class Figures:
    kind: ClassVar = "figures"
    figures: Sequence[Figure]


@dataclass(frozen=True)
class Command:
    kind: ClassVar = "command"
    text: str  # one line


Block = (
    Paragraph
    | Bullets
    | Warnings
    | Facts
    | Table
    | Frequencies
    | Forest
    | Forests
    | Figures
    | Command
)


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    headline: str
    answer: Sequence[Block]
    sections: dict[str, list[Block]]
