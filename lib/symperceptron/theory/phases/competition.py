"""Which of several phases has the largest free entropy, as α grows."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from symperceptron.inputs import LARGEST_ALPHA
from symperceptron.numerics import Floats, Interval
from symperceptron.numerics.roots import zeros
from symperceptron.theory.phases.phase import Curved, Phase

_SAMPLES = 24  # on the range of α that two phases share


class Change(NamedTuple):
    """The α at which the equilibrium passes from one phase to another."""

    alpha: float
    before: Phase
    after: Phase

    @property
    def continuous(self) -> bool:
        return isinstance(self.after, Curved) and self.after.source is self.before


def _gain(before: Phase, after: Phase, alpha: ArrayLike, *, exact: bool = False) -> Floats:
    """The intercept and the slope of φ(after) − φ(before), from their tangents at each α."""
    old, new = (phase.estimate(np.atleast_1d(alpha), exact=exact) for phase in (before, after))
    return np.array([new.entropic - old.entropic, new.energetic - old.energetic])


def tie(before: Phase, after: Phase, alpha: float, *, exact: bool = False) -> float:
    """Where two phases' tangents at α cross: within second order of where their φ do."""
    intercept, slope = _gain(before, after, alpha, exact=exact)[:, 0].tolist()
    return float(-intercept / slope if slope else alpha)


def _gaining(before: Phase, after: Phase, low: float, high: float) -> list[Interval]:
    """The ranges of α in which φ(after) − φ(before) grows. Each holds at most one crossing."""
    alpha = np.expm1(np.linspace(np.log1p(low), np.log1p(high), _SAMPLES))  # over many decades
    alpha[[0, -1]] = low, high
    slope = _gain(before, after, alpha)[1]
    brackets = (alpha[i : i + 2].tolist() for i in np.flatnonzero(np.diff(slope > 0)))
    turns = (next(zeros(lambda a: _gain(before, after, a)[1, 0], b, 1e-6), b[0]) for b in brackets)
    return list(pairwise([low, *turns, high]))[int(slope[0] <= 0) :: 2]


def crossing(before: Phase, after: Phase, start: float = 0.0) -> float:
    """The least α from ``start`` on at which ``after`` overtakes ``before``, or infinity."""
    low = max(before.span[0], after.span[0], start)
    if (high := min(before.span[1], after.span[1])) == math.inf:
        high = LARGEST_ALPHA
    lead = cache(lambda alpha: float(_gain(before, after, alpha)[:, 0] @ [1, alpha]))
    for first, last in _gaining(before, after, low, high) if low < high else ():
        if lead(last) > 0:
            if lead(first) >= 0:
                return first
            rough = brentq(lead, first, last, rtol=1e-6)
            return min(max(tie(before, after, rough, exact=True), low), high)
    # At an onset, or across a loop too small for φ to resolve, one begins where the other ends.
    follows = after.span[1] > high and 0 <= high - after.span[0] <= 1e-6 * high
    return high if follows else math.inf  # of several that follow, `changes` takes the first


def _heir(before: Phase, phases: Sequence[Phase]) -> Phase:
    """The best phase where ``before`` ends unbeaten. φ falls there, as it can in a glass."""
    alpha = before.span[1]
    if not (present := [phase for phase in phases if phase.span[0] <= alpha < phase.span[1]]):
        raise RuntimeError(f"no stable state of {before.model} follows α = {alpha}")
    return max(present, key=lambda phase: float(_gain(before, phase, alpha)[:, 0] @ [1, alpha]))


def changes(phases: Sequence[Phase], below: float = LARGEST_ALPHA) -> list[Change]:
    """Every change of the equilibrium ``below`` an α. At α = 0 it is the first of ``phases``."""
    found: list[Change] = []
    alpha, before = 0.0, phases[0]
    for _ in range(2 * len(phases) ** 2):
        others = (other for other in phases if other is not before)
        crossings = {other: crossing(before, other, alpha) for other in others}
        if (alpha := min(crossings.values(), default=math.inf)) < below:
            after = min(crossings, key=crossings.__getitem__)
        elif (alpha := before.span[1]) < below:
            after = _heir(before, phases)
        else:
            return found
        found.append(Change(alpha, before, after))
        before = after
    raise RuntimeError(f"the phases of {before.model} cannot be told apart at α = {alpha}")
