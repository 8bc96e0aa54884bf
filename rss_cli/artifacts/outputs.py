"""Where an artifact goes by default, what no output may replace, and what a failure leaves."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from rss_cli import files
from rss_cli.artifacts import artifact
from rss_cli.errors import DataError, UsageError
from rss_cli.method.job import Analysis
from rss_cli.method.results import Doubt
from rss_cli.read.source import Source
from rss_cli.settings import Stage

ENDINGS: dict[Stage, str] = {
    "rectify": ".rectified.parquet",
    "concentrate": ".concentrated.parquet",
    "select": ".selected.parquet",
}
_FAILED = ".failed"  # ends the name of the file that marks an artifact as stale


def stem(path: str) -> str:
    """The name that data.csv, data.csv.gz and data.rectified.parquet share."""
    name = re.sub(r"(?i)\.(gz|bz2|zst|xz|zip)$", "", os.path.basename(os.path.abspath(path)))
    for ending in ENDINGS.values():
        if name.endswith(ending):
            return name.removesuffix(ending)
    return Path(name).stem


def default_output(path: str, source: Source, stage: Stage, folder: Path = Path()) -> Path:
    """`<stem>.rectified.parquet` or its like in `folder`, if it is safe to write."""
    if files.is_stream(path):
        raise UsageError(
            "Data from a pipe has no name to call the output by. Give -o FILE or -o -."
        )
    output = folder / (stem(path) + ENDINGS[stage])
    files.check_output(output, [path])
    _check_replaceable(output, source)
    return output


def write_default(analysis: Analysis, output: Path) -> None:
    """Write to a `default_output`, unless another run has taken that name in the meantime."""
    with files.atomic(output, lambda: _check_replaceable(output, analysis.source)) as file:
        artifact.dump(analysis, file)


def spare_source(output: Path | str, source: Source, via: str | None) -> None:
    """Refuse an output that is, or lies inside, the data that the artifact `via` was made from.

    The data may have been updated, moved or piped in, so its place, name and content each count.
    """
    if files.is_stream(output):
        return
    real = Path(os.path.realpath(output))
    places = [files.place(output), real, *real.parents] if real.exists() else [*real.parents]
    named = []  # a name as typed is relative to where rss ran: most likely here or by the artifact
    if source.origin:
        named = [Path(folder, source.name) for folder in ("", os.path.dirname(via or ""))]
    if (
        source.origin in map(files.origin, places)
        or any(os.path.exists(name) and Path(os.path.realpath(name)) in places for name in named)
        or files.digest(output) == source.digest
    ):
        raise UsageError(
            f"Writing {output} would alter the data that this result was made from "
            f"({source.name}). Write somewhere else."
        )


def mark_stale(output: str | None, reason: str) -> None:
    """Note beside an artifact that a run failed to replace it. It stays for what depends on it."""
    if output and header(output):
        with suppress(DataError):
            files.write_bytes(output + _FAILED, f"{reason}\n".encode(errors="backslashreplace"))


def unmark(output: str) -> None:
    with suppress(OSError):
        os.unlink(output + _FAILED)


def staleness(path: Path | str) -> tuple[Doubt, ...]:
    """A warning if the last run that was to replace this artifact failed."""
    mark = Path(f"{path}{_FAILED}")
    with suppress(OSError):
        if mark.stat().st_mtime_ns >= os.stat(path).st_mtime_ns:
            message = f"{path} is out of date: the last run to replace it failed. See {mark}."
            return (Doubt("stale", message),)
    return ()


def header(path: Path | str) -> dict[str, Any] | None:
    """The unverified header of an artifact, without reading its rows. None for any other file."""
    if files.is_stream(path) or not os.path.isfile(path):
        return None
    with suppress(OSError, pa.ArrowException), open(path, "rb") as file:
        if file.read(4) == b"PAR1":
            from pyarrow import parquet

            return artifact.read_header(parquet.read_metadata(file).metadata or {})
    return None


def _check_replaceable(output: Path, source: Source) -> None:
    """Only an artifact of the same data, or of what the same path held earlier, may be replaced."""
    if not output.is_file():
        return
    match header(output):
        case {"result": {"digest": digest, "input": name}, "origin": origin}:
            if digest == source.digest or (origin and origin == source.origin):
                return
            problem = f"was made from another source ({name})"
        case _:
            problem = "is not an artifact that this rss can read"
    raise DataError(f"{output} exists and {problem}. Choose the output with -o, or remove it.")
