"""One training set: patterns, labels and, if it is known, the teacher."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from symperceptron.copies import Copies, unpacked
from symperceptron.inputs import checked_alpha, whole
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.simulation.inputs import Integers, Patterns, Seed, patterns_from, signs, stream
from symperceptron.simulation.lattice import action, log_ways
from symperceptron.simulation.limits import MOST_WEIGHTS, PATTERNS
from symperceptron.simulation.memory import bytes_needed, require_memory


def number_of_examples(n: int, alpha: float) -> int:
    """M, the whole number nearest to αN."""
    return round(checked_alpha(alpha) * whole("n", n, 1, MOST_WEIGHTS))


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Instance:
    """M labelled patterns of N entries. Draw one with :meth:`sample`, or pass your own.

    The arrays are read-only copies. Patterns of ±1 take a byte an entry, so widen them before you
    multiply them by each other. Labels and weights are 64-bit integers.

    Other patterns take eight bytes an entry, and are slower. :func:`exact` and :func:`metropolis`
    take any. The theory is that of independent entries with mean 0 and variance 1.

    Args:
        patterns (array): M × N real numbers. One of only 0 and 1 is refused.
        labels (array): M labels ±1. With the symmetric rule, +1 is inside the margin.
        teacher (array | None): N weights ±1. Without them, results have no overlap.

    Example:
        >>> Instance.sample(Model(kappa=1.0), n=101, alpha=2, rng=0)
        Instance(n=101, m=202, teacher=known)
        >>> Instance([[1, 1, -1, 1], [1, 1, 1, 1]], [1, -1]).fields([1, 1, 1, 1]).tolist()
        [1.0, 2.0]
    """

    patterns: Patterns
    labels: Integers
    teacher: Integers | None
    _drawn: bool  # by this class, so that its entries are known to be independent

    def __init__(
        self, patterns: ArrayLike, labels: ArrayLike, *, teacher: ArrayLike | None = None
    ) -> None:
        self._fill(patterns_from(patterns), labels, teacher, drawn=False)

    def _fill(
        self, patterns: Patterns, labels: ArrayLike, teacher: ArrayLike | None, *, drawn: bool
    ) -> "Instance":
        m, n = patterns.shape
        whole("the length of a pattern", n, 1, MOST_WEIGHTS)
        labels = signs("labels", labels, (m,))
        teacher = None if teacher is None else signs("teacher", teacher, (n,))
        for array in (patterns, labels) if teacher is None else (patterns, labels, teacher):
            array.flags.writeable = False
        vars(self).update(patterns=patterns, labels=labels, teacher=teacher, _drawn=drawn)
        return self

    @classmethod
    def sample(
        cls,
        model: Model | Copies,
        *,
        n: int,
        alpha: float,
        rng: Seed = None,
        patterns: str = "binary",
    ) -> "Instance":
        """Draw a teacher and M = αN (rounded) patterns, and label them by the model's rule.

        The entries of ``patterns`` are ``"binary"`` (±1) or ``"gaussian"``. Each label is then
        flipped with the probability ``model.noise``. With one seed and one N, a larger α keeps the
        teacher, the examples and their flips, and adds more. More noise keeps the flips too, and
        adds more.
        """
        if not (isinstance(patterns, str) and patterns in PATTERNS):
            raise ValueError(
                f"patterns must be 'binary' or 'gaussian', got {patterns!r:.40}: "
                "for your own, call Instance(patterns, labels)"
            )
        model, binary = unpacked(model)[0], patterns == "binary"
        m, n = _shape(n, alpha, binary=binary)
        generator = stream(rng, "instance")
        rows = _random_signs(generator, m + 1 if binary else 1, n)  # row 0 is the teacher
        teacher, entries = rows[0], rows[1:] if binary else generator.standard_normal((m, n))
        labels = model.label(sums(entries, teacher) / math.sqrt(n))
        # The flips have a stream of their own, which does not depend on the number of patterns.
        labels[generator.spawn(1)[0].random(m) < model.noise] *= -1
        return cls.__new__(cls)._fill(entries, labels, teacher, drawn=True)

    @classmethod
    def plant(
        cls, model: Model, *, n: int, alpha: float, rng: Seed = None
    ) -> tuple["Instance", Integers]:
        """Draw a student, and M = αN examples for which it is a sample at the model's temperature.

        Return the instance, which has no teacher, and the student. Labels are as often +1 as a
        teacher's, and each pattern of ±1 is drawn with the weight exp(−V/T) for that student. In
        the paramagnet, up to the Kauzmann transition, such an instance is typical to leading order
        in N. A rule that is not even is refused. See :doc:`/chapters/glass`.

        Example:
            >>> Instance.plant(Model(kappa=0.5, temperature=0.2), n=101, alpha=1, rng=0)[0]
            Instance(n=101, m=101, teacher=None)
        """
        if not (isinstance(model, Model) and model.even):
            raise ValueError(f"planting needs a Model with a symmetric rule, got {model!r}")
        m, n = _shape(n, alpha, binary=True)
        generator = stream(rng, "plant")
        labels, patterns = _planted_examples(model, n, m, generator)
        student = 2 * generator.integers(0, 2, size=n) - 1
        patterns *= student.astype(np.int8)
        return cls.__new__(cls)._fill(patterns, labels, None, drawn=True), student

    @property
    def n(self) -> int:
        """The number of weights."""
        return int(self.patterns.shape[1])

    @property
    def m(self) -> int:
        """The number of examples."""
        return len(self.patterns)

    @property
    def alpha(self) -> float:
        """M/N, which rounding may have moved from the α that was asked for."""
        return self.m / self.n

    @property
    def _binary(self) -> bool:
        return self.patterns.dtype == np.int8

    @cached_property
    def _unit(self) -> float:
        """A number of which all entries are whole multiples, or 0 if we know of none."""
        if self._binary or self._drawn:
            return float(self._binary)
        sizes = np.abs(self.patterns[:256])
        units = float(sizes[sizes > 0].min(initial=sizes.max(initial=1))), 1.0
        return next((u for u in units if not any((row % u).any() for row in self.patterns)), 0.0)

    def fields(self, weights: ArrayLike) -> Floats:
        """The field Δ = ξ·w/√N of each example, for weights ±1."""
        products = sums(self.patterns, signs("weights", weights, (self.n,)))
        if unit := self._unit:  # so that no rounding error moves a field across a threshold
            products = np.rint(products / unit) * unit
        return np.asarray(products / math.sqrt(self.n), dtype=float)

    def __repr__(self) -> str:
        teacher = "None" if self.teacher is None else "known"
        return f"Instance(n={self.n}, m={self.m}, teacher={teacher})"


def _shape(n: int, alpha: float, *, binary: bool) -> tuple[int, int]:
    """M and N of an instance that is to be drawn, if it fits in memory."""
    m, n = number_of_examples(n, alpha), int(n)
    size = bytes_needed("instance", n=n, m=m, binary=binary)
    require_memory(size, f"an instance with n = {n} and {m} examples")
    return m, n


def _planted_examples(
    model: Model, n: int, m: int, generator: np.random.Generator
) -> tuple[Integers, NDArray[np.int8]]:
    """The labels and the patterns, for a planted student whose weights are all +1."""
    possible, entropies = np.arange(-n, n + 1, 2), log_ways(n)  # of the sum of a pattern
    fields = possible / math.sqrt(n)
    inside = softmax(entropies)[model.label(fields) == 1].sum()
    labels = np.where(generator.random(m) < model.noise + (1 - 2 * model.noise) * inside, 1, -1)
    totals = np.zeros(m, dtype=np.int64)
    for label in np.unique(labels)[::-1]:
        own, chances = labels == label, softmax(entropies - action(model, label, fields))
        totals[own] = generator.choice(possible, own.sum(), p=chances)
    rows = _random_signs(generator, m, n)  # to mend free rows is faster than to shuffle
    surplus = rows.sum(axis=1) - totals
    while (wrong := np.flatnonzero(surplus)).size:
        sites, wanted = generator.integers(n, size=wrong.size), -np.sign(surplus[wrong])
        surplus[wrong] += wanted - rows[wrong, sites]
        rows[wrong, sites] = wanted
    return labels, rows


def _random_signs(generator: np.random.Generator, rows: int, columns: int) -> NDArray[np.int8]:
    """The top bits of random bytes, as ``integers(0, 2, dtype=np.int8)`` takes them, but faster.

    All is done in place, so that no second copy is ever needed.
    """
    words = generator.integers(2**32, size=math.ceil(rows * columns / 4), dtype=np.uint32)
    entries = words.astype("<u4", copy=False).view(np.int8)[: rows * columns]
    entries >>= 7
    entries *= -2
    entries -= 1
    return entries.reshape(rows, columns)


def sums(patterns: Patterns, weights: ArrayLike) -> NDArray[np.int32 | np.float64]:
    """ξ·w for each pattern. Unlike ``@``, einsum widens patterns of ±1 a few at a time."""
    kind = np.result_type(patterns, np.int32)
    return np.asarray(np.einsum("mn,n->m", patterns, np.asarray(weights, kind), dtype=kind))


def check_arguments(method: str, instance: object, model: object, **steps: int) -> None:
    """Refuse a simulation that would not fit beside its instance. ``steps`` sizes its history."""
    if not (isinstance(instance, Instance) and isinstance(model, Model | Copies)):
        raise ValueError(
            "the arguments must be an Instance and then a Model, "
            f"got {type(instance).__name__} and {type(model).__name__}"
        )
    n, m, count = instance.n, instance.m, unpacked(model)[1]
    size = bytes_needed(method, n=n, m=m, count=count, binary=instance._binary, **steps)
    held = instance.patterns.nbytes + instance.labels.nbytes
    length = "".join(f" for {number} {name}" for name, number in steps.items())
    require_memory(size - held, f"{method}{length} with n = {n} and {m} examples")
