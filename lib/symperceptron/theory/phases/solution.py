"""The phases of one model in one theory, and the questions that they answer."""

import math
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import groupby, pairwise
from operator import attrgetter

import numpy as np

from symperceptron.channel import Channels
from symperceptron.copies import Copies, unpacked
from symperceptron.inputs import LARGEST_ALPHA, checked_alpha
from symperceptron.model import Model
from symperceptron.numerics.roots import zeros
from symperceptron.theory.branches.curve import Curve
from symperceptron.theory.branches.theories import THEORIES, NoBranchError, onsets, trace_glass
from symperceptron.theory.phases import competition, coupled, phase
from symperceptron.theory.phases.phase import MARGINAL, Curved, Phase, margin
from symperceptron.theory.results import State, Thresholds, Transition
from symperceptron.theory.supported import check_supported

LARGEST_GLASS_Q = 0.9
_ADVICE = "For one student at one alpha, try symperceptron.theory.iterate"


class Solution:
    """All that one theory says of one model. Get it from :func:`solve`, which caches.

    ``listed`` is every phase from the paramagnet to the teacher, and so the glass only as far as it
    leads to a branch. Copies with an ``obstacle`` have no branch between the two.
    """

    def __init__(
        self, theory: str, listed: list[Phase], obstacle: coupled.Obstacle | None = None
    ) -> None:
        self.theory, self.listed, self.obstacle = theory, listed, obstacle
        self.known_up_to = obstacle.known_up_to if obstacle else math.inf  # the equilibrium
        self.paramagnet, *others, self.teacher = listed
        self.model, count, _ = unpacked(self.paramagnet.model)
        self.branch = [p for p in others if isinstance(p, Curved) and p.kind == "correlated"]
        self.phases = [self.paramagnet, *(p for p in listed[1:] if p.competes)]  # may be the best
        glassy = onsets(THEORIES[theory], Channels.of(self.model)).glass
        self.has_glass = count == 1 and glassy < math.inf
        self._state = cache(Phase.state)  # for the states at transitions

    @property
    def curve(self) -> Curve:
        """The branch, from the onset to the teacher."""
        if self.branch[0].curve is not self.branch[-1].curve:
            raise ValueError(
                f"diagrams and landscapes need one branch from the onset to large α, but that of "
                f"{self.model} returns to the glass: take a higher temperature"
            )
        return self.branch[0].curve

    @cached_property
    def glass(self) -> list[Curved]:
        """The solutions with R = 0 and q > 0."""
        if not self.has_glass:
            return []
        return phase.pieces("glass", trace_glass(Channels.of(self.model)), self.paramagnet)

    @cached_property
    def changes(self) -> list[competition.Change]:
        """Every change of the equilibrium phase as α grows, a continuous onset included."""
        return competition.changes(self.phases, min(self.known_up_to, LARGEST_ALPHA))

    @cached_property
    def jumps(self) -> list[competition.Change]:
        """The changes at which the state is discontinuous."""
        return [change for change in self.changes if not change.continuous]

    @property
    def spinodal(self) -> float | None:
        """See :class:`Thresholds`."""
        if self.obstacle:
            return math.inf
        ending = [p for p in self.phases if p not in (self.branch[-1], self.teacher)]
        smooth = len(self.branch) == 1 and self.curve.pieces[0].rising
        if smooth and all(p.kind in ("paramagnet", "glass") for p in ending):
            return None
        return max(p.span[1] for p in ending)

    def winner(self, alpha: float) -> Phase:
        """The phase of the equilibrium at α. Past ``known_up_to``, the best of those listed."""
        if alpha <= self.known_up_to:
            return [self.paramagnet, *(c.after for c in self.changes if c.alpha < alpha)][-1]
        present = (phase for phase in self.listed if phase.has_state(alpha))
        return max(present, key=lambda phase: phase.state(alpha).free_entropy)

    def wins(self, phase: Phase, alpha: float) -> bool:
        """Whether a phase is known to be the equilibrium at α."""
        return alpha <= self.known_up_to and self.winner(alpha) is phase

    def _first_invalid(self, phase: Phase, low: float, high: float) -> float | None:
        """The least α between two at which a phase is not valid."""

        def true_margin(alpha: float) -> float:
            state = self._state(phase, alpha)
            return float(margin(state.free_entropy, state.entropy, state.replicon))

        jumped = any(jump.alpha == low for jump in self.jumps)
        samples = {low: true_margin(low)} if jumped else {}
        samples |= {alpha: found for alpha, found in phase.margins().items() if low < alpha < high}
        samples |= {high: true_margin(high)} if low < high < math.inf else {}
        if (end := next((a for a, found in samples.items() if found < -MARGINAL), None)) is None:
            return None
        start = max((a for a, found in samples.items() if a < end and found > 0), default=low)
        if start == low and true_margin(low) < MARGINAL:
            return low
        return next(zeros(true_margin, [start, end]), start)

    @cached_property
    def valid_up_to(self) -> float | None:
        """See :class:`Thresholds`."""
        # Without noise the teacher, melted or not, is valid for ever.
        last = min(self.known_up_to, LARGEST_ALPHA if self.model.noise else math.inf)
        winners = [self.paramagnet, *(change.after for change in self.changes)]
        spans = pairwise([0.0, *(change.alpha for change in self.changes), last])
        for winner, span in zip(winners, spans, strict=True):
            if (alpha := self._first_invalid(winner, *span)) is not None:
                return alpha
        return self.known_up_to if self.known_up_to < math.inf else None

    @cached_property
    def thresholds(self) -> Thresholds:
        """The onset, the jumps and the folds, with the states that meet at each."""
        onset, events = self.branch[0].curve.onset if self.branch else math.inf, []
        if onset < math.inf:
            state = self._state(self.branch[0].source, onset)
            events.append(Transition(kind="onset", alpha=onset, states=(state,)))
        for alpha, *phases in self.jumps:
            meeting = tuple(self._state(winner, alpha) for winner in phases)
            events.append(Transition(kind="first_order", alpha=alpha, states=meeting))
        turning: list[State] = []
        for curve, pieces in groupby(self.branch, attrgetter("curve")):
            if curve.folds:  # a fold belongs to the stable piece beside it
                turning += max(pieces, key=attrgetter("competes")).along(*np.transpose(curve.folds))
        events += [Transition(kind="fold", alpha=s.alpha, states=(s,)) for s in turning]
        return Thresholds(
            onset=onset,
            continuous=bool(self.branch) and self.branch[0].piece.rising,
            first_order=tuple(jump.alpha for jump in self.jumps),
            folds=tuple(state.alpha for state in turning),
            spinodal=self.spinodal,
            transitions=tuple(sorted(events, key=lambda event: event.alpha)),
            valid_up_to=self.valid_up_to,
            obstacle=self.obstacle.kind if self.obstacle else None,
            obstacle_alpha=self.obstacle.alpha if self.obstacle else None,
        )


@lru_cache(maxsize=2048)
def _cached_solution(model: Model | Copies, theory: str) -> Solution:
    try:
        if isinstance(model, Copies):
            return Solution(theory, *coupled.phases(model))
        return Solution(theory, phase.of_one_student(model, THEORIES[theory]))
    except NoBranchError as error:
        raise ValueError(f"{model} has no branch to large α: {error}. {_ADVICE}") from None
    except RuntimeError as error:
        raise RuntimeError(f"the branch of {model} was not traced: {error}. {_ADVICE}") from error


def solve(model: Model | Copies, theory: str) -> Solution:
    """The solution of ``model``, traced on first use."""
    if not isinstance(theory, str) or theory not in THEORIES:
        raise ValueError(f"theory must be {' or '.join(map(repr, THEORIES))}, got {theory!r}")
    check_supported(model, theory)
    if isinstance(model, Model) and not model.temperature:  # all potentials are then one model
        model = replace(model, potential=Model.potential)
    return _cached_solution(model, theory)


def thresholds(model: Model | Copies, *, theory: str = "rs") -> Thresholds:
    """Every α at which the states of a model change.

    Args:
        model: Any model, or :class:`Copies`.
        theory: ``"rs"`` (replica symmetric) or ``"annealed"``. Copies take the first.

    Raises:
        ValueError: If no branch leads from R = 0 to the states of large α, and it says why. For
            :class:`Copies` that is no error: the result then has an ``obstacle``.

    Example:
        >>> found = thresholds(Model(kappa=1.0))
        >>> round(found.onset, 5), round(found.first_order[0], 5), round(found.spinodal, 5)
        (0.92496, 1.10983, 1.29513)
    """
    return solve(model, theory).thresholds


def states(model: Model | Copies, alpha: float, *, theory: str = "rs") -> tuple[State, ...]:
    """The states of a model at α examples per weight, stable or not, sorted by (R, q).

    They are the paramagnet, the teacher, the points of the branch joined to the onset, and, unless
    the student is Bayes-optimal, the glass of smallest q while q < 0.9. A glass that comes before
    a branch is listed whole up to there. With a margin of the student's own the teacher is no
    state. :class:`Copies` have no glass in the list, but locked states with the constant potential.
    If their :func:`thresholds` have an ``obstacle``, the list lacks the branch beyond it.

    Args:
        model: The model, as for :func:`thresholds`.
        alpha: From 0 to 1e12.
        theory: ``"rs"`` (replica symmetric) or ``"annealed"``.

    Example:
        >>> [(s.kind, round(s.R, 3), s.stable) for s in states(Model(kappa=1.5), 2.0)][1:3]
        [('correlated', 0.758, True), ('correlated', 0.97, False)]
    """
    alpha, solution = checked_alpha(alpha), solve(model, theory)
    found = [phase.state(alpha) for phase in solution.listed if phase.has_state(alpha)]
    if not any(state.kind == "glass" for state in found):
        for piece in [piece for piece in solution.glass if piece.has_state(alpha)][:1]:
            found += [s for s in [piece.state(alpha)] if (s.q or 0) < LARGEST_GLASS_Q]
    return tuple(sorted(found, key=lambda s: (s.R, s.q or 0)))


def equilibrium(model: Model | Copies, alpha: float, *, theory: str = "rs") -> State:
    """The state of largest free entropy among those that are stable against a change of R.

    Past ``valid_up_to`` of :func:`thresholds` it may not be ``valid``. Nor is it where
    :class:`Copies` may have a better state beyond an ``obstacle``. The arguments are those of
    :func:`states`.

    Example:
        >>> equilibrium(Model(kappa=1.5), 2.0).kind
        'teacher'
    """
    alpha, solution = checked_alpha(alpha), solve(model, theory)
    state = solution.winner(alpha).state(alpha)
    return state if alpha <= solution.known_up_to else replace(state, valid=False)
