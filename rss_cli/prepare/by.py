"""The values of --by on each row: those of a column, or a part of the calendar such as `season`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.errors import DataError
from rss_cli.prepare.dataset import TimeAxis
from rss_cli.prepare.frame import load_groups
from rss_cli.prepare.roles import row_roles
from rss_cli.prepare.time import ordering
from rss_cli.prepare.time.finding import named_part
from rss_cli.read import arrow
from rss_cli.read.cells.dates import DAY, HOUR, months_of, weekday
from rss_cli.read.names import fold, matches, present, resolve
from rss_cli.settings import Settings

# Seasons go by their months, which holds in either hemisphere. No label depends on the locale.
LABELS = {
    "year": tuple(map(str, range(10_000))),
    "season": ("Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov"),
    "month": tuple("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()),  # noqa: SIM905
    "weekday": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    "hour": tuple(map(str, range(24))),
}


class Key(NamedTuple):
    code: Ints  # for each row an index into the labels, or -1
    labels: Sequence[str]
    in_time: bool  # the codes are in calendar order, not in order of first appearance


def keys(
    table: pa.Table, by: Sequence[str], settings: Settings
) -> tuple[dict[str, Key], TimeAxis | None]:
    """Each --by word's values, and the time axis if any came from that."""
    columns = table.column_names
    parts = [part for part in LABELS if not matches(part, columns)]
    words = [word for typed in by for word in _words(typed, columns, parts)]
    own = {word: _column(table, word) for word in words if word not in parts}
    if len(own) == len(set(words)):
        return own, None
    roles = row_roles(table.schema, settings)
    pivot = resolve(settings.pivot, columns, "--pivot")[:1]
    series = load_groups(table, [*roles.group, *pivot, *(w for w in own if not own[w].in_time)])[0]
    axis = ordering.choose_axis(table, roles, series)[0]
    if axis.kind != "calendar":
        wanted = next(word for word in words if word in parts)
        raise DataError(
            f"--by {wanted} needs a column of that name, or dates. Name their columns with --time."
        )
    stamp = ordering.stamps(table, axis)
    return {word: own.get(word) or calendar_part(word, stamp, axis) for word in words}, axis


def rows_of(table: pa.Table, by: Mapping[str, str], axis: TimeAxis) -> Bools:
    """The rows that belong to the job with these values. One that a table cannot tell bars none."""
    ours = np.ones(len(table), bool)
    time = present(axis.columns, table.column_names)
    dated = axis.kind == "calendar" and len(time) == len(axis.columns)
    for word, value in by.items():
        key = next((_column(table, name) for name in matches(word, table.column_names)), None)
        known = key is not None and fold(value) in map(fold, key.labels)
        if not known and dated and value in LABELS.get(word, ()):
            stamp = ordering.stamps(table.select(time).rename_columns([*axis.columns]), axis)
            key = calendar_part(word, stamp, axis)
        if key is not None:
            exact = [label == value for label in key.labels]  # jobs can differ only in case
            fitting = exact if any(exact) else [fold(label) == fold(value) for label in key.labels]
            ours &= np.array([*fitting, False])[key.code]
    return ours


def _words(typed: str, columns: Sequence[str], parts: Sequence[str]) -> list[str]:
    """Parts of the calendar must be typed out: a glob takes only columns."""
    named = resolve([typed], [*columns, *parts], "--by", globs=False)
    return [w for w in resolve([typed], [*columns, *parts], "--by") if w in named or w in columns]


def _column(table: pa.Table, name: str) -> Key:
    cells = table[name]
    code, labels = arrow.codes(cells.cast(pa.string()))
    if pa.types.is_timestamp(cells.type):
        labels = [label.removesuffix(".000000").removesuffix(" 00:00:00") for label in labels]
    if not (pa.types.is_integer(cells.type) and (named_part(name) or fold(name) in LABELS)):
        return Key(code, labels, in_time=False)
    order = np.argsort([int(label) for label in labels])
    return Key(np.append(np.argsort(order), -1)[code], [labels[i] for i in order.tolist()], True)


def calendar_part(word: str, stamp: Floats, axis: TimeAxis) -> Key:
    known, stamp = ~np.isnan(stamp), np.nan_to_num(stamp)
    day = stamp - axis.hour_ending  # 24:00 belongs to the day that it ends
    months = months_of(day)
    code = {
        "year": months // 12 + 1970,
        "season": (months + 1) // 3 % 4,
        "month": months % 12,
        "weekday": weekday(day),
        "hour": stamp % DAY // HOUR,
    }[word]
    known &= (code >= 0) & (code < len(LABELS[word]))
    return Key(np.where(known, code, -1).astype(np.int64), LABELS[word], in_time=True)
