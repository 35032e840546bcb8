"""The annealed theory, φ(R) = s₂((1 + R)/2) + α ln G(R). See :doc:`/chapters/annealed`.

``E`` averages over one example, and sums over its label. The functions take many R̂ at once.
"""

import numpy as np

from symperceptron.channel import Channels
from symperceptron.numerics import Floats
from symperceptron.numerics.hyperbolic import log_2cosh_minus, one_minus_tanh, sech2
from symperceptron.theory import averages
from symperceptron.theory.averages import Example
from symperceptron.theory.results import Saddles, Terms

__all__: list[str] = []


def entropy(R_hat: Floats) -> Floats:
    """s₂((1 + R)/2) = ln 2cosh R̂ − R R̂, at R = tanh R̂ (eq-annealed-phi)."""
    return log_2cosh_minus(R_hat) + R_hat * one_minus_tanh(R_hat)


def example_terms(example: Example) -> Terms:
    """ln G, where G = E Σ P Z is the mean Boltzmann weight of an example (eq-annealed-g)."""
    E, P, log_Z, V = example.mean, example.P, example.Z.log_z, example.Z.energy
    log_G = np.log1p(E(P * np.expm1(log_Z)))  # G can be within rounding of 1
    energy = E(P * np.exp(log_Z) * V) / np.exp(log_G)
    return Terms(log_G, energy)


def slope_of_G(boundary: Example) -> Floats:
    """G′ = Σ g × (the jump of P) × Z′, on the teacher's boundaries (eq-annealed-slope)."""
    Z, f = np.exp(boundary.Z.log_z), boundary.Z.f
    return boundary.mean(boundary.dP * Z * f)


def saddles(channels: Channels, R_hat: Floats, fineness: float = 1) -> Saddles:
    """R = tanh R̂ and R̂ = α G′/G, solved for α at each R̂ (eq-annealed-saddle)."""
    log_G, energy, _ = example_terms(averages.annealed_example(channels, R_hat, fineness))
    alpha = R_hat * np.exp(log_G) / slope_of_G(averages.boundary_example(channels, R_hat))
    return Saddles(
        alpha=alpha,
        R=np.tanh(R_hat),
        one_minus_q=sech2(R_hat),
        entropic=entropy(R_hat),
        energetic=log_G,
        energy=alpha * energy,
    )


def onset_gain(channels: Channels) -> float:
    """G″/G at R = 0, where G″ = Σ P″ Z″. The onset is at its inverse (eq-annealed-onset)."""
    example = averages.paramagnet_example(channels)
    E, P, d2P, Z, c = example.mean, example.P, example.d2P, np.exp(example.Z.log_z), example.Z.df
    return float((E(d2P * Z * c) / E(P * Z))[0])
