"""What the analyst should know about the candidates: dependent columns, and lags worth trying."""

from __future__ import annotations

import shlex

import numpy as np
from scipy import special

from rss_cli.arrays import Floats, Ints
from rss_cli.method.design import Design
from rss_cli.method.select.clean import Clean
from rss_cli.read.names import listing
from rss_cli.stats.linear import gram
from rss_cli.stats.rows import stretches

MOST_TERMS = 300  # checked for dependence
MOST_LISTED = 3
LAGS = (1, 2, 3)
LAG_LEVEL = 0.01  # for all the columns and lags together


def dependence(design: Design, clean: Clean) -> list[str]:
    """Notes on the terms that levels, adjustments or earlier terms determine."""
    x = clean.z[:, :-1]
    names = [term for variable in design.dataset.layout.variables for term in variable.terms]
    empty = np.einsum("ij,ij->j", x, x) == 0
    live = np.bincount(design.dataset.owner, ~empty)
    notes = []
    if lost := [design.dataset.layout.variables[index].name for index in np.flatnonzero(live == 0)]:
        notes.append(
            f"No effect can be estimated for {listing(lost)}: on the clean rows nothing is left "
            "once the levels, trend and cycles are taken out."
        )
    if design.width > min(clean.dof - 1, MOST_TERMS):
        return notes
    products = x.T @ x
    free = gram.independent(products)
    dependent = np.flatnonzero(~free & ~empty)
    for term in dependent[:MOST_LISTED]:
        earlier = np.flatnonzero(free[:term])
        slopes = gram.solve(products[np.ix_(earlier, earlier)], products[earlier, term])
        parts = earlier[
            np.square(slopes) * products[earlier, earlier] > 1e-8 * products[term, term]
        ]
        notes.append(
            f"{listing([names[term]])} is exactly dependent on {listing([names[j] for j in parts])}"
            ". A model takes the fewest of them that it needs, and of equals the earlier."
        )
    if len(dependent) > MOST_LISTED:
        others = listing([names[term] for term in dependent[MOST_LISTED:]])
        notes.append(f"Also exactly dependent on earlier columns: {others}.")
    return notes


def lags(design: Design, clean: Clean, kept: Ints, residuals: Floats) -> list[str]:
    """A note on the columns whose earlier values predict the residuals, by robust score tests."""
    layout = design.dataset.layout
    rows = np.arange(len(kept))[stretches(len(kept), 50_000)]
    time, errors = design.time[kept[rows]], residuals[rows]
    later = np.zeros((len(LAGS), len(rows)))
    for index, lag in enumerate(LAGS):
        ahead = np.minimum(np.searchsorted(time, time + lag), len(rows) - 1)
        later[index] = errors[ahead] * (time[ahead] == time + lag)
    x = clean.z[rows, :-1]
    scores = np.abs(later @ x) / np.sqrt(np.square(later) @ np.square(x) + 1e-300)
    bar = -special.ndtri(LAG_LEVEL / 2 / max(scores.size, 1))
    offered = {(variable.source, variable.lag) for variable in layout.variables}
    words: dict[str, str] = {}
    passing = np.flatnonzero(scores > bar)
    for place in passing[np.argsort(-scores.ravel()[passing], kind="stable")]:
        index, term = divmod(int(place), design.width)
        variable = layout.variables[design.dataset.owner[term]]
        lag = variable.lag + LAGS[index]
        if variable.kind == "numeric" and (variable.source, lag) not in offered:
            words.setdefault(variable.source, f"--lags {shlex.quote(f'{variable.source}:{lag}')}")
    if not words:
        return []
    names = list(words)[:MOST_LISTED]
    options = " ".join(words[name] for name in names)
    return [f"Earlier values of {listing(names)} predict what the model misses. Try {options}"]
