"""How two answers differ: in their response and drivers, and then in their sizes."""

from __future__ import annotations

from collections.abc import Iterator

from rss_cli.changes.results import Change, Kind
from rss_cli.changes.sizes import size_changes
from rss_cli.method.results import Candidate, Result
from rss_cli.prediction.fitted import finished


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
    yield from size_changes(old, new)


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
