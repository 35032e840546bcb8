"""Gaussian averages for a batch of integrands at once.

Gauss-Hermite rules miss a narrow step. Here averages with steps are taken on Gauss-Legendre panels
that are graded around each. ``fineness`` multiplies the number of nodes.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symperceptron.numerics import Floats, Rows, gaussian

REACH = 9.0  # the Gaussian mass beyond is 1e-19
_BACKGROUND = np.array([-REACH, -6.5, -4.4, -2.6, -1.2, -0.4, 0, 0.4, 1.2, 2.6, 4.4, 6.5, REACH])
_AROUND_A_STEP = np.array([-8, -4.8, -2.4, 0, 2.4, 4.8, 8])
_ORDER = 12
_MOST_HALVINGS = 14
legendre = cache(np.polynomial.legendre.leggauss)


class Rule(NamedTuple):
    """Nodes of many averages in one flat array. ``row`` says which average each belongs to."""

    row: Rows
    node: Floats
    weight: Floats

    def mean(self, values: Floats) -> Floats:
        """Each row's average of ``values``, which are given at the nodes."""
        return np.asarray(np.bincount(self.row, self.weight * values, minlength=1), dtype=float)


class Step(NamedTuple):
    """Where an integrand changes fast."""

    position: Floats  # from the origin
    width: Floats


Probe = Callable[[Rule], Floats]  # some positive integrands at the nodes of a rule


def _cut(low: Floats, span: Floats, counts: Rows) -> tuple[Rows, Floats, Floats]:
    """Cut interval i into ``counts[i]`` equal parts: each part's interval, left end and size."""
    interval = np.arange(counts.size).repeat(counts)
    place = np.arange(interval.size) - (counts.cumsum() - counts)[interval]
    size = span[interval] / counts[interval]
    return interval, low[interval] + place * size, size


def _on_panels(row: Rows, left: Floats, size: Floats, order: int) -> Rule:
    nodes, weights = legendre(order)
    half = size[:, None] / 2
    node = left[:, None] + half * (nodes + 1)
    return Rule(row.repeat(order), node.ravel(), (half * weights).ravel())


def _halved(
    row: Rows, left: Floats, size: Floats, origin: Floats, probe: Probe
) -> tuple[Rows, Floats, Floats]:
    """Halve each panel until the last terms of the probe's Legendre series are small on it."""
    last_terms = np.polynomial.legendre.legvander(legendre(_ORDER)[0], _ORDER - 1)[:, -2:] * _ORDER
    done, total = [], None
    for _ in range(_MOST_HALVINGS):
        rule = _on_panels(row, left, size, _ORDER)
        terms = probe(rule) * rule.weight * gaussian.density(rule.node + origin[rule.row])
        terms = terms.reshape(len(terms), -1, _ORDER)
        mass, tail = terms.sum(axis=-1), np.abs(terms @ last_terms).sum(axis=-1)
        if total is None:
            total = np.array([np.bincount(row, part, origin.size) for part in mass])
        # The rule is exact to twice the order of the series, so that it errs by tail²/mass.
        rough = (tail**2 > 1e-10 * mass * total[:, row] + 1e-100).any(axis=0)
        done.append((row[~rough], left[~rough], size[~rough]))
        parent, left, size = _cut(left, size, 2 * rough)
        if not (row := row[parent]).size:
            break
    row, left, size = map(np.concatenate, zip(*done, (row, left, size), strict=True))
    return row, left, size


def graded_rule(
    origin: Floats,
    steps: Sequence[Step],
    *,
    between: tuple[ArrayLike, ArrayLike] = (-REACH, REACH),
    probe: Probe | None = None,
    spacing: Floats | None = None,
    confined: bool = False,
    fineness: float = 1,
) -> Rule:
    """The integral over a standard Gaussian z, with nodes measured from ``origin``.

    Args:
        origin: One value of z for each row. Nodes very close to it keep their digits.
        steps: Those of the integrand.
        between: The limits of z.
        probe: Like the integrand, if that has steps or corners at unknown places too.
        spacing: Equal steps this long are as good, and are taken if they are fewer. They converge
            exponentially if, at each limit, the integrand is even or negligible.
        confined: Whether the integrand falls like a Gaussian away from the steps.
        fineness: A panel has 12 times this many nodes.
    """
    background = _BACKGROUND - origin[:, None]
    first, last = (np.minimum(np.maximum(limit, -REACH), REACH) - origin for limit in between)
    first, last = first[:, None], last[:, None]
    edges, hull = [], []
    for number, (position, width) in enumerate(steps):
        needed = width < 0.8
        for other_position, other_width in steps[:number]:
            alike = np.abs(position - other_position) + 4 * np.abs(width - other_width) < width
            needed &= ~(alike & (other_width < 0.8))
        around = position[:, None] + width[:, None] * _AROUND_A_STEP
        # The Gaussian of z shifts that of a step towards z = 0.
        shift = (position + origin) * width**2
        around[:, 0] -= np.maximum(shift, 0)
        around[:, -1] -= np.minimum(shift, 0)
        hull.append(around)
        edges.append(np.where(needed[:, None], around, -np.inf))
    if confined:
        ends = np.concatenate(hull, axis=1).clip(first, last)
        first, last = ends.min(axis=1, keepdims=True), ends.max(axis=1, keepdims=True)
    grid = np.sort(np.concatenate([background, *edges], axis=1).clip(first, last))
    sizes, order = grid[:, 1:] - grid[:, :-1], round(_ORDER * fineness)
    low, span = first[:, 0], (last - first)[:, 0]
    counts = np.full_like(span, np.inf) if spacing is None else np.ceil(fineness * span / spacing)
    equal = counts < order * (sizes > 0).sum(axis=1)

    rules = []
    if equal.any():
        row, left, size = _cut(low, span, np.where(equal, counts, 0).astype(np.intp))
        rules.append(Rule(row, left + size / 2, size))
    if not equal.all():
        row, column = np.nonzero(sizes * ~equal[:, None])
        left, size = grid[row, column], sizes[row, column]
        if probe:
            row, left, size = _halved(row, left, size, origin, probe)
        rules.append(_on_panels(row, left, size, order))
    row, node, weight = map(np.concatenate, zip(*rules, strict=True))
    return Rule(row, node, weight * gaussian.density(node + origin[row]))


def midpoint_rule(mean: Floats, variance: Floats, *, fineness: float = 1) -> tuple[Rule, Floats]:
    """The average of a function such as tanh x over x ~ N(mean, variance), and x at its nodes.

    Equal steps converge exponentially here. They reach down to the rare x, near 0, that make up
    all of the average of a function that falls like exp(−2x) or exp(−4x). The nodes are
    x − mean.
    """
    deviation = np.sqrt(variance)
    ends = np.array([-np.minimum(mean, 4 * variance) - 8 * deviation, 8 * deviation])
    # Under a wide Gaussian only x ≈ 0 needs short steps: they are equal in u, for x = c sinh(u/c).
    wide, c = deviation > 6, 0.45 * (mean / deviation + 8)
    low, high = np.where(wide, c * np.arcsinh((mean + ends) / c), ends)
    counts = np.ceil(fineness * (high - low) / np.minimum(0.25, 0.6 * deviation)).astype(np.intp)
    row, left, size = _cut(low, high - low, counts)
    node, mean, deviation = left + size / 2, mean[row], deviation[row]
    x = mean + node
    if wide.any():
        at = wide[row]
        c = c[row[at]]
        x[at], size[at] = c * np.sinh(node[at] / c), size[at] * np.cosh(node[at] / c)
        node[at] = x[at] - mean[at]
    return Rule(row, node, size / deviation * gaussian.density(node / deviation)), x
