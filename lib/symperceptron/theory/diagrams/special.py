"""The points at which the pattern of transitions changes. See :doc:`/chapters/atlas`.

Bisection on the pattern isolates each change. The point is then the zero of a smooth quantity
that changes sign there, which is far more accurate than the last bracket.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from symperceptron.copies import check_single
from symperceptron.model import TEMPERATURES, Model
from symperceptron.theory.phases.competition import Change, crossing, tie
from symperceptron.theory.phases.phase import Phase
from symperceptron.theory.phases.solution import Solution, solve
from symperceptron.theory.results import State

VARYING = ("kappa", "temperature", "noise")  # the fields that may change along a path

_BRACKET = 3e-4  # relative; interpolating across it errs by its square
_OVERSHOOT = 1e-2
_NARROWEST = 1e-8
_LEAP = 0.1  # of R at a fold or a jump between neighbours: something may lie between them


class SpecialPoint(NamedTuple):
    """A row of :func:`special_points`."""

    kind: str
    kappa: float
    temperature: float
    alpha: float
    R: float
    in_equilibrium: bool
    noise: float
    valid: bool


# A quantity that vanishes at a special point, and the state at that point.
_Gauge = tuple[float, State]


def _changes(solution: Solution) -> list[Change]:
    """Those of the equilibrium, where the glass counts as part of the paramagnet: R = 0 in both."""
    return [change for change in solution.changes if change.after.kind != "glass"]


def _place_of(phase: Phase, solution: Solution) -> int:
    """A phase's index from the end, which a glass before it does not change."""
    return solution.phases.index(phase) - len(solution.phases)


def sequence(solution: Solution) -> str:
    """The transitions that the equilibrium goes through as α grows, such as ``"onset, jump"``."""
    return ", ".join("onset" if change.continuous else "jump" for change in _changes(solution))


def pattern(solution: Solution) -> tuple[int, ...]:
    """What stays the same between two special points."""
    route = [_place_of(change.after, solution) for change in _changes(solution)]
    return solution.curve.pieces[0].rising, len(solution.curve.pieces), *route


def jump_overlaps(solution: Solution) -> list[float]:
    """Roughly, R before and after each jump."""
    return [p.estimate(np.array([alpha])).R[0] for alpha, *pair in solution.jumps for p in pair]


def _landmarks(solution: Solution) -> list[float]:
    """Roughly, R at each jump and each fold."""
    folds = np.array([piece.t[1] for piece in solution.curve.pieces[:-1]])
    return [*jump_overlaps(solution), *solution.curve.interpolate(folds).R.tolist()]


def leaps(first: list[float], second: list[float]) -> bool:
    """Whether two lists of overlaps are too far apart to be taken for the same lines."""
    return any(abs(a - b) > _LEAP for a, b in zip(first, second, strict=True))


def _tricritical(solution: Solution) -> _Gauge:
    """The coefficient of R̂² in α/onset, by extrapolation to R̂ = 0."""
    R_hat = np.array([1.5e-3, 3e-3, 4.5e-3])
    height = np.log(solution.curve.saddles(np.log(R_hat)).alpha / solution.curve.onset)
    coefficient = float(height / R_hat**2 @ [1.5, -0.6, 0.1])
    return coefficient, (solution.branch[0].source or solution.paramagnet).state(
        solution.curve.onset
    )


def _cusp_gauge(richer: Solution) -> Callable[[Solution], _Gauge | None]:
    """The extreme slope of α(R̂), at the place where ``richer`` has its smallest loop."""
    loop = min(richer.curve.pieces[1:-1], key=lambda piece: piece.t[1] - piece.t[0])

    def gauge(solution: Solution) -> _Gauge | None:
        curve = solution.curve
        t = curve.trace.zeros(2)
        t = t[np.argsort(np.abs(t - np.mean(loop.t)))[:1]]
        if not (t.size and abs(t[0] - np.mean(loop.t)) < 0.3):
            return None
        return float(curve.trace.height(t[0], 1)), solution.branch[0].along(t)[0]

    return gauge


def _merger_gauge(richer: Solution) -> tuple[str, Callable[[Solution], _Gauge | None]]:
    """The gap between the two changes of ``richer`` that are about to become one."""
    first, second = min(pairwise(_changes(richer)), key=lambda pair: pair[1].alpha - pair[0].alpha)
    numbers = [_place_of(phase, richer) for phase in (first.before, first.after, second.after)]
    triple = first in richer.jumps

    def gauge(solution: Solution) -> _Gauge | None:
        before, middle, after = (solution.phases[number] for number in numbers)
        alpha = crossing(before, middle)
        if not after.span[0] < alpha < after.span[1]:
            return None
        gap = tie(before, after, alpha, exact=True) - alpha
        return gap, (middle if triple else before).state(alpha)

    return "triple" if triple else "onset_end", gauge


def identify(first: Solution, second: Solution) -> SpecialPoint | None:
    """The special point between two close solutions, if one alone explains how they differ."""
    poorer, richer = sorted([first, second], key=lambda s: (len(s.curve.pieces), len(_changes(s))))
    extra_pieces = len(richer.curve.pieces) - len(poorer.curve.pieces)
    extra_changes = len(_changes(richer)) - len(_changes(poorer))
    gauge: Callable[[Solution], _Gauge | None]
    if first.curve.pieces[0].rising != second.curve.pieces[0].rising:
        if extra_pieces != 1 or extra_changes != 0:
            return None
        kind, gauge = "tricritical", _tricritical
    elif extra_pieces == 2 and extra_changes in (0, 1):
        kind, gauge = "critical_end", _cusp_gauge(richer)
    elif extra_pieces == 0 and extra_changes == 1:
        kind, gauge = _merger_gauge(richer)
    else:
        return None
    gauges = gauge(first), gauge(second)
    if not (gauges[0] and gauges[1]) or gauges[0][0] == gauges[1][0]:
        return None
    (value, start), (other_value, end) = gauges[0], gauges[1]
    # Loops shallower than rounding are not seen, so the zero can lie just outside the bracket.
    share = value / (value - other_value)
    if abs(share - 0.5) > 0.7 + _OVERSHOOT / distance(first, second):
        return None
    here = place(first) | {"alpha": start.alpha, "R": start.R}
    there = place(second) | {"alpha": end.alpha, "R": end.R}
    point = {name: a + share * (there[name] - a) for name, a in here.items()}
    in_equilibrium = sequence(first) != sequence(second)
    valid = start.valid or end.valid  # the entropy may vanish at the point itself
    return SpecialPoint(kind, in_equilibrium=in_equilibrium, valid=valid, **point)


def place(solution: Solution) -> dict[str, float]:
    """Where a solution lies on a path. A rule with no margin has NaN for κ."""
    values = np.array([getattr(solution.model, name) for name in VARYING], dtype=float)
    return dict(zip(VARYING, values.tolist(), strict=True))


def _differences(first: Solution, second: Solution) -> dict[str, tuple[float, float]]:
    pairs = {name: (getattr(first.model, name), getattr(second.model, name)) for name in VARYING}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def halfway(first: Solution, second: Solution) -> Solution:
    """The solution at the geometric mean of two models' parameters.

    For the noise it is the mean of the Nishimori temperatures, so that a path along that line
    stays on it.
    """
    middle: dict[str, Any] = {}
    for name, (a, b) in _differences(first, second).items():
        if name != "noise":
            middle[name] = math.sqrt(a * b)
        elif a and b:
            middle[name] = expit(-math.sqrt(logit(a) * logit(b)))
        else:
            middle[name] = (a + b) / 2
    return solve(replace(first.model, **middle), first.theory)


def distance(first: Solution, second: Solution) -> float:
    """The relative difference of two models. T = 0 and the lowest T > 0 count as one place."""
    if (first.model.temperature == 0) != (second.model.temperature == 0):
        return 0.0
    # Noise may be 0, so a small one is measured on the scale of 0.01.
    pairs = _differences(first, second).items()
    return max((abs(a - b) / max(b, 0.01 * (name == "noise")) for name, (a, b) in pairs), default=0)


def _fill(first: Solution, second: Solution) -> list[Solution | SpecialPoint]:
    """The solutions visited and the special points found strictly between two solutions."""
    width = distance(first, second)
    if width == 0:
        return []
    if pattern(first) == pattern(second):
        if width < _BRACKET or not leaps(_landmarks(first), _landmarks(second)):
            return []
    elif width < _BRACKET and (point := identify(first, second)):
        return [point]
    elif width < _NARROWEST:
        raise RuntimeError(f"the special point near {first.model} could not be identified")
    middle = halfway(first, second)
    return [*_fill(first, middle), middle, *_fill(middle, second)]


def scan(models: Iterable[Model], theory: str) -> list[Solution | SpecialPoint]:
    """The solutions of ``models``, with the special points between them and more solutions."""
    path = list(models) if isinstance(models, Iterable) else []
    for model in path:
        check_single(model)
    solutions = [solve(model, theory) for model in path]
    if not path:
        raise ValueError(f"models must be a list of at least one Model, got {models!r}")
    if len({model.cost_function for model in path if model.temperature > 0}) > 1:
        raise ValueError("models must all have the same potential")
    for name in {field.name for field in fields(Model)} - {*VARYING, "potential"}:
        if len({getattr(model, name) for model in path}) > 1:
            raise ValueError(f"models must all have the same {name}")
    stops = solutions[:1]
    for pair in pairwise(solutions):
        cold, warm = sorted((solution.model for solution in pair), key=lambda m: m.temperature)
        if cold.temperature == 0 and warm.temperature > TEMPERATURES[0]:
            coldest = replace(cold, temperature=TEMPERATURES[0], potential=warm.potential)
            stops.append(solve(coldest, theory))
        stops.append(pair[1])
    found: list[Solution | SpecialPoint] = [stops[0]]
    for first, second in pairwise(stops):
        found += [*_fill(first, second), second]
    return found


def special_points(models: Iterable[Model], *, theory: str = "rs") -> pd.DataFrame:
    """The special points on a path through the κ-T plane, in the order met.

    The path joins ``models``, which may differ in κ, T and noise, and may be far apart: narrow
    windows between them are found wherever they change the pattern of transitions, or move a fold
    or a jump by over 0.1 in R. A path that ends at T = 0 is searched down to T = 1e-4.

    Returns:
        A table with ``kind``, ``kappa``, ``temperature``, ``alpha``, ``R``, ``in_equilibrium``
        (false where only metastable states take part), ``noise``, and ``valid`` (that of the state
        there). The kinds are ``"onset_end"``, where the onset line meets a first-order line;
        ``"tricritical"``, where the onset stops being continuous; ``"critical_end"``, a critical
        point, where two folds merge; and ``"triple"``.

    Example:
        >>> special_points([Model(kappa=0.8), Model(kappa=0.9)]).round(5)[["kind", "kappa"]]
                kind    kappa
        0  onset_end  0.87401
    """
    found = [step for step in scan(models, theory) if isinstance(step, SpecialPoint)]
    return pd.DataFrame(found, columns=list(SpecialPoint._fields))
