"""Stepwise regression against textbook figures and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from statsmodels.formula.api import ols
from textbook import HALD, LONGLEY, LONGLEY_INTERCEPT, LONGLEY_SLOPES

from rss_cli.artifacts.opening import open_input
from rss_cli.errors import DataError, UsageError
from rss_cli.method.stepwise import stepwise
from rss_cli.settings.stepwise import Stepping


def frame(z):
    return pd.DataFrame(z, columns=[*(f"x{j}" for j in range(1, z.shape[1])), "y"])


def run(table, given=None, **options):
    return stepwise(open_input(table, given or {}), Stepping(**options))


def path(found):
    return [(step.action, step.name, round(step.f, 4)) for step in found.steps]


def noise(n, d, seed=0):
    return frame(np.random.default_rng(seed).standard_normal((n, d + 1)))


def test_hald_forward():
    found = run(frame(HALD))
    assert path(found) == [("add", "x4", 22.7985), ("add", "x1", 108.2239)]
    assert (found.stop, found.refused.name, found.selected) == ("rejected", "x2", ("x1", "x4"))


def test_hald_both_ways():
    found = run(frame(HALD), direction="both", alpha=0.1)
    assert path(found)[2:] == [("add", "x2", 5.0259), ("remove", "x4", 1.8633)]
    assert found.coefficients == pytest.approx({"x1": 1.4683, "x2": 0.6623}, abs=1e-4)
    assert found.intercept == pytest.approx(52.5773, abs=1e-4)


def test_hald_backward():
    found = run(frame(HALD), direction="backward")
    assert path(found) == [("remove", "x3", 0.0182), ("remove", "x4", 1.8633)]


@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
def test_hald_by_aic(direction):
    found = run(frame(HALD), direction=direction, criterion="aic")
    assert found.selected == ("x1", "x2", "x4")
    # The AIC that R's step() prints, less the 2 that it charges for the intercept.
    assert found.steps[-1].criterion == pytest.approx(24.97 - 2, abs=0.01)


def test_longley_to_nine_digits():
    table = frame(LONGLEY)
    found = run(table, {"force": tuple(table)[:-1], "time": ("none",)})
    assert list(found.coefficients.values()) == pytest.approx(LONGLEY_SLOPES, rel=1e-10)
    assert found.intercept == pytest.approx(LONGLEY_INTERCEPT, rel=1e-10)


@pytest.mark.parametrize("rule", ["oga", "stagewise"])
def test_rules_that_follow_the_residual(rule):
    table = frame(HALD)
    centred = table - table.mean()
    residual, entered = centred.pop("y"), []
    found = run(table, rule=rule, alpha=0.9)
    for step in found.steps:
        entered.append(centred.drop(columns=entered).corrwith(residual).abs().idxmax())
        x = centred[entered if rule == "oga" else entered[-1:]]
        before, residual = residual @ residual, residual - x @ np.linalg.lstsq(x, residual)[0]
        assert step.name == entered[-1]
        assert step.f == pytest.approx((before / (residual @ residual) - 1) * (12 - len(entered)))
    fitted = found.intercept + table[list(found.coefficients)] @ pd.Series(found.coefficients)
    assert len(entered) >= 2 and np.allclose(table.y - fitted, residual)


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_factors_forced_terms_and_groups(direction):
    rng, table = np.random.default_rng(1), noise(120, 3)
    table["town"] = rng.choice(list("abcdef"), 120)
    table["region"] = table.town.map(dict(zip("abcdef", "NNSSWW", strict=True)))
    table["crew"], table["site"] = rng.choice(list("pqr"), 120), rng.choice(list("uv"), 120)
    table["y"] += table.x1 + 2 * (table.town == "c") + 3 * (table.site == "u")
    found = run(table, {"force": ("x3",), "group": ("site",)}, direction=direction)
    assert found.selected == ("x1", "x3", "town")
    model = {"x3"} if direction == "forward" else set(table) - {"y", "site"}
    for step in found.steps:
        small, large = (
            ols("y ~ site + " + " + ".join(terms), table).fit()
            for terms in (model - {step.name}, model | {step.name})
        )
        assert step.df == (small.df_resid - large.df_resid, large.df_resid)
        if step.df[0]:
            assert (step.f, step.p_value) == pytest.approx(large.compare_f_test(small)[:2])
        model ^= {step.name}


@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
@pytest.mark.parametrize("criterion", [None, "aic", "hdbic"])
def test_an_exact_fit_stops_cleanly(direction, criterion):
    table = noise(40, 6).eval("y = 2 + x2 + 0.001 * x5")
    found = run(table, direction=direction, criterion=criterion)
    assert found.stop == "exact fit"
    assert found.coefficients == pytest.approx({"x2": 1, "x5": 0.001})


def test_wide_data_is_cut_by_hdbic_and_trimmed():
    table = noise(150, 400).eval("x9 = x1 + x2 + 0.7 * x9").eval("y = x1 + x2 + 0.3 * y")
    found = run(table)
    assert (found.plan.rule, found.plan.criterion) == ("oga", "hdbic")
    assert [step.action for step in found.steps if step.name == "x9"] == ["add", "remove"]
    assert found.selected == ("x1", "x2")
    assert run(noise(150, 400)).selected == ()
    assert len(run(noise(30, 100), alpha=0.05).selected) > 5
    with pytest.raises(DataError, match="forward"):
        run(table, direction="backward")


@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
def test_max_size(direction):
    table = noise(100, 4).eval("y = y + 3 * x1 + 2 * x2 + x3")
    assert run(table, direction=direction, max_size=2).selected == ("x1", "x2")


def test_robust_sees_through_outliers():
    table = noise(400, 4)
    table["y"] = 5 + 0.5 * table.x2 + lfilter([1], [1, -0.7], table.y)
    table.loc[::20, "y"] += 300
    assert "x2" not in run(table).selected
    found = run(table, robust=True, alpha=0.01)
    assert found.coefficients == pytest.approx({"x2": 0.5}, abs=0.1)
    assert found.intercept == pytest.approx(5, abs=0.5)


def test_an_ill_conditioned_model_is_named():
    table = frame(np.linspace(-9, -3, 82)[:, None] ** np.arange(1, 12))
    found = run(table.assign(y=noise(82, 0).y), {"force": tuple(table)[:-1], "time": ("none",)})
    assert any("ill-conditioned" in note for note in found.notes)


@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 0},
        {"alpha": 0.1, "criterion": "bic"},
        {"alpha_remove": 0.1},
        {"direction": "both", "alpha": 0.1, "alpha_remove": 0.05},
        {"direction": "both", "rule": "stagewise"},
        {"direction": "up"},
        {"criterion": "cp"},
    ],
)
def test_wrong_usage(options):
    with pytest.raises(UsageError):
        run(frame(HALD), **options)
