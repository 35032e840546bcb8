"""Time the solver and the samplers against release 0.1.0, taken from the git history.

    python benchmarks/release.py

The two versions take turns, each in a new process with empty caches, and the least CPU time of
each counts. The exit status is 1 if a ratio misses its target.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from symperceptron import Model, thresholds
from symperceptron.simulation import Instance, amp, metropolis
from symperceptron.theory import phase_diagram

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "5affd45"
ROUNDS = 3
TARGETS = {"thresholds": 1, "diagram": 2, "amp": 2, "metropolis": 0.9}


def measure() -> dict[str, float]:
    """The seconds that each task takes with the symperceptron that is imported."""
    phase_diagram([Model(0.5, temperature=0.5)])  # so that no import is timed
    seconds = {}
    for theory in ("rs", "annealed"):
        for potential, T in (("constant", 0), ("constant", 0.2), ("linear", 0.2)):
            start = time.process_time()
            for kappa in np.linspace(0.6, 1.9, 10):
                thresholds(Model(kappa, temperature=T, potential=potential), theory=theory)
            seconds[f"thresholds, {theory}, {potential}, T = {T}"] = (
                time.process_time() - start
            ) / 10
    for potential in ("constant", "linear"):
        models = [Model(1.5, temperature=T, potential=potential) for T in np.linspace(0.02, 1, 40)]
        start = time.process_time()
        phase_diagram(models)
        seconds[f"diagram, {potential}"] = time.process_time() - start
    warm = Model(1.5, temperature=0.5, potential="linear")
    cold = Model(1.5, temperature=0.1, potential="linear")
    instance = Instance.sample(warm, n=2001, alpha=2.15, rng=0)
    for task, run in {
        "amp": partial(amp, instance, Model(1.5), iterations=100, rng=0),
        "metropolis, warm": partial(metropolis, instance, warm, sweeps=300, rng=0),
        "metropolis, cold": partial(metropolis, instance, cold, sweeps=300, rng=0),
    }.items():
        run()  # so that no compiling is timed
        start = time.process_time()
        run()
        seconds[task] = time.process_time() - start
    return seconds


def measured_in(library: Path) -> dict[str, float]:
    environment = os.environ | {"PYTHONPATH": str(library), "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, __file__, "--measure"], env=environment)
    return dict(json.loads(output))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.zip")
        subprocess.run(["git", "archive", "-o", archive, RELEASE, "lib"], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, folder)
        versions = {"release": Path(folder, "lib"), "now": ROOT / "lib"}
        rounds = [{name: measured_in(lib) for name, lib in versions.items()} for _ in range(ROUNDS)]
    table = pd.concat(map(pd.DataFrame, rounds)).groupby(level=0, sort=False).min()
    table["ratio"] = table["release"] / table["now"]
    table["target"] = [TARGETS[task.partition(",")[0]] for task in table.index]
    print(table.round(4).to_string())
    return int((table["ratio"] < table["target"]).any())


if __name__ == "__main__":
    if "--measure" in sys.argv:
        print(json.dumps(measure()))
    else:
        sys.exit(main())
