"""Results go to stdout; notes, warnings, errors and progress to stderr."""

from __future__ import annotations

import errno
import io
import os
import shutil
import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TextIO

from rss_cli.errors import DataError, RssError, StrictError
from rss_cli.views.text import plain

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.progress import Progress

    from rss_cli.method.results import Doubt, Result
    from rss_cli.prepare.dataset import Layout

# What can go wrong without a fault in the program.
FAILURES = (RssError, MemoryError, OSError)
_READER_LEFT = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)
_PATIENCE = 0.5  # seconds of work before a progress bar appears


class _Outlet(io.FileIO):
    """A pipe or file that discards what follows a failed write, so that exiting is quiet."""

    _failed = False

    def write(self, data: Any) -> int:
        if not self._failed:
            try:
                return super().write(data)
            except OSError as error:
                self._failed = True
                # A reader that has seen enough, such as `head`, is no failure: the work goes on.
                if error.errno not in _READER_LEFT:
                    raise
        return len(data)


def set_up(stream: TextIO | None) -> TextIO:
    """The process's stdout or stderr, made to write everything or fail, and to take any text.

    Under PYTHONUNBUFFERED Python's own has no buffer, and only a buffer finishes a short write.
    """
    if stream is None:  # started with it closed: the next file opened would take its number
        descriptor = os.open(os.devnull, os.O_WRONLY)
        os.set_inheritable(descriptor, True)
        return open(descriptor, "w", errors="backslashreplace")
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():
        stream.reconfigure(errors="backslashreplace")
        return stream
    buffer = io.BufferedWriter(_Outlet(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True)


def explain(error: BaseException) -> str:
    """The message for a failure, expected or not."""
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer rows or columns, or a lower --jobs, or allow more memory."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, FAILURES):
        return str(error)
    return (
        f"Unexpected failure ({type(error).__name__}: {error}). Unless memory ran out, this is a "
        "fault in rss; set PYTHONDEVMODE=1 to see where."
    )


class Streams:
    """A command's output.

    As a context it clears the progress bar, reports failure in JSON, and exits with `status`.
    """

    def __init__(
        self,
        quiet: bool = False,
        format: str = "table",
        input: str | None = None,
        strict: bool = False,
    ):
        self.quiet, self.format, self.input = quiet, format, input
        self.strict = strict
        self.status = 0
        self.results = sys.stdout  # stderr instead, while stdout carries an artifact
        self._animated = not quiet and sys.stderr.isatty()
        out = sys.stdout
        if format != "table" and isinstance(out, io.TextIOWrapper) and not out.isatty():
            # A program will read it, whatever the system and locale.
            out.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
        self._started = time.monotonic()
        self._bar: Progress | None = None

    def __enter__(self) -> Streams:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._clear()
        if self.format == "json" and self.results is sys.stdout and isinstance(error, Exception):
            from rss_cli.views import records

            self.write(records.json_line(records.failure(self.input, explain(error))))
        if error is None and self.status:
            raise SystemExit(self.status)

    @property
    def width(self) -> int:
        """The columns that a table may take."""
        return shutil.get_terminal_size().columns if self.results.isatty() else sys.maxsize

    def write(self, text: str) -> None:
        """Write a result as it is."""
        if self.results is sys.stdout or not self.quiet:
            self._send(self.results, text)

    def show(self, blocks: Iterable[RenderableType]) -> None:
        """Write a result made with `views.terminal`."""
        from rss_cli.views.terminal import render

        self.write(render(blocks, self.results))

    def notes(self, notes: Iterable[str], label: str = "") -> None:
        if not self.quiet:
            for note in notes:
                self._tell("Note", label, note)

    def warnings(self, warnings: Iterable[Doubt], label: str = "") -> None:
        """Under --strict a warning is a failure, and is said however quiet the run."""
        for warning in warnings:
            if self.strict:
                self.status = self.status or StrictError.exit_status
            if self.strict or not self.quiet:
                self._tell("Warning", label, warning.message)

    def remarks(self, result: Result, label: str = "") -> None:
        """All that stderr has to say about a result."""
        self.guess(result.layout, label)
        self.notes(result.notes, label)
        self.warnings(result.warnings, label)

    def guess(self, layout: Layout, label: str = "") -> None:
        """Say that the response was guessed, however quiet the run."""
        if layout.target_source == "last numeric column":
            name = layout.response.source
            self._tell(
                "Note", label, f"The response is {name}, the last numeric column; -y sets it."
            )

    def hint(self, message: str) -> None:
        if not self.quiet:
            self._tell(message)

    def error(self, message: str, label: str = "") -> None:
        self.status = DataError.exit_status
        self._tell("Error", label, message)

    def progress(self, label: str, done: int, total: int) -> None:
        """A `Progress` that draws a bar on a terminal once the work has proved long."""
        if not self._animated or time.monotonic() - self._started < _PATIENCE:
            return
        if self._bar is None:
            from rss_cli.views.terminal import progress_bar

            self._bar = progress_bar(sys.stderr)
        task = self._bar.tasks[0].id
        self._bar.update(task, description=plain(label), completed=done, total=total or None)
        self._bar.start()
        self._bar.refresh()

    def _clear(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def _tell(self, *parts: str) -> None:
        self._send(sys.stderr, plain(": ".join(filter(None, parts))) + "\n")

    def _send(self, stream: TextIO, text: str) -> None:
        self._clear()
        try:
            stream.write(text)
            stream.flush()
        except OSError as error:
            if stream is sys.stdout:
                raise DataError(f"Cannot write to stdout: {error.strerror}.") from error
