"""Exact sums over all students of one instance."""

import math
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from symperceptron.copies import Copies, unpacked
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.simulation import real_patterns
from symperceptron.simulation.compiled import compiled
from symperceptron.simulation.inputs import Integers
from symperceptron.simulation.instance import Instance, check_arguments
from symperceptron.simulation.lattice import BOTH_LABELS, action
from symperceptron.simulation.limits import check_enumerable
from symperceptron.simulation.observables import reported_overlap

# A student this far, in H/T, above the best at its distance is left out: 2^32 of them add 1e-17.
_NEGLIGIBLE = 62.0
_BLOCK = 16
_WORK_PER_CALL = 2**26  # Python gets back control, and sees Ctrl-C, several times a second


@dataclass(frozen=True, eq=False)
class Enumeration:
    """The thermodynamics of one instance, per weight.

    Attributes:
        free_entropy: ln Z / N. At T = 0, Z counts the students that make no error.
        energy: The thermal mean of H/N.
        entropy: The free entropy plus the energy over T.
        overlap: The thermal mean of R (``|R|`` for an even rule), or ``None`` without a teacher.
        distribution: The ``probability`` of each ``overlap``, or ``None`` without a teacher.
        q1: For :class:`~symperceptron.Copies`, the mean overlap of two. The rest is then for each
            copy, and J(y − 1)q1/2 is taken off the entropy.
    """

    free_entropy: float
    energy: float
    entropy: float
    overlap: float | None
    distribution: pd.DataFrame | None = field(repr=False)
    q1: float | None = None


@compiled
def _visit(
    columns: NDArray[Any],
    sums: NDArray[Any],
    rows: NDArray[np.uint8],
    actions: Floats,
    real: real_patterns.Landscape | None,
    T: float,
    reference: Integers,
    student: Integers,
    numbers: tuple[int, int],
    totals: Floats,
) -> None:
    """Take the ``student``, and its ``sums`` ξ·w, through this range of the Gray code.

    Its action H/T comes from the ``real`` patterns, or else from the table ``actions``. For each
    distance to the reference, ``totals`` holds the least action, then Z and Σ weight × action.
    Both sums are relative to that least action.
    """
    distance = (student != reference).sum()
    for number in range(*numbers):
        if number:
            site = 0  # the weight to flip is at the lowest set bit of the number
            while not (number >> site) & 1:
                site += 1
            student[site] = sign = -student[site]
            distance -= sign * reference[site]
            for index in range(len(sums)):
                sums[index] += 2 * sign * columns[site, index]
        least, cost = totals[distance, 0], 0.0
        if real is None:
            for block in range(len(sums) // _BLOCK):
                for offset in range(_BLOCK):
                    example = np.uint64(block * _BLOCK + offset)
                    cost += actions[rows[example], np.uint8(sums[example])]
                if cost >= least + _NEGLIGIBLE:
                    break
        else:
            energy, errors = real_patterns.energy_of(real, sums, 0, 0.0)
            cost = energy / T if T > 0 else math.inf if errors else 0.0
        if cost < least:
            for column in (1, 2):
                totals[distance, column] *= math.exp(cost - least)
            totals[distance, 0] = least = cost
        if cost < least + _NEGLIGIBLE:
            weight = math.exp(least - cost)
            totals[distance, 1] += weight
            totals[distance, 2] += weight * cost


def exact(instance: Instance, model: Model | Copies) -> Enumeration:
    """Sum exp(−H/T) over all 2^N students, for N up to 32. See :doc:`/chapters/finite_size`.

    A Gray code changes one weight at a time, so each student costs M operations and not NM.
    If w and −w have one energy, only half are visited. Each weight doubles the time.

    y :class:`~symperceptron.Copies` take (2y)^N operations, at most 4e8: N ≤ 14 for two, 11 for
    three and 7 for seven.

    Raises:
        ValueError: If N > 32, or if T = 0 and every student makes an error.

    Example:
        >>> model = Model(kappa=1.0)
        >>> exact(Instance.sample(model, n=15, alpha=6, rng=0), model).overlap
        1.0
    """
    check_arguments("exact", instance, model)
    n, (model, y, J) = instance.n, unpacked(model)
    check_enumerable(n, y)
    least, totals = _sum_one(instance, model) if y == 1 else _sum_copies(instance, model, y, J)
    Z, weighted_action, weighted_discord = map(float, totals.sum(axis=0))
    if Z == 0:
        raise ValueError(
            f"no student fits all {instance.m} examples by the rule of {model}, so Z = 0 at "
            "temperature 0: take a positive temperature"
        )
    q1 = 1 - 4 * weighted_discord / (Z * n * y * (y - 1)) if y > 1 else None
    mean, aligned = weighted_action / (Z * n), J * (y - 1) / 2
    free_entropy = (math.log(Z) / y - least) / n + aligned
    entropy = free_entropy + mean - aligned * (q1 or 0)
    if instance.teacher is None:
        return Enumeration(free_entropy, model.temperature * mean, entropy, None, None, q1)
    R, places = np.unique(
        reported_overlap(model, np.arange(n, -n - 1, -2) / n), return_inverse=True
    )
    table = pd.DataFrame({"overlap": R, "probability": np.bincount(places, totals[:, 0] / Z)})
    overlap = float(R @ table["probability"])
    return Enumeration(free_entropy, model.temperature * mean, entropy, overlap, table, q1)


def _sum_one(instance: Instance, model: Model) -> tuple[float, Floats]:
    """The least action H/T, and three sums over the students at each distance from the teacher.

    They are Z, Σ weight × action, and Σ weight × discord, with each weight relative to that least
    action. The discord counts the pairs of copies that differ in a weight, so here it is 0.
    """
    n, m, T = instance.n, instance.m, model.temperature
    # Examples are padded to whole blocks with a third label, which costs nothing.
    padding = (0, -m % (2 * _BLOCK))
    rows = np.pad((instance.labels == -1).astype(np.uint8), padding, constant_values=2)
    # Indexed by the byte that holds ξ·w, so negative sums count from the end.
    actions, signed = np.zeros((3, 256)), np.arange(-n, n + 1)
    actions[:2, signed] = action(model, BOTH_LABELS, signed / math.sqrt(n))
    real = None if instance._binary else real_patterns.lay_out(instance, model)
    columns = real.columns if real else np.pad(instance.patterns.T.copy(), [(0, 0), padding])
    reference = np.ones(n, dtype=np.int64) if instance.teacher is None else instance.teacher.copy()
    student, sums = reference.copy(), reference.astype(columns.dtype) @ columns
    totals = np.tile([np.finfo(float).max, 0, 0, 0], (n + 1, 1))
    images = 2 if model.even else 1  # the students that each visit stands for
    students, batch = 2**n // images, max(_WORK_PER_CALL // (m + _BLOCK), 1)
    for first in range(0, students, batch):
        numbers = first, min(first + batch, students)
        _visit(columns, sums, rows, actions, real, T, reference, student, numbers, totals)
    least = float(totals[:, 0].min())
    return least, images * np.exp(least - totals[:, :1]) * totals[:, 1:]


def _sum_copies(instance: Instance, model: Model, y: int, J: float) -> tuple[float, Floats]:
    """The same for y copies. The coupling depends only on their sum, built up copy by copy."""
    n = instance.n
    bits = (np.arange(2**n)[:, None] >> np.arange(n)) & 1  # where a student is not the reference
    students = (1 - 2 * bits) * (1 if instance.teacher is None else instance.teacher)
    actions = np.array([action(model, instance.labels, instance.fields(w)).sum() for w in students])
    bits, actions = bits[actions < np.inf], actions[actions < np.inf]
    least, totals = float(actions.min(initial=np.inf)), np.zeros((n + 1, 3))
    # In base y + 1, digit i of a code counts the copies that differ from the reference in weight i.
    weights, codes = np.exp(least - actions), bits @ (y + 1) ** np.arange(n)
    sums, chances = codes, weights
    for _ in range(y - 2):
        more = np.zeros((y + 1) ** n)
        for code, weight in zip(codes, weights, strict=True):
            more[sums + code] += weight * chances
        sums, chances = np.flatnonzero(more), more[more > 0]
    digits = np.arange(y + 1.0)
    discord = reduce(np.add.outer, [digits * (y - digits)] * n).ravel()
    pull = np.exp(-2 * J * discord)
    last, parted = (
        weights * [chances @ values[sums + code] for code in codes]
        for values in (pull, pull * discord)
    )
    np.add.at(totals, bits.sum(axis=1), np.column_stack([last, last * actions, parted]))
    return least, totals
