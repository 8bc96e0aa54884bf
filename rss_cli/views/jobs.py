"""What the jobs of a batch have in common, for the terminal and the page alike."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePath

from rss_cli.artifacts.outputs import stem
from rss_cli.batch.jobs import Outcome
from rss_cli.method.results import Candidate, Effect, Pattern
from rss_cli.prepare.by import LABELS
from rss_cli.wording import in_words

_NUMBER = re.compile(r"(?<![\w.'])\d[\d,.]*")  # but not within a column's name


@dataclass(frozen=True)
class Job:
    """The little that is shown of a job, so that a long batch holds no results."""

    input: str
    by: dict[str, str]
    target: str
    used: int | None = None  # None when the job failed
    candidates: tuple[Candidate, ...] = ()
    effects: tuple[Effect, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # or why it failed

    @staticmethod
    def of(job: Outcome) -> Job:
        result = job.result
        if result is None or result.selection is None:
            return Job(job.input, job.by or {}, job.target or "", warnings=(str(job.error),))
        found = result.selection.variables, result.effects, result.patterns, result.notes
        warnings = tuple(warning.message for warning in result.warnings)
        return Job(job.input, job.by or {}, result.target, result.rows_used, *found, warnings)

    def effect(self, name: str) -> Effect | None:
        return next((effect for effect in self.effects if effect.name == name), None)


def short_names(jobs: Sequence[Job]) -> dict[str, list[str]]:
    """Only what tells the jobs apart: under each header, a cell for each job."""
    paths = list(dict.fromkeys(job.input for job in jobs))
    files = dict(zip(paths, map(stem, paths), strict=True))
    if len(set(files.values())) < len(paths):
        parts = [PurePath(path).parts for path in paths]
        shared = sum(1 for _ in takewhile(lambda at: len(set(at)) == 1, zip(*parts, strict=False)))
        files = {path: str(PurePath(*own[shared:])) for path, own in zip(paths, parts, strict=True)}
    by = dict.fromkeys(column for job in jobs for column in job.by)
    columns = [
        ("Input", [files[job.input] for job in jobs]),
        *((column, [job.by.get(column, "") for job in jobs]) for column in by),
        ("Response", [job.target for job in jobs]),
    ]
    found: dict[str, list[str]] = {}
    for header, cells in [each for each in columns if len(set(each[1]) - {""}) > 1] or columns[:1]:
        found[header + " " * (header in found)] = cells
    return found


def titles(jobs: Sequence[Job]) -> list[str]:
    return [
        ", ".join(filter(None, cells)) for cells in zip(*short_names(jobs).values(), strict=True)
    ]


def by_response(jobs: Iterable[Job]) -> dict[str, list[Job]]:
    """Of the jobs that finished."""
    found = defaultdict(list)
    for job in jobs:
        if job.used is not None:
            found[job.target].append(job)
    return found


def drivers(jobs: Sequence[Job]) -> list[str]:
    """Those that any job selected: the most often selected first, and then the largest."""
    times, sizes = Counter[str](), Counter[str]()
    for job in jobs:
        for rank, effect in enumerate(job.effects):
            times[effect.name] += 1
            sizes[effect.name] += rank
    return sorted(times, key=lambda name: (-times[name], sizes[name]))


def share_of(some: int, jobs: Sequence[Job]) -> str:
    """As in "at 11 of 12 stations" or "in 3 of 4 seasons"."""
    columns, files = {tuple(job.by) for job in jobs}, {job.input for job in jobs}
    noun, preposition = "file" if len(files) == len(jobs) else "job", "in"
    match [*columns]:
        case [(column,)] if len(files) == 1 and re.fullmatch("[A-Za-z]+[^sSxXyY\\W\\d]", column):
            noun = column.lower()
            preposition = "in" if noun in LABELS else "at"
    return f"{preposition} {some:,} of {len(jobs):,} {noun}{'s' * (len(jobs) != 1)}"


def verdict(name: str, jobs: Sequence[Job]) -> str:
    """As in "wind lowers NO2 at 12 of 12 stations". The jobs have one response."""
    ways = Counter(_way(effect) for job in jobs if (effect := job.effect(name))).most_common()
    (first, times), preposition = ways[0], share_of(0, jobs).partition(" ")[0]
    parts = [f"{name} {first.format(jobs[0].target)} {share_of(times, jobs)}"]
    parts += [f"{way.format('it')} {preposition} {times:,}" for way, times in ways[1:]]
    return in_words(parts) + "."


def _way(effect: Effect) -> str:
    if effect.turns:
        return "moves {} both ways"
    if effect.low <= 0 <= effect.high:
        return "has no clear lasting effect on {}"
    if effect.kind in ("levels", "direction"):
        return "affects {}"
    return "raises {}" if effect.change > 0 else "lowers {}"


def said_once(remarks: Iterable[tuple[str, Sequence[str]]]) -> Iterator[tuple[str, str]]:
    """From each job's name and remarks: who has each remark, and its words.

    Remarks that differ only in their numbers are one, in the words of the first job.
    """
    alike, total = defaultdict(list), 0
    for name, own in remarks:
        total += 1
        for remark in own:
            alike[_NUMBER.sub("#", remark)].append((name, remark))
    for found in alike.values():
        names = list(dict.fromkeys(name for name, _ in found))
        if len(names) == 1:
            yield from found
        elif len({remark for _, remark in found}) == 1:
            few = in_words(names) if len(names) < 4 else f"{len(names):,} of {total:,} jobs"
            yield "Every job" if len(found) == total else few, found[0][1]
        else:
            yield f"{names[0]}, and likewise {len(names) - 1:,} more", found[0][1]
