"""Zeros of one function between samples, and roots of many equations at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq, minimize_scalar

from symperceptron.numerics import Floats, Rows


def zeros(
    function: Callable[[float], float], samples: Iterable[float], tolerance: float = 1e-12
) -> Iterator[float]:
    """The zeros between neighbouring samples, in their order. Each is sought when asked for."""
    function = cache(function)
    for a, b in pairwise(samples):
        if function(a) * function(b) < 0:
            yield float(brentq(function, a, b, xtol=tolerance))


def with_turns(function: Callable[[float], float], samples: list[float]) -> list[float]:
    """Equally spaced samples, and the turns at which a pair of zeros could hide between them."""
    spline, turns = CubicSpline(samples, [function(x) for x in samples]), []
    low, high, reach = samples[0], samples[-1], (samples[1] - samples[0]) / 2
    for turn in spline.derivative().roots(extrapolate=False).tolist():
        if abs(spline(turn)) > 0.1:
            continue
        sign = np.sign(spline(turn, 2))  # +1 at a minimum
        if 0 < sign * function(turn) < 0.02:  # the true turn may yet reach zero
            turn = minimize_scalar(
                lambda x, sign=sign: sign * function(x),
                bounds=(max(turn - reach, low), min(turn + reach, high)),
                options={"xatol": 1e-5 * high},
            ).x
        turns.append(turn)
    return sorted([*samples, *turns])


def rising_roots(
    function: Callable[[Floats, Rows], Floats],
    guess: Floats,
    *,
    slope: ArrayLike = 1.0,
    low: ArrayLike = -np.inf,
    high: ArrayLike = np.inf,
    gates: Sequence[float] = (),
    tolerance: float = 1e-10,
    noise: ArrayLike = 1e-8,
) -> Floats:
    """Where each equation goes from negative to positive: secant steps, kept in a bracket.

    SciPy's batched solvers need a full bracket and cannot use a good guess. Here a guess is nearly
    always at hand, and each evaluation is a quadrature.

    Args:
        function: Takes the unknowns of the equations still unsolved, and their indices.
        guess: The first point.
        slope: The slope assumed for the first step.
        low: A point known to be below the root.
        high: A point known to be above the root.
        gates: Points that the search passes only after finding the function negative there.
        tolerance: Stop at a value this small, or when the next point should be this close.
        noise: The function's rounding error. A bracket that closes on a larger value has no root.

    Raises:
        RuntimeError: If an equation jumps over zero, has no root in its bracket, or is not finite.
    """
    stops = np.array([*gates, np.inf])
    below, above, gradient, floor = (np.full(guess.shape, x) for x in (low, high, slope, noise))
    x = np.minimum(guess, stops[np.searchsorted(stops, below, side="right")])
    roots, active = x.copy(), np.arange(x.size)
    value, last_step = function(x, active), np.full_like(x, np.inf)
    for iteration in range(120):
        if not np.isfinite(value).all():
            break
        below, above = np.where(value < 0, x, below), np.where(value < 0, above, x)
        step = -value / np.where(gradient > 0, gradient, 1e-100)
        gate = stops[np.searchsorted(stops, below, side="right")]
        # The error of a secant step is about the product of the last two steps. Across a jump the
        # steps are short too, so the value must also be in proportion.
        close = np.abs(step) < tolerance / np.maximum(np.abs(last_step), 1e-4)
        close &= (below <= x + step) & (x + step <= np.minimum(above, gate))
        close &= np.abs(value) < np.maximum(1e3 * np.abs(step), floor[active])
        roots[active[close]] += step[close]
        lost_in_rounding = (above - below < 100 * tolerance) & (np.abs(value) <= floor[active])
        going = ~(close | (np.abs(value) <= tolerance) | lost_in_rounding)
        if not going.any():
            return np.asarray(roots)
        x, value, step, below, above, gate, active = (
            part[going] for part in (x, value, step, below, above, gate, active)
        )
        reach = min(2.0**iteration, 16)
        trial = x + np.clip(step, -reach, reach)
        # A secant can crawl along one side of the root, so late steps bisect by turns.
        bisect = (
            (trial <= below)
            | ((trial >= above) & (gate >= above))
            | (iteration > 10 and iteration % 2 == 0)
        )
        closed = np.isfinite(above - below)
        trial = np.minimum(np.where(bisect & closed, (below + above) / 2, trial), gate)
        roots[active] = trial
        new_value = function(trial, active)
        last_step = trial - x
        gradient = (new_value - value) / np.where(last_step == 0, np.inf, last_step)
        x, value = trial, new_value
    worst = np.argmax(np.abs(value))
    raise RuntimeError(f"no root was found: the search ended at {x[worst]}, on {value[worst]:.3g}")
