"""The one reader behind every command. The kind of a file is judged by its content."""

from __future__ import annotations

import hashlib
import importlib
import io
import os
import re
import sys
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import pyarrow as pa

from rss_cli.errors import DataError, UsageError
from rss_cli.read import tables
from rss_cli.read.interpret import interpret
from rss_cli.read.raw import Raw
from rss_cli.read.source import Source
from rss_cli.read.text.delimited import read_delimited
from rss_cli.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

_COMPRESSED = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY": "bz2", rb"\xfd7zXZ": "lzma"}
_PARQUET = rb"PAR1(?![ -~\t\r\n]{4})"  # not a text file whose first column is PAR1
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read(
    data: str | os.PathLike[str] | pd.DataFrame | pa.Table,
    settings: Settings,
    content: bytes | None = None,
) -> Source:
    """Read a file, a folder of Parquet files, "-" for stdin, a DataFrame or an Arrow table.

    `content` stands for the bytes of a file that lies on another machine.
    """
    name = os.fspath(data) if isinstance(data, str | os.PathLike) else "table"
    try:
        found, digest = _load(data, settings) if content is None else _hashed(content, settings)
        if isinstance(found, pa.Table):
            if tables.is_artifact(found.schema):
                return Source(name, digest, found)
            found = tables.raw_table(found)
        table, notes, remarks = interpret(found, settings)
    except MemoryError:
        cause = "It does not fit in memory."
    except OSError as error:
        cause = f"{error.strerror or error}."
    except (DataError, pa.ArrowException) as error:
        cause = str(error)
    else:
        return Source(name, digest, table, tuple(notes), remarks=tuple(remarks))
    raise DataError(f"Cannot read {'standard input' if name == '-' else name}. {cause}")


def _load(data: object, settings: Settings) -> tuple[Raw | pa.Table, str]:
    """What the data holds, and its digest."""
    if not isinstance(data, str | os.PathLike) or (data != "-" and Path(data).is_dir()):
        table = _whole_table(data)
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as stream:
            stream.write_table(table)
        return table, hashlib.sha256(sink.getvalue()).hexdigest()
    if data == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise DataError("Nothing is piped in.")
    return _hashed(sys.stdin.buffer.read() if data == "-" else Path(data).read_bytes(), settings)


def _hashed(content: bytes, settings: Settings) -> tuple[Raw | pa.Table, str]:
    """Parse the content while another thread works out its digest."""
    digest = hashlib.sha256()
    hashing = Thread(target=digest.update, args=(content,))
    hashing.start()
    found = _parse(_unpacked(content), settings)
    hashing.join()
    return found, digest.hexdigest()


def _parse(content: bytes, settings: Settings) -> Raw | pa.Table:
    if re.match(_PARQUET, content):
        return tables.read_parquet(content)
    if content.startswith((_ZIP, _OLD_EXCEL)):
        from rss_cli.read.spreadsheet import read_spreadsheet

        return read_spreadsheet(content, settings)
    return read_delimited(content, settings)


def _whole_table(data: object) -> pa.Table:
    if isinstance(data, str | os.PathLike):
        return tables.read_folder(Path(data))
    if isinstance(data, pa.Table):
        return data
    import pandas as pd

    if not isinstance(data, pd.DataFrame):
        raise UsageError(f"Give a path, a DataFrame or an Arrow table, not {type(data).__name__}.")
    return tables.from_frame(data)


def _unpacked(content: bytes) -> bytes:
    """What a compressed file holds, or the one file in a zip archive."""
    module = next((name for magic, name in _COMPRESSED.items() if re.match(magic, content)), None)
    try:
        if module:
            return bytes(importlib.import_module(module).decompress(content))
        if content.startswith(_ZIP):
            from zipfile import ZipFile

            archive = ZipFile(io.BytesIO(content))
            names = [n for n in archive.namelist() if n[-1] != "/" and "__MACOSX" not in n]
            if len(names) == 1:
                return archive.read(names[0])
            if not {"[Content_Types].xml", "mimetype"} & set(names):
                raise DataError(f"It is an archive of {len(names)} files. Unpack it and name one.")
    except (DataError, MemoryError):
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise DataError(f"It is truncated or damaged ({error}).") from error
    return content
