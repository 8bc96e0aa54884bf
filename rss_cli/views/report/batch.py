"""One report for the jobs of a batch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from statistics import median

from rss_cli.method.results import Effect
from rss_cli.views import findings
from rss_cli.views.jobs import Job, by_response, drivers, said_once, share_of, titles, verdict
from rss_cli.views.report.answer import estimate, without_hints
from rss_cli.views.report.document import (
    Block,
    Bullets,
    Document,
    Estimate,
    Forest,
    Forests,
    Paragraph,
    Table,
    Warnings,
)
from rss_cli.views.text import count
from rss_cli.wording import in_words

DRIVERS_SHOWN = 12  # for each response
JOBS_SHOWN = 60  # in a forest plot: of more, an even spread from the lowest to the highest
ROWS_SHOWN = 2000  # in the table of jobs
REMARKS_SHOWN = 5, 50  # warnings beside the answer, and notes


def compose(jobs: Sequence[Job]) -> Document:
    responses, names = by_response(jobs), titles(jobs)
    named = {id(job): name for job, name in zip(jobs, names, strict=True)}
    answer: list[Block] = []
    if doubts := _remarks([(named[id(job)], job.warnings) for job in jobs], REMARKS_SHOWN[0]):
        answer.append(Warnings(doubts))
    sections: dict[str, list[Block]] = {}
    for target, alike in responses.items():
        answer += _overview(target, alike)
        own = titles(alike)
        if plots := [_driver(name, alike, own) for name in drivers(alike)[:DRIVERS_SHOWN]]:
            sections[f"Each driver of {target}"] = [
                Paragraph(
                    f"The lasting change in {target} for a typical move of the driver in that job, "
                    "with its 95% interval. ~ marks the larger side of a curve that turns."
                ),
                Forests(plots),
            ]
        if course := list(_over_time(alike, own)):
            sections[f"{target} over time"] = course
    sections["The jobs"] = list(_table(jobs, names))
    if notes := _remarks([(named[id(job)], job.notes) for job in jobs], REMARKS_SHOWN[1]):
        sections["Notes"] = [Bullets(notes)]
    inputs = list(dict.fromkeys(PurePath(job.input).name for job in jobs))
    source = inputs[0] if len(inputs) == 1 else count(len(inputs), "file")
    leads = [
        _headline(found[0], alike) for alike in responses.values() if (found := drivers(alike))
    ]
    subject = in_words(list(responses)) if 0 < len(responses) < 5 else "each response"
    return Document(
        title=f"What drives {subject}?",
        subtitle=f"{source} \N{MIDDLE DOT} {count(len(jobs), 'job')}",
        headline=" ".join(leads[:3]) or "No job found a dependable driver.",
        answer=answer,
        sections=sections,
    )


def _by_size(name: str, jobs: Sequence[Job]) -> list[Effect]:
    effects = [effect for job in jobs if (effect := job.effect(name))]
    return sorted(effects, key=lambda each: each.change)


def _headline(name: str, jobs: Sequence[Job]) -> str:
    """The verdict, with the middle job's size if all the jobs clearly go one way."""
    effects, words = _by_size(name, jobs), verdict(name, jobs)
    if not (all(each.low > 0 for each in effects) or all(each.high < 0 for each in effects)):
        return words
    middle = effects[len(effects) // 2]
    size = findings.unsigned(middle.change, middle.percent)
    return f"{words[:-1]}, typically by {size} as it goes from {findings.move(middle)}."


def _remarks(remarks: list[tuple[str, tuple[str, ...]]], most: int) -> list[str]:
    found = [f"{who}: {without_hints(words)}" for who, words in said_once(remarks)]
    return found if len(found) <= most else [*found[:most], f"And {len(found) - most:,} more."]


def _overview(target: str, jobs: Sequence[Job]) -> Iterator[Block]:
    rows = []
    for name in drivers(jobs)[:DRIVERS_SHOWN]:
        effects = _by_size(name, jobs)
        middle = effects[len(effects) // 2]
        size = findings.amount(middle)
        ends = effects[0].change, effects[-1].change
        detail = verdict(name, jobs).removeprefix(f"{name} ").removesuffix(".")
        rows.append(
            Estimate(name, middle.change, *ends, size, f"from {findings.move(middle)}", detail)
        )
    if rows:
        yield Forest(f"Change in {target}", rows, bars=True)
        yield Paragraph(
            "Each bar is the lasting change when that driver moves between two typical values, in "
            "the middle one of the jobs that selected it. The thin line runs from the lowest job "
            "to the highest. These are associations, not proof of cause.",
            aside=True,
        )
    trends = [p for job in jobs for p in job.patterns if p.kind == "trend"]
    for verb, sign in (("fell", -1), ("rose", 1)):
        if clear := [p for p in trends if p.p_value < findings.CLEAR and sign * p.size > 0]:
            size = findings.unsigned(median(each.size for each in clear))
            yield Paragraph(
                f"Apart from the drivers, {target} {verb} {share_of(len(clear), jobs)}, typically "
                f"by {size} a {clear[0].per}."
            )


def _driver(name: str, jobs: Sequence[Job], names: Sequence[str]) -> Forest:
    rows = []
    for job, label in zip(jobs, names, strict=True):
        if effect := job.effect(name):
            turn = " ~" * effect.turns
            rows.append(estimate(effect, label, findings.move(effect) + turn))
        else:
            rows.append(Estimate(label, None, 0, 0, "not selected"))
    return _forest(verdict(name, jobs).removesuffix("."), rows)


def _forest(title: str, rows: list[Estimate]) -> Forest:
    if len(rows) <= JOBS_SHOWN:
        return Forest(title, rows)
    ranked = sorted((row for row in rows if row.value is not None), key=lambda row: row.value or 0)
    places = {k * (len(ranked) - 1) // (JOBS_SHOWN - 1) for k in range(JOBS_SHOWN)}
    return Forest(f"{title} ({len(places)} shown)", [ranked[place] for place in sorted(places)])


def _over_time(jobs: Sequence[Job], names: Sequence[str]) -> Iterator[Block]:
    plots = []
    per = " or ".join(dict.fromkeys(each.per for job in jobs for each in job.patterns if each.per))
    for kind, title in (("trend", f"Trend, per {per}"), ("shift", "Level shifts")):
        rows = [
            Estimate(
                name,
                each.size,
                each.low,
                each.high,
                findings.amount(each),
                findings.shift_time(each) if kind == "shift" else "",
                f"Date, 95%: {dates}" if (dates := findings.shift_range(each)) else "",
            )
            for job, name in zip(jobs, names, strict=True)
            for each in job.patterns
            if each.kind == kind
        ]
        plots += [_forest(title, rows)] if rows else []
    if plots:
        yield Paragraph("With the drivers held still, in the jobs that showed any.")
        yield Forests(plots)


def _table(jobs: Sequence[Job], names: Sequence[str]) -> Iterator[Block]:
    rows = [
        (
            name,
            "failed" if job.used is None else f"{job.used:,}",
            "; ".join(f"{each.name}: {each.shape}" for each in job.effects[:DRIVERS_SHOWN]),
        )
        for job, name in zip(jobs[:ROWS_SHOWN], names, strict=False)
    ]
    yield Table(("Job", "Rows used", "Drivers, the largest first"), rows, "lrl")
    if hidden := len(jobs) - len(rows):
        yield Paragraph(f"And {count(hidden, 'more job')}.", aside=True)
