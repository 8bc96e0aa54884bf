"""Responses that multiply, count or answer yes or no, and known weights."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from series import series

import rss_cli
from rss_cli.errors import DataError


def multiplied(rows=1500):
    frame = series(rows, rho=0.5)
    return frame.assign(y=np.exp(frame.y / 4))


@pytest.mark.parametrize("name", ["log", "binary"])
def test_counts_and_events_agree_with_a_generalised_linear_model(name):
    frame, rng = series(1500), np.random.default_rng(1)
    linear = 0.5 * frame.a - 0.4 * frame.b - 0.3
    frame["y"] = rng.poisson(np.exp(linear)) if name == "log" else rng.binomial(1, expit(linear))
    result = rss_cli.select(frame, time="none")
    family = sm.families.Poisson() if name == "log" else sm.families.Binomial()
    fit = sm.GLM(frame.y, sm.add_constant(frame[["a", "b"]]), family=family).fit()
    assert (result.family.name, result.selected) == (name, ("a", "b"))
    assert [result.intercept, *result.coefficients.values()] == pytest.approx(
        list(fit.params), abs=1e-3
    )
    errors = [each.std_error for each in result.selection.model.coefficients]
    assert errors == pytest.approx(list(fit.bse)[1:], rel=0.15)
    assert rss_cli.predict(result, frame).prediction == pytest.approx(fit.fittedvalues, rel=5e-3)


def test_effects_that_multiply_are_fitted_on_the_log_scale_and_predicted_as_means():
    frame = multiplied()
    result = rss_cli.select(frame)
    assert (result.family.name, result.family.offset) == ("log", 0)
    assert result.coefficients == pytest.approx({"a": 0.5, "b": -0.75}, abs=0.03)
    made = rss_cli.predict(result, frame)
    assert made.prediction.mean() == pytest.approx(frame.y.mean(), rel=0.01)
    assert made.low.min() > 0
    assert rss_cli.select(frame, family="normal").family.name == "normal"


def test_a_skewed_response_that_adds_stays_normal():
    frame = series(1000)
    frame["c"] = np.exp(frame.c)
    result = rss_cli.select(frame.assign(y=frame.y + 10 + 15 * frame.c))
    assert result.family.name == "normal"
    assert result.coefficients["c"] == pytest.approx(15, abs=0.1)


def test_predictions_stay_centred_where_the_spread_changes_with_the_fit():
    frame, rng = series(6000, rho=0), np.random.default_rng(1)
    noise = rng.standard_normal(6000) * np.where(frame.a < 0, 0.9, 0.15)
    frame["y"] = np.exp(3 + frame.a + noise)
    made = rss_cli.predict(rss_cli.select(frame, family="log", shapes="none"), frame).prediction
    for rows in (frame.a < -0.5, frame.a > 0.5):
        assert made[rows].mean() == pytest.approx(frame.y[rows].mean(), rel=0.07)


def test_a_family_that_cannot_hold_the_response_is_refused():
    with pytest.raises(DataError, match="negative"):
        rss_cli.select(series().assign(y=lambda f: f.y - 10), family="log")
    with pytest.raises(DataError, match="binary"):
        rss_cli.select(series(), family="binary")


def test_known_weights_give_weighted_least_squares():
    frame, rng = series(400, rho=0), np.random.default_rng(1)
    frame["w"] = rng.choice([1.0, 25.0], 400)
    frame["y"] = 2 * frame.a - 3 * frame.b + rng.standard_normal(400) / np.sqrt(frame.w)
    fit = sm.WLS(frame.y, sm.add_constant(frame[["a", "b"]]), weights=frame.w).fit()
    for method in ("single", "robust"):
        result = rss_cli.select(frame, weights="w", method=method, time="none")
        assert [result.intercept, *result.coefficients.values()] == pytest.approx(list(fit.params))
    made = rss_cli.predict(result, frame)
    widths = (made.high - made.low)[frame.w == 1].mean() / (made.high - made.low)[
        frame.w > 1
    ].mean()
    assert widths == pytest.approx(5, rel=0.05)


def test_a_yes_no_response_is_scored_and_normalised_as_a_probability():
    frame = series(600)
    frame["y"] = np.random.default_rng(1).binomial(1, expit(2 * frame.a))
    result = rss_cli.select(frame)
    assert rss_cli.predict(result, frame).score.coverage is None
    assert rss_cli.explain(result).normalised == pytest.approx(0.5, abs=0.1)
