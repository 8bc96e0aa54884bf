"""Users' text made safe to show, and numbers as people read them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

# Control characters, line separators, marks that reorder text, and undecodable bytes.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """`text` on one line, with anything a terminal would act on spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def number(value: float | None, digits: int = 4) -> str:
    """`digits` significant figures, with an exponent only where that is easier to read."""
    if value is None or math.isnan(value):
        return "-"
    if 10**digits - 0.5 <= abs(value) < 1e12:
        return f"{value:.0f}"
    return f"{value:#.{digits}g}".removesuffix(".") if value else "0"


def p_value(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "-"
    return "<0.0001" if value < 1e-4 else f"{value:.4f}" if value < 0.01 else f"{value:.3f}"


def percent(share: float) -> str:
    """As in "20%" and "21.5%"."""
    return f"{100 * share:.3g}%"


def count(how_many: int, noun: str) -> str:
    """As in "1 row" and "3,287 rows"."""
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"


def by_label(by: Mapping[str, str] | None) -> str:
    """As in "station=Dongsi, year=2016"."""
    return ", ".join(f"{column}={value}" for column, value in (by or {}).items())
