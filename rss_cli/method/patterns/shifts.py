"""Where a series moves to a new level for good."""

from __future__ import annotations

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.design import Design
from rss_cli.stats.linear import gram
from rss_cli.stats.robust.location import mad
from rss_cli.stats.rows import scattered
from rss_cli.stats.series.ar import whitener
from rss_cli.stats.series.ar_fit import corrected, fit_ar
from rss_cli.stats.series.level_shift import step_scores

MOST_SHIFTS = 12
ROUNDS = 3  # of gathering, since a shift can hide behind larger ones
LEAST_ROWS = 60
MARGIN, MOST_MARGIN = 0.05, 60  # the share of the series, and the rows, that lie beyond a shift
# Standard scores that a shift needs. Slow errors make false ones of up to about 5. Where a
# predictor jumps too it needs less, since to miss it would make a driver of that predictor.
ALONE, WITH_JUMP = 5.5, 3.2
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
        scores = fit.strengths(list(jumps))
        margins = scores / np.where(list(jumps.values()), WITH_JUMP, ALONE)
        if margins.min() >= 1:
            break
        # The hopeless go at once, and the rest one at a time.
        bar = max(margins.min(), 0.5)
        jumps = {place: jumps[place] for place, m in zip(jumps, margins, strict=True) if m > bar}
    return fit.placed(list(jumps))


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
        for _ in range(ROUNDS):
            whole = self._scores(list(found))[0]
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
                    if jumps or score > CANDIDATE:
                        found[place] = jumps
            if len(found) in (before, MOST_SHIFTS):
                break
        return found

    def strengths(self, places: list[int]) -> Floats:
        """The score of each of these shifts, given the others and with the residuals clipped."""
        self._filter(places)
        x, y = np.column_stack([*map(self._step, places), self.white[:, :-1]]), self.white[:, -1]
        inverse, count = np.linalg.inv(gram.steadied(x.T @ x)), len(places)
        slopes = inverse @ (y @ x)
        own = x @ (inverse[:, :count] / inverse.diagonal()[:count])  # what the others leave of each
        noise = y - x @ slopes
        scale = mad(noise) or np.inf
        without = np.clip((noise[:, None] + own * slopes[:count]) / scale, -CLIP, CLIP)
        scores = np.abs(np.einsum("ij,ij->j", without, own)) * np.sqrt(inverse.diagonal()[:count])
        # Where memory is longer than the AR model's, a step fits too well on any row.
        usual = self._scores(places)[1][self.edge : -self.edge]
        return scores / max(mad(usual[scattered(len(usual), 2000)]), 1)

    def placed(self, places: list[int]) -> list[int]:
        """Each moved to where it fits best, given the others."""
        for index, place in enumerate(places):
            whole = self._scores(places[:index] + places[index + 1 :])[0]
            first = max(place - self.edge, 0)
            places[index] = first + int(whole[first : place + self.edge + 1].argmax())
        return sorted(set(places))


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
