"""Seeded random tables: those written sensibly come back whole, and none ends in a traceback."""

import contextlib
import csv
import io
import random
from datetime import datetime, time, timedelta

import openpyxl
import pyarrow as pa
import pytest
from read.reading import columns, piped

from rss_cli.errors import RssError

PIECES = [
    *'019,,,;;\t \n\n\n\r"".:/-+#%$()eTZ\0é',
    *["NA", "inf", "1e999", "-9999", "2020-01-31", "01/02/20", "12:30", "Jan", "Total", "true"],
    *["9" * 25, "1,234", "2020Q9", "0000-00-00", "+01:00", "date", "\ufeff", "٣", "\x0c", "²"],
]
TYPES = {pa.float64(), pa.int64(), pa.bool_(), pa.string(), pa.timestamp("us"), pa.duration("us")}


def random_file(rng):
    """A table, and its text in a random dialect with random surroundings."""
    n, sep = rng.choice([4, 9, 30, 500]), rng.choice(",;\t|")
    marks = str.maketrans(*rng.choice([("", ""), (".,", ",.")]))
    grouping, missing = rng.choice(["", ","]), rng.choice(["", "NA", "No data", "-"])
    spelling = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"])
    kinds = [
        (lambda i: datetime(2019, 5, 20) + timedelta(i), lambda v: v.strftime(spelling)),
        (lambda i: rng.choice(["north", "a, b", 'say "x"', "é"]), str),
        (lambda i: rng.randint(0, 50), str),
        (lambda i: round(rng.gauss(0, 3000), 2), lambda v: f"{v:{grouping}.2f}".translate(marks)),
    ]
    chosen = [kinds[3], kinds[3], *rng.choices(kinds, k=rng.randint(0, 6))]
    rng.shuffle(chosen)
    table = {f"col {j}": [make(i) for i in range(n)] for j, (make, _) in enumerate(chosen)}
    rng.choice(list(table.values()))[rng.randrange(n)] = None
    rows = [
        [missing if v is None else write(v) for v, (_, write) in zip(row, chosen, strict=True)]
        for row in zip(*table.values(), strict=True)
    ]
    if rng.random() < 0.3:
        empty = [""] * len(table) * (kinds[0] in chosen)  # without dates, such a row is kept
        rows.insert(rng.randrange(n), rng.choice([[], empty, list(table)]))
    above = rng.choice([[], [["Report"], []], [["Site:", "Kew"], ["Height:", "12"]]])
    below = rng.choice([[], [[], ["Source: simulated"]], [["Total"] + ["1"] * (len(table) - 1)]])
    quoting, ending = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
    writer = csv.writer(
        text := io.StringIO(), delimiter=sep, quoting=quoting, lineterminator=ending
    )
    writer.writerows([*above, list(table), *rows, *below])
    return table, text.getvalue()


@pytest.mark.parametrize("seed", range(4))
def test_tables_come_back_whole(seed):
    rng = random.Random(seed)
    for _ in range(50):
        table, text = random_file(rng)
        assert columns(text.encode(rng.choice(["utf-8", "utf-16", "cp1252"]))) == table, text[:600]


@pytest.mark.parametrize("seed", range(4))
def test_damaged_tables_give_a_valid_source_or_a_clear_error(seed):
    rng = random.Random(seed)
    for _ in range(120):
        text = random_file(rng)[1][: rng.choice([0, 40, 300, 900])]
        for _ in range(rng.choice([1, 5, 40])):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(PIECES) + text[at + rng.randint(0, 2) :]
        options = rng.choice([{}, {}, {"skip_rows": 1}, {"sep": " "}, {"date_format": "%d/%m/%Y"}])
        with contextlib.suppress(RssError):
            table = piped(text, **options).table
            table.validate(full=True)
            assert TYPES.issuperset(table.schema.types)
            assert len(set(table.column_names)) == table.num_columns


def test_untidy_sheets_give_a_valid_source_or_a_clear_error():
    rng = random.Random(0)
    words = ["x", "Total", "# note", "NA", "1,5", "8.4 p", "T", 'a"b', "a\nb", " ", None, None]
    values = [1, 2.5, True, datetime(2020, 1, 31), time(6), timedelta(hours=30)]
    for _ in range(150):
        book, usual = openpyxl.Workbook(), rng.choices(values + words, k=rng.randint(1, 4))
        for _ in range(rng.randint(0, 8)):
            book.active.append([rng.choice([c, c, rng.choice(values + words)]) for c in usual])
        book.save(buffer := io.BytesIO())
        with contextlib.suppress(RssError):
            table = piped(buffer.getvalue(), skip_rows=rng.choice([None, None, 1])).table
            table.validate(full=True)
            assert TYPES.issuperset(table.schema.types)
