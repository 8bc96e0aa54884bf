"""The first screen of a report: what drives the response, by how much, and what is in doubt."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from rss_cli.method.effects.driver import Driver
from rss_cli.method.effects.moves import legs
from rss_cli.method.effects.sizes import measured
from rss_cli.method.effects.training import Training
from rss_cli.method.results import Candidate, Effect, Result, Selection
from rss_cli.method.units import own_units
from rss_cli.prediction.fitted import finished
from rss_cli.views import findings, summary
from rss_cli.views.report.document import Block, Estimate, Forest, Paragraph, Warnings
from rss_cli.views.text import count, number
from rss_cli.wording import in_words

NAMES_SHOWN = 12  # in a sentence
BARS_SHOWN = 20
_PATTERNS = {
    "trend": "a trend",
    "shift": "a shift in level",
    "season": "the seasons",
    "week": "the day of the week",
    "weekday": "the day of the week",
    "hour": "the time of day",
    "weekend hours": "the time of day",
}
_HINT = re.compile(r"(?<!\S)--[a-z]|`rss ")


def without_hints(message: str) -> str:
    """A note or warning without the later sentences that say which option to type."""
    first, *rest = re.split(r"(?<=\.) (?=[A-Z`-])", message)
    return " ".join([first, *(sentence for sentence in rest if not _HINT.search(sentence))])


def names(candidates: Iterable[Candidate]) -> str:
    found = [each.name for each in candidates]
    more = len(found) - NAMES_SHOWN
    return in_words(found if more < 2 else [*found[:NAMES_SHOWN], f"{more:,} more"])


def headline(result: Result) -> str:
    selection, target = finished(result), findings.response_name(result)
    if selection.exact_fit:
        used = names(each for each in selection.variables if each.selected)
        return f"{result.target} is an exact function of {used}."
    clear = [each for each in result.effects if not each.low <= 0 <= each.high]
    if not clear:
        return " ".join(_finding(result, selection))
    shaky = {each.name for each in selection.variables if each.borderline}
    first = next((each for each in clear if each.name not in shaky), clear[0])
    lead = f"{first.name} has the largest {'firm ' * (first is not result.effects[0])}effect: "
    lead *= len(result.effects) > 1
    size = findings.unsigned(first.change, first.percent)
    way = "higher" if first.change > 0 else "lower"
    start, end = (findings.value(first, at) for at in (first.start, first.end))
    end = f"from the {end}" if first.kind == "direction" else end
    sentence = f"{lead}{target} is {size} {way} when {first.name} is {end} rather than {start}."
    return sentence if lead or target == result.target else sentence[0].upper() + sentence[1:]


def blocks(training: Training) -> Iterator[Block]:
    result, selection = training.result, finished(training.result)
    if result.warnings:
        yield Warnings([without_hints(warning.message) for warning in result.warnings])
    if result.effects:
        target = findings.response_name(result)
        rows = [bar for each in result.effects[:BARS_SHOWN] for bar in _bars(training, each)]
        yield Forest(f"Change in {target}", rows, bars=True)
        mean = own_units(result.layout.response, result.rows.response[result.rows.kept]).mean()
        hidden = f" Only the {BARS_SHOWN} largest are shown." * (len(result.effects) > BARS_SHOWN)
        yield Paragraph(
            f"Each bar is the lasting change when that driver moves between two typical values and "
            f"the others stay as they are; the thin line is its 95% interval. For scale, {target} "
            f"averages {number(float(mean), 3)}.{hidden}",
            aside=True,
        )
    if over_time := " ".join(_over_time(result)):
        yield Paragraph(over_time)
    said = () if selection.exact_fit or not result.effects else _finding(result, selection)
    yield Paragraph(" ".join([*said, *_support(result, selection)]))
    yield Paragraph(" ".join(_treatment(result)))


def _bars(training: Training, effect: Effect) -> Iterator[Estimate]:
    """A curve that turns has a bar for each side."""
    sides, result = [effect], training.result
    if effect.turns:
        driver = Driver(training, effect.name)
        sides = [measured(driver, *leg, effect.share) for leg in legs(driver)]
    words = findings.sentence(effect, findings.response_name(result))
    if any(each.name == effect.name and each.borderline for each in finished(result).variables):
        words += "; the evidence is borderline"
    elif effect.low <= 0 <= effect.high:
        words += "; no clear lasting change"
    for side in sides:
        yield estimate(side, side.name, f"from {findings.move(side)}", words * (side is sides[-1]))


def estimate(effect: Effect, label: str, move: str, detail: str = "") -> Estimate:
    size = findings.amount(effect)
    return Estimate(label, effect.change, effect.low, effect.high, size, move, detail)


def _over_time(result: Result) -> Iterator[str]:
    subject = findings.response_name(result)
    subject = f"Apart from the drivers, {subject}" if result.effects else f"Over time, {subject}"
    parts = []
    for each in result.patterns:
        if each.p_value >= findings.CLEAR:
            continue
        size = findings.unsigned(each.size, each.percent)
        if each.kind == "shift":
            way = "up" if each.size > 0 else "down"
            when = "from" if each.row_low == each.row_high else "from about"
            parts.append(f"stepped {way} by {size} {when} {findings.shift_time(each)}")
        elif each.kind == "trend":
            parts.append(f"{'rose' if each.size > 0 else 'fell'} by {size} a {each.per}")
    if parts:
        yield f"{subject} {in_words(parts)}."


def _finding(result: Result, selection: Selection) -> Iterator[str]:
    candidates = count(len(selection.variables), "candidate")
    earned = [each for each in selection.variables if each.status == "selected"]
    forced = [each for each in selection.variables if each.status == "forced"]
    if earned:
        verb = "was" if len(earned) == 1 else "were"
        yield f"Of {candidates}, {len(earned):,} {verb} selected to explain {result.target}:"
        yield f"{names(earned)}."
    else:
        yield f"Of {candidates}, none showed a dependable link with {result.target}."
    if forced:
        yield f"The model includes {names(forced)} by request."


def _support(result: Result, selection: Selection) -> Iterator[str]:
    if selection.exact_fit:
        yield "An exact fit usually means that the response was computed from those columns."
        yield "Exclude them to learn what else drives it."
        return
    if not selection.selected:
        if near := summary.near_misses(selection):
            yield f"The closest {'was' if len(near) == 1 else 'were'} {names(near)}."
        yield "An effect too small for these rows to reveal is still possible."
        return
    if close := [each for each in selection.variables if each.borderline]:
        yield f"The verdict on {names(close)} is borderline."
    replaceable = {each.substitute_for for each in selection.variables}
    if twins := [each for each in selection.variables if each.name in replaceable]:
        yield f"Other columns could stand in for {names(twins)}."
    yield "These are associations, not proof of cause."


def _treatment(result: Result) -> Iterator[str]:
    complete = len(result.rows.verdict)
    unit = "period" if result.settings.resample else "row"
    rows = count(complete, f"complete {unit}")
    if result.concentration is None:
        yield f"All {rows} were used as they are: the {result.settings.method} method"
        yield "allows for neither outliers nor autocorrelation."
    elif aside := complete - result.rows_used:
        verb = "was set aside as an outlier" if aside == 1 else "were set aside as outliers"
        yield f"Of {rows}, {aside:,} ({aside / complete:.1%}) {verb}."
    else:
        yield f"All {rows} were used: none is an outlier."
    patterns = [_PATTERNS.get(each.kind, "other cycles") for each in result.adjustments]
    if allowed := ["autocorrelation"] * bool(result.ar) + list(dict.fromkeys(patterns)):
        yield f"The analysis allows for {in_words(allowed)}."
