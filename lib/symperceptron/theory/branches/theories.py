"""From a theory and a model's channels to its curves: the correlated branch, and the glass."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symperceptron.channel import LABELS, Channel, Channels
from symperceptron.inputs import LARGEST_ALPHA
from symperceptron.numerics import Floats
from symperceptron.numerics.roots import zeros
from symperceptron.theory import annealed, averages, replica
from symperceptron.theory.averages import Example
from symperceptron.theory.branches.arclength import trace_arc
from symperceptron.theory.branches.curve import Asymptote, Curve
from symperceptron.theory.branches.ratio import branch_saddles
from symperceptron.theory.results import Saddles, Terms

_BRANCH_EDGES = (1e-3, 0.012, 0.1, 0.4, 1.1, 2.5, 5.5, 14)
_MELTING_EDGES = (1e-3, 0.03, 0.25, 0.8, 1.5, 2.4, 3.8, 6.5)  # such a branch turns later
_GLASS_EDGES = (1e-3, 0.03, 0.4, 5, 70)


class NoBranchError(ValueError):
    """The solutions that leave R = 0 do not lead to R > 0, or not all the way."""


class Theory(NamedTuple):
    """All that the layers above know of a set of equations."""

    along_R_hat: Callable[[Channels, Floats, Floats | None, float], tuple[Saddles, Floats]]
    trial: Callable[[Channels, Floats, Floats, float], Saddles]  # at R̂ and q̂ (annealed: R̂ and α)
    onset_gain: Callable[[Channels], float]
    example_terms: Callable[[Example], Terms]  # from which the paramagnet and the teacher follow
    has_replicas: bool


def _annealed_branch(
    channels: Channels, R_hat: Floats, hints: object, fineness: float
) -> tuple[Saddles, Floats]:
    return annealed.saddles(channels, R_hat, fineness), np.empty(0)


def _annealed_trial(channels: Channels, R_hat: Floats, alpha: Floats, fineness: float) -> Saddles:
    found = annealed.saddles(channels, R_hat, fineness)
    return found._replace(residual=np.log(alpha / found.alpha))


THEORIES = {
    "rs": Theory(branch_saddles, replica.saddles, replica.onset_gain, replica.example_terms, True),
    "annealed": Theory(
        _annealed_branch, _annealed_trial, annealed.onset_gain, annealed.example_terms, False
    ),
}


class Onsets(NamedTuple):
    """The α at which the paramagnet yields to R > 0, and to q > 0 at R = 0. Either may be ∞."""

    signal: float  # 0 if there is no paramagnet: R then grows from the first example
    glass: float

    @property
    def glass_first(self) -> bool:
        """By more than rounding: as T → 0 the two meet."""
        return self.glass < self.signal * (1 - 1e-9)


@lru_cache(maxsize=64)
def onsets(theory: Theory, channels: Channels) -> Onsets:
    def inverse(gain: float) -> float:  # the gain may be only the rounding error of P″ = 0
        flat = gain < 1e-12 and all(abs(channels.teacher.curvature(s)) < 1e-7 for s in LABELS)
        return math.inf if flat or gain <= 0 else 1 / gain

    if not channels.has_paramagnet:
        return Onsets(0.0, math.inf)
    glassy = theory.has_replicas and not channels.bayes_optimal
    glass = inverse(replica.glass_gain(channels)) if glassy else math.inf
    return Onsets(inverse(theory.onset_gain(channels)), glass)


def melts(student: Channel) -> bool:
    """Whether the cost starts from zero, so that at any T > 0 some weights leave the teacher's."""
    return bool(student.wrong) and student.wrong[0].action == 0


def _finest_width(student: Channel) -> float:
    """The √(1 − q) below which the branch has no more to show."""
    steepest = max((knot.slope for knot in student.wrong), default=0)
    if steepest == 0:
        return 1.0
    first, *others = student.wrong
    if not melts(student):
        return 0.01 * min(1, first.action / steepest)
    half_gaps = np.diff(student.boundaries) / 2
    return 1e-8 * float(min(1, *half_gaps, 1 / first.slope, *(k.distance for k in others)))


def melted_teacher(theory: Theory, channels: Channels) -> Asymptote:
    """Close to the teacher weights flip one by one: a share exp(−2R̂), each at a cost of 2R̂T."""

    def melted(t: Floats, alpha: Floats, last: Saddles) -> Saddles:
        teacher = theory.example_terms(averages.perfect_example(channels))
        R_hat = np.exp(t)
        share = np.exp(-2 * R_hat)
        return last._replace(
            alpha=alpha,
            R=1 - 2 * share,
            q=1 - 4 * share if theory.has_replicas else last.q,
            entropic=share * (1 + 2 * R_hat),
            energetic=teacher.free_entropy - 2 * R_hat * share / alpha,
            energy=alpha * teacher.energy + 2 * R_hat * share * channels.student.temperature,
        )

    return melted


def _first_R_hat(channels: Channels) -> float:
    """Where tracing starts. The closer R = 0 is to being a solution, the earlier α may turn."""
    if channels.has_paramagnet:
        return _BRANCH_EDGES[0]
    example = averages.paramagnet_example(channels)
    information = example.mean(example.dP**2 / example.P).item()  # R̂/α of a Bayes-optimal student
    return min(_BRANCH_EDGES[0], max(information / 10, 1e-8))


def by_R_hat(theory: Theory, channels: Channels) -> Curve:
    """The branch with the coordinate R̂, which is the faster one. It serves while q̂ ≤ R̂."""
    student, edges, melted = channels.student, list(_BRANCH_EDGES), None
    finest = _finest_width(student)
    if melts(student):
        edges = [*_MELTING_EDGES, 2 + math.log(2 / finest)]
        melted = melted_teacher(theory, channels)
    elif channels.bayes_optimal:
        edges.append(28)  # on q̂ = R̂ the teacher is approached four times more slowly
    first = _first_R_hat(channels)
    edges[:1] = np.geomspace(first, edges[0], 1 + math.ceil(math.log(edges[0] / first, 12)))
    solver, onset = partial(theory.along_R_hat, channels), onsets(theory, channels).signal
    return Curve(solver, onset, edges, finest=finest, melted=melted)


def by_arclength(theory: Theory, channels: Channels, glass: float | None = None) -> Curve:
    """The branch of any model, in the plane of ln R̂ and ln(q̂/R̂^power), or ln(α/R̂^power).

    It leaves the paramagnet, or the glass with ln q̂ = ``glass``. It may end in the glass too.
    """
    R_hat, (onset, glass_onset) = _first_R_hat(channels), onsets(theory, channels)
    stable_teacher = not (channels.mismatched or melts(channels.student))
    finest = min(_finest_width(channels.student), 1e-3 if stable_teacher else 1e-8)
    power, lowest = 2 * theory.has_replicas if channels.has_paramagnet else 1, -40.0
    if glass is not None:
        power, lowest, onset = 0, glass - 0.3, glass_at(channels, glass).alpha.item()
        R_hat *= max(math.exp(glass / 2), 1)

    def equations(logs: Floats, fineness: float) -> tuple[list[Floats], Saddles]:
        R_hat, other = np.exp([logs[0], logs[1] + power * logs[0]])
        found = theory.trial(channels._replace(far_errors=True), R_hat, other, fineness)
        return [found.residual], found

    def ended(seen: Saddles) -> bool:
        R, alpha = seen.R[-1], seen.alpha[-1]
        if (returned := R < seen.R[0] / 2) and glass_onset == math.inf:
            raise NoBranchError(f"R falls back to 0 at α = {alpha:.3g}")
        if alpha > 2 * LARGEST_ALPHA and R < 0.999 and not channels.mismatched:
            raise NoBranchError(f"the branch stops short of the teacher, at R = {R:.4g}")
        at_teacher = seen.one_minus_q[-1] < finest**2 and R > 1 - 1e-9 - 100 * finest**2
        return bool(returned or at_teacher or alpha > 2 * LARGEST_ALPHA)

    def residual(second: float) -> float:
        return equations(np.array([[math.log(R_hat)], [second]]), 1)[0][0].item()

    # The branch is the smallest root.
    if (second := next(zeros(residual, np.arange(lowest, 40), 1e-6), None)) is None:
        raise NoBranchError("a small R > 0 does not grow at any α")
    melted = None if stable_teacher else melted_teacher(theory, channels)
    start = np.array([math.log(R_hat), second])
    return trace_arc(equations, start, R_hat, ended, onset=onset, melted=melted)


def trace_branch(theory: Theory, channels: Channels) -> Curve:
    """The correlated solutions that leave the paramagnet."""
    if not (channels.far_errors if theory.has_replicas else channels.mismatched):
        with suppress(RuntimeError):  # somewhere q̂ > R̂, or R̂ turns back
            return by_R_hat(theory, channels)
    return by_arclength(theory, channels)


def glass_at(channels: Channels, t: ArrayLike, fineness: float = 1) -> Saddles:
    """The replica-symmetric solutions with R = 0 and ln q̂ = t."""
    q_hat = np.exp(np.atleast_1d(t))
    return replica.saddles(channels, 0 * q_hat, q_hat, fineness)


def glass_near(channels: Channels, t: float, alpha: float) -> float:
    """The ln q̂, close to ``t``, at which the glass has this α."""
    return next(zeros(lambda t: glass_at(channels, t).alpha.item() - alpha, [t - 0.1, t + 0.1]), t)


def trace_glass(channels: Channels, reach: float = 0.0) -> Curve:
    """The same as a curve, up to q ≈ 0.9 and at least to ln q̂ = ``reach``."""

    def solver(q_hat: Floats, hints: object, fineness: float) -> tuple[Saddles, list[Floats]]:
        found = glass_at(channels, np.log(q_hat), fineness)
        return found._replace(residual=np.abs(found.residual)), []

    edges = list(_GLASS_EDGES)
    while edges[-1] < 2 * math.exp(reach):
        edges.append(20 * edges[-1])
    return Curve(solver, onsets(THEORIES["rs"], channels).glass, edges)


def glass_junctions(channels: Channels) -> Iterator[float]:
    """Each ln q̂ at which a branch leaves the glass, or returns to it."""
    yield from zeros(lambda t: glass_at(channels, t).signal_margin.item(), range(-24, 30))
    raise NoBranchError("the glass never yields to R > 0")
