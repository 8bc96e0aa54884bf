import base64
import io
import os
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from effects import fitted
from markdown_it import MarkdownIt
from series import panel, series
from statsmodels.stats.diagnostic import acorr_ljungbox, het_breuschpagan
from statsmodels.stats.stattools import jarque_bera

import rss_cli
from rss_cli.commands.app import run
from rss_cli.errors import DataError
from rss_cli.views.report.command import reproducing_command
from rss_cli.views.report.residual_tests import residual_tests

AWKWARD = {"a": "<script>", "b": "$x^2$", "c": "[x](http://a.b)|*c*", "d": "_`d`_", "y": "<b>&amp;"}
SPIKES = [40, 150, 260]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def spiked():
    frame = series()
    frame.loc[SPIKES, "y"] += 30
    return frame


@pytest.fixture(scope="module")
def awkward(spiked):
    return rss_cli.select(spiked.rename(columns=AWKWARD), AWKWARD["y"])


def test_the_page_is_self_contained_and_shows_names_as_typed(awkward):
    page = Page(rss_cli.report(awkward, "html"))
    assert not page.tags & {"script", "b", "a", "link"}
    assert all(name in page.text for name in AWKWARD.values())
    assert "2 were selected to explain <b>&amp;: <script> and $x^2$." in page.text
    assert "<b>&amp; rises in a straight line" in page.text
    assert "lower when $x^2$ is 1." in page.text.partition("Each bar")[0]
    for expected in ("2020-02-10", "2020-05-30", "2020-09-17", "outlying response", "Ljung-Box"):
        assert expected in page.text
    assert len(page.sources) >= 10
    for source in page.sources:
        svg = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
        assert ElementTree.fromstring(svg).tag.endswith("svg")


def test_markdown_renders_names_as_typed(awkward):
    page = Page(MarkdownIt().enable("table").render(rss_cli.report(awkward, "markdown")))
    assert not page.tags & {"script", "b", "a", "em"} and "table" in page.tags
    assert all(name in page.text for name in AWKWARD.values())


@pytest.mark.parametrize(
    ("frame", "options", "says", "omits"),
    [
        (series().drop(columns=["a", "b"]), {}, "none showed a dependable link", "rises"),
        (series(), {"time": "none"}, "y by row", "Ljung-Box"),
        (series(), {"method": "single"}, "Fitted value against residual", "threshold,"),
        (series(), {"method": "paper"}, "beyond the RFCH cut-off", "Fitted value against"),
        (series().eval("y = a + b"), {}, "y is an exact function of a and b", "Histogram"),
        (panel(), {"group": "site"}, "All 3 series", "by row"),
        (series().eval("e = a + c / 200").drop(columns="c"), {}, "same information as", "None"),
    ],
)
def test_each_kind_of_result_is_described_truly(frame, options, says, omits):
    text = Page(rss_cli.report(rss_cli.select(frame, **options), "html")).text
    assert says in text and omits not in text
    assert not re.search(r"\bnan\b", text)


def test_many_rows_and_4000_columns_stay_small():
    frame = series(100_000).assign(date=pd.date_range("2020-01-01", periods=100_000, freq="h"))
    frame["y"] += np.random.default_rng(0).standard_t(2, len(frame))
    fit = rss_cli.select(frame, shapes="none", splits=2)
    extra = [replace(fit.selection.variables[-1], name=f"gene{i}") for i in range(4000)]
    wide = replace(fit.selection, variables=(*fit.selection.variables, *extra))
    html = rss_cli.report(replace(fit, selection=wide), "html")
    assert len(html.encode()) < 1_500_000 and html.count("<tr") < 60


def test_the_same_bytes_come_quietly_without_a_home(awkward, tmp_path):
    awkward.save(path := tmp_path / "result.parquet")
    command = [sys.executable, "-m", "rss_cli", "report", path, "--format", "html"]
    done = subprocess.run(command, env={"HOME": os.devnull}, capture_output=True)
    assert done.stderr == b""
    assert done.stdout.decode() == rss_cli.report(path, "html")


def test_a_page_needs_neither_statsmodels_nor_pandas(awkward, tmp_path):
    awkward.save(path := tmp_path / "result.parquet")
    script = (
        "import sys, rss_cli; rss_cli.report(sys.argv[1], 'html')\n"
        "assert not {'statsmodels', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_the_command_reproduces_a_chain_of_stages(spiked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spiked.rename(columns={"c": "-c, $(d)", "y": "it's"}).to_csv("-a b.csv", index=False)
    first = ["--exclude=-c, $(d)", "--lags", "a:1", "--no-missing-codes", "--from", "2020-01-05"]
    assert run(["rectify", *first, "--na", "\t?", "-o", "1.parquet", "--", "-a b.csv"]) == 0
    assert run(["select", "1.parquet", "--splits", "7", "--seed", "5", "-o", "2.parquet"]) == 0
    saved = rss_cli.load("2.parquet")
    script = f'rss() {{ "$0" -m rss_cli "$@"; }}; {reproducing_command(saved)} -o 3.parquet'
    subprocess.run(["bash", "-c", script, sys.executable], check=True, capture_output=True)
    again = rss_cli.load("3.parquet")
    assert again.selection == saved.selection
    assert again.settings == replace(saved.settings, target="it's")


def test_flagged_rows_name_their_source(spiked):
    raised = spiked.assign(y=np.exp(spiked.y / 10).round(3))[::-1]
    flagged = pd.read_csv(io.StringIO(rss_cli.report(rss_cli.select(raised, log="y"), "flagged")))
    assert flagged.row.tolist() == [300 - row for row in SPIKES]
    assert flagged.time.tolist() == ["2020-02-10", "2020-05-30", "2020-09-17"]
    assert flagged.observed.tolist() == raised.y[SPIKES].tolist()
    assert (flagged.residual > flagged.residual_cutoff).all()


def test_a_numeric_time_column_keeps_its_values(spiked):
    yearly = spiked.assign(date=1000 + 2 * spiked.index)
    flagged = rss_cli.report(rss_cli.select(yearly, time="date"), "flagged")
    assert pd.read_csv(io.StringIO(flagged)).time.tolist() == [1080, 1300, 1520]


def test_an_unfinished_artifact_gets_a_remedy(spiked):
    with pytest.raises(DataError, match="rss select"):
        rss_cli.report(rss_cli.concentrate(spiked), "html")


def test_residual_tests_are_the_usual_ones_but_never_bridge_a_gap():
    noise = np.random.default_rng(0).standard_normal(400)
    noise -= noise.mean()
    ljung_box, arch, spread, normal = residual_tests(noise, noise[::-1], np.arange(400), 2)
    expected = acorr_ljungbox(noise, [12], model_df=2).iloc[0]
    assert (ljung_box.statistic, ljung_box.p_value) == pytest.approx(tuple(expected))
    correlation = np.corrcoef(noise[1:] ** 2, noise[:-1] ** 2)[0, 1]
    assert arch.statistic == pytest.approx(399 * correlation**2)
    expected = het_breuschpagan(noise, np.column_stack([np.ones(400), noise[::-1]]))[:2]
    assert (spread.statistic, spread.p_value) == pytest.approx(expected)
    assert (normal.statistic, normal.p_value) == pytest.approx(jarque_bera(noise)[:2])

    # Each value repeats only across a long gap.
    time = np.cumsum(np.resize([1, 100], 400))
    assert next(residual_tests(np.repeat(noise[:200], 2), noise, time, 0)).p_value > 0.05


@pytest.mark.parametrize(
    ("case", "says", "omits"),
    [
        ("late", "How soon a acts", "(intercept)"),
        ("turning", "y falls, then rises above", "bend"),
        ("multiplied", "Residuals are on the log scale", "(intercept)"),
        ("binary", "Each dot is a tenth of the rows", "Q-Q"),
        ("direction", "Further from the centre is higher y", "sin("),
        ("levels", "sky: each level against", "How soon"),
    ],
)
def test_each_kind_of_effect_is_drawn_and_put_in_words(case, says, omits):
    text = Page(rss_cli.report(fitted(case), "html")).text
    assert says in text and omits not in text
    assert not re.search(r"\bnan\b", text)


def test_a_warning_stands_beside_the_answer_without_its_command_line_hint():
    table = series().assign(twin=lambda rows: rows.y**3)
    first = rss_cli.report(rss_cli.select(table, "y"), "markdown").partition("\n## ")[0]
    assert "Caution." in first and "looks like a function of" in first
    assert "--exclude" not in first


def test_residuals_of_a_weighted_fit_have_one_spread():
    table = series(2000, rho=0)
    weight = np.resize([1, 100.0], len(table))
    noise = table.y - 10 - 2 * table.a + 3 * table.b
    table = table.assign(w=weight, y=table.a + noise / np.sqrt(weight))
    page = rss_cli.report(rss_cli.select(table, "y", weights="w", method="single"), "markdown")
    assert re.search(r"Jarque-Bera.*\| no \|", page)
