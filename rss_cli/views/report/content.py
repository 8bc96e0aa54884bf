"""What the report says about the selection. Wording that the terminal shares is in `summary`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import PurePath

from rss_cli import __version__
from rss_cli.method.results import Candidate, Result, Selection
from rss_cli.prediction.fitted import adjustments, finished
from rss_cli.views import summary
from rss_cli.views.report import checks
from rss_cli.views.report.command import reproducing_command
from rss_cli.views.report.document import (
    Bar,
    Block,
    Bullets,
    Command,
    Document,
    Facts,
    Frequencies,
    Paragraph,
    Table,
)
from rss_cli.views.text import by_label, count, number, p_value, percent
from rss_cli.wording import in_words

NAMES_SHOWN = 12  # in a sentence
_PATTERNS = {
    "trend": "a trend",
    "level shift": "a shift in level",
    "season": "the seasons",
    "week": "the day of the week",
    "weekday": "the day of the week",
    "hour": "the time of day",
    "weekend hours": "the time of day",
}


def compose(result: Result, figures: bool) -> Document:
    selection = finished(result)
    sections = {
        "How often each variable was chosen": _frequencies(selection),
        "Size of the effects": _effects(result, selection),
        "Substitutes and near misses": _close_calls(selection),
        "Rows set aside": checks.set_aside(result, figures),
        "Checks on the residuals": checks.residuals(result, figures),
        "Notes": [Bullets(result.notes)] if result.notes else [],
        "How to reproduce this": _reproduction(result),
    }
    source = "standard input" if result.input == "-" else PurePath(result.input).name
    subtitle = [source, by_label(result.by), checks.period(result), f"{result.rows_read:,} rows"]
    return Document(
        title=f"What drives {result.target}?",
        subtitle=" \N{MIDDLE DOT} ".join(filter(None, subtitle)),
        answer=[
            " ".join(part)
            for part in (
                _finding(result, selection),
                _support(result, selection),
                _treatment(result),
            )
        ],
        sections={title: blocks for title, found in sections.items() if (blocks := list(found))},
    )


def _names(candidates: Iterable[Candidate]) -> str:
    names = [each.name for each in candidates]
    more = len(names) - NAMES_SHOWN
    return in_words(names if more < 2 else [*names[:NAMES_SHOWN], f"{more:,} more"])


def _finding(result: Result, selection: Selection) -> Iterator[str]:
    candidates = count(len(selection.variables), "candidate")
    earned = [each for each in selection.variables if each.status == "selected"]
    forced = [each for each in selection.variables if each.status == "forced"]
    if selection.exact_fit:
        functions = _names(each for each in selection.variables if each.selected)
        yield f"{result.target} is an exact function of {functions}."
    elif earned:
        verb = "was" if len(earned) == 1 else "were"
        yield f"Of {candidates}, {len(earned):,} {verb} selected to explain {result.target}:"
        yield f"{_names(earned)}."
    else:
        yield f"Of {candidates}, none showed a dependable link with {result.target}."
    if forced:
        yield f"The model includes {_names(forced)} by request."


def _support(result: Result, selection: Selection) -> Iterator[str]:
    if selection.exact_fit:
        yield "An exact fit usually means that the response was computed from those columns."
        yield "Exclude them to learn what else drives it."
        return
    if not selection.selected:
        if near := summary.near_misses(selection):
            yield f"The closest {'was' if len(near) == 1 else 'were'} {_names(near)}."
        yield "An effect too small for these rows to reveal is still possible."
        return
    slopes = result.coefficients
    simple = {v.name: v.terms[0] for v in result.layout.variables if v.kind == "numeric"}
    signed = [
        (c, slopes[simple[c.name]]) for c in selection.variables if c.selected and c.name in simple
    ]
    trends = {
        "rises": _names(each for each, slope in signed if slope > 0),
        "falls": _names(each for each, slope in signed if slope < 0),
    }
    if moves := [f"{verb} with {names}" for verb, names in trends.items() if names]:
        yield f"Other things equal, {result.target} {', and '.join(moves)}."
    filtered = result.ar or adjustments(result)
    left = " that its own time pattern leaves unexplained" if filtered else ""
    yield f"The model accounts for {selection.model.r_squared:.0%} of the variation{left}."
    if close := [each for each in selection.variables if each.borderline]:
        yield f"The verdict on {_names(close)} is borderline."
    replaceable = _substitutes(selection)
    if twins := [each for each in selection.variables if each.name in replaceable]:
        yield f"Other columns could stand in for {_names(twins)}."
    yield "These are associations, not proof of cause."


def _treatment(result: Result) -> Iterator[str]:
    complete = len(result.rows.verdict)
    unit = "period" if result.settings.resample else "row"
    rows = count(complete, f"complete {unit}")
    if result.concentration is None:
        yield f"All {rows} were used as they are: --method {result.settings.method}"
        yield "allows for neither outliers nor autocorrelation."
    elif aside := complete - result.rows_used:
        verb = "was set aside as an outlier" if aside == 1 else "were set aside as outliers"
        yield f"Of {rows}, {aside:,} ({aside / complete:.1%}) {verb}."
    else:
        yield f"All {rows} were used: none is an outlier."
    patterns = [_PATTERNS.get(each.name, "other cycles") for each in adjustments(result)]
    if allowed := ["autocorrelation"] * bool(result.ar) + list(dict.fromkeys(patterns)):
        yield f"The analysis allows for {in_words(allowed)}."


def _frequencies(selection: Selection) -> Iterator[Block]:
    if selection.fits > 1:
        yield Paragraph(
            f"The best set of variables was sought afresh in {selection.fits:,} random halves of "
            "the rows. A real driver is chosen again and again; a chance one, seldom."
        )
    else:
        yield Paragraph("One search was made, on all the rows: a variable is either in or out.")
    shown = summary.leading(selection)
    tones = {"below threshold": "other", "substitute": "near", "unconfirmed": "near"}
    bars = [
        Bar(
            c.name,
            c.frequency,
            p_value(c.p_value),
            str(summary.status(c)),
            tones.get(c.status, "selected"),
        )
        for c in shown
    ]
    yield Frequencies(bars, selection.threshold if selection.fits > 1 else None)
    notes = list(summary.rule(selection)) if selection.fits > 1 else []
    if hidden := len(selection.variables) - len(shown):
        notes.append(f"None of the other {hidden:,} candidates was chosen more often.")
    if notes:
        yield Paragraph(" ".join(notes), aside=True)


def _effects(result: Result, selection: Selection) -> Iterator[Block]:
    if selection.selected:
        yield Paragraph(
            f"An estimate is the change in {result.layout.response.terms[0]} for one more unit of "
            "its term, with the others held fixed."
        )
    else:
        yield Paragraph("With no variable selected, the model is a level alone.")
    headers, rows = summary.coefficient_table(selection.model)
    yield Table(headers, rows, "lrrrr")
    yield Paragraph(" ".join(summary.model_notes(result, selection)), aside=True)


def _substitutes(selection: Selection) -> dict[str, list[Candidate]]:
    """The stand-ins for each selected variable that has any, the most frequent first."""
    found: dict[str, list[Candidate]] = {}
    for each in sorted(selection.variables, key=lambda each: -each.frequency):
        if each.substitute_for:
            found.setdefault(each.substitute_for, []).append(each)
    return found


def _close_calls(selection: Selection) -> Iterator[Block]:
    calls = [
        f"{_names(others)} {'carries' if len(others) == 1 else 'carry'} much the same information "
        f"as {name}. Any one of them could be the driver, and the model needs only one."
        for name, others in _substitutes(selection).items()
    ]
    missed = summary.near_misses(selection)
    calls += [
        _near_miss(each, selection)
        for each in summary.leading(selection)
        if each.status == "unconfirmed" or (each in missed and not each.substitute_for)
    ]
    yield Bullets(calls) if calls else Paragraph("There were none.")
    if selection.top:
        yield Table(*summary.runners_up(selection), "rrl")


def _near_miss(candidate: Candidate, selection: Selection) -> str:
    chosen = f"{candidate.name} was chosen in {candidate.frequency:.0%} of the halves"
    if candidate.status == "below threshold":
        return f"{chosen}, short of the threshold of {percent(selection.threshold)}."
    if candidate.confirmation_p is None:
        return f"{chosen}, but adds nothing to the selected variables."
    return (
        f"{chosen}, but not confirmed on all the clean rows: its p-value there is "
        f"{p_value(candidate.confirmation_p)}, against a level of {number(selection.level, 2)}."
    )


def _reproduction(result: Result) -> Iterator[Block]:
    yield Command(reproducing_command(result))
    yield Facts(
        [
            *checks.joined(summary.setting(result)),
            ("Seed", str(result.settings.seed)),
            ("Input", f"SHA-256 {result.digest}"),
            ("Report by", f"rss {__version__}"),
        ]
    )
