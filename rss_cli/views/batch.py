"""A batch for people: one table of jobs against variables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text

from rss_cli.batch.jobs import Outcome
from rss_cli.method.results import Candidate
from rss_cli.views import terminal
from rss_cli.views.terminal import FAINT, GOOD, Block, text
from rss_cli.views.text import by_label, count, plain

_GAP = 2  # between columns
_NAMED = 12  # never-selected variables are listed up to this many


@dataclass(frozen=True)
class Row:
    """The little that the table needs of a job, so that a long batch holds no results."""

    labels: tuple[str, str, str]  # input, part of the input, response
    used: int | None = None  # None when the job failed
    candidates: tuple[Candidate, ...] = ()


def row(job: Outcome) -> Row:
    result = job.result
    if result is None or result.selection is None:
        return Row((job.input, by_label(job.by), job.target or ""))
    labels = (job.input, by_label(job.by), result.target)
    return Row(labels, result.rows_used, result.selection.variables)


def blocks(rows: Sequence[Row], width: int) -> Iterator[Block]:
    """Variables that do not fit in `width` columns continue in a table below."""
    headers = ("Input", "By", "Response")
    values = [{row.labels[at] for row in rows} - {""} for at in range(len(headers))]
    shown = [at for at, distinct in enumerate(values) if len(distinct) > 1] or [0]
    common = [at for at in (2, 0, 1) if values[at] and at not in shown]
    failed = sum(row.used is None for row in rows)
    yield terminal.facts(
        [
            *((headers[at], min(values[at])) for at in common),
            ("Jobs", f"{len(rows) - failed:,} done" + (f", {failed:,} failed" if failed else "")),
        ]
    )

    votes: Counter[str] = Counter()
    for row in rows:
        votes.update({each.name: each.selected for each in row.candidates})
    chosen = [name for name, times in votes.most_common() if times]
    lead_headers = [*(headers[at] for at in shown), "Rows"]
    leads = [
        [*(row.labels[at] for at in shown), "failed" if row.used is None else f"{row.used:,}"]
        for row in rows
    ]
    room = width + _GAP - sum(map(_width, zip(lead_headers, *leads, strict=True)))
    marks = [
        {each.name: _mark(each) for each in row.candidates if votes[each.name]} for row in rows
    ]
    for names in _pages(chosen, room):
        cells = [
            [*lead, *(mark.get(name, "") for name in names)]
            for lead, mark in zip(leads, marks, strict=True)
        ]
        align = "l" * len(shown) + "r" * (1 + len(names))
        yield from ("", terminal.table([*lead_headers, *names], cells, align))

    if chosen:
        yield text("Selection frequencies: * selected, ? borderline.", FAINT)
    if never := [name for name, times in votes.items() if not times]:
        names_or_count = ", ".join(never) if len(never) <= _NAMED else count(len(never), "variable")
        yield text(f"Never selected: {names_or_count}.", FAINT)


def _mark(candidate: Candidate) -> Text:
    signs = "?" * candidate.borderline + "*" * candidate.selected
    return text(f"{signs}{candidate.frequency:.0%}", GOOD if candidate.selected else FAINT)


def _width(cells: Sequence[str]) -> int:
    return max(cell_len(plain(cell)) for cell in cells) + _GAP


def _pages(names: Sequence[str], room: int) -> Iterator[list[str]]:
    page: list[str] = []
    taken = 0
    for name in names:
        needed = _width([name, "*100%"])
        if page and taken + needed > room:
            yield page
            page, taken = [], 0
        page.append(name)
        taken += needed
    yield page
