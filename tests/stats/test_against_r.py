"""The MM-estimator and the Durbin-Watson test against results stored by reference/regression.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rss_cli
from rss_cli.stats.robust.mm import fit_mm

CASES = json.loads((Path(__file__).parents[1] / "reference/regression.json").read_text())["cases"]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: f"{len(case['rows'])} rows")


@each_case
def test_mm_matches_lmrob(case):
    rows = np.array(case["rows"])
    fit = fit_mm(np.column_stack([np.ones(len(rows)), rows]), tolerance=1e-9)
    assert fit.converged
    # Both iterate to about 1e-8; the rest is the slow tail of reweighting.
    assert fit.scale == pytest.approx(case["scale"], rel=1e-6)
    assert fit.coefficients == pytest.approx(case["coefficients"], abs=1e-6)


@each_case
def test_default_tolerance_is_far_inside_a_standard_error(case):
    rows = np.array(case["rows"])
    fit = fit_mm(np.column_stack([np.ones(len(rows)), rows]))
    assert fit.coefficients == pytest.approx(case["coefficients"], abs=0.02 / len(rows) ** 0.5)


@each_case
def test_durbin_watson_matches_dwtest(case):
    frame = pd.DataFrame(case["rows"]).add_prefix("v")
    tests = rss_cli.diagnose_dw(frame).before
    assert tests.exact == (len(frame) < 100)
    assert tests.dw == pytest.approx(case["dw"], rel=1e-9)
    assert tests.p_value == pytest.approx(case["p_value"], abs=1e-6)
