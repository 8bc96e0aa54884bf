"""What the places that run jobs have in common."""

from collections.abc import Callable
from typing import Any, Protocol

from rss_cli.errors import DataError


class WorkerLost(DataError):
    """A worker died while a job was waiting for it or running on it."""

    def __init__(self, message: str = "Its worker died repeatedly, perhaps for lack of memory."):
        super().__init__(message)


class Pool(Protocol):
    """Somewhere else to run jobs."""

    @property
    def size(self) -> int:
        """How many jobs run at once."""

    def submit(self, function: Callable[[Any], Any], item: Any) -> Callable[[], Any]:
        """Start a job. What is returned waits for its value, and may be called again."""

    def close(self) -> None:
        """Abandon whatever is unfinished."""
