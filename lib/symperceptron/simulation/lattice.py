"""The fields that N binary weights can make: ξ·w is an integer with the parity of N."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symperceptron.inputs import whole
from symperceptron.model import Model
from symperceptron.numerics import Floats

MOST_WEIGHTS = 1_000_000


def effective_kappa(kappa: float, *, n: int) -> float:
    """The margin midway between the two possible fields on either side of ``kappa``.

    Fields lie on a lattice of step 2/√N, and every margin between two neighbours gives the same
    labels. The midpoint is the one for which the theory errs by 1/N, and not by 1/√N. See
    :doc:`/chapters/finite_size`. The same goes for a ``student_kappa``. The sign rule has its
    threshold at such a midpoint if N is odd. Gaussian patterns have no lattice, and need none.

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


def effective_model(model: Model, *, n: int) -> Model:
    """The model with each margin that it has moved to its :func:`effective_kappa`."""
    teacher, student = (
        None if margin is None else effective_kappa(margin, n=n)
        for margin in (model.kappa, model.student_kappa)
    )
    return replace(model, kappa=teacher, student_kappa=student)


def cost_tables(model: Model, fields: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """The cost at each field, and whether it is an error. Row 0 is the label +1, and row 1 −1."""
    labels = np.array([[1], [-1]])
    return model.cost(labels, fields), model.errors(labels, fields)


def action_table(model: Model, fields: Floats) -> Floats:
    """V/T, in the same rows."""
    return over_temperature(model, *cost_tables(model, fields))


def over_temperature(model: Model, energy: Floats, errors: ArrayLike) -> Floats:
    """An energy over T. At T = 0 every error is forbidden."""
    return energy / model.temperature if model.temperature else np.where(errors, np.inf, 0.0)
