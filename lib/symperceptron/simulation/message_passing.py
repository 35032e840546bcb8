"""Generalized approximate message passing, on the same channel as the theory."""

import math
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from symperceptron.channel import Channel
from symperceptron.inputs import checked, whole
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.simulation.inputs import Integers, Seed, numbers, stream
from symperceptron.simulation.instance import Instance, check_arguments
from symperceptron.simulation.lattice import midway
from symperceptron.simulation.limits import AMP_STARTS, MOST_DAMPING, MOST_ITERATIONS, TOLERANCES
from symperceptron.simulation.observables import first_success, reported_overlap
from symperceptron.simulation.products import Products, check_independent, top_eigenpair

# The root mean square of the first means. The signal must grow out of them, so they are small.
_FIRST_SIZE = {"spectral": 0.1, "random": 0.01}
# The channel's work space grows with the knots of the potential, so it sees few examples at once.
_EXAMPLES_AT_ONCE = 4096

Group = tuple[Channel, int, NDArray[np.intp]]  # a channel, a label, and the examples that have both


@dataclass(frozen=True, eq=False)
class Estimate:
    """Where message passing stopped. Look at ``converged`` before you trust the rest.

    Attributes:
        converged: Whether the means reached a fixed point, which need not be the teacher. It is
            false also if they stuck at ±1 while the fields ω still ran away, as they can where no
            student fits the labels.
        iterations: How many iterations were run.
        overlap: The final R = m·w0/N of the means m (``|R|`` for an even rule), or ``None``
            without a teacher.
        q: The final m·m/N. For a Bayes-optimal student it estimates the overlap without
            knowing the teacher.
        errors: The number of examples that ``weights`` get wrong.
        means (array): The estimated thermal mean of each weight.
        weights (array): The signs of the means, ±1.
        history: A row for the start and for each ``iteration``, with its ``overlap`` (if there is
            a teacher), ``q`` and ``change``, the root mean square of the undamped step.
        success: Whether the signs of the means were the teacher's weights at any iteration, or
            their opposites for an even rule. It is ``None`` without a teacher. Label noise and
            temperature do not change the criterion: every weight must be right.
        found_at: The first such iteration, or ``None``.
    """

    converged: bool
    iterations: int
    overlap: float | None
    q: float
    errors: int
    means: Floats = field(repr=False)
    weights: Integers = field(repr=False)
    history: pd.DataFrame = field(repr=False)
    success: bool | None
    found_at: int | None


def amp(
    instance: Instance,
    model: Model,
    *,
    start: str | ArrayLike = "spectral",
    iterations: int = 500,
    damping: float = 0.0,
    tolerance: float = 1e-6,
    rng: Seed = None,
) -> Estimate:
    """Estimate the thermal mean m of each weight. See :doc:`/chapters/message_passing`.

    With A = ξ/√N and v = 1 − m·m/N, each iteration is

        ω = A m − v f,   f = f_σ(ω, v),   m = tanh(Aᵀ f − m Σ_μ ∂ω f / N).

    Examples and weights may each have a scale: with A²_μi ≈ r_μ c_i / N, the terms of v take the
    factor r_μ c_i, and so do those of the last sum. Patterns with a mean or with correlations are
    refused: for your own patterns that test costs about 20 products with A and with Aᵀ. With only a
    few entries other than 0 in each pattern, the iteration may not converge.

    Where fields lie on a lattice, each threshold of the student is put midway between two of
    them, as by :func:`effective_kappa`: margins that give the same labels give the same result.

    Args:
        instance: The examples. The teacher is used only to report the overlap.
        model: The student's rule, its potential and the temperature.
        start (str | array): ``"spectral"``, ``"random"`` (small means), or N means from −1 to 1. A
            rule that is not even has no symmetry to break, so ``"spectral"`` then starts from zero.
        iterations: The most to run, up to 1e6.
        damping: The share of the old messages kept in each iteration, from 0 to 0.99. Damping
            can calm an oscillation, but the iterates then leave state evolution.
        tolerance: The means have converged when a step is this small beside them, or when they
            have shrunk by this factor towards zero.
        rng: A seed or a NumPy generator.

    Example:
        >>> model = Model(kappa=1.5)
        >>> estimate = amp(Instance.sample(model, n=501, alpha=4, rng=0), model, rng=0)
        >>> estimate.converged, round(estimate.overlap, 6), estimate.errors
        (True, 1.0, 0)
    """
    iterations = whole("iterations", iterations, 1, MOST_ITERATIONS)
    damping = checked("damping", damping, 0, MOST_DAMPING)
    tolerance = checked("tolerance", tolerance, *TOLERANCES)
    check_arguments("amp", instance, model, iterations=iterations)
    n, A, groups = instance.n, Products(instance.patterns), _groups(instance, model)
    if not instance._drawn:
        check_independent(A)
    teacher = np.zeros(n) if instance.teacher is None else instance.teacher.astype(float)
    means, past_f = _first_messages(A, groups, start, stream(rng, "amp"))
    h = np.arctanh(np.clip(means, -1 + 1e-9, 1 - 1e-9))

    def measured(means: Floats, change: float) -> tuple[float, ...]:
        of_signs = float(np.sign(means) @ teacher) / n
        return (means * teacher).mean(), (means**2).mean(), change, of_signs

    rows = [measured(means, math.nan)]
    for _ in range(iterations):
        # One flip moves a field by about 2/√N. A narrower Gaussian would miss the margin, so
        # every f would vanish and a student who has found the teacher would forget it.
        v = A.r * max(float(np.mean(A.c * (1 - means**2))), 1 / n)
        f, df = _forces(groups, A.forward(means) - v * past_f, v)
        target = A.backward(f) - means * A.c * np.sum(A.r * df) / n
        change = math.sqrt(((np.tanh(target) - means) ** 2).mean())
        # At a fixed point ω stands still too. This is the square of its step, over its variance.
        drift = v * (f - past_f) ** 2
        # h and f are damped alike, so that v f still cancels the echo of f in A m. Damping the
        # means alone breaks that, and drives the iteration to a state with no overlap.
        h = damping * h + (1 - damping) * target
        past_f = damping * past_f + (1 - damping) * f
        means = np.tanh(h)
        rows.append(measured(means, change))
        q = rows[-1][1]
        # Both tests are relative: small means that are still growing take small steps too.
        if still := change <= tolerance * math.sqrt(q) or q <= tolerance**2 * rows[0][1]:
            break

    R, qs, changes, R_of_signs = np.transpose(rows)
    overlaps = {} if instance.teacher is None else {"overlap": reported_overlap(model, R)}
    history = pd.DataFrame({"iteration": range(len(rows)), **overlaps, "q": qs, "change": changes})
    weights = np.where(means >= 0, 1, -1)
    of_signs = reported_overlap(model, R_of_signs) if overlaps else None
    success, found_at = first_success(of_signs, first=0)
    return Estimate(
        converged=bool(still and drift.sum() <= instance.m),
        iterations=len(rows) - 1,
        overlap=float(overlaps["overlap"][-1]) if overlaps else None,
        q=float(qs[-1]),
        errors=int(model.errors(instance.labels, instance.fields(weights)).sum()),
        means=means,
        weights=weights,
        history=history,
        success=success,
        found_at=found_at,
    )


def _groups(instance: Instance, model: Model) -> list[Group]:
    """The examples, in groups that share a label and a lattice of fields."""
    student, unit, groups = Channel.student(model), instance._unit, []
    parities = instance.n % 2  # of every ξ·w, in that unit
    if unit and not instance._binary:
        parities = np.rint(instance.patterns.sum(axis=1) / unit) % 2
    for label, parity in product((1, -1), (0, 1)):
        # The channel would take a field on a threshold for half an error, and lose the teacher.
        moved = midway(student.intervals, instance.n, parity=parity, unit=unit or 1)
        channel = replace(student, intervals=moved) if unit else student
        members = np.flatnonzero((instance.labels == label) & (parities == parity))
        for first in range(0, len(members), _EXAMPLES_AT_ONCE):
            groups.append((channel, label, members[first : first + _EXAMPLES_AT_ONCE]))
    return groups


def _forces(groups: list[Group], omega: Floats, v: Floats) -> Floats:
    """f and ∂ω f of each example. They may all share one v."""
    forces, v = np.empty((2, len(omega))), np.maximum(v, 1e-100)  # a pattern of zeros has v = 0
    for channel, label, members in groups:
        forces[:, members] = channel(label, omega[members], v[members] if v.ndim else v)[1:3]
    return forces


def _first_messages(
    A: Products, groups: list[Group], start: str | ArrayLike, generator: np.random.Generator
) -> tuple[Floats, Floats]:
    """The first means, and the f that is taken to have made them."""
    m, n = map(int, A.patterns.shape)
    silent = np.zeros(m)
    if not isinstance(start, str):
        means = numbers("start", start, (n,)).astype(float)
        if np.abs(means).max() > 1:
            raise ValueError(f"start must be means from -1 to 1, got {max(means, key=abs)}")
        return means, silent
    if start not in AMP_STARTS:
        raise ValueError(f"start must be 'spectral', 'random' or {n} means, got {start!r}")
    if start == "spectral" and not all(channel.even for channel, _, _ in groups):
        return np.zeros(n), silent  # which is then no fixed point
    noise, df = generator.standard_normal(n), _forces(groups, silent, A.r)[1]
    gains = df / (1 + A.r * df)
    # With no positive gain and few examples, the top eigenvalue is 0 and names no direction.
    if start == "random" or n < 3 or (m < n and not (gains > 0).any()):
        return _FIRST_SIZE["random"] * noise, silent
    reaction = (A.c - 1) * np.sum(A.r * df) / n  # a part that all weights share moves no vector
    vector = top_eigenpair(lambda x: A.both(gains, x) - reaction * x, noise, 1e-3)[1]
    vector *= math.copysign(1, (vector * noise).sum())
    # Rounded, because its last digits depend on the number of threads in the linear algebra.
    means = np.clip(np.round(_FIRST_SIZE["spectral"] * math.sqrt(n) * vector, 5), -1, 1)
    # These means were made from the patterns, so the first ω needs its reaction term too.
    return means, gains * A.forward(means)
