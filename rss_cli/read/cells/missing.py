"""Missing values: the words people write for them, and the numbers that stand in for them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.read.cells.numbers import parse_number
from rss_cli.read.source import NO_DIRECTION

# Missing in any column.
MARKER = re.compile(
    r"""(?x) NA | \\N | (?i: [-\N{EN DASH}\N{EM DASH}_.:?*/\#\s]* | n/[ae] | n\.a\.? | <na> | nat
    | [-+]?nan | \(?(null|blank|missing)\)? | no[\s_]?data | not\savailable
    | \#(n/a(\sn/a)?|na|nv|div/\d!|value!|ref!|num!|null!|name\?) )"""
)
# Missing among numbers and dates, but possibly a level among words. Eurostat flags its colon.
_ALSO_AMONG_NUMBERS = re.compile(r"(?i)na|none|nil|n[./]?d\.?|:\s[a-z]{1,3}")
# Beside one of these, NA is North America or Namibia.
_PLACES = {"EU", "EMEA", "APAC", "LATAM", "ZA"}
# The spellings that the CSV parser is told about, so that their columns need no second look.
COMMON = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "No data", "-", ".")

_NINES = (99, 999, 9999, 99999, 999999, 9999999, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99)
_CODES = [sign * code for code in (*_NINES, 99999.9, 32767, 1e20, 1e30) for sign in (1, -1)]
_CODES += [-9, -9.9, -9.99, -200, -888, -8888, -7777, -6999, -7999, -32768, 65535, 9.96921e36]
_FEW_VALUES = 10  # with no more distinct values than this, a column may be a coding
_FEW_CODES = 0.2  # a value in more of the rows than this is likelier a state, such as standby


def _both_precisions(codes: Sequence[float]) -> tuple[float, ...]:
    """The codes, with the values that they take in single precision, largest first."""
    with np.errstate(over="ignore"):
        single = np.array(codes, np.float32).tolist()
    return tuple(sorted({*codes, *single}, key=abs, reverse=True))


_CONVENTIONAL = _both_precisions(_CODES)


class Markers(NamedTuple):
    """What counts as missing in one file: the usual words, and what `--na` adds."""

    words: frozenset[str] = frozenset()
    numbers: tuple[float, ...] = ()

    @classmethod
    def given(cls, values: Sequence[str], mark: str) -> Markers:
        """Each value is a comma list, unless it is one number with a decimal comma."""
        words: list[str] = []
        for value in values:
            single = mark == "," and re.fullmatch(r"\s*-?\d+,\d{1,2}\s*", value)
            words += [value] if single else value.split(",")
        numbers = [n for word in words if (n := parse_number(word, mark)) is not None]
        return cls(
            frozenset(word.strip().casefold() for word in [*values, *words]),
            _both_precisions(numbers),
        )

    def among_numbers(self, cell: str) -> bool:
        return self._anywhere(cell) or bool(_ALSO_AMONG_NUMBERS.fullmatch(cell))

    def among_words(self, labels: Sequence[str]) -> list[bool]:
        level = "NA" if "na" not in self.words and not _PLACES.isdisjoint(labels) else None
        return [label != level and self._anywhere(label) for label in labels]

    def _anywhere(self, cell: str) -> bool:
        return cell.casefold() in self.words or bool(MARKER.fullmatch(cell))


def find_codes(numbers: Floats, low: float, high: float) -> tuple[list[float], float | None]:
    """The codes in a column that runs from `low` to `high`, and a value that may be one."""
    codes = []
    conventional = _CONVENTIONAL if low <= -9 or high >= 99 else ()  # none lies between those
    for code in conventional:
        if low <= code <= high and (hits := numbers == code).any():
            rest = numbers[~hits & ~np.isnan(numbers)]
            if _stands_clear(code, int(hits.sum()), rest):
                codes.append(code)
                numbers = rest
    if codes:
        low = float(np.nanmin(numbers, initial=0))
    if low > -1 or not low.is_integer():
        return codes, None
    count, rest = int(np.count_nonzero(numbers == low)), numbers[numbers > low]
    if count < 2 or not len(rest) or rest.min() < 0:
        return codes, None
    # A lone, repeated negative. It is a reading if it continues the lowest values.
    distinct, counts = np.unique(rest, return_counts=True)
    if len(distinct) < 2:
        return codes, None
    gap = (distinct[0] - low) / np.diff(distinct[:_FEW_VALUES]).mean()
    apart, frequent = count > 2 and gap > 3, count > max(4, 3 * counts[:3].max())
    typed = re.fullmatch(r"-(\d)\1*|-10+", f"{low:.0f}")  # as people type codes: -7, -555, -100
    plausible = low == -1 or (typed and count < _FEW_CODES * (count + len(rest)))
    if plausible and (gap > 20 or (len(distinct) > _FEW_VALUES and (apart or frequent))):
        return [*codes, low], None
    return codes, low if 2 * len(distinct) > _FEW_VALUES else None


def _stands_clear(code: float, count: int, rest: Floats) -> bool:
    """Whether a conventional value, seen `count` times, stands clear of the other readings."""
    if not len(rest):
        return code <= -99 or code >= 9999
    ratio = rest / code  # 1 at the code, negative on the other side of zero
    if code < 0 and ratio.max() <= 0 and (count > 1 or code <= -99):
        return True
    if count == 1:
        return abs(code) >= 99 and code != 99 and ratio.max() < 0.2
    if code > 0 and ratio.max() > 0.1 and len(np.unique(rest)) <= _FEW_VALUES:
        return False  # a price list such as 199, 299, 999
    # A few wild readings do not make a frequent code legitimate, but close neighbours do.
    far_out = rest[ratio > 0.5]
    for other in (*_CODES, NO_DIRECTION):
        far_out = far_out[far_out != other]
    return count > 5 * len(far_out) and not (abs(far_out / code - 1) < 0.1).any()
