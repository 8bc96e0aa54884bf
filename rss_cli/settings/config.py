"""Options from a TOML file, under their long names."""

import os
import tomllib
from collections.abc import Collection
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from rss_cli.errors import UsageError
from rss_cli.settings import Settings, flag

# A command passes over those of these that it lacks, so that one file can serve several commands.
# They belong to a later step or say how to run, and so cannot change what that command finds.
_SHARED = (
    *(option.name for option in fields(Settings)),
    *("format", "output", "workdir", "keep_stages", "quiet", "strict", "jobs", "scheduler"),
)


def read_config(path: str | os.PathLike[str], names: Collection[str]) -> dict[str, Any]:
    """The values that the file gives to the options `names`."""
    try:
        # Windows editors may start the file with a byte-order mark.
        entries = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from error
    known = {flag(name).removeprefix("--"): name for name in (*names, *_SHARED)}
    found = {}
    for key, value in entries.items():
        word = key.replace("_", "-")
        if word.startswith("no-") and isinstance(value, bool):
            word, value = word.removeprefix("no-"), not value
        if word not in known:
            near = get_close_matches("target" if word == "y" else word.lower(), known, n=1)
            advice = f"Did you mean '{near[0]}'?" if near else "Keys are the options' long names."
            raise UsageError(f"{path}: '{key}' is no option of this command. {advice}")
        if known[word] in names:
            found[known[word]] = value
    return found
