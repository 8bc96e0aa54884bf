"""What a comparison finds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "job", "response", "gained", "lost", "effect", "shape", "pattern", "option", "data", "warning"
]


@dataclass(frozen=True)
class Change:
    kind: Kind
    name: str  # the variable, pattern, column or option; "" for the whole
    message: str
    matters: bool = False  # the answer is another one, beyond what chance explains
    old: float | None = None  # the sizes compared, where there are any
    new: float | None = None


@dataclass(frozen=True)
class JobDiff:
    old: str | None  # the artifacts; None where a folder lacks the job, or the result is in memory
    new: str | None
    input: str
    by: dict[str, str] | None
    target: str
    changes: tuple[Change, ...]

    @property
    def matters(self) -> bool:
        return any(change.matters for change in self.changes)


@dataclass(frozen=True)
class Diff:
    jobs: tuple[JobDiff, ...]

    @property
    def matters(self) -> bool:
        return any(job.matters for job in self.jobs)

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(change for job in self.jobs for change in job.changes)
