"""Metropolis sampling of the student's weights, at one temperature or on a schedule."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from symperceptron.copies import Copies, unpacked
from symperceptron.inputs import checked, whole
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.simulation import flips, observables, real_patterns
from symperceptron.simulation.inputs import Integers, Seed, numbers, signs, stream
from symperceptron.simulation.instance import Instance, check_arguments
from symperceptron.simulation.limits import METROPOLIS_STARTS, MOST_SWEEPS

_LEAST_SAMPLES = 20  # independent ones, in the second half of a chain that has settled
_WORK_PER_CALL = 2**31  # Python gets back control, and sees Ctrl-C, several times a second

Columns = dict[str, NDArray[Any]]
Weights = NDArray[np.float32]  # whose sums are fast, and exact up to 2^24


@dataclass(frozen=True, eq=False)
class Chain:
    """The end of a Metropolis run, and the way there. Look at ``settled`` before you average.

    Attributes:
        overlap: The final R (``|R|`` for an even rule), or ``None`` without a teacher.
        energy: The final H/N.
        errors: The number of examples that the final weights get wrong.
        weights (array): The final weights, ±1.
        history: A row for the end of each ``sweep``, with its ``temperature``, ``overlap`` (if
            there is a teacher), ``energy``, ``errors``, ``acceptance`` (flips per weight) and
            ``start_overlap`` (the overlap with the first weights, with its sign).
        success: Whether any sweep ended at the teacher's weights, or at their opposites for an
            even rule. It is ``None`` without a teacher. Every weight must be right, also with
            label noise. A teacher that has melted is seldom visited: cool the chain to find it.
        found_at: The first such sweep, or ``None``.
        autocorrelation_time: In sweeps, over the second half of the run: the longer of those of
            the overlap and the energy. It is infinite for a chain that is stuck with errors.
        settled: Whether that half is at least 20 such times long. If not, the chain drifts, is
            stuck, or is too short for its means to be trusted. A settled chain may still be in a
            metastable state. Both fields are ``None`` if the temperature changes in that half.

    For :class:`~symperceptron.Copies` each number is the mean over the copies, and ``weights`` has
    a row for each. The history gains ``q1``, the mean overlap of two copies, and ``vote_overlap``,
    that of their majority with the teacher. It is the majority that decides ``success``.
    """

    overlap: float | None
    energy: float
    errors: float
    weights: Integers = field(repr=False)
    history: pd.DataFrame = field(repr=False)
    success: bool | None
    found_at: int | None
    autocorrelation_time: float | None = field(repr=False)
    settled: bool | None


def metropolis(
    instance: Instance,
    model: Model | Copies,
    *,
    sweeps: int | None = None,
    schedule: ArrayLike | None = None,
    start: str | ArrayLike = "random",
    rng: Seed = None,
) -> Chain:
    """Flip random weights, each with probability min(1, exp(−ΔH/T)).

    A sweep is N proposals. At T = 0 a flip is accepted if it lowers the energy, or if it keeps the
    energy and adds no error. See :doc:`/chapters/monte_carlo`.

    Args:
        instance: The examples.
        model: The student's rule, its potential and the temperature; or their
            :class:`~symperceptron.Copies`. A sweep is then N proposals for each copy in turn. The
            coupling is fixed along a schedule. At T = 0 it decides the flips that keep the energy.
        sweeps: How many sweeps to run at the model's temperature, up to 1e8.
        schedule (array | None): In place of ``sweeps``, a temperature for each, from 0 to 100.
        start (str | array): ``"random"``, ``"teacher"``, or N weights ±1 (or a row for each copy).
        rng: A seed or a NumPy generator.

    Example:
        >>> model = Model(kappa=1.5, potential="linear")
        >>> instance = Instance.sample(model, n=101, alpha=8, rng=0)
        >>> chain = metropolis(instance, model, schedule=np.linspace(1, 0, 500), rng=0)
        >>> chain.overlap, chain.errors, chain.success
        (1.0, 0, True)
    """
    students, (model, count, coupling) = model, unpacked(model)
    temperatures = _temperatures(model, sweeps, schedule)
    check_arguments("metropolis", instance, students, sweeps=len(temperatures))
    generator = stream(rng, "metropolis")
    weights = _first_weights(instance, count, start, generator)
    first_weights = weights.astype(np.float32)

    real = None if instance._binary else real_patterns.lay_out(instance, model)
    packed, sums = (None, weights @ real.columns) if real else flips.pack(instance, model, weights)
    work = weights.size * (instance.m + 1000) * (8 if real else 1)
    batch, parts = max(_WORK_PER_CALL // work, 1), []
    for first in range(0, len(temperatures), batch):
        T = temperatures[first : first + batch].astype(float)
        record = np.zeros(len(T), dtype=flips.SWEEP)
        visited = np.empty((len(T), *weights.shape), dtype=np.float32)
        flips.run_sweeps(packed, real, sums, weights, coupling, T, generator, record, visited)
        steps = {"sweep": np.arange(len(T)) + first + 1, "temperature": T}
        parts.append(steps | _means(instance, model, record, visited, first_weights))
    history = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    decisive, tau = history.get("vote_overlap", history.get("overlap")), _longest_time(history)
    success, found_at = observables.first_success(decisive, first=1)
    return Chain(
        overlap=history["overlap"][-1].item() if "overlap" in history else None,
        energy=history["energy"][-1].item(),
        errors=history["errors"][-1].item(),
        weights=weights if count > 1 else weights[0],
        history=pd.DataFrame(history, copy=False),
        success=success,
        found_at=found_at,
        autocorrelation_time=tau,
        settled=None if tau is None else len(temperatures) / 2 >= _LEAST_SAMPLES * tau,
    )


def _means(
    instance: Instance, model: Model, record: NDArray[np.void], visited: Weights, start: Weights
) -> Columns:
    """The columns of the history, as means over the copies. ``visited`` is [sweep, copy, site]."""
    count, n = start.shape
    teacher = None if instance.teacher is None else instance.teacher.astype(np.float32)
    means = {}
    if teacher is not None:
        each = observables.reported_overlap(model, np.einsum("sci,i->sc", visited, teacher))
        means["overlap"] = each.sum(axis=1) / count / n
    means["energy"] = record["energy"] / count / n
    means["errors"] = record["errors"] / count if count > 1 else record["errors"]
    means["acceptance"] = record["flips"] / count / n
    each = np.einsum("sci,ci->sc", visited, start).astype(float)
    means["start_overlap"] = each.sum(axis=1) / count / n
    if count > 1:
        S = visited.sum(axis=1)
        means["q1"] = (np.square(S).mean(axis=1, dtype=float) - count) / (count * (count - 1))
        if teacher is not None:
            means["vote_overlap"] = observables.reported_overlap(model, np.sign(S) @ teacher) / n
    return means


def _longest_time(history: Columns) -> float | None:
    """The autocorrelation time of the second half. With no teacher, the start takes its place."""
    late = {name: column[len(column) // 2 :] for name, column in history.items()}
    if np.ptp(late["temperature"]) > 0:
        return None
    if np.ptp(late["energy"]) == 0 and late["errors"].any():
        return math.inf
    moving = filter(np.ptp, (late.get("overlap", late["start_overlap"]), late["energy"]))
    return max(map(observables.autocorrelation_time, moving), default=1.0)


def _temperatures(model: Model, sweeps: int | None, schedule: ArrayLike | None) -> Floats:
    """The temperature of each sweep, as a view that takes no memory yet."""
    if (sweeps is None) == (schedule is None):
        raise ValueError("give either sweeps, or a schedule with one temperature for each sweep")
    if schedule is None:
        return np.broadcast_to(model.temperature, whole("sweeps", sweeps, 1, MOST_SWEEPS))
    temperatures = numbers("schedule", schedule, ("sweeps",))
    whole("the length of schedule", len(temperatures), 1, MOST_SWEEPS)
    for extreme in (temperatures.min(), temperatures.max()):
        checked("each temperature in schedule", float(extreme), 0, 100)
    return temperatures


def _first_weights(
    instance: Instance, count: int, start: str | ArrayLike, generator: np.random.Generator
) -> Integers:
    if not isinstance(start, str):
        each = count > 1 and np.asarray(start, dtype=object).ndim == 2
        rows = signs("start", start, (count, instance.n) if each else (instance.n,))
        return np.tile(rows, (1 if each else count, 1))
    if start not in METROPOLIS_STARTS:
        raise ValueError(f"start must be 'random', 'teacher' or an array of ±1, got {start!r}")
    if start == "random":
        return 2 * generator.integers(0, 2, size=(count, instance.n)) - 1
    if instance.teacher is None:
        raise ValueError("start is 'teacher', but this instance has no teacher")
    return np.tile(instance.teacher, (count, 1))
