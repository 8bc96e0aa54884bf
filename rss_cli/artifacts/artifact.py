"""Writing an analysis as a Parquet file, and taking it back. docs/artifacts.md has the format."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from rss_cli import __version__, files
from rss_cli.artifacts import artifact_table, codec
from rss_cli.artifacts.artifact_table import BLOCK, checksum
from rss_cli.artifacts.migrations import migrated
from rss_cli.errors import DataError
from rss_cli.method.effects.sizes import described
from rss_cli.method.effects.training import Training
from rss_cli.method.job import Analysis
from rss_cli.method.results import Result
from rss_cli.method.select.clean import filtered
from rss_cli.read import arrow
from rss_cli.read.reader import read
from rss_cli.read.source import RESERVED, Remark, Source
from rss_cli.settings import STEPS, Settings

FORMAT = 2
_HEADER, _CHECKSUM = b"rss", b"rss.checksum"
_REMEDY = "Run rss on the original data again."


class Artifact(NamedTuple):
    source: Source  # as first read: the original file's name, digest, notes and columns
    result: Result
    version: str  # of the rss that wrote it


def write(analysis: Analysis, destination: Path | str) -> None:
    """Save an analysis to a path, or to stdout for "-"."""
    with files.atomic(destination) as file:
        dump(analysis, file)


def dump(analysis: Analysis, file: BinaryIO) -> None:
    from pyarrow import parquet

    header = _header(analysis)
    total = zlib.crc32(header)
    finished = analysis.result.stage == "select"
    terms = None if finished else filtered(analysis.dataset, analysis.result)
    writer = None
    try:
        for block in artifact_table.blocks(analysis, terms):
            # Measurements seldom repeat: trying a dictionary on them makes writing 5 times slower.
            text = [field.name for field in block.schema if pa.types.is_string(field.type)]
            writer = writer or parquet.ParquetWriter(
                file, block.schema, use_dictionary=text, write_statistics=False
            )
            writer.write_table(block)
            total = checksum(block, total)
        assert writer is not None
        writer.add_key_value_metadata({_HEADER: header, _CHECKSUM: f"{total:08x}"})
    finally:
        if writer is not None:
            writer.close()


def load(data: Path | str) -> Artifact:
    source = read(data, Settings())
    found = restore(source)
    if found is None:
        raise DataError(
            f"{_title(source)} is not an rss artifact. "
            "Make one with `rss select DATA -o result.parquet`."
        )
    return found


def restore(source: Source) -> Artifact | None:
    """The artifact in a table as read, or None for plain data. Anything in between is an error."""
    table, metadata = source.table, source.table.schema.metadata or {}
    if _HEADER not in metadata:
        _check_plain(source)
        return None
    changed = DataError(
        f"{_title(source)} is an rss artifact that was edited or damaged, "
        f"so its saved results no longer describe it. {_REMEDY}"
    )
    header = read_header(metadata)
    if header is None:
        raise changed
    newer = DataError(
        f"{_title(source)} was written by a newer rss ({header.get('rss_version')}, artifact "
        f"format {header['format_version']}) than this one ({__version__}, format {FORMAT}). "
        "Upgrade rss, or run it on the original data."
    )
    if header["format_version"] > FORMAT:
        raise newer

    total = zlib.crc32(metadata[_HEADER])
    for start in range(0, table.num_rows, BLOCK):
        total = checksum(table.slice(start, BLOCK), total)
    if metadata.get(_CHECKSUM) != f"{total:08x}".encode():
        raise changed

    try:
        result = codec.decode(
            Result, migrated(header)["result"], rows=artifact_table.analysed_rows(table)
        )
    except KeyError as error:
        raise newer from error
    original = Source(
        result.input,
        result.digest,
        artifact_table.original_columns(table),
        tuple(header["reader_notes"]),
        numbers=arrow.values(table[RESERVED + "row"]),
        origin=header["origin"],
        remarks=tuple(Remark(*remark) for remark in header.get("reader_remarks", ())),
    )
    result = replace(result, source=original)
    if result.selection and "effects" not in header["result"]["selection"]:
        result = described(Training.restored(result))
    return Artifact(original, result, header["rss_version"])


def read_header(metadata: Mapping[bytes, bytes]) -> dict[str, Any] | None:
    """The unverified header in Parquet metadata, if there is one."""
    try:
        header = json.loads(metadata[_HEADER])
        return header if isinstance(header["format_version"], int) else None
    except (KeyError, TypeError, ValueError):
        return None


def _header(analysis: Analysis) -> bytes:
    result = analysis.result
    header = {
        "format_version": FORMAT,
        "rss_version": __version__,
        "stages": STEPS[STEPS.index("rectify") : STEPS.index(result.stage) + 1],
        "origin": analysis.source.origin,
        "reader_notes": analysis.source.notes,
        "reader_remarks": analysis.source.remarks,
        "result": {
            name: value for name, value in vars(result).items() if name not in ("rows", "source")
        },
    }
    return json.dumps(codec.encode(header), allow_nan=False, separators=(",", ":")).encode()


def _check_plain(source: Source) -> None:
    for name in source.table.column_names:
        if name.removeprefix("X").startswith(RESERVED):  # R puts an X before an underscore
            raise DataError(
                f"{_title(source)} has the column '{name}' of an rss artifact, but not the "
                "metadata that says what was done to it: other tools drop that when they save. "
                f"{_REMEDY} Or remove every {RESERVED} column; the others are the original data."
            )


def _title(source: Source) -> str:
    return "The input" if source.name == files.STREAM else source.name
