"""A weight exp(−A(y)), with A linear in pieces, smoothed by a Gaussian in closed form.

On each piece the weight times the Gaussian is again a Gaussian, with a shifted centre. Its mass on
the piece is the whole mass if that centre lies inside, plus or minus one tail for each finite end.
Tails always run away from the centre, so that each is a density times a Mills ratio, and no two
large numbers are subtracted.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx

from symperceptron.numerics import Floats
from symperceptron.numerics.gaussian import ROOT_TWO_PI

_BLOCK = 4000  # points at a time: the temporaries then stay in the processor's cache


class Piece(NamedTuple):
    """A stretch of the line on which A goes from ``at_start`` to ``at_end``, at the rate ``slope``.

    It may run either way, and ``end`` may be infinite. The value at the end is given, since it
    would lose digits if it were found from a short piece far from zero.
    """

    start: float
    end: float
    at_start: float
    at_end: float
    slope: float


class _End(NamedTuple):
    y: float
    tilt: float  # dA/dy
    side: float  # +1 at the lower end of a piece, −1 at the upper
    action: float


class _Tails(NamedTuple):
    """An entry for each tail. The first three are columns, which broadcast against the points."""

    y: Floats
    tilt: Floats
    unit: Floats  # the rest are in units of exp(−unit)
    share: Floats
    jump: Floats
    cost: Floats


def _net(ends: Sequence[_End], unit: float) -> float:
    """The sum of the signed weights at some ends, in units of exp(−unit), without cancellation."""
    return sum(e.side for e in ends) + sum(e.side * math.expm1(unit - e.action) for e in ends)


def _tails(ends: Sequence[_End]) -> list[tuple[float, ...]]:
    """One row for all the ends that have the same tail, and with it the weight's jump there."""
    rows: list[tuple[float, ...]] = []
    seen = set()
    for y, tilt in dict.fromkeys(end[:2] for end in sorted(ends, key=lambda end: end.action)):
        alike = [end for end in ends if end[:2] == (y, tilt)]
        unit = min(end.action for end in alike)
        cost = sum(end.side * end.action * math.exp(unit - end.action) for end in alike)
        # Where the weight is continuous, the two ends at a knot cancel in every derivative. Taking
        # that out here keeps their rounding errors, of order 1/variance, out of the sums.
        jump = 0.0 if y in seen else _net([end for end in ends if end.y == y], unit)
        seen.add(y)
        if (share := _net(alike, unit)) or jump:
            rows.append((y, tilt, unit, share, jump, cost))
    return rows


def _mills_defect(x: Floats, mills: Floats) -> Floats:
    """1 − x M(x) for the Mills ratio M, by its series where the difference would cancel."""
    defect, far = 1 - x * mills, x > 100
    if far.any():
        inverse = x[far] ** -2
        defect[far] = inverse * (1 - 3 * inverse * (1 - 5 * inverse * (1 - 7 * inverse)))
    return defect


class PiecewiseWeight:
    """The weight exp(−A) on ``pieces``, and zero off them."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        ends: list[_End] = []
        rows = []
        for start, end, at_start, at_end, slope in pieces:
            side = math.copysign(1, end - start)
            ends.append(_End(start, side * slope, side, at_start))
            if math.isfinite(end):
                ends.append(_End(end, side * slope, -side, at_end))
            rows.append((min(start, end), max(start, end), start, at_start, side * slope))
        tails = np.array(sorted(_tails(ends), key=lambda row: row[1] == 0)).T
        self._tails = _Tails(*tails[:3, :, None], *tails[3:] / ROOT_TWO_PI)
        self._sloped = np.array([row for row in rows if row[-1]]).reshape(-1, 5).T[..., None]
        # Between two knots A is one line: a point, the value there, and the slope.
        self._knots = np.array(sorted({end.y for end in ends}))
        left_ends = np.append(-np.inf, self._knots)
        self._lines = np.tile([[0], [np.inf], [0]], left_ends.size)
        for low, high, *line in rows:
            self._lines[:, (low <= left_ends) & (left_ends < high)] = np.reshape(line, (3, 1))
        self._level = np.where(self._lines[2], np.inf, self._lines[1])

    def action(self, y: Floats) -> Floats:
        """A itself, which is infinite where the weight is zero."""
        stretch = self._knots.searchsorted(y, side="right")
        start, at_start, tilt = self._lines.take(stretch, axis=1)
        return np.asarray(at_start + tilt * (y - start))

    def smoothed(self, mean: Floats, variance: Floats) -> Floats:
        """Four rows: ln E exp(−A), its first two derivatives in the mean, and the weighted ⟨A⟩.

        There is a variance for each mean, or a scalar for all.
        """
        rows = np.empty((4, mean.size))
        for first in range(0, mean.size, _BLOCK):
            block = slice(first, first + _BLOCK)
            v = variance[block] if variance.ndim else variance
            rows[:, block] = self._smoothed(mean[block], v)
        return rows

    def _smoothed(self, y: Floats, v: Floats) -> tuple[Floats, ...]:
        width, tails = np.sqrt(v), self._tails
        x = (y - tails.y) / width
        log_density = -0.5 * x * x - tails.unit
        # Flat pieces do not move the centre, so one look-up finds the piece that holds it.
        level = self._level[self._knots.searchsorted(y, side="right")]
        scale, past = np.maximum(log_density.max(axis=0), -level), x
        if has_slopes := self._sloped.size > 0:
            low, high, start, at_start, tilt = self._sloped
            # Signs come from the very comparison that places the centre, so the two always agree.
            centre, past = y - tilt * v, (y - tails.tilt * v - tails.y) / width
            inside = (low <= centre) & (centre < high)
            action = at_start + tilt * (centre - start)
            log_whole = np.where(inside, -action - 0.5 * tilt**2 * v, -np.inf)
            scale = np.maximum(scale, log_whole.max(axis=0))

        # −600 is far below rounding, but above the subnormal numbers, on which exp is slow.
        density = np.exp(np.maximum(log_density - scale, -600))
        depth = np.abs(past)
        mills = erfcx(depth * math.sqrt(0.5)) * (ROOT_TWO_PI / 2)
        tail = np.copysign(mills * density, past + 0.0)
        level = np.minimum(level, 600 - scale)
        flat = np.exp(-level - scale)
        rest = -tails.share @ tail
        slope = tails.jump @ density / width
        bend = -tails.jump @ (x * density) / v
        cost = level * flat - tails.cost @ tail
        if has_slopes:
            whole = np.exp(np.maximum(log_whole - scale, -600)) * inside
            tilted = slice(np.count_nonzero(tails.tilt))
            push = (tails.share * tails.tilt[:, 0])[tilted]
            defect = push @ (density[tilted] * _mills_defect(depth[tilted], mills[tilted]))
            rest += whole.sum(axis=0)
            slope += push @ tail[tilted] - tilt[:, 0] @ whole
            bend += tilt[:, 0] ** 2 @ whole - (defect + push @ (x[tilted] * tail[tilted])) / width
            cost += (action * whole).sum(axis=0) + width * defect

        z = flat + rest
        slope /= z
        # Close to 1, the logarithm is tiny and must keep its own digits.
        log_z = scale + np.log1p(rest, out=np.log(z), where=flat == 1)
        return log_z, slope, bend / z - slope * slope, cost / z
