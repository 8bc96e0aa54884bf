import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from series import panel, series

import rss_cli
from rss_cli import predict
from rss_cli.commands.app import run
from rss_cli.errors import DataError, UsageError

PLAIN = {"ar_order": 1, "adjust": "none"}


@pytest.fixture(scope="module")
def data():
    return series(400)


@pytest.fixture(scope="module")
def fit(data):
    return rss_cli.select(data[:300], **PLAIN)


def mean(fit, frame):
    slopes = fit.coefficients
    return (fit.intercept + frame[list(slopes)] @ list(slopes.values())).to_numpy()


def test_intervals_without_autocorrelation_are_the_textbook_ones():
    frame = series(60, rho=0)
    fit = rss_cli.select(frame[:40], method="single", predictors="a,b")
    design = sm.add_constant(frame[["a", "b"]])
    ols = sm.OLS(frame.y[:40], design[:40]).fit()
    found = predict(fit, frame[40:], level=0.9)
    expected = ols.get_prediction(design[40:]).conf_int(obs=True, alpha=0.1)
    assert_allclose(np.column_stack([found.low, found.high]), expected, rtol=1e-6)


def test_the_forecast_adds_the_last_error_and_starts_from_the_training_rows(data, fit):
    found = predict(fit, data[300:])
    errors = data.y.to_numpy() - mean(fit, data)
    assert_allclose(found.prediction, mean(fit, data[300:]))
    assert_allclose(found.forecast - found.prediction, fit.ar[0] * errors[299:-1], atol=1e-9)
    assert (found.forecast_high - found.forecast_low < found.high - found.low)[1:].all()


def test_a_gap_fades_the_forecast_and_widens_its_interval(data, fit):
    found = predict(fit, data.iloc[[310, 311, 314]])
    error = found.observed[1] - found.prediction[1]
    assert found.forecast[2] - found.prediction[2] == pytest.approx(fit.ar[0] ** 3 * error)
    widths = found.forecast_high - found.forecast_low
    assert widths[2] > 1.2 * widths[1]


def test_no_forecast_uses_its_own_response_or_a_later_one(data, fit):
    new = data[300:]
    changed = new.assign(y=new.y + np.where(new.index >= 340, 50, 0))
    before, after = predict(fit, new), predict(fit, changed)
    for name in ("forecast", "forecast_low", "forecast_high"):
        assert_array_equal(getattr(before, name)[:41], getattr(after, name)[:41])
    assert_array_equal(before.prediction, after.prediction)


def test_rows_at_the_same_time_do_not_inform_each_other(data, fit):
    found = predict(fit, data.iloc[[300, 301, 301, 302]])
    assert_allclose(found.forecast[1:3], predict(fit, data[300:303]).forecast[1])


@pytest.mark.parametrize("spikes", [[320], [320, 321]])
def test_a_gross_outlier_counts_as_an_unknown_response(data, fit, spikes):
    spiked, blank = data[300:].copy(), data[300:].copy()
    spiked.loc[spikes, "y"], blank.loc[spikes, "y"] = 5000, np.nan
    assert_allclose(predict(fit, spiked).forecast, predict(fit, blank).forecast)


def test_output_follows_the_input_order(data, fit):
    shuffled = data[300:].sample(frac=1, random_state=1)
    ordered = predict(fit, data[300:]).forecast
    assert_allclose(predict(fit, shuffled).forecast, ordered[shuffled.index - 300])


def test_without_dates_new_rows_follow_the_training_rows_and_its_own_do_not(data):
    undated = data.drop(columns="date")
    fit = rss_cli.select(undated[:300], **PLAIN)
    carried = fit.ar[0] * (undated.y - mean(fit, undated))
    new, own = predict(fit, undated[300:]), predict(fit, undated[:300])
    assert new.forecast[0] - new.prediction[0] == pytest.approx(carried[299])
    assert np.isnan(own.forecast[0])
    assert_allclose((own.forecast - own.prediction)[1:], carried[:299], atol=1e-9)


def test_series_keep_their_own_levels_and_histories():
    frame = panel()
    fit = rss_cli.select(frame[:300], group="site", **PLAIN)
    new = frame[300:].replace({"west": "east"})
    found = predict(fit, new).table().to_pandas()
    assert found.reason.notna().equals(found.site == "east")
    for _, own in found[found.site != "east"].groupby("site"):
        errors = (own.observed - own.prediction).to_numpy()
        assert abs(errors.mean()) < 2
        assert_allclose((own.forecast - own.prediction)[1:], fit.ar[0] * errors[:-1])


def test_a_logged_response_comes_back_in_its_own_units(data, fit):
    raised = data.assign(y=np.exp(data.y / 10))
    found = predict(rss_cli.select(raised[:300], log="y", **PLAIN), raised[300:])
    linear = predict(fit, data[300:])
    assert_allclose(found.observed, raised.y[300:], rtol=1e-11)
    for name in ("prediction", "low", "forecast_high"):
        unbounded = getattr(linear, name) > 0
        expected = np.exp(getattr(linear, name) / 10)
        assert_allclose(getattr(found, name)[unbounded], expected[unbounded], rtol=1e-4)
    assert any("median" in note for note in found.notes)


def test_only_what_the_model_needs_can_blank_a_row(data):
    frame = data.assign(wind=np.resize(["N", "S", "S", "E", "N"], 400))
    frame["y"] += 5 * (frame.wind == "N")
    fit = rss_cli.select(frame[:300], **PLAIN)
    new = frame[300:304].drop(columns=["y", "d"])
    new.loc[300, "c"], new.loc[301, "a"], new.loc[302, "wind"] = np.nan, np.nan, "W"
    found = predict(fit, new)
    assert np.isnan(found.prediction).tolist() == [False, True, True, False]
    reasons = found.reason.to_pylist()
    assert reasons[0] is None and "missing a" in reasons[1] and "wind" in reasons[2]


def test_an_empty_selection_predicts_the_level(data):
    fit = rss_cli.select(data.drop(columns=["a", "b"]), time="none")
    found = predict(fit, data[:3])
    assert fit.selected == ()
    assert_allclose(found.prediction, fit.intercept)
    assert np.isnan(found.forecast).all()


def test_the_model_of_one_job_predicts_only_that_jobs_rows(data, fit):
    new = pd.concat([data[300:].assign(site="north"), data[300:].assign(site="south", y=0)])
    found = predict(replace(fit, by={"site": "north"}), new)
    assert_allclose(found.forecast[:100], predict(fit, data[300:]).forecast)
    assert np.isnan(found.prediction[100:]).all()


def test_mistakes_are_named(data, fit):
    with pytest.raises(UsageError, match="--level"):
        predict(fit, data, level=95)
    with pytest.raises(DataError, match="rss select"):
        predict(rss_cli.rectify(data), data)
    with pytest.raises(DataError, match="'b'"):
        predict(fit, data.drop(columns="b"))
    with pytest.raises(DataError, match="'date'"):
        predict(rss_cli.select(data, adjust="weekday"), data.drop(columns="date"))


def test_every_format_holds_the_same_rows(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    frame = panel(sites=("=1+1", "south"))
    frame[:200].to_csv("old.csv", index=False)
    frame[200:].to_csv("new.csv", index=False)
    assert run(["select", "old.csv", "--group", "site", "-o", "fit.parquet"]) == 0
    capfd.readouterr()
    command = ["predict", "fit.parquet", "new.csv"]

    assert run(command) == 0
    written = pd.read_csv(io.StringIO(capfd.readouterr().out))
    assert written.row.tolist() == list(range(1, 41))
    assert (written.date[0], written.site[0]) == ("2020-04-10", "'=1+1")
    assert run([*command, "-o", "out.json"]) == run([*command, "-o", "out.parquet"]) == 0
    record = json.loads((tmp_path / "out.json").read_text())
    assert record["rows"] == {"read": 40, "used": 40}
    for other in (pd.DataFrame(record["predictions"]), pd.read_parquet("out.parquet")):
        assert other.site[0] == "=1+1"
        assert_allclose(other.forecast_high, written.forecast_high)
    assert run([*command, "--format", "table"]) == 0
    assert "95% from" in capfd.readouterr().out
    assert run([*command, "-o", "new.csv"]) == 2
