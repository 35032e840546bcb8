"""A curve of solutions that leaves R = 0, with its folds.

Every saddle equation is linear in α. So a solution is named by a coordinate t, and α is read off.
That is ln R̂, or ln q̂ for the glass, or a length along the curve that starts out like ln R̂. The
height ln(α/onset) is interpolated in t. The interpolant only proposes: each result comes from the
true function.
"""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from symperceptron.inputs import LARGEST_ALPHA
from symperceptron.numerics import Floats, Interval, Rows
from symperceptron.numerics.roots import rising_roots
from symperceptron.numerics.tracing import TOLERANCE, Trace
from symperceptron.theory.results import Saddles

# From exp t, hints, and the fineness of the quadrature, to the solutions and their own hints.
# Hints are any rows that help a solver to start. They are interpolated like the solutions.
Solver = Callable[[Floats, Floats | None, float], tuple[Saddles, Iterable[Floats]]]
# From t and α past the traced range, and the last solution traced, to the solutions there.
Asymptote = Callable[[Floats, Floats, Saddles], Saddles]
Place = tuple[float, float]  # t and α

_FIELDS = len(Saddles._fields)
_DENSE = -np.cos(np.linspace(0, np.pi, 4000))
_SMALLEST_HEIGHT = 1e-6  # closer to the onset, rounding errors in α would show in R
_UNTRACED = 18  # how far in t a solution may be sought below the traced range


class Piece(NamedTuple):
    """A stretch of the curve on which α only rises or only falls."""

    t: Interval
    alpha: Interval
    rising: bool


class Curve:
    """The solutions given by ``solver``, traced between the values ``edges`` of exp t.

    It is traced on until √(1 − q) is below ``finest``. If it ends at a ``melted`` teacher, it goes
    on from there for ever, with α ∝ exp t. With an infinite onset it begins at its first node.
    """

    def __init__(
        self,
        solver: Solver,
        onset: float,
        edges: ArrayLike,
        *,
        finest: float = 1.0,
        melted: Asymptote | None = None,
        tolerance: float = TOLERANCE,
    ) -> None:
        self.onset, self._solver, self._melted = onset, solver, melted
        self._unit = onset if 0 < onset < math.inf else 1.0  # of α, in the height
        self.trace = Trace(self._rows, np.log(edges).tolist(), tolerance)
        while (excess := self.traced.one_minus_q[-1] / finest**2) > 1:
            end = self.trace.edges[-1]
            self.trace.extend([end, math.log(math.exp(end) + math.log(excess) / 2 + 2)])
        self.t, self._heights, self.top = self.trace.t, self.trace.values[0], self.trace.t[-1]

        alphas = self.traced.alpha.tolist()
        self.melts = bool(melted and self.traced.R[-1] > 0.999 and alphas[-1] < LARGEST_ALPHA)
        self._rising, turns = self.trace.turns(self._height(np.array(onset)).item())
        folds = self.saddles(np.array(turns)).alpha.tolist() if turns else []
        self.folds: list[Place] = list(zip(turns, folds, strict=True))
        first = (-math.inf, onset) if onset < math.inf else (self.t[0], alphas[0])
        last = (math.inf, math.inf) if self.melts else (self.top, alphas[-1])
        self.pieces = self.between(first, last)

    def between(self, first: Place, last: Place) -> list[Piece]:
        """The pieces from one place on the curve to another."""
        passed = sum(t <= first[0] for t, _ in self.folds)
        places = [first, *(fold for fold in self.folds[passed:] if fold[0] < last[0]), last]
        return [
            Piece((start, end), (low, high), self._rising != bool(number % 2))
            for number, ((start, low), (end, high)) in enumerate(pairwise(places), passed)
        ]

    def _height(self, alpha: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(alpha / self._unit)

    def _rows(self, t: Floats, estimate: Floats | None) -> Floats:
        found, hints = self._solver(np.exp(t), None if estimate is None else estimate[_FIELDS:], 1)
        return np.array([self._height(found.alpha), *found.rows()[1:], *hints])

    def _saddles_in(self, rows: Floats) -> Saddles:
        return Saddles(self._unit * np.exp(rows[0]), *rows[1:_FIELDS])

    @property
    def traced(self) -> Saddles:
        """The solutions at ``self.t``."""
        return self._saddles_in(self.trace.values)

    def interpolate(self, t: Floats) -> Saddles:
        """An estimate of the solutions at ``t``."""
        return self._continued(t, self._saddles_in(self.trace(np.minimum(t, self.top))))

    def hints(self, t: Floats) -> Floats:
        """What the solver needs to start at ``t``."""
        return self.trace(t)[_FIELDS:]

    def saddles(self, t: Floats, *, fineness: float = 1) -> Saddles:
        """The true solutions at ``t``."""
        within = np.minimum(t, self.top)
        return self._continued(t, self._solver(np.exp(within), self.hints(within), fineness)[0])

    def _continued(self, t: Floats, found: Saddles) -> Saddles:
        """The melted teacher in place of ``found``, wherever ``t`` is past the traced range."""
        if not (self._melted and (beyond := t > self.top).any()):
            return found
        melted = self._melted(t, found.alpha * np.exp(t - self.top), found)
        return Saddles(*np.where(beyond, melted.rows(), found.rows()))

    def estimate(self, piece: Piece, alpha: Floats) -> Floats:
        """The t at which the interpolant of ``piece`` reaches each α, to about 1e-6."""
        height = self._height(alpha)
        t = np.interp(height if piece.rising else -height, *_table(self, piece))
        for end, fold in zip(piece.t, piece.alpha, strict=True):
            t[(alpha == fold) & math.isfinite(end)] = end
        return t

    def locate(self, piece: Piece, alpha: Floats) -> Floats:
        """The t at which ``piece`` truly reaches each α, all of which must lie on it."""
        wanted, sign, first = self._height(alpha), 1 if piece.rising else -1, self._heights[0]
        # Right at the start of the curve we solve at the nearest safe point instead.
        if piece.t[0] > -np.inf:
            safe = wanted
        elif self.onset:
            safe = sign * np.maximum(sign * wanted, min(_SMALLEST_HEIGHT, abs(first)))
        else:
            proportional = self.trace.height(self.t[0], 1) > 0.5  # if not, R is below 1e-8 already
            safe = np.maximum(wanted, first - (_UNTRACED - 1) * proportional)
        t = self.estimate(piece, np.where(safe == wanted, alpha, self._unit * np.exp(safe)))
        if (unsolved := (t <= self.top) & (t != piece.t[0]) & (t != piece.t[1])).any():
            t[unsolved] = self._solve(piece, safe[unsolved], t[unsolved])
        if self.onset and (tiny := safe != wanted).any():  # on from there as a power law
            above = self._height(self.saddles(t[tiny] + 0.5).alpha)
            power = np.clip(2 * np.log(np.maximum(above / safe[tiny], 1)), 1, 2)
            t[tiny] += np.log(np.maximum(np.abs(wanted[tiny]), 1e-17) / abs(safe[tiny])) / power
        return t

    def _solve(self, piece: Piece, height: Floats, t: Floats) -> Floats:
        """The same for some heights, from a guess of each t."""
        slope, traced = self.trace.height(t.clip(self.t[0]), 1), t > self.t[0]
        t[traced] += ((height - self.trace.height(t)) / slope)[traced].clip(-1e-5, 1e-5)  # Newton
        if self.onset:  # below the traced range the slope shrinks with the height
            slope *= np.where(traced, 1, height / self._heights[0])
        # Near the onset and near a fold, a small miss in α is a large one in R.
        scale = np.minimum(np.abs(height), 10 * np.abs(slope)).clip(1e-3, 1)
        scale *= 1 if piece.rising else -1

        def miss(t: Floats, active: Rows) -> Floats:
            excess = self._height(self.saddles(t).alpha) - height[active]
            return np.asarray(excess / scale[active])

        low, high = np.clip(piece.t, self.t[0] - _UNTRACED, self.top)
        noise = np.maximum(1e-7, 1e-14 * np.exp(-t))  # a tiny R ∝ exp t keeps the rounding of 1
        return rising_roots(miss, t, slope=slope / scale, low=low, high=high, noise=noise)


@lru_cache(maxsize=16)
def _table(curve: Curve, piece: Piece) -> tuple[Floats, Floats]:
    """The heights along a piece, made to rise, and their t. Both are dense near its ends."""
    t = np.interp(_DENSE, [-1, 1], np.clip(piece.t, curve.t[0], curve.top))
    heights = curve.trace.height(t)
    if piece.t[0] == -np.inf:  # α − onset is about a power of exp t
        below, first = np.linspace(-_UNTRACED, -0.02, 900), heights[0]
        power = np.clip(curve.trace.height(t[0], 1) / first, 1, 2)
        early = first * np.exp(power * below) if curve.onset else first + below
        t, heights = np.append(t[0] + below, t), np.append(early, heights)
    if piece.t[1] == np.inf:
        t, heights = np.append(t, t[-1] + 100), np.append(heights, heights[-1] + 100)
    return np.maximum.accumulate(heights if piece.rising else -heights), t
