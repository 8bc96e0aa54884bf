"""A stepwise path as a JSON record, CSV rows or a terminal table."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rss_cli.views import records
from rss_cli.views.text import count, number, p_value
from rss_cli.wording import in_words

if TYPE_CHECKING:
    from rss_cli.method.stepwise import Stepwise
    from rss_cli.views.terminal import Block

CAUTION = (
    "A sequence of tests does not hold its nominal level: each p-value is that of the best of "
    "several candidates, so it overstates the evidence."
)
_RULES = {"f": "largest partial F", "oga": "orthogonal greedy (OGA)", "stagewise": "stagewise"}
_DIRECTIONS = {"forward": "Forward", "backward": "Backward", "both": "Both directions"}
_STOPS = {
    "exact fit": "The fit is exact: nothing is left to explain.",
    "size": "The model has reached --max-size.",
    "cycle": "The steps have returned to an earlier model.",
}


def record(found: Stepwise) -> records.Record:
    return {
        **records.envelope(found.result),
        "selected": found.selected,
        "steps": [asdict(step) for step in found.steps],
        "stop": found.stop,
        "stop_reason": _stop(found),
        "intercept": found.intercept,
        "coefficients": found.coefficients,
        "r_squared": found.r_squared,
        "ar": found.result.ar,
        "cleaned": found.result.concentration is not None,
        **asdict(found.plan),
        "caution": CAUTION,
    }


def rows(found: Stepwise) -> list[list[Any]]:
    """A header, then one row a step."""
    header = ["step", "name", "action", "f", "df1", "df2", "p_value", "criterion"]
    steps = [
        [index, step.name, step.action, step.f, *step.df, step.p_value, step.criterion]
        for index, step in enumerate(found.steps, 1)
    ]
    return [header, *steps]


def blocks(found: Stepwise) -> list[Block]:
    from rss_cli.views import terminal

    start = ["0", "start", "", "", "", "", f"{found.start:.2f}"]
    steps = [
        [str(index), action, name, _f(f), f"{top}, {bottom}", p_value(p), f"{criterion:.2f}"]
        for index, name, action, f, top, bottom, p, criterion in rows(found)[1:]
    ]
    headers = ["Step", "Action", "Variable", "Partial F", "df", "p-value"]
    estimates = [("(intercept)", found.intercept), *found.coefficients.items()]
    outcome = [
        ("Stopped", _stop(found)),
        ("Selected", in_words(found.selected) or "nothing"),
        ("R-squared", number(found.r_squared)),
    ]
    return [
        terminal.headline(found.result.layout),
        terminal.facts([("Rows", _data(found)), ("Method", _method(found))]),
        "",
        terminal.table([*headers, found.plan.criterion.upper()], [start, *steps], "rllrrrr"),
        "",
        terminal.facts(outcome),
        "",
        terminal.table(["Term", "Estimate"], [(t, number(b, 6)) for t, b in estimates], "lr"),
        "",
        terminal.text(CAUTION, terminal.FAINT),
    ]


def _f(f: float) -> str:
    return f"{f:.4f}" if f < 1e9 else f"{f:.4g}"


def _data(found: Stepwise) -> str:
    result = found.result
    used = f"{result.rows_used:,} used of {result.rows_read:,} read"
    if result.concentration is None:
        return f"{used}, as given"
    filtered = f"AR({len(result.ar)}) filter" if result.ar else "no filter"
    return (
        f"{used}, cleaned: {filtered}, {count(result.concentration.outliers, 'outlier')} set aside"
    )


def _method(found: Stepwise) -> str:
    plan = found.plan
    parts = [_DIRECTIONS[plan.direction]]
    if plan.direction != "backward":
        parts.append(_RULES[plan.rule])
    if plan.alpha is None:
        parts.append(f"by {plan.criterion.upper()}")
        if plan.trims and plan.rule != "stagewise":
            parts.append("then trimmed")
    else:
        if plan.direction != "backward":
            parts.append(f"add at p < {plan.alpha:g}")
        if plan.direction != "forward":
            parts.append(f"remove at p > {plan.alpha_remove:g}")
    return ", ".join(parts)


def _stop(found: Stepwise) -> str:
    plan, step = found.plan, found.refused
    criterion = plan.criterion.upper()
    if step:
        if plan.alpha is None:
            doing = "Adding" if step.action == "add" else "Removing"
            return f"{doing} {step.name} would raise {criterion} to {step.criterion:.2f}."
        test = f"F {_f(step.f)}, p-value {p_value(step.p_value)}"
        if step.action == "add":
            return f"The next candidate, {step.name}, is too weak to enter: {test}."
        return f"The weakest variable, {step.name}, is strong enough to stay: {test}."
    if found.stop == "least":
        entered = sum(step.action == "add" for step in found.steps)
        return (
            f"On a path of {count(found.explored, 'step')}, {criterion} is least after {entered}."
        )
    if found.stop == "exhausted":
        if plan.direction == "backward":
            return "No variable is left to remove."
        if len(found.selected) == len(found.result.layout.variables):
            return "Every candidate is in the model."
        return "The other candidates add nothing new, or too few rows remain to test them."
    return _STOPS[found.stop]
