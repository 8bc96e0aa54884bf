"""The commands in the README and the tutorial run as printed, in order, beside sample_data/."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
_BLOCK = re.compile(r"^```(sh|bash|shell|console|crontab)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_FILE = re.compile(r"^```toml\n# (\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_SET_UP = re.compile(r"\b(install|make|clone|venv|activate)\b|^cd ")


def commands(page):
    for language, block in _BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        for line in block.replace("\\\n", "").splitlines():
            if language == "console" and not line.startswith("$ "):
                continue  # output
            if language == "crontab":
                line = "".join(re.findall(r"^(?:[\d*]\S* +){5}(.*)", line))
            line = line.removeprefix("$ ").strip()
            if line and not line.startswith("#") and not _SET_UP.search(line.partition(" #")[0]):
                yield line


def shell(line, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )


def follow(page, folder):
    """Write the page's files and run its commands."""
    shutil.copytree(ROOT / "sample_data", folder / "sample_data")
    for name, text in _FILE.findall((ROOT / page).read_text(encoding="utf-8")):
        (folder / name).write_text(text, encoding="utf-8")
    lines = list(commands(page))
    assert any(line.startswith("rss select") for line in lines)
    for line in lines:
        done = shell(line, folder)
        assert done.returncode == 0, f"{line}\n{done.stderr}"
    return done


def test_the_readme_runs(tmp_path):
    follow("README.md", tmp_path)


def test_the_tutorial_runs_and_its_cron_job_speaks_only_on_a_bad_night(tmp_path):
    good = follow("docs/tutorial.md", tmp_path)
    assert good.stdout + good.stderr == ""
    *_, job = commands("docs/tutorial.md")
    data, report = tmp_path / "sample_data/air_quality.csv", tmp_path / "report.html"
    frame, page = pd.read_csv(data), report.read_bytes()

    def night(readings):
        readings.to_csv(data, index=False)
        done = shell(job, tmp_path)
        return done.returncode, done.stdout + done.stderr

    status, mail = night(frame[:5])
    assert status == 1 and "Error: " in mail and report.read_bytes() == page
    status, mail = night(frame.assign(CO=frame.CO[:100]))
    assert status == 3 and "Warning: " in mail and "CO" in mail and report.read_bytes() == page
    status, mail = night(frame.assign(PM10=frame.PM10 + frame.Temp * 3))
    assert status == 3 and "Effect *" in mail and "Temp" in mail and report.read_bytes() != page
