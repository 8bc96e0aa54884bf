"""Predictions are centred, bounded and honest about trends and tails."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from series import series

import rss_cli


def test_skewed_shocks_leave_predictions_centred_and_intervals_leaning():
    frame, rng = series(6000), np.random.default_rng(1)
    errors = lfilter([1], [1, -0.6], rng.exponential(size=6000) ** 1.5)
    frame["y"] = 2 * frame.a + errors - 20
    made = rss_cli.predict(rss_cli.select(frame[:4000]), frame[4000:])
    y = frame.y[4000:].to_numpy()
    assert np.mean(y - made.prediction) == pytest.approx(0, abs=0.35)
    assert np.mean(made.high - made.prediction) > 1.5 * np.mean(made.prediction - made.low)
    assert np.mean(y > made.high) == pytest.approx(0.03, abs=0.02)


def test_one_enormous_shock_does_not_move_the_level():
    frame = series(700, rho=0.9)
    frame.loc[100:, "y"] += 800 * 0.9 ** np.arange(600)
    made = rss_cli.predict(rss_cli.select(frame[:500], adjust="none", family="normal"), frame[500:])
    assert np.mean(frame.y[500:] - made.prediction) == pytest.approx(0, abs=2.5)


def test_a_share_stays_between_0_and_100():
    frame = series(400)
    result = rss_cli.select(frame.assign(y=np.clip(6 * frame.y, 0, 100)), family="normal")
    made = rss_cli.predict(result, frame.assign(a=5 * frame.a))
    assert (made.low.min(), made.high.max()) == (0, 100)


def far_ahead(pattern):
    """The level that is predicted 600 days after 600 days with this pattern."""
    frame = series(600, rho=0.3)
    result = rss_cli.select(frame.assign(y=frame.y + pattern(np.arange(600) / 600)))
    new = pd.DataFrame({"date": [frame.date[599] + pd.Timedelta(days=600)], "a": 0.0, "b": 0.0})
    return rss_cli.predict(result, new).prediction[0] - 10


def test_a_steady_trend_goes_on():
    assert far_ahead(lambda t: 5 * t) == pytest.approx(10, abs=1)


def test_a_trend_that_has_levelled_off_holds_still():
    assert far_ahead(lambda t: 8 * (1 - (1 - t) ** 3)) == pytest.approx(8, abs=1)


def test_a_slow_swing_dies_away():
    assert far_ahead(lambda t: 3 * (2 * t - 1) ** 2 - 1) == pytest.approx(0, abs=0.5)
