"""The mean of Z over all instances of a finite size, as an exact sum."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp

from symperceptron.copies import check_single
from symperceptron.inputs import whole
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.simulation.instance import number_of_examples, reported_overlap
from symperceptron.simulation.lattice import BOTH_LABELS, action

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

    distances = np.arange(n + 1)
    alike = (n - reported_overlap(model, n - 2 * distances).astype(np.intp)) // 2
    log_weights = np.array([log_weight(d) if m else 0.0 for d in range(alike.max() + 1)])[alike]
    return float(logsumexp(_log_binomial(n, distances) + m * log_weights)) / n


def _log_binomial(n: int, k: NDArray[np.intp]) -> Floats:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def _sums_of_signs(count: int) -> tuple[NDArray[np.intp], Floats]:
    """The values of a sum of ``count`` random signs and their chances, down to 1e-20."""
    heads = np.arange(count + 1)
    chances = np.exp(_log_binomial(count, heads) - count * math.log(2))
    kept = chances > 1e-20
    return 2 * heads[kept] - count, chances[kept] / chances.sum()
