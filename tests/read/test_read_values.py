"""Numbers, missing values and categories."""

import numpy as np
import pytest
from read.reading import columns, notes, one_column, piped

READINGS = [round(0.37 * i + 1.1, 2) for i in range(40)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "-1,234,567"], [1234.5, 12, -1234567]),
        (["1.234,5", "1.250", ",8"], [1234.5, 1250, 0.8]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["950", "1,250"], [950, 1250]),
        (["100", "250", "1.250", "err"], [100, 250, 1.25, None]),
        (["1\xa0234,5", "2 000"], [1234.5, 2000]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["(1.5)", "2.5-", "\N{MINUS SIGN}3", "+4"], [-1.5, -2.5, -3, 4]),
        (["1,5E-150", "2,5e+150"], [1.5e-150, 2.5e150]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        (["1.5", "\uff12\uff0e\uff15"], [1.5, 2.5]),
        (["45%", "3.5 %"], [45, 3.5]),
        (["12 µg/m3", "7 µg/m3", "9 µg/m3"], [12, 7, 9]),
        (["1.5", "2.5", "3,5"], [1.5, 2.5, 3.5]),
        (["1", "9007199254740993"], [1, 9007199254740993]),
        (["TRUE", "false", "True", "NA"], [True, False, True, None]),
    ],
)
def test_spellings(cells, expected):
    assert one_column(cells)[0] == expected


def test_other_columns_settle_an_ambiguous_number():
    assert columns("a;b\n1.250;0,5\n2.500;1,5\n")["a"] == [1250, 2500]
    assert columns("a;b\n1,250;0.5\n2,500;1.5\n")["a"] == [1250, 2500]
    assert columns("a;b\n1.250;0.5\n2.500;1.5\n")["a"] == [1.25, 2.5]


def test_a_guess_at_an_ambiguous_number_is_stated():
    source = piped("a;b\n1,250;1\n2,500;2\n")
    assert source.table["a"].to_pylist() == [1.25, 2.5]
    assert "--decimal" in notes(source)[0]
    source = piped("a;b\n950;1\n720;2\n1.250;2\n810;2\n2.500;2\n640;2\n")
    assert source.table["a"].to_pylist() == [950, 720, 1250, 810, 2500, 640]
    assert "--decimal" in notes(source)[0]
    source = piped("a\tb\n1,250\t1\n2,500\t2\n")
    assert source.table["a"].to_pylist() == [1250, 2500]
    assert "--decimal" in notes(source)[0]


@pytest.mark.parametrize(
    "marker", ["NA", " n/a ", "No Data", "#N/A", "-", "", ".", ":", "None", "#DIV/0!"]
)
def test_markers_are_counted(marker):
    assert one_column([1.5, marker, 2.5]) == ([1.5, None, 2.5], "Missing values: 1 in 'x'.")


@pytest.mark.parametrize("stray", ["calib", "<0.5", "inf", "-inf", "1.2.3", "3 kg", "2020-01-01"])
@pytest.mark.parametrize("count", [1, 60])
def test_strays_are_named_and_leave_the_column_numeric(stray, count):
    if count > 1 and stray in ("3 kg", "2020-01-01"):
        count = 10  # any more, and they are what the column holds
    values, said = one_column(READINGS[:5] + [stray] * count + READINGS[5:])
    assert values == READINGS[:5] + [None] * count + READINGS[5:]
    assert f"'{stray}' in 'x' at line 7" in said


@pytest.mark.parametrize(
    "levels",
    [
        ["1", "2", "3", "4+"],
        ["1", "2", "A", "B"],
        ["None", "Low", "High"],
        ["N", "E", "M", "x"],
        ["NA", "EU", "AS"],
        ["1A", "2A", "3A"],
        ["S1", "S2", "S3"],
        ["0-9", "10-19", "20-29"],
        ["<18", "18-65", ">65"],
        ["<5", ">5"],
    ],
)
def test_categories_survive(levels):
    assert one_column(levels * 10) == (levels * 10, "")


def test_markers_among_categories():
    assert one_column([" N ", "NA", "NE", "", "-"])[0] == ["N", None, "NE", None, None]


@pytest.mark.parametrize(
    ("readings", "code", "count"),
    [
        (READINGS, -9999, 1),
        (READINGS, -999.9, 3),
        (READINGS, 9999, 1),
        (READINGS, 99.99, 4),
        (READINGS, -1, 3),
        (READINGS, -555, 2),
        (list(range(0, 360, 7)), 999, 3),
        ([value - 9 for value in READINGS], -200, 3),
        ([value * 150 for value in READINGS], -200, 90),
        ([*READINGS, -4000.5], -999, 9),
        (list(range(60)), -1, 9),
        ([0, 1] * 9, -9, 2),
        ([], -200, 5),
    ],
)
def test_codes(readings, code, count):
    cells = readings + [code] * count
    values, said = one_column(cells)
    assert values == readings + [None] * count
    assert f"code {code} is read as missing: {count} in 'x'" in said
    assert one_column(cells, missing_codes=False)[0] == cells


@pytest.mark.parametrize(
    "cells",
    [
        [-1, 1] * 20,
        [-1, 0, 1] * 20,
        [-1, -1, *range(25), *range(25)],
        [-10, 20, 25] * 9,
        [199, 299, 999] * 9,
        [*range(-120, 40), -99, -99],
        [*range(0, 900, 9), 999, 999],
        [*range(100, 9000, 100), *[10000] * 20],
        [*range(60, 99), *[99] * 30],
        [*READINGS, -3.5],
        [*READINGS, *[-150] * 3],
        [*READINGS, *[-5] * 40],
        [*READINGS, 99],
        [999.9] * 9,
        [*[99.99] * 90, *(99.5 + i / 64 for i in range(12))],
    ],
)
def test_readings_that_look_like_codes_are_kept(cells):
    assert one_column(cells)[0] == cells


def test_several_codes_in_one_column():
    assert one_column([*READINGS, *[-999, -888, 9999] * 2])[0] == READINGS + [None] * 6


def test_a_doubtful_negative_is_kept_and_mentioned():
    assert "-1 in 'x'" in one_column([-1, -1, *range(25), *range(25)])[1]


def test_given_markers():
    assert one_column([1.5, "0.0", "Off", 7], na=("off,0",))[0] == [1.5, None, None, 7]
    assert one_column(["a", "z9", "z8"], na=("Z9",))[0] == ["a", None, "z8"]
    assert columns("a;b\n-5,5;1\n5;2\n-5;3\n", na=("-5,5",))["a"] == [None, 5, -5]


def test_every_path_gives_the_same_bits():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=600) * 10.0 ** rng.integers(-8, 9, 600)
    cells = [f"{n:.{i % 19}{'fe'[i % 2]}}" for i, n in enumerate(numbers)]
    expected = [float(cell) for cell in cells]
    assert one_column(cells)[0] == expected
    assert one_column([*cells, "stray"])[0][:-1] == expected
    assert one_column([cell.replace(".", ",") for cell in cells])[0] == expected


@pytest.mark.parametrize("flag", ["*", " p", " bp", "E", " (p)", "#", " [e]"])
@pytest.mark.parametrize("every", [2, 30])
def test_a_number_with_a_quality_flag_is_that_number(flag, every):
    cells = [f"{value}{flag * (i % every == 0)}" for i, value in enumerate(READINGS)]
    values, said = one_column(cells)
    assert values == READINGS
    assert f"quality flag: '1.1{flag}' in 'x'" in said


def test_multipliers_and_hemispheres_are_not_flags():
    assert one_column([*READINGS, "3k", "2.5M", "4 m"])[0] == [*READINGS, None, None, None]
    assert one_column([f"{value} N" for value in READINGS] + ["5.5 S"])[0][-1] is None


@pytest.mark.parametrize(
    ("readings", "word", "value"),
    [
        ([0, 0, 0.2, 1.5], "T", 0),
        ([0, 0, 1, 3], "Trace", 0),
        (READINGS, "Calm", 0),
        (list(range(0, 360, 10)), "Calm", 990),
        (list(range(0, 360, 10)), "VRB", 990),
        ([-3.5, *READINGS], "T", None),
    ],
)
def test_words_that_stand_for_numbers(readings, word, value):
    assert one_column(readings * 3 + [word] * 9)[0] == readings * 3 + [value] * 9
    assert one_column(readings * 3 + [word] * 9, na=(word,))[0] == readings * 3 + [None] * 9


def test_a_variable_wind_does_not_hide_the_code_for_a_missing_one():
    degrees = [*range(0, 360, 10), 990, 990]
    assert one_column([*degrees, 999, 999])[0] == [*degrees, None, None]
