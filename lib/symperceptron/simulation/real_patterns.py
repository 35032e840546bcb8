"""The energy of a student on patterns with real entries.

Their fields lie on no lattice, so no table holds the costs: each flip is priced example by example.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from symperceptron.model import Model
from symperceptron.numerics import Floats, Intervals
from symperceptron.simulation.instance import Instance


class Landscape(NamedTuple):
    """An instance and a potential, as plain numbers."""

    columns: Floats  # [weight, example], over the unit: sums of whole numbers are exact
    unit: float
    labels: Floats
    intervals: Intervals  # the fields that the student labels +1
    jump: float  # the cost of the smallest error
    pieces: Floats  # of the potential: its start, its length and its slope


def lay_out(instance: Instance, model: Model) -> Landscape:
    cost = model.cost_function
    pieces = np.column_stack([cost.distances, np.diff([*cost.distances, np.inf]), cost.slopes])
    unit, labels = instance._unit or 1.0, instance.labels.astype(float)
    columns = np.divide(instance.patterns.T, unit, order="C")
    return Landscape(columns, unit, labels, model.student_intervals, cost.costs[0], pieces)


# A sum of floats can use vector instructions only if its order is free.
@register_jitable(fastmath={"reassoc", "contract"})  # type: ignore[untyped-decorator, unused-ignore]
def energy_of(landscape: Landscape, sums: Floats, site: int, step: float) -> tuple[float, int]:
    """H and the number of errors, if ``step`` were added to one weight. ``sums`` holds ξ·w."""
    columns, unit, labels, intervals, jump, pieces = landscape
    root, energy, errors = math.sqrt(len(columns)), 0.0, 0
    for piece in range(len(pieces)):
        start, length, covered, errors = pieces[piece, 0], pieces[piece, 1], 0.0, 0
        for example in range(len(sums)):
            field = (sums[example] + step * columns[site, example]) * unit / root
            inside = -math.inf  # the distance to the nearest boundary, negative outside
            for low, high in intervals:
                inside = max(inside, min(field - low, high - field))
            errors += (inside < 0) != (labels[example] < 0)
            covered += min(max(-labels[example] * inside - start, 0.0), length)
        energy += pieces[piece, 2] * covered
    return energy + jump * errors, errors
