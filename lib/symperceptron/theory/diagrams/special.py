"""The points at which the pattern of transitions changes. See :doc:`/chapters/atlas`.

Bisection on the pattern isolates each change. The point is then the zero of a smooth quantity
that changes sign there, which is far more accurate than the last bracket.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import fields, replace
from functools import lru_cache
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

VARYING = ("kappa", "temperature", "noise", "student_kappa")  # what may change along a path

# Relative distances between two models. Interpolating between them errs by about the square.
_NARROWEST, _BRACKET, _WIDEST = 1e-8, 3e-4, 0.06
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
    student_kappa: float


class Pattern(NamedTuple):
    """What stays the ``same`` between two special points, and overlaps that change smoothly."""

    same: Hashable
    overlaps: list[float]


def _changes(solution: Solution) -> list[Change]:
    """Those of the equilibrium, where the glass counts as part of the paramagnet: R = 0 in both."""
    return [change for change in solution.changes if change.after.kind != "glass"]


def _index(phase: Phase, solution: Solution) -> int:
    """A phase's index from the end, which a glass before it does not change."""
    return solution.phases.index(phase) - len(solution.phases)


@lru_cache(maxsize=4096)
def sequence(solution: Solution) -> Pattern:
    """The transitions of the equilibrium, such as ``"onset, jump"``, and R beside each jump."""
    names = ", ".join("onset" if change.continuous else "jump" for change in _changes(solution))
    sides = (p.estimate(np.array([alpha])) for alpha, *pair in solution.jumps for p in pair)
    return Pattern(names, [side.R.item() for side in sides])


@lru_cache(maxsize=4096)
def pattern(solution: Solution) -> Pattern:
    """The same with the metastable states: the shape of the branch, and R at each fold."""
    first, *others = solution.curve.pieces
    folds = solution.curve.interpolate(np.array([piece.t[0] for piece in others]))
    shape = first.rising, len(others), *(_index(c.after, solution) for c in _changes(solution))
    return Pattern(shape, [*sequence(solution).overlaps, *folds.R])


# Each gauge gives a quantity that vanishes at a special point, and the state there. ``richer`` is a
# solution close by, on the side that has more folds or transitions.


def _onset_curvature(solution: Solution, richer: Solution) -> tuple[float, State]:
    """The coefficient of R̂² in α/onset, by extrapolation to R̂ = 0."""
    R_hat, curve = np.array([1.5e-3, 3e-3, 4.5e-3]), solution.curve
    height = np.log(curve.saddles(np.log(R_hat)).alpha / curve.onset)
    source = solution.branch[0].source or solution.paramagnet
    return float(height / R_hat**2 @ [1.5, -0.6, 0.1]), source.state(curve.onset)


def _extreme_slope(solution: Solution, richer: Solution) -> tuple[float, State] | None:
    """The extreme slope of α(R̂), at the place where ``richer`` has its smallest loop."""
    loop = np.mean(min((piece.t for piece in richer.curve.pieces[1:-1]), key=np.ptp))
    t = min(solution.curve.trace.zeros(2), key=lambda t: abs(t - loop), default=math.inf)
    if abs(t - loop) > 0.3:
        return None
    return float(solution.curve.trace.height(t, 1)), solution.branch[0].along(np.array([t]))[0]


def _gap(solution: Solution, richer: Solution) -> tuple[float, State] | None:
    """The gap in α between the two changes of ``richer`` that are about to become one."""
    first, second = min(pairwise(_changes(richer)), key=lambda pair: pair[1].alpha - pair[0].alpha)
    places = (_index(phase, richer) for phase in (first.before, first.after, second.after))
    before, middle, after = (solution.phases[index] for index in places)
    alpha = crossing(before, middle)
    if not after.span[0] < alpha < after.span[1]:
        return None
    meeting = before if first.continuous else middle
    return tie(before, after, alpha, exact=True) - alpha, meeting.state(alpha)


@lru_cache(maxsize=4096)
def identify(*pair: Solution) -> SpecialPoint | None:
    """The special point between two close solutions, if one alone explains how they differ."""
    poorer, richer = sorted(pair, key=lambda s: (len(s.curve.pieces), len(_changes(s))))
    if not 0 < (width := distance(poorer, richer)) < _WIDEST:
        return None
    gauge: Callable[[Solution, Solution], tuple[float, State] | None]
    flipped = poorer.curve.pieces[0].rising != richer.curve.pieces[0].rising
    more_folds = len(richer.curve.pieces) - len(poorer.curve.pieces)
    more_changes = len(_changes(richer)) - len(_changes(poorer))
    more_jumps = len(richer.jumps) - len(poorer.jumps)
    match flipped, more_folds, more_changes:
        case True, 1, 0:
            kind, gauge = "tricritical", _onset_curvature
        case False, 2, 0 | 1 if more_jumps == more_changes:  # or an onset has ended as well
            kind, gauge = "critical_end", _extreme_slope
        case False, 0, 1:
            kind, gauge = "triple" if more_jumps > 0 else "onset_end", _gap
        case _:
            return None
    first, second = gauge(poorer, richer), gauge(richer, richer)
    if not (first and second) or first[0] == second[0]:
        return None
    (value, start), (other_value, end) = first, second
    # Loops shallower than rounding are not seen, so the zero can lie just outside the bracket.
    share = value / (value - other_value)
    if abs(share - 0.5) > 0.7 + 0.01 / width:
        return None
    here = place(poorer) | {"alpha": start.alpha, "R": start.R}
    there = place(richer) | {"alpha": end.alpha, "R": end.R}
    point = {name: a + share * (there[name] - a) for name, a in here.items()}
    in_equilibrium = sequence(poorer).same != sequence(richer).same
    valid = start.valid or end.valid  # the entropy may vanish at the point itself
    return SpecialPoint(kind, in_equilibrium=in_equilibrium, valid=valid, **point)


def place(solution: Solution) -> dict[str, float]:
    """Where a solution lies on a path. A margin that is not given is NaN."""
    values = np.array([getattr(solution.model, name) for name in VARYING], dtype=float)
    return dict(zip(VARYING, values.tolist(), strict=True))


def _differences(first: Solution, second: Solution) -> Iterable[tuple[str, float, float]]:
    pairs = ((name, getattr(first.model, name), getattr(second.model, name)) for name in VARYING)
    return [(name, a, b) for name, a, b in pairs if a != b]


def distance(first: Solution, second: Solution) -> float:
    """The relative difference of two models.

    The pattern changes with no special point as T leaves 0, and as the student's margin leaves the
    teacher's. So the models just before and after that count as one place.
    """
    ratios = [1.0]
    for name, a, b in _differences(first, second):
        least = 0.01 if name == "noise" else 0  # the scale of a noise that is 0
        if not min(a, b) + least:
            return 0.0
        ratios.append((max(a, b) + least) / (min(a, b) + least))
    leaves = first.model.mismatched != second.model.mismatched and max(ratios) < 1.002
    return 0.0 if leaves else math.log(max(ratios))


def halfway(first: Solution, second: Solution) -> Solution:
    """The solution at the geometric mean of two models' parameters.

    For the noise it is the mean of the Nishimori temperatures, so that a path along that line
    stays on it.
    """
    if distance(first, second) < _NARROWEST:
        raise RuntimeError(f"the special point near {first.model} could not be identified")
    middle: dict[str, Any] = {}
    for name, a, b in _differences(first, second):
        if name != "noise":
            middle[name] = math.sqrt(a * b)
        else:
            middle[name] = expit(-math.sqrt(logit(a) * logit(b))) if a and b else (a + b) / 2
    return solve(replace(first.model, **middle), first.theory)


def explained(
    first: Solution, second: Solution, by: Callable[[Solution], Pattern], bracket: float
) -> bool:
    """Whether nothing lies between two solutions, or one special point, within ``bracket``."""
    width, here, there = distance(first, second), by(first), by(second)
    if here.same != there.same:
        return width == 0 or (width < bracket and bool(identify(first, second)))
    return width < bracket or np.allclose(here.overlaps, there.overlaps, rtol=0, atol=_LEAP)


def scan(
    models: Iterable[Model],
    theory: str,
    close_enough: Callable[[Solution, Solution], bool] = lambda first, second: True,
) -> tuple[list[Solution], list[SpecialPoint | None]]:
    """The solutions of ``models`` and of more between them, and the special point in each gap.

    A gap is halved until it is :func:`explained`, and its ends are ``close_enough``.
    """
    stops = list(models) if isinstance(models, Iterable) else []
    if not stops:
        raise ValueError(f"models must be a list of at least one Model, got {models!r}")
    for model in stops:
        check_single(model)
    if len({model.cost_function for model in stops if model.temperature > 0}) > 1:
        raise ValueError("models must all have the same potential")
    for name in {field.name for field in fields(Model)} - {*VARYING, "potential"}:
        if len({getattr(model, name) for model in stops}) > 1:
            raise ValueError(f"models must all have the same {name}")
    if any(model.student_kappa for model in stops):
        stops = [replace(m, student_kappa=m.student_kappa or m.kappa) for m in stops]
    path = [solve(stops[0], theory)]

    def go_to(end: Solution) -> None:
        while not (explained(path[-1], end, pattern, _BRACKET) and close_enough(path[-1], end)):
            go_to(halfway(path[-1], end))
        path.append(end)

    for pair in pairwise(stops):
        cold, warm = sorted(pair, key=lambda model: model.temperature)
        if cold.temperature == 0 and warm.temperature > TEMPERATURES[0]:
            coldest = replace(cold, temperature=TEMPERATURES[0], potential=warm.potential)
            go_to(solve(coldest, theory))
        go_to(solve(pair[1], theory))
    return path, [identify(*gap) for gap in pairwise(path)]


def special_points(models: Iterable[Model], *, theory: str = "rs") -> pd.DataFrame:
    """The special points on a path through the κ-T plane, in the order met.

    The path joins ``models``, which may differ as for :func:`phase_diagram`, and may be far apart:
    narrow windows between them are found wherever they change the pattern of transitions, or move a
    fold or a jump by over 0.1 in R. A path that ends at T = 0 is searched down to T = 1e-4.

    Returns:
        A table with ``kind``, ``kappa``, ``temperature``, ``alpha``, ``R``, ``in_equilibrium``
        (false where only metastable states take part), ``noise``, ``valid`` (that of the state
        there), and ``student_kappa`` if it is given. The kinds are ``"onset_end"``, where the onset
        line meets a first-order line; ``"tricritical"``, where the onset stops being continuous;
        ``"critical_end"``, a critical point, where two folds merge; and ``"triple"``.

    Example:
        >>> special_points([Model(kappa=0.8), Model(kappa=0.9)]).round(5)[["kind", "kappa"]]
                kind    kappa
        0  onset_end  0.87401
    """
    path, points = scan(models, theory)
    table = pd.DataFrame([point for point in points if point], columns=list(SpecialPoint._fields))
    return table if path[0].model.student_kappa else table.drop(columns="student_kappa")
