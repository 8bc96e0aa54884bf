"""The shape of an effect in words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.method.effects.driver import Driver, Value
from rss_cli.method.effects.moves import POINTS, described_range, rounded, turning_point
from rss_cli.method.shapes.forms import NOW
from rss_cli.prepare.dataset import TimeAxis
from rss_cli.wording import in_words

COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()  # noqa: SIM905
ROUGH_ROWS = 300  # enough to tell a curve's form
FLAT = 0.1  # an end of a curve is flat if it holds under this share of the change
LONG = 0.3  # and at least this share of the range
BUILT = 0.9  # of a slow effect, when it is said to have arrived
LASTS = 0.75  # of its peak: an effect that keeps less is said to settle, not to build
_DAY = 86_400
_UNITS = {
    "year": 365.2425 * _DAY,
    "quarter": 365.2425 * _DAY / 4,
    "month": 365.2425 * _DAY / 12,
    "week": 7 * _DAY,
    "day": _DAY,
    "hour": 3600,
    "minute": 60,
    "second": 1,
}


def shape(driver: Driver, start: Value, end: Value) -> str:
    """As in "falls, levelling off above 4, building over about 6 hours"."""
    before, after = driver.levels([start, end])[0]
    rises = bool(after >= before)
    rest = [*_timing(driver, start, end), *_dependence(driver, start, rises)]
    return ", ".join([_form(driver, start, end, rises, plain=not rest), *rest])


def compass(bearing: float) -> str:
    return COMPASS[round(bearing / 22.5) % len(COMPASS)]


def step_unit(time: TimeAxis) -> str:
    """What one step is called."""
    if time.scale.unit == "workday":
        return "working day"
    seconds = time.step_seconds or np.inf
    return next((name for name, size in _UNITS.items() if abs(seconds / size - 1) < 0.03), "step")


def duration(steps: int, time: TimeAxis) -> str:
    """As in "2 days", or "3 steps (90 minutes)" where a step has no name."""
    unit = step_unit(time)
    words = f"{steps} {unit}{'s' * (steps != 1)}"
    if unit != "step" or not time.step_seconds:
        return words
    seconds = steps * time.step_seconds
    name = next((name for name, size in _UNITS.items() if seconds >= 2 * size), "second")
    return f"{words} ({seconds / _UNITS[name]:.3g} {name}s)"


def _form(driver: Driver, start: Value, end: Value, rises: bool, plain: bool) -> str:
    if isinstance(start, str):
        if len(driver.variable.levels) == 2:
            return f"{'higher' if rises else 'lower'} for {end}"
        return f"highest for {end}, lowest for {start}"
    if driver.variable.kind == "circular":
        return f"highest from the {compass(float(end))}"
    if driver.curved:
        grid = described_range(driver, start, float(end))
        rough = driver.levels(grid, stride=len(driver.training.sample) // ROUGH_ROWS + 1)[0]
        return _curve(grid, rough, turning_point(driver.curve(grid)))
    verb = "rises" if rises else "falls"
    if not plain:
        return verb
    if np.isin(driver.observed(driver.training.sample), (start, float(end))).all():
        return f"a straight step {'up' if rises else 'down'}"
    if driver.log_offset is not None:
        return f"{verb} steadily with each doubling"
    return f"{verb} in a straight line"


def _curve(grid: Floats, curve: Floats, turn: int | None) -> str:
    def at(index: int) -> str:
        return f"{rounded(grid[index], grid[-1] - grid[0]):.10g}"

    if turn is not None:
        first, then = ("falls", "rises") if curve[turn] < curve[0] else ("rises", "falls")
        return f"{first}, then {then} above {at(turn)}"
    verb = "rises" if curve[-1] >= curve[0] else "falls"
    done = (curve - curve[0]) / (curve[-1] - curve[0] or 1)
    begins, ends = int(np.argmax(done >= FLAT)), int(np.argmax(done >= 1 - FLAT))
    late, early = begins >= LONG * POINTS, ends <= (1 - LONG) * POINTS
    if late and early:
        return f"{verb}, mostly between {at(begins - 1)} and {at(ends)}"
    if early:
        return f"{verb}, levelling off above {at(ends)}"
    if late:
        return f"flat, then {verb} above {at(begins)}"
    bow = done.mean() - 0.5
    if abs(bow) < FLAT / 2:
        return f"{verb} in a slight curve"
    return f"{verb} ever {'more slowly' if bow > 0 else 'faster'}"


def _timing(driver: Driver, start: Value, end: Value) -> Iterator[str]:
    time, lag = driver.training.result.layout.time, driver.variable.lag
    if driver.memories == {NOW} and not lag:
        return
    delays = sorted({memory.delay + lag for memory in driver.memories})
    if not driver.spread:
        earlier = [str(delay) if delay else "at once" for delay in delays[:-1]]
        yield in_words([*earlier, duration(delays[-1], time)]) + " late"
        return
    so_far = driver.build_up(start, end)[0]
    peak = so_far[np.abs(so_far).argmax()]
    unsettled = np.flatnonzero(np.abs(so_far - so_far[-1]) > (1 - BUILT) * abs(peak))
    steps = int(unsettled.max(initial=0)) + 1
    if delays[0]:
        yield f"starting {duration(delays[0], time)} late"
    verb = "building"
    if abs(so_far[-1]) < LASTS * abs(peak):
        verb = f"{'stronger' if peak * so_far[-1] > 0 else 'the other way'} at first, settling"
    yield f"{verb} over about {duration(steps, time)}"


def _dependence(driver: Driver, start: Value, rises: bool) -> Iterator[str]:
    partners = defaultdict(list)
    for piece in driver.pieces:
        if (partner := piece.part.partner) is None:
            continue
        numbers = piece.variable.kind == "numeric" and len(piece.variable.terms) == 1
        stronger = (driver.training.estimates[piece.columns.start] > 0) == rises
        way = f"{'more' if stronger else 'less'} so when {{}} is high"
        way = way if numbers and not isinstance(start, str) else "depending on {}"
        partners[way].append(piece.variable.name if partner == driver.name else partner)
    for way, names in partners.items():
        yield way.format(" or ".join(dict.fromkeys(names)))
    if any(piece.part.form == "daily" for piece in driver.pieces):
        yield "depending on the time of day"
