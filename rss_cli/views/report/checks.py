"""What the report says about the rows and the residuals.

matplotlib is slow to import, so it loads only where a figure is drawn.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.method.results import LEVERAGE, OUTLIER, SHOCK, Result
from rss_cli.method.units import expected, multiplies, own_units
from rss_cli.prediction.fitted import finished
from rss_cli.prediction.row_keys import times
from rss_cli.stats.series.ar import timeline
from rss_cli.stats.series.durbin_watson import autocorrelations
from rss_cli.views import flagged, summary, tables
from rss_cli.views.report.document import Block, Facts, Figure, Figures, Paragraph, Table
from rss_cli.views.report.residual_tests import residual_tests
from rss_cli.views.text import number, p_value
from rss_cli.wording import in_words

WORST_SHOWN = 15
LAGS = 24
LEVEL = 0.01  # at which a residual test is said to find something
_MEANINGS = {
    OUTLIER: "An outlying response is a reading that the model and its neighbours both contradict.",
    SHOCK: "A shock is a jump that later rows carry on.",
    LEVERAGE: "Far-out predictors are extreme values that the response does not bear out.",
}


def period(result: Result) -> str:
    """As in "2005-01-01 to 2013-12-31"; empty without a time column."""
    time = times(result)
    if time is None:
        return ""
    ends = tables.readable(flagged.describe(result, np.array([time.argmin(), time.argmax()])))
    return " to ".join(map(_moment, ends["time"].to_pylist()))


def joined(facts: Iterable[tuple[str, object]]) -> list[tuple[str, str]]:
    """The terminal's facts as plain text, with each unlabelled line joined to the one before."""
    pairs: list[tuple[str, str]] = []
    for label, fact in facts:
        if not label:
            label, start = pairs.pop()
            fact = f"{start}; {fact}"
        pairs.append((label, str(fact)))
    return pairs


def set_aside(result: Result, figures: bool) -> Iterator[Block]:
    if figures:
        yield Figures([_timeline(result)])
    yield Facts(joined(summary.row_facts(result)))
    rows = result.rows
    aside = np.flatnonzero(~rows.kept)
    if not len(aside):
        return
    by_residual = result.concentration and result.concentration.residual_cutoff
    badness = np.abs(rows.residual[aside]) if by_residual else rows.distance[aside]
    worst = aside[np.argsort(-badness, kind="stable")[:WORST_SHOWN]]
    worst = worst[np.lexsort((rows.group[worst], rows.tick[worst]))]
    if len(worst) < len(aside):
        yield Paragraph(f"The worst {len(worst)} of the {len(aside):,} set aside:")

    table, layout = tables.readable(flagged.describe(result, worst)), result.layout
    columns: list[tuple[str, str, str, Callable[[Any], str]]] = [
        ("time", "Date" if rows.clock is not None else in_words(layout.time.columns), "d", _moment),
        ("series", in_words(layout.group_columns), "l", str),
        ("row", "Row", "r", str),
        ("reason", "Reason", "l", str),
        ("observed", "Observed", "r", number),
        ("fitted", "Fitted", "r", number),
        ("residual", "Residual", "r", lambda value: number(value, 3)),
        ("distance", "Distance", "r", lambda value: number(value, 3)),
    ]
    columns = [column for column in columns if table[column[0]].null_count < len(worst)]
    _, headers, align, _ = zip(*columns, strict=True)
    cells = [[show(row[name]) for name, _, _, show in columns] for row in table.to_pylist()]
    yield Table(headers, cells, "".join(align))
    legend = [
        "Row 1 is the first under the header. The residual is the surprise, given earlier rows, in "
        "robust standard deviations. The distance is from the bulk of the data.",
        *(meaning for verdict, meaning in _MEANINGS.items() if verdict in rows.verdict[worst]),
    ]
    yield Paragraph(" ".join(legend), aside=True)


def residuals(result: Result, figures: bool) -> Iterator[Block]:
    rows, selection = result.rows, finished(result)
    assert rows.fitted is not None
    residual = rows.residual
    judged = result.rectification is not None and bool(np.isfinite(residual).all())
    if not judged:
        residual = (rows.linked - rows.fitted) / selection.model.sigma
        residual = residual if rows.weight is None else residual * np.sqrt(rows.weight)
    if selection.exact_fit or not np.isfinite(residual).all():
        yield Paragraph("The fit is exact, so there are no residuals to check.")
        return
    time = None if result.layout.time.kind == "none" else timeline(rows.tick, rows.group)
    acf = {} if time is None else _autocorrelations(result, residual)
    if figures:
        yield Figures(list(_residual_figures(result, residual, rows.fitted, acf)))
    elif acf:
        lags = range(1, min(7, *map(len, acf.values())) + 1)
        cells = [
            (name, *(f"{values[lag - 1]:.2f}" for lag in lags)) for name, values in acf.items()
        ]
        headers = ("Autocorrelation", *(f"Lag {lag}" for lag in lags))
        yield Table(headers, cells, "l" + "r" * len(lags))

    kept = rows.kept
    when = None if time is None else time[kept]
    found = residual_tests(residual[kept], rows.fitted[kept], when, len(result.ar))
    if tests := [test for test in found if _bell_shaped(result) or test.name != "Jarque-Bera"]:
        cells = [
            (
                t.name,
                t.finding,
                number(t.statistic, 3),
                p_value(t.p_value),
                "yes" if t.p_value < LEVEL else "no",
            )
            for t in tests
        ]
        yield Table(("Test", "Looks for", "Statistic", "p-value", "Found"), cells, "llrrr")
        origin = "the robust fit that judged the rows" if judged else "the model"
        yield Paragraph(
            f"On the kept rows' residuals from {origin}, at the {LEVEL:.0%} level. With thousands "
            "of rows these tests find departures too small to matter; the "
            f"standard errors are {selection.model.errors}.",
            aside=True,
        )


def _bell_shaped(result: Result) -> bool:
    """Errors of counts, of yes and no, or beside an idle value are not meant to look normal."""
    return result.family.robust and not result.family.linearised


def time_axis(result: Result) -> tuple[str, Any]:
    """A label, and each row's place along a plot."""
    time = times(result)
    if result.rows.clock is not None:
        return "", time.astype("datetime64[us]")
    return ("Row", result.rows.source_row) if time is None else ("Time", time)


def _autocorrelations(result: Result, residual: Floats) -> dict[str, tuple[float, ...]]:
    rectified = result.rectification
    if rectified is None:
        time = timeline(result.rows.tick, result.rows.group)
        lags = min(LAGS, max(len(time) // 4, 1))
        return {"Residuals": tuple(autocorrelations(residual - residual.mean(), time, lags))}
    tests = {"Before": rectified.before, "After": rectified.after}
    return {name: test.acf for name, test in tests.items() if test and test.acf}


def _timeline(result: Result) -> Figure:
    from rss_cli.views.report import figures

    rows, layout = result.rows, result.layout
    label, time = time_axis(result)
    ordered = layout.time.kind != "none"
    # A short gap is drawn across: at this width it would only make the line look dotted.
    steps = np.diff(rows.tick, prepend=rows.tick[0])
    linked = (np.diff(rows.group, prepend=-1) == 0) & (steps <= 1 + np.ptp(rows.tick) / 400)
    drawn = (label, time, own_units(layout.response, rows.response), rows.kept, linked & ordered)
    series = len(layout.group_labels)
    captions = [
        f"All {series:,} series are drawn together." if series > 1 else "",
        "" if rows.kept.all() else "Orange rows were left out of the selection and the model.",
    ]
    return Figure(
        f"{result.target} {'by row' if label == 'Row' else 'over time'}",
        " ".join(filter(None, captions)),
        figures.timeline(*drawn, figures.NARROW),
        figures.timeline(*drawn, figures.WIDE),
    )


def _residual_figures(
    result: Result, residual: Floats, fitted: Floats, acf: dict[str, tuple[float, ...]]
) -> Iterator[Figure]:
    from rss_cli.views.report import figures

    rows, rectified, cut = result.rows, result.rectification, result.concentration
    if acf:
        caption = "Bars within the band are noise."
        if rectified and rectified.before and rectified.after:
            caption += (
                f" Robust Durbin-Watson: {rectified.before.dw_robust:.2f} before and "
                f"{rectified.after.dw_robust:.2f} after rectifying, where 2 means none."
            )
        svg = figures.autocorrelation(acf, 1.96 / np.sqrt(len(residual)))
        yield Figure("Autocorrelation", caption, svg)

    limit = cut.residual_cutoff if cut else None
    if cut and np.isfinite(rows.distance).all():
        cuts = (cut.distance_cutoff, limit)
        svg = figures.outlier_map("Robust distance", rows.distance, residual, rows.kept, cuts)
        caption = "Unusual rows lie to the right, badly fitted ones high or low."
        yield Figure(
            "Robust distance against residual", f"{caption} Dashes mark the cut-offs.", svg
        )
    else:
        own = own_units(result.layout.response, expected(result, fitted))
        svg = figures.outlier_map("Fitted value", own, residual, rows.kept, (None, limit))
        caption = "This analysis took no robust distances."
        yield Figure("Fitted value against residual", caption, svg)

    if not _bell_shaped(result):
        return
    caption = f"The end bars hold everything beyond {figures.REACH}."
    caption += " Residuals are on the log scale." * multiplies(result)
    yield Figure("Histogram", caption, figures.histogram(residual, rows.kept))
    caption = "Normal residuals follow the line."
    yield Figure("Normal Q-Q plot", caption, figures.quantiles(residual, rows.kept))


def _moment(time: object) -> str:
    return f"{time:.12g}" if isinstance(time, float) else str(time).removesuffix(":00")
