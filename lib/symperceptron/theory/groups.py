"""The averages in the one-step equations: over z between groups, and over x within a group.

Each is for one state, since it is a double integral already. Like ``averages``, this module places
the nodes and guards the digits, so that the equations need not. Where the cost has a step,
the digits last down to 1 − q1 ≈ 1e-16.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symperceptron.channel import LABELS, Channel, Channels, Response
from symperceptron.numerics import Floats
from symperceptron.numerics.hyperbolic import one_minus_tanh, sech2
from symperceptron.numerics.quadrature import REACH, Step, graded_rule, midpoint_rule
from symperceptron.numerics.windows import edges_around, lattice_windows, panel_windows
from symperceptron.theory.averages import cells, equal_spacing

_ORDER = 10
_NEGLIGIBLE_ACTION, _NEGLIGIBLE_WEIGHT = 30, 1e-14


class Conjugates(NamedTuple):
    """R̂, q̂0 and q̂1."""

    R_hat: float
    q0_hat: float
    q1_hat: float

    @property
    def D(self) -> float:
        return self.q1_hat - self.q0_hat


class GroupOverlaps(NamedTuple):
    """R, q0 and q1, with the differences that rounding would destroy near 1."""

    R: float
    q0: float
    q1: float
    one_minus_q1: float
    gap: float  # q1 − q0
    spread: float  # q0 − R²


class Tilted:
    """``mean`` is E, over z and any label. ``within`` is ⟨·⟩, over x with the weight Z^m.

    ``log_norm`` is ln E_x Z^m, and ``share`` is the part of it that each x holds.
    """

    def __init__(self, m: float, outer: Floats, log_inner: Floats, log_Z: Floats) -> None:
        self.m, self.outer = m, outer
        tilted = log_inner + m * log_Z
        largest = tilted.max(axis=-1, keepdims=True)
        self.share: Floats = np.exp(np.maximum(tilted - largest, -600))
        norm = self.share.sum(axis=-1, keepdims=True)
        self.share /= norm
        self.log_norm: Floats = (largest + np.log(norm))[..., 0]

    def mean(self, values: Floats) -> float:
        return float((values @ self.outer).sum())

    def within(self, values: Floats) -> Floats:
        return np.asarray(np.vecdot(self.share, values))

    def variance(self, values: Floats) -> Floats:
        return self.within((values - self.within(values)[..., None]) ** 2)


def shared_field(hats: Conjugates, y: int = 1, fineness: float = 1) -> tuple[Floats, Floats]:
    """Values of R̂ + √q̂0 z, and their weights. y copies that agree feel y times this field."""
    if not hats.q0_hat:
        return np.full(1, hats.R_hat, dtype=float), np.ones(1)
    mean, variance = np.array([[y * hats.R_hat], [y**2 * hats.q0_hat]])
    rule, field = midpoint_rule(mean, variance, fineness=fineness)
    return field / y, rule.weight


def field_windows(
    centres: Floats, D: float, m: float, width: float = 0.7, fineness: float = 1
) -> tuple[Floats, Floats]:
    """Values of h = centre + √D x, and their log weights, for a step of this width at h = 0."""
    edges, drifted = edges_around([0.0], width, 0, math.sqrt(D)), (centres - m * D, centres + m * D)
    return panel_windows(centres, math.sqrt(D), drifted, edges, round(_ORDER * fineness))


class GroupWeight(Tilted):
    """One weight in the field h = R̂ + √q̂0 z + √D x, for D > 0. Here Z is 2cosh h."""

    def __init__(self, hats: Conjugates, m: float, fineness: float = 1) -> None:
        shared, outer = shared_field(hats, fineness=fineness * max(m, 0.7))
        self.h, log_inner = field_windows(shared, hats.D, m, fineness=fineness)
        self.hats, self.log_2cosh = hats, np.logaddexp(self.h, -self.h)
        super().__init__(m, outer, log_inner, self.log_2cosh)

    def with_differences(self, R: float, q0: float, q1: float) -> GroupOverlaps:
        """The overlaps, with each small difference averaged directly."""
        shortfall = one_minus_tanh(self.h)
        shared = self.within(shortfall)
        if not (self.hats.R_hat or self.hats.q0_hat):
            R = q0 = 0.0
        return GroupOverlaps(
            R=R,
            q0=q0,
            q1=min(q1, 1.0),
            one_minus_q1=max(self.mean(self.within(sech2(self.h))), 1e-40),
            gap=self.mean(self.variance(shortfall)),
            spread=self.mean((shared - self.mean(shared)) ** 2),
        )


class CopiedWeight(GroupWeight):
    """The same weight for a whole m = y. The average over x is then a sum over S = Σ_u w^u.

    ``field`` is what :func:`shared_field` gives. ``chi`` is Var S/y at each of its values.
    """

    def __init__(self, hats: Conjugates, y: int, field: tuple[Floats, Floats]) -> None:
        self.hats, self.S, (self.h, outer) = hats, np.arange(-y, y + 1.0, 2), field
        log_ways = np.log([math.comb(y, k) for k in range(y + 1)])
        tilt = self.S * self.h[..., None] + hats.D * self.S**2 / 2
        Tilted.__init__(self, y, outer, log_ways, tilt / y)
        self.chi = self.variance(self.S) / y

    def overlaps(self) -> GroupOverlaps:
        """R, q0 and q1 (eq-copies-prior), with each small difference averaged directly."""
        E, within, S, y = self.mean, self.within, self.S, self.m
        mean, shortfall = within(S / y) * bool(self.hats.R_hat), within(1 - S / y)
        one_minus_q1 = max(E(within(y**2 - S**2)) / (y * (y - 1)), 1e-40)
        return GroupOverlaps(
            R=min(E(mean), 1.0),
            q0=min(E(mean**2), 1.0),
            q1=1 - one_minus_q1,
            one_minus_q1=one_minus_q1,
            gap=max((E(self.chi) - one_minus_q1) / y, 1e-14 * one_minus_q1),
            spread=E((shortfall - E(shortfall)) ** 2),
        )


class Smoothed(Tilted):
    """The student's channel ``Z``, by label, at ω = centre + √gap x and the variance v.

    Fields are measured from the last boundary. The ω of each centre and x is ``omega[where]``.
    """

    def __init__(
        self,
        student: Channel,
        field: tuple[Floats, Floats],
        gap: float,
        v: float,
        m: float,
        fineness: float = 1,
    ) -> None:
        (self.centres, outer), origin = field, student.boundaries[-1]
        self.omega, self.where, log_inner = windows(student, self.centres, gap, v, m, fineness)
        by_label = np.array([student(s, self.omega, v, origin=origin) for s in LABELS])
        self.Z = Response(*by_label.swapaxes(0, 1).take(self.where, axis=-1))
        super().__init__(m, outer, log_inner, self.Z.log_z)


class GroupExample(Smoothed):
    """One example: ``Z`` at ω = √q0 z + √(q1 − q0) x, and the teacher's ``P`` and ``dP`` at z.

    With ``copies`` it takes a whole m, a named rule and no noise, and needs far fewer values of z.
    """

    def __init__(
        self,
        channels: Channels,
        at: GroupOverlaps,
        m: float,
        fineness: float = 1,
        *,
        copies: bool = False,
    ) -> None:
        teacher, student = channels.teacher, channels.student
        z, outer, gain, variance = np.zeros(1), np.ones(1), 0.0, 1.0
        if at.q0:
            gain, variance = max(at.R / math.sqrt(at.q0), 1e-100), max(at.spread / at.q0, 1e-30)
            steps = _steps(teacher, math.sqrt(variance), gain)
            z, outer = _over_z(channels, at, m, steps, 0.75 * fineness, copies)
        log_P, force, _, _ = teacher(1, gain * z, variance)
        self.P = np.array([np.exp(log_P), -np.expm1(log_P)])
        self.dP = np.multiply.outer(LABELS, self.P[0] * force)
        centres = math.sqrt(at.q0) * z - student.boundaries[-1]
        super().__init__(student, (centres, outer), at.gap, at.one_minus_q1, m, fineness)


def _steps(channel: Channel, deviation: float, gain: float) -> list[Step]:
    """Those of a channel whose field has this deviation, and the mean ``gain`` × z."""
    return [Step(*np.array([[cell.boundary], [deviation]]) / gain) for cell in cells(channel)]


def _over_z(
    channels: Channels, at: GroupOverlaps, m: float, steps: list[Step], fineness: float, equal: bool
) -> tuple[Floats, Floats]:
    """Values of z and their weights, on half the line if the other half is its mirror image."""
    v, spacing = at.gap + at.one_minus_q1 / (1 if equal else max(m, 1)), None
    if equal:
        spacing = 0.55 * equal_spacing(channels, np.array([at.q0]), np.array([v]), steps[0].width)
        # ln E Z^y turns a corner where a Gaussian tail sinks below the weight of y errors.
        fineness *= min(max(math.sqrt(m * channels.student.wrong[0].action) / 1.6, 1), 5)
    steps = steps + _steps(channels.student, math.sqrt(v), math.sqrt(at.q0))
    images = cells(channels.teacher)[0].images
    between = (0 if images == 2 else -REACH, REACH)
    _, z, weight = graded_rule(
        np.zeros(1), steps, between=between, spacing=spacing, confined=equal, fineness=fineness
    )
    counts = weight > _NEGLIGIBLE_WEIGHT
    return z[counts], images * weight[counts]


def windows(
    student: Channel, centres: Floats, gap: float, v: float, m: float, fineness: float = 1
) -> tuple[Floats, NDArray[np.intp], Floats]:
    """Values of ω = centre + √gap x, which of them each centre uses, and their log weights."""
    if not gap:
        return centres, np.arange(centres.size)[:, None], np.zeros(1)
    # The weight Z^m draws ω no further than to a boundary.
    origin, deviation = student.boundaries[-1], math.sqrt(gap)
    action = np.maximum(*(student.action(label, centres, origin=origin) for label in LABELS))
    drift = deviation * np.sqrt(2 * m * action)
    low = np.clip(student.boundaries[0] - origin, centres - drift, centres)
    high = np.clip(0, centres, centres + drift)
    if m < 2 or m * gap > 100 * v:
        kinks, smooth = _kinks(student, m)
        edges, order = (
            edges_around(kinks, math.sqrt(v), smooth, deviation),
            round(_ORDER * fineness),
        )
        omega, log_weight = panel_windows(centres, deviation, (low, high), edges, order)
        return omega.ravel(), np.arange(omega.size).reshape(omega.shape), log_weight
    # Z^m is as smooth as a Gaussian of variance v/m, so equal steps converge exponentially.
    step = 0.85 * deviation / (fineness * math.sqrt(1 + m * gap / v))
    pull = m * gap * (np.abs(centres) / v + 2 / math.sqrt(v))  # m f × the variance, at most
    low, high = np.maximum(low, centres - pull), np.minimum(high, centres + pull)
    return lattice_windows(centres, deviation, low - 7 * deviation, high + 7 * deviation, step)


@lru_cache(maxsize=64)
def _kinks(student: Channel, m: float) -> tuple[set[float], float]:
    """The fields at which a cost that can be paid bends, and the length on which Z^m is smooth."""
    origin = student.boundaries[-1]
    pieces = [piece for label in LABELS for piece in student.pieces(label, origin=origin)]
    ends = [end for p in pieces for end in ((p.start, p.at_start), (p.end, p.at_end))]
    kinks = {y for y, action in ends if math.isfinite(y) and 0 < m * action < _NEGLIGIBLE_ACTION}
    kinks |= {boundary - origin for boundary in student.boundaries}
    steepest = m * max(piece.slope for piece in pieces)
    return kinks, 2 / steepest if steepest else math.inf
