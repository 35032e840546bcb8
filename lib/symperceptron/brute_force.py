"""The theory's integrals, summed slowly on fixed grids, straight from the definitions.

This is what the chapters check the solver against. It knows the model's costs and nothing else: no
closed form, no graded rule, no solver. It resolves variances 1 − q and 1 − R² down to 0.01.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, logsumexp, ndtr

from symperceptron.copies import check_single
from symperceptron.model import Model, finite_ends
from symperceptron.numerics import Floats

__all__ = ["annealed_free_entropy", "channel", "replica_averages"]


def _gauss(x: Floats) -> Floats:
    return np.asarray(np.exp(-x * x / 2) / np.sqrt(2 * np.pi))


def _grid(reach: float, kinks: Iterable[float] = ()) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights on [−reach, reach], with panels halved towards ``kinks``."""
    halving = np.array([0, *0.2 * 0.5 ** np.arange(18)])
    close = [kink + side * step for kink in kinks for side in (1, -1) for step in halving]
    half = np.arange(0, reach + 0.2, 0.2)
    edges = np.unique(np.clip([*half, *-half, *close], -reach, reach))
    nodes, weights = np.polynomial.legendre.leggauss(8)
    width = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + width * (nodes + 1)).ravel(), (width * weights).ravel()


def channel(model: Model, label: int, omega: ArrayLike, v: float) -> tuple[Floats, ...]:
    """ln Z_σ, f_σ, ∂ω f_σ and ⟨V_σ⟩, from the moments of the field under its Boltzmann weight."""
    check_single(model)
    if not 0.01 <= v <= 1:
        raise ValueError(f"v must be a number from 0.01 to 1, got {v}")
    omega = np.asarray(omega, dtype=float)
    ends, distances = finite_ends(model.student_intervals), model.cost_function.distances
    knots = [end + side * distance for end in ends for side in (1, -1) for distance in distances]
    knots += [(low + high) / 2 for low, high in pairwise(ends)]
    field, weight = _grid(max(np.abs(omega).max(), *map(abs, ends)) + 8, knots)
    cost = model.cost(label, field)
    if model.temperature > 0:
        log_weight = np.log(weight) - cost / model.temperature
    else:
        log_weight = np.where(model.errors(label, field), -np.inf, np.log(weight))
    shift = field - omega[..., None]
    log_terms = log_weight - shift**2 / (2 * v) - np.log(2 * np.pi * v) / 2
    log_z = np.asarray(logsumexp(log_terms, axis=-1))
    measure = np.exp(log_terms - log_z[..., None])
    mean = (measure * shift).sum(axis=-1)
    variance = (measure * shift**2).sum(axis=-1) - mean**2
    return log_z, mean / v, variance / v**2 - 1 / v, measure @ cost


def annealed_free_entropy(model: Model, alpha: float, R: float) -> float:
    """s₂((1 + R)/2) + α ln G(R), with G a double sum over the two fields."""
    check_single(model)
    u, weight = _grid(9, finite_ends(model.teacher_intervals))
    weight = weight * _gauss(u)
    G = 0.0
    for label in (1, -1):
        P = np.where(model.label(u) == label, 1 - model.noise, model.noise)
        if (possible := P > 0).any():
            log_z = channel(model, label, R * u[possible], 1 - R * R)[0]
            G += float((weight * P)[possible] @ np.exp(log_z))
    return float(entr((1 + R) / 2) + entr((1 - R) / 2) + alpha * np.log(G))


def replica_averages(
    model: Model, alpha: float, R: float, q: float, *, hats: tuple[float, float] | None = None
) -> dict[str, float]:
    """The right-hand sides of the four replica equations, with φ, the energy and the replicon.

    ``hats`` is (R̂, q̂). By default it is what the equations give at this R and q. The keys are
    ``R_hat``, ``q_hat``, ``R``, ``q``, ``free_entropy``, ``energy`` and ``replicon``.
    """
    check_single(model)
    if not R * R < q < 1:
        raise ValueError(f"q must lie strictly between R² and 1, got R = {R} and q = {q}")
    z, weight = _grid(
        9, [end * np.sqrt(q) / R for end in finite_ends(model.teacher_intervals) if R]
    )
    weight = weight * _gauss(z)
    mean, deviation = R * z / np.sqrt(q), np.sqrt(1 - R * R / q)
    low, high = (np.transpose(model.teacher_intervals)[..., None] - mean) / deviation
    inside = (ndtr(high) - ndtr(low)).sum(axis=0)
    # The gaps are summed too, since 1 − inside would lose the digits of a rare label.
    outside = ndtr(low[0]) + (ndtr(low[1:]) - ndtr(high[:-1])).sum(axis=0) + ndtr(-high[-1])
    kept = 1 - 2 * model.noise
    teacher = {1: model.noise + kept * inside, -1: model.noise + kept * outside}
    teacher_slope = kept * (_gauss(low) - _gauss(high)).sum(axis=0) / deviation
    sums = np.zeros(5)
    for label, P in teacher.items():
        log_z, f, df, cost = channel(model, label, np.sqrt(q) * z, 1 - q)
        terms = [label * teacher_slope * f, P * f**2, P * log_z, P * cost, P * df**2]
        sums += alpha * np.array(terms) @ weight
    R_hat, q_hat = hats or sums[:2]

    z, weight = _grid(9)
    weight, h = weight * _gauss(z), R_hat + np.sqrt(q_hat) * z
    entropic = -R * R_hat - q_hat * (1 - q) / 2 + weight @ np.logaddexp(h, -h)
    found = {
        "R_hat": sums[0],
        "q_hat": sums[1],
        "R": weight @ np.tanh(h),
        "q": weight @ np.tanh(h) ** 2,
        "free_entropy": entropic + sums[2],
        "energy": sums[3],
        "replicon": 1 - sums[4] * (weight @ (1 - np.tanh(h) ** 2) ** 2),
    }
    return {name: float(value) for name, value in found.items()}
