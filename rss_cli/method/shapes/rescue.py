"""The parts of effects that show only in daily means."""

from __future__ import annotations

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.days import SHARE, Days
from rss_cli.method.design import Design
from rss_cli.method.shapes import curves
from rss_cli.method.shapes.columns import Straight, TrialBuilder
from rss_cli.method.shapes.forms import STRAIGHT, Part, Shape
from rss_cli.method.shapes.menu import MOST_TERMS, Menu, Option, follows_calendar, shape_of
from rss_cli.stats.search.bundles import best_bundles

MOST_VARIABLES = 20  # each costs a pass over all the rows for every memory
MOST_OPTIONS = 2


def rescued(
    design: Design,
    menu: Menu,
    days: Days,
    terms: Ints,
    adjustments: Floats,
    sound: Bools,
    level: float,
) -> list[Shape]:
    """The shapes of the variables that need more parts than they have. Empty if none does."""
    straight, owner = design.straight, design.dataset.owner[terms]
    rows, variables = Straight.of(straight.dataset), straight.dataset.layout.variables
    held_shapes = {design.index[shape.name]: shape for shape in design.shapes}
    free = [v for v in np.unique(owner).tolist() if len(variables[v].terms) <= MOST_TERMS][
        :MOST_VARIABLES
    ]
    if not free:
        return []
    builder = TrialBuilder(rows, max([0, *(each.reach for each in menu.smooth)]), np.float32)
    columns = [days.means(design.x(terms))]
    places = {}
    offered, profiles, count = [], {}, len(terms)
    for v in free:
        name = variables[v].name
        x, own = rows.x[:, rows.columns(name)], straight.terms[rows.columns(name)]
        profiles[v] = curves.profile(x, design.time, sound, bool(straight.continuous(own).all()))
        profiles[v] = held_shapes[v].profile if v in held_shapes else profiles[v]
        remembers = menu.max_lag and not follows_calendar(design, x)
        options = menu.slow_options(profiles[v], bool(remembers))
        offered += [(v, option) for option in options]
        parts: list[Part] = sorted({p for o in options for p in o.parts}, key=Part.order)
        for part, block in zip(parts, builder.blocks(name, profiles[v], parts), strict=True):
            means = days.means(block.T)
            columns.append(means - means.mean(axis=0))
            places[v, part], count = count + np.arange(len(block)), count + len(block)
    if not offered:
        return []
    z = np.hstack([*columns, days.means(design.y[:, None])])
    z, dof = days.filtered(days.means(adjustments), z, len(terms))
    # What the variables have already stays in every model, at no price.
    held = [np.flatnonzero(owner == v) for v in np.unique(owner).tolist()]
    bundles = [np.concatenate([places[v, part] for part in o.parts]) for v, o in offered]
    shares = np.array([option.share for _, option in offered]) * SHARE
    prices = special.chdtri([len(bundle) for bundle in bundles], level * shares)
    owners = np.append([v for v, _ in offered], -1 - np.arange(len(held)))
    chosen = best_bundles(
        z, dof, bundles + held, np.append(prices, np.zeros(len(held))), owners, MOST_OPTIONS
    )
    shapes = []
    for v in free:
        if own_options := [offered[k][1] for k in chosen if owners[k] == v]:
            had = held_shapes.get(v)
            own_options.append(Option(had.parts, had.share) if had else Option((STRAIGHT,), 1.0))
            shapes.append(shape_of(variables[v].name, profiles[v], own_options))
    return shapes
