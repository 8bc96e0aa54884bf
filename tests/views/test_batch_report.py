import json

import pandas as pd
import pytest
from effects import CASES
from series import series

import rss_cli
from rss_cli.commands.app import run
from rss_cli.views.jobs import Job, said_once, titles

SITES = ["<b>north", "south", "west"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """b lowers y everywhere. a raises it, but lowers it in the west."""
    monkeypatch.chdir(tmp_path)
    parts = [series(400, seed=seed).assign(site=site) for seed, site in enumerate(SITES)]
    parts[2]["y"] -= 4 * parts[2].a
    pd.concat(parts).to_csv("sites.csv", index=False)
    assert run("select sites.csv --by site --workdir out --jobs 1 -q".split()) == 0  # noqa: SIM905
    return tmp_path / "out"


@pytest.mark.parametrize("format", ["table", "html", "markdown"])
def test_a_folder_has_one_report(folder, format):
    page = rss_cli.report(folder, format)
    assert "b lowers y at 3 of 3 sites" in page
    assert "a raises y at 2 of 3 sites and lowers it at 1" in page
    assert ("<b>north" in page) == (format == "table") and "north" in page


def test_the_table_has_each_jobs_sizes(folder):
    lines = [line.split() for line in rss_cli.report(folder).splitlines()]
    (west,) = (line for line in lines if line[:1] == ["west"])
    assert [float(cell) for cell in west[2:]] == pytest.approx([-3 * 2.56, -2 * 2.56], rel=0.12)


def test_the_headline_says_by_how_much(folder):
    assert "at 3 of 3 sites, typically by 7." in rss_cli.report(folder, "markdown")


def test_a_curve_that_turns_is_marked_since_its_sign_depends_on_the_side(tmp_path, capfd):
    CASES["turning"].assign(half=lambda rows: rows.index // 750).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert run(["select", str(tmp_path / "a.csv"), "-y", "y", "--by", "half", "--jobs", "1"]) == 0
    assert capfd.readouterr().out.count(" ~+") == 2


def test_several_artifacts_and_the_command(folder, capfd):
    paths = sorted(map(str, folder.iterdir()))
    capfd.readouterr()
    assert run(["report", *paths[:2], "--format", "json"]) == 0
    assert len([json.loads(line) for line in capfd.readouterr().out.splitlines()]) == 2
    assert run(["report", "out", "-o", "all.html"]) == 0
    assert (folder.parent / "all.html").read_text("utf-8") == rss_cli.report(folder, "html")
    assert run(["report", "out", "-o", "sites.csv"]) == 2
    assert run(["report", "out", "--flagged", "rows.csv"]) == 2


def test_a_retired_job_is_not_passed_off_as_current(folder):
    path = next(folder.glob("*west*"))
    path.rename(f"{path}.stale")
    page = rss_cli.report(folder, "markdown")
    assert "at 2 of 2 sites" in page and "west: Its last run failed" in page


def test_seasons_come_in_calendar_order(folder):
    series(800).to_csv("one.csv", index=False)
    assert run("select one.csv --by season --workdir s --jobs 1 -q".split()) == 0  # noqa: SIM905
    jobs = [json.loads(line) for line in rss_cli.report("s", "json").splitlines()]
    assert [job["by"]["season"] for job in jobs] == ["Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov"]
    assert "in 4 of 4 seasons" in rss_cli.report("s")


def test_job_names_keep_only_what_differs():
    assert titles([Job(f"/data/{name}.csv", {}, "y") for name in "ab"]) == ["a", "b"]
    assert titles([Job(f"/data/{n}/a.csv", {}, "y") for n in "pq"])[0].startswith("p")
    assert titles([Job("a.csv", {"site": "n"}, target) for target in "xy"]) == ["x", "y"]


def test_shared_notes_are_said_once():
    remarks = [(name, ["Same.", f"{n} in 'PM10'."]) for n, name in enumerate("abc")]
    remarks[2][1].append("3 in 'PM25'.")
    assert list(said_once(remarks)) == [
        ("Every job", "Same."),
        ("a, and likewise 2 more", "0 in 'PM10'."),
        ("c", "3 in 'PM25'."),
    ]
