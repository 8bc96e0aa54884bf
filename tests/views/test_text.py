import io
import json

import numpy as np
import pytest

from rss_cli.views import records, terminal
from rss_cli.views.text import number, p_value, plain
from rss_cli.wording import in_words


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0.5, "0.5000"),
        (-1234.56, "-1235"),
        (9999.7, "10000"),
        (1234567.8, "1234568"),
        (1.5e-150, "1.500e-150"),
        (2e150, "2.000e+150"),
        (0.0, "0"),
        (float("nan"), "-"),
    ],
)
def test_number(value, shown):
    assert number(value) == shown


def test_words():
    assert list(map(p_value, (None, 1e-9, 0.004, 0.5))) == ["-", "<0.0001", "0.0040", "0.500"]
    assert [in_words("abc"[:n]) for n in range(4)] == ["", "a", "a and b", "a, b and c"]


def test_plain_spells_out_only_what_a_terminal_acts_on():
    assert plain("a\nb\x1b]0;\x9b\u202e\udcff") == r"a\nb\x1b]0;\x9b\u202e\udcff"
    assert plain("µg/m³ [b] \\ 臭氧") == "µg/m³ [b] \\ 臭氧"


def test_json_is_strict_and_keeps_names():
    line = records.json_line({"\x1bµ": (np.float64("nan"), np.int64(3), [np.inf, np.True_])})
    assert line.isascii() and json.loads(line) == {"\x1bµ": [None, 3, [None, True]]}


def test_csv_has_no_formulas_and_numbers_stay_numbers():
    row = ["=a", " +a", "-2+3", "@a", "\t=a", "-", "a,b", -1.5, np.float64(2), float("nan"), True]
    assert records.csv_lines([row]) == "'=a,' +a,'-2+3,'@a,\\t=a,-,\"a,b\",-1.5,2.0,,true\n"


def test_a_table_off_a_terminal_never_cuts_a_name():
    name = "very long name " * 12 + "[red]"
    shown = terminal.render([terminal.table(["Name", "N"], [[name, "1"]], "lr")], io.StringIO())
    assert shown.splitlines()[2] == f"{name}  1"


@pytest.mark.parametrize(("share", "bar"), [(0.59, "■■■■■·│····"), (0.6, "■■■■■■│····")])
def test_a_bar_touches_the_mark_only_when_it_reaches_it(share, bar):
    assert terminal.render([terminal.Bar(share, "", 0.6, 10)], io.StringIO()).strip() == bar


def test_colour_needs_a_terminal_and_obeys_no_color(monkeypatch):
    green = [terminal.text("yes", terminal.GOOD)]
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert terminal.render(green, io.StringIO()) == "yes\n"
    assert "\x1b[32m" in terminal.render(green, Terminal())
    monkeypatch.setenv("NO_COLOR", "1")
    assert terminal.render(green, Terminal()) == "yes\n"
