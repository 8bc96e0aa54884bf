"""Where a series moves to a new level for good."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from rss_cli.arrays import Floats, Ints
from rss_cli.method.days import Days
from rss_cli.method.design import Design
from rss_cli.read.cells.dates import DAY
from rss_cli.stats.linear import gram
from rss_cli.stats.robust.location import mad
from rss_cli.stats.rows import scattered
from rss_cli.stats.series.ar import whitener
from rss_cli.stats.series.ar_fit import corrected, fit_ar
from rss_cli.stats.series.level_shift import step_scores

MOST_SHIFTS = 12
ROUNDS = 5  # of gathering, since a shift can hide behind larger ones
LEAST_ROWS = 60
MARGIN, MOST_MARGIN = 0.05, 60  # the share of the series, and the rows, that lie beyond a shift
# Standard scores that a shift needs. Slow errors make false ones of up to about 5. Where a
# predictor jumps too it needs less, since to miss it would make a driver of that predictor.
ALONE, WITH_JUMP = 5.5, 3.2
BESIDE_BENDS = 4.0  # a cubic takes up most of a step, so less is asked beside one
CANDIDATE = 4.0  # before the AR model is freed of the shifts, which it takes for long memory
CLIP = 3.0  # scales: a shock is one large residual, while a step also leaves a run of small ones
USUAL = 1.4  # the scores of all rows have a spread of 1, but of this by chance: they move together
NEAR = 5  # rows between a shift and a change in a predictor that goes with it
JUMP = 2.0  # times its spread on either side


@dataclass(frozen=True)
class Series:
    """Some rows of one series, or their daily means."""

    values: Floats
    rows: Ints  # of the design
    time: Ints
    lean: Floats  # the level, the trend's line and the first harmonic of each slow cycle
    bends: Floats  # the rest of the slow patterns
    order: int  # of the AR model

    def with_steps(self, rows: Iterable[int]) -> Series:
        return replace(self, lean=np.column_stack([self.lean, *(self.rows >= at for at in rows)]))


def found(design: Design, series: Series) -> list[int]:
    """The rows at which the series shifts."""
    if design.groups > 1:
        return []
    usable = np.zeros(design.n, dtype=bool)
    usable[series.rows] = True
    if (days := Days.of(design, usable)) is None:
        return _shifts(design, series)

    # An hourly filter leaves little of a real step, and takes a week of haze for one. So the daily
    # means decide, and the rows then give the hour.
    def means(columns: Floats) -> Floats:
        laid = np.zeros((design.n, columns.shape[1]))
        laid[series.rows] = columns
        return days.means(laid)

    parts = means(series.lean), means(series.bends), series.order
    daily = Series(means(series.values[:, None])[:, 0], days.first, days.day, *parts)
    if not (places := np.searchsorted(series.rows, _shifts(design, daily)).tolist()):
        return []
    reach = round(2 * DAY / design.calendar.step)
    return series.rows[_Fit(design, series).placed(places, reach)].tolist()


def _shifts(design: Design, series: Series) -> list[int]:
    """Candidates are gathered generously. Then each must stand with the others fitted, under an AR
    model that is estimated with them fitted; and stand again beside a trend that bends.
    """
    if len(series.rows) < LEAST_ROWS:
        return []
    fit = _Fit(design, series)
    jumps = fit.candidates()
    jumps = fit.standing(jumps, ALONE, wary=True)
    if jumps and series.bends.shape[1]:
        bent = replace(series, lean=np.hstack([series.lean, series.bends]))
        jumps = _Fit(design, bent).standing(jumps, BESIDE_BENDS, wary=False)
    return series.rows[fit.placed(list(jumps), fit.edge)].tolist()


class _Fit:
    def __init__(self, design: Design, series: Series) -> None:
        self.design, self.series, self.rows = design, series, series.rows
        self.n, self.every = len(self.rows), np.ones(len(self.rows), dtype=bool)
        self.edge = min(int(MARGIN * self.n), MOST_MARGIN)
        self._filter([])

    def _filter(self, places: list[int]) -> None:
        """Estimate the AR model with these shifts fitted, and whiten the series by it."""
        series, time = self.series, self.series.time
        x = series.with_steps(self.rows[places]).lean
        left = series.values - x @ gram.solve(x.T @ x, series.values @ x)
        ar = fit_ar(left, time, self.every, series.order, None, robust=False)
        self.ar = corrected(ar, self.n / x.shape[1])
        self.whitener = whitener(list(self.ar), time, np.zeros_like(time), self.every)
        self.white = np.column_stack([series.lean, series.values])
        self.whitener.overwrite(self.white)

    def standing(self, jumps: dict[int, bool], needed: float, wary: bool) -> dict[int, bool]:
        while jumps:
            margins = self.strengths(list(jumps), wary) / np.where(
                list(jumps.values()), WITH_JUMP, needed
            )
            if margins.min() >= 1:
                break
            # The weaker half of the hopeless go at once, and the rest one at a time.
            bar = max(margins.min(), min(np.median(margins) - 1e-9, 0.5))
            jumps = {
                place: jumps[place] for place, m in zip(jumps, margins, strict=True) if m > bar
            }
        return jumps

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
                # The whole peak is one candidate, however broad it is.
                low = np.flatnonzero(whole < WITH_JUMP)
                after = np.searchsorted(low, place)
                whole[low[after - 1] : low[after]] = 0
                whole[max(place - self.edge, 0) : place + self.edge + 1] = 0
                row = int(self.rows[place])
                if not _flag_changes_near(self.design, row):
                    jumps = _jumps_near(self.design, row)
                    if jumps or score > CANDIDATE or not found:
                        found[place] = jumps
            if len(found) in (before, MOST_SHIFTS):
                break
        return found

    def strengths(self, places: list[int], wary: bool) -> Floats:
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
        if not wary:
            return scores
        # Where memory is longer than the AR model's, a step fits too well on any row.
        usual = self._scores(places)[1][self.edge : -self.edge]
        return scores / max(mad(usual[scattered(len(usual), 2000)]) / USUAL, 1)

    def placed(self, places: list[int], reach: int) -> list[int]:
        """Each moved to where it fits best, given the others."""
        for index, place in enumerate(places):
            whole = self._scores(places[:index] + places[index + 1 :])[0]
            first = max(place - reach, 0)
            places[index] = first + int(whole[first : place + reach + 1].argmax())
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
