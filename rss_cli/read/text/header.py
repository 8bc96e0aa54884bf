"""Where a table starts and ends among titles, units and footers, judged from a sample of rows.

The middle of the table shows which columns hold numbers or dates. A header has words there.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest
from typing import NamedTuple, TypeAlias

from rss_cli.read.cells import dates, numbers
from rss_cli.read.cells.missing import MARKER
from rss_cli.read.cells.spellings import shape_of, trim

Row: TypeAlias = list[str]

JUDGED = 100  # columns of a wide table that are looked at
_UNIT = r"""(?xi) [(\[].*[)\]] | .{0,3}[°º%‰$€£µμ].{0,6} | \w{1,4}\s?/\s?\w{1,3}[\^\d²³]*
    | [ymd]{2,4}\W[ymd]{2}.* | hh:mm.* | [kcm]m | kg | [hk]pa | mbar | pp[mb] | deg\w{0,4}\s?[cf]?
    | [km]wh? | units? | usd | eur | .*:"""
_SUMMARY = r"""(?xi) (grand\s|sub-?)? (totals?|totaal|totale|sum|summe|suma|somme|gesamt|mean|avg
    |average|median|min|max|minimum|maximum|count|std|stdev|mittelwert|moyenne|合[计計])\b.{0,20}"""


@lru_cache(4096)
def _kind(shape: str) -> str:
    shape = trim(shape)
    if MARKER.fullmatch(shape) or re.fullmatch(numbers.OUT_OF_RANGE, shape):
        return ""
    number = numbers.spelling(shape, ".")
    flagged = number and numbers.FLAG.fullmatch(number.unit) and number.template[-1] != "."
    if number and (flagged or not number.unit):
        return "number"
    # The first test spares names such as x1 the cost of compiling the date patterns.
    possible = re.search(r"9\W+9|\W99|9{4}|^9", shape)
    if possible and (dates.spelling(shape, True) or dates.spelling(shape, False)):
        return "date"
    return "amount" if number else "word"


def kind(cell: str) -> str:
    """One of number, amount (with a unit), date and word, or "" for a cell that shows none."""
    return _kind(shape_of(cell))


def _words_and_integers(row: Row) -> bool:
    return all(kind(cell) == "word" or cell.isdigit() for cell in row[:JUDGED] if cell)


def _rises_like_labels(cells: Row) -> bool:
    """Whether numbers rise in equal steps, or for too long to be chance."""
    values = [numbers.parse_number(cell, ".") or 0.0 for cell in cells]
    steps = {round(after - before, 6) for before, after in pairwise(values)}
    return min(steps) > 0 and (len(values) >= 8 or (len(values) > 2 and len(steps) == 1))


class Start(NamedTuple):
    names: Row  # empty if the table has no header
    header: int  # the row of the names
    first: int  # the first row of data


class Profile:
    """What the rows of a table look like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        # The body is the rows that are over half as full as the fullest, and not all words.
        filled = [sum(map(bool, row[:JUDGED])) for row in rows]
        half = max(filled[-200:], default=0) / 2
        body = [row for row, count in zip(rows, filled, strict=True) if count > half]
        body = [row for row in body if any(kind(c) != "word" for c in row[:JUDGED] if c)] or body
        # `spread` is 40 rows from all along the sample, and `body` 40 from its lower half.
        self.spread = [row[:JUDGED] for row in body[:: len(body) // 40 + 1]]
        self.body = body = body[len(body) // 2 :][-40:]
        self.width = Counter(map(len, body)).most_common(1)[0][0] if body else 0
        self.columns = list(zip_longest(*(row[:JUDGED] for row in body), fillvalue=""))
        self.used = [j for j, column in enumerate(self.columns) if any(column)]
        self.kinds = {}  # of the columns that hold values rather than words
        for j in self.used:
            seen = Counter(map(kind, self.columns[j]))
            best = max(("number", "date", "amount"), key=seen.__getitem__)
            if seen[best] and seen[best] >= seen["word"]:
                self.kinds[j] = best

    def start(self, rows: Sequence[Row], given: bool) -> Start:
        """The header and the first data. If the header is `given`, it is the first row."""
        top = next((i for i, row in enumerate(rows) if given and any(row)), None)
        if top is None:
            top = self._lowest_header(rows)
        if top is None:
            full = [i for i, row in enumerate(rows) if self._is_full(row)]
            top = next((i for i in full if len(rows[i]) >= self.width - 1), min(full, default=0))
            if self.kinds and not self._has_labels(rows[top]):
                rest = (i for i, row in enumerate(rows) if self._is_data(row))
                return Start([], top, min(top, next(rest, top)))
        elif given and self._is_data(rows[top]) and not self._has_labels(rows[top]):
            whole = all(re.fullmatch(r"\d*", cell) for cell in rows[top][:JUDGED])
            if not whole:
                return Start([], top, top)
        first = top + 1
        while first < min(len(rows) - 1, top + 6) and self.kinds and self._is_aside(rows, first):
            first += 1
        if given or not self.kinds:
            return Start(rows[top], top, first)
        above, highest = top, max(0, top - 4)
        while above > highest and any(rows[above - 1]) and not self._is_data(rows[above - 1]):
            above -= 1
        # In a narrow table, "Station,Leeds" is as good as a header, so the lowest row wins a tie.
        block = range(above, top + 1) if len(self.used) > 2 else range(top, above - 1, -1)
        header = max(block, key=lambda i: self._names_in(rows[i]))
        return Start(self._completed(rows[above:first], header - above), header, first)

    def end(self, rows: Sequence[Row]) -> int:
        """How many of the last rows of the file are left once its footers are gone."""
        filled = [i for i, row in enumerate(rows) if any(row)]
        while filled and filled[-1] and self.kinds:
            if not self._is_footer(rows[filled[-1]], [rows[i] for i in filled[:-1]]):
                break
            filled.pop()
        return filled[-1] + 1 if filled else min(len(rows), 1)

    def _lowest_header(self, rows: Sequence[Row]) -> int | None:
        """The last full row of words above the first stretch of data."""
        found, run = None, 0
        for i, row in enumerate(rows):
            fits, misfits = self.fit(row)
            worded = misfits > fits and (not fits or (not run and _words_and_integers(row)))
            if worded and self._is_full(row) and not self._shares_label(rows, i):
                if found is not None and run and row == rows[found]:
                    break
                # Below rows of data, words are a header only after a blank or unlike row.
                before = rows[i - 1]
                if not run or not any(before) or len(before) != len(row) or self.fit(before)[1]:
                    found, run = i, 0
            elif self._is_data(row) and self._is_full(row):
                run += 1
                if run == 3:
                    break
        return found

    def fit(self, row: Row) -> tuple[int, int]:
        """How many cells are the kind of value that their column holds, and how many are not."""
        found = [(kind(row[j]), wanted) for j, wanted in self.kinds.items() if j < len(row)]
        fits = sum(seen == wanted for seen, wanted in found)
        return fits, sum(bool(seen) for seen, _ in found) - fits

    def _is_data(self, row: Row) -> bool:
        fits, misfits = self.fit(row)
        return fits > misfits and len(row) > self.width / 2

    def _is_full(self, row: Row) -> bool:
        filled = sum(bool(row[j]) for j in self.used if j < len(row))
        return 2 * filled >= len(self.used) and len(row) >= min(2, len(self.used))

    def _is_aside(self, rows: Sequence[Row], at: int) -> bool:
        """Whether a row is blank, a rule, units or a remark: no value, and no label of the data."""
        row = rows[at]
        if self.fit(row)[0] or any(kind(cell) == "number" for cell in row[:JUDGED]):
            return False
        if self.fit(row)[1] == 0 and any(re.search(r"\w", cell) for cell in row[:JUDGED]):
            return len(row) < self.width  # a full row of missing values is data
        return not self._shares_label(rows, at)

    def _shares_label(self, rows: Sequence[Row], at: int) -> bool:
        """Whether a row has a word, such as the name of a site, that the next rows have too."""
        row, below = rows[at], rows[at + 1 : at + 20]
        words = [j for j in self.used if j not in self.kinds and j < len(row) and kind(row[j])]
        sharing = (other for j in words for other in below if other[j : j + 1] == [row[j]])
        return any(self.fit(other)[0] for other in sharing)

    def _is_footer(self, row: Row, before: Sequence[Row]) -> bool:
        j, label = next(((j, cell) for j, cell in enumerate(row) if cell), (0, ""))
        if not re.search(r"\w", "".join(row)):
            return True
        if kind(label) != "word" or sum(r[j : j + 1] == [label] for r in before) > 1:
            return False
        fits, _ = self.fit(row)
        if re.fullmatch(_SUMMARY, label) or self.kinds.get(j) == "date":
            return True
        if j in self.kinds or len(row) < self.width:
            return 2 * fits <= len(self.kinds)
        return not any(row[j + 1 :]) and label not in self.columns[min(j, len(self.columns) - 1)]

    def _has_labels(self, row: Row) -> bool:
        """Whether a row with numbers in it names its columns: years, wavelengths, probe numbers."""
        if (row[:1] == [""] and all(self.columns[0])) or self.fit(row[:1])[1]:
            return True
        if self.fit(row)[1] and _words_and_integers(row):
            return True
        at = [j for j, seen in self.kinds.items() if seen == "number" and j < len(row) and row[j]]
        if len(at) < 2 or len({row[j] for j in at}) < len(at):
            return False
        if _rises_like_labels([row[j] for j in at]) and not _rises_like_labels(
            [self.columns[j][-1] for j in at]
        ):
            return True
        fractional = sum(all(re.search(r"[.,]\d", c) for c in self.columns[j] if c) for j in at)
        return all(row[j].isdigit() for j in at) and fractional > len(at) / 2

    def _names_in(self, row: Row) -> int:
        """How good a header the row makes: its distinct cells that are not units."""
        names = {row[j] for j in self.used if j < len(row) and not re.fullmatch(_UNIT, row[j])}
        # A sentence cut at its commas has too many cells.
        surplus = sum(map(bool, row[self.width :]))
        return sum(bool(re.search(r"\w", name)) for name in names) - 2 * surplus

    def _completed(self, block: Sequence[Row], at: int) -> Row:
        """The names, helped by the rows around them where they are blank or repeated."""
        names = block[at]
        own = [names[j] for j in self.kinds if 0 < j < len(names)]
        upper, lower, *_ = [*block[max(at - 1, 0) :], []]
        grouped = sum(map(bool, upper)) > 1 and len(upper) == len(lower) and any(lower)
        if grouped and (not all(own) or len(set(own)) < len(own)):
            joined, group = [], ""
            for over, name in zip(upper, lower, strict=True):
                group = over or (group if name else "")
                joined.append(f"{group} {name}".strip())
            return joined
        for row in [*block[at + 1 :], *([upper] if grouped else [])]:
            if len(row) == len(names) and self._names_in(row):
                names = [name or other for name, other in zip(names, row, strict=True)]
        return names
