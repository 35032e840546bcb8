"""Solutions along a curve on which R̂ may turn back, named by their distance from its start."""

from collections.abc import Callable

import numpy as np

from symperceptron.numerics import Floats
from symperceptron.numerics.continuation import Path
from symperceptron.theory.branches.curve import Asymptote, Curve
from symperceptron.theory.results import Saddles

# From rows of n unknowns, and the fineness of the quadrature, to n − 1 residuals and the solutions.
Equations = Callable[[Floats, float], tuple[list[Floats], Saddles]]


def trace_arc(
    equations: Equations,
    start: Floats,
    first: float,
    ended: Callable[[Saddles], bool],
    *,
    onset: float,
    melted: Asymptote | None,
    costly: bool = False,
) -> Curve:
    """The solutions of ``equations`` from near ``start`` until ``ended(the solutions so far)``.

    The first unknown is ln R̂. The others should hardly change at the start, so that the length
    begins like ln R̂. At the start, exp t is ``first``. If the equations are ``costly``, the curve
    is traced with fewer digits. States on it have all of theirs. Its hints are the unknowns.
    """
    count, (overshoot, tolerance) = start.size - 1, (np.inf, 1e-6) if costly else (0.2, 2e-8)

    def values(points: Floats, fineness: float = 1) -> Floats:
        residuals, found = equations(points.T, fineness)
        return np.transpose([*residuals, *found.rows()])

    def saddles_in(rows: Floats) -> Saddles:
        return Saddles(*rows.T[count:])._replace(residual=np.abs(rows[:, :count]).max(axis=1))

    def solver(hat: Floats, hints: Floats | None, fineness: float) -> tuple[Saddles, Floats]:
        accuracy = 5e-5 if costly and hints is None else tolerance / 10
        points, rows = path(np.log(hat / first), accuracy)
        return saddles_in(rows if fineness == 1 else values(points, fineness)), points.T

    path = Path(values, start, lambda rows: ended(saddles_in(rows)), overshoot)
    return Curve(solver, onset, first * np.exp(path.edges), melted=melted, tolerance=tolerance)
