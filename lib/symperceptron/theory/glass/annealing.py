"""The α past which slow cooling loses the last suboptimal state before that state turns glassy."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar

from symperceptron.channel import Channels
from symperceptron.copies import check_single
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.numerics.roots import rising_roots
from symperceptron.theory.branches.ratio import branch_saddles
from symperceptron.theory.glass.clusters import Clusters
from symperceptron.theory.glass.transitions import coordinates, has_step, state_at
from symperceptron.theory.phases.phase import Curved, Phase
from symperceptron.theory.phases.solution import solve
from symperceptron.theory.results import AnnealingThreshold
from symperceptron.theory.supported import GLASS_TEMPERATURES, check_supported

# From a model to the α, R and q of one of its states, if it has such a state.
Chooser = Callable[[Model], tuple[float, float, float] | None]


def _glassy_point(model: Model, choose: Chooser, guess: float) -> AnnealingThreshold:
    """The warmest point at which the chosen state has clusters. The state may also change there."""
    (coldest, hottest), glassy = GLASS_TEMPERATURES, []

    def deficit(log_T: Floats, _: object = None) -> Floats:
        """−ln Λ, continued past the supported temperatures as if Λ fell like 1/T."""
        wanted = math.exp(log_T[0])
        here = replace(model, temperature=(T := min(max(wanted, coldest), hottest)))
        gain = Clusters(here, *state).peak.gain if (state := choose(here)) else 0.3
        if wanted != T and (gain > 1) == (wanted > hottest):
            side = "above" if gain > 1 else "below"
            raise ValueError(
                f"the dynamical line of {model.potential!r} ends {side} T = {T:g}: "
                "multiply the costs by a constant, which changes only the scale of T"
            )
        if state and gain > 1 - 1e-6:
            glassy.append(AnnealingThreshold(alpha=state[0], temperature=T))
        return np.array([-math.log(gain * T / wanted)])

    deficit(rising_roots(deficit, np.log([guess]), slope=0.9, tolerance=1e-7, noise=np.inf))
    if not glassy:
        raise RuntimeError(f"the dynamical line of {model} was lost")
    return max(glassy, key=lambda point: point.temperature)


def _traps(model: Model) -> list[Phase]:
    """The suboptimal phases that end at a spinodal, and not smoothly in the next one, by R."""
    solution = solve(model, "rs")
    return solution.phases[int(solution.curve.pieces[0].rising) : -1]


def _at_a_spinodal(model: Model, which: int) -> tuple[float, float, float] | None:
    if not (traps := _traps(model)):
        return None
    state = state_at(traps[which], coordinates(traps[which])[1])
    return state.alpha, state.R, state.q or 0


def _before_the_fold(model: Model, phase: Curved) -> list[AnnealingThreshold]:
    """The line can turn back just before it meets a fold. Follow it along R̂ to its largest α."""
    found: list[AnnealingThreshold] = []
    low, high = coordinates(phase)

    def loss(R_hat: float) -> float:
        hints = phase.curve.hints(np.log([R_hat]))

        def choose(model: Model) -> tuple[float, float, float]:
            state, _ = branch_saddles(Channels.of(model), np.array([R_hat]), hints, fineness=1)
            return state.alpha.item(), state.R.item(), state.q.item()

        found.append(_glassy_point(model, choose, (found[-1] if found else model).temperature))
        return -found[-1].alpha

    bounds = max(low, high - 0.5), high
    minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 2e-3})
    return found


def annealing_threshold(model: Model) -> AnnealingThreshold:
    """The largest α on the dynamical line of a locally stable paramagnet or suboptimal state.

    Past it, slow cooling meets the spinodal of that state before its dynamical transition. That
    annealing then finds the teacher is an argument, not a theorem. See :doc:`/chapters/glass`.

    Args:
        model: One student, as for :func:`glass_transitions`. Its temperature plays no part, and its
            cost must have no step. The line must reach the spinodal between T = 0.01 and 100.

    Example:
        >>> found = annealing_threshold(Model(kappa=0.5, potential="linear"))
        >>> round(found.alpha, 4), round(found.temperature, 4)
        (2.6857, 0.2525)
    """
    check_single(model)
    check_supported(replace(model, temperature=GLASS_TEMPERATURES[1]), "glass")
    if has_step(model):
        raise ValueError(
            f"potential must have no step at the margin, got {model.potential!r}: such a cost is "
            "frozen at every temperature, and has no dynamical line. Try potential='linear'"
        )
    found: list[AnnealingThreshold] = []
    for which in (0, -1):  # near κ = 1.03 there are two suboptimal states, and either can win
        guess = 0.07 * model.cost_function.slopes[0]
        meeting = _glassy_point(model, partial(_at_a_spinodal, which=which), guess)
        if meeting not in found:
            found.append(meeting)
            there = replace(model, temperature=meeting.temperature)
            if isinstance(phase := _traps(there)[which], Curved):
                found += _before_the_fold(there, phase)
    return max(found, key=lambda threshold: threshold.alpha)
