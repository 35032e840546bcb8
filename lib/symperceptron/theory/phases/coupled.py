"""The phases of coupled copies: those in which they differ, and those in which they are locked."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symperceptron.channel import Channels
from symperceptron.copies import Copies, as_one, unpacked
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.numerics.roots import zeros
from symperceptron.theory import coupled
from symperceptron.theory.branches import theories
from symperceptron.theory.branches.coupled import paramagnet_point, trace_branch, trace_paramagnet
from symperceptron.theory.branches.curve import Curve
from symperceptron.theory.phases import phase
from symperceptron.theory.phases.phase import Curved, Phase
from symperceptron.theory.results import Saddles

_NO_EXAMPLES = -50.0  # a t at which α is zero within rounding


class Obstacle(NamedTuple):
    """Why no branch leads to the teacher, and up to which α all stable states are known."""

    text: str
    known_up_to: float


class _Margins(NamedTuple):
    """α in the paramagnet, and how well it resists a small R and a small q0 there."""

    alpha: float
    signal: float
    glass: float


@lru_cache(maxsize=64)
def _margins(copies: Copies | Model, t: float) -> _Margins:
    model, y, J = unpacked(copies)
    channels = Channels.of(model)
    point = paramagnet_point(channels, y, J, t)
    found = coupled.saddle(point, J)[0]
    gain = found.alpha * coupled.signal_gain(channels, point)
    return _Margins(found.alpha.item(), 1 - gain.item(), found.replicon.item())


@dataclass(frozen=True, eq=False)
class CoupledParamagnet(Curved):
    """A piece of the copies' paramagnet. It is a curve, since q1 grows with α.

    Only the first piece, up to the onset, can be the equilibrium.
    """

    def has_state(self, alpha: float) -> bool:
        if alpha == 0:
            return self.grows_from(None)
        return Channels.of(unpacked(self.model)[0]).has_paramagnet and super().has_state(alpha)

    def resists(self, t: Floats, found: Saddles) -> ArrayLike:
        return [self.piece.rising and _margins(self.model, x).signal > -1e-8 for x in t]


def _ends_of_paramagnet(copies: Copies, curve: Curve) -> tuple[float, float]:
    """The t of the onset, and that of the glass if it comes first. Both are before any fold."""
    if not Channels.of(copies.model).has_paramagnet:
        return _NO_EXAMPLES, math.inf
    fold = curve.pieces[0].t[1]
    t = np.append(curve.t[curve.t < fold][::3], fold)
    onset = next(zeros(lambda x: _margins(copies, x).signal, t), math.inf)
    t = np.append(t[t < onset], min(onset, fold))
    return onset, next(zeros(lambda x: _margins(copies, x).glass, t), math.inf)


def phases(copies: Copies) -> tuple[list[Phase], Obstacle | None]:
    """Every phase from the paramagnet to the teacher, and why there is no branch, if none."""
    model, y, J = unpacked(copies)
    channels, locked = Channels.of(model), _locked_phases(copies)
    soft, curve = theories.melts(channels.student), trace_paramagnet(channels, y, J)
    paramagnets = [
        CoupledParamagnet(copies, "paramagnet", p.alpha, curve, p, None, False)
        for p in curve.pieces
    ]

    def obstructed(why: str, alpha: float = math.inf) -> tuple[list[Phase], Obstacle]:
        # All states are known only if the locked states of a step stand in for the branch.
        text = f"{copies} have no branch to the teacher: {why}"
        return [*paramagnets, *locked], Obstacle(text, known_up_to=-math.inf if soft else alpha)

    locking = f"they lock together at α = {curve.pieces[0].alpha[1]:.6g}"
    t_onset, t_glass = _ends_of_paramagnet(copies, curve)
    if t_onset == t_glass == math.inf:
        return obstructed(f"{locking}, before any onset")
    end = _margins(copies, min(t_onset, t_glass)).alpha if channels.has_paramagnet else 0.0
    paramagnets[0] = replace(paramagnets[0], span=(0.0, end))
    if t_glass < math.inf:
        return obstructed(f"they turn glassy at α = {end:.6g}, before any onset", end)

    branch, stable = trace_branch(channels, J, paramagnet_point(channels, y, J, t_onset), end)
    # Past its fold a soft cost has a second paramagnet, nearly locked, with a branch of its own.
    second = (_margins(copies, p.t[0]) for p in curve.pieces[1:] if p.rising and end)
    if soft and (not branch.melts or any(m.signal > 0 and m.glass > 0 for m in second)):
        return obstructed(f"{locking}, and the branch of locked copies is not traced")
    pieces = zip(phase.pieces("correlated", branch, paramagnets[0]), stable, strict=True)
    return [
        *paramagnets,
        *(replace(p, attracts=holds) for p, holds in pieces),
        *locked,
    ], None


def _locked_phases(copies: Copies) -> list[Phase]:
    """The states with q1 = 1, if the cost has a step, and the teacher (eq-copies-locked)."""
    cold, y, theory = as_one(copies), copies.count, theories.THEORIES["rs"]
    channels, teacher = Channels.of(cold), replace(phase.teacher(cold, theory), model=copies)
    if theories.melts(channels.student):
        return [teacher]

    def per_copy(found: Saddles) -> Saddles:
        return found._replace(entropic=found.entropic / y, energetic=found.energetic / y)

    def shared(*arguments: Any) -> tuple[Saddles, Floats]:
        found, hints = theory.along_R_hat(*arguments)
        return per_copy(found), hints

    one = phase.paramagnet(cold, theory)
    start = replace(one, model=copies, kind="locked", unit=per_copy(one.unit))
    curve = theories.by_R_hat(theory._replace(along_R_hat=shared), channels)
    return [start, *phase.pieces("locked", curve, start), teacher]
