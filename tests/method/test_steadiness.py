import numpy as np
import pytest
from effects import BASE, NOISE
from series import series

import rss_cli
from rss_cli.method.effects.parts import split
from rss_cli.method.effects.steadiness import breakdowns
from rss_cli.method.effects.training import Training


def found(table):
    fit = rss_cli.select(table, "y", shapes="none", splits=5)
    training = Training.restored(fit)
    every = breakdowns(training, split(training), list(fit.effects))
    return {(each.name, each.by): each for each in every}


def test_an_effect_that_reverses_in_summer():
    slope = np.where(BASE.date.dt.month.isin([6, 7, 8]), -1, 1)
    every = found(BASE.assign(y=NOISE + slope * BASE.a + BASE.b))
    seasons = every["a", "season"]
    assert [each.label for each in seasons.sizes] == ["Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov"]
    slopes = [each.size / (each.end - each.start) for each in seasons.sizes]
    assert slopes == pytest.approx([1, 1, -1, 1], abs=0.2)
    assert [key for key, each in every.items() if each.differs or each.reverses] == [
        ("a", "season")
    ]


def test_an_effect_that_doubles():
    periods = found(BASE.assign(y=NOISE + (1 + (BASE.date >= "2022")) * BASE.a))["a", "period"]
    assert [each.label for each in periods.sizes] == ["2020", "2021", "2022", "2023"]
    assert (periods.differs, periods.reverses) == (True, False)


def test_steady_effects_are_not_said_to_differ_and_their_intervals_cover():
    covered, alarms = [], 0
    for seed in range(20):
        table = series(500, seed=seed)
        for each in found(table.assign(y=table.y - 1.6 * table.a + 3 * table.b)).values():
            alarms += each.differs or each.reverses
            if each.name == "a":
                covered += [s.low < 0.4 * (s.end - s.start) < s.high for s in each.sizes]
    assert alarms <= 1 and 0.9 < np.mean(covered) < 1
