"""Effects and patterns in words and rounded numbers, for the terminal and the page alike."""

from __future__ import annotations

import math
from collections.abc import Iterator

from rss_cli.method.effects.words import compass
from rss_cli.method.results import Effect, Pattern, Result

CLEAR = 0.05  # a pattern with a larger p-value is not said to be there
EFFECT_HEADERS = "Move", "Change", "95% interval", "Share"
_DIGITS = 3
_LABELS = {
    "weekday": "Weekdays",
    "week": "Week",
    "hour": "Hours",
    "weekend hours": "Weekends",
}


def signed(value: float, like: float | None = None) -> str:
    """With its sign, to the decimals that show three digits of `like`, or of itself."""
    size = abs(value if like is None else like) or abs(value)
    if not size or not math.isfinite(size) or not math.isfinite(value):
        return f"{value:+g}" if value else "0"
    if not 1e-4 <= size < 1e12:
        return f"{value:+.{_DIGITS - 1}e}"
    return f"{value:+,.{max(_DIGITS - 1 - math.floor(math.log10(size)), 0)}f}"


def interval(low: float, high: float, estimate: float) -> str:
    like = max(abs(estimate), high - low)
    return f"{signed(low, like)} to {signed(high, like)}"


def in_percent(percent: float | None) -> str:
    """As in " (-35%)", or nothing."""
    if percent is None or abs(percent) > 1e6:
        return ""
    return f" ({percent:+,.{0 if abs(percent) >= 9.95 else 1}f}%)"


def amount(found: Effect | Pattern) -> str:
    """Its size, with no more digits than its interval has, and its percentage."""
    size = found.change if isinstance(found, Effect) else found.size
    return signed(size, max(abs(size), found.high - found.low)) + in_percent(found.percent)


def unsigned(size: float, percent: float | None = None) -> str:
    """For a sentence whose words give the direction."""
    return signed(size).lstrip("+-") + in_percent(percent).replace("+", "").replace("-", "")


def effect_cells(effect: Effect) -> tuple[str, str, str, str]:
    """Under `EFFECT_HEADERS`."""
    within = interval(effect.low, effect.high, effect.change)
    return move(effect), amount(effect), within, f"{effect.share:.0%}"


def value(effect: Effect, at: float | str) -> str:
    if isinstance(at, str):
        return at
    return compass(at) if effect.kind == "direction" else f"{at:.10g}"


def move(effect: Effect) -> str:
    return f"{value(effect, effect.start)} to {value(effect, effect.end)}"


def sentence(effect: Effect, target: str) -> str:
    """The shape with its subject, as in "NO2 falls ever faster" or "NO2 is highest for fog"."""
    verbs = {"rises": "", "falls": "", "a": "takes "}
    return f"{target} {verbs.get(effect.shape.split()[0].rstrip(','), 'is ')}{effect.shape}"


def response_name(result: Result) -> str:
    """What the sizes are sizes of."""
    response = result.layout.response
    if result.family.name == "binary":
        return f"the chance of {response.name}"
    return response.name if response.change == "none" else response.terms[0]


def pattern_facts(result: Result) -> Iterator[tuple[str, str]]:
    """A label and a phrase for the trend, each shift, and each cycle that is clearly there."""
    shifted = any(each.kind == "shift" for each in result.patterns)
    for each in result.patterns:
        if each.kind in ("trend", "shift") or each.p_value < CLEAR:
            yield _LABELS.get(each.kind, each.kind.capitalize()), _pattern_words(each, shifted)


def _pattern_words(pattern: Pattern, shifted: bool) -> str:
    size = amount(pattern)
    within = f"95%: {interval(pattern.low, pattern.high, pattern.size)}"
    doubt = "" if pattern.p_value < CLEAR else "unclear: "
    if pattern.kind == "trend":
        return f"{doubt}{size} a {pattern.per}{', shifts aside' * shifted}; {within}"
    if pattern.kind == "shift":
        dates = "" if doubt else shift_range(pattern)
        return f"{doubt}{size} from {shift_time(pattern)}; {within}{dates and ', '}{dates}"
    if pattern.peak is None:
        return f"{size} from trough to peak, every {pattern.period:.4g} steps; {within}"
    when = {"season": "in", "week": "on", "weekday": "on"}.get(pattern.kind, "at")
    more = " more" * (pattern.kind == "weekend hours")  # than on other days
    return f"{size}{more} {when} {pattern.peak} against {pattern.trough}; {within}"


def shift_time(shift: Pattern) -> str:
    """Without the hour, where even the day is in doubt."""
    days = {(date or "").partition("T")[0] for date in (shift.date_low, shift.date_high)}
    date = shift.date if len(days) == 1 else shift.date and shift.date.partition("T")[0]
    return _moment(date, shift.row)


def shift_range(shift: Pattern) -> str:
    """The 95% interval of a shift's date, if it has one. Hours are given only within a day."""
    if shift.row_low is None:
        return ""
    if shift.row_low == shift.row_high:
        return "exactly then"
    first, last = _moment(shift.date_low, shift.row_low), _moment(shift.date_high, shift.row_high)
    if shift.date is None:
        return f"{first} to {shift.row_high:,}"
    (first_day, _, first_hour), (last_day, _, last_hour) = first.partition(" "), last.partition(" ")
    return f"{first_hour} to {last_hour}" if first_day == last_day else f"{first_day} to {last_day}"


def _moment(date: str | None, row: int | None) -> str:
    return f"row {row:,}" if date is None else date.replace("T", " ").removesuffix(":00")
