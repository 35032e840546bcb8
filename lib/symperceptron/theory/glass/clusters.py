"""The clusters of a replica-symmetric state: the one equation Λ = 1 that is left at m = 1.

One student is one copy with no coupling. See :doc:`/chapters/glass` and :doc:`/chapters/copies`.
"""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import brentq, minimize_scalar

from symperceptron.channel import Channels
from symperceptron.copies import Copies, unpacked
from symperceptron.model import Model
from symperceptron.numerics.hyperbolic import sech2
from symperceptron.theory import coupled, groups, one_step
from symperceptron.theory.groups import Conjugates, CopiedWeight, Smoothed, Tilted

LARGEST_D = 128  # 1 − q1 is then below 1e-28, and nothing but D itself changes any more


class Trial(NamedTuple):
    """The gain Λ of one pass, the overlap inside a cluster, and the conjugate that was tried."""

    gain: float
    overlap: float
    hat: float


def _scan(trial: Callable[[float], Trial], largest: float) -> list[Trial]:
    """Trials from ``largest`` down to a 64th of it, and at the top of each hump close to 1."""
    found: dict[float, Trial] = {}

    def gain(hat: float) -> float:
        if hat not in found:
            found[hat] = trial(hat)
        return found[hat].gain

    # What a pass returns, Λ × hat, grows with hat. So Λ < 0.9 on all that a long step skips.
    hat = largest
    while hat > largest / 64 and gain(hat) < 1.35:  # above that, the exact top does not matter
        hat *= min(gain(hat) / 0.9, 0.65)
    for close, tolerance in ((0.1, 0.03), (2e-3, 2e-5)):
        for three in sliding_window_view(sorted(found), 3).tolist() if len(found) > 2 else []:
            left, middle, right = map(gain, three)
            if max(left, right) < middle and abs(middle - 1) < close:
                minimize_scalar(lambda hat: -gain(hat), three, tol=tolerance)
    return list(found.values())


class Clusters:
    """The one-step solutions at m = 1 over a state. Its copies, if any, have the overlap q1."""

    def __init__(
        self, students: Model | Copies, alpha: float, R: float, q0: float, q1: float | None = None
    ) -> None:
        model, self.y, self.J = unpacked(students)
        self.alpha, self.channels, q1 = alpha, Channels.of(model), q0 if q1 is None else q1
        at = groups.GroupOverlaps(R, q0, q1, max(1 - q1, 1e-15), max(q1 - q0, 0), q0 - R**2)
        example = groups.GroupExample(self.channels, at, self.y, copies=self.y > 1)
        hats = one_step.conjugates(example, alpha, self.J)
        self.hats = hats if q0 else Conjugates(0, 0, hats.q1_hat)
        self._weight = CopiedWeight(self.hats, self.y, groups.shared_field(self.hats, self.y))
        self.state = one_step.Point(self._weight, at, example)

        # The law of the label and of ω = √q0 z + √(q1 − q0) x.
        mass = (example.P * example.outer)[..., None] * example.share
        where = np.broadcast_to(example.where, mass.shape[1:]).ravel()
        mass = np.array([np.bincount(where, part.ravel(), example.omega.size) for part in mass])
        counts = mass.max(axis=0) > 1e-13
        self._omega, self._mass = (example.omega[counts], np.ones(counts.sum())), mass[:, counts]

    def each_freezes(self, A: float) -> Trial:
        """Each copy has a field √A x of its own (eq-copies-each; eq-cluster-gain if y = 1)."""
        weight, y, J, D = self._weight, self.y, self.J, self.hats.D
        S, s = weight.S, np.array([1, -1])[:, None, None]  # s is one of the spins in S
        law = weight.outer[:, None] * weight.share * (1 + s * S / y) / 2
        centres = (weight.h[:, None] + D * S + (A - J) * s)[law > 1e-20]
        h, log_weight = groups.field_windows(centres, A + D - J, m=0)
        one_minus_p = max(law[law > 1e-20] @ np.vecdot(np.exp(log_weight), sech2(h)), 1e-40)
        gap = max(self.state.at.one_minus_q1 - one_minus_p, 0)  # p − q1
        own = Smoothed(self.channels.student, self._omega, gap, one_minus_p, m=1)
        new_A = self.alpha * own.mean(self._mass * own.variance(own.Z.f))
        return Trial(new_A / A, 1 - one_minus_p, A)

    def group_freezes(self, B: float) -> Trial:
        """All copies of a group have the same field √B x (eq-copies-group)."""
        (_, at, example), y, student = self.state, self.y, self.channels.student
        h, log_weight = groups.field_windows(self._weight.h, B, y, width=0.7 / y)
        spins = CopiedWeight(Conjugates(0, 0, self.hats.D - B), y, (h, self._weight.outer))
        cluster = Tilted(1, spins.outer, log_weight, spins.log_norm)
        gap = cluster.mean(cluster.variance(spins.within(spins.S / y)))  # r − q0
        c = max(cluster.mean(cluster.within(spins.chi)) - at.one_minus_q1, 0) / y  # q1 − r

        v = at.one_minus_q1
        omega, where, log_weight = groups.windows(student, example.centres, gap, v + y * c, y, 1.4)
        Y = Smoothed(student, (omega, example.outer), c, v, y)
        cluster = Tilted(1, example.outer, log_weight, Y.log_norm[:, where])
        new_B = self.alpha * cluster.mean(example.P * cluster.variance(Y.within(Y.Z.f)[:, where]))
        return Trial(new_B / B, at.q0 + gap, B)

    @cached_property
    def trials(self) -> list[Trial]:
        """Those of both ways in which clusters can appear."""
        found = _scan(self.each_freezes, LARGEST_D / 2)
        if self.y > 1 and (largest_B := self.hats.D - self.J) > 0:
            found += _scan(self.group_freezes, largest_B)
            found.append(Trial(1 - coupled.replicon(self.state, self.alpha), self.state.at.q0, 0))
        return found

    @property
    def peak(self) -> Trial:
        """The largest gain. The state has clusters if it is above 1."""
        return max(self.trials)

    @cached_property
    def root(self) -> one_step.Point:
        """For one student, the solution of largest D or, where there is none, the peak."""
        above = [trial.hat for trial in self.trials if trial.gain > 1]
        D = max(above, default=self.peak.hat)
        if above:
            log_gain = cache(lambda u: math.log(self.each_freezes(math.exp(u)).gain))
            # Λ D grows with D, so that a pass from above the root stays above it.
            u = math.log(LARGEST_D) + min(log_gain(math.log(LARGEST_D)), 0)
            D = math.exp(u if log_gain(u) > -1e-6 else brentq(log_gain, math.log(D), u, xtol=1e-6))
        return one_step.point(self.channels, self.hats._replace(q1_hat=self.hats.q0_hat + D), m=1)
