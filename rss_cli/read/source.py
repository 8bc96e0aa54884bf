"""A file as read: typed columns, before any has a role."""

from __future__ import annotations

from dataclasses import dataclass

import pyarrow as pa

from rss_cli.arrays import Ints

# Artifacts add columns with this prefix. The reader passes them through untouched.
RESERVED = "_rss_"
# A column without a name is called this, followed by its position: "(unnamed) 1".
UNNAMED = "(unnamed) "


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
    notes: tuple[str, ...] = ()
    numbers: Ints | None = None  # each row's number in the file, from 1, if this is a part (--by)
    origin: str = ""  # identifies where the file lies; "" for stdin and frames
