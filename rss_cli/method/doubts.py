"""The few things that put an answer in doubt. Clean data has none."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.method.design import Design
from rss_cli.method.results import Doubt, Result, Selection
from rss_cli.read.names import listing
from rss_cli.stats.linear.least_squares import least_squares
from rss_cli.stats.linear.levels import remove_levels
from rss_cli.stats.linear.wald import cautious_p_values
from rss_cli.stats.rows import scattered
from rss_cli.stats.series.ar import MAX_ROOT

MANY = 0.1  # of the rows
# With the rows sorted by the response, noise makes a column step backwards now and then,
# even if its effect is strong. A function of the response does not.
FEW_REVERSALS, LEAST_VALUES = 0.005, 10
CONTRADICTION = 0.01  # the p-value at which an ordinary fit is clear about the other sign
SAMPLE_ROWS = 20_000


def doubts(design: Design, result: Result) -> Iterator[Doubt]:
    if lost := design.dataset.lost:
        yield Doubt(
            "lost_candidate",
            f"{listing(lost)} could not be considered: too many values are missing, or the same. "
            "Check the source, or leave it out with --exclude.",
        )
    if (found := result.concentration) and found.outlier_share > MANY:
        yield Doubt(
            "many_set_aside",
            f"{found.outlier_share:.0%} of the rows were set aside, so the answer describes only "
            "the rest. See which with `rss report --flagged`.",
        )
    wanders = (
        bool(result.ar) and np.abs(np.roots([1, *-np.array(result.ar)])).max() > MAX_ROOT - 1e-6
    )
    if wanders:
        yield Doubt(
            "ar_at_limit",
            "The errors wander like a random walk, so the level and distant predictions are "
            "unreliable. Consider differences, with --diff or --growth.",
        )
    if result.selection:
        yield from _restatements(design.straight, result)
        if result.recipe.cleans and not wanders and not result.selection.exact_fit:
            yield from _contradictions(design, result, result.selection)


def _restatements(design: Design, result: Result) -> Iterator[Doubt]:
    data, rows = design.dataset, np.arange(design.n)[scattered(design.n, SAMPLE_ROWS)]
    rows = rows[np.argsort(data.y[rows], kind="stable")]
    for name in result.selected:
        for term in np.flatnonzero(data.owner == design.index[name])[:1]:
            steps = np.diff(data.x[rows, term])[np.diff(data.y[rows]) > 0]
            up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
            if up + down >= LEAST_VALUES and min(up, down) < FEW_REVERSALS * (up + down):
                yield Doubt(
                    "restates_response",
                    f"'{name}' looks like a function of '{result.target}', not a cause of it, and "
                    "can hide the real drivers. Leave it out with --exclude.",
                )


def _contradictions(design: Design, result: Result, selection: Selection) -> Iterator[Doubt]:
    """Refit the size of each selected effect by least squares, on all the rows and unfiltered."""
    data, fitted = design.dataset, result.rows.fitted
    if not result.selected or fitted is None:
        return
    rows = np.arange(design.n)[scattered(design.n, SAMPLE_ROWS)]
    estimates = iter(each.estimate for each in selection.model.coefficients)
    effects: list[Floats] = []
    for name in result.selected:
        terms = np.flatnonzero(data.owner == design.index[name])
        effects.append(data.x[np.ix_(rows, terms)] @ [next(estimates) for _ in terms])
    # The trend and cycles stay as they were fitted.
    z = np.column_stack([*effects, design.response[rows] - fitted[rows] + sum(effects)])
    root = np.ones(len(rows)) if design.root_weights is None else design.root_weights[rows]
    z *= root[:, None] / design.y_spread
    remove_levels(z, root, data.group[rows])
    x, y = z[:, :-1], z[:, -1]
    if (opposed := np.flatnonzero(least_squares(x, y).coefficients < 0)).size:
        owner, dof = np.arange(len(effects)), len(rows) - design.groups
        p_values = cautious_p_values(x, y, owner, dof, design.clusters(rows))
        if names := [result.selected[k] for k in opposed.tolist() if p_values[k] < CONTRADICTION]:
            yield Doubt(
                "sign_contradicted",
                f"An ordinary fit of all the rows gives {listing(names)} the opposite sign. The "
                "rows set aside, or slow changes, say something else than the rest.",
            )
