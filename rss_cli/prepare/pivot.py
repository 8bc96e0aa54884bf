"""Tables of another shape: long ones are made wide, and those with time across are refused."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rss_cli.arrays import Ints
from rss_cli.errors import DataError, UsageError
from rss_cli.prepare.frame import (
    count_distinct,
    earlier_twins,
    is_temporal,
    load_column,
    load_groups,
)
from rss_cli.prepare.roles import row_roles
from rss_cli.prepare.time import ordering
from rss_cli.prepare.time.parts import MONTHS
from rss_cli.read import arrow
from rss_cli.read.names import fold, listing, matches, resolve
from rss_cli.read.raw import check_size
from rss_cli.settings import Settings

_PERIOD_NAME = re.compile(
    rf"(?i)({'|'.join(MONTHS)})[a-z]{{0,6}}|(19|20)\d\d(\W?[mq]?\d\d?){{0,2}}( \[yr\d+\])?"
)


class Wide(NamedTuple):
    table: pa.Table
    row: Ints  # for each row of the long table, the one that it went into
    pivot: tuple[str, ...]  # the columns of names and of values
    dropped: list[str]  # the columns that differ between the variables of a row, such as units


def widen_training(table: pa.Table, settings: Settings) -> Wide:
    pivot = resolve(settings.pivot, table.column_names, "--pivot")
    if len(pivot) != 2:
        raise UsageError("--pivot takes the column of names and that of values: parameter,value.")
    roles = row_roles(table.schema, settings)
    if both := sorted({*pivot} & {*roles.group, *roles.time}):
        raise UsageError(f"{listing(both)} cannot be in --pivot and in --group or --time.")
    series = load_groups(table, [*roles.group, pivot[0]])[0]
    rest = table.drop_columns(pivot)
    keys = [*ordering.choose_axis(rest, roles, series)[0].columns, *roles.group]
    if roles.unordered:  # the variables of a row still share its stamp
        keys += [name for name in rest.column_names if is_temporal(rest[name].type)]
    moment = _row_numbers(table, keys)
    if count_distinct(series, moment * 1.0) < (1 - ordering.FEW_REPEATS) * len(table):
        # Probably a station or a sample. Kept apart, it can be named if the stamps still repeat.
        others = [name for name in rest.column_names if name not in keys]
        keys += filter(None, [ordering.separator(table, others, series, moment * 1.0)])
    return widen(table, pivot, keys)


def widen(table: pa.Table, pivot: Sequence[str], keys: Sequence[str]) -> Wide:
    """A row for each value of the keys. A variable that comes again there starts another row."""
    name, value = pivot
    _, level, labels = load_column(name, table[name], "factor")
    values = load_column(value, table[value], "numeric").values
    moment, level = _row_numbers(table, keys), np.nan_to_num(level, nan=-1).astype(np.int64)
    again = earlier_twins(level, moment) * (level >= 0)
    _, first, row = np.unique(moment * len(table) + again, return_index=True, return_inverse=True)
    try:
        check_size(len(first), len(labels))
    except DataError as error:
        raise DataError(f"--pivot: '{name}' makes too large a table. {error}") from None
    if both := [label for label in labels if label in keys]:
        raise DataError(f"--pivot would make {listing(both)}, but a column has that name.")
    cells = np.full((len(labels) + 1, len(first)), np.nan)  # the last takes rows without a name
    cells[level, row] = values
    others = [other for other in table.column_names if other not in pivot]
    cells_of = ((other, _numbers(table, other)) for other in others if other not in labels)
    kept = [other for other, own in cells_of if (own == own[first][row]).all()]
    dropped = [other for other in others if other not in kept]
    wide = table.select(kept).take(arrow.array(first))
    fields = [*wide.schema, *(pa.field(label, pa.float64()) for label in labels)]
    arrays = [*wide.columns, *map(arrow.array, cells[:-1])]
    return Wide(pa.Table.from_arrays(arrays, schema=pa.schema(fields)), row, (name, value), dropped)


def refuse_long(table: pa.Table, target: str | None) -> None:
    """Say what to do when the response is no column but one of the names in a long file."""
    if target is None or matches(target, table.column_names):
        return
    for name in table.column_names:
        if pa.types.is_string(table[name].type):
            labels = load_column(name, table[name]).labels
            if fold(target) in map(fold, labels):
                value = ordering.lone_value(table, [name]) or "VALUE"
                raise DataError(
                    f"-y: '{target}' is not a column but a value of '{name}'. "
                    f"For a column for each of those, use --pivot {name},{value}."
                )


def refuse_periods_across(table: pa.Table, target: str | None) -> None:
    """Stop if most columns are months or years, unless the response is clearly one column."""
    names = table.column_names
    periods = [name for name in names if _PERIOD_NAME.fullmatch(name)]
    if len(periods) < max(10, len(names) / 2) or matches(target or "y", names):
        return
    if any(len(table[name].unique()) > 2 for name in periods):  # else they are dummies
        raise DataError(
            f"Time runs across this table, in the columns from '{periods[0]}' to '{periods[-1]}'. "
            "Reshape it to a row for each period and a column for each variable. If the columns "
            "are variables after all, name one of them with -y."
        )


def _numbers(table: pa.Table, name: str) -> arrow.Values:
    """Equal where the cells are, missing ones included."""
    return np.nan_to_num(load_column(name, table[name]).values, nan=np.inf)


def _row_numbers(table: pa.Table, keys: Sequence[str]) -> Ints:
    """The same number for rows that agree in these columns, in order of first appearance."""
    number = np.zeros(len(table), np.int64)
    for name in keys:
        codes = np.unique(_numbers(table, name), return_inverse=True)[1]
        pairs = number * len(table) + codes
        _, first, index = np.unique(pairs, return_index=True, return_inverse=True)
        number = np.argsort(np.argsort(first))[index]
    return number
