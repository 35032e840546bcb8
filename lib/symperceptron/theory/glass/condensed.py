"""The one-step state at one α: with m = 1 up to the Kauzmann point, and with m < 1 past it."""

import math
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import brentq, root

from symperceptron.channel import Channels
from symperceptron.copies import check_single
from symperceptron.inputs import checked_alpha
from symperceptron.model import TEMPERATURES, Model
from symperceptron.numerics import Floats
from symperceptron.theory import one_step
from symperceptron.theory.glass.clusters import LARGEST_D, Clusters
from symperceptron.theory.glass.transitions import has_step, phases_with_room_for_clusters
from symperceptron.theory.groups import Conjugates
from symperceptron.theory.results import ClusteredState, State
from symperceptron.theory.supported import check_supported

_FAINT = 1e-3  # an R̂ small enough to test the paramagnet with
_NEWTON: Any = {"factor": 0.1, "eps": 1e-10}  # a short first step, and differences above the noise


def _lowest_state(model: Model, alpha: float) -> State | None:
    phases = (p for p in phases_with_room_for_clusters(model) if p.span[0] <= alpha <= p.span[1])
    return next((phase.state(alpha) for phase in phases), None) if alpha else None


def _frozen(model: Model, state: State) -> ClusteredState:
    """With q1 = 1, a group is one student at the temperature T/m (eq-frozen)."""
    m = 1.0
    if state.entropy < 0:

        @cache
        def warmer(log_T: float) -> State:
            found = _lowest_state(replace(model, temperature=math.exp(log_T)), state.alpha)
            return found or replace(state, entropy=math.log(2))

        log_T = math.log(model.temperature + 1e-15), math.log(TEMPERATURES[1] - 1e-9)
        frozen_at = brentq(lambda log_T: warmer(log_T).entropy, *log_T, xtol=1e-9)
        if abs(warmer(frozen_at).entropy) > 1e-7:
            raise RuntimeError(f"no frozen state was found for {model} at α = {state.alpha}")
        m, state = model.temperature / math.exp(frozen_at), replace(warmer(frozen_at), entropy=0.0)
    return ClusteredState(
        alpha=state.alpha,
        m=m,
        R=state.R,
        q0=state.q or 0.0,
        q1=1.0,
        free_entropy=state.free_entropy / m,
        energy=state.energy,
        complexity=state.entropy,
        replicon=None,
    )


def _saddle(
    channels: Channels, alpha: float, m: float, R_hat: float = 0, q0_hat: float = 0
) -> one_step.Point:
    """The solution of largest D at this m, from a guess of R̂ and q̂0. With none it has R = 0."""
    unknown, largest_D = slice(0 if R_hat else 2, None), LARGEST_D / m**2

    def point(logs: Floats) -> one_step.Point:
        R_hat, q0_hat, D = [0.0, 0.0, *np.exp(np.maximum(logs, -40)).tolist()][-3:]
        return one_step.point(channels, Conjugates(R_hat, q0_hat, q0_hat + D), m)

    def one_pass(logs: Floats) -> Floats:
        hats = one_step.conjugates(point(logs).example, alpha)
        return np.log([hats.R_hat, hats.q0_hat, min(hats.D, largest_D)][unknown])

    def miss(logs: Any) -> Floats:
        return np.asarray(one_pass(logs) - logs)

    # Plain passes lead away from an unstable solution, to which Newton's method would go as gladly.
    start = one_pass(one_pass(one_pass(np.log([R_hat, q0_hat, largest_D][unknown]))))
    found = root(miss, start, options=_NEWTON)
    if np.abs(found.fun).max() > 1e-7:
        raise RuntimeError(f"no one-step state was found at α = {alpha} and m = {m:.6g}")
    return point(found.x)


def _condensed(channels: Channels, alpha: float, start: one_step.Point) -> one_step.Point:
    """Lower m from 1 until the complexity vanishes. That may restore the paramagnet."""
    last = start

    @cache
    def at(m: float) -> one_step.Point:
        nonlocal last
        if m == 1:
            return start
        if channels.has_paramagnet:
            paramagnet = _saddle(channels, alpha, m)
            nudged = Conjugates(_FAINT, 2 * _FAINT**2, paramagnet.weight.hats.D)
            reply = one_step.conjugates(one_step.point(channels, nudged, m).example, alpha)
            if reply.R_hat <= _FAINT:
                return paramagnet
        last = _saddle(channels, alpha, m, *last.weight.hats[:2])
        return last

    def complexity(m: float) -> float:
        return one_step.complexity(at(m), alpha)

    high = 1.0
    while complexity(0.8 * high) < 0:
        high *= 0.8
    m = brentq(complexity, 0.8 * high, high, xtol=1e-9)
    if abs(complexity(m)) > 1e-6:
        raise RuntimeError(f"no one-step state of zero complexity was found at α = {alpha}")
    return at(m)


def clustered_state(model: Model, alpha: float) -> ClusteredState | None:
    """The one-step solution over the locally stable paramagnet or correlated state of least R.

    It is ``None`` if there is no such state at α, or if that state has no clusters. A cost with a
    step has them at every α > 0. See :doc:`/chapters/glass`.

    Args:
        model: One student, as for :func:`glass_transitions`.
        alpha: From 0 to 1e12.

    Example:
        >>> model = Model(kappa=1.5, temperature=0.03, potential="linear")
        >>> state = clustered_state(model, 2.181029)
        >>> round(state.m, 3), round(state.R, 5), round(state.free_entropy, 6)
        (0.9, 0.82231, -0.036395)
    """
    check_single(model)
    check_supported(model, "glass")
    alpha, channels = checked_alpha(alpha), Channels.of(model)
    if (state := _lowest_state(model, alpha)) is None:
        return None
    if has_step(model):
        return _frozen(model, state)
    if (clusters := Clusters(model, alpha, state.R, state.q or 0)).peak.gain < 1:
        return None
    condensed = (complexity := one_step.complexity(clusters.root, alpha)) < 0
    point = _condensed(channels, alpha, clusters.root) if condensed else clusters.root
    return ClusteredState(
        alpha=alpha,
        m=float(point.weight.m),
        R=point.at.R,
        q0=point.at.q0,
        q1=point.at.q1,
        free_entropy=one_step.free_entropy(point, alpha),
        energy=one_step.energy(point.example, alpha),
        complexity=max(complexity, 0.0),
        replicon=(replicon := one_step.replicon(point, alpha)),
        valid=bool(replicon >= 0),
    )
