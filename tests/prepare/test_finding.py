"""Finding the time columns in files as they are downloaded. pandas makes the expected stamps."""

import numpy as np
import pandas as pd
import pytest
from read.reading import piped

from rss_cli import select
from rss_cli.errors import DataError, UsageError
from rss_cli.prepare.new_rows import encode
from rss_cli.prepare.training import prepare
from rss_cli.read.reader import read
from rss_cli.read.source import Clock
from rss_cli.settings import Settings

DAYS = pd.date_range("2019-12-01", periods=90)
MONTHS = pd.date_range("1960-01-01", periods=144, freq="MS")
HOURS = pd.date_range("2020-01-01", periods=96, freq="h")


def csv(**columns):
    frame = pd.DataFrame(columns)
    frame[["x", "y"]] = np.random.default_rng(0).normal(size=(len(frame), 2))
    return frame.to_csv(index=False)


def prepared(text, **options):
    return prepare(piped(text), Settings(**options))


def micros(stamps):
    return stamps.as_unit("us").asi8.tolist()


def where_it_changes(values):
    values = pd.Series(values, dtype=object)
    return values.where(values != values.shift())


@pytest.mark.parametrize(
    ("stamps", "columns"),
    [
        (DAYS, {"MESS_DATUM": DAYS.strftime("%Y%m%d")}),
        (HOURS, {"von": HOURS.strftime("%Y%m%d%H%M"), "bis": HOURS.shift().strftime("%Y%m%d%H%M")}),
        (DAYS, {"year": DAYS.year, "yday": DAYS.day_of_year}),
        (DAYS, {"year": DAYS.year, "month": DAYS.month, "doy": DAYS.day_of_year}),
        (MONTHS, {"year": MONTHS.year % 100, "month": MONTHS.month}),
        (MONTHS, {"year": where_it_changes(MONTHS.year), "month": MONTHS.month}),
        (HOURS, {"date": where_it_changes(HOURS.date), "hour": HOURS.hour}),
    ],
)
def test_time_is_found(stamps, columns):
    data = prepared(csv(**columns))
    assert data.clock.tolist() == micros(stamps)
    assert [v.name for v in data.layout.variables if v.name != "month"] == ["x"]


@pytest.mark.parametrize(
    "column",
    [
        range(200101, 200191),
        [20190101, 20190102, 20190103] * 30,
        ["2020-01-01", *[None] * 50, "2020-03-01", *[None] * 38],
    ],
)
def test_serial_numbers_labels_and_rare_dates_are_not_the_time(column):
    assert prepared(csv(code=column)).layout.time.kind == "file"


def test_a_year_a_day_of_it_and_a_time_in_digits():
    stamps = pd.date_range("2020-01-01", periods=200, freq="10min")
    text = csv(Year=stamps.year, DOY=stamps.day_of_year, MST=stamps.hour * 100 + stamps.minute)
    assert prepared(text).clock.tolist() == micros(stamps)
    assert prepared(text.replace("MST", "at"), time=("Year,DOY,at",)).clock.tolist() == micros(
        stamps
    )


@pytest.mark.parametrize("spelling", ["{:%Y-%m-%d} {:02}:00", "{:%Y%m%d}{:02}"])
def test_days_that_end_at_24_00_in_one_column(spelling):
    text = csv(date=[spelling.format(stamp, stamp.hour + 1) for stamp in HOURS])
    data = prepared(text, resample="1D")
    assert data.clock.tolist() == micros(HOURS[::24])
    np.testing.assert_allclose(data.y, np.reshape(piped(text).table["y"], (4, 24)).mean(1))


@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M%z", "%Y-%m-%d %H:%M %Z"])
@pytest.mark.parametrize(("step", "first"), [("6h", "2021-06-30 23:00"), ("D", "2021-07-01")])
def test_new_rows_in_summer_are_put_on_the_training_clock(spelling, step, first):
    def text(start):
        stamps = pd.date_range(start, periods=40, freq=step, tz="Europe/Berlin")
        return csv(time=stamps.strftime(spelling))

    new = encode(piped(text("2021-07-01")), prepared(text("2021-01-01")).layout, Settings())
    assert new.clock[0] == pd.Timestamp(first).value // 1000


@pytest.mark.parametrize("names", [MONTHS[:12].strftime("%b"), map(str, range(1990, 2002))])
def test_time_across_the_columns_is_named(names):
    values = np.random.default_rng(0).normal(size=(30, 12))
    frame = pd.DataFrame(values, columns=list(names)).assign(total=values.sum(1))
    for target in (None, "rainfall"):
        with pytest.raises(DataError, match="Time runs across"):
            prepared(frame.to_csv(index=False), target=target)
    assert len(prepared(frame.to_csv(index=False), target="total").layout.variables) == 12


def test_stacked_tables_are_named():
    first, second = csv(date=DAYS), csv(date=DAYS[::-1])
    with pytest.raises(DataError, match=r"stacks several tables.*line 94"):
        prepared(f"Kew,,\n{first}Ham,,\n{second}")
    assert len(prepared(first + csv(date=DAYS.shift(90))).y) == 180


def test_an_artifact_keeps_the_clock_of_its_stamps(tmp_path):
    stamps = [f"{stamp:%Y-%m-%d} {stamp.hour + 1:02}:00+02:00" for stamp in HOURS]
    (tmp_path / "data.csv").write_text(csv(date=stamps))
    select(tmp_path / "data.csv").save(tmp_path / "result.parquet")
    stored = read(tmp_path / "result.parquet", Settings()).table
    assert Clock.of(stored.field("date")) == Clock(True, "UTC", 2 * 3600 * 10**6)


def test_a_year_and_an_iso_week_give_its_monday():
    mondays = pd.date_range("2019-12-02", periods=70, freq="7D")  # 2020 has 53 weeks
    iso = mondays.isocalendar().reset_index()
    assert prepared(csv(year=iso["year"], week=iso["week"])).clock.tolist() == micros(mondays)
    assert prepared(csv(when=mondays.strftime("%G-W%V"))).clock.tolist() == micros(mondays)


@pytest.mark.parametrize("unit", ["s", "ms"])
def test_a_period_is_cut_in_unix_time(unit):
    epoch = HOURS.as_unit(unit).asi8
    dataset = prepared(csv(timestamp=epoch), start=int(epoch[10]), end=int(epoch[80]))
    assert dataset.clock.tolist() == micros(HOURS[10:81])


@pytest.mark.parametrize("bound", ["soon", "nan"])
def test_a_bound_on_a_numbered_axis_must_be_a_number(bound):
    with pytest.raises(UsageError, match="--from takes a number"):
        prepared(csv(step=np.arange(90)), time="step", start=bound)
