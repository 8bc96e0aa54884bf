"""A response with two values, as 1 for yes and 0 for no."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rss_cli.errors import DataError
from rss_cli.prepare.frame import Column, as_factor, level_counts
from rss_cli.read.names import fold, listing

# Each no with its yes: English, then German, French, Spanish, Italian, Portuguese and Dutch.
_PAIRS = (
    "no/yes n/y false/true f/t off/on 0/1 absent/present negative/positive failure/success "
    "nein/ja falsch/wahr non/oui faux/vrai no/sí no/si no/sì não/sim nee/ja"
)
_WORDS = {word: value for pair in _PAIRS.split() for value, word in enumerate(pair.split("/"))}


def two_values(name: str, column: Column) -> tuple[str, ...]:
    """For --family binary, the no and the yes, unless the column says so itself.

    The yes is the larger number or the later word, so that every file of a batch agrees.
    """
    if _says_yes_or_no(factor := as_factor(column)):
        return ()
    if len(values := _present(factor)) > 2:
        raise DataError(
            f"--family binary needs two values, but '{name}' has {len(values):,}: "
            f"{listing(values)}. Use --na for those that mean missing."
        )
    return tuple(values) if len(values) == 2 else ()


def as_numbers(column: Column, values: Sequence[str] = ()) -> Column:
    """1 and 0 for the `two_values`, or for words that mean yes and no. Others stay as they are."""
    if values:
        return Column("numeric", as_factor(column).relabelled(values).values)
    if column.kind != "factor" or not _says_yes_or_no(column):
        return column
    meanings = [_WORDS.get(fold(label), np.nan) for label in column.labels]
    return Column("numeric", column.looked_up(meanings))


def _says_yes_or_no(factor: Column) -> bool:
    return all(fold(label) in _WORDS for label in _present(factor))


def _present(factor: Column) -> list[str]:
    return [factor.labels[level] for level in np.flatnonzero(level_counts(factor)).tolist()]
