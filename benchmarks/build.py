"""Time the book's build and its tests against release 0.1.0, taken from the git history.

    python benchmarks/build.py

Both versions are unpacked from git, so commit first. They take turns in this environment, with all
cores and with empty caches, Numba's included. It takes about 35 minutes on two cores.
"""

import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

ROOT, BIN = Path(__file__).resolve().parents[1], Path(sys.executable).parent
BUILD = [BIN / "jupyter-book", "build", "book"]
# The commit, and what its `make test` runs.
VERSIONS = {
    "0.1.0": ("5affd45", [BIN / "pytest"]),
    "now": ("HEAD", [BIN / "pytest", "-n", "auto", "--dist", "loadfile"]),
}


def timed(command: list[str | Path], folder: Path) -> tuple[str, float, float]:
    """The output, and the seconds on the clock and of the processor."""
    own = {"PYTHONPATH": str(folder / "lib"), "NUMBA_CACHE_DIR": str(folder / ".numba")}
    environment = os.environ | own | {"OPENBLAS_NUM_THREADS": "1"}
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        print(f"{command[0]} failed, in {folder.name}:\n{done.stdout[-3000:]}", file=sys.stderr)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    return done.stdout, time.perf_counter() - start, used


def chapters(output: str) -> dict[str, float]:
    """Each chapter has a core to itself, so its seconds are processor time."""
    return {name: float(taken) for name, taken in re.findall(r"\d\] (\w+): (\d+) s", output)}


def main() -> None:
    times: dict[str, dict[str, float]] = {}
    released: list[str] = []
    with tempfile.TemporaryDirectory() as temporary:
        for name, (commit, _) in VERSIONS.items():
            folder, archive = Path(temporary, name), Path(temporary, f"{name}.tar")
            subprocess.run(["git", "archive", "-o", archive, commit], cwd=ROOT, check=True)
            shutil.unpack_archive(archive, folder)
            output, clock, processor = timed(BUILD, folder)
            times[name] = chapters(output)
            released = released or list(times[name])
            shared = sum(times[name][chapter] for chapter in released)
            times[name] |= {"chapters of 0.1.0": shared, "book": clock, "book, CPU": processor}
            with (folder / "notebooks" / "model.md").open("a", encoding="utf-8") as chapter:
                chapter.write("\nOne more sentence.\n")
            output, times[name]["after an edit"], _ = timed(BUILD, folder)
            times[name]["chapters run again"] = len(chapters(output))
        for name, (_, test) in VERSIONS.items():
            output, times[name]["tests"], _ = timed(test, Path(temporary, name))
            times[name]["tests passed"] = float(re.findall(r"(\d+) passed", output)[-1])
    table = pd.DataFrame(times)
    print(table.assign(ratio=table["now"] / table["0.1.0"]).round(2).to_string())


if __name__ == "__main__":
    main()
