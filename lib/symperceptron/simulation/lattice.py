"""The fields that N binary weights can make: ξ·w is an integer with the parity of N."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from symperceptron.copies import check_single
from symperceptron.inputs import whole
from symperceptron.model import MARGINS, Model
from symperceptron.numerics import Floats, Intervals
from symperceptron.simulation.limits import MOST_WEIGHTS

BOTH_LABELS = np.array([[1], [-1]])  # for tables with a row for each label


def effective_kappa(kappa: float, *, n: int) -> float:
    """The margin midway between the two possible fields on either side of ``kappa``.

    Fields lie on a lattice of step 2/√N, and every margin between two neighbours gives the same
    labels. The midpoint is the one for which the theory errs by 1/N, and not by 1/√N. See
    :doc:`/chapters/finite_size`. The same goes for a ``student_kappa``. The sign rule and Gaussian
    patterns need no such correction.

    Example:
        >>> round(effective_kappa(1.5, n=1001), 3)
        1.517
    """
    model, n = Model(kappa), whole("n", n, 1, MOST_WEIGHTS)
    margin = _midpoint(model.teacher_intervals[0][1], n, n % 2, 1.0)
    if not 0 < margin < math.sqrt(n):
        raise ValueError(
            f"at n = {n} every field lies {'inside' if margin else 'outside'} the margin "
            f"kappa = {model.kappa:g}, so all labels are equal: take a larger n"
        )
    return margin


def effective_model(model: Model, *, n: int) -> Model:
    """The model with each margin, or each end of its intervals, midway between two fields.

    It gives patterns of ±1 the same labels, and its theory is the nearest to a simulation with
    ``n`` weights: see :func:`effective_kappa`. A margin stays within the range of κ. What has no
    effective value stays as it is: the sign rule, a rule that gives all fields one label, and
    intervals that would move out of their range.

    Example:
        >>> effective_model(Model(rule=[(-1, 2)]), n=100).rule
        ((-1.1, 2.1),)
    """
    check_single(model)
    n = whole("n", n, 1, MOST_WEIGHTS)
    if isinstance(model.rule, str):
        kappa, student = (k and moved_margin(k, n) for k in (model.kappa, model.student_kappa))
        return replace(model, kappa=kappa, student_kappa=student)
    try:
        return replace(model, rule=midway(model.teacher_intervals, n, parity=n % 2))
    except ValueError:
        return model


def moved_margin(kappa: float, n: int) -> float:
    """The margin with the same labels that a model takes and is nearest to the effective one."""
    margin = _midpoint(kappa, n, n % 2, 1.0)  # there is none if all labels are equal
    return float(np.clip(margin, *MARGINS)) if 0 < margin < math.sqrt(n) else kappa


def midway(intervals: Intervals, n: int, *, parity: int, unit: float = 1.0) -> Intervals:
    """The intervals that hold the same fields, and have each end midway between two of them.

    The fields are k × unit / √n, for the whole numbers k of this parity. An interval or a gap that
    holds none of them closes. If that would leave no boundary, nothing moves.
    """
    moved = Counter(
        0.0 + way * _midpoint(way * end, n, parity, unit)
        for interval in intervals
        for way, end in zip((-1, 1), interval, strict=True)
    )
    ends = [end for end, times in moved.items() if times % 2]
    if not any(map(math.isfinite, ends)):
        return intervals
    return tuple(zip(ends[::2], ends[1::2], strict=True))


def _midpoint(end: float, n: int, parity: int, unit: float) -> float:
    """Midway between the last field up to ``end`` and the next."""
    if math.isinf(end):
        return end
    k = round(end * math.sqrt(n) / unit)
    k -= k * unit / math.sqrt(n) > end  # the comparison that gives the label
    return (k - (k - parity) % 2 + 1) * unit / math.sqrt(n)


def log_ways(n: int) -> Floats:
    """ln C(n, k) for each k from 0 to n: in so many ways can k of n signs be +1."""
    log_factorials = gammaln(np.arange(n + 1) + 1)
    return np.asarray(log_factorials[-1] - log_factorials - log_factorials[::-1])


def action(model: Model, labels: ArrayLike, fields: Floats) -> Floats:
    """V_σ(Δ)/T. At T = 0 every error is forbidden."""
    if model.temperature == 0:
        return np.where(model.errors(labels, fields), np.inf, 0.0)
    return model.cost(labels, fields) / model.temperature
