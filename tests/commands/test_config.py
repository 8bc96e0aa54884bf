from pathlib import Path

import pytest

import rss_cli

JOB = """
target = "a"
exclude = ["b", "d"]
from = 2020-02-01
expected_false = 0.5
criterion = "BIC"
no-missing-codes = true
splits = 7
format = "json"
output = "out.parquet"
"""
TYPED = "-y a --exclude b --exclude d --from 2020-02-01 --expected-false 0.5 --criterion bic "
TYPED += "--no-missing-codes --splits 7 --format json -o typed.parquet"


def write(text, encoding="utf-8"):
    Path("job.toml").write_text(text, encoding=encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_does_what_typing_does(rss, data, encoding):
    write(JOB, encoding)
    assert rss("select data.csv --config job.toml").json == rss(f"select data.csv {TYPED}").json
    typed = rss_cli.load("typed.parquet").settings
    assert rss_cli.load("out.parquet").settings == typed
    assert rss_cli.select(data, config="job.toml").settings == typed


def test_the_command_line_and_keywords_win(rss, data):
    write(JOB)
    line = "select data.csv -y y --exclude d --splits 50 --threshold 0.8 --config job.toml"
    assert rss(f"{line} --format names").out == "a\nc\n"
    found = rss_cli.load("out.parquet").settings
    assert (found.target, found.exclude, found.splits) == ("y", ("d",), 50)
    assert (found.threshold, found.expected_false, found.criterion) == (0.8, None, "bic")
    keywords = {"exclude": "d", "splits": 50, "threshold": 0.8, "config": Path("job.toml")}
    assert rss_cli.select(data, "y", **keywords).settings == found


def test_a_batch_in_a_file(rss, data):
    write('target = ["y", "a"]\njobs = 1\nformat = "json"\nworkdir = "work"')
    assert [job["target"] for job in rss("select data.csv --config job.toml").lines] == ["y", "a"]
    assert len(list(Path("work").glob("*.selected.parquet"))) == 2


@pytest.mark.parametrize(
    ("command", "own"),
    [("diagnose-dw", ""), ("rectify", ""), ("concentrate", ""), ("compare", "runs = 2")],
)
def test_one_file_serves_every_command(rss, data, command, own):
    write(JOB + own)
    assert rss(f"{command} data.csv --config job.toml").json["target"] == "a"


def test_a_commands_own_options(rss, data):
    write('direction = "backward"\nformat = "json"')
    assert rss("stepwise data.csv --config job.toml").json["direction"] == "backward"
    assert rss_cli.stepwise(data, config="job.toml").plan.direction == "backward"
    write("runs = 2\nsplits = 4\njobs = 1")
    assert rss_cli.compare(data, config="job.toml").runs == 2
    rss("select data.csv -o r.parquet")
    write('level = 0.5\nformat = "json"\ntarget = "y"')
    assert rss("predict r.parquet data.csv --config job.toml").json["level"] == 0.5
    assert rss_cli.predict("r.parquet", data, config="job.toml").level == 0.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exlude = 'b'", "'exlude' is no option of this command. Did you mean 'exclude'?"),
        ("y = 'b'", "Did you mean 'target'?"),
        ("[select]\nsplits = 3", "'select' is no option"),
        ("config = 'job.toml'", "'config' is no option"),
        ("splits = 2.5", "--splits"),
        ("splits = true", "--splits"),
        ("sep = [',', ';']", "--sep takes one value"),
        ("target = PM10", "job.toml is not valid TOML"),
    ],
)
def test_mistakes(rss, data, text, message):
    write(text)
    done = rss("select data.csv --config job.toml")
    assert done.status == 2 and message in done.err
    with pytest.raises(rss_cli.UsageError, match=message):
        rss_cli.select(data, config="job.toml")


def test_what_would_change_the_result_is_not_passed_over(rss, data):
    write("by = 'b'")
    assert "'by' is no option" in rss("rectify data.csv --config job.toml").err


def test_the_file_must_exist_and_is_not_replaced(rss, data):
    assert "Cannot read job.toml" in rss("select data.csv --config job.toml").err
    write("output = 'job.toml'")
    assert "is the input job.toml" in rss("select data.csv --config job.toml").err
