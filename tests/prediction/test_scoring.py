import numpy as np
import pytest
from effects import BASE

import rss_cli

TABLE = BASE.assign(y=BASE.y + 4 * np.cos(2 * np.pi * BASE.index / 365.25))
OLD, NEW = TABLE[:1100], TABLE[1100:]


@pytest.fixture(scope="module")
def fit():
    return rss_cli.select(OLD, "y")


def test_the_score_is_that_of_the_rows_with_a_response(fit):
    new = NEW.assign(y=NEW.y.mask(NEW.index % 3 == 0))
    found = rss_cli.predict(fit, new)
    rows = found.table().to_pandas().dropna(subset="observed")
    clean = OLD[fit.rows.kept]
    usual = new.date.dt.month.map(clean.groupby(clean.date.dt.month).y.mean())
    score = found.score
    assert (score.rows, score.baseline) == (new.y.count(), "seasonal mean")
    assert score.rmse == pytest.approx(((rows.prediction - rows.observed) ** 2).mean() ** 0.5)
    assert score.bias == pytest.approx((rows.prediction - rows.observed).mean())
    assert score.coverage == pytest.approx(rows.observed.between(rows.low, rows.high).mean())
    assert score.baseline_rmse == pytest.approx(((usual - new.y) ** 2).mean() ** 0.5)
    assert score.forecast_rmse < score.rmse < score.baseline_rmse / 2
    assert f"RMSE {score.rmse:.4g}" in found.notes[-1]


def test_no_response_no_score(fit):
    found = rss_cli.predict(fit, NEW.drop(columns="y"))
    assert (found.score, found.warnings) == (None, ())


def test_values_far_outside_the_training_range_get_a_warning(fit):
    far = NEW.assign(a=NEW.a.mask(NEW.index < 1103, 50), c=1000)
    (warning,) = rss_cli.predict(fit, far).warnings
    assert warning.code == "out_of_range"
    assert "a in 3 rows" in warning.message and "c in" not in warning.message
