"""Gaussian averages for a batch of integrands at once.

Gauss-Hermite rules miss a narrow step. Here averages with steps are taken on Gauss-Legendre panels
that are graded around each. ``fineness`` multiplies the number of nodes.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symperceptron.numerics import Floats, gaussian

REACH = 9.0  # the Gaussian mass beyond is 1e-19
_BACKGROUND = np.array([0, 0.4, 1.2, 2.6, 4.4, 6.5, REACH])
_AROUND_A_STEP = np.array([-8, -4.8, -2.4, 0, 2.4, 4.8, 8])
_AROUND_A_PLAIN_STEP = np.array([-8, -3.8, 0, 0, 0, 3.8, 8])
_ORDER = 12
legendre = cache(np.polynomial.legendre.leggauss)


class Rule(NamedTuple):
    """Nodes of many averages in one flat array. ``row`` says which average each belongs to."""

    row: NDArray[np.intp]
    node: Floats
    weight: Floats

    def mean(self, values: Floats) -> Floats:
        """Each row's average of ``values``, which are given at the nodes."""
        return np.asarray(np.bincount(self.row, self.weight * values), dtype=float)


class Step(NamedTuple):
    """Where an integrand changes fast. A ``plain`` step is close to a Gaussian's own."""

    position: Floats  # from the origin
    width: Floats
    plain: NDArray[np.bool_] | bool = False


def _cut(
    low: Floats, span: Floats, counts: NDArray[np.intp]
) -> tuple[NDArray[np.intp], Floats, Floats]:
    """Cut interval i into ``counts[i]`` equal parts: each part's interval, left end and size."""
    interval = np.arange(counts.size).repeat(counts)
    place = np.arange(interval.size) - (counts.cumsum() - counts)[interval]
    size = span[interval] / counts[interval]
    return interval, low[interval] + place * size, size


def graded_rule(
    origin: Floats,
    steps: Sequence[Step],
    *,
    widest: Floats | None = None,
    spacing: Floats | None = None,
    confined: bool = False,
    fineness: float = 1,
) -> Rule:
    """The Gaussian average of an even function of z, with nodes measured from ``origin``.

    Args:
        origin: One value of z for each row. Nodes very close to it keep their digits.
        steps: Those of the integrand.
        widest: The largest width of a panel, if the integrand has steps at unknown places.
        spacing: Equal steps this long are as good, and are taken if they are fewer. They converge
            exponentially, since the integrand is even at one end and negligible at the other.
        confined: Whether the integrand falls like a Gaussian away from the steps.
        fineness: A panel has 12 times this many nodes.
    """
    background = _BACKGROUND - origin[:, None]
    first, last = background[:, :1], background[:, -1:]
    edges, hull = [], []
    for number, (position, width, plain) in enumerate(steps):
        needed = width < 0.8
        for other_position, other_width, _ in steps[:number]:
            alike = np.abs(position - other_position) + 4 * np.abs(width - other_width) < width
            needed &= ~(alike & (other_width < 0.8))
        multiples = np.where(np.asarray(plain)[..., None], _AROUND_A_PLAIN_STEP, _AROUND_A_STEP)
        around = position[:, None] + width[:, None] * multiples
        # The Gaussian of z shifts that of a step towards z = 0.
        around[:, 0] -= np.maximum(position + origin, 0) * width**2
        hull.append(around)
        edges.append(np.where(needed[:, None], around, -np.inf))
    if confined:
        ends = np.concatenate(hull, axis=1).clip(first, last)
        first, last = ends.min(axis=1, keepdims=True), ends.max(axis=1, keepdims=True)
    grid = np.sort(np.concatenate([background, *edges], axis=1).clip(first, last))
    spans = grid[:, 1:] - grid[:, :-1]
    counts = (spans > 0) if widest is None else np.ceil(spans / widest[:, None])
    nodes, weights = legendre(round(_ORDER * fineness))
    low, span = first[:, 0], (last - first)[:, 0]
    cells = np.full_like(span, np.inf) if spacing is None else np.ceil(fineness * span / spacing)
    even = cells < nodes.size * counts.sum(axis=1)

    parts = (counts * ~even[:, None]).ravel().astype(np.intp)
    interval, left, size = _cut(grid[:, :-1].ravel(), spans.ravel(), parts)
    even_row, even_left, even_size = _cut(low, span, np.where(even, cells, 0).astype(np.intp))
    row = np.append(even_row, np.repeat(interval // spans.shape[1], nodes.size))
    node = np.append(even_left + even_size / 2, left[:, None] + size[:, None] * (nodes + 1) / 2)
    weight = np.append(2 * even_size, size[:, None] * weights)
    return Rule(row, node, weight * gaussian.density(node + origin[row]))


def midpoint_rule(mean: Floats, variance: Floats, *, fineness: float = 1) -> Rule:
    """The average of a function such as tanh x, over x ~ N(mean, variance). Nodes are x − mean.

    Equal steps converge exponentially here. They reach down to the rare x, near 0, that make up
    all of the average of a function that falls like exp(−2x) or exp(−4x).
    """
    deviation = np.sqrt(variance)
    low = -np.minimum(mean, 4 * variance) - 8 * deviation
    span = 8 * deviation - low
    counts = np.ceil(fineness * span / np.minimum(0.25, 0.6 * deviation)).astype(np.intp)
    row, left, size = _cut(low, span, counts)
    node, deviation = left + size / 2, deviation[row]
    return Rule(row, node, size / deviation * gaussian.density(node / deviation))
