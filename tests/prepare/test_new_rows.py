"""New rows that continue the training rows. The oracle is a fit to both together."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prepare.preparing import continued, dates, holed, panel, prepared, table

LOOKING_BACK = [{"lags": "a:1,3"}, {"diff": "a,y"}, {"horizon": 2}]
SECONDS = np.random.default_rng(4).exponential(600, 120).cumsum().round()
AXES = {
    "dates": (table(date=dates()).drop([50, 98]), {}),
    "business days": (table(date=dates(step="B")), {}),
    "months": (table(date=dates(step="ME")), {}),
    "numbers": (table(t=np.arange(120) * 2.5), {"time": "t"}),
    "file order": (table(), {}),
    "groups": (panel().sort_values("date"), {"group": "site"}),
    "groups in file order": (table(site=["u", "v", "v"] * 40), {"group": "site"}),
    "a split period": (table(date=dates(step="4h")), {"resample": "1D", "sum": "b"}),
}


@pytest.mark.parametrize("looking_back", LOOKING_BACK)
@pytest.mark.parametrize("axis", AXES)
def test_new_rows_are_encoded_as_training_would(axis, looking_back):
    frame, given = AXES[axis]
    whole = prepared(frame, **given, **looking_back)
    new = continued(frame[:-21], frame[-21:], **given, **looking_back)
    there = whole.position[-21:]
    rows, here = there[there >= 0], new.position[there >= 0]
    assert len(rows) >= 18
    for field in ("x", "y", "tick", "group"):
        assert_allclose(getattr(new, field)[here], getattr(whole, field)[rows])
    assert [why == "" for why in new.reasons] == (there >= 0).tolist()

    def cells(*parts):
        rows = np.vstack([np.column_stack([p.group, p.tick, p.x]) for p in parts])
        return rows[np.lexsort((rows[:, 1], rows[:, 0]))]

    assert_allclose(cells(new, new.past), cells(whole, whole.incomplete))


def test_irregular_rows_keep_their_ticks_wherever_the_new_rows_start():
    frame = table(when=pd.Timestamp("2020") + pd.to_timedelta(SECONDS, "s"))
    tick = prepared(frame).tick
    new = continued(frame, frame[70:90:2])
    assert_array_equal(new.tick, tick[70:90:2])
    assert_array_equal(new.past.tick, np.delete(tick, np.arange(70, 90, 2)))


def test_a_row_put_between_irregular_ones_moves_no_other():
    frame = table(when=pd.Timestamp("2020") + pd.to_timedelta(SECONDS, "s"))
    extra = frame[5:60].assign(when=lambda f: f.when + pd.Timedelta("1ms"))
    new = continued(frame, pd.concat([frame, extra]))
    assert_array_equal(new.tick[new.position[:120]], prepared(frame).tick)
    assert (np.diff(new.tick) >= 0).all()


def test_the_training_rows_again_in_file_order():
    assert_array_equal(continued(table(), table(), same_rows=True).tick, np.arange(120))
    assert_array_equal(continued(table(), table()).tick, np.arange(120, 240))


def test_rows_without_dates_follow_dated_ones():
    new = continued(table(date=dates(step="2D")), table(3))
    assert (new.tick.tolist(), new.clock) == ([120, 121, 122], None)
    assert_array_equal(new.past.x, table()[["a", "b"]])


def test_rows_outside_the_period_are_no_past():
    frame = table(date=dates())
    assert_array_equal(continued(frame[:100], frame[100:], start="2020-02").past.tick, range(69))


def test_a_lagged_factor_keeps_levels_that_the_new_rows_lack():
    frame = table(sky=["sun", "sun", "fog"] * 40)
    new = continued(frame, table(2, sky=["SUN", "hail"]), lags="sky:1", exclude="sky")
    assert_array_equal(new.x[:, 2], [1, 0])


def test_holes_get_the_training_values_if_the_fit_filled_them():
    frame = table(sky=["sun", "sun", "fog"] * 40, wd=[10, 20, 80] * 40)
    new = table(2, a=[None, 50.5], sky=[None, "fog"], wd=[None, 200])
    found = continued(frame, new, missing="median", circular="wd")
    angle = np.radians(20)
    assert_allclose(found.x[0], [frame.a.median(), new.b[0], 0, np.sin(angle), np.cos(angle)])
    assert found.reasons == ("", "")
    assert continued(frame, new, circular="wd").reasons == ("missing a", "")


def test_interpolation_reaches_back_into_the_training_rows():
    frame = table(a=holed(table().a, [100]))
    new = continued(frame[:100], frame[100:], fill=["a"])
    assert new.x[0, 0] == pytest.approx((frame.a[99] + frame.a[101]) / 2)
