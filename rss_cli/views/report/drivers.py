"""What the report says of each driver: its curve, its timing, and whether it always holds."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rss_cli.arrays import Floats
from rss_cli.method.effects import moves, words
from rss_cli.method.effects.driver import Driver
from rss_cli.method.effects.parts import Parts
from rss_cli.method.effects.steadiness import Breakdown, Local, breakdowns
from rss_cli.method.effects.training import Training
from rss_cli.method.results import Effect
from rss_cli.method.shapes.forms import NOW
from rss_cli.method.units import multiplies, own_units, unbounded
from rss_cli.stats.rows import scattered
from rss_cli.views import findings
from rss_cli.views.report.document import (
    Block,
    Bullets,
    Estimate,
    Figure,
    Figures,
    Forest,
    Forests,
    Paragraph,
    Table,
)

DRAWN = 10  # drivers, the largest first; more would make the page slow and heavy
POINTS = 1200  # readings behind a curve
LEVELS_SHOWN = 24


def sizes(training: Training, figures: bool) -> Iterator[Block]:
    result = training.result
    if not result.effects:
        return
    rows = [(each.name, *findings.effect_cells(each)) for each in result.effects]
    drivers = [(Driver(training, each.name), each) for each in result.effects[:DRAWN]]
    if figures and (drawn := [figure for pair in drivers for figure in _figures(*pair)]):
        yield Paragraph(
            f"Each curve is the average of {findings.response_name(result)} if that driver were "
            "held at one value, with a 95% band. Orange marks the two values compared above."
            + " Grey dots are readings, with all other effects taken out."
            * (result.family.name != "binary")
        )
        yield Figures(drawn)
    if factors := [_levels(driver) for driver, _ in drivers if len(driver.variable.levels) > 1]:
        yield Forests(factors)
    yield Table(("Driver", *findings.EFFECT_HEADERS), rows, "ldrrr")
    yield Paragraph(
        "The share is of the variation that the drivers explain together. Intervals come after "
        "selection and do not allow for it.",
        aside=True,
    )


def _figures(driver: Driver, effect: Effect) -> Iterator[Figure]:
    from rss_cli.views.report import effect_figures as draw

    training, name = driver.training, effect.name
    target = findings.response_name(training.result)
    if effect.kind == "direction":
        bearings = np.linspace(0, 360, 73)
        svg = draw.polar(bearings, *_band(driver, bearings))
        caption = f"Further from the centre is higher {target}; the ring is its average."
        yield Figure(f"{target} against {name}", caption, svg)
    elif effect.kind != "levels":
        move = float(effect.start), float(effect.end)
        grid, values = moves.described_range(driver, *move), moves.lasting_values(driver)
        grid = np.array(move) if np.isin(values, move).all() else grid
        band, dots = _band(driver, grid), _dots(driver, grid, values)
        svg = draw.curve(grid, *band, dots, (np.array(move), driver.levels(move)[0]))
        caption = findings.sentence(effect, target) + "."
        across = (
            f"{name}, averaged over the recent past" if driver.spread and len(grid) > 2 else name
        )
        yield Figure(f"{target} against {name}", caption, svg, x_label=across, y_label=target)
    if driver.memories != {NOW}:
        so_far, error = driver.build_up(effect.start, effect.end)
        ends = so_far + training.critical * error * np.array([[0], [-1], [1]])
        # From the mean at the start of the move, so that the last step is the lasting change.
        before = training.fitted[training.sample][scattered(len(training.sample), 500)]
        before = before + driver.curve([effect.start])[0] - driver.usual_effect
        start = unbounded(training.result, before).mean()
        own = unbounded(training.result, before + ends[..., None]).mean(axis=-1) - start
        unit = words.step_unit(training.result.layout.time)
        yield Figure(
            f"How soon {name} acts",
            f"After {name} moves from {findings.move(effect)} and stays there.",
            draw.build_up(*own),
            x_label=f"{unit.capitalize()}s since the move",
            y_label=f"Change in {target} so far",
        )


def _band(driver: Driver, values: Floats) -> tuple[Floats, Floats]:
    means, derivatives = driver.levels(values)
    return means, driver.training.critical * driver.errors(derivatives)


def _dots(driver: Driver, grid: Floats, values: Floats) -> tuple[Floats, Floats] | None:
    """Partial residuals: the curve at each reading's value, off by that reading's own error."""
    training, result = driver.training, driver.training.result
    if result.family.name == "binary":
        return None
    shown = np.flatnonzero((values >= grid[0]) & (values <= grid[-1]))
    shown = shown[scattered(len(shown), POINTS)]
    rows, curve = training.sample[shown], np.interp(values[shown], grid, driver.levels(grid)[0])
    observed = own_units(result.layout.response, result.rows.response[rows])
    fitted = unbounded(result, training.fitted[rows])
    if multiplies(result) and (fitted > 0).all():
        return values[shown], curve * observed / fitted
    return values[shown], curve + observed - fitted


def _levels(driver: Driver) -> Forest:
    """Of a factor with many levels, those that differ most from the commonest."""
    base, *others = driver.variable.levels
    gaps = np.abs(driver.curve(others) - driver.curve([base]))
    shown = [others[k] for k in np.argsort(-gaps, kind="stable")[:LEVELS_SHOWN]]
    changes = {level: driver.change(base, level) for level in shown}
    rows = []
    for level, (size, error, _) in sorted(changes.items(), key=lambda item: -item[1].size):
        margin = driver.training.critical * error
        rows.append(Estimate(level, size, size - margin, size + margin, findings.signed(size)))
    some = f", the {LEVELS_SHOWN} that differ most" * (len(others) > LEVELS_SHOWN)
    return Forest(f"{driver.name}: each level against {base}{some}", rows)


def steadiness(training: Training, parts: Parts) -> Iterator[Block]:
    result = training.result
    effects = {each.name: each for each in result.effects[:DRAWN]}
    found = list(breakdowns(training, parts, list(effects.values())))
    if not found:
        return
    if differences := [_difference(each) for each in found if each.differs or each.reverses]:
        yield Bullets(differences)
    else:
        splits = " or by ".join(dict.fromkeys(each.by for each in found))
        yield Paragraph(
            f"Yes, as far as these rows can tell: no effect clearly differs by {splits}."
        )
    percent = multiplies(result)
    yield Forests(
        [
            Forest(
                f"{each.name} by {each.by}{': differs' * (each.differs or each.reverses)}",
                [_local(local, effects[each.name], percent) for local in each.sizes],
            )
            for each in found
        ]
    )
    yield Paragraph(
        "Each effect was fitted again on those rows alone, with its shape kept. In a season, a "
        "curve is measured between that season's typical values. Lines are 95% intervals.",
        aside=True,
    )


def _local(local: Local, effect: Effect, percent: bool) -> Estimate:
    size = (
        findings.in_percent(local.size).strip(" ()")
        if percent
        else findings.signed(local.size, effect.change)
    )
    move = " to ".join(findings.value(effect, at) for at in (local.start, local.end))
    own = "" if (local.start, local.end) == (effect.start, effect.end) else move
    return Estimate(local.label, local.size, local.low, local.high, size, own)


def _difference(found: Breakdown) -> str:
    def place(local: Local) -> str:
        return f"the {local.label}" if local.label.endswith("third") else local.label

    if found.reverses:
        up = max(found.sizes, key=lambda each: each.low)
        down = min(found.sizes, key=lambda each: each.high)
        return (
            f"The effect of {found.name} changes direction with the {found.by}: upward in "
            f"{place(up)}, and downward in {place(down)}."
        )
    weakest, *_, strongest = sorted(found.sizes, key=lambda each: abs(each.size))
    return (
        f"The effect of {found.name} differs by {found.by}: it is largest in {place(strongest)} "
        f"and smallest in {place(weakest)}."
    )
