"""The command line that gives a result again."""

from __future__ import annotations

import shlex
from dataclasses import fields

from rss_cli.method.results import Result
from rss_cli.settings import Settings, flag
from rss_cli.views.text import plain

# Spelled out even at their defaults, which a later version may change.
_ALWAYS = ("target", "method", "seed")


def reproducing_command(result: Result) -> str:
    """One line for bash or zsh. It names the response even where that was guessed."""
    name = result.input
    words = ["rss", "select", f"./{name}" if name.startswith("-") and name != "-" else name]
    for column in result.by or ():
        words += _option("by", column)
    for field in fields(Settings):
        value = getattr(result.settings, field.name)
        if field.name == "target":
            value = result.layout.response.source
        if value == field.default and field.name not in _ALWAYS:
            continue
        if isinstance(value, bool):
            words.append(flag(field.name if value else f"no_{field.name}"))
        else:
            for each in value if isinstance(value, tuple) else (value,):
                words += _option(field.name, str(each))
    return " ".join(map(_quote, words))


def _option(name: str, value: str) -> list[str]:
    return [f"{flag(name)}={value}"] if value.startswith("-") else [flag(name), value]


def _quote(word: str) -> str:
    """A word with a tab or other control character is written with escapes, as in $'\\x09'."""
    if plain(word) == word:
        return shlex.quote(word)
    encoded = word.encode(errors="surrogateescape")
    shown = (chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}" for b in encoded)
    return f"$'{''.join(shown)}'"
