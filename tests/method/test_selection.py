"""Selection and the final model, on simulated series whose drivers are known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from series import series

import rss_cli
from rss_cli.errors import DataError

SAMPLE = Path(__file__).parents[2] / "sample_data/air_quality.csv"
each_method = pytest.mark.parametrize("method", ["robust", "paper", "multisplit", "single"])


def by_name(result):
    return {variable.name: variable for variable in result.selection.variables}


def test_the_sample_file_gives_its_documented_truth():
    result = rss_cli.select(SAMPLE, criterion="bic", splits=50)
    assert result.selected == ("SO2", "NO2", "CO", "O3", "WD", "Temp", "Hum")
    assert result.concentration.outliers == pytest.approx(98 + 66, abs=3)


@each_method
@pytest.mark.parametrize(("factor", "shift"), [(1e150, 0), (1e-150, 0), (-7, 1e9)])
def test_units_change_nothing(method, factor, shift):
    frame = series(300)
    frame.loc[::30, "y"] += 25
    plain = rss_cli.select(frame, method=method)
    moved = frame.assign(a=frame.a * factor + shift, y=frame.y * abs(factor) + shift)
    result = rss_cli.select(moved, method=method)
    assert [v.frequency for v in result.selection.variables] == [
        v.frequency for v in plain.selection.variables
    ]
    assert result.coefficients["b"] / abs(factor) == pytest.approx(
        plain.coefficients["b"], rel=1e-4
    )


@each_method
def test_force_and_exclude(method):
    result = rss_cli.select(series(300, rho=0), method=method, force="d", exclude="a")
    assert result.selected == ("b", "d")
    assert by_name(result)["d"].status == "forced"


def test_the_classical_final_model_is_ordinary_least_squares():
    frame = series(200, rho=0)[["a", "b", "y"]]
    model = rss_cli.select(frame, method="single").selection.model
    fit = sm.OLS(frame.y, sm.add_constant(frame[["a", "b"]])).fit()
    terms = [model.intercept, *model.coefficients]
    assert [term.estimate for term in terms] == pytest.approx(list(fit.params))
    assert [term.std_error for term in terms] == pytest.approx(list(fit.bse))
    assert model.r_squared == pytest.approx(fit.rsquared)


def test_the_default_final_model_is_generalised_least_squares_across_gaps():
    frame = series(300).sample(frac=0.8, random_state=0).sort_index()
    result = rss_cli.select(frame, adjust="none")
    covariance = result.ar[0] ** np.abs(np.subtract.outer(*[frame.index.to_numpy()] * 2))
    fit = sm.GLS(frame.y, sm.add_constant(frame[["a", "b"]]), sigma=covariance).fit()
    assert list(result.coefficients.values()) == pytest.approx(list(fit.params)[1:])
    assert result.intercept == pytest.approx((frame.y - frame[["a", "b"]] @ fit.params[1:]).mean())


@each_method
def test_an_exact_fit_gives_its_columns(method):
    frame = series(200)
    result = rss_cli.select(frame.assign(y=frame.a + 2 * frame.d), method=method)
    assert result.selection.exact_fit
    assert result.coefficients == pytest.approx({"a": 1, "d": 2})


def test_a_total_beside_its_parts_is_named_and_preferred_when_it_is_the_driver():
    frame = series(400)
    frame["total"] = frame.c + frame.d
    result = rss_cli.select(frame.assign(y=frame.y + frame.total))
    assert result.selected == ("a", "b", "total")
    assert any("'total' is exactly dependent on 'c' and 'd'" in note for note in result.notes)


@pytest.mark.parametrize("copies", [2, 9])
def test_one_of_near_substitutes_is_kept(copies):
    frame = series(500)
    noise = 0.03 * np.random.default_rng(1).standard_normal((copies, 500))
    twins = {f"a{index}": frame.a + row for index, row in enumerate(noise)}
    frame["y"] -= 1.6 * frame.a
    result = rss_cli.select(frame.drop(columns="a").assign(**twins))
    (kept,) = set(result.selected) & set(twins)
    others = [by_name(result)[name] for name in twins if name != kept]
    assert {(other.status, other.substitute_for) for other in others} == {("substitute", kept)}


def test_a_threshold_lets_frequency_alone_decide():
    result = rss_cli.select(series(300), criterion="aic", threshold=0.05)
    variables = result.selection.variables
    assert [v.selected for v in variables] == [v.frequency >= 0.05 for v in variables]
    assert len(result.selected) > 2


def test_expected_false_sets_the_threshold_or_says_that_none_can():
    selection = rss_cli.select(series(300), expected_false=2).selection
    assert selection.threshold == pytest.approx((1 + selection.mean_size**2 / 4 / 2) / 2)
    notes = rss_cli.select(series(300), expected_false=0.1).notes
    assert any("No threshold can meet" in note for note in notes)


def test_a_lag_that_is_offered_is_selected_under_its_own_name():
    frame = series(600)
    frame["y"] += frame.c.shift(2).fillna(0)
    result = rss_cli.select(frame, lags="c:2")
    assert result.selected == ("a", "b", "c[t-2]")


@pytest.mark.parametrize("search", ["auto", "stepwise", "oga"])
def test_wide_data_with_outliers(search):
    frame = series(150).drop(columns="date")
    noise = pd.DataFrame(np.random.default_rng(9).standard_normal((150, 600))).add_prefix("g")
    frame.loc[::20, "y"] += 30
    result = rss_cli.select(frame.join(noise), search=search)
    assert result.selected == ("a", "b")
    assert result.selection.level == pytest.approx(0.05 / 604)
    assert not result.selection.exact


def test_a_factor_with_many_levels_is_searched_exactly():
    rng = np.random.default_rng(2)
    frame, level = series(3000), rng.integers(120, size=3000)
    frame = frame.assign(site=[f"s{i}" for i in level], y=frame.y + rng.normal(0, 2, 120)[level])
    result = rss_cli.select(frame, splits=5)
    assert result.selected == ("a", "b", "site")
    assert result.selection.exact


def test_long_data_may_have_over_a_hundred_drivers():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.standard_normal((2000, 130))).add_prefix("x")
    frame["y"] = frame.iloc[:, :110].sum(axis=1) + rng.standard_normal(2000)
    result = rss_cli.select(frame, splits=3)
    assert result.selected == tuple(frame.columns[:110])
    assert (result.selection.search, result.selection.exact) == ("stepwise", False)


def test_max_size_and_runners_up():
    selection = rss_cli.select(series(300), max_size=1, top=2).selection
    assert selection.selected == ("b",)
    assert [model.variables for model in selection.top] == [("b",), ("a",)]


def test_too_few_rows_says_how_many_are_needed():
    with pytest.raises(DataError, match="at least 20 complete rows here, and there are 12"):
        rss_cli.select(series(12))
