"""Writing files safely: whole or not at all, and never over an input."""

from __future__ import annotations

import errno
import hashlib
import json
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rss_cli.errors import DataError, UsageError

STREAM = "-"  # stands for stdin or stdout
_DESCRIPTORS = {STREAM: 1, "/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}


def check_output(path: Path | str, inputs: Iterable[Path | str] = ()) -> None:
    """Fail now if `path` could not be written later, or if writing it would alter an input."""
    for source in inputs:
        _check_apart(path, source)
    with _explained(path):
        if (descriptor := _descriptor(path)) is not None:
            os.fstat(descriptor)
            return
        if _real(path).is_dir() or str(path).endswith(os.sep):
            raise DataError(f"Cannot write '{path}': it is a folder. Name a file.")
        if _status(path) and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        if not _is_device(path):
            with _draft(_real(path)):
                pass


def make_folder(folder: Path, inputs: Iterable[Path | str] = ()) -> None:
    """Create a folder for outputs, and fail now if it cannot take them."""
    for source in inputs:
        _check_apart(folder, source)
    with _explained(folder):
        if folder.exists() and not folder.is_dir():
            raise DataError(f"Cannot write in {folder}: it is a file. Name a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        with _draft(folder / "trial"):
            pass


@contextmanager
def atomic(path: Path | str, last_check: Callable[[], None] | None = None) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once it is complete and on disk.

    A link stays a link and its target is replaced. Streams and devices are written to directly.
    `last_check` runs just before the swap, and may raise to prevent it.
    """
    with _explained(path):
        file: BinaryIO
        descriptor = _descriptor(path)
        if descriptor == 1:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif descriptor is not None or _is_device(path):
            opened = path if descriptor is None else os.dup(descriptor)
            with suppress(BrokenPipeError), open(opened, "wb") as file:  # as after `head`
                yield file
        else:
            target = _real(path)
            with _draft(target) as file:
                if old := _status(target):
                    with suppress(OSError):  # some file systems have no modes
                        os.chmod(file.name, stat.S_IMODE(old.st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
                file.close()
                if last_check:
                    last_check()
                os.replace(file.name, target)


def write_bytes(path: Path | str, data: bytes) -> None:
    with atomic(path) as file:
        file.write(data)


def is_stream(path: Path | str) -> bool:
    """Whether `path` is "-", /dev/stdin or the like, and so says nothing of where data lies."""
    return _descriptor(path) is not None


def place(path: Path | str) -> Path:
    """One spelling for a path. A final link is not followed: latest.csv may point anywhere."""
    folder, name = os.path.split(os.path.abspath(path))
    return _real(folder) / name


def origin(path: Path | str) -> str:
    """Tells one place on disk from another, without putting folder names in an artifact."""
    return hashlib.sha256(os.fsencode(place(path))).hexdigest()[:16]


def digest(path: Path | str) -> str | None:
    """The SHA-256 of an ordinary file, as a result records that of its data."""
    if is_stream(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def safe_name(words: Sequence[str], context: Sequence[str]) -> str:
    """A short file name that shows `words`, and differs whenever they or `context` do."""
    shown = (re.sub(r"[^A-Za-z0-9_]+", "_", word).strip("_")[:32] for word in words[:5])
    digest = hashlib.sha256(json.dumps([words, context]).encode()).hexdigest()
    return "-".join([*filter(None, shown), digest[:12]])


@contextmanager
def _draft(target: Path) -> Iterator[BinaryIO]:
    """A new hidden file beside `target`, removed on the way out unless it was renamed."""
    draft = target.with_name(f".rss-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            yield file
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _explained(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = "its folder does not exist" if error.errno == errno.ENOENT else error.strerror
        name = "the output" if path == STREAM else path
        raise DataError(f"Cannot write {name}: {reason or error}.") from error


def _check_apart(output: Path | str, source: Path | str) -> None:
    try:
        read = os.stat(0 if source == STREAM else source)
    except OSError:
        return  # the reader will say what is wrong with it
    if not (stat.S_ISREG(read.st_mode) or stat.S_ISDIR(read.st_mode)):
        return
    folders = [] if is_stream(output) else [*place(output).parents, *_real(output).parents]
    for other in (1 if output == STREAM else output, *folders):
        with suppress(OSError):
            if os.path.samestat(os.stat(other), read):
                relation = "is inside" if other in folders else "is"
                raise UsageError(
                    f"The output {output} {relation} the input {source}. Write somewhere else."
                )


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def _descriptor(path: Path | str) -> int | None:
    """The open file that `path` names. Reopening it would empty a log that is being appended to."""
    folder, name = os.path.split(path)
    if folder in ("/dev/fd", "/proc/self/fd") and name.isdigit():
        return int(name)
    return _DESCRIPTORS.get(str(path))


def _status(path: Path | str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def _is_device(path: Path | str) -> bool:
    """Whether `path` exists and is no ordinary file: /dev/null, a terminal or a named pipe."""
    status = _status(path)
    return status is not None and not stat.S_ISREG(status.st_mode)
