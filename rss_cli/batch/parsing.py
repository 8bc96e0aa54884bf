"""Data files that a worker parses, so that a batch is not held to one machine's reading speed."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rss_cli import files
from rss_cli.artifacts.opening import open_input
from rss_cli.artifacts.outputs import header
from rss_cli.method.job import Input


def is_data_file(name: str) -> bool:
    """Whether a job on this input is known before it is parsed, and its bytes are all of it.

    That is not so of a stream, a folder, or an artifact, which brings its own options.
    """
    ordinary = not files.is_stream(name) and os.path.isfile(name) and os.access(name, os.R_OK)
    return ordinary and header(name) is None


@dataclass(frozen=True)
class Unparsed:
    name: str
    given: Mapping[str, Any]
    content: bytes | None = None  # for a worker that may not share our disk
    origin: str = ""

    def packed(self) -> Unparsed:
        return replace(self, content=Path(self.name).read_bytes(), origin=files.origin(self.name))

    def parse(self) -> Input:
        opened = open_input(self.name, self.given, (), self.content)
        if self.content is None:
            return opened
        return replace(opened, source=replace(opened.source, origin=self.origin))
