"""Columns, time, resampling and new data, from a DataFrame to arrays. pandas is the oracle."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prepare.preparing import (
    assert_same,
    continued,
    dates,
    encoded,
    holed,
    names,
    panel,
    prepared,
    reason,
    table,
)

from rss_cli.errors import DataError, RssError, UsageError

# Columns


def test_response_rule():
    assert prepared(table(z=np.arange(120) % 7)).layout.target_source == "name"
    frame = table(site=np.arange(120) % 2, junk=np.arange(120) % 7, row=np.arange(120))
    layout = prepared(frame.rename(columns={"y": "pm"}), group="site", exclude="junk").layout
    assert (layout.response.name, layout.target_source) == ("pm", "last numeric column")


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (table(y=1.5), "constant"),
        (table(y=["u", "v"] * 60), "must be numeric"),
        (table(1), "one row"),
        (table(a=1, b=2), "No column is left"),
    ],
)
def test_hopeless_tables(frame, message):
    with pytest.raises(DataError, match=message):
        prepared(frame)


@pytest.mark.parametrize(
    "values",
    [
        np.arange(120) + 500,
        np.arange(120)[::-1],
        np.random.default_rng(1).permutation(150)[:120],
        [f"sample {i}" for i in range(120)],
        np.full(120, 3.5),
        holed(np.sin(np.arange(120)), slice(70)),
    ],
)
def test_unfit_columns_are_set_aside(values):
    dataset = prepared(table(extra=values))
    assert_same(dataset, prepared(table()))
    assert "'extra'" in dataset.notes[0]


def test_small_files_keep_consecutive_measurements():
    frame = table(12, dose=np.arange(12) + 20, run=np.arange(12) + 1, id=np.arange(12) * 3 + 50)
    assert names(prepared(frame)) == ["a", "b", "dose"]


def test_naming_overrides_the_heuristics():
    frame = table(t=np.arange(120), thin=holed(np.sin(np.arange(120)), slice(70)))
    dataset = prepared(frame, force="t", predictors="thin,a")
    assert names(dataset) == ["a", "t", "thin"]
    assert len(dataset.y) == 50


def test_partly_empty_columns_do_not_cost_most_rows_together():
    wave = np.sin(np.arange(120))
    dataset = prepared(table(u=holed(wave, slice(45)), v=holed(wave, slice(80, 120))))
    assert (names(dataset), len(dataset.y)) == (["a", "b", "v"], 80)


def test_a_column_constant_on_complete_rows_is_set_aside():
    frame = table(flag=np.arange(120) == 7)
    frame.loc[7, "a"] = np.nan
    assert names(prepared(frame)) == ["a", "b"]


def test_status_text_costs_no_rows_but_a_lone_status_is_a_factor():
    text = ["P", "R", None] * 40
    assert_same(prepared(table(**{"Status": text, "Status.1": text})), prepared(table()))
    assert_same(prepared(table(a_flag=text)), prepared(table()))
    assert "status" in names(prepared(table(status=text)))


def test_excluding_is_as_if_absent():
    frame = table(date=dates()[::-1], extra=holed(np.sin(np.arange(120)), slice(9)))
    assert_same(prepared(frame, exclude="extra,date"), prepared(table()))


def test_factors():
    wind = ["gone"] + ["S", "s ", "S", "N", "E", "W", "W"] * 17
    frame = table(wind=wind, code=np.arange(120) % 3 * 5, wet=np.arange(120) % 4 == 1)
    frame.loc[0, "y"] = np.nan
    dataset = prepared(frame, categorical="code", predictors="wind,code,wet")
    terms = [term for variable in dataset.layout.variables for term in variable.terms]
    assert terms == ["wind=E", "wind=N", "wind=W", "code=0", "code=10", "wet=true"]
    assert_array_equal(dataset.owner, [0, 0, 0, 1, 1, 2])
    assert_array_equal(dataset.x[:, 2], frame.wind[1:] == "W")
    with pytest.raises(DataError, match="levels"):
        prepared(table(500, code=np.arange(500) % 201), categorical="code")


def test_directions_in_degrees_or_compass_points():
    by_degrees = prepared(table(wd=[0, 90, 337.5, 360] * 30), circular="wd")
    assert_allclose(by_degrees.x[1, 2:], [1, 0])
    by_points = prepared(table(wd=["N", "east", "NNW", "n"] * 30), circular="wd")
    assert_allclose(by_points.x, by_degrees.x, atol=1e-14)


def test_logs_do_not_depend_on_units():
    rain = np.array([0, 0.2, 3, 40] * 30)
    mm, inches = (prepared(table(y=rain / unit), log="y") for unit in (1, 25.4))
    assert_allclose(mm.y, np.log(rain + 0.1))
    assert_allclose(mm.y - inches.y, np.log(25.4))
    with pytest.raises(DataError, match="negative"):
        prepared(table(), log="a")


def test_medians_fill_predictors_only():
    frame = table()
    frame.loc[:9, "a"] = frame.loc[50, "y"] = np.nan
    dataset = prepared(frame, missing="median")
    assert_allclose(dataset.x[:, 0], frame.a.fillna(frame.a.median()).drop(50))
    assert reason(dataset, 50) == "missing y"


def test_hidden_rows_leave_gaps_and_inform_nothing():
    hidden, frame = np.arange(120) % 3 == 1, table()
    frame.loc[0, "a"] = np.nan
    dataset = prepared(frame, hidden, missing="median")
    assert_array_equal(dataset.tick, np.flatnonzero(~hidden))
    assert dataset.x[0, 0] == pytest.approx(frame.a[~hidden].median())


# Time


@pytest.mark.parametrize(
    "step", ["10min", "h", "D", "B", "W", "28D", "MS", "ME", "BME", "QE", "YS"]
)
def test_calendars_are_regular_and_gaps_keep_their_length(step):
    rows = np.random.default_rng(2).permutation(120)[:90]
    dataset = prepared(table(date=dates(step=step)).iloc[rows])
    assert_array_equal(dataset.tick, np.sort(rows) - rows.min())
    assert_array_equal(dataset.y, table().y[np.sort(rows)])


HOURS = dates(step="h", start="2020-02-27 01:00")
ENDING = HOURS - pd.Timedelta("1h")


@pytest.mark.parametrize(
    "columns",
    [
        {"Date": HOURS.normalize(), "hr": HOURS.hour},
        {"Date": HOURS.normalize(), "Time": HOURS.strftime("%H:%M")},
        {"Date": ENDING.normalize(), "hour": ENDING.hour + 1},
        {"date": HOURS.strftime("%Y%m%d").astype(int), "Hora UTC": HOURS.hour * 100},
        {"date": HOURS.strftime("%Y%m%d%H").astype(int)},
        {"Year": HOURS.year, "Month": HOURS.month, "Day": HOURS.day, "Hour": HOURS.hour},
        {"year": HOURS.year, "month": HOURS.strftime("%b"), "day": HOURS.day, "hour": HOURS.hour},
        {"year": HOURS.year, "doy": HOURS.day_of_year, "hour": HOURS.hour},
        {"timestamp": HOURS.as_unit("s").asi8},
    ],
)
def test_spellings_of_time_are_found_or_given(columns):
    frame = table(**columns)[::-1]
    dataset = prepared(frame)
    assert_array_equal(dataset.clock, HOURS.as_unit("us").asi8)
    assert_array_equal(dataset.tick, np.arange(120))
    assert names(dataset) == ["a", "b"]
    assert_same(dataset, prepared(frame, time=",".join(columns)))


@pytest.mark.parametrize(
    "columns",
    [
        {"p": 1990 + np.arange(120) // 4, "q": np.arange(120) % 4 + 1},
        {"p": 1990 + np.arange(120) // 12, "q": np.arange(120) % 12 + 1},
        {"p": np.round(1990 + np.arange(120) / 12, 2)},
        {"p": np.arange(120) * 0.1},
        {
            "p": dates(step="min")
            + pd.to_timedelta(np.random.default_rng(3).uniform(-9, 9, 120), "s")
        },
    ],
)
def test_numbers_and_jitter(columns):
    rows = np.delete(np.arange(120), [5, 40, 41, 42])
    assert_array_equal(prepared(table(**columns).iloc[rows], time=",".join(columns)).tick, rows)


def test_irregular_stamps_keep_every_row():
    seconds = np.random.default_rng(4).exponential(600, 120).cumsum().round()
    frame = table(when=pd.Timestamp("2020") + pd.to_timedelta(seconds, "s"))
    dataset = prepared(frame)
    assert len(dataset.y) == 120
    assert np.diff(dataset.tick).min() == np.median(np.diff(dataset.tick)) == 1
    assert_array_equal(encoded(frame, dataset).tick, dataset.tick)


def test_an_incomplete_row_is_a_gap_in_file_order():
    dataset = prepared(table(a=holed(table().a, [3, 4])))
    assert_array_equal(dataset.tick[:5], [0, 1, 2, 5, 6])
    assert reason(dataset, 3) == "missing a"


def test_duplicates_repeats_and_absent_stamps():
    frame = table(date=dates(step="h"))
    frame.loc[11, "date"], frame.loc[50, "date"] = frame.date[10], pd.NaT
    frame = pd.concat([frame, frame[60:]], ignore_index=True)
    dataset = prepared(frame)
    assert len(dataset.y) == 118
    assert dataset.position[10] == dataset.position[11] == 10
    assert dataset.y[10] == pytest.approx(frame.y[10:12].mean())
    assert reason(dataset, 50) == "no valid time stamp"
    assert reason(dataset, 179) == "duplicate of another row"
    assert_same(dataset, prepared(frame.sample(frac=1, random_state=0)))


def test_groups_share_one_axis():
    with pytest.raises(DataError, match="--group site"):
        prepared(panel())
    dataset = prepared(panel(), group="site")
    assert dataset.layout.group_labels == ("east", "north", "west")
    assert names(dataset) == ["a", "b"]
    assert_array_equal(dataset.tick[::40], [10, 0, 0])
    assert_same(dataset, prepared(panel().sample(frac=1, random_state=0), group="site"))


@pytest.mark.parametrize("name", ["min", "HR", "time"])
def test_a_measurement_named_like_a_time_does_not_hide_repeated_stamps(name):
    frame = panel().assign(**{name: np.random.default_rng(6).uniform(0, 24, 120).round(1)})
    with pytest.raises(DataError, match="--group site"):
        prepared(frame)


def test_lags_respect_gaps_and_groups_and_use_incomplete_rows():
    frame = panel().drop([7, 60]).assign(b=lambda f: holed(f.b, [20]))
    dataset = prepared(frame, group="site", lags="a:1,3")
    for lag in (1, 3):
        earlier = frame[["site", "date", "a"]].assign(date=frame.date + pd.Timedelta(days=lag))
        frame = frame.merge(earlier, "left", ["site", "date"], suffixes=("", str(lag)))
    expected = frame.dropna().sort_values(["site", "date"])
    assert names(dataset) == ["a", "a[t-1]", "a[t-3]", "b"]
    assert_array_equal(dataset.x, expected[["a", "a1", "a3", "b"]])
    with pytest.raises(UsageError, match="--ar-order"):
        prepared(table(), lags="y:1")


def test_periods_are_inclusive():
    frame = table(2000, date=dates(2000, "h"))
    assert len(prepared(frame, start="2020-01-02", end="2020-01-03").y) == 48
    assert len(prepared(frame, start="2020-02", end="2020-02").y) == 29 * 24
    assert len(prepared(frame, end="2020-01-01 05:00").y) == 6
    assert len(prepared(table(year=np.arange(120) + 1900), start="1950", end="1959").y) == 10
    with pytest.raises(DataError, match="runs from 2020-01-01"):
        prepared(frame, start="2021")


# Resampling


@pytest.mark.parametrize(
    ("rule", "oracle"), [("6H", "6h"), ("1d", "1D"), ("3D", "3D"), ("1W", "W"), ("1M", "MS")]
)
def test_resampling_agrees_with_pandas(rule, oracle):
    rng, n = np.random.default_rng(5), 6000
    frame = table(n, date=dates(n, "h", "2020-01-01 05:00"), wd=rng.uniform(0, 360, n))
    frame["a"] = holed(frame.a, rng.random(n) < 0.12)
    frame["y"] = np.exp(frame.y)
    dataset = prepared(frame, resample=rule, sum="b", circular="wd", log="y")

    frame = frame.assign(sin=np.sin(np.radians(frame.wd)), cos=np.cos(np.radians(frame.wd)))
    periods = frame.resample(oracle, on="date")
    expected = periods.mean().assign(b=periods.b.sum())
    start = expected.index
    hours = ((start + start.freq) - start) / pd.Timedelta("1h")
    expected = expected[periods.a.count() >= 0.75 * hours]
    assert_allclose(dataset.x, expected[["a", "b", "sin", "cos"]], atol=1e-12)
    assert_allclose(dataset.y, np.log(expected.y), atol=1e-12)


def test_hour_24_belongs_to_the_day_it_ends():
    sky = np.tile(["sun"] * 12 + ["fog"] * 12 + ["sun"] * 24, 3)[:120]
    frame = table(date=dates(step="h").normalize(), hour=np.arange(120) % 24 + 1, sky=sky)
    dataset = prepared(frame, resample="1D", coverage=1)
    assert_allclose(dataset.y, frame.groupby("date").y.mean())
    assert_array_equal(dataset.x[:, 2], [0, 1, 0, 1, 0])  # a tie goes to the first name
    assert_array_equal(prepared(frame, start="2020-01-02", end="2020-01-02").y, frame.y[24:48])


def test_business_days_fill_a_week():
    dataset = prepared(table(date=dates(step="B", start="2020-01-06")), resample="W", coverage=1)
    assert_array_equal(dataset.tick, np.arange(24))


@pytest.mark.parametrize("rule", ["fortnight", "15m", "0D", "1h"])
def test_bad_periods(rule):
    with pytest.raises(RssError, match="--resample"):
        prepared(table(date=dates()), resample=rule)


# New data


@pytest.mark.parametrize("step", ["h", "B", "ME"])
def test_one_new_row_lies_on_the_training_axis(step):
    frame = table(date=dates(step=step))
    new = encoded(frame[110:111][["date", "b"]], prepared(frame[:100]), ["b"])
    assert (new.tick.tolist(), new.x.tolist()) == ([110], [[frame.b[110]]])
    assert np.isnan(new.y).all()


def test_new_rows_say_why_they_cannot_be_predicted():
    frame = panel().assign(sky=["sun", "fog"] * 60)
    dataset = prepared(frame, group="site")
    new = frame[:5].assign(sky=["SUN", "hail", "fog", "fog", "fog"], a=[1, 2, None, 4, 5.5])
    new.loc[3, "site"], new.loc[4, "date"] = "south", pd.NaT
    found = encoded(new, dataset)
    assert found.reasons == (
        "",
        "unseen level of sky",
        "missing a",
        "unseen group",
        "no valid time stamp",
    )
    assert_array_equal(found.x[found.position[0]], [1, frame.b[0], 1])
    with pytest.raises(DataError, match="needs 'a'"):
        encoded(new.drop(columns="a"), dataset)


def random_case(rng):
    """A small table of awkward columns, and options that name some of them."""
    n = int(rng.choice([2, 3, 8, 60]))
    makers = {
        "date": lambda: dates(n, rng.choice(["h", "B", "ME", "100ms"]))[rng.integers(n, size=n)],
        "when": lambda: dates(n, rng.choice(["h", "D", "YS"])),
        "clock": lambda: pd.to_timedelta(rng.integers(25, size=n), "h"),
        "year": lambda: 1990 + np.arange(n) // rng.choice([1, 12]),
        "month": lambda: rng.integers(14, size=n),
        "hour": lambda: rng.integers(25, size=n) * rng.choice([1, 100]),
        "text": lambda: rng.choice(["N", "s", "S"], n),
        "flag": lambda: rng.random(n) < 0.3,
        "size": lambda: rng.standard_normal(n) * rng.choice([1e-150, 1e150]),
        "rain": lambda: rng.poisson(0.5, n) * 0.2,
    }
    frame = table(n, **{name: make() for name, make in makers.items() if rng.random() < 0.4})
    for name in frame:
        frame[name] = frame[name].mask(rng.random(n) < rng.choice([0, 0, 0, 0, 0.1, 0.6, 1]))
    words = "target predictors exclude force categorical circular log time group sum diff growth"
    given = {
        word: ",".join(rng.choice(frame.columns, rng.integers(1, 3))) for word in words.split()
    }
    given |= {"lags": f"{rng.choice(frame.columns)}:1,2", "missing": "median", "start": "2020"}
    given |= {"horizon": 1, "weights": str(rng.choice(frame.columns))}
    given["resample"] = str(rng.choice(["1D", "1M", "2h"]))
    return frame, {word: value for word, value in given.items() if rng.random() < 0.12}


@pytest.mark.parametrize("seed", range(4))
def test_any_table_gives_a_sound_dataset_or_a_clear_error(seed):
    rng = np.random.default_rng(seed)
    for _ in range(100):
        frame, given = random_case(rng)
        try:
            dataset = prepared(frame, **given)
        except RssError:
            continue
        assert np.isfinite(dataset.x).all() and np.isfinite(dataset.y).all()
        assert (np.diff(dataset.tick)[np.diff(dataset.group) == 0] > 0).all()
        assert set(dataset.position) - {-1} == set(range(len(dataset.y)))
        assert set(dataset.owner) == set(range(len(names(dataset))))
        assert all(reason(dataset, row) for row in np.flatnonzero(dataset.position < 0))
        encoded(frame[:2], dataset)
        again = continued(frame, frame, same_rows=True, **given)
        used = dataset.position >= 0
        assert_array_equal(again.tick[again.position[used]], dataset.tick[dataset.position[used]])
