"""Dates and times of day. Python's datetime writes them and is the oracle."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from read.reading import columns, one_column

from rss_cli.errors import DataError, UsageError
from rss_cli.read.cells.date_columns import parse_date

DAYS = [datetime(1999, 12, 20) + timedelta(days=i) for i in range(80)]
HOURS = [datetime(2020, 2, 27) + timedelta(hours=i, minutes=30) for i in range(120)]
MONTHS = [datetime(1960 + i // 12, i % 12 + 1, 1) for i in range(300)]


def written(stamps, spelling):
    return [stamp.strftime(spelling) for stamp in stamps]


@pytest.mark.parametrize(
    ("stamps", "spelling"),
    [
        *(
            (DAYS, s)
            for s in ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y"]
        ),
        *(
            (DAYS, s)
            for s in ["%m/%d/%y", "%y-%m-%d", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y", "%d%b%Y"]
        ),
        *((HOURS, s) for s in ["%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.000", "%m/%d/%Y %I:%M %p"]),
        *((HOURS, s) for s in ["%H:%M %d/%m/%Y", "%H:%M %m/%d/%Y", "%I:%M %p %b %d %Y"]),
        *((HOURS, s) for s in ["%Y-%m-%d %H:%M:%S +01:00", "%d.%m.%Y %H.%M.%S", "%Y%m%d:%H%M"]),
        *(
            (HOURS, s)
            for s in ["%Y%m%d%H:%M", "%Y%m%dT%H%M%S", "%d.%m.%Y %H:%M - %d.%m.%Y 23:59 (CET)"]
        ),
        *(
            (MONTHS, s)
            for s in ["%Y-%m", "%YM%m", "%m/%Y", "%b %Y", "%b-%y", "%d/%m/%Y", "%m/%d/%Y"]
        ),
    ],
)
def test_spellings(stamps, spelling):
    assert one_column(written(stamps, spelling)) == (stamps, "")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2020Q3", datetime(2020, 7, 1)),
        ("Q2 2020", datetime(2020, 4, 1)),
        ("2020-W01", datetime.fromisocalendar(2020, 1, 1)),
        ("2021-W10", datetime.fromisocalendar(2021, 10, 1)),
        ("3. März 2020", datetime(2020, 3, 3)),
        ("1st Feb 2020", datetime(2020, 2, 1)),
        ("2020-12-31 24:00:00", datetime(2021, 1, 1)),
        ("2020-01-02 03:04:05.678", datetime(2020, 1, 2, 3, 4, 5, 678000)),
        ("18.00.00", timedelta(hours=18)),
        ("0100 UTC", timedelta(hours=1)),
        ("24:00:00", timedelta(days=1)),
        ("12:15 AM", timedelta(minutes=15)),
        ("Thu Jan  2 03:04:05 UTC 2020", datetime(2020, 1, 2, 3, 4, 5)),
        ("06:30 31/01/2020", datetime(2020, 1, 31, 6, 30)),
        ("2020-01-01T00:00:00.0/2020-02-01T00:00:00.0", datetime(2020, 1, 1)),
        ("3pm", timedelta(hours=15)),
        ("01:00 - 02:00", timedelta(hours=1)),
    ],
)
def test_single_spellings(cell, expected):
    assert one_column([cell] * 3)[0] == [expected] * 3


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
def test_regularity_settles_the_order_when_no_day_is_past_twelve(spelling):
    hours = [datetime(2020, 3, 1) + timedelta(hours=i) for i in range(100)]
    first_days = [datetime(2020, month, day) for month in range(1, 13) for day in range(1, 13)]
    for stamps in (hours, first_days, MONTHS[::-1]):
        assert one_column(written(stamps, spelling)) == (stamps, "")


def test_an_order_that_stays_ambiguous_is_said():
    assert "could be day first or month first" in one_column(written(MONTHS[:9], "%d/%m/%Y"))[1]
    cells = ["01/05/2020", "03/02/2020", "02/07/2020", "09/04/2020"]
    with pytest.raises(DataError, match="--date-format"):
        one_column(cells)
    assert one_column(cells, date_format="%m/%d/%Y")[0][0] == datetime(2020, 1, 5)
    stamped = [cell + " 10:00" for cell in cells]
    assert one_column(stamped, date_format="%d/%m/%Y")[0][0] == datetime(2020, 5, 1, 10)


def test_fiscal_years_are_not_months():
    years = [datetime(year, 1, 1) for year in range(2000, 2020)]
    assert one_column([f"{day:%Y}/{day.year - 1999:02}" for day in years]) == (years, "")


def test_both_orders_in_one_column_are_refused():
    with pytest.raises(DataError, match="one way"):
        one_column(written(DAYS, "%d/%m/%Y") + written(DAYS[:30], "%m/%d/%Y"))


def test_an_impossible_date_is_named():
    values, said = one_column(["2021-02-27", "2021-02-30", "2021-03-01", "2021-03-02"])
    assert values[:3] == [datetime(2021, 2, 27), None, datetime(2021, 3, 1)]
    assert "'2021-02-30' in 'x' at line 3" in said


@pytest.mark.parametrize("spelling", ["%Y|%j", "%d%m%Y", "%Y-%d-%m"])
def test_a_given_format(spelling):
    assert one_column(written(DAYS, spelling), date_format=spelling)[0] == DAYS


def test_a_format_that_fits_no_column():
    with pytest.raises(DataError, match="No column has dates"):
        one_column([1, 2, 3], date_format="%d/%m/%Y")


@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M%z", "%Y-%m-%d %H:%M %Z"])
def test_daylight_saving_keeps_hours_in_order_and_days_at_midnight(spelling):
    berlin = ZoneInfo("Europe/Berlin")
    hours = [datetime(2021, 10, 30, tzinfo=UTC) + timedelta(hours=i) for i in range(48)]
    values, said = one_column(written([hour.astimezone(berlin) for hour in hours], spelling))
    assert values == [hour.replace(tzinfo=None) + timedelta(hours=1) for hour in hours]
    assert "standard time" in said
    days = [datetime(2021, 10, 25) + timedelta(days=i) for i in range(14)]
    assert one_column(written([day.replace(tzinfo=berlin) for day in days], spelling)) == (days, "")


def test_amounts_are_not_serial_numbers():
    assert columns("per day\n44197\n44100\n44350\n44101\n")["per day"][0] == 44197


def test_spreadsheet_serial_numbers_need_a_date_like_name():
    assert columns("time\n44197\n44197.25\n")["time"][1] == datetime(2021, 1, 1, 6)
    assert columns("time\n44197\n44198\n")["time"][1] == 44198
    found = columns("Date,updates\n44197,44197\n44197.5,44198\n")
    assert found == {
        "Date": [datetime(2021, 1, 1), datetime(2021, 1, 1, 12)],
        "updates": [44197, 44198],
    }


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2020", datetime(2020, 1, 1), datetime(2021, 1, 1)),
        ("2020-02", datetime(2020, 2, 1), datetime(2020, 3, 1)),
        ("2020Q4", datetime(2020, 10, 1), datetime(2021, 1, 1)),
        ("20200131", datetime(2020, 1, 31), datetime(2020, 2, 1)),
        ("31/01/2020", datetime(2020, 1, 31), datetime(2020, 2, 1)),
        ("2020-01-31 06:00", datetime(2020, 1, 31, 6), datetime(2020, 1, 31, 6, 0, 0, 1)),
    ],
)
def test_a_typed_date_names_a_period(text, start, end):
    found = [datetime(1970, 1, 1) + timedelta(microseconds=n) for n in parse_date(text)]
    assert found == [start, end]


def test_typed_dates_that_name_no_one_period():
    assert [parse_date(text) for text in ("soon", "", "2020-13-01", "12:00")] == [None] * 4
    with pytest.raises(UsageError, match="day first or month first"):
        parse_date("01/02/2020")
    assert parse_date("01/02/2020", "%d/%m/%Y") == parse_date("2020-02-01")


def test_a_given_format_keeps_early_years_and_24_00():
    assert one_column(written(MONTHS, "%d/%m/%y"), date_format="%d/%m/%y")[0] == MONTHS
    cells = [f"01/02/2020 {hour}:00" for hour in (22, 23, 24)]
    assert one_column(cells, date_format="%d/%m/%Y %H:%M")[0][2] == datetime(2020, 2, 2)
