"""Far-out rows that are a second state of the system, such as daylight, and not errors.

Once found, a state's rows are measured from their own centre and by their own spread, as the rows
of a series in a panel are. A faulty cell among them still stands out.
"""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.concentrate.leverage import TIED_FAR
from rss_cli.method.design import Design
from rss_cli.stats.linear import gram
from rss_cli.stats.robust.location import mad
from rss_cli.stats.robust.mm import fit_monotone
from rss_cli.stats.rows import stretches

LEAST_SHARE, LEAST_ROWS = 0.03, 5  # fewer rows are judged one by one, at little cost if wrongly
LARGE_SHARE = 0.2  # no one column is faulty this often, always to the same side
APART = 4.0  # robust deviations of the other rows
# With so many times as many rows from half as far out, there is no gap: the rows are a long tail.
# Measured by its wide spread, faulty cells would pass for ordinary ones.
TAIL = 1.5
CLEAR = 3.0  # standard errors
IGNORED = 0.35  # a response that moves by under this share of the expected effect did not follow
MOST_STATES = MOST_SPELLS = 3
MOST_ROWS = 20_000


def found(design: Design, terms: Ints, doubted: Bools, ar: float) -> Ints | None:
    """Each row's state, from 1, and 0 for the rest. `ar` is the errors' first autocorrelation."""
    least = max(LEAST_SHARE * design.n, LEAST_ROWS)
    continuous = design.continuous(terms)
    if doubted.sum() < least or doubted.mean() > 0.75:
        return None
    rest = design.x(terms, np.flatnonzero(~doubted)[stretches(int((~doubted).sum()), MOST_ROWS)])
    centre, rows = np.median(rest, axis=0), np.flatnonzero(doubted)
    reach = np.where(continuous, APART * mad(rest - centre), TIED_FAR)
    distances = design.x(terms, rows) - centre
    sides = np.hstack([distances > reach, distances < -reach])
    state = np.zeros(design.n, dtype=np.int64)
    for number in range(1, MOST_STATES + 1):
        side = int(sides.sum(axis=0).argmax())
        members, column = sides[:, side].copy(), side % len(terms)
        if members.sum() < least:
            break
        outward = (design.x(terms[[column]])[:, 0] - centre[column]) * (1 if side == column else -1)
        if np.sum(outward > reach[column] / 2) > TAIL * np.sum(outward > reach[column]):
            sides[:, side] = False
            continue
        columns = int(np.sum(sides[members].mean(axis=0) > 0.5))
        cluster = np.zeros(design.n, dtype=bool)
        cluster[rows[members]] = True
        if _is_state(design, terms, cluster, ~doubted, ar, columns):
            state[cluster] = number
        sides[members] = False
    return state if state.any() else None


def _is_state(
    design: Design, terms: Ints, cluster: Bools, rest: Bools, ar: float, columns: int
) -> bool:
    """Unless the model of the other rows is clear about the cluster, and the cluster denies it."""
    if columns == 1 and cluster.mean() > LARGE_SHARE:
        return True
    rows = stretches(design.n, MOST_ROWS)
    z, cluster, rest = design.matrix(terms, rows=rows).z, cluster[rows], rest[rows]
    if not cluster.any():
        return False
    spells = np.count_nonzero(np.diff(cluster.astype(int), prepend=0) == 1)
    # Slopes come from filtered pairs of neighbours, or the noise of slow errors would hide them.
    pairs = rest[1:] & rest[:-1]
    filtered = (z[1:] - ar * z[:-1])[pairs] if ar and pairs.mean() > 0.2 else z[rest]
    fit = fit_monotone(filtered, np.ones(len(filtered), dtype=bool))
    slopes, x = fit.coefficients[1:], filtered[:, 1:-1] - filtered[:, 1:-1].mean(axis=0)
    move = np.median(z[cluster], axis=0) - np.median(z[rest], axis=0)
    expected = move[1:-1] @ slopes
    error = fit.scale * np.sqrt(abs(gram.solve(x.T @ x, move[1:-1]) @ move[1:-1]))
    if abs(expected) > CLEAR * error and abs(move[-1]) < IGNORED * abs(expected):
        # A lasting offset, as from a new sensor, is a level shift and spoils nothing.
        return design.ordered and int(spells) <= MOST_SPELLS and _varies_alike(z[cluster], slopes)
    # A row that is far out in most columns at once needs evidence in its favour.
    return columns <= max(len(terms) // 2, 2) or _varies_alike(z[cluster], slopes)


def _varies_alike(z: Floats, slopes: Floats) -> bool:
    """Whether the response clearly follows these slopes among the rows themselves."""
    predicted, response = z[:, 1:-1] @ slopes, z[:, -1]
    agree = np.sign(predicted - np.median(predicted)) * np.sign(response - np.median(response))
    return bool(agree.sum() > CLEAR * np.sqrt(len(z)))
