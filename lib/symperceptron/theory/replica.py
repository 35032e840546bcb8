"""The replica-symmetric theory. See :doc:`/chapters/replica`.

``E`` averages over the Gaussian z and, for an example, sums over the label σ. The functions take
many states at once.
"""

import math

import numpy as np

from symperceptron.channel import Channels
from symperceptron.inputs import checked_alpha
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.numerics.hyperbolic import log_2cosh_minus, sech2
from symperceptron.theory import averages
from symperceptron.theory.averages import Example, Overlaps, Weight
from symperceptron.theory.results import Saddles, Terms

__all__ = ["update"]


def overlaps(weight: Weight) -> Overlaps:
    """R and q, from the field h = R̂ + √q̂ z on one weight (eq-rs-prior)."""
    E, h = weight.mean, weight.h
    R = E(np.tanh(h))
    q = E(np.tanh(h) ** 2)
    return weight.with_differences(R, q)


def conjugates(example: Example, alpha: float) -> tuple[Floats, Floats]:
    """R̂ and q̂, from the force f of one example (eq-rs-channel)."""
    E, P, dP, f = example.mean, example.P, example.dP, example.Z.f
    R_hat = alpha * E(dP * f)
    q_hat = alpha * E(P * f**2)
    return R_hat, q_hat


def entropic_term(weight: Weight, at: Overlaps) -> Floats:
    """−R R̂ − q̂(1 − q)/2 + E ln 2cosh h, with R̂ = E h added and taken away (eq-rs-phi)."""
    E, h, R_hat, q_hat = weight.mean, weight.h, weight.R_hat, weight.q_hat
    return R_hat * at.one_minus_R - q_hat * at.one_minus_q / 2 + E(log_2cosh_minus(h))


def example_terms(example: Example) -> Terms:
    """What α multiplies in φ (eq-rs-phi), in the energy (eq-rs-energy) and in the replicon."""
    E, P, Z = example.mean, example.P, example.Z
    return Terms(free_entropy=E(P * Z.log_z), energy=E(P * Z.energy), stiffness=E(P * Z.df**2))


def replicon(weight: Weight, stiffness: Floats, alpha: Floats) -> Floats:
    """λ = 1 − α E[Σ P (f′)²] E[sech⁴ h] (eq-replicon)."""
    return 1 - alpha * stiffness * weight.mean(sech2(weight.h) ** 2)


def signal_gain(example: Example, one_minus_q: Floats | float) -> Floats:
    """At R = 0, one pass multiplies a small R by α times this (eq-signal-margin)."""
    return one_minus_q * example.mean(example.d2P * example.Z.df)


def onset_gain(channels: Channels) -> float:
    """The paramagnet yields to R > 0 at the inverse of this α (eq-rs-onset)."""
    return float(signal_gain(averages.paramagnet_example(channels), 1.0)[0])


def glass_gain(channels: Channels) -> float:
    """And to q > 0, at R = 0, at the inverse of this one (eq-rs-onset)."""
    return float(example_terms(averages.paramagnet_example(channels)).stiffness[0])


def saddles(channels: Channels, R_hat: Floats, q_hat: Floats, fineness: float = 1) -> Saddles:
    """All that follows from R̂ and q̂. The equation for R̂ gives α, and that for q̂ the residual.

    The glass has R̂ = 0 at any α, so there the equation for q̂ gives α.
    """
    weight = Weight(R_hat, q_hat, fineness)
    at = overlaps(weight)
    example = averages.example(channels, at, fineness)
    signal, noise = conjugates(example, alpha=1)
    alpha = R_hat / signal if R_hat.any() else q_hat / noise
    terms = example_terms(example)
    return Saddles(
        alpha=alpha,
        R=at.R,
        q=at.q,
        one_minus_q=at.one_minus_q,
        entropic=entropic_term(weight, at),
        energetic=terms.free_entropy,
        energy=alpha * terms.energy,
        replicon=replicon(weight, terms.stiffness, alpha),
        residual=np.log(q_hat / (alpha * noise)),
        vote=at.R,
        signal_margin=1 - alpha * signal_gain(example, at.one_minus_q),
    )


def one_pass(channels: Channels, alpha: float, at: Overlaps) -> tuple[Weight | None, Overlaps]:
    """From one state's overlaps to its conjugates, and on to the next overlaps.

    There is no weight to return if its field is so strong that R is 1 within rounding.
    """
    R_hat, q_hat = conjugates(averages.example(channels, at), alpha)
    # A Bayes-optimal student keeps q = R and q̂ = R̂, and rounding must not pull them apart.
    tied = channels.bayes_optimal and at.q[0] == at.R[0]
    q_hat = np.maximum(q_hat, 1e-100)
    R_hat = q_hat if tied else np.maximum(R_hat, 0)
    if R_hat[0] > 20 + 8 * math.sqrt(q_hat[0]):
        return None, Overlaps.of(1, 1)
    if q_hat[0] > 1e30:  # 1 − q is then zero within rounding
        raise OverflowError
    weight = Weight(R_hat, q_hat)
    new = overlaps(weight)
    return weight, new._replace(R=new.q) if tied else new


def update(model: Model, alpha: float, R: float, q: float) -> tuple[float, float]:
    """One pass through the four saddle equations, from (R, q), with R² ≤ q, to the next (R, q).

    For a Bayes-optimal student at q = R this is the state evolution of message passing. Under an
    even rule the paramagnet is a fixed point. So is a student within 1e-12 of the teacher, if
    it has the teacher's margin.

    Example:
        >>> R = q = 0.01
        >>> for _ in range(200):
        ...     R, q = update(Model(kappa=1.5), 1.5, R, q)
        >>> round(R, 4)
        0.4445
    """
    alpha, at, channels = checked_alpha(alpha), Overlaps.of(R, q), Channels.of(model)
    if q < 1e-24 and channels.has_paramagnet:
        return 0.0, 0.0
    if R >= 1 - 1e-12 and not model.mismatched:
        return 1.0, 1.0
    try:
        new = one_pass(channels, alpha, at)[1]
    except OverflowError:
        raise ValueError(
            f"alpha is too large for one pass from R = {R}, q = {q}, got {alpha}"
        ) from None
    return float(new.R[0]), float(new.q[0])
