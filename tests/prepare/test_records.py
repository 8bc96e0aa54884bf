"""Rows that are no new evidence, sorted files, mixed rates, and columns that tell the time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prepare.preparing import assert_same, continued, dates, holed, names, prepared, reason, table
from scipy.signal import lfilter

import rss_cli
from rss_cli.errors import DataError

N = 600
ROW = np.arange(N)
RNG = np.random.default_rng(7)
SMOOTH = lfilter([1], [1, -0.98], RNG.standard_normal(N))


def assert_same_rows(one, other):
    for field in ("x", "y", "tick"):
        assert_allclose(getattr(one, field), getattr(other, field))


@pytest.mark.parametrize("response", [table(N).y, RNG.poisson(1, N), RNG.integers(2, size=N)])
@pytest.mark.parametrize("dated", [True, False])
def test_held_rows_count_once(response, dated):
    real = table(N, y=response)
    time = {"date": dates(N)} if dated else {}
    frame = real.iloc[(ROW + 1) // 3 * 3 % N].reset_index(drop=True).assign(**time)[:-1]
    dataset = prepared(frame)
    assert_same_rows(dataset, prepared(real[::3].reset_index(drop=True)))
    assert reason(dataset, 3) == "repeats the reading before"
    new = continued(frame, frame, same_rows=True)
    assert_array_equal(new.tick[new.position], (ROW[:-1] + 1) // 3)


def test_a_monthly_response_on_daily_rows_is_one_row_a_month():
    frame = table(1000, date=dates(1000, start="2020-01-20"))
    month = frame.date.dt.to_period("M")
    frame["y"] = frame.groupby(month).y.transform("first")
    dataset, expected = prepared(frame), frame.groupby(month)[["a", "b", "y"]].mean()
    assert_allclose(dataset.x, expected[["a", "b"]])
    assert_allclose(dataset.y, expected.y)
    assert dataset.layout.time.description == "date, monthly"
    new = continued(frame[:800], frame[800:])
    assert_array_equal(new.tick[new.position], pd.factorize(month)[0][800:])
    assert_allclose(new.x, dataset.x[new.tick])
    assert_array_equal(new.past.tick, np.arange(new.tick[0]))


@pytest.mark.parametrize("columns", [["y"], ["a", "b", "y"]])
def test_a_frozen_stretch_is_a_gap(columns):
    frame = table(N, date=dates(N))
    frame.loc[200:299, columns] = frame.loc[200, columns].to_numpy(float)
    dataset = prepared(frame)
    assert_array_equal(dataset.tick, np.delete(ROW, np.arange(201, 300)))
    assert_array_equal(dataset.incomplete.x, frame[["a", "b"]][201:300])
    assert "repeats the reading before (99)" in dataset.notes[0]


@pytest.mark.parametrize("decimals", [5, 15])
def test_interpolated_rows_are_left_out(decimals):
    real = table(N + 1)[::4]
    frame = real.reindex(range(N + 1)).interpolate().round(decimals).assign(date=dates(N + 1))
    dataset = prepared(frame)
    assert_same_rows(dataset, prepared(real.round(decimals).reset_index(drop=True)))
    assert reason(dataset, 1) == "interpolated between readings"
    assert_array_equal(continued(frame, frame[5:]).tick, np.arange(5, N + 1) // 4)


@pytest.mark.parametrize(
    "response",
    [
        np.maximum(SMOOTH, 0),
        np.minimum(SMOOTH + 95, 96),
        np.where(ROW == 5, 0.3, np.maximum(SMOOTH + 3, 2)),  # a detection limit, once undercut
        np.round(SMOOTH / 3),
        np.round(SMOOTH) / 1.8,
        np.round(20 * np.sin(ROW / 100), 1),
        np.sin(ROW / 100),
        ROW % 24,
        ROW % 7 + np.repeat(RNG.integers(200, size=N), 7)[:N],
        RNG.poisson(0.3, N),
        (SMOOTH > 0) * 1,
    ],
)
@pytest.mark.parametrize("hold", [1, 24])
def test_real_readings_that_tie_or_run_straight_stay(response, hold):
    frame = table(N).iloc[ROW // hold].reset_index(drop=True).assign(y=response)
    assert len(prepared(frame.assign(date=dates(N, "h"))).y) == N


def test_uneven_holds_are_not_mixed_with_their_neighbours():
    hold = np.repeat(np.arange(40), RNG.integers(12, 19, 40))
    frame = table(len(hold), date=dates(len(hold)), y=table(40).y.to_numpy()[hold])
    dataset, expected = prepared(frame), frame.groupby(hold).a.mean()
    assert 36 <= len(dataset.y) <= 40
    assert np.isclose(dataset.x[:, :1], expected).any(axis=1).mean() > 0.8
    new = continued(frame, frame)
    starts = np.flatnonzero(np.diff(hold, prepend=-1))
    assert_array_equal(new.tick[new.position[starts]], dataset.tick[dataset.position[starts]])


def test_undated_neighbours_with_a_value_in_common_stay():
    household = np.cumsum(RNG.random(N) < 0.8)
    assert len(prepared(table(N, y=table(N + 1).y.to_numpy()[household])).y) == N


@pytest.mark.parametrize("usual", [1.4, 18])
def test_like_subjects_in_a_sorted_table_stay(usual):
    people = table(N).round(1)
    twins = people.iloc[np.repeat(ROW, np.random.default_rng(0).geometric(1 / usual, N))]
    assert len(prepared(twins.reset_index(drop=True)).y) == len(twins)


def test_undated_towns_of_all_sizes_stay():
    town = np.repeat(np.arange(100), np.random.default_rng(0).permutation([1, 2, 3, 4, 40] * 20))
    assert len(prepared(table(len(town), y=table(100).y.to_numpy()[town])).y) == len(town)


def test_an_undated_logger_that_froze_is_still_found():
    frame = table(N)
    frame.iloc[200:300] = frame.iloc[200]
    assert_array_equal(prepared(frame).tick, np.delete(ROW, np.arange(201, 300)))


def test_a_rounded_quantity_that_starts_slowly_stays():
    growth = np.round(3 * np.exp(ROW[:260] / 30 + 0.02 * SMOOTH[:260] * (ROW[:260] > 100)))
    assert len(prepared(table(260, year=1750 + ROW[:260], y=growth)).y) == 260


def test_too_few_rows_are_blamed_on_the_copies():
    frame = table(8).iloc[ROW[:240] // 30].reset_index(drop=True).assign(date=dates(240))
    with pytest.raises(DataError, match=r"there are 8\. .* repeats the reading before"):
        rss_cli.select(frame)


def test_people_with_the_same_few_codes_stay():
    people = pd.DataFrame({"age": RNG.integers(90, size=N), "y": RNG.integers(2, size=N)})
    assert len(prepared(people.iloc[np.cumsum(RNG.random(N) < 0.6)].reset_index(drop=True)).y) == N


def test_a_night_at_zero_in_every_column_stays():
    sun = np.maximum(np.sin(ROW * np.pi / 12 + 0.1), 0) * RNG.uniform(0.5, 1, (3, N))
    assert len(prepared(table(N, a=sun[0], b=sun[1], y=sun[2])).y) == N


@pytest.mark.parametrize("key", ["y", "a"])
@pytest.mark.parametrize("ascending", [True, False])
@pytest.mark.parametrize("n", [30, 400])
def test_a_sorted_file_is_unordered(key, ascending, n):
    frame = table(n).assign(y=lambda f: np.exp(f.a + f.y).round(2))
    frame = frame.sort_values(key, ascending=ascending, ignore_index=True)
    dataset = prepared(frame)
    assert_same(dataset, prepared(frame, time="none"))
    assert f"sorted by '{key}'" in dataset.notes[0]
    assert prepared(frame, lags="b:1").layout.time.kind == "file"


@pytest.mark.parametrize(
    "columns",
    [
        {"y": np.cumsum(RNG.normal(5, 1, N))},
        {"a": np.cumsum(RNG.exponential(1, N)), "y": SMOOTH},
        {"a": (ROW > 400) * 1},
    ],
)
def test_a_series_that_only_rises_is_not_sorted(columns):
    assert prepared(table(N, **columns)).layout.time.kind == "file"


@pytest.mark.parametrize(("slow", "hours"), [("D", 60), ("D", 10), ("MS", 60), ("MS", 10)])
def test_each_series_has_its_own_step(slow, hours):
    when = np.concatenate([dates(3), dates(hours + 2, "h").delete(4), dates(151, slow).delete(4)])
    sizes = [3, hours + 1, 150]
    frame = table(len(when), date=when, g=np.repeat(["dead", "fast", "slow"], sizes))
    frame["y"] = holed(frame.y, slice(3))
    dataset = prepared(frame, group="g")
    for group, size in enumerate(sizes[1:]):
        tick = dataset.tick[dataset.group == group]
        assert_array_equal(tick - tick[0], np.delete(np.arange(size + 1), 4))
    new = continued(frame[:-5], frame[-5:], group="g")
    assert_array_equal(new.tick, dataset.tick[-5:])


def test_columns_that_restate_the_time_are_set_aside():
    when = dates(3000, "6h")
    restated = {
        "yr": (when.year > 2020) * (when.year - 2020),
        "m": when.month,
        "monthname": when.strftime("%B"),
        "julian": when.day_of_year,
        "dow": (when.day_of_week + 1) % 7,
        "isoweek": when.isocalendar().week.to_numpy(int),
        "hod": when.hour,
        "elapsed": np.round(2020 + np.arange(3000) / 1461, 3),
    }
    kept = {
        "weekend": (when.day_of_week > 4) * 1,
        "law": (when.year > 2020) * 1,
        "population": np.arange(3000) + RNG.normal(0, 5, 3000),
        "tax": np.array([5, 9, 7])[when.year - 2020],
    }
    frame = table(3000, date=when, **restated, **kept)
    assert names(prepared(frame)) == ["a", "b", *kept]
    assert names(prepared(frame, force="m", categorical="hod"))[2:4] == ["m", "hod"]


def test_two_years_coded_as_0_and_1_go_by_their_name():
    when = dates(731)
    frame = table(731, date=when, yr=when.year - 2020, ban=when.year - 2020)
    assert names(prepared(frame)) == ["a", "b", "ban"]
