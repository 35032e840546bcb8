"""Time `metropolis` against two plain implementations, for the linear potential.

    python benchmarks/metropolis.py

All three run on one core from the same weights, in turns, and are timed in CPU time. The ratios
are medians over the turns. The exit status is 1 if a target is missed.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symperceptron import Model
from symperceptron.simulation import Instance, metropolis

POINTS = {"warm": (1.5, 0.5, 2.5), "cold": (1.0, 0.2, 1.8)}  # κ, T, α
SIZES = (1001, 4001)
TURNS = 5
SECONDS_PER_TURN = 0.4
SETTLING_SWEEPS = 200

Array = NDArray[Any]


def numpy_loop(
    columns: Array,
    labels: Array,
    weights: Array,
    fields: Array,
    kappa: float,
    temperature: float,
    sweeps: int,
    rng: np.random.Generator,
) -> int:
    """One NumPy expression for each proposal. Returns the number of flips."""
    n, flips = len(weights), 0
    energy = np.maximum(labels * (np.abs(fields) - kappa), 0).sum()
    for site, chance in zip(rng.integers(n, size=sweeps * n), rng.random(sweeps * n), strict=True):
        moved = fields - np.float32(2 * weights[site] / math.sqrt(n)) * columns[site]
        proposed = np.maximum(labels * (np.abs(moved) - kappa), 0).sum()
        if proposed <= energy or chance < math.exp((energy - proposed) / temperature):
            fields, energy = moved, proposed
            weights[site] *= -1
            flips += 1
    return flips


@numba.njit(fastmath=True)
def numba_kernel(
    columns: Array,
    labels: Array,
    weights: Array,
    fields: Array,
    kappa: float,
    temperature: float,
    sweeps: int,
    rng: np.random.Generator,
) -> int:
    """One vectorised float32 sum over all examples for each proposal."""
    n, m = columns.shape
    margin, zero, flips = np.float32(kappa), np.float32(0), 0
    energy = np.maximum(labels * (np.abs(fields) - margin), zero).sum()
    for _ in range(sweeps * n):
        site = int(rng.random() * n)
        step, proposed = np.float32(-2 * weights[site] / math.sqrt(n)), zero
        for example in range(m):
            moved = fields[example] + step * np.float32(columns[site, example])
            proposed += max(labels[example] * (abs(moved) - margin), zero)
        if proposed <= energy or rng.random() < math.exp((energy - proposed) / temperature):
            for example in range(m):
                fields[example] += step * np.float32(columns[site, example])
            energy = proposed
            weights[site] *= -1
            flips += 1
    return flips


def contestants(n: int, point: str) -> dict[str, Callable[[int], float]]:
    """Three functions that each run some sweeps from the same start and return the acceptance."""
    kappa, temperature, alpha = POINTS[point]
    model = Model(kappa, temperature=temperature, potential="linear")
    instance = Instance.sample(model, n=n, alpha=alpha, rng=0)
    start = metropolis(instance, model, sweeps=SETTLING_SWEEPS, rng=0).weights
    columns = np.ascontiguousarray(instance.patterns.T)
    labels, fields = instance.labels.astype(np.float32), instance.fields(start).astype(np.float32)
    rng = np.random.default_rng(0)

    def baseline(kernel: Callable[..., int]) -> Callable[[int], float]:
        return lambda sweeps: (
            kernel(columns, labels, start.copy(), fields.copy(), kappa, temperature, sweeps, rng)
            / (sweeps * n)
        )

    def library(sweeps: int) -> float:  # its checks and packing are timed too
        chain = metropolis(instance, model, sweeps=sweeps, start=start, rng=rng)
        return float(chain.history["acceptance"].mean())

    return {"metropolis": library, "numba": baseline(numba_kernel), "numpy": baseline(numpy_loop)}


def timed(run: Callable[[int], float], sweeps: int) -> tuple[float, float]:
    """CPU seconds per sweep, and the acceptance."""
    began = time.thread_time()
    acceptance = run(sweeps)
    return (time.thread_time() - began) / sweeps, acceptance


def measure(n: int, point: str) -> dict[str, float]:
    runs = contestants(n, point)
    sweeps = {}
    for name, run in runs.items():
        run(1)  # compiles
        pilot = timed(run, 2 if name == "numpy" else 100)[0]
        sweeps[name] = math.ceil(SECONDS_PER_TURN / pilot)
    turns = [{name: timed(run, sweeps[name]) for name, run in runs.items()} for _ in range(TURNS)]
    row = {"ms per sweep": 1e3 * statistics.median(turn["metropolis"][0] for turn in turns)}
    for name in ("numpy", "numba"):
        row[f"× {name}"] = statistics.median(t[name][0] / t["metropolis"][0] for t in turns)
    for name in runs:  # these agree if the three sample the same chain
        row[f"{name} accepts"] = statistics.mean(turn[name][1] for turn in turns)
    return row


def main() -> int:
    rows = {(point, n): measure(n, point) for point in POINTS for n in SIZES}
    table = pd.DataFrame(rows).T.rename_axis(["point", "N"])
    print(table.to_string(float_format="{:.3g}".format), end="\n\n")

    small, large = SIZES
    targets = []
    for point, least in (("warm", 1.0), ("cold", 1.5)):
        targets.append((f"{point}, N = {small}: × numpy", rows[point, small]["× numpy"], 25.0))
        targets += [(f"{point}, N = {n}: × numba", rows[point, n]["× numba"], least) for n in SIZES]
        growth = rows[point, large]["ms per sweep"] / rows[point, small]["ms per sweep"]
        targets.append(
            (f"{point}: growth of NM over that of time", (large / small) ** 2 / growth, 1)
        )
    for name, value, least in targets:
        print(
            f"{'met   ' if value >= least else 'MISSED'} {name} = {value:.3g}, at least {least:g}"
        )
    return int(any(value < least for _, value, least in targets))


if __name__ == "__main__":
    sys.exit(main())
