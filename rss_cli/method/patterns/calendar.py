"""What the dates of a series can show: the cycles that it repeats, and each row's place in them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rss_cli.arrays import Ints
from rss_cli.method.results import Adjustment
from rss_cli.prepare.dataset import Dataset
from rss_cli.read.cells.dates import DAY, weekday

WEEK, YEAR = 7 * DAY, 365.2425 * DAY
SATURDAY = 5
LEAST_REPEATS = 5  # of a place in the calendar, before anything is taken to be usual there


class Calendar:
    def __init__(self, dataset: Dataset) -> None:
        self.tick, self.clock = dataset.tick, dataset.clock
        seconds = dataset.layout.time.step_seconds
        dated = self.clock is not None and seconds
        # In microseconds. Without dates no cycle fits between the two.
        self.step = (seconds or 0) * 1e6 if dated else np.inf
        self.span = float(np.ptp(self.clock)) + self.step if dated and self.clock is not None else 0
        self.monthly = self.step > 27 * DAY  # months differ in length, so they go by ticks

    def cycles(self) -> list[Adjustment]:
        """Those that the dates resolve and cover, each with all the harmonics it can have."""
        step, span, found = self.step, self.span, []
        hours = Adjustment("hour", min(int(DAY / step / 2), 12), 0.0, DAY, on_clock=True)
        if step <= DAY / 2 and span >= 2 * DAY:
            found.append(hours)
        if step <= DAY / 2 and span >= 2 * WEEK:
            found.append(replace(hours, kind="weekend hours"))
            found.append(Adjustment("week", 3, 0.0, WEEK, on_clock=True))
        if step < 2 * DAY and span >= 2 * WEEK:
            found.append(Adjustment("weekday", 3, 0.0, WEEK, on_clock=True))
        if step < YEAR / 3 and span >= 0.95 * YEAR:
            steps = round(YEAR / step)
            period = steps if self.monthly else YEAR
            found.append(Adjustment("season", min(steps // 2, 6), 0.0, period, not self.monthly))
        return found

    def phases(self) -> Ints | None:
        """Each row's place in the year, week or day, as finely as the series repeats it."""
        clock, step, span = self.clock, self.step, self.span - self.step
        if clock is None:
            return None
        if self.monthly and step < YEAR / 3 and span >= LEAST_REPEATS * YEAR:
            return (self.tick % round(YEAR / step)).astype(np.int16)
        day = weekday(clock)
        if step < DAY and span >= LEAST_REPEATS * DAY:
            # Among 168 small sets of rows, some would be mostly outliers by chance.
            day = day if span >= 2 * LEAST_REPEATS * WEEK else day // SATURDAY
            return (24 * day + clock % DAY * 24 // DAY).astype(np.int16)
        return day.astype(np.int16) if step < 2 * DAY and span >= LEAST_REPEATS * WEEK else None
