"""What changed between results: for people, and as JSON or CSV."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, fields
from typing import TYPE_CHECKING, Any

from rss_cli.changes.results import Change, JobDiff
from rss_cli.views.records import SCHEMA_VERSION, Record
from rss_cli.views.text import by_label, count

if TYPE_CHECKING:
    from rss_cli.views.terminal import Block


def blocks(jobs: Sequence[JobDiff]) -> Iterator[Block]:
    """Each job that changed, and then the verdict."""
    from rss_cli.views.terminal import FAINT, GOOD, WARN, facts, text

    for job in jobs:
        if job.changes:
            yield text(", ".join(filter(None, (job.input, by_label(job.by), job.target))), "bold")
            yield facts(
                (
                    each.kind.capitalize() + " *" * each.matters,
                    text(each.message, WARN if each.matters else ""),
                )
                for each in job.changes
            )
            yield ""
    if important := sum(job.matters for job in jobs):
        where = f" in {important:,} of {count(len(jobs), 'job')}" if len(jobs) > 1 else ""
        yield text(f"The answer changed{where}: see the lines marked *.", WARN)
    elif any(job.changes for job in jobs):
        yield text("No change matters.", GOOD)
    else:
        yield text("Nothing changed.", FAINT)


def record(job: JobDiff) -> Record:
    return {"schema_version": SCHEMA_VERSION, "error": None, "matters": job.matters, **asdict(job)}


def rows(jobs: Sequence[JobDiff]) -> Iterator[tuple[Any, ...]]:
    yield "input", "by", "target", *(field.name for field in fields(Change))
    for job in jobs:
        for change in job.changes:
            yield job.input, by_label(job.by), job.target, *astuple(change)
