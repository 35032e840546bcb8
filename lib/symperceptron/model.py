"""What is learnt, and what an error costs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Model", "Potential"]

Floats = NDArray[np.float64]

LARGEST_ALPHA = 1e12
MOST_KNOTS = 32
STEEPEST = 1e9


def checked(name: str, value: object, low: float, high: float, *, or_zero: bool = False) -> float:
    """Return ``value`` as a float, or raise ``ValueError`` with its name and its range."""
    allowed = f"{'0 or ' if or_zero else ''}a number from {low:g} to {high:g}"
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"{name} must be {allowed}, got {value!r}")
    if (value < low or not value <= high) and not (or_zero and value == 0):
        raise ValueError(f"{name} must be {allowed}, got {value}")
    return float(value) + 0.0  # turns -0.0 into 0.0


def checked_alpha(alpha: object) -> float:
    """α as a float, if it is in the supported range."""
    return checked("alpha", alpha, 0, LARGEST_ALPHA)


def _checked_list(name: str, values: object, low: float, high: float) -> tuple[float, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a list of numbers, got {values!r}")
    return tuple(checked(f"each of {name}", value, low, high, or_zero=True) for value in values)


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
    measure is exp(−H/T), where H sums the potential over its errors.

    Args:
        kappa: The teacher's margin, from 0.02 to 5.
        temperature: 0, where every error is forbidden, or from 0.01 to 100.
        potential: ``"constant"``, ``"linear"``, or a :class:`Potential`.

    Example:
        >>> model = Model(kappa=1.5, temperature=0.2, potential="linear")
        >>> model.cost([1, 1, -1], [0.5, 2.0, 0.5]).tolist()
        [0.0, 0.5, 1.0]
    """

    kappa: float
    _: KW_ONLY
    temperature: float = 0.0
    potential: str | Potential = "constant"

    def __post_init__(self) -> None:
        object.__setattr__(self, "kappa", checked("kappa", self.kappa, 0.02, 5))
        temperature = checked("temperature", self.temperature, 0.01, 100, or_zero=True)
        object.__setattr__(self, "temperature", temperature)
        named = isinstance(self.potential, str) and self.potential in NAMED_POTENTIALS
        if not (named or isinstance(self.potential, Potential)):
            names = ", ".join(map(repr, NAMED_POTENTIALS))
            raise ValueError(f"potential must be {names} or a Potential, got {self.potential!r}")

    @property
    def cost_function(self) -> Potential:
        """The potential as data, also where it was given by name."""
        if isinstance(self.potential, str):
            return NAMED_POTENTIALS[self.potential]
        return self.potential

    @property
    def bayes_optimal(self) -> bool:
        """Whether the student's measure is the posterior over teachers, so that q = R."""
        return self.temperature == 0

    def label(self, fields: ArrayLike) -> NDArray[np.int64]:
        """The label ±1 of each field Δ. A field exactly at ±κ is inside."""
        return np.where(np.abs(np.asarray(fields, dtype=float)) <= self.kappa, 1, -1)

    def errors(self, labels: ArrayLike, fields: ArrayLike) -> NDArray[np.bool_]:
        """Whether each field is on the wrong side for its label."""
        return np.asarray(self.label(fields) != np.asarray(labels))

    def cost(self, labels: ArrayLike, fields: ArrayLike) -> Floats:
        """The potential V_σ(Δ) of each example: zero unless it is an error."""
        distance = np.abs(np.abs(np.asarray(fields, dtype=float)) - self.kappa)
        return np.where(self.errors(labels, fields), self.cost_function(distance), 0.0)

    def generalization_error(self, R: ArrayLike) -> Floats:
        """The probability that a student with overlap R mislabels a new pattern, at large N."""
        from scipy.special import owens_t  # SciPy is slow to load, and only this needs it

        R = np.abs(np.asarray(R, dtype=float))
        if not np.all(R <= 1):
            raise ValueError(f"R must be a number from -1 to 1, got {np.max(R)} in size")
        b = np.sqrt((1 - R) / (1 + R))
        with np.errstate(divide="ignore"):
            wedges = owens_t(self.kappa, b) + owens_t(self.kappa, 1 / b)
        error = 8 * wedges - 2 * math.erfc(self.kappa / math.sqrt(2))
        return np.where(R == 1, 0.0, error)
