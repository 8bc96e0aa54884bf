"""The terminal's table of a selection."""

import io
from pathlib import Path

import pytest
from series import series

import rss_cli
from rss_cli.views import summary, terminal

SAMPLES = Path(__file__).parents[2] / "sample_data"


@pytest.mark.parametrize("sample", ["air_quality.csv", "clinic.csv"])
def test_a_sample_fits_one_screen_with_a_row_for_each_candidate_by_size(sample):
    fit = rss_cli.select(SAMPLES / sample)
    lines = str(fit).splitlines()
    assert len(lines) <= 35 and max(map(len, lines)) <= 80
    rows = [line.split() for line in lines if "│" in line]
    assert len(rows) == len(fit.selection.variables)
    assert [row[0] for row in rows[: len(fit.effects)]] == [each.name for each in fit.effects]
    assert float(rows[0][4]) == pytest.approx(fit.effects[0].change, rel=0.01)
    assert rows[-1][1:3] == ["below", "threshold"]


def test_bars_yield_to_a_long_name_and_no_name_is_cut():
    lines = str(rss_cli.select(series().rename(columns={"a": "n" * 17}))).splitlines()
    assert max(map(len, lines)) <= 80 and not any("│" in line for line in lines)
    shown = str(rss_cli.select(series().rename(columns={"a": "ø" * 90})))
    assert shown.count("ø") == 3 * 90  # in the answer, the table and the estimates


@pytest.mark.parametrize(("columns", "tables"), [(80, 1), (60, 2)])
def test_a_narrow_terminal_gets_effects_and_votes_apart(columns, tables, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("TERM", "xterm")
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: True})()
    shown = terminal.render(summary.blocks(rss_cli.select(series())), screen)
    assert sum("───" in line for line in shown.splitlines()) == tables


def test_a_forced_variable_is_marked_beside_the_answer():
    assert "forced: c" in str(rss_cli.select(series(), force="c")).partition("Variable")[0]
