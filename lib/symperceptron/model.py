"""What is learnt, and what an error costs. See :doc:`/chapters/model`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from numbers import Real
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symperceptron.inputs import checked
from symperceptron.numerics import Floats, Intervals, gaussian

__all__ = ["Model", "Potential"]

MOST_KNOTS = 32
MOST_INTERVALS = 8
STEEPEST = 1e9
MARGINS = (0.02, 5)
TEMPERATURES = (1e-4, 100)  # or 0
RULES = ("symmetric", "sign")


def _checked_list(name: str, values: object, low: float, high: float) -> tuple[float, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a list of numbers, got {values!r}")
    return tuple(checked(f"each of {name}", value, low, high, or_zero=True) for value in values)


def _checked_rule(rule: object) -> str | Intervals:
    """A rule's name, or its intervals from left to right."""
    if isinstance(rule, str) and rule in RULES:
        return rule
    pairs = np.array(list(rule) if isinstance(rule, Iterable) else [], dtype=object)
    if not (pairs.shape[1:] == (2,) and len(pairs) <= MOST_INTERVALS):
        raise ValueError(
            f"rule must be {', '.join(map(repr, RULES))} or a list of 1 to {MOST_INTERVALS} "
            f"intervals such as [(-1, 2)], got {rule!r}"
        )

    def end(value: object) -> float:
        if isinstance(value, Real) and abs(value) == math.inf:
            return float(value)
        return checked("each finite end in rule", value, -MARGINS[1], MARGINS[1])

    intervals = tuple(sorted((end(low), end(high)) for low, high in pairs))
    narrowest = 2 * MARGINS[0]
    faults = {
        "has an empty interval": any(low >= high for low, high in intervals),
        "has intervals that overlap or touch": any(a[1] >= b[0] for a, b in pairwise(intervals)),
        "covers every field, so that all labels are +1": not finite_ends(intervals),
        f"has ends closer than {narrowest}": any(
            round(b - a, 12) < narrowest for a, b in pairwise(finite_ends(intervals))
        ),
    }
    for fault, found in faults.items():
        if found:
            raise ValueError(f"rule {fault}, got {list(intervals)}")
    return intervals


def finite_ends(intervals: Intervals) -> tuple[float, ...]:
    """The fields at which the label changes, from left to right."""
    return tuple(end for interval in intervals for end in interval if math.isfinite(end))


def is_even(intervals: Intervals) -> bool:
    """Whether the fields Δ and −Δ have the same label."""
    return intervals == tuple((-high, -low) for low, high in reversed(intervals))


@dataclass(frozen=True, kw_only=True)
class Potential:
    """The cost of an error, against the field's distance to the right side of the margin.

    The cost is linear between the knots, and goes on at ``slope`` past the last one. It must be
    positive at every positive distance, and never fall. See :doc:`/chapters/your_potential`.

    Args:
        distances: The knots, at most 32: first 0, then rising, up to 1e6.
        costs: The cost at each knot, up to 1e6. A positive first cost is a jump at the margin.
        slope: The slope past the last knot. No piece may be steeper than 1e9.

    Example:
        >>> capped = Potential(distances=[0, 0.5], costs=[0, 0.5])
        >>> capped([0.25, 3.0]).tolist()
        [0.25, 0.5]
    """

    distances: Sequence[float]
    costs: Sequence[float]
    slope: float = 0.0

    def __post_init__(self) -> None:
        distances = _checked_list("distances", self.distances, 1e-12, 1e6)
        costs = _checked_list("costs", self.costs, 1e-12, 1e6)
        object.__setattr__(self, "distances", distances)
        object.__setattr__(self, "costs", costs)
        slope = checked("slope", self.slope, 1e-12, STEEPEST, or_zero=True)
        object.__setattr__(self, "slope", slope)
        if len(distances) != len(costs) or not 1 <= len(costs) <= MOST_KNOTS:
            raise ValueError(
                f"distances and costs must have one length, from 1 to {MOST_KNOTS}, "
                f"got {len(distances)} and {len(costs)}"
            )
        if distances[0] != 0 or any(near >= far for near, far in pairwise(distances)):
            raise ValueError(f"distances must start at 0 and rise, got {list(distances)}")
        if any(near > far for near, far in pairwise(costs)):
            raise ValueError(f"costs must not fall as the error grows, got {list(costs)}")
        if max(self.slopes) > STEEPEST:
            raise ValueError(
                f"costs must rise at a slope of at most {STEEPEST:g}, got {max(self.slopes):g}"
            )
        if costs[0] == 0 and self.slopes[0] == 0:
            raise ValueError(
                f"costs must be positive at every positive distance, got {list(costs)} with slope "
                f"{slope:g}: errors that cost nothing would move the student's margin"
            )

    @property
    def slopes(self) -> tuple[float, ...]:
        """The slope of the piece that starts at each knot."""
        knots = pairwise(zip(self.distances, self.costs, strict=True))
        return (*((c1 - c0) / (d1 - d0) for (d0, c0), (d1, c1) in knots), self.slope)

    def __call__(self, distance: ArrayLike) -> Floats:
        """The cost of an error at ``distance`` ≥ 0 from the right side."""
        distance = np.asarray(distance, dtype=float)
        beyond = np.maximum(distance - self.distances[-1], 0)
        return np.asarray(np.interp(distance, self.distances, self.costs) + self.slope * beyond)


NAMED_POTENTIALS = {
    "constant": Potential(distances=[0], costs=[1]),
    "linear": Potential(distances=[0], costs=[0], slope=1),
}


@dataclass(frozen=True)
class Model:
    """A teacher with margin κ, and a student at temperature T. See :doc:`/chapters/model`.

    The label is σ = +1 if the teacher's field has ``|Δ| ≤ κ``, and −1 otherwise. The student's
    measure is exp(−H/T), where H sums the potential over its errors. The last three arguments give
    the other models of :doc:`/chapters/symmetry`.

    Args:
        kappa: The teacher's margin, from 0.02 to 5.
        temperature: 0, where every error is forbidden, or from 1e-4 to 100.
        potential: ``"constant"``, ``"linear"``, or a :class:`Potential`.
        rule: The intervals of Δ that get the label +1, ends included, such as ``[(-1, 2)]``. There
            may be up to 8. Each end is infinite or from −5 to 5, and at least 0.04 from the next.
            ``"symmetric"`` stands for ``[(-kappa, kappa)]``, and ``"sign"``, the ordinary
            perceptron, for ``[(0, math.inf)]``. Only ``"symmetric"`` takes a margin.
        noise: The probability η that a label is flipped, from 0 to 0.4. It needs T > 0.
        student_kappa: The student's margin, if it is not the teacher's. It needs T > 0.

    Example:
        >>> model = Model(kappa=1.5, temperature=0.2, potential="linear")
        >>> model.cost([1, 1, -1], [0.5, 2.0, 0.5]).tolist()
        [0.0, 0.5, 1.0]
    """

    kappa: float | None = None
    _: KW_ONLY
    temperature: float = 0.0
    potential: str | Potential = "constant"
    rule: str | Sequence[Sequence[float]] = "symmetric"
    noise: float = 0.0
    student_kappa: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "rule", _checked_rule(self.rule))
        named = isinstance(self.potential, str) and self.potential in NAMED_POTENTIALS
        if not (named or isinstance(self.potential, Potential)):
            names = ", ".join(map(repr, NAMED_POTENTIALS))
            raise ValueError(f"potential must be {names} or a Potential, got {self.potential!r}")
        if self.rule == "symmetric" and self.kappa is None:
            raise ValueError("the symmetric rule needs kappa, a number from 0.02 to 5")
        for name in ("kappa",) if self.student_kappa is None else ("kappa", "student_kappa"):
            if self.rule == "symmetric":
                self._check(name, *MARGINS)
            elif (margin := getattr(self, name)) is not None:
                raise ValueError(
                    f"the rule {self.rule!r} has no margin, so it takes no {name}, got {margin}"
                )
        self._check("temperature", *TEMPERATURES, or_zero=True)
        self._check("noise", 0, 0.4)
        if self.temperature == 0 and (self.noise or self.mismatched):
            cause = (
                f"noise = {self.noise}" if self.noise else f"student_kappa = {self.student_kappa}"
            )
            raise ValueError(
                f"temperature must be positive with {cause}, got 0: the teacher's own weights then "
                "make errors, which temperature 0 forbids"
            )

    def _check(self, name: str, low: float, high: float, *, or_zero: bool = False) -> None:
        value = checked(name, getattr(self, name), low, high, or_zero=or_zero)
        object.__setattr__(self, name, value)

    @property
    def teacher_intervals(self) -> Intervals:
        """The intervals of fields that the teacher labels +1, ends included, from left to right."""
        if not isinstance(self.rule, str):
            return cast(Intervals, self.rule)
        return ((0.0, math.inf) if self.kappa is None else (-self.kappa, self.kappa),)

    @property
    def student_intervals(self) -> Intervals:
        """The same for the student. A margin within rounding of the teacher's is the teacher's."""
        margin = self.student_kappa
        if margin is None or math.isclose(margin, self.kappa or 0, rel_tol=1e-14):
            return self.teacher_intervals
        return ((-margin, margin),)

    @property
    def even(self) -> bool:
        """Whether the weights w and −w give the same labels."""
        return is_even(self.teacher_intervals)

    @property
    def mismatched(self) -> bool:
        """Whether the student's rule differs from the teacher's."""
        return self.student_intervals != self.teacher_intervals

    @property
    def cost_function(self) -> Potential:
        """The potential as data, also where it was given by name."""
        if isinstance(self.potential, str):
            return NAMED_POTENTIALS[self.potential]
        return self.potential

    @property
    def nishimori_temperature(self) -> float | None:
        """The T at which the student is Bayes-optimal, or ``None`` if there is none.

        It is 0 without noise, and 1/ln((1 − η)/η) with noise and the constant potential.
        """
        cost = self.cost_function
        if self.mismatched or (self.noise and any(cost.slopes)):
            return None
        return cost.costs[0] / math.log(1 / self.noise - 1) if self.noise else 0.0

    @property
    def bayes_optimal(self) -> bool:
        """Whether the student's measure is the posterior over teachers, so that q = R."""
        nishimori = self.nishimori_temperature
        return nishimori is not None and math.isclose(self.temperature, nishimori, rel_tol=1e-9)

    def label(self, fields: ArrayLike) -> NDArray[np.int64]:
        """The label ±1 that the teacher's rule gives to each field Δ, before any noise."""
        return _label(self.teacher_intervals, fields)

    def errors(self, labels: ArrayLike, fields: ArrayLike) -> NDArray[np.bool_]:
        """Whether each of the student's fields is on the wrong side for its label."""
        return np.asarray(_label(self.student_intervals, fields) != np.asarray(labels))

    def cost(self, labels: ArrayLike, fields: ArrayLike) -> Floats:
        """The potential V_σ(Δ) of each example: zero unless it is an error.

        An error's distance is to the nearest field that has the right label.
        """
        fields, ends = np.asarray(fields, dtype=float), finite_ends(self.student_intervals)
        distance = np.min([np.abs(fields - end) for end in ends], axis=0)
        return np.where(self.errors(labels, fields), self.cost_function(distance), 0.0)

    def generalization_error(self, R: ArrayLike) -> Floats:
        """The probability that a student with overlap R mislabels a new pattern, at large N.

        The right label is that of the teacher's rule, without noise.
        """
        R = _overlap(R, -1)
        return gaussian.disagreement(self.teacher_intervals, self.student_intervals, R)

    def bayes_error(self, R: ArrayLike) -> Floats:
        """The same for the majority vote of Bayes-optimal students, whose overlaps are q = R ≥ 0.

        No method errs less. The students' common field has correlation √R with the teacher's, and
        they vote +1 where that is the likelier label. See :doc:`/chapters/bayes_optimal`.
        """

        def error(correlation: float) -> Floats:
            vote = gaussian.likelier_inside(self.teacher_intervals, correlation)
            return gaussian.disagreement(self.teacher_intervals, vote, correlation)

        return np.asarray(np.vectorize(error, otypes=[float])(np.sqrt(_overlap(R, 0))))


def _label(intervals: Intervals, fields: ArrayLike) -> NDArray[np.int64]:
    fields = np.asarray(fields, dtype=float)
    inside = [(low <= fields) & (fields <= high) for low, high in intervals]
    return np.where(np.any(inside, axis=0), 1, -1)


def _overlap(R: ArrayLike, least: float) -> Floats:
    R = np.asarray(R, dtype=float)
    if (outside := R[~((least <= R) & (R <= 1))]).size:
        raise ValueError(f"R must be a number from {least} to 1, got {outside[0]}")
    return R
