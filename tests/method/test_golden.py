"""Whole results on seeded inputs. They show drift, and prove nothing about correctness.

`pytest tests/method/test_golden.py --update-golden` rewrites them after an intended change.
"""

import json
from pathlib import Path

import pytest
from scenarios import make

import rss_cli

FOLDER = Path(__file__).parents[1] / "golden"
CASES = {
    "ar2-vertical": {},
    "arma": {},
    "slash-hetero": {},
    "leverage-skewed": {},
    "walks-cells": {},
    "gaps-factor": {},
    "panel": {},
    "cycles-bursts": {},
    "season-trend": {},
    "short-step": {},
    "wide-vertical": {},
    "strong-slash": {"method": "paper"},
}


def figures(name):
    case = make(name, seed=1)
    result = rss_cli.select(case.frame, "y", **case.options, **CASES[name])
    record = json.loads(rss_cli.report(result, "json"))
    found = {key: record[key] for key in ("selected", "adjusted", "ar", "threshold", "sigma")}
    found |= {key: record[key] for key in ("intercept", "coefficients", "std_errors")}
    found["set_aside"] = record["rows"]["set_aside"]
    found["frequencies"] = {v["name"]: v["frequency"] for v in record["variables"][:12]}
    made = rss_cli.predict(result, case.frame)
    for column in ("prediction", "high", "forecast_low"):
        found[column] = getattr(made, column)[-3:].tolist()
    return found


@pytest.mark.parametrize("name", CASES)
def test_results_match_the_stored_ones(name, request):
    found, path = figures(name), FOLDER / f"{name}.json"
    if request.config.getoption("--update-golden"):
        path.write_text(json.dumps(found, indent=1) + "\n")
    expected = json.loads(path.read_text())
    for key in ("selected", "adjusted"):
        assert found[key] == expected.pop(key)
    for key, stored in expected.items():
        # Other processors round sums differently, and iterations stop at a tolerance.
        assert found[key] == pytest.approx(stored, rel=1e-5, abs=1e-8, nan_ok=True), key
