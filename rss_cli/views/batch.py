"""A batch for people: one table of jobs against variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.text import Text

from rss_cli.views import findings, terminal
from rss_cli.views.jobs import Job, by_response, drivers, short_names, verdict
from rss_cli.views.terminal import FAINT, GAP, GOOD, Block, column_width, text
from rss_cli.views.text import by_label, count

_NAMED = 12  # verdicts and never-selected variables are listed up to this many


def blocks(jobs: Sequence[Job], width: int) -> Iterator[Block]:
    """Variables that do not fit in `width` columns continue in a table below."""
    leads, failed = short_names(jobs), sum(job.used is None for job in jobs)
    common = {
        "Response": {job.target for job in jobs} - {""},
        "Input": {job.input for job in jobs},
        "By": {by_label(job.by) for job in jobs} - {""},
    }
    facts = [(label, *values) for label, values in common.items() if len(values) == 1]
    done = f"{len(jobs) - failed:,} done" + (f", {failed:,} failed" if failed else "")
    yield terminal.facts([*((label, value) for label, value in facts), ("Jobs", done)])
    verdicts = [
        verdict(name, alike)
        for alike in by_response(jobs).values()
        for name in drivers(alike)[:_NAMED]
        if len(alike) > 1
    ]
    if verdicts:
        yield ""
        yield from map(text, verdicts)

    align = "l" * len(leads) + "r"
    headers = [*leads, "Rows"]
    columns = [*leads.values(), ["failed" if j.used is None else f"{j.used:,}" for j in jobs]]
    room = (
        width
        + GAP
        - sum(column_width([h, *cells]) for h, cells in zip(headers, columns, strict=True))
    )
    marks = {name: [_mark(job, name) for job in jobs] for name in drivers(jobs)}
    for names in _pages(marks, room):
        cells = zip(*columns, *(marks[name] for name in names), strict=True)
        yield from ("", terminal.table([*headers, *names], cells, align + "r" * len(names)))

    if marks:
        turns = any(effect.turns for job in jobs for effect in job.effects)
        yield text(
            "Each number is the change in the response for a typical move of the driver. "
            "? is borderline, and . is not selected."
            + " ~ is the larger side of a curve that turns, so its sign says little."
            * turns,
            FAINT,
        )
    every = dict.fromkeys(each.name for job in jobs for each in job.candidates)
    if never := [name for name in every if name not in marks]:
        names_or_count = ", ".join(never) if len(never) <= _NAMED else count(len(never), "variable")
        yield text(f"Never selected: {names_or_count}.", FAINT)


def _mark(job: Job, name: str) -> Text:
    candidate = next((each for each in job.candidates if each.name == name), None)
    if candidate is None:
        return text("")
    doubt, effect = "?" * candidate.borderline, job.effect(name)
    if effect is None:
        return text(doubt + ".", FAINT)
    return text(doubt + "~" * effect.turns + findings.signed(effect.change), GOOD)


def _pages(marks: dict[str, list[Text]], room: int) -> Iterator[list[str]]:
    page: list[str] = []
    taken = 0
    for name, cells in marks.items():
        needed = column_width([name, *cells])
        if page and taken + needed > room:
            yield page
            page, taken = [], 0
        page.append(name)
        taken += needed
    yield page
