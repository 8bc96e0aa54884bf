"""A finished analysis as a document to hand to someone else."""

from __future__ import annotations

import base64
import logging
import re
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from rss_cli.method.results import Result
from rss_cli.views.jobs import Job
from rss_cli.views.report import batch, content
from rss_cli.views.text import plain

# Without a writable home, matplotlib logs advice that a cron job would mail to its owner.
logging.getLogger("matplotlib").addHandler(logging.NullHandler())

# Markup within a line, or at its start; what would become a link; and HTML.
_MARKDOWN = re.compile(
    r"[\\`*\[\]|$~^#@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\."
    r"|^[-+=](?![\d.]|$)|(?<=^\d)[.)](?= )|[<>&]"
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def page(subject: Result | Sequence[Job], format: str) -> str:
    """HTML is one page that needs no network and runs no script. Markdown lacks its figures."""
    if isinstance(subject, Result):
        document = content.compose(subject, figures=format == "html")
    else:
        document = batch.compose(subject)
    template = "report.html" if format == "html" else "report.md"
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=lambda name: name == "report.html",
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"plain": plain, "md": _escape, "data_url": _data_url}
    return environment.get_template(template).render(document=document)


def _escape(text: str) -> str:
    return _MARKDOWN.sub(lambda mark: _ENTITIES.get(mark[0], "\\" + mark[0]), plain(text))


def _data_url(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
