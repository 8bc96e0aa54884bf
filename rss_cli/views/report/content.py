"""The order of a report's sections, and what they say about the selection itself."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath

from rss_cli import __version__
from rss_cli.method.effects.parts import split
from rss_cli.method.effects.training import Training
from rss_cli.method.results import Candidate, Result, Selection
from rss_cli.prediction.explain import from_parts
from rss_cli.prediction.fitted import finished
from rss_cli.views import summary
from rss_cli.views.report import answer, checks, course, drivers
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
from rss_cli.views.text import by_label, number, p_value, percent


def compose(result: Result, figures: bool) -> Document:
    selection, training = finished(result), Training.restored(result)
    parts = split(training)
    explained = from_parts(result, parts)
    notes = [answer.without_hints(note) for note in result.notes]
    sections = {
        "What each driver does": drivers.sizes(training, figures),
        "What changed over time": course.over_time(training, explained, figures),
        "Does it hold everywhere?": []
        if selection.exact_fit
        else drivers.steadiness(training, parts),
        "How well the model fits": course.fit(training, figures),
        "How often each variable was chosen": _frequencies(selection),
        "Coefficients": _coefficients(result, selection) if summary.is_plain(result) else [],
        "Substitutes and near misses": _close_calls(selection),
        "Rows set aside": checks.set_aside(result, figures),
        "Checks on the residuals": checks.residuals(result, figures),
        "Notes": [Bullets(notes)] if notes else [],
        "How to reproduce this": _reproduction(result),
    }
    source = "standard input" if result.input == "-" else PurePath(result.input).name
    subtitle = [source, by_label(result.by), checks.period(result), f"{result.rows_read:,} rows"]
    return Document(
        title=f"What drives {result.target}?",
        subtitle=" \N{MIDDLE DOT} ".join(filter(None, subtitle)),
        headline=answer.headline(result),
        answer=list(answer.blocks(training)),
        sections={title: blocks for title, found in sections.items() if (blocks := list(found))},
    )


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
            p_value(summary.deciding_p(selection, c)),
            str(summary.status(c)),
            tones.get(c.status, "selected"),
        )
        for c in shown
    ]
    yield Frequencies(bars, selection.threshold if selection.fits > 1 else None)
    line = f"The line marks the threshold, {percent(selection.threshold)}."
    notes = [line, *summary.rule(selection)] if selection.fits > 1 else []
    if hidden := len(selection.variables) - len(shown):
        notes.append(f"None of the other {hidden:,} candidates was chosen more often.")
    if notes:
        yield Paragraph(" ".join(notes), aside=True)


def _coefficients(result: Result, selection: Selection) -> Iterator[Block]:
    if selection.selected:
        yield Paragraph(
            f"An estimate is the change in {result.layout.response.terms[0]} for one more unit of "
            "its term, with the others held fixed."
        )
    else:
        yield Paragraph("With no variable selected, the model is a level alone.")
    model = selection.model
    rows = [
        (each.term, *map(number, (each.estimate, each.std_error, each.low, each.high)))
        for each in (model.intercept, *model.coefficients)
    ]
    yield Table(("Term", "Estimate", "Std. error", "95% from", "to"), rows, "lrrrr")
    caveat = "Standard errors come after selection and do not allow for it."
    yield Paragraph(" ".join([caveat, *summary.model_notes(result, model)]), aside=True)


def _substitutes(selection: Selection) -> dict[str, list[Candidate]]:
    """The stand-ins for each selected variable that has any, the most frequent first."""
    found: dict[str, list[Candidate]] = {}
    for each in sorted(selection.variables, key=lambda each: -each.frequency):
        if each.substitute_for:
            found.setdefault(each.substitute_for, []).append(each)
    return found


def _close_calls(selection: Selection) -> Iterator[Block]:
    calls = [
        f"{answer.names(others)} {'carries' if len(others) == 1 else 'carry'} much the same "
        f"information as {name}. Any one of them could be the driver, and the model needs only one."
        for name, others in _substitutes(selection).items()
    ]
    missed = summary.near_misses(selection)
    calls += [
        _near_miss(each, selection)
        for each in summary.leading(selection)
        if each.status == "unconfirmed" or (each in missed and not each.substitute_for)
    ]
    if calls:
        yield Bullets(calls)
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
            *checks.joined([*summary.time_facts(result), *summary.method_facts(result)]),
            ("Seed", str(result.settings.seed)),
            ("Input", f"SHA-256 {result.digest}"),
            ("Report by", f"rss {__version__}"),
        ]
    )
