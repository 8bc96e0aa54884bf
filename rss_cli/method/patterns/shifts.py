"""Where a series moves to a new level for good."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.design import Design
from rss_cli.stats.linear import gram
from rss_cli.stats.robust.location import mad
from rss_cli.stats.series.ar import whitener
from rss_cli.stats.series.ar_fit import corrected, fit_ar
from rss_cli.stats.series.level_shift import step_scores

MOST_SHIFTS = 12
LEAST_ROWS = 60
MARGIN, MOST_MARGIN = 0.05, 60  # the share of the series, and the rows, that lie beyond a shift
# Standard scores that a shift needs. Slow errors make false ones of up to about 5. Where a
# predictor jumps too it needs less, since to miss it would make a driver of that predictor.
ALONE, WITH_JUMP = 6.0, 3.2
CANDIDATE = 4.0  # before the AR model is freed of the shifts, which it takes for long memory
CLIP = 3.0  # scales: a shock is one large residual, while a step also leaves a run of small ones
NEAR = 5  # rows between a shift and a change in a predictor that goes with it
JUMP = 2.0  # times its spread on either side


def found(design: Design, rows: Ints, series: Floats, slow: Floats, order: int) -> list[int]:
    """The places in `rows` at which the series shifts. `slow` holds its level, trend and season.

    Candidates are gathered generously. Then each must stand with the others fitted, under an AR
    model that is estimated with them fitted.
    """
    if design.groups > 1 or len(rows) < LEAST_ROWS:
        return []
    fit = _Fit(design, rows, series, slow, order)
    jumps = fit.candidates()
    while jumps:
        margins = fit.margins(jumps)
        if min(margins.values()) >= 1:
            return sorted(margins)
        # The hopeless go at once, and the rest one at a time.
        bar = max(min(margins.values()), 0.5)
        jumps = {place: jumps[place] for place, margin in margins.items() if margin > bar}
    return []


class _Fit:
    def __init__(
        self, design: Design, rows: Ints, series: Floats, slow: Floats, order: int
    ) -> None:
        self.design, self.rows, self.series, self.slow, self.order = (
            design,
            rows,
            series,
            slow,
            order,
        )
        self.n, self.every = len(rows), np.ones(len(rows), dtype=bool)
        self.edge = min(int(MARGIN * self.n), MOST_MARGIN)
        self._filter([])

    def _filter(self, places: list[int]) -> None:
        """Estimate the AR model with these shifts fitted, and whiten the series by it."""
        z = np.column_stack([self.slow, *(np.arange(self.n) >= at for at in places), self.series])
        left = z[:, -1] - z[:, :-1] @ gram.solve(z[:, :-1].T @ z[:, :-1], z[:, -1] @ z[:, :-1])
        ar = fit_ar(left, self.design.time[self.rows], self.every, self.order, None, robust=False)
        self.ar = corrected(ar, self.n / (z.shape[1] - 1))
        data = self.design.dataset
        self.whitener = whitener(
            list(self.ar), data.tick[self.rows], data.group[self.rows], self.every
        )
        self.white = np.column_stack([self.slow, self.series])
        self.whitener.overwrite(self.white)

    def _step(self, place: int) -> Floats:
        return self.whitener.apply((np.arange(self.n) >= place).astype(float))

    def _scores(self, places: list[int]) -> tuple[Floats, Floats]:
        """Of a further step at each row: as it is, and with the residuals clipped."""
        fitted = np.column_stack([self.white[:, :-1], *map(self._step, places)])
        scores = step_scores(self.white[:, -1], fitted, self.ar, CLIP)
        scores[: self.edge] = scores[self.n - self.edge :] = 0
        return scores[:, 0], scores[:, 1]

    def candidates(self) -> dict[int, bool]:
        """Places, and whether a predictor jumps at each."""
        found: dict[int, bool] = {}
        while len(found) < MOST_SHIFTS:
            whole, clipped = self._scores(list(found))
            before = len(found)
            for place in found:
                whole[max(place - NEAR, 0) : place + NEAR + 1] = 0
            for _ in range(MOST_SHIFTS - len(found)):
                place = int(whole.argmax())
                if (score := whole[place]) < WITH_JUMP:
                    break
                whole[max(place - self.edge, 0) : place + self.edge + 1] = 0
                row = int(self.rows[place])
                if not _flag_changes_near(self.design, row):
                    jumps = _jumps_near(self.design, row)
                    if jumps or min(score, clipped[place] + 1) > CANDIDATE:
                        found[place] = jumps
            if len(found) == before:
                break
        return found

    def margins(self, jumps: dict[int, bool]) -> dict[int, float]:
        """Each shift's score over what it needs, once it is moved to where it fits best.

        `jumps` gains the new places.
        """
        places, found = list(jumps), {}
        self._filter(places)
        for index, place in enumerate(places):
            whole, clipped = self._scores(places[:index] + places[index + 1 :])
            reach = NEAR if jumps[place] else self.edge
            first = max(place - reach, 0)
            places[index] = best = first + int(whole[first : place + reach + 1].argmax())
            jumps[best] = jumps[place]
            found[best] = whole[best] / WITH_JUMP if jumps[best] else clipped[best] / ALONE
        return found


def _jumps_near(design: Design, row: int) -> bool:
    """Whether some predictor makes a sharp step here that lasts."""
    design, reach = design.straight, max(int(MARGIN * design.n), 4 * NEAR)
    near = design.x(design.terms, slice(max(row - NEAR, 0), row + NEAR))
    middle = min(row, NEAR)
    sharp = np.median(near[middle:], axis=0) - np.median(near[:middle], axis=0)
    terms = np.flatnonzero(np.abs(sharp) > 0.2)
    before = design.x(terms, slice(max(row - reach, 0), row))
    after = design.x(terms, slice(row, row + reach))
    levels = np.median(before, axis=0), np.median(after, axis=0)
    spread = mad(np.vstack([before - levels[0], after - levels[1]]))
    lasting = levels[1] - levels[0]
    return bool(
        np.any((np.abs(lasting) > JUMP * spread) & (sharp[terms] * lasting > lasting**2 / 2))
    )


def _flag_changes_near(design: Design, row: int) -> bool:
    """Does a candidate hold one value before this row and another after, and so explain a shift?"""
    x, near = design.straight.dataset.x, 2 * NEAR
    before, after = x[max(row - 3 * near, 0) : max(row - near, 1)], x[min(row + near, len(x) - 1) :]
    steady = (np.ptp(before, axis=0) == 0) & (np.ptp(after[: 2 * near], axis=0) == 0)
    return bool(np.any(steady & (before[0] != after[0])))
