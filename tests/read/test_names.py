import pyarrow as pa
import pytest

from rss_cli.errors import DataError, UsageError
from rss_cli.prepare.roles import assign_roles
from rss_cli.read.names import listing, resolve, resolve_one
from rss_cli.settings import Settings

COLUMNS = ["PM10", "Rain, total (mm)", "Rain", "t", "T", "age:sex", "12", "NO2"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["NO2,PM10", "NO2"], ["NO2", "PM10"]),
        (["Rain, total (mm)"], ["Rain, total (mm)"]),
        (["pm10,rain, TOTAL (mm), no2,"], ["PM10", "Rain, total (mm)", "NO2"]),
        (["Rain, T"], ["Rain", "T"]),
    ],
)
def test_words_name_columns(words, expected):
    assert resolve(words, COLUMNS, "--exclude") == expected


def test_wrong_and_ambiguous_names():
    with pytest.raises(DataError, match="Did you mean 'PM10'"):
        resolve_one("PM1O", COLUMNS, "-y")
    with pytest.raises(DataError, match="could be 'Ab' or 'aB'"):
        resolve_one("ab", ["Ab", "aB"], "-y")
    assert listing(list("abcdefghij")).endswith("'h' and 2 more")


def schema(names):
    return pa.schema(dict.fromkeys(names, pa.float64()))


def test_lag_spellings():
    words = ("no2:2,1,12:3", "age:sex:1-3", "PM10,NO2:7")
    lags = assign_roles(schema(COLUMNS), Settings(lags=words)).lags
    assert lags == {"NO2": [1, 2, 7], "12": [3], "age:sex": [1, 2, 3], "PM10": [7]}


@pytest.mark.parametrize(
    "options",
    [
        {"force": ("NO2",), "exclude": ("no2",)},
        {"target": "PM10", "predictors": ("PM10,NO2",)},
        {"log": ("NO2",), "categorical": ("NO2",)},
        {"lags": ("NO2",)},
        {"lags": ("NO2:0",)},
        {"lags": ("NO2:1",), "time": ("none",)},
        {"sum": ("Rain",)},
    ],
)
def test_contradictions(options):
    with pytest.raises(UsageError):
        assign_roles(schema(COLUMNS), Settings(**options))


def test_full_width_letters_and_micro_signs_match_their_plain_forms():
    columns = ["NO2", "\N{MICRO SIGN}g"]
    typed = ["\N{FULLWIDTH LATIN CAPITAL LETTER N}O2", "\N{GREEK SMALL LETTER MU}g"]
    assert resolve(typed, columns, "--predictors") == columns


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("ip*", ["IPMAN", "IP2", "IP3"]),
        ("IP?,x*", ["IP2", "IP3", "x*"]),
        ("IP[3-9]", ["IP3"]),
        ("* [C]", ["air [C]"]),
    ],
)
def test_globs_apply_where_no_column_has_the_name(word, expected):
    columns = ["IPMAN", "IP2", "IP3", "x*", "x1", "air [C]", "vitamin C"]
    assert resolve([word], columns, "--log") == expected
    with pytest.raises(DataError, match="no column 'z\\*'"):
        resolve(["z*"], columns, "--log")
