"""Which trend, level shifts and cycles to adjust for, and how finely."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from rss_cli.arrays import Bools, Floats, Ints
from rss_cli.errors import DataError
from rss_cli.method.design import Design
from rss_cli.method.patterns import shifts
from rss_cli.method.patterns.basis import columns
from rss_cli.method.patterns.calendar import YEAR
from rss_cli.method.patterns.step_fit import Series, order_for
from rss_cli.method.results import Adjustment
from rss_cli.settings import ADJUSTMENTS
from rss_cli.stats.linear import gram
from rss_cli.stats.linear.levels import remove_levels
from rss_cli.stats.rows import chunks, stretches
from rss_cli.stats.series.ar import whitener
from rss_cli.stats.series.ar_fit import corrected, fit_ar
from rss_cli.stats.series.periodogram import strongest_period

LEVEL = 0.01  # for a first harmonic or a linear trend; the k-th needs LEVEL / k^2
MOST_ROWS, STRETCH = 60_000, 6000  # in the tests, and in each stretch of a longer series
MOST_CYCLES, MOST_HARMONICS = 3, 6  # of those that the calendar does not name
ROWS_PER_COLUMN = 4
CLIP = 4.0  # robust deviations of the response and the predictors, in the tests
_NEEDS = {
    "hour": "dates with several readings a day, over two days or more",
    "weekday": "daily or finer dates, over two weeks or more",
    "season": "quarterly or finer dates, over a year or more",
}


def requested(design: Design, names: set[str]) -> tuple[Adjustment, ...]:
    """The adjustments that --adjust names: whole cycles, and a linear trend."""
    names = names & set(ADJUSTMENTS) if design.ordered else set()
    offered = [each for each in possible(design) if each.kind in names]
    for name in sorted(names - {each.kind for each in offered}):
        raise DataError(f"--adjust {name} needs {_NEEDS[name]}. Name them with --time.")
    return tuple(replace(each, size=1) if each.kind == "trend" else each for each in offered)


def detected(design: Design, errors: Floats, terms: Ints, usable: Bools) -> tuple[Adjustment, ...]:
    """The patterns in the response, or in the errors of a fit of these terms.

    The errors alone would not do: a predictor that shares the response's cycle hides it there.
    """
    every = np.flatnonzero(usable)
    rows = every[stretches(len(every), MOST_ROWS, length=STRETCH)]
    found = _detected_in(design, errors, terms, rows)
    # A shift at the end of a stretch may have come anywhere before the next, so those rows join.
    wanted = np.zeros(design.n, dtype=bool)
    wanted[rows] = True
    for shift in (each for each in found if each.kind == "shift"):
        place = np.searchsorted(design.dataset.tick[rows], shift.origin)
        first, last = rows.take([place - STRETCH // 10, place + STRETCH // 10], mode="clip")
        wanted[first:last] = usable[first:last]
    more = np.flatnonzero(wanted)
    return _detected_in(design, errors, terms, more) if len(more) > len(rows) else found


def _detected_in(design: Design, errors: Floats, terms: Ints, rows: Ints) -> tuple[Adjustment, ...]:
    offered = possible(design)
    response = np.clip(design.errors(np.zeros(design.n))[rows, None], -CLIP, CLIP)
    fit = np.column_stack([np.clip(design.x(terms, rows), -CLIP, CLIP), errors[rows]])
    for discoveries in range(MOST_CYCLES + 2):
        offered.sort(key=lambda each: not _slow(each))
        offered = affordable(offered, len(rows) - design.groups)
        needs, remainders = zip(*_tests(design, offered, [response, fit], rows), strict=True)
        sizes = np.max(needs, axis=0).tolist()
        found = tuple(replace(each, size=n) for each, n in zip(offered, sizes, strict=True) if n)
        # What proved too small is not tried again.
        settled = [*(each for each in offered if _slow(each)), *(e for e in found if not _slow(e))]
        cycle = _cycle(design, remainders, rows) if discoveries < MOST_CYCLES else None
        if cycle and cycle.period not in [each.period for each in offered]:
            offered = [*settled, cycle]
        elif any(each.kind == "shift" for each in offered):
            break
        elif new := _shifts(design, remainders):
            offered = [*new, *settled]  # before the trend, which would stand in for them
        else:
            break
    return found


class _Remainder(NamedTuple):
    """What the patterns so far leave of a series."""

    noise: Floats  # after whitening
    series: Series  # before it, with only the start of each slow pattern fitted


def _cycle(design: Design, remainders: Iterable[_Remainder], rows: Ints) -> Adjustment | None:
    """One that the calendar does not announce."""
    for left in remainders:
        if period := strongest_period(left.noise, design.dataset.tick[rows]):
            return Adjustment("cycle", min(int(period / 2), MOST_HARMONICS), 0.0, period, False)
    return None


def _shifts(design: Design, remainders: Sequence[_Remainder]) -> list[Adjustment]:
    found: list[int] = []
    for left in reversed(remainders):  # the errors first, as they date a shift more exactly
        found += shifts.found(design, left.series.with_steps(found))
    ticks = design.dataset.tick[sorted(set(found))].tolist()
    return [Adjustment("shift", 1, float(tick), 0.0, on_clock=False) for tick in ticks]


def possible(design: Design) -> list[Adjustment]:
    """What the time axis can show, each at its largest size."""
    tick, cycles = design.dataset.tick, design.calendar.cycles()
    # In under a year and a half, bends in the trend could not be told from the season.
    brief = design.calendar.span < 1.5 * YEAR and any(each.kind == "season" for each in cycles)
    # Nor could they be told from a step, such as a law. The AR model takes the wandering instead.
    brief = brief or _has_step(design.straight)
    span = float(np.ptp(tick) or 1)
    return [Adjustment("trend", 1 if brief else 3, float(tick.min()), span, False), *cycles]


def _has_step(design: Design) -> bool:
    """Whether some candidate changes its value only once in the whole record."""
    x, rows = design.dataset.x, np.arange(design.n)[design.sample]
    rows = rows[np.argsort(design.date[rows], kind="stable")]
    return bool(np.any(np.count_nonzero(np.diff(x[rows], axis=0), axis=0) == 1))


def affordable(adjustments: list[Adjustment], rows: int) -> list[Adjustment]:
    """Sizes cut back until a short series can bear them all."""
    for most in range(12, 0, -1):
        cut = [replace(each, size=min(each.size, most)) for each in adjustments]
        if sum(each.width for each in cut) * ROWS_PER_COLUMN <= rows:
            break
    return cut


def _slow(adjustment: Adjustment) -> bool:
    """Whether the swings of AR errors could pass for it. A season of 12 steps is too quick."""
    if adjustment.kind == "season":
        return adjustment.on_clock
    return adjustment.kind in ("trend", "shift", "week")


def _width(adjustment: Adjustment) -> int:
    """Columns for each degree or harmonic."""
    return 1 + adjustment.periodic


def _tests(
    design: Design, offered: list[Adjustment], regressions: list[Floats], rows: Ints
) -> Iterator[tuple[list[int], _Remainder]]:
    """For each regression, response last: the size that each adjustment needs, and what is left.

    Harmonics and degrees are tested by their sequential sums of squares after whitening: slow
    patterns first, then fast ones given the regression's terms. The AR model for that is
    estimated with the start of each slow pattern fitted. With none it would stand in for a trend;
    with all, its own slow swings would pass for one.
    """
    data, every = design.dataset, np.ones(len(rows), dtype=bool)
    tick, group = data.tick[rows], data.group[rows]
    basis = columns(offered, tick, None if data.clock is None else data.clock[rows])
    slow = sum(each.width for each in offered if _slow(each))
    leading = [
        not _slow(each) or column < _width(each) for each in offered for column in range(each.width)
    ]
    levels = design.groups + sum(_width(each) for each in offered if _slow(each))
    order = order_for(len(rows) // design.groups)
    starts = np.array(leading[:slow], dtype=bool)
    lean, bends = _beside(every, basis[:, :slow][:, starts]), basis[:, :slow][:, ~starts]
    responses = [each[:, -1] for each in regressions]
    series = _beside(every, basis.compress(leading, axis=1), *responses)
    unwhitened = _fit(series, group, len(responses))[1].T
    for regression, errors in zip(regressions, unwhitened, strict=True):
        ar = fit_ar(errors, design.time[rows], every, order, None, robust=False)
        ar = corrected(ar, len(rows) / levels)
        terms, response = regression[:, :-1], regression[:, -1]
        z = _beside(every, basis[:, :slow], terms, basis[:, slow:], response)
        whitener(list(ar), tick, group, every).overwrite(z)
        effects, noise = (part[:, 0] for part in _fit(z, group, 1))
        variance = noise @ noise / max(len(rows) - design.groups - len(effects), 1) + 1e-300
        effects = np.delete(effects, slice(slow, slow + terms.shape[1]))
        scores, sizes = iter(np.square(effects) / variance), []
        for each in offered:
            width, steps = _width(each), range(1, each.size + 1)
            tails = [special.chdtrc(width, sum(next(scores) for _ in range(width))) for _ in steps]
            sizes.append(max((k for k in steps if tails[k - 1] < LEVEL / k**2), default=0))
        yield (
            sizes,
            _Remainder(
                noise,
                Series(errors, rows, design.time[rows], lean, bends, design.within_days),
            ),
        )


def _beside(*parts: Floats | Bools) -> Floats:
    """np.column_stack, a cache-sized piece at a time."""
    blocks = [part.reshape(len(part), -1) for part in parts]
    z = np.empty((len(parts[0]), sum(block.shape[1] for block in blocks)))
    for rows in chunks(*z.shape):
        np.concatenate([block[rows] for block in blocks], axis=1, out=z[rows])
    return z


def _fit(z: Floats, group: Ints, responses: int) -> tuple[Floats, Floats]:
    """Sequential effects and residuals of the last columns, on the others and a level per group."""
    body, p = z[:, 1:], z.shape[1] - 1 - responses
    remove_levels(body, z[:, 0], group)
    products = body.T @ body
    slopes = gram.solve(products[:p, :p], products[p:, :p])
    return gram.cholesky(products)[:p, p:], body @ np.vstack([-slopes.T, np.eye(responses)])
