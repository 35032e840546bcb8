"""Roots of many scalar equations at once.

SciPy's batched solvers need a full bracket and cannot use a good guess. Here a guess is nearly
always at hand, and each evaluation is a quadrature.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symperceptron.model import Floats


def rising_roots(
    function: Callable[[Floats, NDArray[np.intp]], Floats],
    guess: Floats,
    *,
    slope: ArrayLike = 1.0,
    low: ArrayLike = -np.inf,
    high: ArrayLike = np.inf,
    gates: Sequence[float] = (),
    tolerance: float = 1e-12,
) -> Floats:
    """Where each equation goes from negative to positive: secant steps, kept in a bracket.

    Args:
        function: Takes the unknowns of the equations still unsolved, and their indices. Its last
            call for each equation is at the root returned.
        guess: The first point.
        slope: The slope assumed for the first step.
        low: A point known to be below the root.
        high: A point known to be above the root.
        gates: Points that the search passes only after finding the function negative there.
        tolerance: Stop at a value this small, or at a step 100 times this.
    """
    stops = np.array([*gates, np.inf])
    below, above, gradient = (
        np.broadcast_to(np.asarray(part, dtype=float), guess.shape) for part in (low, high, slope)
    )
    x = np.minimum(guess, stops[np.searchsorted(stops, below, side="right")])
    roots, active = x.copy(), np.arange(x.size)
    value = function(x, active)
    for iteration in range(120):
        if not np.isfinite(value).all():
            break
        below, above = np.where(value < 0, x, below), np.where(value < 0, above, x)
        step = -value / np.where(gradient > 0, gradient, 1e-100)
        small_step = (np.abs(step) < 100 * tolerance) & (iteration > 0)
        going = ~((np.abs(value) <= tolerance) | small_step | (above - below < 100 * tolerance))
        if not going.any():
            return roots
        x, value, step, below, above, active = (
            part[going] for part in (x, value, step, below, above, active)
        )
        reach = min(2.0**iteration, 16)
        trial = x + np.clip(step, -reach, reach)
        # A secant can crawl along one side of the root, so late steps bisect by turns.
        bisect = (trial <= below) | (trial >= above) | (iteration > 10 and iteration % 2 == 0)
        closed = np.isfinite(above - below)
        trial = np.where(bisect & closed, (below + above) / 2, trial)
        trial = np.minimum(trial, stops[np.searchsorted(stops, below, side="right")])
        roots[active] = trial
        new_value = function(trial, active)
        gradient = (new_value - value) / np.where(trial == x, np.inf, trial - x)
        x, value = trial, new_value
    raise RuntimeError("the root finder did not converge")
