"""How two answers differ: in their drivers, and in the sizes of what both contain."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

from rss_cli.changes.results import Change, Kind
from rss_cli.method.results import Candidate, Result
from rss_cli.prediction.fitted import finished

# The chance that any size of a job seems to move between independent samples of one process.
# It is below the usual 5% because a job is compared every night.
FALSE_ALARM = 0.01
_HALF_WIDTH = NormalDist().inv_cdf(0.975)  # of a 95% interval, in standard errors


class Size(NamedTuple):
    """An estimate and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.4g} ({self.low:.4g} to {self.high:.4g})"


class Pair(NamedTuple):
    kind: Kind
    name: str
    subject: str  # starts the sentence
    old: Size
    new: Size


def model_changes(old: Result, new: Result) -> Iterator[Change]:
    before, after = ({each.name: each for each in finished(side).variables} for side in (old, new))
    if _response(old) != _response(new):
        message = f"The response is {_response(new)}, and was {_response(old)}."
        yield Change("response", new.target, message, matters=True)
        return
    for name in old.selected:
        if name not in new.selected:
            yield _one_sided("lost", name, before, after)
    for name in new.selected:
        if name not in old.selected:
            yield _one_sided("gained", name, after, before)
    yield from _moved([*_coefficients(old, new)])


def _response(result: Result) -> str:
    response = result.layout.response
    changes = {"none": "", "diff": "the change in ", "growth": "the growth of "}
    logged = "" if response.log_offset is None else "the logarithm of "
    return changes[response.change] + logged + response.source


def _one_sided(
    kind: Kind, name: str, having: dict[str, Candidate], lacking: dict[str, Candidate]
) -> Change:
    """A driver that only one result has matters, unless the data can hardly tell the difference."""
    there, absent = having[name], lacking.get(name)
    if absent is None:
        reason = "is no longer a candidate" if kind == "lost" else "was not a candidate before"
        return Change(kind, name, f"{name} {reason}.", matters=True)
    # Either result may be the one that names the two as substitutes.
    twins = [absent.substitute_for] + [
        each.name
        for each in having.values()
        if each.substitute_for == name and each.name in lacking and lacking[each.name].selected
    ]
    twin = next(filter(None, twins), None)
    first, then = (there, absent) if kind == "lost" else (absent, there)
    message = (
        f"{name}: {then.status}, chosen in {then.frequency:.0%} of the fits; "
        f"before, {first.status} at {first.frequency:.0%}."
    )
    if twin:
        excuse = f" It and {twin} are substitutes."
    else:
        excuse = " It is borderline." if there.borderline or absent.borderline else ""
    return Change(kind, name, message + excuse, not excuse, first.frequency, then.frequency)


def _coefficients(old: Result, new: Result) -> Iterator[Pair]:
    """The terms that mean the same in both results."""
    before, after = (
        {
            each.term: Size(each.estimate, each.low, each.high)
            for each in finished(side).model.coefficients
        }
        for side in (old, new)
    )
    if old.family != new.family:
        return
    shaped = {shape.name for side in (old, new) for shape in side.shapes}
    meanings = [
        {
            term: replace(variable, terms=(), levels=variable.levels[:1], forced=False, filler=None)
            for variable in side.layout.variables
            if variable.name not in shaped
            for term in variable.terms
        }
        for side in (old, new)
    ]
    for term in after:
        if term in before and term in meanings[0] and meanings[0][term] == meanings[1].get(term):
            yield Pair("effect", term, f"The coefficient of {term}", before[term], after[term])


def _moved(pairs: Sequence[Pair]) -> Iterator[Change]:
    """Two-sample tests that share `FALSE_ALARM`. Rows that both results used make them cautious."""
    for kind, name, subject, old, new in pairs:
        limit = NormalDist().inv_cdf(1 - FALSE_ALARM / (2 * len(pairs)))
        error = math.hypot(old.high - old.low, new.high - new.low) / (2 * _HALF_WIDTH)
        # An exact fit has no uncertainty but that of rounding.
        if abs(new.value - old.value) > limit * error and not math.isclose(new.value, old.value):
            message = f"{subject} is {new}, and was {old}."
            yield Change(kind, name, message, True, old.value, new.value)
