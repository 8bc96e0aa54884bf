import io
import json

import numpy as np
import pandas as pd
import pytest
from effects import BASE, CASES, NOISE, fitted
from numpy.testing import assert_allclose

import rss_cli
from rss_cli.commands.app import run
from rss_cli.errors import DataError

REST = ["baseline", "trend", "cycles", "residual"]
DAY = np.arange(len(BASE))


def parts(fit):
    return rss_cli.explain(fit).table().to_pandas()


@pytest.mark.parametrize("case", CASES)
def test_the_parts_add_up_and_leave_the_models_own_residual(case):
    fit = fitted(case)
    table = parts(fit)
    assert_allclose(table[[*fit.selected, *REST]].sum(axis=1), table.observed, atol=1e-8)
    assert_allclose(table.observed, CASES[case].y.to_numpy()[table.row - 1])
    own = fit.family.mean(fit.rows.fitted + fit.selection.model.smearing)
    assert_allclose(table.observed - table.residual, own, rtol=1e-7, atol=1e-8)


@pytest.mark.parametrize(
    "options",
    [
        {"resample": "2d"},
        {"start": "2021-01-01"},
        {"lags": "b:1", "diff": "c"},
        {"time": "none"},
        {"missing": "median"},
    ],
)
def test_rows_are_found_again_however_they_were_prepared(options):
    holed = CASES["slow"].assign(a=BASE.a.mask(DAY % 37 == 0), y=CASES["slow"].y + BASE.b)
    fit = rss_cli.select(holed.sample(frac=1, random_state=0), "y", **options)
    table = parts(fit)
    assert fit.selected
    assert_allclose(table.observed - table.residual, fit.rows.fitted, atol=1e-8)


def test_each_part_is_what_was_simulated():
    trend, season = 2 * DAY / 365.25, 3 * np.cos(2 * np.pi * DAY / 365.25)
    table = parts(rss_cli.select(BASE.assign(y=BASE.y + trend + season), "y"))
    assert list(table) == ["row", "time", "observed", "a", "b", *REST, "normalised"]
    for name, truth in {
        "a": 2 * BASE.a,
        "b": -3 * BASE.b,
        "trend": trend,
        "cycles": season,
    }.items():
        assert_allclose(table[name], truth - truth.mean(), atol=0.5)
    assert np.std(table.normalised - trend - season - NOISE) < 0.1


def test_where_effects_multiply_normalising_divides_and_keeps_the_mean():
    found = rss_cli.explain(fitted("multiplied"))
    assert np.std(np.log(found.normalised) - 0.2 * NOISE) < 0.03
    assert found.normalised.mean() == pytest.approx(found.observed.mean(), rel=0.03)
    assert "log scale" in found.notes[0]


def test_a_driver_cannot_take_the_name_of_a_part():
    table = parts(rss_cli.select(BASE.rename(columns={"a": "trend", "b": "trend_"}), "y"))
    assert table.trend.eq(0).all()
    assert table["trend__"].corr(BASE.a) == pytest.approx(1)
    assert table["trend_"].corr(BASE.b) == pytest.approx(-1)


def test_the_command(tmp_path, capfd):
    fitted("panel").save(saved := str(tmp_path / "result.parquet"))
    assert run(["explain", saved]) == 0
    table = pd.read_csv(io.StringIO(capfd.readouterr().out))
    assert table.groupby("series").baseline.mean().diff()[1:].tolist() == pytest.approx(
        [20, 20], abs=1
    )
    assert run(["explain", saved, "-o", str(tmp_path / "parts.json")]) == 0
    found = json.loads((tmp_path / "parts.json").read_text())["parts"]
    assert [row["a"] for row in found] == pytest.approx(table.a.tolist())
    assert run(["explain", saved, "-o", saved]) != 0


def test_an_unfinished_result_gets_a_remedy():
    with pytest.raises(DataError, match="rss select"):
        rss_cli.explain(rss_cli.rectify(BASE, "y"))
