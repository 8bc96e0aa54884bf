"""Pairing the jobs of two results or work folders, and comparing each pair."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rss_cli import files
from rss_cli.artifacts.opening import open_result
from rss_cli.artifacts.outputs import header
from rss_cli.batch.saved import results_in
from rss_cli.batch.workdir import STALE
from rss_cli.changes.drivers import model_changes
from rss_cli.changes.inputs import input_changes
from rss_cli.changes.results import Change, Diff, JobDiff
from rss_cli.errors import DataError, UsageError
from rss_cli.method.results import Result


class _Saved(NamedTuple):
    path: str
    input: str
    by: tuple[tuple[str, str], ...]
    target: str


# What makes two jobs the same one, strictest first: data files are often moved, or named by date.
_KEYS: tuple[Callable[[_Saved], object], ...] = (
    lambda job: os.path.basename(job.path).removesuffix(STALE),
    lambda job: (job.input, job.by, job.target),
    lambda job: (os.path.basename(job.input), job.by, job.target),
)


def diff(old: str | Result, new: str | Result) -> Diff:
    """Compare two results of `select`, or two work folders job by job."""
    if isinstance(old, Result) or isinstance(new, Result):
        return Diff((_compare(old, new),))
    if old == new == files.STREAM:
        raise UsageError("Only one of OLD and NEW can come from stdin.")
    folder, other = (old, new) if os.path.isdir(old) else (new, old)
    if not os.path.isdir(folder):
        return Diff((_compare(old, new),))
    if os.path.exists(other) and not os.path.isdir(other):
        raise UsageError(f"{folder} is a folder and {other} is not. Give two of a kind.")
    return Diff(tuple(_compare_saved(*pair) for pair in _pairs(_jobs(old), _jobs(new))))


def _compare(old: str | Result, new: str | Result) -> JobDiff:
    before, after = (side if isinstance(side, Result) else open_result(side) for side in (old, new))
    paths = (old if isinstance(old, str) else None), (new if isinstance(new, str) else None)
    changes = [*model_changes(before, after), *input_changes(before, after)]
    known = {warning.message for warning in before.warnings}
    changes += [
        Change("warning", warning.code, warning.message, matters=warning.code == "stale")
        for warning in after.warnings
        if warning.message not in known or warning.code == "stale"
    ]
    return JobDiff(*paths, after.input, after.by, after.target, tuple(changes))


def _compare_saved(old: _Saved | None, new: _Saved | None) -> JobDiff:
    if new and _failed(new):
        change = Change("job", "", "The job failed, or its rows left the file.", matters=True)
    elif old and new:
        return _compare(old.path, new.path)
    elif old:
        change = Change("job", "", "The job has no new result.", matters=True)
    else:
        change = Change("job", "", "The job is new.")
    job = new or old
    assert job is not None
    paths = old.path if old else None, new.path if new else None
    return JobDiff(*paths, job.input, dict(job.by) or None, job.target, (change,))


def _jobs(folder: str) -> list[_Saved]:
    jobs = []
    for path in results_in(folder):
        match header(path):
            case {"result": {"input": name, "by": by, "layout": {"response": {"name": target}}}}:
                jobs.append(_Saved(str(path), name, tuple((by or {}).items()), target))
            case _:
                raise DataError(f"{path} is damaged, or is no artifact. Run its job again.")
    return jobs


def _pairs(old: list[_Saved], new: list[_Saved]) -> Iterator[tuple[_Saved | None, _Saved | None]]:
    """Each old job with the only new one that it can be, and then the new ones that are left."""
    partners: dict[_Saved, _Saved] = {}
    keys = list(_KEYS)
    if len({job.input for job in old}) == len({job.input for job in new}) == 1:
        keys.append(lambda job: (job.by, job.target))
    for key in keys:
        taken = set(partners.values())
        alike: dict[object, tuple[list[_Saved], list[_Saved]]] = defaultdict(lambda: ([], []))
        for job in old:
            if job not in partners:
                alike[key(job)][0].append(job)
        for job in new:
            if job not in taken:
                alike[key(job)][1].append(job)
        partners |= {a[0]: b[0] for a, b in alike.values() if len(a) == len(b) == 1}
    taken = set(partners.values())
    # A job that had already failed before, and has been cleared away since, is no news.
    yield from ((job, partners.get(job)) for job in old if job in partners or not _failed(job))
    yield from ((None, job) for job in new if job not in taken)


def _failed(job: _Saved) -> bool:
    return job.path.endswith(STALE)
