import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
import typer

import rss_cli
from rss_cli.commands.app import COMMANDS, build
from rss_cli.settings import Settings

PARSERS = typer.main.get_command(build()).commands


def loaded(line, folder):
    """The modules that a command line imports."""
    script = "import sys; from rss_cli.commands.app import run; run(sys.argv[1:]); "
    script += "print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", script, *line.split()]
    return set(subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr.split())


def test_help_loads_no_numeric_stack(tmp_path):
    modules = loaded("--help", tmp_path)
    assert "rss_cli.commands.select" in modules and not modules & {"numpy", "pyarrow"}


def test_a_run_loads_only_what_it_needs(data):
    modules = loaded("select data.csv --format json", data.parent)
    assert "rss_cli.method.select.stage" in modules
    assert not modules & {"rich", "pandas", "pydantic", "rss_cli.commands.report"}
    assert not modules & {"rss_cli.batch.jobs", "unittest", "numpy.f2py.f2py2e"}


def test_deferred_parts_of_numpy_still_work():
    script = "from rss_cli.startup import defer_numpy_tools; defer_numpy_tools(); "
    script += "import scipy.special; from numpy.testing import assert_equal; assert_equal(1, 1)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_an_example(rss, command):
    shown = rss(f"{command} --help")
    assert shown.status == 0 and re.search(rf"Examples?: rss {command}", shown.words)


def test_every_option_is_documented():
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text(encoding="utf-8")
    options = {flag for parser in PARSERS.values() for each in parser.params for flag in each.opts}
    documented = set(re.findall(r"--[a-z-]+", manual))
    assert {flag for flag in options if flag.startswith("--")} <= documented
    assert all(f"## `{command}`" in manual for command in COMMANDS)


def test_select_takes_every_setting():
    assert {field.name for field in fields(Settings)} <= {
        parameter.name for parameter in PARSERS["select"].params
    }


def test_version(rss):
    assert rss("--version").out == f"rss {rss_cli.__version__}\n"


def test_completion(rss, monkeypatch):
    monkeypatch.setenv("_RSS_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "rss select --method p")
    monkeypatch.setenv("COMP_CWORD", "3")
    assert rss("").out.split() == ["paper"]
