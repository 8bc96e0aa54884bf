"""A result as text in any format, loading only what that format needs."""

from __future__ import annotations

import io

from rss_cli.errors import UsageError
from rss_cli.method.results import Result
from rss_cli.prediction.fitted import finished
from rss_cli.views import records, results


def document(result: Result, format: str) -> str:
    match format:
        case "json":
            return records.json_line(results.record(result))
        case "csv":
            return records.csv_lines(results.rows(result))
        case "names":
            return records.name_lines(finished(result).selected)
        case "table":
            from rss_cli.views import summary, terminal

            return terminal.render(summary.blocks(result), io.StringIO())
        case "html" | "markdown":
            from rss_cli.views.report import html, markdown

            return html(result) if format == "html" else markdown(result)
        case "flagged":
            from rss_cli.views.flagged import flagged_csv

            return flagged_csv(result)
    raise UsageError(f"There is no format called '{format}'.")
