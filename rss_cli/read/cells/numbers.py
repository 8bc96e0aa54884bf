"""Numbers as people write them: decimal commas, grouped thousands, brackets, units."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rss_cli.arrays import Bools, Floats
from rss_cli.read.arrow import Values
from rss_cli.read.cells.spellings import Cells, shape_of, trim, whole_numbers
from rss_cli.read.source import NO_DIRECTION

_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'")
_NUMBER = r"""(?x)
    (?P<open>\()? (?P<sign>[-+]?) \s? (?P<money>[A-Z]{0,2}[$€£¥₹])? \s? (?P<inner>[-+(]?)
    (?=MARK?9)
    (?P<whole> 9{1,3}(?P<group>[GROUP\s'])(?:9{2,3}(?P=group))*999 | 9* )
    (?:MARK(?P<fraction>9*))? (?P<exponent>[eEdD][-+]?9{1,3})? (?P<after>[-)]?)
    (?P<unit> \s?[*\#†‡]{1,3} | \s?[(\[][A-Za-z]{1,2}[)\]]
    | \s?[%‰°º$€£¥₹][A-Za-z]{0,2} | \s?[^\W\d_][\w/^·-]{0,7} )? (?P<close>\))?
"""
# A reading beyond an instrument's range, or an overflow: no number, but no category either.
OUT_OF_RANGE = r"(?i)[<>≤≥]=?\s*-?[\d.,]+(e[-+]?\d+)?|[-+]?(inf|infinity|∞)"
# Marks of a provisional or estimated value: signs, a letter but no multiplier, Eurostat's codes.
FLAG = re.compile(r"\s?([*#†‡]+|[(\[].*|[^\W\d_bkmBKMGT])|\s[bcdefnprsuz]{1,3}")
_NONE_AT_ALL = {"t", "tr", "trace", "calm"}
_VARIABLE_WIND = {"calm", "cv", "var", "variable", "vrb"}


class Spelling(NamedTuple):
    negative: bool
    template: str  # as Python would spell it: "9999.99", "9.9e-99"
    unit: str


@lru_cache(4096)
def spelling(shape: str, mark: str) -> Spelling | None:
    """How to read a shape as a number with this decimal mark or, failing that, with the other."""
    if "9" not in shape or len(shape) > 400:
        return None
    for point in (mark, _other(mark)):
        pattern = _NUMBER.replace("MARK", f"[{point}]").replace("GROUP", _other(point))
        if found := re.fullmatch(pattern, shape.translate(_DASHES)):
            part = found.groupdict("")
            signs = "".join(part[key] for key in ("open", "sign", "inner", "after", "close"))
            unit = part["money"] + part["unit"]
            if signs not in ("", "+", "-", "()") or unit.strip() in ("k", "M", "B", "bn"):
                return None
            template = "9" * part["whole"].count("9") + "." + part["fraction"]
            exponent = part["exponent"] and "e" + part["exponent"][1:]
            return Spelling(signs in ("-", "()"), template + exponent, unit)
    return None


def decimal_mark(cells: Sequence[str]) -> str | None:
    """The decimal mark that a column's cells show, if any: 12,5 and 0,125 do, 1,250 does not."""
    text = "\n".join(cells)
    votes = {}
    for mark in ".,":
        point, group = re.escape(mark), re.escape(_other(mark))
        ambiguous = rf"[1-9]\d{{0,2}}{point}\d{{3}}(?!\d|[eE][-+\d])"
        proof = rf"(?!{ambiguous})[\d{group}]*{point}\d+|\d{{1,3}}({group}\d{{3}}){{2,}}"
        votes[mark] = len(re.findall(rf"(?m)^[^\w.,\n]*({proof})(?![\d.,:])", text))
    return None if votes["."] == votes[","] else max(votes, key=votes.__getitem__)


def common_mark(columns: Sequence[Sequence[str]], sep: str, notes: list[str]) -> str | None:
    """The decimal mark that most columns show, else the comma if the file hints at it."""
    if marks := Counter(filter(None, map(decimal_mark, columns))):
        return marks.most_common(1)[0][0]
    for cells in columns if sep != "," else ():
        # Beside 950 and 720, 1.250 has grouped thousands. Semicolons go with decimal commas.
        hundreds = {cell for cell in cells if re.fullmatch(r"[1-8]\d\d|9[0-8]\d", cell)}
        hint = r"-?\d+\.\d{3}" if len(hundreds) > 1 else r"-?\d+,\d{3}" if sep == ";" else None
        if hint and (cell := next((cell for cell in cells if re.fullmatch(hint, cell)), None)):
            value = parse_number(cell, ",")
            notes.append(f"'{cell}' is read as {value:g}. If that is wrong, give --decimal .")
            return ","
    return None


def parse_number(text: str, mark: str) -> float | None:
    found = spelling(shape_of(trim(text)), mark)
    if found is None or found.unit:
        return None
    digits = np.array([[int(digit) for digit in re.findall("[0-9]", text)]], np.uint8)
    return float(_numbers(found, digits)[0])


def parse_numbers(cells: Cells, mark: str) -> tuple[Floats, str, Bools]:
    """The cells as numbers or NaN, the unit that most of them carry, and which have a flag."""
    spellings = {
        k: found for k, shape in enumerate(cells.shapes) if (found := spelling(shape, mark))
    }
    units: Counter[str] = Counter()
    for k, found in spellings.items():
        units[found.unit] += cells.counts[k]
    unit = units.most_common(1)[0][0] if units else ""
    # A letter is a flag only beside bare numbers: 5 N and 5 S are not both 5.
    flags = {u for u in units if FLAG.fullmatch(u) and ("" in units or not u[-1].isalpha())}
    unit = "" if unit in flags else unit
    numbers, flagged = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    wanted = {"", unit.strip(), *map(str.strip, flags)}
    chosen = [k for k, found in spellings.items() if found.unit.strip() in wanted]
    for k, rows, digits in cells.digits(chosen):
        numbers[rows], flagged[rows] = _numbers(spellings[k], digits), spellings[k].unit in flags
    return numbers, unit, flagged


def word_values(words: Sequence[str], numbers: Floats) -> dict[str, int]:
    """The words that stand for a number: a trace or a calm is 0, a variable wind has its code."""
    readings = numbers[abs(numbers) < 900]  # not the codes, such as 990 and -999
    low, high = readings.min(initial=0), readings.max(initial=0)
    if low < 0:
        return {}
    # In no unit does a wind reach 200, or blow at over 60 half of the time.
    degrees = high <= 360 and (high > 200 or (readings > 60).sum() > len(readings) / 2)
    values = dict.fromkeys(_NONE_AT_ALL, 0)
    values |= dict.fromkeys(_VARIABLE_WIND if degrees else ["vrb"], NO_DIRECTION)
    return {word: values[word.lower()] for word in words if word.lower() in values}


def _numbers(found: Spelling, digits: Values) -> Floats:
    """Correctly rounded, so equal to the CSV parser's own reading of a plain spelling."""
    count = found.template.count("9")
    digits = digits[:, :count]  # any others belong to the unit
    if count <= 15 and "e" not in found.template:  # a quotient of two exact floats
        numbers = whole_numbers(digits) / 10 ** len(found.template.partition(".")[2])
    else:
        text = np.tile(np.frombuffer(found.template.encode(), np.uint8), (len(digits), 1))
        text[:, text[0] == ord("9")] = digits + ord("0")
        with np.errstate(over="ignore"):
            numbers = text.view(f"S{text.shape[1]}")[:, 0].astype(np.float64)
    return -numbers if found.negative else numbers


def _other(mark: str) -> str:
    return "," if mark == "." else "."
