"""Replicas in groups of m. See :doc:`/chapters/glass`.

The overlap is q1 inside a group and q0 between groups. ``E`` averages over the Gaussian z and, for
an example, sums over the label σ. ``within`` is the book's ⟨·⟩: the average over the Gaussian x,
weighted by (2cosh h)^m or by Z^m. With m ≤ 1 this is one step of replica symmetry breaking. With a
whole m and a coupling J between the members of a group, it is m coupled students.
"""

from typing import NamedTuple

import numpy as np

from symperceptron.channel import Channels
from symperceptron.numerics.hyperbolic import sech2
from symperceptron.theory.groups import Conjugates, GroupExample, GroupOverlaps, GroupWeight

__all__: list[str] = []


class Point(NamedTuple):
    """The two small problems, one weight and one example, and the overlaps that join them."""

    weight: GroupWeight
    at: GroupOverlaps
    example: GroupExample


def overlaps(weight: GroupWeight) -> GroupOverlaps:
    """R, q0 and q1, from the field h = R̂ + √q̂0 z + √(q̂1 − q̂0) x (eq-one-step-prior)."""
    E, within, h = weight.mean, weight.within, weight.h
    R = E(within(np.tanh(h)))
    q0 = E(within(np.tanh(h)) ** 2)
    q1 = E(within(np.tanh(h) ** 2))
    return weight.with_differences(R, q0, q1)


def conjugates(example: GroupExample, alpha: float, J: float = 0) -> Conjugates:
    """R̂, q̂0 and q̂1, from the force f of one example (eq-one-step-channel)."""
    E, within, P, dP, f = example.mean, example.within, example.P, example.dP, example.Z.f
    R_hat = alpha * E(dP * within(f))
    q0_hat = alpha * E(P * within(f) ** 2)
    q1_hat = alpha * E(P * within(f**2)) + J
    return Conjugates(R_hat, q0_hat, q1_hat)


def point(channels: Channels, hats: Conjugates, m: float, fineness: float = 1) -> Point:
    """Half a pass through the equations: from the conjugates to the overlaps and the example."""
    weight = GroupWeight(hats, m, fineness)
    at = overlaps(weight)
    return Point(weight, at, GroupExample(channels, at, m, fineness))


def entropic_term(weight: GroupWeight, at: GroupOverlaps, J: float = 0) -> float:
    """The part of φ that α does not multiply (eq-one-step-phi)."""
    E, m, (R_hat, q0_hat, q1_hat) = weight.mean, weight.m, weight.hats
    pairs = -q1_hat / 2 + (m - 1) * at.q1 * (J - q1_hat) / 2 + m * at.q0 * q0_hat / 2
    return -at.R * R_hat + pairs + E(weight.log_norm) / m


def energetic_term(example: GroupExample) -> float:
    """What α multiplies in φ: E Σ P ln E_x Z^m, divided by m (eq-one-step-phi)."""
    return example.mean(example.P * example.log_norm) / example.m


def free_entropy(point: Point, alpha: float, J: float = 0) -> float:
    """φ, for each replica (eq-one-step-phi)."""
    return entropic_term(point.weight, point.at, J) + alpha * energetic_term(point.example)


def energy(example: GroupExample, alpha: float) -> float:
    """e = α E Σ P ⟨V⟩, where V is the mean cost under the channel (eq-one-step-energy)."""
    return alpha * example.mean(example.P * example.within(example.Z.energy))


def complexity(point: Point, alpha: float) -> float:
    """Σ = −m² ∂φ/∂m, the logarithm of the number of clusters over N, at J = 0 (eq-complexity)."""
    weight, at, example = point
    m, (_, q0_hat, q1_hat) = weight.m, weight.hats
    weights = weight.mean(weight.log_norm - m * weight.within(weight.log_2cosh))
    examples = example.mean(example.P * (example.log_norm - m * example.within(example.Z.log_z)))
    return m**2 * (at.q1 * q1_hat - at.q0 * q0_hat) / 2 + weights + alpha * examples


def replicon(point: Point, alpha: float) -> float:
    """λ1 = 1 − α E[Σ P ⟨(f′)²⟩] E⟨sech⁴ h⟩, inside a group (eq-one-step-replicon)."""
    weight, _, example = point
    stiffness = example.mean(example.P * example.within(example.Z.df**2))
    return 1 - alpha * stiffness * weight.mean(weight.within(sech2(weight.h) ** 2))
