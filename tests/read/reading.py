"""What the reader's tests share."""

import io
from unittest import mock

from rss_cli.read.reader import read
from rss_cli.settings import Settings


def piped(content, **options):
    """Text or bytes, read from stdin."""
    content = content.encode() if isinstance(content, str) else content
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(content))):
        return read("-", Settings(**options))


def columns(content, **options):
    return piped(content, **options).table.to_pydict()


def one_column(cells, **options):
    """The values and notes that these cells give as column x of a file."""
    lines = [f'{i},"{cell}",{i % 7}.5\n' for i, cell in enumerate(cells)]
    source = piped("i,x,y\n" + "".join(lines), **options)
    return source.table["x"].to_pylist(), " ".join(notes(source))


def notes(source):
    return source.notes_on(source.table.column_names)
