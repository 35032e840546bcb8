"""The dynamical and Kauzmann transitions along each locally stable state."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np

from symperceptron.copies import Copies, unpacked
from symperceptron.model import Model
from symperceptron.numerics import Interval
from symperceptron.numerics.roots import with_turns, zeros
from symperceptron.theory import one_step
from symperceptron.theory.branches.curve import Piece
from symperceptron.theory.glass.clusters import Clusters
from symperceptron.theory.phases.phase import Curved, Phase
from symperceptron.theory.phases.solution import solve
from symperceptron.theory.results import GlassTransition, State
from symperceptron.theory.supported import check_supported

_SAMPLES = 6  # along a phase


def has_step(model: Model) -> bool:
    """Whether the cost jumps at the margin, so that q1 = 1 is a solution at every α."""
    return model.cost_function.costs[0] > 0


def phases_with_room_for_clusters(model: Model | Copies) -> list[Phase]:
    """The stable phases by R, of which the last ends where it has become a melted teacher.

    There the fields that count are far closer to the margin than any knot, and Λ falls as √(1 − q).
    """
    phases = [p for p in solve(model, "rs").phases if p.span[1] > 0 and p.kind != "teacher"]
    if phases and isinstance(last := phases[-1], Curved) and last.span[1] == math.inf:
        curve, (t, alpha, _) = last.curve, last.piece
        width = 0.1 * min([1, *unpacked(model)[0].cost_function.distances[1:]])
        end = np.flatnonzero(curve.traced.one_minus_q > width**2)[-1] + 1
        piece = Piece((t[0], curve.t[end]), (alpha[0], curve.traced.alpha[end]), rising=True)
        phases[-1:] = [replace(last, span=piece.alpha, piece=piece)] if curve.t[end] > t[0] else []
    return phases


def coordinates(phase: Phase) -> Interval:
    """The range of α for a paramagnet, and on the branch that of exp t, smooth at folds."""
    if isinstance(phase, Curved) and phase.kind == "correlated":
        return math.exp(phase.piece.t[0]), math.exp(phase.piece.t[1])
    return phase.span


def state_at(phase: Phase, x: float) -> State:
    """The state of a phase at the coordinate x."""
    if not isinstance(phase, Curved) or phase.kind != "correlated":
        return phase.state(x)
    return phase.along(np.log([x]))[0] if x else (phase.source or phase).state(phase.span[0])


def _zeros(function: Callable[[float], float], phase: Phase) -> list[float]:
    low, high = coordinates(phase)
    function, samples = cache(function), np.linspace(low, high, _SAMPLES).tolist()
    return list(zeros(function, with_turns(function, samples), 1e-7 * high))


def _transitions(phase: Phase) -> Iterator[GlassTransition]:
    (model, count, _), state = unpacked(phase.model), cache(partial(state_at, phase))

    @cache
    def clusters(x: float) -> Clusters:
        return Clusters(phase.model, state(x).alpha, state(x).R, state(x).q or 0, state(x).q1)

    def complexity(x: float) -> float:
        # Σ is the entropy less that of one cluster, which is small, or zero if the cost has a step.
        if -0.01 < state(x).entropy < 0.1 and not has_step(model) and clusters(x).peak.gain > 1:
            return one_step.complexity(clusters(x).root, state(x).alpha)
        return state(x).entropy

    # The paramagnet of copies may end where its replicon vanishes, and Λ only just reaches 1.
    level = 1 if count == 1 else 1 - 2e-6
    for x in [] if has_step(model) else _zeros(lambda x: clusters(x).peak.gain - level, phase):
        q1 = float(clusters(x).peak.overlap)
        yield GlassTransition(kind="dynamical", state=phase.kind, alpha=state(x).alpha, q1=q1)
    for x in _zeros(complexity, phase) if count == 1 else []:
        q1 = 1.0 if has_step(model) else clusters(x).root.at.q1
        yield GlassTransition(kind="kauzmann", state=phase.kind, alpha=state(x).alpha, q1=q1)


@lru_cache(maxsize=2048)
def _all_transitions(model: Model | Copies) -> tuple[GlassTransition, ...]:
    found = [t for phase in phases_with_room_for_clusters(model) for t in _transitions(phase)]
    return tuple(sorted(found, key=lambda event: event.alpha))


def glass_transitions(model: Model | Copies) -> tuple[GlassTransition, ...]:
    """The dynamical and Kauzmann transitions of the paramagnet and the correlated states, by α.

    Each state is followed for as long as it is locally stable, in equilibrium or not. One that
    inherits its clusters from the paramagnet has no dynamical transition of its own, and one that
    loses them again has two. A cost with a step has none. See :doc:`/chapters/glass`.

    Args:
        model: With T ≥ 0.01, and the sign rule or 0.3 ≤ κ ≤ 3, the same for the student. A cost
            with no step may have slopes up to 100. Noise needs the constant potential, and at
            least the Nishimori temperature. Or :class:`~symperceptron.Copies` with the linear
            potential, of which only the dynamical transitions are found (:doc:`/chapters/copies`).
            A state that they reach by locking may have clusters from its start.

    Example:
        >>> model = Model(kappa=1.5, temperature=0.03, potential="linear")
        >>> [(t.kind, t.state, round(t.alpha, 5)) for t in glass_transitions(model)]
        [('dynamical', 'correlated', 1.13874), ('kauzmann', 'correlated', 2.14536)]
    """
    check_supported(model, "glass")
    return _all_transitions(model)
