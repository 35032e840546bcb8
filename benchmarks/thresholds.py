"""Time `thresholds` against iteration and bisection, and a diagram against its size.

    python benchmarks/thresholds.py

The baseline iterates the saddle equations from R = 0.01 with damping 0.5, to a step of 1e-8, on
the library's own integrals, and bisects in α to 1e-4. Times are CPU times on one core. Errors are
against the reference values of the tests. The exit status is 1 if a target is missed.
"""

import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from symperceptron import Model, thresholds
from symperceptron.channel import Channels, _weight
from symperceptron.theory import averages, phase_diagram, replica
from symperceptron.theory.branches import theories
from symperceptron.theory.phases import solution

TARGETS = {Model(kappa=1.0): 100, Model(kappa=1.5, temperature=0.2): 30}
SETTINGS = [(0, "constant"), (0.2, "constant"), (0.2, "linear")]
RULES = [[(-1, 2)], [(-1, 0), (1, math.inf)], [(-2, -0.8), (0.8, 2)]]
SLOWEST_RULE = 5  # times the symmetric one
CACHES = [solution._cached_solution, Channels.of, _weight, theories.onsets]
CACHES += [averages.cells, averages.paramagnet_example, averages.perfect_example]
BRACKET = (0.5, 3.0)
REFERENCE = Path(__file__).parents[1] / "tests" / "theory" / "reference" / "thresholds.json"


class Iteration:
    """The plain method, which counts its passes through the equations."""

    def __init__(self, model: Model) -> None:
        self.model, self.passes = model, 0

    def settle(self, alpha: float) -> tuple[float, float]:
        """R and φ where the iteration stops."""
        R = q = 0.01
        while R < 1 - 1e-4:
            self.passes += 1
            example = averages.example(Channels.of(self.model), averages.Overlaps.of(R, q))
            weight = averages.Weight(*replica.conjugates(example, alpha))
            new = replica.overlaps(weight)
            new_R, new_q = (new.R[0] + R) / 2, (new.q[0] + q) / 2
            if max(abs(new_R - R), abs(new_q - q)) < 1e-8:
                energetic = replica.example_terms(example).free_entropy
                return R, (replica.entropic_term(weight, new) + alpha * energetic)[0]
            R, q = new_R, new_R if self.model.bayes_optimal else new_q
        return 1.0, 0.0

    def bisect(self, is_past: Callable[[float, float], bool]) -> float:
        low, high = BRACKET
        while high - low > 1e-4:
            middle = (low + high) / 2
            low, high = (low, middle) if is_past(*self.settle(middle)) else (middle, high)
        return (low + high) / 2

    def thresholds(self) -> list[float]:
        tests = [lambda R, phi: R > 1e-3, lambda R, phi: phi <= 0, lambda R, phi: R == 1]
        return [self.bisect(test) for test in tests]


def cold_time(work: Callable[[], object], repeats: int) -> float:
    """The median CPU time of `work`, with nothing remembered from earlier calls."""
    times = []
    for _ in range(repeats):
        for remembered in CACHES:
            remembered.cache_clear()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def compare(model: Model, target: int) -> dict[str, object]:
    key = ("rs", model.kappa, model.temperature, model.potential)
    rows = json.loads(REFERENCE.read_text(encoding="utf-8"))
    (row,) = (r for r in rows if (r["theory"], r["kappa"], r["temperature"], r["potential"]) == key)
    truth = np.array([row["onset"], *row["first_order"], row["spinodal"]])

    baseline, plain = Iteration(model), []
    slow = cold_time(lambda: plain.extend(baseline.thresholds()), 1)
    fast = cold_time(lambda: thresholds(model), 15)
    found = thresholds(model)
    ours = [found.onset, *found.first_order, found.spinodal]
    return {
        "kappa": model.kappa,
        "temperature": model.temperature,
        "passes": baseline.passes,
        "baseline_s": round(slow, 2),
        "library_ms": round(1e3 * fast, 1),
        "ratio": round(slow / fast),
        "target": target,
        "baseline_error": f"{np.abs(plain - truth).max():.0e}",
        "library_error": f"{np.abs(ours - truth).max():.0e}",
    }


def growth_exponent() -> float:
    """The power of a diagram's size at which its cost grows."""
    times = {}
    for size in (20, 40, 80):
        models = [Model(kappa=1.5, temperature=T) for T in np.linspace(0.4, 1.2, size)]
        times[size] = cold_time(lambda models=models: phase_diagram(models), 1)
        print(f"a diagram of {size} temperatures: {times[size]:.2f} s")
    return math.log(times[80] / times[20]) / math.log(4)


def times() -> pd.DataFrame:
    """Milliseconds for `thresholds`, as a mean over ten margins."""
    rows = []
    for theory, (T, potential) in product(("rs", "annealed"), SETTINGS):
        models = [Model(k, temperature=T, potential=potential) for k in np.linspace(0.6, 1.9, 10)]
        work = partial(map, partial(thresholds, theory=theory), models)
        rows.append((theory, T, potential, 100 * cold_time(lambda work=work: list(work()), 3)))
    return pd.DataFrame(rows, columns=["theory", "temperature", "potential", "ms"])


def other_models() -> pd.DataFrame:
    """The time of `thresholds` in the replica theory, over that of the plain model at κ = 1."""

    def seconds(model: Model) -> float:
        return cold_time(partial(thresholds, model), 3)

    rows = []
    for T, potential in SETTINGS:
        plain = Model(1.0, temperature=T, potential=potential)
        others = {str(rule): replace(plain, kappa=None, rule=rule) for rule in RULES}
        if T:
            others["noise"] = replace(plain, noise=0.02)
            others["student_kappa"] = replace(plain, student_kappa=0.9)
        unit = seconds(plain)
        rows.append({name: seconds(model) / unit for name, model in others.items()})
    return pd.DataFrame(rows, index=[f"T = {T}, {potential}" for T, potential in SETTINGS])


def main() -> int:
    print(times().round(1).to_string(index=False))
    others = other_models()
    print(others.round(1).to_string())
    slow_rule = others[[str(rule) for rule in RULES]].max(axis=None) > SLOWEST_RULE
    table = pd.DataFrame([compare(model, target) for model, target in TARGETS.items()])
    print(table.to_string(index=False))
    exponent = growth_exponent()
    print(f"cost grows as size^{exponent:.2f}")
    return int((table["ratio"] < table["target"]).any() or exponent > 1.2 or slow_rule)


if __name__ == "__main__":
    sys.exit(main())
