"""The mean of Z over all instances of a finite size, as an exact sum."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from symperceptron.copies import check_single
from symperceptron.inputs import whole
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.simulation.instance import number_of_examples
from symperceptron.simulation.lattice import BOTH_LABELS, action, log_ways

MOST_ANNEALED = 5000


def exact_annealed(model: Model, *, n: int, alpha: float) -> float:
    """ln E[Z] / N, averaged exactly over all instances of N ≤ 5000 weights and M = αN examples.

    E[Z] = Σ_d C(N, d) G(d)^M, where G(d) is the mean Boltzmann weight of one example for a
    student who differs from the teacher in d weights. Patterns are ±1.
    See :doc:`/chapters/finite_size`.

    Example:
        >>> round(exact_annealed(Model(kappa=1.0), n=15, alpha=0), 4)  # ln 2
        0.6931
    """
    check_single(model)
    n = whole("n", n, 1, MOST_ANNEALED)
    m = number_of_examples(n, alpha)
    fields = np.arange(-n, n + 1) / math.sqrt(n)
    actions = action(model, BOTH_LABELS, fields)
    if model.noise:  # the row is then the label before any flip
        kept, flipped = math.log1p(-model.noise), math.log(model.noise)
        actions = -np.logaddexp(kept - actions, flipped - actions[::-1])
    lost = -np.expm1(-actions)
    rows = (model.label(fields) == -1).astype(np.intp)

    def log_weight(d: int) -> float:
        # ξ·w0 = a + b and ξ·w = a − b, with b from the weights that differ.
        (a, chance_a), (b, chance_b) = _sums_of_signs(n - d), _sums_of_signs(d)
        cells = rows[n + a[:, None] + b], n + a[:, None] - b
        loss = np.einsum("a,ab,b", chance_a, lost[cells], chance_b)
        # 1 − G keeps the digits of a G near 1, which M multiplies, but loses those of a small G.
        if loss < 0.999:
            return math.log1p(-loss)
        return float(logsumexp(np.log(np.outer(chance_a, chance_b)) - actions[cells]))

    alike = [min(d, n - d) if model.even else d for d in range(n + 1)]
    log_weights = np.array([log_weight(d) if m else 0.0 for d in range(max(alike) + 1)])[alike]
    return float(logsumexp(log_ways(n) + m * log_weights)) / n


def _sums_of_signs(count: int) -> tuple[NDArray[np.intp], Floats]:
    """The values of a sum of ``count`` random signs and their chances, down to 1e-20."""
    chances = softmax(log_ways(count))
    heads = np.flatnonzero(chances > 1e-20)
    return 2 * heads - count, chances[heads]
