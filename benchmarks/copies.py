"""Time the theory of coupled copies, and a Metropolis proposal beside that of one student.

    python benchmarks/copies.py

Times are the least of three CPU times on one core, with nothing remembered from earlier calls.
The exit status is 1 if thresholds take more than a second or miss the tests' reference values by
more than 1e-5, if the dynamical transitions take more than 5 seconds or miss by more than 2e-4, or
if a proposal costs more than 1.3 times that of one student.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from symperceptron import Copies, Model, thresholds
from symperceptron.simulation import Instance, metropolis
from symperceptron.theory import glass_transitions
from symperceptron.theory.glass import transitions
from symperceptron.theory.phases import solution

REFERENCE = Path(__file__).parents[1] / "tests/theory/reference/copies_thresholds.json"
MOST_SECONDS, LARGEST_ERROR, LARGEST_RATIO = 1.0, 1e-5, 1.3
MOST_GLASS_SECONDS, LARGEST_GLASS_ERROR = 5.0, 2e-4
N, SWEEPS = 1001, 420


def cold_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        solution._cached_solution.cache_clear()
        transitions._all_transitions.cache_clear()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def theory() -> pd.DataFrame:
    rows = []
    for row in json.loads(REFERENCE.read_text(encoding="utf-8")):
        model = Model(row["kappa"], temperature=row["temperature"], potential=row["potential"])
        copies = Copies(model, count=row["count"], coupling=row["coupling"])
        seconds, found = cold_time(partial(thresholds, copies)), thresholds(copies)
        ours = [found.onset, found.spinodal or 0, *found.first_order]
        known = [row.pop("onset"), row.pop("spinodal") or 0, *row.pop("first_order")]
        error = max(abs(a - b) for a, b in zip(ours, known, strict=True))
        rows.append(row | {"seconds": seconds, "error": error})
    return pd.DataFrame(rows)


def glass() -> pd.DataFrame:
    """The ratio is to the glass transitions of one student at T = 0.2, both with their branch."""
    rows, one = [], Model(0.5, temperature=0.2, potential="linear")
    alone = cold_time(partial(glass_transitions, one))
    for row in json.loads(REFERENCE.with_name("copies_glass.json").read_text(encoding="utf-8")):
        model = Model(row["kappa"], temperature=row["temperature"], potential="linear")
        copies = Copies(model, count=row["count"], coupling=row["coupling"])
        seconds = cold_time(partial(glass_transitions, copies))
        error = abs(glass_transitions(copies)[0].alpha - row["alpha"])
        setting = {name: row[name] for name in ("kappa", "temperature", "count", "coupling")}
        rows.append(setting | {"seconds": seconds, "ratio": seconds / alone, "error": error})
    return pd.DataFrame(rows)


def proposals() -> pd.DataFrame:
    """A weak coupling keeps the share of accepted flips, which are the costly ones."""
    model = Model(1.5, temperature=0.5, potential="linear")
    instance = Instance.sample(model, n=N, alpha=2.5, rng=0)
    run = partial(metropolis, instance, start="teacher", rng=0)
    alone = cold_time(partial(run, model, sweeps=SWEEPS))
    rows = []
    for count, coupling in ((3, 0.001), (7, 0.001), (3, 0.3)):
        copies = Copies(model, count=count, coupling=coupling)
        seconds = cold_time(partial(run, copies, sweeps=SWEEPS // count))
        rows.append((count, coupling, 1e9 * seconds / (N * SWEEPS), seconds / alone))
    return pd.DataFrame(rows, columns=["count", "coupling", "nanoseconds", "ratio"])


def main() -> int:
    solved, glassy, sampled = theory(), glass(), proposals()
    for table in (solved, glassy, sampled):
        print(table.to_string(index=False, float_format="{:.3g}".format))
    slow = solved.seconds.max() > MOST_SECONDS or sampled.ratio.max() > LARGEST_RATIO
    slow |= glassy.seconds.max() > MOST_GLASS_SECONDS
    wrong = solved.error.max() > LARGEST_ERROR or glassy.error.max() > LARGEST_GLASS_ERROR
    return int(slow or wrong)


if __name__ == "__main__":
    sys.exit(main())
