"""The phases of coupled copies: those in which they differ, and those in which they are locked."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symperceptron.channel import Channels
from symperceptron.copies import Copies, unpacked
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.numerics.roots import zeros
from symperceptron.theory import coupled
from symperceptron.theory.branches import theories
from symperceptron.theory.branches.coupled import paramagnet_at, trace_branch, trace_paramagnet
from symperceptron.theory.branches.curve import Curve, Piece
from symperceptron.theory.phases import competition, phase
from symperceptron.theory.phases.phase import Curved, Phase
from symperceptron.theory.results import Saddles

_NO_EXAMPLES = -50.0  # a t at which α is zero within rounding


class Obstacle(NamedTuple):
    """Why no branch leads to the teacher, where, and up to which α the equilibrium is known."""

    kind: Literal["glass", "locking"]
    alpha: float
    known_up_to: float


@lru_cache(maxsize=64)
def _margins(copies: Copies | Model, t: float) -> tuple[float, float]:
    """How well the paramagnet resists a small R, and a small q0."""
    model, y, J = unpacked(copies)
    channels = Channels.of(model)
    point, found = paramagnet_at(channels, y, J, t)
    return 1 - found.alpha.item() * coupled.signal_gain(channels, point), found.replicon.item()


@dataclass(frozen=True, eq=False)
class CoupledParamagnet(Curved):
    """A piece of the copies' paramagnet. It is a curve, since q1 grows with α."""

    def has_state(self, alpha: float) -> bool:
        if alpha == 0:
            return self.piece.t[0] == -math.inf
        return Channels.of(unpacked(self.model)[0]).has_paramagnet and super().has_state(alpha)

    def resists(self, t: Floats, found: Saddles) -> ArrayLike:
        return [self.piece.rising and _margins(self.model, x)[0] > -1e-8 for x in t]


def _paramagnet(copies: Copies, curve: Curve, piece: Piece) -> tuple[CoupledParamagnet, float]:
    """A piece, with the span on which it is stable, and the t at which that ends."""
    first, last = max(piece.t[0], curve.t[0]), piece.t[1]
    if not Channels.of(copies.model).has_paramagnet:
        t, end = _NO_EXAMPLES, piece.alpha[0]
    elif not piece.rising or min(_margins(copies, first)) < 0:
        t, end = first, piece.alpha[0]
    else:
        between = curve.t[(first < curve.t) & (curve.t < last)][2::3]
        t = next(zeros(lambda t: min(_margins(copies, t)), [first, *between, last]), last)
        end = curve.saddles(np.array([t])).alpha.item() if t < last else piece.alpha[1]
    span = piece.alpha[0], end
    return CoupledParamagnet(copies, "paramagnet", span, curve, piece, None, end > span[0]), t


def phases(copies: Copies) -> tuple[list[Phase], Obstacle | None]:
    """Every phase from the paramagnet to the teacher, and what parts the two, if anything does."""
    model, y, J = unpacked(copies)
    channels = Channels.of(model)
    soft, curve = theories.melts(channels.student), trace_paramagnet(channels, y, J)
    (first, t), *later = (_paramagnet(copies, curve, piece) for piece in curve.pieces)
    found: list[Phase] = [first, *(paramagnet for paramagnet, _ in later)]
    end, (signal, glass) = first.span[1], _margins(copies, t)
    glassy = channels.has_paramagnet and t < first.piece.t[1] and glass < signal

    if t < first.piece.t[1] and not glassy:
        branch, stable = trace_branch(channels, J, paramagnet_at(channels, y, J, t)[0], end)
        pieces = zip(phase.pieces("correlated", branch, first), stable, strict=True)
        correlated = [replace(piece, attracts=holds) for piece, holds in pieces]
        found += correlated
        # A soft cost can have a second paramagnet, nearly locked, with a branch of its own.
        if not soft or (branch.melts and not any(p.competes for p, _ in later)):
            return found + _locked_phases(copies), None
        ends = [end, *(piece.span[1] for piece in correlated if piece.competes)]
        end = first.piece.alpha[1] if branch.melts else max(ends)

    # The locked states of a step stand in for the missing branch. A melted teacher has no stand-in,
    # and may win as soon as the examples tell anything about the teacher.
    known = min(end if glassy else math.inf, _first_knowledge(model) if soft else math.inf)
    return found + _locked_phases(copies), Obstacle("glass" if glassy else "locking", end, known)


def _first_knowledge(model: Model) -> float:
    """The α up to which even the Bayes-optimal student has R = 0 in equilibrium."""
    first, *others = phase.of_one_student(replace(model, temperature=0), theories.THEORIES["rs"])
    return competition.changes([first, *(p for p in others if p.competes)])[0].alpha


def _locked_phases(copies: Copies) -> list[Phase]:
    """The states with q1 = 1, if the cost has a step, and the teacher (eq-copies-locked)."""
    y, theory = copies.count, theories.THEORIES["rs"]
    cold = replace(copies.model, temperature=copies.model.temperature / y)  # one student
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
