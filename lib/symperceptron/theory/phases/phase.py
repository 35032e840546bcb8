"""A phase is a family of states with a range of α and a free entropy."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symperceptron.channel import Channels
from symperceptron.copies import Copies, unpacked
from symperceptron.model import Model
from symperceptron.numerics import Floats, Interval
from symperceptron.theory import averages
from symperceptron.theory.branches import theories
from symperceptron.theory.branches.curve import Curve, Piece, Place
from symperceptron.theory.branches.theories import Theory
from symperceptron.theory.results import Kind, Saddles, State

_LARGEST_RESIDUAL = 1e-6
MARGINAL = 1e-6  # a replicon or an entropy this close to zero is zero within the stated accuracy


def entropies(students: Model | Copies, found: Saddles) -> tuple[Floats, Floats]:
    """The free entropy and the entropy of some solutions."""
    model, y, J = unpacked(students)
    aligned = J * (y - 1) / 2  # what the coupling adds to φ when all copies agree
    free_entropy = found.entropic + found.alpha * found.energetic + aligned
    thermal = found.energy / model.temperature if model.temperature else 0
    return free_entropy, free_entropy + thermal - aligned * found.q1


def margin(free_entropy: Any, entropy: Any, replicon: Any) -> Any:
    """How far states are from not being valid. The entropy is only as accurate as φ."""
    return np.fmin(entropy / np.maximum(np.abs(free_entropy), 1), np.array(replicon, dtype=float))


def as_states(
    students: Model | Copies, kind: Kind, stable: ArrayLike, found: Saddles
) -> list[State]:
    """Solutions as states. ``stable`` is against a change of R; the replicon is looked at here."""
    (model, y, _), found = unpacked(students), Saddles(*found.rows() + 0.0)  # no −0.0
    free_entropy, entropy = entropies(students, found)
    accurate = np.isfinite(entropy + found.R) & (found.residual <= _LARGEST_RESIDUAL)
    if not accurate.all():
        raise RuntimeError(
            f"no accurate {kind} state for {students} at α = {found.alpha[~accurate][0]}"
        )
    columns = {
        "stable": np.logical_and(stable, ~(found.replicon < -MARGINAL)),
        "valid": margin(free_entropy, entropy, found.replicon) > -MARGINAL,
        "free_entropy": free_entropy,
        "entropy": entropy,
        "generalization_error": model.generalization_error(found.R),
    }
    for name in ("alpha", "R", "q", "energy", "replicon", "residual"):
        columns[name] = getattr(found, name)
    if y > 1:
        vote = np.minimum(found.vote, 1)
        columns.update(q1=found.q1, vote_overlap=vote, vote_error=model.generalization_error(vote))

    def row(i: int) -> dict[str, Any]:
        return {name: None if math.isnan(x[i]) else x[i].item() for name, x in columns.items()}

    return [State(kind=kind, **row(i)) for i in range(found.alpha.size)]


@dataclass(frozen=True, eq=False)
class Phase(ABC):
    """States that follow each other smoothly as α grows. They are locally stable on ``span``."""

    model: Model | Copies
    kind: Kind
    span: Interval

    @abstractmethod
    def has_state(self, alpha: float) -> bool:
        """Whether it has a state at α, stable or not."""

    @abstractmethod
    def states(self, alpha: Floats) -> list[State]:
        """Its state at each α."""

    @abstractmethod
    def estimate(self, alpha: Floats, *, exact: bool = False) -> Saddles:
        """Its solution at each α, interpolated unless ``exact``. φ is right to second order."""

    @property
    def competes(self) -> bool:
        """Whether it may be the equilibrium at some α."""
        return self.span[0] < self.span[1]

    def state(self, alpha: float) -> State:
        return self.states(np.array([alpha]))[0]

    def margins(self) -> dict[float, float]:
        """The :func:`margin` at each α that was met in tracing it, if it was traced."""
        return {}


@dataclass(frozen=True, eq=False)
class Straight(Phase):
    """The paramagnet or the teacher. The overlap does not move, so φ is linear in α."""

    is_solution: bool  # if not, it is only the limit of the branch, at α = 0 or as α → ∞
    unit: Saddles  # at α = 1

    def has_state(self, alpha: float) -> bool:
        return self.is_solution or alpha == self.unit.R.item() == 0

    def states(self, alpha: Floats) -> list[State]:
        found, stable = self.unit.at(alpha), alpha <= self.span[1]
        if self.kind == "teacher":  # it takes examples to hold it, and else it has no replicon
            stable &= alpha > 0
            found = found._replace(replicon=np.where(stable, found.replicon, np.nan))
        return as_states(self.model, self.kind, stable, found)

    def estimate(self, alpha: Floats, *, exact: bool = False) -> Saddles:
        return Saddles(*self.unit.at(alpha).rows())


def _unit(theory: Theory, example: averages.Example, overlap: float, entropic: float) -> Saddles:
    alpha, R, entropy = np.array([[1.0], [overlap], [entropic]])
    energetic, energy, stiffness = theory.example_terms(example)
    found = Saddles(alpha, R, 1 - R, entropy, energetic, energy, vote=R)
    return found._replace(q=R, replicon=1 - stiffness) if theory.has_replicas else found


def paramagnet(model: Model, theory: Theory) -> Straight:
    """The states with R = q = 0."""
    channels = Channels.of(model)
    unit = _unit(theory, averages.paramagnet_example(channels), overlap=0, entropic=math.log(2))
    onsets = theories.onsets(theory, channels)
    end = onsets.glass if onsets.glass_first else onsets.signal
    return Straight(model, "paramagnet", (0.0, end), channels.has_paramagnet, unit)


def teacher(model: Model, theory: Theory) -> Straight:
    """The states with R = q = 1. They hold one configuration, which errs only on flipped labels."""
    channels = Channels.of(model)
    unit = _unit(theory, averages.perfect_example(channels), overlap=1, entropic=0)
    end = 0.0 if theories.melts(channels.student) or model.mismatched else math.inf
    return Straight(model, "teacher", (0.0, end), not model.mismatched, unit)


@dataclass(frozen=True, eq=False)
class Curved(Phase):
    """One piece of the branch or of the glass."""

    curve: Curve
    piece: Piece
    source: Phase | None  # the phase out of which it grows with no jump, if there is one
    attracts: bool  # whether it is stable against a change of R, for which α must rise along it

    @property
    def competes(self) -> bool:
        return self.attracts

    def has_state(self, alpha: float) -> bool:
        """Folds count on rising pieces, and the onset on none."""
        ends = self.piece.alpha
        at_a_fold = self.piece.rising and alpha in ends and alpha != self.curve.onset
        return min(ends) < alpha < max(ends) or at_a_fold

    def states(self, alpha: Floats) -> list[State]:
        return self.along(self.curve.locate(self.piece, alpha), alpha)

    def along(self, t: Floats, alpha: Floats | None = None) -> list[State]:
        """The states at ``t``, at their own α unless the one asked for is given."""
        found = self.curve.saddles(t, fineness=2)
        if alpha is not None:
            miss = np.abs(found.alpha - alpha) / np.maximum(found.alpha, alpha)
            residual = np.maximum(found.residual, miss * np.exp(np.minimum(t, 0)))
            found = found.at(alpha)._replace(residual=residual)
        return as_states(self.model, self.kind, self.resists(t, found), found)

    def resists(self, t: Floats, found: Saddles) -> ArrayLike:
        """Whether each solution is stable against a change of R."""
        glass_holds = (found.signal_margin > 0) & (found.replicon > MARGINAL)
        return self.attracts & (glass_holds | (self.kind != "glass"))

    def margins(self) -> dict[float, float]:
        (low, high), t, traced = self.piece.t, self.curve.t, self.curve.traced
        rows = np.transpose([traced.alpha, margin(*entropies(self.model, traced), traced.replicon)])
        return dict(rows[(low < t) & (t < high)].tolist())

    def estimate(self, alpha: Floats, *, exact: bool = False) -> Saddles:
        curve, t = self.curve, self.curve.estimate(self.piece, alpha)
        found = curve.interpolate(t).at(alpha).rows()
        at_onset = (alpha == curve.onset) & (self.piece.t[0] == -math.inf)
        # Strongly coupled copies of the sign rule lock before the traced range begins.
        if (solved := (exact | (t < curve.t[0]) & (curve.onset == 0)) & ~at_onset).any():
            found[:, solved] = curve.saddles(t[solved]).at(alpha[solved]).rows()
        if self.source and at_onset.any():
            found[:, at_onset] = self.source.estimate(alpha[at_onset]).rows()
        return Saddles(*found)


def pieces(kind: Kind, curve: Curve, source: Phase, *ends: Place) -> list[Curved]:
    """The pieces of a curve that grows out of ``source``, or those between two ``ends``."""
    return [
        Curved(source.model, kind, p.alpha, curve, p, None if number else source, p.rising)
        for number, p in enumerate(curve.between(*ends) if ends else curve.pieces)
    ]


@np.errstate(invalid="ignore", divide="ignore")  # α may be negative off the branch
def of_one_student(model: Model, theory: Theory) -> list[Phase]:
    """The paramagnet, the pieces of the branch, and the teacher.

    The glass may come before the branch. A branch may also return to it, and another then leaves.
    """
    channels = Channels.of(model)
    found: list[Phase] = [paramagnet(model, theory)]
    junctions, entry = theories.glass_junctions(channels), (-math.inf, found[0].span[1])
    in_glass = theories.onsets(theory, channels).glass_first
    while True:
        if in_glass:
            curve = theories.by_arclength(theory, channels, t := next(junctions))
            glass = theories.trace_glass(channels, reach=t)
            found += pieces("glass", glass, found[-1], entry, (t, curve.onset))
        else:
            curve = theories.trace_branch(theory, channels)
        found += pieces("correlated", curve, found[-1])
        if not (in_glass := curve.traced.R[-1] < curve.traced.R[0]):
            return [*found, teacher(model, theory)]
        alpha = found[-1].span[1]  # R is not quite 0 there
        entry = theories.glass_near(channels, next(junctions), alpha), alpha
