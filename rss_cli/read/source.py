"""A file as read: typed columns, before any has a role."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from rss_cli.arrays import Ints
from rss_cli.read.names import fold

# Artifacts add columns with this prefix. The reader passes them through untouched.
RESERVED = "_rss_"
# A column without a name is called this, followed by its position: "(unnamed) 1".
UNNAMED = "(unnamed) "
# A key of the table's metadata: the line at which the header appears for a second time.
HEADER_AGAIN = b"header again"
# What a variable or calm wind becomes among degrees, as in the files of several weather services.
NO_DIRECTION = 990


class Clock(NamedTuple):
    """What a column of stamps said beyond its local times. Its field's metadata holds this."""

    hour_ending: bool = False  # days run to 24:00 and never start at 00:00
    reference: str = ""  # "UTC"; "standard" for names such as CEST; "" if no zone is known
    offset: int = 0  # how far the stamps are ahead of that reference, in microseconds

    @classmethod
    def of(cls, field: pa.Field) -> Clock:
        return cls(*json.loads((field.metadata or {}).get(b"clock", "[]")))

    def field(self, name: str, kind: pa.DataType) -> pa.Field:
        return pa.field(name, kind, metadata={"clock": json.dumps(self)} if any(self) else None)


class Remark(NamedTuple):
    """A note on particular columns, kept in pieces until it is known which are in use."""

    sentence: str  # with {} for the list of items
    items: Sequence[tuple[str, str]]  # a column, and what to say of it
    most: int = 15  # items shown

    @classmethod
    def on(cls, column: str, note: str) -> Remark:
        return cls("{}", [(column, note)])


@dataclass(frozen=True)
class Source:
    """One row per record of the file, in file order, under distinct column names.

    Columns are float64, int64, bool, string, timestamp[us] without a zone (dates and stamps, on
    the local clock) or duration[us] (a time of day; 24:00 is a whole day). Every kind of missing
    value is null, no float is NaN or infinite, and a column of whole numbers is int64. An artifact
    is as it was stored, with its metadata.
    """

    name: str  # as the user gave it; "-" for stdin
    digest: str  # changes whenever the input does
    table: pa.Table
    notes: tuple[str, ...] = ()  # on the file as a whole
    numbers: Ints | None = None  # each row's number in the file, from 1, if this is a part (--by)
    origin: str = ""  # identifies where the file lies; "" for stdin and frames
    remarks: tuple[Remark, ...] = ()

    def notes_on(self, columns: Iterable[str]) -> tuple[str, ...]:
        """The notes on the file and on these columns, however their names are capitalised."""
        wanted, notes = {*map(fold, columns)}, [*self.notes]
        for sentence, items, most in self.remarks:
            if said := [*dict.fromkeys(text for name, text in items if fold(name) in wanted)]:
                more = [f"and {len(said) - most:,} more"] if len(said) > most else []
                notes.append(sentence.format(", ".join(said[:most] + more)))
        return tuple(notes)
