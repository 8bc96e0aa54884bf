"""Lines of delimited text that are not plain rows: too short, too long, blank, repeated."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from rss_cli.arrays import Ints
from rss_cli.errors import DataError
from rss_cli.read.cells.spellings import trim_all
from rss_cli.read.text.header import Profile, Row, kind
from rss_cli.read.text.lines import split

_NOTES = {
    "short": "Too few cells, so the last are taken as missing",
    "long": "Words after the last column are ignored",
    "unplaced": "Left out, as the cells do not line up with the header",
    "aside": "Skipped as a repeated header or a remark",
}


class Straightener:
    """Gives each row a cell for every name, and records the lines that needed it."""

    def __init__(
        self, names: Row, sep: str, profile: Profile, header: bytes, above: Sequence[bytes]
    ) -> None:
        self.names, self.sep, self.profile, self.header = names, sep, profile, header.strip()
        self.named = [name for name in names if name] or [""]
        self.preamble = {line.decode().strip() for line in above}
        self.faults: dict[str, list[int]] = {fault: [] for fault in _NOTES}
        self.cells_in_first_unplaced = 0
        self.empty: list[int] = []  # lines of bare separators
        self.header_again: int | None = None

    def straighten(self, text: bytes | memoryview, first: int) -> tuple[bytes, Ints]:
        """The rows of a text that starts at line `first`, and the line on which each starts."""
        lines, sep, width = str(text, "utf-8").split("\n"), self.sep, len(self.names)
        blank = sep + ' \t\r"\0\x1a'
        cell = f'(?:"[^"]*"|[^"{re.escape(sep)}]*)'
        regular = re.compile(f"{cell}(?:{re.escape(sep)}{cell}){{{width - 1}}}\r?")
        kept, numbers, resume = [], [], 0
        for at, line in enumerate(lines):
            if at < resume:
                continue
            if not line.strip(blank):
                if line.strip(" \r") and line.count(sep) == width - 1:
                    self.empty.append(first + at)
                continue
            if line.strip() == self.header.decode():
                self.header_again = self.header_again or first + at
            if line.strip() in self.preamble:
                self.faults["aside"].append(first + at)
                continue
            whole = regular.fullmatch(line) if '"' in line else line.count(sep) == width - 1
            heading = self.named[0] in line and self.named[-1] in line
            if not whole or heading or line[0] in "#\ufeff":
                lines[at] = line.removeprefix("\ufeff")
                cells, used = split(lines, at, sep)
                resume = at + used
                if fault := self._fault(trim_all(cells), first + at):
                    self.faults[fault].append(first + at)
                if fault == "unplaced":
                    self.cells_in_first_unplaced = self.cells_in_first_unplaced or len(cells)
                if fault in ("aside", "unplaced"):
                    continue
                cells = cells[:width] + [""] * (width - len(cells))
                line = sep.join('"' + cell.replace('"', '""') + '"' for cell in cells)
            kept.append(line)
            numbers.append(first + at)
        return "\n".join([*kept, ""]).encode(), np.array(numbers, np.int64)

    def check(self, rows: int) -> None:
        """A few rows whose cells cannot be placed are left out. More are an error."""
        unplaced = self.faults["unplaced"]
        if len(unplaced) > max(min(rows, 1), 0.01 * rows):
            raise DataError(
                f"Line {unplaced[0]} has {self.cells_in_first_unplaced:,} cells where the header "
                f"has {len(self.names):,}. Put quotes around cells that hold the separator, or "
                "give --sep or --skip-rows."
            )
        if not rows:
            raise DataError("It has a header but no rows.")

    def notes(self) -> list[str]:
        return [f"{_NOTES[key]}: {_lines(found)}." for key, found in self.faults.items() if found]

    def _fault(self, row: Row, line: int) -> str | None:
        """What is wrong with a row, as a key of `_NOTES`."""
        width, given = len(self.names), [cell for cell in row if cell]
        comment = re.match(r"#( |$)", row[0]) or (row[0][:1] == "#" and len(row) != width)
        if comment or given == self.named:
            return "aside"
        if sorted(given) == sorted(self.named):
            raise DataError(f"Line {line} repeats the header in another order.")
        fits, misfits = self.profile.fit(row)
        if any(row[width:]):
            only_words = all(kind(cell) in ("word", "") for cell in row[width:])
            return "long" if only_words and not misfits else "unplaced"
        if not any(self.names[len(row) :]):
            return None
        if self.profile.kinds and not fits and (misfits or len(row) == 1):
            return "aside"
        # Between spaces, an empty cell could have been anywhere.
        return "unplaced" if misfits or self.sep == " " else "short"


def _lines(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 3:,} more" if len(numbers) > 3 else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:3]))}{more}"
