"""Steps in one series with AR errors: where they might be, and how strong each is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.method.design import Design
from rss_cli.method.patterns.jumps import NEAR, flag_changes, predictor_jumps
from rss_cli.stats.linear import gram
from rss_cli.stats.robust.location import mad
from rss_cli.stats.rows import scattered
from rss_cli.stats.series.ar import Whitener, whitener
from rss_cli.stats.series.ar_fit import corrected, fit_ar
from rss_cli.stats.series.level_shift import step_scores

MOST_SHIFTS = 12
ROUNDS = 5  # of gathering, since a shift can hide behind larger ones
MARGIN, MOST_MARGIN = 0.05, 60  # the share of the series, and the rows, that lie beyond a shift
HOURS_SPAN = 0.1  # of a record of hours, that a barely large shift must last: a storm is no level
# The standard score that a shift needs where a predictor jumps too. It is low, since to miss that
# shift would make a driver of the predictor.
WITH_JUMP = 3.2
# An instrument often comes back from an outage reading differently. So many of the longest gaps, of
# over so many steps, are tried for a large shift. With no search to pay for, 3.2 is a 0.5% test.
OUTAGES, OUTAGE_STEPS, AT_OUTAGE = 3, 10, 3.2
BENDS_LEVEL = 0.01  # bends that are not even so significant beside the steps are no rival
CANDIDATE = 4.0  # before the AR model is freed of the shifts, which it takes for long memory
CLIP = 3.0  # scales: a shock is one large residual, while a step also leaves a run of small ones
USUAL = 1.4  # the scores of all rows have a spread of 1, but of this by chance: they move together
# Standard deviations of the unfiltered errors between two levels. No passing shock parts them so
# far, and weather seldom does.
LARGE = 2.2
LASTING = 2.0  # a score that needs no search: the first row has fixed the place
MOST_ORDER, ROWS_PER_LAG = 6, 30  # of the AR model in tests of patterns


def order_for(rows: int) -> int:
    return int(np.clip(rows // ROWS_PER_LAG, 2, MOST_ORDER))


@dataclass(frozen=True)
class Series:
    """Some rows of one series, or means of them."""

    values: Floats
    rows: Ints  # of the design
    time: Ints
    lean: Floats  # the level, the trend's line and the first harmonic of each slow cycle
    bends: Floats  # the rest of the slow patterns
    hours: bool = False  # whether the steps are shorter than a day
    steps: tuple[int, ...] = ()  # the rows of the shifts that are in `lean`

    def with_steps(self, rows: Sequence[int]) -> Series:
        lean = np.column_stack([self.lean, *(self.rows >= at for at in rows)])
        return replace(self, lean=lean, steps=(*self.steps, *rows))


class StepFit:
    def __init__(self, design: Design, series: Series) -> None:
        self.design, self.series, self.rows = design, series, series.rows
        self.n, self.every = len(self.rows), np.ones(len(self.rows), dtype=bool)
        self.edge = min(int(MARGIN * self.n), MOST_MARGIN)
        self.gaps = np.diff(series.time, prepend=series.time[0] - 1)  # steps since the row before
        self.outages = [] if series.hours else self._outages()
        self._filter([])

    def _outages(self) -> list[int]:
        """The first rows after the longest gaps."""
        steps = self.gaps * self._free([])
        places = np.flatnonzero(steps > OUTAGE_STEPS)
        return places[np.argsort(-steps[places], kind="stable")[:OUTAGES]].tolist()

    def _unfiltered(self, places: list[int]) -> tuple[Floats, Floats]:
        """The errors about these shifts, and the shifts' sizes in deviations of those errors."""
        x, values = self.series.with_steps(self.rows[places].tolist()).lean, self.series.values
        slopes = gram.solve(x.T @ x, values @ x)
        left = values - x @ slopes
        return left, slopes[self.series.lean.shape[1] :] / (left.std() or np.inf)

    def _filter(self, places: list[int]) -> None:
        """Estimate the AR model with these shifts fitted, and whiten the series by it."""
        series = self.series
        left, self.sizes = self._unfiltered(places)
        ar = fit_ar(left, series.time, self.every, order_for(self.n), None, robust=False)
        ar = corrected(ar, self.n / (series.lean.shape[1] + len(places)))
        self.whitener = self._whitener(list(ar))
        self.white = np.column_stack([series.lean, series.values])
        self.whitener.overwrite(self.white)

    def _whitener(self, ar: list[float]) -> Whitener:
        return whitener(ar, self.series.time, np.zeros_like(self.rows), self.every)

    def standing(self, jumps: dict[int, bool], needed: float, wary: bool) -> dict[int, bool]:
        while jumps:
            margins = self._margins(jumps, needed, wary)
            if margins.min() >= 1:
                break
            # The weaker half of the hopeless go at once, and the rest one at a time.
            bar = max(margins.min(), min(np.median(margins) - 1e-9, 0.5))
            jumps = {
                place: jumps[place] for place, m in zip(jumps, margins, strict=True) if m > bar
            }
        return jumps

    def _fitted(self, places: list[int]) -> Floats:
        """Whitened: a step at each of these places, and then the slow patterns."""
        steps = (self.whitener.apply((np.arange(self.n) >= at).astype(float)) for at in places)
        return np.column_stack([*steps, self.white[:, :-1]])

    def _scores(self, places: list[int]) -> tuple[Floats, Floats]:
        """Of a further step at each row: as it is, and with the residuals clipped."""
        scores = step_scores(self.white[:, -1], self._fitted(places), self.whitener, CLIP)
        return scores[:, 0] * self._free(places), scores[:, 1]

    def _free(self, places: list[int]) -> Bools:
        """The rows that are far enough from these shifts, from earlier ones and from the ends."""
        free = np.zeros(self.n, dtype=bool)
        free[self.edge : self.n - self.edge] = True
        for place in (*places, *np.searchsorted(self.rows, self.series.steps)):
            free[max(place - NEAR, 0) : place + NEAR + 1] = False
        return free

    def might_bend(self, places: list[int]) -> bool:
        """Whether bends could be the truth instead: a shift is small, or they fit what is left."""
        if not (width := self.series.bends.shape[1]):
            return False
        self._filter(places)
        if np.abs(self.sizes).min() < LARGE:
            return True
        bends = self.series.bends.copy()
        self.whitener.overwrite(bends)
        z = np.column_stack([self._fitted(places), bends, self.white[:, -1]])
        squares = np.square(gram.cholesky(z.T @ z)[:, -1])
        gain = squares[-1 - width : -1].sum() * (self.n - z.shape[1])
        return bool(gain > special.chdtri(width, BENDS_LEVEL) * squares[-1])

    def candidates(self) -> dict[int, bool]:
        """Places, and whether a predictor jumps at each."""
        found: dict[int, bool] = {}
        if (place := self._large_step()) and not flag_changes(self.design, self.rows[place]):
            found[place] = predictor_jumps(self.design, self.rows[place])
        for _ in range(ROUNDS):
            whole = self._scores(list(found))[0]
            before = len(found)
            for _ in range(MOST_SHIFTS - len(found)):
                place = int(whole.argmax())
                if (score := whole[place]) < WITH_JUMP:
                    break
                # The whole peak is one candidate, however broad it is.
                low = np.flatnonzero(whole < WITH_JUMP)
                after = np.searchsorted(low, place)
                whole[low[after - 1] : low[after]] = 0
                whole[max(place - self.edge, 0) : place + self.edge + 1] = 0
                if not flag_changes(self.design, self.rows[place]):
                    jumps = predictor_jumps(self.design, self.rows[place])
                    if jumps or score > CANDIDATE or not found:
                        found[place] = jumps
            if len(found) in (before, MOST_SHIFTS):
                break
        for place in self.outages:
            row, free = self.rows[place], self._free(list(found))[place]
            if free and self._is_large(place) and not flag_changes(self.design, row):
                found[place] = predictor_jumps(self.design, row)
        return found

    def _is_large(self, place: int) -> bool:
        return bool(abs(self._unfiltered([place])[1][0]) >= LARGE)

    def _large_step(self) -> int | None:
        """The best step before filtering, if it is large: an AR model can take up all of that."""
        scores = step_scores(self.series.values, self.series.lean, self._whitener([]), CLIP)[:, 0]
        place = int((scores * self._free([])).argmax())
        if not self._is_large(place):
            return None
        self._filter([place])
        return self.placed([place], self.edge)[0]

    def _margins(self, jumps: dict[int, bool], needed: float, wary: bool) -> Floats:
        """How far each shift passes, given the others: by its score, or by being large."""
        places, jumped = list(jumps), np.array(list(jumps.values()))
        self._filter(places)
        x, y, count = self._fitted(places), self.white[:, -1], len(places)
        inverse = np.linalg.inv(gram.steadied(x.T @ x))
        slopes, errors = inverse @ (y @ x), np.sqrt(inverse.diagonal()[:count])
        own = x @ (inverse[:, :count] / errors**2)  # what the others leave of each
        noise, slopes = y - x @ slopes, slopes[:count]
        without = np.clip((noise[:, None] + own * slopes) / (mad(noise) or np.inf), -CLIP, CLIP)
        scores = np.abs(np.vecdot(without.T, own.T)) * errors
        # A large shift is spared the clipping, if later rows bear it out: a huge shock dies away.
        whole = np.abs(slopes) / errors / (noise.std() or np.inf)
        own[places, range(count)] = 0
        later = np.sign(slopes) * np.vecdot(without.T, own.T) / np.linalg.norm(own, axis=0)
        sizes = np.sign(slopes) * self.sizes / LARGE
        whole /= np.where(np.isin(places, self.outages), AT_OUTAGE, needed)
        large = np.min([whole, later / LASTING, self._largeness(places, sizes)], axis=0)
        if self.series.hours:  # the weather jumps all the time
            scores = jumped * np.minimum(scores, WITH_JUMP * sizes)
        elif wary:  # where memory is longer than the AR model's, a step fits too well on any row
            usual = self._scores(places)[1][self.edge : -self.edge]
            scores /= max(mad(usual[scattered(len(usual), 2000)]) / USUAL, 1)
        return np.maximum(scores / np.where(jumped, WITH_JUMP, needed), large)

    def _largeness(self, places: list[int], sizes: Floats) -> Floats:
        """Over 1 where a shift is large enough, and its level lasts. Sizes are over `LARGE`."""
        # Enough steps against a trend can follow any swings, so each further one must be larger.
        sizes = sizes / len(places) ** (1 / 3)
        bounds = [0, self.n, *places, *np.searchsorted(self.rows, self.series.steps)]
        spans = np.array([min(abs(at - other) or self.n for other in bounds) for at in places])
        needed = HOURS_SPAN * self.n / np.maximum(sizes, 1) ** 2 if self.series.hours else self.edge
        return np.minimum(sizes, spans / needed)

    def placed(self, places: list[int], reach: int) -> list[int]:
        """Each moved to its likeliest row, given the others. A row stands for the gap before it."""
        for index, place in enumerate(places):
            whole = self._scores(places[:index] + places[index + 1 :])[0]
            odds, first = (whole**2 / 2 + np.log(self.gaps)) * (whole > 0), max(place - reach, 0)
            if (near := odds[first : place + reach + 1]).any():
                places[index] = first + int(near.argmax())
        return sorted(set(places))
