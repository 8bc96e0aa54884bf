"""What the report says about time: the trend, shifts and cycles, and how well the model fits."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.effects.training import Training
from rss_cli.method.patterns import basis
from rss_cli.method.results import Adjustment, Result
from rss_cli.method.units import expected, own_units, unbounded
from rss_cli.prediction.explain import Explanation
from rss_cli.read.cells.dates import DAY
from rss_cli.views import findings
from rss_cli.views.report.checks import time_axis
from rss_cli.views.report.document import Block, Facts, Figure, Figures, Paragraph

PERIODS = 150  # points along the smoothed series
_MONDAY = 4 * DAY  # 5 January 1970
_MONTHS = "Jan Mar May Jul Sep Nov".split()  # noqa: SIM905
_DAYS = "Mon Tue Wed Thu Fri Sat Sun".split()  # noqa: SIM905
_HOURS = [f"{hour:02}:00" for hour in range(0, 24, 6)]
# The kinds that are drawn together, over the period of the first; and the labels along it.
_CYCLES = {
    "Through the year": (("season",), _MONTHS),
    "Through the week": (("weekday", "week"), _DAYS),
    "Through the day": (("hour",), _HOURS),
    "Through the cycle": (("cycle",), ["0", "1/4", "1/2", "3/4"]),
}


def over_time(training: Training, parts: Explanation, figures: bool) -> Iterator[Block]:
    result = training.result
    if result.layout.time.kind == "none":
        return
    if facts := list(findings.pattern_facts(result)):
        yield Facts(facts)
    elif result.rectification:
        yield Paragraph("No trend, level shift or cycle stands out.")
    if figures:
        yield Figures([_normalised(result, parts), *_cycles(training)])


def _normalised(result: Result, parts: Explanation) -> Figure:
    from rss_cli.views.report import effect_figures as draw
    from rss_cli.views.report.figures import NARROW, WIDE

    (label, time), kept = time_axis(result), result.rows.kept
    tick = result.rows.tick - result.rows.tick.min()
    period = (tick // -(-(tick.max() + 1) // PERIODS))[kept]
    middles = _means(time[kept].astype(float), period)
    filled = ~np.isnan(middles)
    middles = np.interp(np.arange(len(middles)), np.flatnonzero(filled), middles[filled])
    lines = {"Observed": _means(parts.observed[kept], period)}
    if result.selected:
        lines["Normalised"] = _means(parts.normalised[kept], period)
    if any(not each.periodic for each in result.adjustments):
        # Where effects do not add up, the baseline is not quite the normalised series' mean.
        trend = (parts.baseline + parts.trend)[kept]
        lines["Trend"] = _means(trend + np.nanmean(parts.normalised[kept] - trend), period)
    at = middles.astype(time.dtype) if time.dtype.kind == "M" else middles
    captions = [
        "Normalised is what would have been seen with the drivers at their usual values."
        * bool(result.selected),
        "Each point is the mean of a short period." * bool(len(middles) < kept.sum()),
        "The trend includes the level shifts." * any(p.kind == "shift" for p in result.patterns),
    ]
    return Figure(
        f"{result.target}{', with the drivers taken out' * bool(result.selected)}",
        " ".join(filter(None, captions)),
        draw.course(label, at, lines, NARROW),
        draw.course(label, at, lines, WIDE),
    )


def _means(values: Floats, period: Ints) -> Floats:
    """NaN for a period without rows."""
    counts = np.bincount(period)
    return np.bincount(period, values) / np.where(counts, counts, np.nan)


def _cycles(training: Training) -> Iterator[Figure]:
    from rss_cli.views.report import effect_figures as draw

    result, every = training.result, training.result.adjustments
    clear = {each.kind for each in result.patterns if each.p_value < findings.CLEAR}
    for title, (kinds, labels) in _CYCLES.items():
        numbers = [n for n, each in enumerate(every) if each.kind in kinds]
        if kinds == ("cycle",):
            periods = {each.period for each in result.patterns}
            numbers = [n for n in numbers if every[n].period in periods][:1]
        if not clear & set(kinds):
            continue
        phase, time = _one_turn(result, every[numbers[0]])
        columns = np.zeros((len(time), len(training.estimates)))
        for number in numbers:
            own = training.pattern_columns(number, training.sample[:1])[1]
            columns[:, own] = basis.columns([every[number]], time, time)
        columns -= columns.mean(axis=0)
        margin = training.critical * np.linalg.norm(columns @ training.root, axis=1)
        ends = columns @ training.estimates + margin * np.array([[0], [-1], [1]])
        middle = np.median(training.fitted[training.sample], keepdims=True)
        change, low, high = unbounded(result, middle + ends) - unbounded(result, middle)
        caption = "On weekdays." * (
            "hour" in kinds and any(a.kind == "weekend hours" for a in every)
        )
        label = f"{findings.response_name(result)}, against its average"
        yield Figure(title, caption, draw.cycle(phase, change, low, high, labels), y_label=label)


def _one_turn(result: Result, cycle: Adjustment) -> tuple[Floats, Ints]:
    """Times at which the record has readings, over one period; and their shares of it."""
    rows = result.rows
    time = rows.clock if cycle.on_clock and rows.clock is not None else rows.tick
    start = _MONDAY if cycle.kind in ("week", "weekday") else 0
    if cycle.kind == "season" and not cycle.on_clock and rows.clock is not None:
        months = rows.clock.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)
        phase = months % 12 / 12
    else:
        phase = (time - start) % cycle.period / cycle.period
    _, first = np.unique((phase * 168).astype(int), return_index=True)
    return phase[first], time[first]


def fit(training: Training, figures: bool) -> Iterator[Block]:
    result, kept = training.result, training.result.rows.kept
    response = result.layout.response
    observed = own_units(response, result.rows.response[kept])
    fitted = own_units(response, expected(result, training.fitted[kept]))
    if not np.ptp(fitted) or not np.isfinite(fitted).all():
        return
    unit = np.abs(observed).max()  # squares of huge values would overflow
    share = max(1 - np.mean(np.square((observed - fitted) / unit)) / np.var(observed / unit), 0)
    yield Paragraph(
        f"The model as a whole accounts for {share:.0%} of the variation in {result.target}, on "
        "the rows that were used."
    )
    if not figures:
        return
    from rss_cli.views.report import effect_figures as draw

    caption = "A perfect model would put every dot on the line."
    if result.family.name == "binary":
        tenth = np.argsort(np.argsort(fitted, kind="stable")) * 10 // len(fitted)
        observed, fitted = _means(observed, tenth), _means(fitted, tenth)
        caption = f"Each dot is a tenth of the rows. {caption}"
    svg = draw.agreement(fitted, observed)
    yield Figures([Figure("Observed against fitted", caption, svg)])
