"""The replica-symmetric equations of any model, iterated at one α."""

from dataclasses import replace

import numpy as np

from symperceptron.channel import Channels
from symperceptron.copies import check_single
from symperceptron.inputs import checked_alpha
from symperceptron.model import Model
from symperceptron.theory import replica
from symperceptron.theory.averages import Overlaps, Weight
from symperceptron.theory.branches.theories import THEORIES
from symperceptron.theory.phases import phase
from symperceptron.theory.results import State

_MOST_PASSES = 20_000
_TOLERANCE = 1e-10  # of the relative step in R, q and 1 − q
_VANISHED = 1e-10  # an overlap that is this small, and not growing, is zero
_LEAST_SHARE = 1 / 32


def _mixture(old: Overlaps, new: Overlaps, share: float) -> Overlaps:
    """The overlaps if only a ``share`` of the weights took their new means."""
    mixed = Overlaps(*((1 - share) * np.array(old) + share * np.array(new)))
    shift = old.one_minus_R - new.one_minus_R
    return mixed._replace(spread=mixed.spread + share * (1 - share) * shift**2)


def _settle(channels: Channels, alpha: float, at: Overlaps) -> tuple[Weight | None, Overlaps]:
    """The fixed point. Steps are damped only as far as is needed to stop them swinging."""
    share, last_step = 1.0, np.zeros(3)
    for _ in range(_MOST_PASSES):
        weight, new = replica.one_pass(channels, alpha, at)
        before, after = (np.ravel([x.R, x.q, x.one_minus_q]) for x in (at, new))
        step = (after - before) / np.maximum(after + before, 1e-300)
        vanished = (after < _VANISHED) & ((step <= 0) | (after < 1e-20)) & [True, True, False]
        step[vanished] = 0
        if np.abs(step).max() < _TOLERANCE:
            return weight, new
        if step @ last_step < -0.5 * last_step @ last_step:
            share = max(share / 2, _LEAST_SHARE)
        at, last_step = _mixture(at, new, share), step
    raise RuntimeError(
        f"it has not settled in {_MOST_PASSES} passes, and is at R = {at.R[0]:.6g}, q = "
        f"{at.q[0]:.6g}. It crawls beside an onset or a spinodal, so try an alpha further off"
    )


def iterate(model: Model, alpha: float, *, R: float = 0.01, q: float = 0.01) -> State:
    """The state that the replica-symmetric equations reach when they are iterated from (R, q).

    The state need not be the equilibrium. If its ``replicon`` is negative it is not ``stable``, and
    replica symmetry does not describe it.

    Args:
        model: The model.
        alpha: From 0 to 1e12.
        R: The first overlap with the teacher, from 0 to 1.
        q: The first overlap between students, from R² to 1.

    Raises:
        RuntimeError: If the iteration does not settle, if q runs to 1 while R does not, or if
            R turns negative.

    Example:
        >>> model = Model(1.5, temperature=0.5, potential="linear", student_kappa=1.3)
        >>> round(iterate(model, 3.0).R, 5)
        0.58757
    """
    check_single(model)
    alpha, start, channels = checked_alpha(alpha), Overlaps.of(R, q), Channels.of(model)
    paramagnet = phase.paramagnet(model, THEORIES["rs"])
    if alpha == 0 or (q == 0 and channels.has_paramagnet):
        return paramagnet.state(alpha)
    failed = f"iteration found no state of {model} at α = {alpha}"
    try:
        weight, at = _settle(channels, alpha, start)
    except OverflowError:
        raise RuntimeError(
            f"{failed}: q runs to 1 while R does not. The students freeze, which replica symmetry "
            "cannot describe, so try a higher temperature"
        ) from None
    except RuntimeError as error:
        raise RuntimeError(f"{failed}: {error}") from None

    if weight is None:
        state = phase.teacher(model, THEORIES["rs"]).state(alpha)
        # Where the teacher itself is no state, this is one that rounding cannot tell from it.
        return (
            state if state.stable else replace(state, kind="correlated", stable=True, replicon=1.0)
        )
    if at.q[0] < _VANISHED and channels.has_paramagnet:
        return paramagnet.state(alpha)
    if weight.R_hat[0] == 0 and not channels.has_paramagnet:
        raise RuntimeError(f"{failed}: R turns negative, and only R ≥ 0 is followed")
    glassy = at.R[0] < _VANISHED and channels.has_paramagnet
    R_hat, q_hat = weight.R_hat * (not glassy), weight.q_hat
    found = replica.saddles(channels, R_hat, q_hat, fineness=2)
    residual = np.maximum(np.abs(found.residual), np.abs(found.alpha / alpha - 1))
    found = found.at(np.array([alpha]))._replace(residual=residual * np.minimum(q_hat, 1))
    stable = found.signal_margin > 0 if glassy else True
    return phase.as_states(model, "glass" if glassy else "correlated", stable, found)[0]
