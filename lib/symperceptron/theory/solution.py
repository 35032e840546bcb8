"""The states and the transitions of one model in one theory."""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from symperceptron.model import Floats, Model, checked_alpha
from symperceptron.theory import annealed, replica
from symperceptron.theory.curve import Curve, Piece
from symperceptron.theory.results import Kind, Points, State, Thresholds, Transition

_THEORIES = {"rs": replica, "annealed": annealed}
_BRANCH_EDGES = (1e-3, 0.012, 0.1, 0.4, 1.1, 2.5, 5.5, 12)
_GLASS_EDGES = (1e-3, 0.03, 0.4, 5, 70)
LARGEST_GLASS_Q = 0.9
_LARGEST_RESIDUAL = 1e-6
_MARGINAL = 1e-6  # a replicon this close to zero is zero within the stated accuracy

PARAMAGNET, TEACHER = "paramagnet", "teacher"
Phase = Piece | str


class Jump(NamedTuple):
    """The α at which two stable phases have the same free entropy."""

    alpha: float
    before: Phase
    after: Phase


def _teacher_scale(model: Model) -> tuple[bool, float]:
    """Whether the teacher melts, and the √(1 − q) below which the branch has no more to show."""
    cost = model.cost_function
    if model.temperature == 0 or max(cost.slopes) == 0:
        return False, 1.0
    if cost.costs[0] > 0:
        return False, 0.01 * min(1, cost.costs[0] / max(cost.slopes))
    lengths = (1, model.kappa, model.temperature / cost.slopes[0], *cost.distances[1:2])
    return True, 1e-8 * min(lengths)


class Solution:
    """All that one theory says of one model. Get it from :func:`solve`, which caches."""

    def __init__(self, model: Model, theory: str) -> None:
        self.model, self.theory, self._theory = model, theory, _THEORIES[theory]
        self.onset: float = self._theory.onset(model)
        self.has_glass = self._theory.HAS_REPLICAS and not model.bayes_optimal
        self._paramagnet = self._theory.paramagnet(model)
        melts, finest = _teacher_scale(model)
        edges = list(_BRANCH_EDGES)
        if melts:
            edges.append(2 + math.log(2 / finest))
        elif model.bayes_optimal:
            edges.append(28)  # on q̂ = R̂ the teacher is approached four times more slowly
        self.curve = Curve(
            model, self._theory.points, self.onset, edges, finest=finest, melts=melts
        )

    @cached_property
    def glass(self) -> Curve:
        """The solutions with R = 0 and q > 0."""
        onset = replica.glass_onset(self.model)
        return Curve(self.model, replica.glass_points, onset, _GLASS_EDGES)

    def _state(self, kind: Kind, stable: bool, alpha: float, **values: float) -> State:
        temperature = self.model.temperature
        thermal = values["energy"] / temperature if temperature > 0 else 0.0
        q, replicon = values.pop("q"), values.pop("replicon")
        if not all(map(math.isfinite, values.values())) or values["residual"] > _LARGEST_RESIDUAL:
            raise RuntimeError(f"no accurate {kind} state for {self.model} at α = {alpha}")
        has_replicas = self._theory.HAS_REPLICAS
        return State(
            kind=kind,
            stable=bool(stable and not replicon < -_MARGINAL),
            alpha=alpha,
            q=q if has_replicas else None,
            replicon=replicon if has_replicas and not math.isnan(replicon) else None,
            entropy=values["free_entropy"] + thermal,
            generalization_error=float(self.model.generalization_error(values["R"])),
            **values,
        )

    def paramagnet(self, alpha: float) -> State:
        """The state with R = q = 0."""
        energetic, energy, stiffness = self._paramagnet
        return self._state(
            "paramagnet",
            alpha <= self.onset,
            alpha,
            R=0.0,
            q=0.0,
            free_entropy=math.log(2) + alpha * energetic,
            energy=alpha * energy,
            replicon=1 - alpha * stiffness,
            residual=0.0,
        )

    def teacher(self, alpha: float) -> State:
        """The state with R = q = 1. It makes no error, and holds one configuration."""
        stable = alpha > 0 and not self.curve.melts
        return self._state(
            "teacher",
            stable,
            alpha,
            R=1.0,
            q=1.0,
            free_entropy=0.0,
            energy=0.0,
            replicon=1.0 if stable else math.nan,
            residual=0.0,
        )

    def along(
        self, curve: Curve, t: Floats, *, rising: bool, alpha: Floats | None = None
    ) -> list[State]:
        """The states of ``curve`` at ``t``, at their own α unless the one asked for is given."""
        points = curve.points(t, full=True)
        alpha = points.alpha if alpha is None else alpha
        residual = np.maximum(
            points.residual, np.abs(points.alpha / alpha - 1) * np.exp(np.minimum(t, 0))
        )
        kind: Kind = "correlated" if curve is self.curve else "glass"
        stable = np.full(t.size, rising)
        if kind == "glass":
            stable &= points.replicon > _MARGINAL
            if stable.any():  # another quadrature, so only where it can decide
                stable &= replica.glass_signal_margin(self.model, np.exp(t)) > 0
        found = Points(*(part.tolist() for part in points))
        return [
            self._state(
                kind,
                stable[i],
                float(alpha[i]),
                R=found.R[i],
                q=found.q[i],
                free_entropy=float(found.entropic[i] + alpha[i] * found.energetic[i]),
                energy=found.energy[i],
                replicon=found.replicon[i],
                residual=float(residual[i]),
            )
            for i in range(t.size)
        ]

    def on_piece(self, curve: Curve, piece: Piece, alpha: float) -> State:
        """The state of ``piece`` at an α that it reaches."""
        at = np.array([alpha])
        return self.along(curve, curve.locate(piece, at), rising=piece.rising, alpha=at)[0]

    def in_phase(self, phase: Phase, alpha: float) -> State:
        """The state of a stable phase at an α that it reaches."""
        if isinstance(phase, Piece):
            return self.on_piece(self.curve, phase, alpha)
        return self.paramagnet(alpha) if phase == PARAMAGNET else self.teacher(alpha)

    def states(self, alpha: float) -> tuple[State, ...]:
        """Every state at α, sorted by (R, q)."""
        found = [self.paramagnet(alpha)]
        if self.has_glass:
            for piece in [p for p in self.glass.pieces if self.glass.reaches(p, alpha)][:1]:
                state = self.on_piece(self.glass, piece, alpha)
                found += [state] if (state.q or 0) < LARGEST_GLASS_Q else []
        pieces = [piece for piece in self.curve.pieces if self.curve.reaches(piece, alpha)]
        found += [self.on_piece(self.curve, piece, alpha) for piece in pieces]
        return tuple(sorted([*found, self.teacher(alpha)], key=lambda s: (s.R, s.q or 0)))

    @cached_property
    def phases(self) -> list[Phase]:
        """The candidates for equilibrium, by growing R."""
        rising = [piece for piece in self.curve.pieces if piece.rising]
        return [PARAMAGNET, *rising, *([] if self.curve.melts else [TEACHER])]

    def span(self, phase: Phase) -> tuple[float, float]:
        """The range of α on which a phase is locally stable."""
        if isinstance(phase, Piece):
            return phase.alpha
        return (0.0, self.onset) if phase == PARAMAGNET else (0.0, math.inf)

    def _tangent(self, phase: Phase, alpha: float, *, exact: bool = False) -> tuple[float, float]:
        """The intercept and the slope of the tangent to a phase's φ(α)."""
        if not isinstance(phase, Piece):
            return (math.log(2), self._paramagnet[0]) if phase == PARAMAGNET else (0.0, 0.0)
        if alpha == self.onset and phase.t[0] == -np.inf:
            return self._tangent(PARAMAGNET, alpha)
        t = self.curve.estimate(phase, np.array([alpha]))
        if exact:
            point = self.curve.points(t)
            return float(point.entropic[0]), float(point.energetic[0])
        _, _, entropic, energetic = self.curve.interpolate(t)
        return float(entropic[0]), float(energetic[0])

    def tie(self, before: Phase, after: Phase, alpha: float, *, exact: bool = False) -> float:
        """Where two phases' tangents at α cross: within second order of where their φ do."""
        (s0, g0), (s1, g1) = (self._tangent(p, alpha, exact=exact) for p in (before, after))
        return (s0 - s1) / (g1 - g0) if g1 != g0 else alpha

    def crossing(self, before: Phase, after: Phase) -> float:
        """The least α at which both phases exist and ``after`` wins, or infinity."""
        low = max(self.span(before)[0], self.span(after)[0])
        high = min(self.span(before)[1], self.span(after)[1])
        if low > high:
            return math.inf
        if low == high:
            return low
        if self.tie(before, after, high) >= high:
            neighbours = self.phases.index(after) == self.phases.index(before) + 1
            loop = self.span(before)[1] - self.span(after)[0]
            lost_in_rounding = neighbours and loop < 1e-6 * high
            return (low + high) / 2 if lost_in_rounding else math.inf
        if self.tie(before, after, low) <= low:
            return low
        rough = brentq(lambda alpha: self.tie(before, after, alpha) - alpha, low, high, rtol=1e-7)
        return min(max(self.tie(before, after, rough, exact=True), low), high)

    @cached_property
    def changes(self) -> list[Jump]:
        """Every change of the equilibrium phase as α grows, a continuous onset included."""
        found: list[Jump] = []
        current = 0
        while current < len(self.phases) - 1:
            before = self.phases[current]
            alpha, later = min(
                (self.crossing(before, self.phases[later]), later)
                for later in range(current + 1, len(self.phases))
            )
            if alpha == math.inf:
                raise RuntimeError(f"no stable state of {self.model} follows {before}")
            found.append(Jump(alpha, before, self.phases[later]))
            current = later
        return found

    @cached_property
    def jumps(self) -> list[Jump]:
        """The changes at which R is discontinuous."""
        return [change for change in self.changes if change.after != self.curve.pieces[0]]

    @property
    def spinodal(self) -> float | None:
        """See :class:`Thresholds`."""
        pieces = self.curve.pieces
        if len(pieces) == 1 and pieces[0].rising:
            return None
        return max([self.onset, *(piece.alpha[1] for piece in pieces[:-1] if piece.rising)])

    def winner(self, alpha: float) -> Phase:
        """The phase of the equilibrium at α."""
        return [PARAMAGNET, *(step.after for step in self.changes if step.alpha < alpha)][-1]

    def equilibrium(self, alpha: float) -> State:
        """The stable state with the largest free entropy."""
        return self._still_stable(self.in_phase(self.winner(alpha), alpha))

    def _still_stable(self, state: State) -> State:
        if not state.stable:
            raise RuntimeError(
                f"replica symmetry is unstable in the equilibrium of {self.model} at "
                f"α = {state.alpha}: it needs replica symmetry breaking"
            )
        return state

    @cached_property
    def thresholds(self) -> Thresholds:
        """The onset, the jumps and the folds, with the states that meet at each."""
        pieces = self.curve.pieces
        folds = tuple(piece.alpha[1] for piece in pieces[:-1])
        events = [Transition(kind="onset", alpha=self.onset, states=(self.paramagnet(self.onset),))]
        for alpha, *phases in self.jumps:
            meeting = tuple(self._still_stable(self.in_phase(phase, alpha)) for phase in phases)
            events.append(Transition(kind="first_order", alpha=alpha, states=meeting))
        if folds:
            t = np.array([piece.t[1] for piece in pieces[:-1]])
            turning = self.along(self.curve, t, rising=True, alpha=np.array(folds))
            events += [Transition(kind="fold", alpha=s.alpha, states=(s,)) for s in turning]
        return Thresholds(
            onset=self.onset,
            continuous=pieces[0].rising,
            first_order=tuple(jump.alpha for jump in self.jumps),
            folds=folds,
            spinodal=self.spinodal,
            transitions=tuple(sorted(events, key=lambda event: event.alpha)),
        )


_cached_solution = lru_cache(maxsize=2048)(Solution)


def solve(model: Model, theory: str) -> Solution:
    """The solution of ``model``, traced on first use."""
    if not isinstance(model, Model):
        raise ValueError(f"model must be a Model, got {model!r}")
    if not isinstance(theory, str) or theory not in _THEORIES:
        raise ValueError(f"theory must be 'rs' or 'annealed', got {theory!r}")
    # At T = 0 all potentials are one model.
    return _cached_solution(Model(model.kappa) if model.temperature == 0 else model, theory)


def thresholds(model: Model, *, theory: str = "rs") -> Thresholds:
    """Every α at which the states of a model change.

    Args:
        model: The model.
        theory: ``"rs"`` (replica symmetric) or ``"annealed"``.

    Example:
        >>> found = thresholds(Model(kappa=1.0))
        >>> round(found.onset, 5), round(found.first_order[0], 5), round(found.spinodal, 5)
        (0.92496, 1.10983, 1.29513)
    """
    return solve(model, theory).thresholds


def states(model: Model, alpha: float, *, theory: str = "rs") -> tuple[State, ...]:
    """The states of a model at α examples per weight, stable or not, sorted by (R, q).

    They are the paramagnet, the teacher, the points of the branch joined to the onset, and at
    T > 0 the glass of smallest q while q < 0.9. The equations have other solutions too.

    Args:
        model: The model.
        alpha: From 0 to 1e12.
        theory: ``"rs"`` (replica symmetric) or ``"annealed"``.

    Example:
        >>> [(s.kind, round(s.R, 3), s.stable) for s in states(Model(kappa=1.5), 2.0)][1:3]
        [('correlated', 0.758, True), ('correlated', 0.97, False)]
    """
    alpha = checked_alpha(alpha)
    return solve(model, theory).states(alpha)


def equilibrium(model: Model, alpha: float, *, theory: str = "rs") -> State:
    """The stable state with the largest free entropy. The arguments are those of :func:`states`.

    Example:
        >>> equilibrium(Model(kappa=1.5), 2.0).kind
        'teacher'
    """
    alpha = checked_alpha(alpha)
    return solve(model, theory).equilibrium(alpha)
