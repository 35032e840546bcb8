"""The fields that N binary weights can make: ξ·w is an integer with the parity of N."""

import math

import numpy as np
from numpy.typing import NDArray

from symperceptron.model import Floats, Model
from symperceptron.simulation.inputs import whole

MOST_WEIGHTS = 1_000_000


def effective_kappa(kappa: float, *, n: int) -> float:
    """The margin midway between the two possible fields on either side of ``kappa``.

    Fields lie on a lattice of step 2/√N, and every margin between two neighbours gives the same
    labels. The midpoint is the one for which the theory errs by 1/N, and not by 1/√N. See
    :doc:`/chapters/finite_size`.

    Example:
        >>> round(effective_kappa(1.5, n=1001), 3)
        1.517
    """
    model, n = Model(kappa), whole("n", n, 1, MOST_WEIGHTS)
    sums = np.arange(n % 2, n + 1, 2)
    inside = sums[model.label(sums / math.sqrt(n)) == 1]
    if inside.size in (0, sums.size):
        raise ValueError(
            f"at n = {n} every field lies {'inside' if inside.size else 'outside'} the margin "
            f"kappa = {model.kappa:g}, so all labels are equal: take a larger n"
        )
    return float(inside[-1] + 1) / math.sqrt(n)


def cost_tables(model: Model, n: int) -> tuple[Floats, NDArray[np.bool_]]:
    """The cost, and whether there is an error, as ``table[row, |ξ·w|]``.

    Row 0 is for the label +1 and row 1 for −1. Columns run one step past N.
    """
    labels, fields = np.array([[1], [-1]]), np.arange(n + 3) / math.sqrt(n)
    return model.cost(labels, fields), model.errors(labels, fields)
