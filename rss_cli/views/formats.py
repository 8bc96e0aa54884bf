"""A result as text in any format, loading only what that format needs."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rss_cli.errors import UsageError
from rss_cli.method.results import Result
from rss_cli.prediction.fitted import finished
from rss_cli.views import records, results

if TYPE_CHECKING:
    from rss_cli.batch.jobs import Outcome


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
            from rss_cli.views.report import page

            return page(result, format)
        case "flagged":
            from rss_cli.views.flagged import flagged_csv

            return flagged_csv(result)
    raise UsageError(f"There is no format called '{format}'.")


def batch_document(outcomes: Iterable[Outcome], format: str) -> str:
    from rss_cli.views.jobs import Job

    match format:
        case "json":
            return "".join(records.json_line(results.job_record(job)) for job in outcomes)
        case "csv":
            rows = (
                row for job in outcomes if job.result for row in results.selection_rows(job.result)
            )
            return records.csv_lines([results.SELECTION_HEADER, *rows])
        case "table":
            from rss_cli.views import batch, terminal

            return terminal.render(
                batch.blocks([*map(Job.of, outcomes)], sys.maxsize), io.StringIO()
            )
        case "html" | "markdown":
            from rss_cli.views.report import page

            return page([*map(Job.of, outcomes)], format)
    raise UsageError(f"A batch has no format called '{format}'. Report on one of its artifacts.")
