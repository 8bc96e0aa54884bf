"""Parquet, frames and workbooks."""

import io
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from read.reading import columns, notes, piped

from rss_cli.errors import DataError
from rss_cli.read import arrow, tables
from rss_cli.read.reader import read
from rss_cli.settings import Settings

DAYS = [datetime(2021, 1, 1), datetime(2021, 1, 2)]


def parquet(table):
    pq.write_table(table, buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (pa.array([Decimal("0.10"), Decimal("1234.57")]), [0.1, 1234.57]),
        (pa.array(["a", None]).dictionary_encode(), ["a", None]),
        (pa.array(["1", "2"]).dictionary_encode(), ["1", "2"]),
        (pa.array([" a", "b"], pa.large_string()), ["a", "b"]),
        (pa.array(["1.5", "NA"]), [1.5, None]),
        (pa.array(["2021-01-01", "2021-01-02"]), DAYS),
        (pa.array([200, None], pa.uint8()), [200, None]),
        (pa.array([0.5, -999.9], pa.float32()), [0.5, None]),
        (pa.array([0.5, np.nan, np.inf]), [0.5, None, None]),
        (pa.array([True, None]), [True, None]),
        (pa.array([date(2021, 1, 1), date(2021, 1, 2)]), DAYS),
        (pa.array(DAYS, pa.timestamp("ns")), DAYS),
        (pa.array(pd.DatetimeIndex(DAYS, tz="Asia/Tokyo")), DAYS),
        (pa.array([-19800 + 86400], pa.timestamp("s", "+05:30")), [datetime(1970, 1, 2)]),
        (pa.array([time(6), None], pa.time32("ms")), [timedelta(hours=6), None]),
        (pa.array([time(6), None]), [timedelta(hours=6), None]),
        (pa.array([[1], [2]]), [None, None]),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_parquet_types(stored, expected):
    assert columns(parquet(pa.table({"x": stored}))) == {"x": expected}


def test_a_zoned_column_stays_regular_through_daylight_saving():
    hours = pd.date_range("2021-11-06", periods=48, freq="h", tz="America/New_York")
    found = columns(parquet(pa.table({"t": hours})))["t"]
    assert found == [datetime(2021, 11, 5, 23) + timedelta(hours=i) for i in range(48)]


@pytest.mark.parametrize("through_parquet", [False, True])
@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (None, {}),
        (pd.DatetimeIndex(DAYS), {"(unnamed) 1": DAYS}),
        (pd.period_range("2021-01-01", periods=2, name="day"), {"day": DAYS}),
        (pd.RangeIndex(1990, 1992, name="year"), {"year": [1990, 1991]}),
        (
            pd.MultiIndex.from_arrays([["a", "b"], DAYS], names=["s", "t"]),
            {"s": ["a", "b"], "t": DAYS},
        ),
    ],
)
def test_a_meaningful_index_becomes_the_first_column(index, expected, through_parquet):
    frame = pd.DataFrame({"y": pd.array([1, None], "Int64")}, index)
    source = piped(frame.to_parquet()) if through_parquet else read(frame, Settings())
    assert list(source.table.to_pydict().items()) == [*expected.items(), ("y", [1, None])]


def test_an_untidy_frame():
    frame = pd.DataFrame([[1.5, 3, 1], ["-", 4, 2]], columns=["a", "a", 7])
    frame[7] = frame[7].astype("category")
    source = read(frame, Settings())
    assert source.table.to_pydict() == {"a": [1.5, None], "a.1": [3, 4], "7": ["1", "2"]}
    assert source.digest == read(frame.copy(), Settings()).digest
    assert source.digest != read(frame[:1], Settings()).digest


def test_a_partitioned_folder_is_read_in_natural_order(tmp_path):
    for month in (10, 2):
        (tmp_path / f"month={month}").mkdir()
        pq.write_table(pa.table({"y": [month / 4]}), tmp_path / f"month={month}" / "part")
    (tmp_path / "_SUCCESS").touch()
    assert read(tmp_path, Settings()).table.to_pydict() == {"month": [2, 10], "y": [0.5, 2.5]}


@pytest.mark.parametrize(("name", "metadata"), [("_rss_row", {"a": "b"}), ("z", {"rss": "{}"})])
def test_an_artifact_is_untouched(name, metadata):
    table = pa.table({"y": [1.0, -9999.0], "s": ["NA", " 1"], name: [1, 2]}, metadata=metadata)
    source = piped(parquet(table))
    assert source.table.equals(table, check_metadata=True)
    assert notes(source) == ()


def test_damaged_files():
    for content in (parquet(pa.table({"y": [1, 2]})), workbook(a=[["y"], [1]])):
        for length in (4, 30, len(content) - 5):
            with pytest.raises(DataError, match="damaged"):
                piped(content[:length])
    with pytest.raises(DataError, match="no rows"):
        piped(parquet(pa.table({"y": [1]})[:0]))


def test_a_workbook():
    rows = [
        ["Readings"],
        [],
        [None, "day", "at", 2020, "x", "ok"],
        [None, date(2021, 1, 1), time(6), 1.125, "2,5", True],
        [None, DAYS[1], timedelta(days=1), 0.1 + 0.7, "oops", False],
        [None, datetime(2021, 1, 3, 6), time(0), 3, "1,5", True],
        [None, "Total", None, 4.925],
    ]
    content = workbook(About=[["Made by hand"]], Data=rows, Other=[["z"], [5]])
    source = piped(content)
    assert source.table.to_pydict() == {
        "day": [*DAYS, datetime(2021, 1, 3, 6)],
        "at": [timedelta(hours=6), timedelta(days=1), timedelta(0)],
        "2020": [1.125, 0.1 + 0.7, 3],
        "x": [2.5, None, 1.5],
        "ok": [True, False, True],
    }
    assert "Read sheet 'Data'" in notes(source)[0]
    assert "'oops' in 'x' at line 5" in notes(source)[-1]
    assert columns(content, sheet="other") == columns(content, sheet="3") == {"z": [5]}
    with pytest.raises(DataError, match="The sheets are 'About'"):
        piped(content, sheet="absent")


def test_a_messy_file_needs_no_slow_import(tmp_path):
    path = tmp_path / "messy.csv"
    path.write_text("Title\nd;t;x;s\n30/01/2020;18.00.00;1,5;a\n\n31/01/2020;19.00.00;<1;NA\n")
    script = (
        "import sys; from rss_cli.read.reader import read; from rss_cli.settings import Settings;"
        "read(sys.argv[1], Settings());"
        "assert not {'pandas', 'pyarrow.compute'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


@pytest.mark.parametrize("n", [30, 60_000])
def test_arrow_helpers_agree_with_pyarrow_on_sliced_chunks(n):
    rng = np.random.default_rng(0)
    numbers, holes = rng.integers(0, 9, n), rng.random(n) < 0.3
    kinds = [numbers, numbers / 2, numbers > 4, numbers.astype("M8[us]"), numbers.astype(str)]
    whole = pa.table([pa.array(kind, mask=holes) for kind in kinds], list("abcde"))
    table = pa.concat_tables([whole[3:14], whole[:0], whole[9:]])
    for column in table.columns[:4]:
        again = arrow.array(arrow.values(column), arrow.valid(column), column.type)
        assert again.equals(column.combine_chunks())
    assert arrow.text(*arrow.codes(table["e"])).equals(table["e"].combine_chunks())
    np.testing.assert_array_equal(arrow.floats(table["a"]), table["a"].to_numpy())


def test_the_parts_of_a_folder_may_differ_and_repeat_their_key(tmp_path):
    parts = {
        "day=2021-01-01": {"day": [DAYS[0].date()], "y": [1]},
        "day=2021-01-02": {"day": [DAYS[1].date()], "y": [2.5], "x": [7]},
        "_temporary": {"y": [9]},
    }
    for name, part in parts.items():
        (tmp_path / name).mkdir()
        pq.write_table(pa.table(part), tmp_path / name / "0.parquet")
    (tmp_path / "README").write_text("Daily parts")
    assert read(tmp_path, Settings()).table.to_pydict() == {
        "day": DAYS,
        "y": [1, 2.5],
        "x": [None, 7],
    }
    (tmp_path / "cut.parquet").write_bytes(b"PAR1")
    with pytest.raises(DataError, match=r"cut\.parquet"):
        read(tmp_path, Settings())
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(DataError, match="Delta Lake"):
        read(tmp_path, Settings())


def test_old_parquet_stamps_past_2262(tmp_path):
    stamps = [datetime(1500, 1, 1), datetime(2300, 1, 1, 6)]
    path = tmp_path / "spark.parquet"
    pq.write_table(pa.table({"t": stamps}), path, use_deprecated_int96_timestamps=True)
    for data in (path, tmp_path):
        assert read(data, Settings()).table["t"].to_pylist() == stamps


def test_periods_are_read_before_pandas_has_registered_its_types(tmp_path):
    path = tmp_path / "months.parquet"
    pd.DataFrame({"y": [1, 2]}, pd.period_range("2021-01", periods=2, freq="M")).to_parquet(path)
    script = (
        "import sys; from rss_cli.read.reader import read; from rss_cli.settings import Settings;"
        "print(read(sys.argv[1], Settings()).table[0][1])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path]).startswith(b"2021-02-01")


def test_typed_cells_are_not_read_again_as_text():
    rows = [["x", "n", "span"], [1.25, "2,5", timedelta(hours=30)], ["x", "n", "span"]]
    rows += [[1 / 8, 1.125, timedelta(hours=1000, minutes=5)], [1e-7, "3,5", timedelta(-1)]]
    assert columns(workbook(a=rows)) == {
        "x": [1.25, 1 / 8, 1e-7],
        "n": [2.5, 1.125, 3.5],
        "span": [timedelta(hours=30), timedelta(hours=1000, minutes=5), timedelta(-1)],
    }


def test_categories_of_integers_stay_categories():
    frame = pd.DataFrame({"site": pd.Categorical([3, 1, 3]), "n": [3, 1, 3]})
    assert columns(frame.to_parquet()) == {"site": ["3", "1", "3"], "n": [3, 1, 3]}


def test_a_given_code_is_found_in_single_precision():
    content = parquet(pa.table({"x": pa.array([0.5, -77.7, -80], pa.float32())}))
    assert columns(content, na=("-77.7",))["x"] == [0.5, None, -80]


def edited(rows, edit):
    book = openpyxl.load_workbook(io.BytesIO(workbook(a=rows)))
    edit(book.active)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_a_cell_merged_downwards_holds_for_its_rows():
    rows = [["site", "y"], ["Kew", 1.5], [None, 2.5], ["Ham", 3.5], [None, 4.5]]
    found = columns(edited(rows, lambda sheet: sheet.merge_cells("A2:A3")))
    assert found["site"] == ["Kew", "Kew", "Ham", None]


def test_midnight_written_as_24_00():
    def as_times(sheet):
        for row in (2, 3, 4):
            sheet.cell(row, 1).number_format = "h:mm"

    found = columns(edited([["t", "y"], [0.75, 1], [1, 2], [0.25, 3]], as_times))
    assert found["t"] == [timedelta(hours=hours) for hours in (18, 24, 6)]


@pytest.mark.parametrize("place", ["XFD5000", "XFD2", "C1048576"])
def test_a_stray_cell_far_from_the_table_is_ignored(place):
    source = piped(edited([["x", "y"], [1, 2], [3, 4]], lambda s: s.__setitem__(place, 7)))
    assert source.table.to_pydict() == {"x": [1, 3], "y": [2, 4]}
    assert place in notes(source)[0]


def test_arrow_never_holds_the_python_bytes_of_a_parquet_file(monkeypatch):
    """One of its threads could release them while the interpreter exits, which aborts it."""
    pq.write_table(pa.table({"x": [1.5, 2.5]}), file := io.BytesIO())
    content, read_all = bytearray(file.getvalue()), pq.ParquetFile.read

    def read_after_clearing(self):
        content.clear()  # an error for as long as anything holds the bytes
        return read_all(self)

    monkeypatch.setattr(pq.ParquetFile, "read", read_after_clearing)
    assert tables.read_parquet(content)["x"].to_pylist() == [1.5, 2.5]
