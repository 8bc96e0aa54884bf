"""Jobs by a part of the calendar, and their models on new rows. pandas is the oracle."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from prepare.preparing import dates, table

from rss_cli.artifacts.opening import open_input
from rss_cli.batch.parts import split
from rss_cli.errors import DataError
from rss_cli.method.pipeline import analyse
from rss_cli.prediction.predictions import predict

WHEN = dates(1800, "6h", "2020-05-06 12:00")
FRAME = table(1800, Date=WHEN.normalize(), Time=WHEN.strftime("%H:%M"))
SEASONS = np.array(["Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov"])


def jobs(frame, by, **given):
    return list(split(open_input(frame, given), [by])[1])


def predicted(job, frame):
    return ~np.isnan(predict(analyse(job, "select").result, frame).prediction)


@pytest.mark.parametrize(
    ("word", "values", "order"),
    [
        ("season", SEASONS[WHEN.month % 12 // 3], SEASONS),
        ("year", WHEN.year.astype(str), ["2020", "2021"]),
        ("month", WHEN.strftime("%b"), dates(12, "MS").strftime("%b")),
        ("weekday", WHEN.day_name(), dates(7, start="2024-01-01").day_name()),
        ("hour", WHEN.hour.astype(str), ["0", "6", "12", "18"]),
    ],
)
def test_parts_of_the_calendar(word, values, order):
    found = jobs(FRAME, word.title())
    assert [job.by for job in found] == [{word: value} for value in order]
    for job in found:
        assert_array_equal(job.source.numbers - 1, np.flatnonzero(values == job.by[word]))
    assert_array_equal(predicted(found[1], FRAME), values == order[1])


def test_a_column_of_that_name_wins_and_sites_keep_their_order():
    frame = pd.concat([FRAME.assign(site=site, month=WHEN.quarter) for site in ("w", "e")])
    expected = [{"month": month, "site": site} for site in "we" for month in "1234"]
    assert [job.by for job in jobs(frame, "month,site")] == expected


def test_a_model_of_one_date_takes_that_dates_rows():
    frame = table(date=np.repeat(dates(3), 40))
    assert_array_equal(predicted(jobs(frame, "date")[1], frame), frame.date == "2020-01-02")


def test_a_season_needs_dates():
    with pytest.raises(DataError, match="--by season needs"):
        jobs(table(), "season")
