"""What the analyst should know about the candidates: the columns that others determine."""

from __future__ import annotations

import numpy as np

from rss_cli.method.design import Design
from rss_cli.method.select.clean import Clean
from rss_cli.read.names import listing
from rss_cli.stats.linear import gram

MOST_TERMS = 300  # checked for dependence
MOST_LISTED = 3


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
