"""Whether a trend may be continued past the data."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.design import Design
from rss_cli.method.patterns import basis
from rss_cli.method.results import Adjustment
from rss_cli.stats.linear import gram
from rss_cli.stats.linear.levels import remove_levels
from rss_cli.stats.robust.location import mad
from rss_cli.stats.rows import scattered

ORIGINS = (0.5, 0.75)  # shares of the span that are taken as known, in turn
# The later slope must be within this factor of the earlier. At half of it, continuing the line and
# holding it still would have been equally wrong.
AGREEMENT = 2.0


def tested(
    design: Design, adjustments: tuple[Adjustment, ...], terms: Ints, estimates: Floats, kept: Bools
) -> tuple[Adjustment, ...]:
    """The same patterns, with what the trend may do past the data.

    It goes on if its start foretold its later course. Otherwise it holds still, if it has moved
    the level by more than the errors vary. If not, it is a slow swing of those errors, which will
    not stay where it happened to end.
    """
    trend = next((each for each in adjustments if each.kind == "trend"), None)
    if trend is None:
        return adjustments
    data, rows = design.dataset, np.flatnonzero(kept)
    rows = rows[scattered(len(rows), 5000)]
    others = [each for each in adjustments if each is not trend]
    columns = basis.columns(
        others, data.tick[rows], None if data.clock is None else data.clock[rows]
    )
    left = design.y[rows] - design.x(terms, rows) @ estimates
    time, ratios = (data.tick[rows] - trend.origin) / trend.period, []

    def fitted(*lines: Floats) -> tuple[Floats, Floats]:
        z = np.column_stack([*lines, columns, left])
        remove_levels(z, np.ones(len(z)), data.group[rows])
        slopes = gram.solve(z[:, :-1].T @ z[:, :-1], z[:, -1] @ z[:, :-1])
        return slopes, z[:, -1] - z[:, :-1] @ slopes

    for origin in ORIGINS:
        slopes = fitted(np.minimum(time, origin), np.maximum(time, origin))[0]
        ratios.append(float(slopes[1] / (slopes[0] or np.inf)))
    slopes, errors = fitted(time)
    moved = bool(abs(slopes[0]) > mad(errors))
    continues = all(1 / AGREEMENT < ratio < AGREEMENT for ratio in ratios)
    tried = replace(trend, continues=continues, reverts=not (continues or moved))
    return tuple(tried if each is trend else each for each in adjustments)
