"""Differences of hyperbolic functions, in forms that neither cancel nor overflow."""

import numpy as np
from scipy.special import expit

from symperceptron.numerics import Floats


def one_minus_tanh(x: Floats) -> Floats:
    return np.asarray(2 * expit(-2 * x))


def sech2(x: Floats) -> Floats:
    """1 − tanh² x."""
    odds = np.exp(-2 * np.abs(x))
    return np.asarray(4 * odds / (1 + odds) ** 2)


def log_2cosh_minus(x: Floats) -> Floats:
    """ln 2cosh x − x."""
    return np.asarray(np.log1p(np.exp(-2 * np.abs(x))) - 2 * np.minimum(x, 0))
