"""Running the R scripts beside this file."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

PACKAGES = {
    "baseline": ("data.table", "lmtest", "robustbase", "lmSubsets"),
    "gets": ("data.table", "gets"),
    "mgcv": ("data.table", "mgcv"),
}


@cache
def installed(peer):
    """Whether R has the peer's packages. If not, says so once."""
    check = "quit(status = !all(nzchar(sapply(commandArgs(TRUE), \\(p) system.file(package = p)))))"
    line = ["Rscript", "-e", check, *PACKAGES[peer]]
    found = shutil.which("Rscript") and subprocess.run(line, capture_output=True).returncode == 0
    if not found:
        print(f"Skipping {peer}: it needs R with {', '.join(PACKAGES[peer])}.")
    return bool(found)


def command(peer, path):
    return ["Rscript", Path(__file__).with_name(f"{peer}.R"), path]


def selected(peer, frame):
    """The columns that a peer selects. It sees the numbers of the complete rows, response last."""
    numbers = frame.drop(columns=["date", "site"], errors="ignore").select_dtypes("number")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        numbers[[*numbers.columns.drop("y"), "y"]].dropna().to_csv(path, index=False)
        done = subprocess.run(command(peer, path), stdout=subprocess.PIPE, text=True, check=True)
    return set(done.stdout.split())
