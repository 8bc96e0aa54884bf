"""Dates and times of day in their usual spellings, as microseconds on the local clock.

pandas cannot take these over: it refuses 24:00, 2020M01, 2020-W05, zones such as EST and month
names that are not English, and it takes 0.2 s to import and 25 s for a million cells of mixed
spellings.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.read.arrow import Values
from rss_cli.read.cells.spellings import Cells, whole_numbers

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

# English, then German, French, Spanish, Portuguese, Italian and Dutch.
_MONTHS = (
    "jan|january|januar|janv|janvier|ene|enero|janeiro|gen|gennaio|januari",
    "feb|february|februar|févr?|février|febrero|fev|fevereiro|febbraio|februari",
    "mar|march|mär|märz|mrz|mars|marzo|março|mrt|maart",
    "apr|april|avr|avril|abr|abril|aprile",
    "may|mai|mayo|maio|mag|maggio|mei",
    "jun|june|juni|juin|junio|junho|giu|giugno",
    "jul|july|juli|juil|juillet|julio|julho|lug|luglio",
    "aug|august|août|ago|agosto|augustus",
    "sept?|september|septembre|septiembre|set|setembro|settembre",
    "oct|october|okt|oktober|octobre|octubre|out|outubro|ott|ottobre",
    "nov|november|novembre|noviembre|novembro",
    "dec|december|dez|dezember|déc|décembre|dic|diciembre|dezembro|dicembre",
)
# Patterns match lower-case shapes. Fields a, b and c are day, month and year in an unknown order.
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>99?)(?:st|nd|rd|th|\.)?"
_DAYS = (
    r"(?P<year>9999)(?:[-/]|\. ?|[年년] ?)(?P<month>99?)(?:[-/]|\. ?|[月월] ?)(?P<day>99?)[.日일]?",
    r"(?P<a>99?)(?P<between>[-/]|\. ?| (?=99? 9999))(?P<b>99?)"
    r"(?P=between)(?:(?P<year>9999)|(?P<c>99))",
    rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?(?P<year>9999|99)",
    rf"{_NAME}[-/ ]{_DAY}(?:, ?|[-/ ])(?P<year>9999|99)",
    rf"(?P<year>9999)[-/ ]{_NAME}[-/ ](?P<day>99?)",
    r"(?P<year>9999)(?P<month>99)(?P<day>99)(?=[t _:]9|99:99)",
)
_PERIODS = (
    r"(?P<year>9999)(?:[-/]|[- ]?m)(?P<month>99)|(?P<year_>9999)[-/m年](?P<month_>99?)月?",
    r"(?P<month>99?)[-/](?P<year>9999)",
    rf"{_NAME}(?:[-/ ]?(?P<year>9999)|[-/](?P<year_>99))",
    rf"(?P<year>9999)[-/ ]{_NAME}",
    r"(?P<year>9999)[-/: ]?q(?P<quarter>9)|q(?P<quarter_>9)[-/ ]?(?P<year_>9999)",
    r"(?P<year>9999)-?w(?P<week>99)",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_BEFORE_CLOCK = r"(?:$|z$|,? (?:at )?|[t_:-]|(?=99:99$))"
_CLOCK = (
    r"(?P<hour>99?)(?:[:.h]?(?P<minute>99)(?:[:.]?(?P<second>99)(?:[.,](?P<fraction>9{1,9}))?)?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?(?: ?(?P<zone>z|utc|gmt|[a-z]{1,3}t|mes?z|h))?"
    r"(?: ?(?P<sign>[-+])(?P<east>99?)(?::?(?P<east_minute>99))?)?"
)
_CLOCK_FIRST = (
    rf"{_WEEKDAY}{_NAME} {_DAY} {_CLOCK} (?P<year>9999)",
    rf"(?=99?:){_CLOCK},? {_DAYS[1]}",
)
_INTERVAL_END = r"(?<=:99) ?- ?9+[-./:]9.*9:99.*|(?<=:99) - 9.*|/9999-99-99.*"
_SUMMER_TIME = r"[a-z]{1,2}dt|[cew]est|bst|mesz"
_WORDS = ("name", "between", "half", "zone", "sign")
# The fields that hold the day, the month and the year.
_ORDERS = {"dmy": ("a", "b", "c"), "mdy": ("b", "a", "c"), "ymd": ("c", "b", "a")}


class Spelling(NamedTuple):
    digits: dict[str, slice]  # which of a cell's digits make up each numeric field
    words: dict[str, str]
    month: int  # if given by name


class Stamps(NamedTuple):
    micros: Ints  # on the clock as written
    valid: Bools
    offset: Ints  # of that clock from UTC, as far as the cell says
    reference: str = ""  # as in `Clock`
    hour_ending: bool = False


@lru_cache(4096)
def spelling(shape: str, dated: bool) -> Spelling | None:
    """How to read a shape as a date (with any time) or else as a time of day."""
    if "9" not in shape or len(shape) > 80:
        return None
    # An interval is known by its start; a zone in brackets adds nothing.
    text = re.sub(rf"{_INTERVAL_END}| ?[(\[].*", "", shape.lower())
    matches = (_date_matches if dated else _time_matches)(" ".join(text.split()))
    digits, words = {}, {}
    for found in matches:
        for key, value in found.groupdict().items():
            if value and key in _WORDS:
                words[key] = value
            elif value:
                before = found.string.count("9", 0, found.start(key))
                digits[key.rstrip("_")] = slice(before, before + len(value))
    months = (i for i, names in enumerate(_MONTHS, 1) if re.fullmatch(names, words["name"]))
    month = next(months, 0) if "name" in words else 0
    return Spelling(digits, words, month) if matches and (month or "name" not in words) else None


def _date_matches(text: str) -> list[re.Match[str]]:
    for pattern in _DAYS:
        if day := re.match(rf"{_WEEKDAY}(?:{pattern}){_BEFORE_CLOCK}", text):
            if day.end() == len(text):
                return [day]
            if clock := re.compile(_CLOCK).fullmatch(text, day.end()):
                return [day, clock]
    others = _CLOCK_FIRST if ":99" in text else _PERIODS
    return next(([found] for pattern in others if (found := re.fullmatch(pattern, text))), [])


def _time_matches(text: str) -> list[re.Match[str]]:
    """On its own, a time must not be a plain number."""
    marked = re.match(r"99?([:h]99|\.99\.99)|.*[ap]\.?m|9{3,6} ?(z|utc|gmt)", text)
    return [clock] if marked and (clock := re.fullmatch(_CLOCK, text)) else []


def readings(cells: Cells, dated: bool = True) -> dict[str, Stamps]:
    """The column read in each order of day, month and year that its spelling allows.

    The key is "" if the spelling leaves no doubt.
    """
    found = {k: known for k, shape in enumerate(cells.shapes) if (known := spelling(shape, dated))}
    if not found:
        return {}
    orders = ["dmy", "mdy"] if any("a" in known.digits for known in found.values()) else [""]
    orders += ["ymd"] if any("c" in known.digits for known in found.values()) else []
    n = len(cells)
    result = {
        o: Stamps(np.zeros(n, np.int64), np.zeros(n, bool), np.zeros(n, np.int64)) for o in orders
    }
    parts = list(cells.digits(list(found)))
    for order, stamps in result.items():
        fields = [_fields(found[k], digits, order) for k, _, digits in parts]
        if dated:
            _add_centuries([part for part in fields if part["short"]])
        reaches_24 = reaches_0 = False
        for (k, rows, _), part in zip(parts, fields, strict=True):
            micros, valid, stamps.offset[rows] = _time_of_day(found[k], part)
            days, real = _days(part) if dated else (0, True)
            stamps.micros[rows], stamps.valid[rows] = days * DAY + micros, valid & real
            reaches_24 |= bool(np.any(micros == DAY))
            reaches_0 |= bool(np.any(micros == 0))
        reference = _reference(found[max(found, key=cells.counts.__getitem__)])
        result[order] = Stamps(*stamps[:3], reference, reaches_24 and not reaches_0)
    return result


def _reference(known: Spelling) -> str:
    """What the offsets of a spelling count from. A zone's name only tells summer from winter."""
    zone = known.words.get("zone", "h")
    if "east" in known.digits or zone in ("z", "utc", "gmt"):
        return "UTC"
    return "" if zone == "h" else "standard"


def _fields(known: Spelling, digits: Values, order: str) -> dict[str, Values]:
    """The numbers in cells of one spelling, and under "short" whether years have two digits."""
    fields = {key: whole_numbers(digits[:, span]) for key, span in known.digits.items()}
    if "a" in fields:
        day, month, year = _ORDERS[order if "c" in fields or order != "ymd" else "dmy"]
        fields |= {"day": fields[day], "month": fields[month]}
        fields.setdefault("year", fields.get(year, fields["a"]))
    if fields.keys() == {"year", "month"} and np.ptp(fields["year"]):
        fiscal = (fields["month"] == (fields["year"] + 1) % 100).all()  # 2010/11, 2011/12, ...
        if fiscal:
            del fields["month"]
    if known.month:
        fields["month"] = np.full(len(digits), known.month)
    span = known.digits.get("year", slice(0, 2))
    return fields | {"short": np.array(span.stop - span.start == 2)}


def _add_centuries(parts: list[dict[str, Values]]) -> None:
    seen = np.concatenate([part["year"] for part in parts]) if parts else np.empty(0)
    for part in parts:
        part["year"] = full_years(part["year"], seen)


def full_years(years: Values, seen: Values) -> Values:
    """Two-digit years, such that those `seen` form the shortest stretch, ending in 1950 to 2049."""
    seen = np.flatnonzero(np.bincount(seen.astype(np.int64)))
    last = seen[np.diff(seen, append=seen[0] + 100).argmax()]
    return last + (2000 if last < 50 else 1900) - (last - years) % 100


def _days(fields: dict[str, Values]) -> tuple[Ints, Bools]:
    """Days since 1970, and whether the calendar has such a day."""
    year, day = fields["year"], fields.get("day", 1)
    month = 3 * fields["quarter"] - 2 if "quarter" in fields else fields.get("month", 1)
    months = (year - 1970) * 12 + month - 1
    earliest = months.min()
    span = np.arange(earliest, months.max() + 2).astype("M8[M]").astype("M8[D]").astype(np.int64)
    first, following = span[months - earliest], span[months - earliest + 1]
    valid = (year >= 1000) & (year < 3000)
    if "week" in fields:
        week = fields["week"]
        return week_starts(first * DAY, week) // DAY, valid & (week > 0) & (week < 54)
    valid &= (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return first + day - 1, valid


def _time_of_day(known: Spelling, fields: dict[str, Values]) -> tuple[Ints, Bools, Ints]:
    """Microseconds since midnight, whether a clock has such a time, and its offset from UTC."""
    hour, minute, second, east, east_minute = (
        fields.get(key, np.array(0)) for key in ("hour", "minute", "second", "east", "east_minute")
    )
    if "half" in known.words:
        hour = np.where(hour > 12, hour, hour % 12 + 12 * (known.words["half"] == "p"))
    micros = hour * HOUR + minute * MINUTE + second * SECOND
    if span := known.digits.get("fraction"):
        micros = micros + fields["fraction"] * SECOND // 10 ** (span.stop - span.start)
    offset = (east * HOUR + east_minute * MINUTE) * (-1 if known.words.get("sign") == "-" else 1)
    if "east" not in fields and re.fullmatch(_SUMMER_TIME, known.words.get("zone", "")):
        offset = offset + HOUR
    return micros, (micros <= DAY) & (minute < 60) & (second <= 60), offset


def weekday(stamp: Any) -> Any:
    """From 0 for Monday, of a stamp or an array of them. 1970 began on a Thursday."""
    return (stamp // DAY + 3) % 7


def week_starts(new_year: Any, week: Any) -> Any:
    """The Monday of an ISO week, given the stamp of 1 January. Week 1 holds 4 January."""
    fourth = new_year + 3 * DAY
    return fourth + (7 * (week - 1) - weekday(fourth)) * DAY


def month_starts(months: Floats) -> Floats:
    """The stamps at which months, counted from January 1970, begin."""
    return months.astype(np.int64).astype("M8[M]").astype("M8[us]").astype(np.float64)


def months_of(stamp: Floats) -> Floats:
    """The month of each stamp, counted from January 1970."""
    return stamp.astype(np.int64).astype("M8[us]").astype("M8[M]").astype(np.float64)
