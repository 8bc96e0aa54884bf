"""Where an artifact goes when no path is given, and what no output may replace."""

from __future__ import annotations

import os
import re
from pathlib import Path

import pyarrow as pa

from rss_cli import files
from rss_cli.artifacts import artifact
from rss_cli.errors import DataError, UsageError
from rss_cli.method.job import Analysis
from rss_cli.read.source import Source
from rss_cli.settings import Stage

ENDINGS: dict[Stage, str] = {
    "rectify": ".rectified.parquet",
    "concentrate": ".concentrated.parquet",
    "select": ".selected.parquet",
}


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


def _check_replaceable(output: Path, source: Source) -> None:
    """Only an artifact of the same data, or of what the same path held earlier, may be replaced."""
    if not output.is_file():
        return
    from pyarrow import parquet

    try:
        with output.open("rb") as file:
            header = artifact.read_header(parquet.read_metadata(file).metadata or {}) or {}
        result, origin = header["result"], header["origin"]
    except (OSError, KeyError, TypeError, pa.ArrowException):
        problem = "is not an artifact that this rss can read"
    else:
        if result["digest"] == source.digest or (origin and origin == source.origin):
            return
        problem = f"was made from another source ({result['input']})"
    raise DataError(f"{output} exists and {problem}. Choose the output with -o, or remove it.")
