"""From the bytes of a text file to sample rows: its encoding, lines and separator."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice

from rss_cli.errors import DataError, UsageError
from rss_cli.read.cells.spellings import trim_all
from rss_cli.read.text.header import JUDGED, Row, kind

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_TEXT = "It is not CSV, Excel or Parquet. If it is text, give --encoding."
_COMMENT_MARK = re.compile(r"^#+\s*(?!of\b|N/A)(?=[\w\"(\[])")
_UNCUT = re.compile(r"\d[;|\t]|[;|\t]-?\d")  # a separator beside a digit, left inside a cell
# The samples in which the header and the footers are looked for: longer than real ones are.
HEAD_LINES, TAIL_LINES, _SAMPLE_BYTES = 400, 60, 1 << 19
_LONGEST_CELL = 100  # lines; a quote left open for longer is an inch mark or a slip


def as_utf8(content: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """The text in UTF-8, without a byte-order mark or lone carriage returns."""
    if encoding or not content.isascii():
        content = _decoded(content, encoding, notes).removeprefix("\ufeff").encode(errors="replace")
    opening = content[:4096]
    if len(re.findall(rb"[\0-\x08\x0e-\x19]", opening)) > len(opening) / 20:
        raise DataError(_NOT_TEXT)
    if re.match(rb'(?i)\s*(<(!doctype|html|table|\?xml)|[\[{]\s*["{])', opening):
        raise DataError("It is a web page, XML or JSON. Give CSV, Excel or Parquet.")
    if b"\r" in content and content.count(b"\r") != content.count(b"\r\n"):
        return re.sub(rb"\r*\n|\r", b"\n", content)
    return content


def _decoded(content: bytes, encoding: str | None, notes: list[str]) -> str:
    if encoding:
        try:
            return content.decode(encoding)
        except LookupError:
            raise UsageError(f"--encoding: no encoding is called '{encoding}'.") from None
        except UnicodeError as error:
            raise DataError(f"It is not in {encoding} ({error}).") from None
    from charset_normalizer import from_bytes

    # A one-byte sample and a high threshold turn off the scoring of prose, which misjudges tables.
    found = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=100,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if found is None:
        raise DataError(_NOT_TEXT)
    if found.encoding == "cp1252":
        notes.append("The text is not UTF-8, so it is read as Windows-1252 (see --encoding).")
    return str(found)


def head_lines(content: bytes, skipped: int) -> list[bytes]:
    """The skipped lines, and enough others to get past any preamble."""
    stream = io.BytesIO(content)
    lines = list(islice(stream, skipped))
    size = counted = 0
    for line in stream:
        lines.append(line)
        size += len(line)
        # Comments at the top do not count, however many there are.
        counted += not line.startswith(b"#") or counted > 20
        if counted >= HEAD_LINES or (size > _SAMPLE_BYTES and counted >= 12):
            break
    return lines


def tail_lines(content: bytes, start: int) -> tuple[list[bytes], int]:
    """Enough of the last lines to get past any footer, and where they end, before empty rows."""
    lines: list[bytes] = []
    stop = end = len(content)
    size = counted = 0
    while end > start and counted < TAIL_LINES and (size < _SAMPLE_BYTES or counted < 6):
        begin = max(start, content.rfind(b"\n", start, end - 1) + 1)
        if content[begin:end].strip(b',;|" \t\r\n'):
            size, counted = size + end - begin, counted + 1
        if counted:
            lines.append(content[begin:end])
        else:
            stop = begin
        end = begin
    return lines[::-1], stop


def to_rows(lines: Sequence[bytes], sep: str) -> list[Row]:
    """One row for each line; the further lines of a quoted cell give empty rows."""
    texts = [_COMMENT_MARK.sub("", line.decode()) for line in lines]
    rows: list[Row] = []
    while len(rows) < len(texts):
        cells, used = split(texts, len(rows), sep)
        rows += [trim_all(cells)] + [[]] * (used - 1)
    return rows


def find_separator(given: str | None, lines: Sequence[str]) -> str:
    """The separator that cuts the lines into the most numbers and dates."""
    if given is not None:
        sep = _SEPARATORS.get(given.lower(), given)
        if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
            raise UsageError("--sep takes one character, or tab or space.")
        return sep
    if lines and (stated := re.fullmatch(r'"?sep=([,;|\t])"?[,;\s]*', lines[0])):
        return stated[1]
    lines = [line[:1000] for line in lines if line.strip() and line[0] != "#"]
    lines = lines[:: len(lines) // 20 + 1]

    def score(sep: str) -> tuple[float, int]:
        rows = [split([line], 0, sep)[0] for line in lines if sep in line]
        rows = [row for row in rows if len(row) > 1]
        if sep == " ":
            rows = [row for row in rows if not any("," in c and kind(c) == "word" for c in row)]
        values = sum(kind(cell) not in ("", "word") for row in rows for cell in row[:JUDGED])
        # "1,5;2,5" cut at its commas gives numbers too, but also "5;2".
        values -= sum(bool(_UNCUT.search(cell)) for row in rows for cell in row)
        # Spaces also occur inside dates and beside other separators.
        return (0.6 * values, 0) if sep == " " else (values, len(rows))

    scores = {sep: score(sep) for sep in "\t;|, "}
    best = max(scores, key=scores.__getitem__)
    return best if any(scores[best]) else ","


def single_spaced(content: bytes) -> bytes:
    """A table aligned with spaces, with exactly one between its cells."""
    return b"\n".join(b" ".join(line.split()) for line in content.split(b"\n"))


def split(lines: Sequence[str], at: int, sep: str) -> tuple[list[str], int]:
    """The cells of the record that starts at a line, and how many lines it takes."""
    line = lines[at].rstrip("\r\n")
    if '"' in line:
        following = (text.rstrip("\r\n") + "\n" for text in lines[at : at + _LONGEST_CELL])
        reader = csv.reader(
            following, delimiter=sep, skipinitialspace=True, strict=line.count('"') % 2 == 1
        )
        try:
            return next(reader), reader.line_num
        except csv.Error:
            pass
    return (re.split(" +", line.strip()) if sep == " " else line.split(sep)), 1
