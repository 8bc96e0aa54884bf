"""An analysis or a diagnosis for scripts: its JSON object and its CSV rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from rss_cli.arrays import date_span
from rss_cli.method.results import EPISODE, VERDICTS, Diagnosis, Effect, Pattern, Result, Selection
from rss_cli.views.findings import pattern_facts
from rss_cli.views.records import Record, envelope, failure
from rss_cli.views.text import by_label

if TYPE_CHECKING:
    from rss_cli.batch.jobs import Outcome

_RENAMED = {"start": "from", "end": "to"}  # `from` is a keyword in Python
_EFFECT = ("shape", "from", "to", "change", "low", "high", "percent", "share")
_SHIFTS = ("shift1", "shift2", "shift3")  # a batch's header comes first, so their number is fixed
_ENDS = ("", "_low", "_high")
_PATTERNS = (
    *(kind + end for kind in ("trend", "season", "week", "hour") for end in _ENDS),
    *("trend_per", "shifts"),
    *(shift + what + end for shift in _SHIFTS for what in ("", "_date") for end in _ENDS),
)
SELECTION_HEADER = (
    *("input", "by", "target", "name", "frequency", "p_value", "status", "selected"),
    *("confirmation_p", *_EFFECT, "patterns", *_PATTERNS),
)
_TESTS = ("dw", "p_value", "dw_robust", "p_value_robust")


def set_aside(result: Result) -> dict[str, int]:
    """How many complete rows were not used, by reason."""
    counts = np.bincount(result.rows.verdict, minlength=len(VERDICTS)).tolist()
    return {VERDICTS[code]: rows for code, rows in enumerate(counts) if rows and code > EPISODE}


def outlier_shares(result: Result) -> tuple[float, float]:
    """The shares set aside of all complete rows, and of the highest tenth of the response."""
    found = result.concentration
    return (found.outlier_share, found.top_tenth_share) if found else (0.0, 0.0)


def record(result: Result) -> Record:
    """Everything that the stages have found so far."""
    layout, rectified, concentrated = result.layout, result.rectification, result.concentration
    share, top_share = outlier_shares(result)
    found = envelope(result)
    found["rows"] |= {
        "complete": len(result.rows.verdict),
        "omitted": result.omitted,
        "set_aside": set_aside(result),
        "outliers": concentrated.outliers if concentrated else 0,
        "outlier_share": share,
        "top_tenth_share": top_share,
    }
    found |= {
        "warnings": [asdict(warning) for warning in result.warnings],
        "stage": result.stage,
        "method": result.settings.method,
        "family": result.family.name,
        "time": _time(result),
        "group": layout.group_columns,
        "ar": result.ar,
        "adjusted": [each.name for each in rectified.adjustments] if rectified else [],
        "converged": rectified and rectified.converged,
        "iterations": rectified and rectified.iterations,
        "before": rectified and rectified.before and asdict(rectified.before),
        "after": rectified and rectified.after and asdict(rectified.after),
        "residual_cutoff": concentrated and concentrated.residual_cutoff,
        "distance_cutoff": concentrated and concentrated.distance_cutoff,
    }
    return found | _selection(result, result.selection) if result.selection else found


def _time(result: Result) -> Record:
    first, last = date_span(result.rows.clock)
    return asdict(result.layout.time) | {"first": first, "last": last}


def _selection(result: Result, selection: Selection) -> Record:
    model = selection.model
    return {
        "selected": result.selected,
        "effects": [effect_record(effect) for effect in selection.effects],
        "patterns": [vars(pattern) for pattern in selection.patterns],
        "variables": [vars(candidate) for candidate in selection.variables],
        "threshold": selection.threshold,
        "level": selection.level,
        "bounds": selection.bounds,
        "criterion": selection.criterion,
        "search": selection.search,
        "fits": selection.fits,
        "mean_size": selection.mean_size,
        "seed": result.settings.seed,
        "exact": selection.exact,
        "exact_fit": selection.exact_fit,
        "intercept": model.intercept.estimate,
        "intercept_std_error": model.intercept.std_error,
        "coefficients": {each.term: each.estimate for each in model.coefficients},
        "std_errors": {each.term: each.std_error for each in model.coefficients},
        "intervals": {each.term: (each.low, each.high) for each in model.coefficients},
        "sigma": model.sigma,
        "r_squared": model.r_squared,
        "top": [asdict(ranked) for ranked in selection.top],
    }


def effect_record(effect: Effect) -> Record:
    return {_RENAMED.get(key, key): value for key, value in vars(effect).items()}


def job_record(job: Outcome) -> Record:
    """One job of a batch, done or failed."""
    if job.result is None:
        return failure(job.input, str(job.error), job.by, job.target)
    return record(job.result)


def diagnosis_record(diagnosis: Diagnosis) -> Record:
    """The top-level tests are those of the data as it now stands."""
    return {
        **envelope(diagnosis.result),
        **asdict(diagnosis.after or diagnosis.before),
        "autocorrelated": diagnosis.autocorrelated,
        "verdict": diagnosis.verdict,
        "time": _time(diagnosis.result),
        "ar": diagnosis.result.ar,
        "before": asdict(diagnosis.before),
        "after": diagnosis.after and asdict(diagnosis.after),
    }


def selection_rows(result: Result) -> Iterator[tuple[Any, ...]]:
    """One row per candidate, under `SELECTION_HEADER`."""
    job = (result.input, by_label(result.by), result.target)
    effects = {effect.name: effect_record(effect) for effect in result.effects}
    words = "; ".join(f"{label}: {words}" for label, words in pattern_facts(result))
    patterns = words, *map(_pattern_cells(result.patterns).get, _PATTERNS)
    for each in result.selection.variables if result.selection else ():
        own = each.name, each.frequency, each.p_value, each.status, each.selected
        effect = map(effects.get(each.name, {}).get, _EFFECT)
        yield *job, *own, each.confirmation_p, *effect, *patterns


def _pattern_cells(patterns: tuple[Pattern, ...]) -> Record:
    """By column. Of too many shifts the largest are given, still in order of time."""
    shifts = [each for each in patterns if each.kind == "shift"]
    largest = sorted(shifts, key=lambda each: -abs(each.size))[: len(_SHIFTS)]
    named = {each.kind.replace("weekday", "week"): each for each in patterns}
    named |= zip(_SHIFTS, (each for each in shifts if each in largest), strict=False)
    cells: Record = {"shifts": len(shifts)}
    for name, each in named.items():
        cells |= {name: each.size, f"{name}_low": each.low, f"{name}_high": each.high}
        cells[f"{name}_per"] = each.per
        for end in _ENDS:
            cells[f"{name}_date{end}"] = getattr(each, f"date{end}") or getattr(each, f"row{end}")
    return cells


def rows(result: Result) -> list[tuple[Any, ...]]:
    """A header and the candidates; before selection, a header and one row about the stages."""
    if result.selection:
        return [SELECTION_HEADER, *selection_rows(result)]
    found = record(result)
    counts = found["rows"]
    row = {
        **{key: found[key] for key in ("input", "target", "stage", "converged")},
        **{f"rows_{key}": counts[key] for key in ("read", "complete", "used")},
        **{key: counts[key] for key in ("outliers", "outlier_share", "top_tenth_share")},
        "adjusted": ",".join(found["adjusted"]),
        **{f"ar{lag}": phi for lag, phi in enumerate(result.ar, 1)},
    }
    return [tuple(row), tuple(row.values())]


def diagnosis_rows(diagnosis: Diagnosis) -> Iterator[tuple[Any, ...]]:
    """A header, then the tests before and, on a rectified artifact, after."""
    yield "input", "target", "when", *_TESTS
    job = (diagnosis.result.input, diagnosis.result.target)
    for when, tests in (("before", diagnosis.before), ("after", diagnosis.after)):
        if tests:
            yield *job, when, *(getattr(tests, key) for key in _TESTS)
