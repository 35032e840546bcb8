"""What the theory returns."""

from dataclasses import dataclass, field, fields
from typing import Literal, NamedTuple

import numpy as np

from symperceptron.numerics import Floats

Kind = Literal["paramagnet", "glass", "correlated", "teacher", "locked"]
_UNDEFINED, _ZERO, _ONE = np.array([[np.nan], [0.0], [1.0]])


class Terms(NamedTuple):
    """What the examples add to a state, for each unit of α."""

    free_entropy: Floats
    energy: Floats
    stiffness: Floats = _UNDEFINED  # E Σ P (f′)², by which the replicon falls


class Saddles(NamedTuple):
    """Solutions of the saddle equations. A theory leaves out what it does not define."""

    alpha: Floats
    R: Floats
    one_minus_q: Floats
    entropic: Floats  # φ = entropic + α × energetic
    energetic: Floats
    energy: Floats
    q: Floats = _UNDEFINED
    replicon: Floats = _UNDEFINED
    residual: Floats = _ZERO
    q1: Floats = _ONE  # between coupled copies. One student is a group that always agrees.
    vote: Floats = _UNDEFINED  # the overlap of their majority with the teacher
    signal_margin: Floats = _UNDEFINED  # where R = 0, it is positive if a small R dies out

    def rows(self) -> Floats:
        """The fields as one array, from which ``Saddles(*rows)`` is made again."""
        rows = np.empty((len(self), self.alpha.size))
        for row, values in zip(rows, self, strict=True):
            row[:] = values
        return rows

    def at(self, alpha: Floats) -> "Saddles":
        """The same overlaps at another α, in which the energy and the replicon are linear."""
        ratio = alpha / self.alpha
        replicon = 1 - ratio * (1 - self.replicon)
        return self._replace(alpha=alpha, energy=ratio * self.energy, replicon=replicon)


def _brief(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.7g}"
    if isinstance(value, tuple):
        return f"({', '.join(map(_brief, value))}{',' * (len(value) == 1)})"
    return repr(value)


@dataclass(frozen=True, repr=False)
class _Result:
    def __repr__(self) -> str:
        named = ((f, getattr(self, f.name)) for f in fields(self) if f.repr)
        shown = (f"{f.name}={_brief(value)}" for f, value in named if value is not f.default)
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass(frozen=True, repr=False, kw_only=True)
class State(_Result):
    """One solution of the saddle equations. What a theory does not define is ``None``.

    Attributes:
        kind: ``"paramagnet"``, ``"glass"``, ``"correlated"`` or ``"teacher"``; or ``"locked"``,
            for :class:`~symperceptron.Copies` that agree on every weight.
        stable: Whether it is locally stable, the replicon included.
        alpha: Examples per weight.
        R: The overlap with the teacher. Under an even rule R ≥ 0 stands for the pair ±R.
        q: The overlap between two students. For copies it is q0, between two independent groups.
        free_entropy: φ = ln Z / N. The larger wins.
        energy: The mean cost per weight.
        entropy: φ + energy / T, per weight. For copies, J(y − 1)q1/2 is taken off.
        replicon: Replica symmetry is locally stable while this is positive. For copies it is the
            replicon between groups.
        generalization_error: The probability of mislabelling a new pattern.
        residual: How far the saddle equations are from holding, on a finer quadrature.
        q1: The overlap between two coupled copies. This and the next two are for copies alone.
        vote_overlap: The overlap with the teacher of the student whose every weight is the
            majority of the copies'. A coin breaks ties.
        vote_error: That student's generalization error.
        valid: False if its entropy or its replicon is negative. The theory then does not describe
            the state, even if it is ``stable``.
    """

    kind: Kind
    stable: bool
    alpha: float
    R: float
    q: float | None
    free_entropy: float
    energy: float
    entropy: float
    replicon: float | None
    generalization_error: float
    residual: float
    q1: float | None = None
    vote_overlap: float | None = None
    vote_error: float | None = None
    valid: bool = True


@dataclass(frozen=True, repr=False, kw_only=True)
class Transition(_Result):
    """An event met as α grows.

    Attributes:
        kind: ``"onset"``, ``"first_order"`` or ``"fold"``.
        alpha: Where it happens.
        states: The state with R = 0 at the onset; the states before and after a jump; the one state
            in which two pieces of the branch meet at a fold.
    """

    kind: Literal["onset", "first_order", "fold"]
    alpha: float
    states: tuple[State, ...]


@dataclass(frozen=True, repr=False, kw_only=True)
class Thresholds(_Result):
    """Every value of α at which a model's states change.

    Attributes:
        onset: Where R = 0 stops being locally stable: in the paramagnet, or in the glass if that
            comes first. It is 0 if R grows from the first example, as with the sign rule, and
            infinite if the paramagnet is stable at every α, or if an obstacle comes first.
        continuous: Whether a stable branch grows out of it there.
        first_order: Every α at which the equilibrium jumps, ascending. Where copies lock, R may
            fall or stay at 0.
        folds: α at every turning point of the branch, in their order along it from the onset.
        spinodal: Past it, no suboptimal state holds back a student who starts at R ≈ 0. It is the
            largest α at which R = 0 yields or a stable piece ends in a fold, or ``None`` if R grows
            smoothly all the way. It is infinite if there is an obstacle.
        transitions: The onset, the jumps and the folds as records, by growing α.
        valid_up_to: The least α at which the equilibrium is not ``valid``, or ``None`` if it
            always is. The theory does not describe what it finds past this α. With an
            obstacle it is also where the equilibrium, and so ``first_order``, stops being known.
        obstacle: For :class:`~symperceptron.Copies`: ``"glass"`` if the replicon of their
            paramagnet vanishes before the onset; ``"locking"`` if their paramagnet or their branch
            ends in a state in which they (nearly) agree, and from which no branch is traced.
        obstacle_alpha: Where that happens. If it is past the ``folds``, the copies learn first.
    """

    onset: float
    continuous: bool
    first_order: tuple[float, ...]
    folds: tuple[float, ...]
    spinodal: float | None
    transitions: tuple[Transition, ...] = field(repr=False)
    valid_up_to: float | None = None
    obstacle: Literal["glass", "locking"] | None = None
    obstacle_alpha: float | None = None


@dataclass(frozen=True, repr=False, kw_only=True)
class GlassTransition(_Result):
    """An α at which the clusters of a state change.

    Attributes:
        kind: ``"dynamical"``, where the state breaks into clusters (or stops doing so), or
            ``"kauzmann"``, where their complexity vanishes.
        state: ``"paramagnet"`` or ``"correlated"``.
        alpha: Where it happens.
        q1: The overlap between two students of one cluster there. For copies it is that between
            the same copy of two groups.
    """

    kind: Literal["dynamical", "kauzmann"]
    state: Kind
    alpha: float
    q1: float


@dataclass(frozen=True, repr=False, kw_only=True)
class AnnealingThreshold(_Result):
    """The point of largest α on the dynamical line.

    Attributes:
        alpha: The threshold.
        temperature: Where the line reaches it. α is stationary there, so T has fewer digits.
    """

    alpha: float
    temperature: float


@dataclass(frozen=True, repr=False, kw_only=True)
class ClusteredState(_Result):
    """A solution with one step of replica symmetry breaking.

    Attributes:
        alpha: Examples per weight.
        m: Parisi's parameter: 1 up to the Kauzmann transition, and less past it.
        R: The overlap with the teacher.
        q0: The overlap between students of different clusters.
        q1: The overlap between students of one cluster.
        free_entropy: φ. While m = 1 it is the replica-symmetric one.
        energy: The mean cost per weight.
        complexity: Σ, the logarithm of the number of clusters, over N. It is 0 where m < 1.
        replicon: A cluster is stable against splitting while this is positive. It is ``None`` for
            a cost with a step.
        valid: False if that replicon is negative, so that one step of breaking is not enough.
    """

    alpha: float
    m: float
    R: float
    q0: float
    q1: float
    free_entropy: float
    energy: float
    complexity: float
    replicon: float | None
    valid: bool = True
