"""Delimited text: its separator and layout from a sample, then one pass of pyarrow's parser."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import count, zip_longest

from rss_cli import limits
from rss_cli.errors import DataError, UsageError
from rss_cli.read.cells.numbers import common_mark
from rss_cli.read.cells.spellings import trim
from rss_cli.read.raw import Raw, check_size
from rss_cli.read.tables import plain
from rss_cli.read.text.body import parse_body
from rss_cli.read.text.header import JUDGED, Profile, Row, Start, kind
from rss_cli.read.text.lines import (
    as_utf8,
    find_separator,
    head_lines,
    single_spaced,
    tail_lines,
    to_rows,
)
from rss_cli.read.text.ragged import Straightener
from rss_cli.settings import Settings

_COMMENT = re.compile(rb"#(?![0-9]|N/A|\s*of |[,;|\t])")  # not a cell such as #1 or "# of cases"


def read_delimited(content: bytes, settings: Settings) -> Raw:
    """The table in the bytes of a text file."""
    if settings.decimal not in (None, ".", ","):
        raise UsageError("--decimal is . or ,")
    notes: list[str] = []
    content = as_utf8(content, settings.encoding, notes)
    skipped = settings.skip_rows or 0
    head = head_lines(content, skipped)
    sep = find_separator(settings.sep, [line.decode() for line in head[skipped:]])
    if sep == " ":
        content = single_spaced(content)
        head = head_lines(content, skipped)
    profile, (names, header, first) = find_top(head, sep, settings.skip_rows, notes)
    start = sum(map(len, head[:first]))
    end, footers = _bottom(content, start, sep, profile)
    huge = end - start > limits.MAX_CELLS  # else it cannot have too many cells
    check_size(content.count(b"\n", start, end) if huge else 0, len(names))
    sampled = list(zip_longest(*profile.spread, fillvalue=""))
    mark = settings.decimal or common_mark(sampled, sep, notes)
    straightener = Straightener(names, sep, profile, head[header], head[:first])
    table, lines = parse_body(content, slice(start, end), first + 1, mark or ".", straightener)
    notes += straightener.notes()
    if any(map(any, footers)):
        notes += skipped_note(footers, count(content.count(b"\n", 0, end) + 1), "below the table")
    table, remarks = plain(table.rename_columns(names))
    empty, again = straightener.empty, straightener.header_again
    return Raw(table, tuple(notes), lines, mark, empty=empty, header_again=again, remarks=remarks)


def find_top(
    head: list[bytes], sep: str, skip_rows: int | None, notes: list[str]
) -> tuple[Profile, Start]:
    """What the rows look like, their names, and where in `head` the header and the data are."""
    skipped, given = skip_rows or 0, skip_rows is not None
    rows = to_rows(head[skipped:], sep)
    if not any(map(any, rows)):
        raise DataError(f"It is empty after line {skipped}." if skipped else "It is empty.")
    # Comments are consulted only for a header that is found nowhere else.
    comments = [_COMMENT.match(line) for line in head[skipped:]]
    bare = [[] if comment else row for row, comment in zip(rows, comments, strict=True)]
    profile = Profile(bare if sum(map(any, bare)) > 1 else rows)
    names, header, first = profile.start(bare, given)
    if not names and any(comments):
        names, header, first = profile.start(rows, given)
    notes += skipped_note(rows[: min(header, first)], count(skipped + 1), "above the table")
    notes += skipped_note(rows[header + 1 : first], count(skipped + header + 2), "below the header")
    header, first = skipped + header, skipped + first
    if not names:
        notes.append(
            f"Line {first + 1} is data, not a header: columns are named column1, column2..."
        )
        return profile, Start([f"column{j + 1}" for j in range(profile.width)], header, first)
    if all(kind(name) == "number" for name in names[:JUDGED]):
        notes.append(f"The numbers in line {header + 1} are read as column names.")
    names = _fitted(names, profile)
    if _has_row_names(len(names), profile, sep, head[-1]):
        notes.append("The header is one name short, so the first column is taken to have none.")
        names = ["", *names]
    return profile, Start(names, header, first)


def _bottom(content: bytes, start: int, sep: str, profile: Profile) -> tuple[int, list[Row]]:
    """Where the data that begins at byte `start` ends, and the rows after it."""
    tail, end = tail_lines(content, start)
    rows = to_rows(tail, sep)
    kept = profile.end(rows)
    while rows[kept : kept + 1] == [[]]:  # the rest of a quoted cell
        kept += 1
    if not any(map(any, rows[:kept])) and sum(map(len, tail)) == end - start:
        raise DataError("It has a header but no rows.")
    return end - sum(map(len, tail[kept:])), rows[kept:]


def _fitted(names: Row, profile: Profile) -> Row:
    """The names, with a blank for each empty cell that the rows have beyond them."""
    names = [" ".join(trim(name).splitlines()) for name in names]
    while len(names) > max(profile.width, 1) and not names[-1]:
        names.pop()
    surplus = any(any(row[len(names) :]) for row in profile.body)
    return names if surplus else names + [""] * (profile.width - len(names))


def _has_row_names(named: int, profile: Profile, sep: str, line: bytes) -> bool:
    """Whether the header lacks its first name, as R writes it or as a stamp with a space does."""
    if not profile.body or any(len(row) != named + 1 for row in profile.body):
        return False
    if sep == " " and profile.kinds.get(0) == profile.kinds.get(1) == "date":
        return True
    labels = [row[0] for row in profile.body]
    counts = all(map(str.isdecimal, labels)) and labels == sorted(labels, key=float)
    # Between commas, the extra cell is more likely half of a number.
    doubtful = sep == "," and not line.startswith(b'"')
    return len(set(labels)) == len(labels) and (counts or 0 not in profile.kinds) and not doubtful


def skipped_note(rows: Sequence[Row], numbers: Iterable[int], where: str) -> list[str]:
    """A note on the rows that say anything, given the number of each row's line."""
    numbered = zip(numbers, rows, strict=False)
    found = [(i, row) for i, row in numbered if re.search(r"\w", "".join(row))]
    if not found:
        return []
    (first, row), (last, _) = found[0], found[-1]
    span = f"line {first}" if first == last else f"lines {first} to {last}"
    return [f"Skipped {span}, {where}: '{' '.join(filter(None, row))[:40]}'."]
