"""Generalized approximate message passing, on the same channel as the theory."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import LinearOperator, eigsh

from symperceptron.channel import Channel
from symperceptron.inputs import checked, whole
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.simulation.inputs import Integers, Seed, stream
from symperceptron.simulation.instance import (
    Instance,
    check_arguments,
    check_memory,
    is_binary,
    reported_overlap,
)
from symperceptron.simulation.products import Products

MOST_ITERATIONS = 1_000_000
MOST_DAMPING = 0.99
STARTS = ("spectral", "random")

# The root mean square of the first means. The signal must grow out of them, so they are small.
_FIRST_SIZE = {"spectral": 0.1, "random": 0.01}
# The channel's work space grows with the knots of the potential, so it sees few examples at once.
_EXAMPLES_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Estimate:
    """Where message passing stopped. Look at ``converged`` before you trust the rest.

    Attributes:
        converged: Whether the means reached a fixed point, which need not be the teacher.
        iterations: How many iterations were run.
        overlap: The final ``|R| = |m·w0|/N`` of the means m (R for the sign rule), or ``None``
            without a teacher.
        q: The final m·m/N. For a Bayes-optimal student it estimates the overlap without
            knowing the teacher.
        errors: The number of examples that ``weights`` get wrong.
        means: The estimated thermal mean of each weight.
        weights: The signs of the means, ±1.
        history: A row for the start and for each ``iteration``, with its ``overlap`` (if there is
            a teacher), ``q`` and ``change``, the root mean square of the undamped step.
    """

    converged: bool
    iterations: int
    overlap: float | None
    q: float
    errors: int
    means: Floats = field(repr=False)
    weights: Integers = field(repr=False)
    history: pd.DataFrame = field(repr=False)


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

    The derivation assumes a large N, and independent entries of mean 0 and variance 1. If their
    mean square is not 1, it multiplies v and the last sum.

    Args:
        instance: The examples. The teacher is used only to report the overlap.
        model: The student's rule, its potential and the temperature.
        start: ``"spectral"``, ``"random"`` (small means), or N means from −1 to 1. The sign
            rule has no symmetry to break, so there ``"spectral"`` starts from means of zero.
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
    check_arguments(instance, model)
    iterations = whole("iterations", iterations, 1, MOST_ITERATIONS)
    damping = checked("damping", damping, 0, MOST_DAMPING)
    tolerance = checked("tolerance", tolerance, 1e-14, 0.1)
    check_memory("amp", instance, iterations=iterations)
    n, patterns, channel = instance.n, instance.patterns, Channel.student(model)
    teacher = np.zeros(n) if instance.teacher is None else instance.teacher
    groups, A = _groups(instance.labels), Products.of(patterns)
    binary = is_binary(patterns)
    power = 1.0 if binary else float(np.vdot(patterns, patterns)) / max(patterns.size, 1) or 1.0
    means, past_f = _first_messages(instance, A, channel, power, start, stream(rng, "amp"))
    h = np.arctanh(np.clip(means, -1 + 1e-9, 1 - 1e-9))
    f, df = np.empty((2, instance.m))
    # At even N a field can lie on a threshold at 0. The channel would take it for half an error,
    # and push until the teacher is lost, so the threshold is moved midway to the next field.
    offset = 1 / math.sqrt(n) if binary and n % 2 == 0 and model.student_interval[0] == 0 else 0.0

    rows = [((means * teacher).mean(), (means**2).mean(), math.nan)]
    converged = False
    while not converged and len(rows) <= iterations:
        # One flip moves a field by about 2/√N. A narrower Gaussian would miss the margin, so
        # every f would vanish and a student who has found the teacher would forget it.
        v = power * max(1 - rows[-1][1], 1 / n)
        omega = A.forward(means) - v * past_f
        for label, group in groups:
            _, f[group], df[group], _ = channel(label, omega[group] + offset, v)
        target = A.backward(f) - means * power * df.sum() / n
        change = math.sqrt(((np.tanh(target) - means) ** 2).mean())
        # h and f are damped alike, so that v f still cancels the echo of f in A m. Damping the
        # means alone breaks that, and drives the iteration to a state with no overlap.
        h = damping * h + (1 - damping) * target
        past_f = damping * past_f + (1 - damping) * f
        means = np.tanh(h)
        q = (means**2).mean()
        rows.append(((means * teacher).mean(), q, change))
        # Both tests are relative: small means that are still growing take small steps too.
        converged = bool(change <= tolerance * math.sqrt(q) or q <= tolerance**2 * rows[0][1])

    history = pd.DataFrame(rows, columns=["overlap", "q", "change"]).reset_index(names="iteration")
    history["overlap"] = reported_overlap(model, history["overlap"])
    overlap = None if instance.teacher is None else float(history["overlap"].iloc[-1])
    if instance.teacher is None:
        history = history.drop(columns="overlap")
    weights = np.where(means >= 0, 1, -1)
    errors = int(model.errors(instance.labels, instance.fields(weights)).sum())
    return Estimate(
        converged, len(rows) - 1, overlap, float(rows[-1][1]), errors, means, weights, history
    )


def _groups(labels: Integers) -> list[tuple[int, NDArray[np.intp]]]:
    """The numbers of the examples, in groups that share a label."""
    members = {label: np.flatnonzero(labels == label) for label in (1, -1)}
    return [
        (label, examples[first : first + _EXAMPLES_AT_ONCE])
        for label, examples in members.items()
        for first in range(0, len(examples), _EXAMPLES_AT_ONCE)
    ]


def _first_messages(
    instance: Instance,
    A: Products,
    channel: Channel,
    power: float,
    start: str | ArrayLike,
    generator: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The first means, and the f that is taken to have made them."""
    n, silent = instance.n, np.zeros(instance.m)
    if not isinstance(start, str):
        means = np.asarray(start)
        if means.shape != (n,) or means.dtype.kind not in "iuf" or not (np.abs(means) <= 1).all():
            raise ValueError(f"start must be 'spectral', 'random' or {n} means from -1 to 1")
        return means.astype(float), silent
    if start not in STARTS:
        raise ValueError(f"start must be 'spectral', 'random' or {n} means, got {start!r}")
    if start == "spectral" and not channel.even:  # zero is then no fixed point
        return np.zeros(n), silent
    noise = generator.standard_normal(n)
    responses = (channel(label, 0, power) for label in (1, -1))
    inside, outside = (float(r.df / (1 + power * r.df)) for r in responses)
    gains = np.where(instance.labels == 1, inside, outside)
    # With no positive gain and few examples, the top eigenvalue is 0 and names no direction.
    if start == "random" or n < 3 or (instance.m < n and not (gains > 0).any()):
        return _FIRST_SIZE["random"] * noise, silent

    def product(vector: Floats) -> Floats:
        return A.backward(gains * A.forward(vector.ravel()))

    operator = LinearOperator((n, n), matvec=product, dtype=np.float64)
    vector = eigsh(operator, k=1, which="LA", v0=noise, tol=1e-3)[1][:, 0]
    vector *= math.copysign(1, (vector * noise).sum())
    # Rounded, because its last digits depend on the number of threads in the linear algebra.
    means = np.clip(np.round(_FIRST_SIZE["spectral"] * math.sqrt(n) * vector, 5), -1, 1)
    # These means were made from the patterns, so the first ω needs its reaction term too.
    return means, gains * A.forward(means)
