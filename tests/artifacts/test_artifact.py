import io
import json
import math
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from stations import assert_identical, station

import rss_cli
from rss_cli.artifacts import artifact, artifact_table, codec
from rss_cli.artifacts.opening import open_input
from rss_cli.artifacts.outputs import ENDINGS, default_output, write_default
from rss_cli.errors import DataError, UsageError
from rss_cli.method.pipeline import analyse

PM10 = {"target": "PM10"}


def run(data, until, output=None, **given):
    analysis = analyse(open_input(data, given), until)
    if output:
        artifact.write(analysis, output)
    return analysis.result


def as_one_shot(result):
    return replace(result, layout=replace(result.layout, target_source="option"))


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    station().to_csv("data.csv", index=False)


@pytest.fixture
def rectified():
    run("data.csv", "rectify", "r.parquet", **PM10)
    return "r.parquet"


@pytest.mark.parametrize("stage", ENDINGS)
@pytest.mark.parametrize("options", [{}, {"method": "single"}, {"resample": "2D"}])
def test_a_result_comes_back_exactly(stage, options):
    result = run("data.csv", stage, "a.parquet", **PM10, **options)
    assert_identical(rss_cli.load("a.parquet"), result)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "paper"},
        {"resample": "2D", "missing": "median"},
        {"lags": ("NO2:1",), "log": ("PM10",), "start": "2020-01-10"},
        {"time": ("none",), "missing_codes": False},
    ],
)
def test_the_chain_and_the_pipe_equal_the_one_shot(options, monkeypatch):
    frame = station().sample(frac=1, random_state=0)
    frame.loc[50:55, "noise"] = -9999
    frame.to_csv("data.csv", index=False)
    run("data.csv", "rectify", "r.parquet", **PM10, **options)
    run("r.parquet", "concentrate", "c.parquet")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("c.parquet").read_bytes())))
    expected = run("data.csv", "select", **PM10, **options)
    for data in ("r.parquet", "c.parquet", "-"):
        assert_identical(as_one_shot(run(data, "select")), expected)


def test_every_source_row_is_accounted_for_in_file_order():
    frame = station()[::-1].rename(columns={"noise": "=é, <b>"}).reset_index(drop=True)
    result = run(frame, "concentrate", "c.parquet", ar_order=1, **PM10)
    table = pd.read_parquet("c.parquet")
    pd.testing.assert_frame_equal(table[frame.columns], frame, check_dtype=False)
    assert table["_rss_row"].tolist() == list(range(1, 121))
    assert table["_rss_kept"].sum() == result.rows_used

    days = table[::-1].reset_index(drop=True)
    assert not days["_rss_kept"][[7, 30]].any()
    assert "missing" in days["_rss_reason"][7]
    assert np.isnan(days["_rss_residual"][7])
    assert days["_rss_reason"][30] == "outlying response"
    assert days["_rss_residual"][30] > 10
    usual = days["_rss_kept"] & days["_rss_kept"].shift(fill_value=False)
    for name in ("PM10", "wind"):
        by_hand = days[name] - result.ar[0] * days[name].shift()
        np.testing.assert_allclose(days[f"_rss_filtered_{name}"][usual], by_hand[usual])


def test_a_source_row_shows_its_period():
    run("data.csv", "concentrate", "c.parquet", resample="2D", **PM10)
    table = pd.read_parquet("c.parquet")[10:]
    means = table.groupby("_rss_position")["PM10"].transform("mean")
    np.testing.assert_allclose(table["_rss_response"], means)


def test_a_table_longer_than_a_block(monkeypatch):
    for module in (artifact, artifact_table):
        monkeypatch.setattr(module, "BLOCK", 7)
    result = run("data.csv", "concentrate", "c.parquet", **PM10)
    assert pq.read_metadata("c.parquet").num_row_groups == 18
    assert_identical(rss_cli.load("c.parquet"), result)


def test_other_chunks_and_encodings_are_no_edit(rectified):
    table = pq.ParquetFile(rectified).read()
    pq.write_table(table, "copy.parquet", row_group_size=11, compression="zstd")
    assert_identical(rss_cli.load("copy.parquet"), rss_cli.load(rectified))


def with_cell(table, name, value):
    cells = [value, *table[name].to_pylist()[1:]]
    index = table.column_names.index(name)
    return table.set_column(index, name, pa.array(cells, table[name].type))


def with_header(table, old, new):
    metadata = table.schema.metadata
    assert old in metadata[b"rss"]
    return table.replace_schema_metadata(metadata | {b"rss": metadata[b"rss"].replace(old, new)})


EDITS = {
    "number": lambda table: with_cell(table, "NO2", 1.0),
    "null": lambda table: with_cell(table, "NO2", None),
    "text": lambda table: with_cell(table, "sky", "hail"),
    "flag": lambda table: with_cell(table, "_rss_kept", not table["_rss_kept"][0].as_py()),
    "filtered value": lambda table: with_cell(table, "_rss_filtered_PM10", 0.0),
    "rows dropped": lambda table: table.slice(1),
    "no rows": lambda table: table.slice(0, 0),
    "rows doubled": lambda table: pa.concat_tables([table, table]),
    "rows sorted": lambda table: table.sort_by("wind"),
    "column added": lambda table: table.append_column("list", pa.array([[1]] * len(table))),
    "column dropped": lambda table: table.drop_columns("noise"),
    "own columns dropped": lambda table: table.select(range(6)),
    "column renamed": lambda table: table.rename_columns({"noise": "x"}).replace_schema_metadata(
        table.schema.metadata
    ),
    "stage": lambda table: with_header(table, b'"stage":"rectify"', b'"stage":"prepare"'),
    "broken header": lambda table: with_header(table, b"{", b"["),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_artifact_is_refused(rectified, edit):
    pq.write_table(EDITS[edit](pq.ParquetFile(rectified).read()), "edited.parquet")
    with pytest.raises(DataError, match="edited or damaged"):
        open_input("edited.parquet", {})


def test_an_artifact_without_its_metadata_is_refused(rectified):
    frame = pd.read_parquet(rectified)
    frame.to_parquet("saved.parquet")
    frame.to_csv("saved.csv")
    frame.rename(columns=lambda name: "X" + name if name[0] == "_" else name).to_csv("r.csv")
    for data in (frame, "saved.parquet", "saved.csv", "r.csv"):
        with pytest.raises(DataError, match="but not the metadata"):
            open_input(data, {})
    again = run(frame.filter(regex="^(?!_rss_)"), "select", **PM10)
    assert again.coefficients == run("data.csv", "select", **PM10).coefficients


@pytest.mark.parametrize("length", [4, 100, -2000, -1])
def test_a_truncated_artifact_is_refused(rectified, length):
    Path("cut.parquet").write_bytes(Path(rectified).read_bytes()[:length])
    with pytest.raises(DataError, match="truncated"):
        open_input("cut.parquet", {})


def test_a_newer_format_is_refused(rectified):
    table = pq.ParquetFile(rectified).read()
    pq.write_table(with_header(table, b'"format_version":2', b'"format_version":3'), "new.parquet")
    with pytest.raises(DataError, match="newer rss"):
        open_input("new.parquet", {})


def test_plain_data_holds_no_result():
    with pytest.raises(DataError, match="not an rss artifact"):
        rss_cli.load("data.csv")


def test_the_header_is_strict_json(rectified):
    header = json.loads(pq.read_metadata(rectified).metadata[b"rss"], parse_constant=pytest.fail)
    assert header["stages"] == ["rectify"]
    assert header["result"]["layout"]["response"]["name"] == "PM10"
    assert str(Path.cwd()) not in str(header)


def test_options_override_an_artifacts():
    run("data.csv", "rectify", "r.parquet", threshold=0.7, sep=",", exclude=("sky",), **PM10)
    given = open_input("r.parquet", {"expected_false": 1.0, "sep": ",", "exclude": ("noise",)})
    assert (given.settings.target, given.settings.threshold) == ("PM10", None)
    assert given.notes == ("--exclude replaces the artifact's --exclude sky.",)
    with pytest.raises(UsageError, match="--na says how to read a data file"):
        open_input("r.parquet", {"na": ("0",)})


def save_by_default(data, stage="rectify"):
    given = open_input(data, PM10)
    output = default_output(data, given.source, stage)
    write_default(analyse(given, stage), output)
    return output


def test_the_default_output_follows_one_source_through_its_updates():
    for seed, spelling in enumerate(["data.csv", str(Path("data.csv").resolve())]):
        station(seed).to_csv("data.csv", index=False)
        assert save_by_default(spelling) == Path("data.rectified.parquet")
        output = save_by_default("data.rectified.parquet", "concentrate")
        assert output == Path("data.concentrated.parquet")
        assert pd.read_parquet(output)["wind"].equals(station(seed)["wind"])
    with pytest.raises(UsageError, match="is the input"):
        save_by_default("data.rectified.parquet")


def test_the_default_output_spares_other_files():
    Path("other").mkdir()
    station(1).to_csv("other/data.csv", index=False)
    rival = open_input("other/data.csv", PM10)
    output = default_output("other/data.csv", rival.source, "rectify")
    before = save_by_default("data.csv").read_bytes()
    with pytest.raises(DataError, match="another source"):
        save_by_default("other/data.csv")
    with pytest.raises(DataError, match="another source"):  # a run that had started earlier
        write_default(analyse(rival, "rectify"), output)
    assert output.read_bytes() == before
    for write in (station().to_parquet, station().to_csv):
        write(output)
        with pytest.raises(DataError, match="not an artifact"):
            save_by_default("data.csv")


def test_format_1_predicts_as_the_version_that_wrote_it_did():
    dates = pd.to_datetime(["2020-04-30", "2020-05-01", "2020-09-01"])
    new = {"date": dates, "NO2": [0.5, -1, 2], "wind": [1, 0, -0.5], "PM10": [31, 27.5, None]}
    path = Path(__file__).parents[1] / "fixtures" / "format1.selected.parquet"
    made = rss_cli.predict(path, pd.DataFrame(new))
    assert made.prediction == pytest.approx([29.610823, 28.03835, 34.615439])
    assert made.low == pytest.approx([26.724098, 25.111118, 31.607377])
    assert made.forecast_high == pytest.approx([30.370404, 31.086458, 37.57467])


@pytest.mark.parametrize("stage", ENDINGS)
@pytest.mark.parametrize("number", range(1, artifact.FORMAT + 1))
def test_every_format_stays_readable(number, stage):
    path = Path(__file__).parents[1] / "fixtures" / f"format{number}{ENDINGS[stage]}"
    saved = rss_cli.load(path)
    assert (saved.stage, saved.target, saved.rows_read) == (stage, "PM10", 120)
    continued = run(path, "select")
    assert continued.rectification == saved.rectification
    assert continued.selected == ("NO2", "wind")


def test_artifacts_need_no_pandas_and_plain_files_no_parquet():
    script = (
        "import sys; from rss_cli.artifacts.opening import open_input\n"
        "from rss_cli.batch.single import select_one\n"
        "select_one(given := open_input('data.csv', {}))\n"
        "assert 'pyarrow.parquet' not in sys.modules\n"
        "select_one(given, output='s.parquet'); open_input('s.parquet', {})\n"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@dataclass(frozen=True)
class Sample:
    numbers: tuple[float, ...]
    word: str = "default"
    bounds: dict[str, float] | None = None


def test_the_codec_keeps_every_float_and_fills_in_defaults():
    numbers = (0.1 + 0.2, 5e-324, -0.0, 1e308, math.nan, -math.inf)
    sample = Sample(numbers, "nan", {"inf": math.inf})
    text = json.dumps(codec.encode(sample), allow_nan=False)
    assert repr(codec.decode(Sample, json.loads(text))) == repr(sample)
    assert codec.decode(Sample, {"numbers": []}) == Sample(())
