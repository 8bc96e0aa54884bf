"""Separators, encodings, and the lines around and inside a table that are not data."""

import bz2
import gzip
import io
import zipfile
from datetime import datetime, timedelta

import pytest
from read.reading import columns, notes, piped

from rss_cli import limits
from rss_cli.errors import DataError, UsageError
from rss_cli.read.reader import read
from rss_cli.settings import Settings

HEADER = "date,site,temp,n\n"
ROWS = [
    "2021-03-01,Café,1.5,10\n",
    "2021-03-02,Kew,-2.25,20\n",
    "2021-03-03,Kew,,30\n",
    "2021-03-04,Café,0.125,40\n",
    "2021-03-05,Kew,7.0,50\n",
]
BODY = "".join(ROWS)
CLEAN = HEADER + BODY
EXPECTED = {
    "date": [datetime(2021, 3, day) for day in range(1, 6)],
    "site": ["Café", "Kew", "Kew", "Café", "Kew"],
    "temp": [1.5, -2.25, None, 0.125, 7.0],
    "n": [10, 20, 30, 40, 50],
}


def inside(line):
    return HEADER + "".join(ROWS[:3]) + line + "".join(ROWS[3:])


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("data.csv", text)
    return buffer.getvalue()


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "padding": CLEAN.replace(",", " ,  "),
    "padded quotes": CLEAN.replace(",Kew", ', "Kew"'),
    "aligned": CLEAN.replace(",,", ",NA,").replace(",", "    ").replace("\n", "\n  "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last newline": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "zip": zipped(CLEAN),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Daily means, 2021\n\n" + CLEAN,
    "padded title": "Daily means,,,\nExported:,2021-04-01,,\n,,,\n" + CLEAN,
    "details": "Station:,Kew\nLat:,51.5\nLon:,-0.3\nAlt:,6\n" + CLEAN,
    "table of details": "lat,lon,height,zone\n51.5,-0.3,6,GMT\n\n" + CLEAN,
    "long comments": "# a remark, with 3 commas, or so, 1\n" * 500 + CLEAN,
    "commented header": "# SOURCE: KNMI\n#\n# " + HEADER + "#\n" + BODY,
    "group row": "Where,,Readings,\n" + CLEAN,
    "units": HEADER + "yyyy-mm-dd,text,°C,count\n" + BODY,
    "one unit": HEADER + ",,K,\n" + BODY,
    "logger rows": "TOA5,CR1000\n" + HEADER + "TS,,Deg C,RN\n,,Avg,Tot\n" + BODY,
    "rule": HEADER + "----,----,----,-\n" + BODY,
    "total": CLEAN + "Total,,6.375,150\n",
    "summaries": CLEAN + "\n,Mean,1.6,30\n,Max,7,50\n",
    "footer": CLEAN + ",,,\nEnd,,,\nSource: the agency, 2021\n",
    "statistics": CLEAN + "Data capture,100,80,100\n",
    "row count": CLEAN + "Rows:,5\n",
    "bare separators": CLEAN + ",,,\n" * 3000,
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "separator after rows only": HEADER + BODY.replace("\n", ",\n"),
    "separator after header only": HEADER.replace("\n", ",\n") + BODY,
    "remark": CLEAN.replace(",30", ",30,provisional"),
    "single quotes": CLEAN.replace("Kew", "'Kew'"),
    "another title": inside("April\n"),
    "empty line": inside("\n"),
    "empty row": inside(",,,\n"),
    "comment": inside("# sensor replaced\n"),
    "repeated header": inside(HEADER),
    "repeated title": "Means\n" + inside("Means\n\ufeff" + HEADER),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_like_the_clean_one(name):
    assert columns(SAME[name]) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("names", [["€", "£", "‰"], ["É", "±", "°C"], ["a", "b", "½"]])
def test_symbols_do_not_mislead_the_decoder(encoding, names):
    text = ",".join(names) + "\n" + f"1,{names[2]},2\n" * 3
    assert list(columns(text.encode(encoding))) == names


def test_what_is_skipped_is_reported():
    source = piped("Means\n" + HEADER + ",,°C,\n" + BODY + "Total,,6,150\n")
    assert notes(source) == (
        "Skipped line 1, above the table: 'Means'.",
        "Skipped line 3, below the header: '°C'.",
        "Skipped line 9, below the table: 'Total 6 150'.",
        "Missing values: 1 in 'temp'.",
    )


def test_options_override_what_is_detected():
    text = "a~b\n1~2\n3~4\n5~6\nд~y\n1.250~2\n"
    options = {"sep": "~", "skip_rows": 4, "decimal": ",", "encoding": "cp1251"}
    assert columns(text.encode("cp1251"), **options) == {"д": [1250], "y": [2]}
    assert columns("a\tb\n1\t2\n", sep="\\t") == {"a": [1], "b": [2]}
    assert columns("7,3\n1,2\n", skip_rows=0) == {"7": [1], "3": [2]}


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (" a , a ,a.1", ["a", "a.2", "a.1"]),
        (",x,y", ["(unnamed) 1", "x", "y"]),
        ("Unnamed: 0,x,y", ["(unnamed) 1", "x", "y"]),
        (",1377,902", ["(unnamed) 1", "1377", "902"]),
        ("id,2020,2010", ["id", "2020", "2010"]),
        ("Site:,Kew\ni,x,2020", ["i", "x", "2020"]),
        ("0,1,2", ["0", "1", "2"]),
        ("17,1377,902", ["17", "1377", "902"]),
        ("i,10m,20m", ["i", "10m", "20m"]),
        ("#,# of cars,NA", ["#", "# of cars", "NA"]),
        ('i,"wind\nspeed","a,b"', ["i", "wind speed", "a,b"]),
        ("Price,Close,High\nTicker,A,A\nDate,,", ["Price", "Close", "High"]),
        (",PM10,NO2\ni,,", ["i", "PM10", "NO2"]),
        ("i,PM10,\n,mean,max", ["i", "PM10 mean", "PM10 max"]),
    ],
)
def test_names(header, names):
    table = piped(header + "\n1,0.5,2.5\n2,0.7,1.5\n3,0.1,4.5\n").table
    assert (table.column_names, len(table)) == (names, 3)


@pytest.mark.parametrize(
    "text", [BODY, "1.5,2,9\n2.5,3,1\n0.5,1,4\n", "7,26,6\n1,29,15\n11,56,8\n"]
)
def test_without_a_header_the_first_row_is_kept(text):
    source = piped(text)
    assert len(source.table) == text.count("\n")
    assert source.table.column_names[:2] == ["column1", "column2"]
    assert "Line 1 is data" in notes(source)[0]


@pytest.mark.parametrize(
    "text",
    [
        "site,x\nKew,err\nKew,1.5\nKew,2.5\nHam,3.5\nHam,4.5\n",
        "site,x\nKew,1.5\nHam,err\nKew,2.5\nHam,3.5\nHam,4.5\n",
        "site,x\nKew,1\nTotal,3\nKew,2\nTotal,4\nKew,1\nTotal,5\n",
        "site,x\nKew,1\nHam,3\nKew,2\nHam,\n",
        "x,y\nNA,NA\n1,2\nNA,NA\n3,4\nNA,NA\n",
        "x,y,z\n,,1\n1,2,3\n4,5,6\n,,2\n",
        "date,x,y\n2020-01-01,Cal,Off\n2020-01-02,1,2\n2020-01-03,1,2\n2020-01-04,,\n",
        "a,b\nlow,red\nhigh,blue\nlow,green\n",
        "id,x\n#1,2\n#2,3\n#3,5\n",
        "y\n1.5\n2.5\n",
        "x,y\n1,2\n",
    ],
)
def test_odd_rows_of_data_are_neither_header_nor_footer(text):
    header, *rows = text.splitlines()
    table = piped(text).table
    assert (table.column_names, len(table)) == (header.split(","), len(rows))


@pytest.mark.parametrize("sep", [",", "\t"])
def test_without_dates_an_empty_row_keeps_its_place(sep):
    text = "x,y\n1,2\n3,4\n,\n5,6\n\n7,8\n,\n"
    assert columns(text.replace(",", sep))["x"] == [1, 3, None, 5, 7]
    assert columns("x,y\n1,2\n,\n3,4\n,\n5,6\n")["x"] == [1, 3, 5]  # double spacing


def test_empty_rows_at_the_end_are_not_examined(monkeypatch):
    examined = []
    monkeypatch.setattr(
        "rss_cli.read.text.header.Profile._is_footer", lambda *a: examined.append(a)
    )
    assert columns(CLEAN + ",,,\n" * 5000) == EXPECTED
    assert len(examined) == 1


def test_row_names_without_a_heading():
    for text in ['"x","y"\n"1",5,2\n"2",6,1\n', "x\ty\ng1\t5\t2\ng2\t6\t1\n"]:
        assert list(columns(text).items())[1:] == [("x", [5, 6]), ("y", [2, 1])]
    with pytest.raises(DataError, match="Line 2 has 3 cells"):
        piped("date,x\n2021-01-01,5,2\n2021-01-02,6,1\n")


def test_a_last_cell_of_several_lines_is_no_footer():
    assert columns('x,s\n1,a\n2,"b\nc"\n')["s"] == ["a", "b\nc"]


def test_an_unlabelled_row_of_totals_is_not_data():
    rows = "".join(f"{i}.5,{i * i}\n" for i in range(1, 9))
    assert len(piped("x,y\n" + rows + "40,204\n").table) == 8


def test_ragged_rows_are_named_and_do_not_shift():
    source = piped(inside("2021-03-09,Kew,3\n2021-03-10,Kew, London,4,60\n"))
    assert source.table["temp"].to_pylist() == [1.5, -2.25, None, 3, 0.125, 7]
    assert source.table["n"].to_pylist() == [10, 20, 30, None, 40, 50]
    assert notes(source)[0].endswith("missing: line 5.")
    assert notes(source)[1] == "Left out, as the cells do not line up with the header: line 6."


def test_quotes_neither_swallow_rows_nor_upset_line_numbers():
    text = 'x,note\n1.5,"two\nlines"\n\n2.5,"open\n3.5,5" pipe\noops,"a ""b"""\n4.5,c\n5.5,d\n'
    source = piped(text)
    assert source.table["x"].to_pylist() == [1.5, 2.5, 3.5, None, 4.5, 5.5]
    assert source.table["note"].to_pylist()[:4] == ["two\nlines", '"open', '5" pipe', 'a "b"']
    assert "'oops' in 'x' at line 7" in notes(source)[0]


@pytest.mark.parametrize("fault", ["", "\n", ",,\n", "i,x,s\n", '7,1,"a\nb"\n'])
def test_a_file_parsed_in_parts_is_whole_and_its_late_stray_is_placed(monkeypatch, fault):
    monkeypatch.setattr("rss_cli.read.text.body._BLOCKS_IN_A_PART", 0)  # a part for each line
    rows = [f"{i},{'oops' if i == 25 else i / 4},a\n" for i in range(30)]
    source = piped("i,x,s\n" + "".join(rows[:9]) + fault + "".join(rows[9:]))
    added = [1] if "7" in fault else [None] if fault == ",,\n" else []
    expected = [None if i == 25 else i / 4 for i in range(30)]
    assert source.table["x"].to_pylist() == expected[:9] + added + expected[9:]
    assert f"'oops' in 'x' at line {27 + fault.count(chr(10))}." in notes(source)[-1]


def test_the_digest_follows_the_content():
    assert piped(CLEAN).digest == piped(CLEAN).digest != piped(CLEAN + "\n").digest


def test_a_german_weather_service_export():
    text = "STATIONS_ID;MESS_DATUM;QN_9;TT_TU;eor\n" + "".join(
        f"        433;202001010{hour};    3;{value:>6};eor\n"
        for hour, value in enumerate(["1.2", "-999", "-0.4"])
    )
    found = columns(text)
    assert found["TT_TU"] == [1.2, None, -0.4]
    assert found["MESS_DATUM"] == [2020010100, 2020010101, 2020010102]


def test_a_buoy_export():
    header = "#YY  MM hh   WDIR WSPD\n#yr  mo hr   degT m/s\n"
    found = columns(header + "".join(f"2020 01 {h}:50 {h or 'MM'} 5.0\n" for h in range(3)))
    assert (found["YY"], found["WDIR"]) == ([2020] * 3, [None, 1, 2])
    assert found["hh"][1] == timedelta(minutes=110)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (HEADER, "no rows"),
        (CLEAN + "day,place,rain,sun\n" + BODY, "Line 7 looks like the header"),
        ("<!DOCTYPE html>\n<p>Sign in, please</p>\n", "web page"),
        (HEADER + ",,,\n", "no rows"),
        (bytes(range(256)) * 9, "not CSV"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (gzip.compress(CLEAN.encode())[:-9], "truncated"),
        (zipped(CLEAN)[:50], "truncated"),
        (HEADER + BODY.replace(".", ","), "Line 2 has 5 cells where the header has 4"),
        ("a b c\n1 2 3\n1   3\n1 2 3\n  2 3\n4 5 6\n7 8 9\n", "Line 3 has 2 cells"),
        (inside("date,site,n,temp\n"), "Line 5 repeats the header"),
    ],
)
def test_faulty_files_are_refused_with_the_cause(content, cause):
    with pytest.raises(DataError, match=cause):
        piped(content)


@pytest.mark.parametrize("options", [{"sep": "::"}, {"decimal": "x"}, {"encoding": "nope"}])
def test_wrong_options(options):
    with pytest.raises(UsageError):
        piped(CLEAN, **options)


def test_paths_that_hold_no_table(tmp_path):
    with pytest.raises(DataError, match="No such file"):
        read(tmp_path / "absent.csv", Settings())
    with pytest.raises(DataError, match="folder without Parquet"):
        read(tmp_path, Settings())


@pytest.mark.parametrize("limit", ["MAX_COLUMNS", "MAX_CELLS"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(DataError, match="the limit is 3"):
        piped(CLEAN)
