"""The annealed theory, φ(R) = H₂((1 + R)/2) + α ln G(R). See :doc:`/chapters/annealed`."""

import math

import numpy as np

from symperceptron.channel import LABELS
from symperceptron.model import Floats, Model
from symperceptron.theory.integrals import boundary_weight, channels, label_probabilities
from symperceptron.theory.quadrature import graded_rule
from symperceptron.theory.results import Points

__all__: list[str] = []

HAS_REPLICAS = False


def _at_origin(model: Model) -> tuple[float, float, float]:
    """G − 1, the weighted cost, and Z₋'' − Z₊'', all at R = 0."""
    student = channels(model)[1]
    deficit = cost = bend = 0.0
    for label, probability in label_probabilities(model).items():
        log_z, _, curvature, energy = map(float, student(label, 0.0, 1.0))
        deficit += probability * math.expm1(log_z)
        cost += probability * math.exp(log_z) * energy
        bend -= label * math.exp(log_z) * curvature
    return deficit, cost, bend


def onset(model: Model) -> float:
    """The α at which φ''(0) changes sign."""
    deficit, _, bend = _at_origin(model)
    return (1 + deficit) / (boundary_weight(model) * bend)


def paramagnet(model: Model) -> tuple[float, float, float]:
    """ln G, the energy and (undefined) the replicon's fall, each per unit of α, at R = 0."""
    deficit, cost, _ = _at_origin(model)
    return math.log1p(deficit), cost / (1 + deficit), math.nan


def points(
    model: Model, R_hat: Floats, guess: Floats | None = None, *, full: bool = False
) -> Points:
    """The solution with each R̂ = atanh R > 0, and the α = R̂ G/G' at which it is one."""
    kappa, student = model.kappa, channels(model)[1]
    R, v, odds = np.tanh(R_hat), np.cosh(R_hat) ** -2, np.exp(-2 * R_hat)
    one_minus_R, zero = 2 * odds / (1 + odds), np.zeros_like(R)

    # The teacher's field is κ + node, and the student's has mean R times that.
    steps = [(zero, zero), (kappa * one_minus_R / R, np.sqrt(v) / R)]
    rule = graded_rule(zero + kappa, steps, refinement=2 if full else 1)
    y = R[rule.row] * rule.node - kappa * one_minus_R[rule.row]
    deficit, cost, boundary_slope = np.zeros_like(y), np.zeros_like(y), zero.copy()
    for label in LABELS:
        mine = label * rule.node < 0
        Z = student._from_margin(label, y[mine], v[rule.row][mine], full=full)
        deficit[mine] = np.expm1(Z.log_z)
        if full:
            cost[mine] = np.exp(Z.log_z) * Z.energy
        edge = student._from_margin(label, -kappa * one_minus_R, v, full=False)
        boundary_slope -= label * np.exp(edge.log_z) * edge.f

    G_minus_one = rule.mean(deficit)
    G = 1 + G_minus_one
    alpha = R_hat * G * kappa / (boundary_weight(model) * boundary_slope)
    return Points(
        alpha=alpha,
        R=R,
        q=zero + np.nan,
        one_minus_q=v,
        log_hat_ratio=zero,
        entropic=R_hat * one_minus_R + np.log1p(odds),
        energetic=np.log1p(G_minus_one),
        energy=alpha * rule.mean(cost) / G,
        replicon=zero + np.nan,
        residual=zero,
    )
