"""Words on the command line, resolved to the columns of a file."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence

from rss_cli.errors import DataError
from rss_cli.wording import in_words

_SHOWN = 8


def resolve(
    words: Iterable[str], columns: Sequence[str], option: str, globs: bool = True
) -> list[str]:
    """The columns that the values of `option` name, in the order given and without repeats.

    A value is a comma list, but commas that are part of a column's name do not split it.
    A word that names no column may be a glob. Without `globs`, those are passed over.
    """
    found: list[str] = []
    known = set(columns)
    most_commas = max((column.count(",") for column in columns), default=0) if words else 0
    for word in words:
        pieces = word.split(",")
        while pieces:
            for length in range(min(len(pieces), most_commas + 1), 0, -1):
                part = ",".join(pieces[:length])
                if length == 1 or part in known or matches(part, columns):
                    break
            if part in known:
                found.append(part)
            elif fitting := _globbed(part, columns):
                found += fitting if globs else []
            elif part.strip():
                found.append(resolve_one(part, columns, option))
            del pieces[:length]
    return list(dict.fromkeys(found))


def resolve_one(word: str, columns: Sequence[str], option: str) -> str:
    """The one column that `word` names."""
    found = matches(word, columns) or _globbed(word, columns)
    if len(found) == 1:
        return found[0]
    if found:
        raise DataError(f"{option}: '{word}' could be {listing(found, 'or')}. Type it exactly.")
    if near := _nearest(word, columns):
        raise DataError(f"{option}: no column '{word}'. Did you mean {listing(near, 'or')}?")
    raise DataError(f"{option}: no column '{word}'. The columns are {listing(columns)}.")


def present(names: Iterable[str], columns: Sequence[str]) -> list[str]:
    """Those of the names that are among the columns, as the columns spell them."""
    return [found for name in names for found in matches(name, columns)[:1]]


def matches(word: str, columns: Sequence[str]) -> list[str]:
    """The column named exactly so, else those that differ only in outer spaces or case."""
    for exact in (word, word.strip()):
        if exact in columns:
            return [exact]
    folded = fold(word)
    return [column for column in columns if fold(column) == folded]


def fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def listing(names: Sequence[str], conjunction: str = "and") -> str:
    """Names quoted for a message, the first few only: 'a', 'b' and 'c'."""
    shown = [f"'{name}'" for name in names[:_SHOWN]]
    if len(names) > _SHOWN:
        shown.append(f"{len(names) - _SHOWN:,} more")
    return in_words(shown, conjunction)


def _globbed(word: str, columns: Sequence[str]) -> list[str]:
    """The columns that a glob fits, in any case. Brackets are first read as in 'NO2[t-*]'."""
    if not set("*?[") & set(word) or matches(word, columns):
        return []
    from fnmatch import fnmatchcase

    for pattern in (fold(word).replace("[", "[[]"), fold(word)):
        if found := [column for column in columns if fnmatchcase(fold(column), pattern)]:
            return found
    return []


def _nearest(word: str, columns: Sequence[str]) -> list[str]:
    from difflib import get_close_matches

    typed = fold(word)
    by_folded = {fold(column): column for column in columns}
    containing = [name for name in by_folded if len(typed) > 1 and typed in name]
    close = get_close_matches(typed, by_folded, n=3)
    return [by_folded[name] for name in dict.fromkeys(close + containing)][:5]
