"""Durbin-Watson tests for people."""

from __future__ import annotations

from collections.abc import Iterator

from rss_cli.method.results import Autocorrelation, Diagnosis
from rss_cli.views import summary, terminal
from rss_cli.views.terminal import FAINT, GOOD, WARN, Bar, Block, text
from rss_cli.views.text import p_value


def blocks(diagnosis: Diagnosis) -> Iterator[Block]:
    result, before, after = diagnosis.result, diagnosis.before, diagnosis.after
    stages = {"Before": before, "After": after} if after else {"": before}
    verdict = text(diagnosis.verdict, f"bold {WARN if diagnosis.autocorrelated else GOOD}")
    yield terminal.headline(result.layout)
    yield terminal.facts([*summary.time_facts(result), *summary.row_facts(result)])
    yield from ("", terminal.facts([("Verdict", verdict)]), "")

    rows = [
        (f"{when}, {kind}" if when else kind, f"{dw:.3f}", p_value(p))
        for when, tests in stages.items()
        for kind, dw, p in (
            ("least squares", tests.dw, tests.p_value),
            ("robust", tests.dw_robust, tests.p_value_robust),
        )
    ]
    yield terminal.table(("Residuals", "Durbin-Watson", "p-value"), rows, "lrr")
    how = "exact" if before.exact else "approximate"
    yield text(
        f"A statistic near 2 means no autocorrelation. The p-values are {how}, against positive "
        "autocorrelation. Outliers cannot mask it in the robust residuals.",
        FAINT,
    )

    headers = [header for when in stages for header in (when or "Autocorrelation", "")]
    lags = range(min(len(tests.acf) for tests in stages.values()))
    correlations = [
        (str(lag + 1), *(cell for tests in stages.values() for cell in _correlation(tests, lag)))
        for lag in lags
    ]
    yield from ("", terminal.table(("Lag", *headers), correlations, "r" + "rl" * len(stages)))
    yield text("Autocorrelations of the robust residuals; * is beyond two standard errors.", FAINT)


def _correlation(tests: Autocorrelation, lag: int) -> tuple[Block, Block]:
    value = tests.acf[lag]
    if value != value:  # NaN: no two rows are that far apart
        return "-", ""
    clear = value**2 * tests.pairs > 4
    return f"{'* ' if clear else ''}{value:z5.2f}", Bar(
        min(abs(value), 1), WARN if clear else FAINT
    )
