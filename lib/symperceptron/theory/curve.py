"""A curve of solutions that leaves the paramagnet, with its folds.

Every saddle equation is linear in α. So a solution is named by t = ln R̂ (ln q̂ for the glass),
and α is read off. The height ln(α/onset) is interpolated in t on Chebyshev panels, which are split
until they are resolved. The interpolant only proposes: each result comes from the true function.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from symperceptron.model import Floats, Model
from symperceptron.theory.results import Points
from symperceptron.theory.roots import rising_roots

_ORDER = 16
_NODES = chebyshev.chebpts1(_ORDER)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, _ORDER - 1))
_TO_SLOPE = chebyshev.chebder(np.eye(_ORDER))
_TOLERANCE = 2e-9
_LARGEST_NOISE = 1e-7  # accepted where splitting a panel no longer helps
_SMALLEST_HEIGHT = 1e-6  # closer to the onset, rounding errors in α would show in R


class Solver(Protocol):
    """The map from a conjugate order parameter to the solution that has it."""

    def __call__(
        self, model: Model, hat: Floats, guess: Floats | None = None, /, *, full: bool = False
    ) -> Points: ...


class Piece(NamedTuple):
    """A stretch of the curve on which α only rises or only falls."""

    t: tuple[float, float]
    alpha: tuple[float, float]
    rising: bool


class _Panel(NamedTuple):
    low: float
    high: float
    t: Floats
    height: Floats
    points: Points
    series: Floats  # Chebyshev coefficients of height, ln(q̂/R̂), entropic, energetic
    parent_error: float

    @property
    def error(self) -> float:
        return float(np.abs(self.series[-2:, 0]).sum())

    @property
    def resolved(self) -> bool:
        return self.error < _TOLERANCE or self.parent_error / 4 < self.error < _LARGEST_NOISE

    @property
    def finished(self) -> bool:
        # An unstable piece has kinks where another root all but crosses it. They hide no fold.
        plainly_falling = (np.diff(self.height) / np.diff(self.t)).max() < -0.05
        narrow = self.high - self.low < 1e-3
        return self.resolved or narrow or (plainly_falling and self.error < 1e-2)

    def zeros(self, derivative: int) -> Floats:
        """Where a derivative of the height vanishes."""
        series = chebyshev.chebder(self.series[:, 0], derivative)
        if not self.resolved or abs(series[0]) > np.abs(series[1:]).sum():
            return np.empty(0)
        roots = chebyshev.chebroots(series)
        inside = roots.real[(roots.imag == 0) & (np.abs(roots.real) < 1)]
        return np.asarray(self.low + (inside + 1) * (self.high - self.low) / 2)


class Curve:
    """The solutions given by ``solver``, traced between the conjugate parameters ``edges``.

    If the teacher ``melts``, the curve goes on for ever with α ∝ R̂. It is traced until √(1 − q) is
    below ``finest``.
    """

    def __init__(
        self,
        model: Model,
        solver: Solver,
        onset: float,
        edges: Sequence[float],
        *,
        finest: float = 1.0,
        melts: bool = False,
    ) -> None:
        self.model, self.onset, self.melts, self._solver = model, onset, melts, solver
        self._panels: list[_Panel] = []
        self._trace(list(pairwise(np.log(edges))))
        while (gap := math.sqrt(self._panels[-1].points.one_minus_q[-1]) / finest) > 1:
            top = self._panels[-1].high
            self._trace([(top, math.log(math.exp(top) + math.log(gap) + 2))])
        self.t = np.concatenate([panel.t for panel in self._panels])
        self.height = np.concatenate([panel.height for panel in self._panels])
        self.R = np.concatenate([panel.points.R for panel in self._panels])
        self.top = float(self.t[-1])
        self.pieces = self._find_pieces()

    def _trace(self, spans: list[tuple[float, float]]) -> None:
        guess, parent_errors = None, [math.inf] * len(spans)
        while spans:
            ends = np.array(spans)
            t = ends[:, :1] + (_NODES + 1) * np.diff(ends) / 2
            found = np.array(self._solver(self.model, np.exp(t.ravel()), guess))
            fresh = []
            for row, (low, high) in enumerate(spans):
                points = Points(*found[:, row * _ORDER : (row + 1) * _ORDER])
                height = np.log(points.alpha / self.onset)
                values = np.array([height, points.log_hat_ratio, points.entropic, points.energetic])
                series = _TO_COEFFICIENTS @ values.T
                fresh.append(_Panel(low, high, t[row], height, points, series, parent_errors[row]))
            self._set_panels([*self._panels, *fresh])
            rough = [panel for panel in fresh if not panel.finished]
            if len(self._panels) > 300 or not np.isfinite(self._series).all():
                raise RuntimeError(f"the branch of {self.model} could not be resolved")
            spans = [half for p in rough for half in pairwise(np.linspace(p.low, p.high, 3))]
            parent_errors = [panel.error for panel in rough for _ in range(2)]
            if spans:
                ends = np.array(spans)
                guess = self.interpolate(ends[:, :1] + (_NODES + 1) * np.diff(ends) / 2)[1]
                self._set_panels([panel for panel in self._panels if panel.finished])

    def _set_panels(self, panels: list[_Panel]) -> None:
        self._panels = sorted(panels, key=lambda panel: panel.low)
        self._lows = np.array([panel.low for panel in self._panels])
        self._highs = np.array([panel.high for panel in self._panels])
        self._series = np.array([panel.series for panel in self._panels])

    def _basis(self, t: Floats) -> tuple[NDArray[np.intp], Floats]:
        panel = np.maximum(np.searchsorted(self._lows, t) - 1, 0)
        x = 2 * (t - self._lows[panel]) / (self._highs - self._lows)[panel] - 1
        return panel, np.cos(np.arccos(np.clip(x, -1, 1))[:, None] * np.arange(_ORDER))

    def interpolate(self, t: Floats) -> Floats:
        """Estimates of the height, ln(q̂/R̂), and the entropic and energetic terms, as rows."""
        panel, basis = self._basis(t.ravel())
        return np.asarray(np.einsum("nk,nkc->cn", basis, self._series[panel]))

    def slope(self, t: Floats) -> Floats:
        """An estimate of d ln α / dt."""
        panel, basis = self._basis(t)
        slopes = np.einsum("nk,nk->n", basis[:, :-1], self._series[panel, :, 0] @ _TO_SLOPE.T)
        return np.asarray(2 * slopes / (self._highs - self._lows)[panel])

    def inflections(self) -> Floats:
        """The t at which the slope is extremal. A pair of folds is born when it is zero there."""
        return np.concatenate([panel.zeros(2) for panel in self._panels])

    def points(self, t: Floats, *, full: bool = False) -> Points:
        """The true solutions at ``t``."""
        within = np.minimum(t, self.top)
        found = self._solver(self.model, np.exp(within), self.interpolate(within)[1], full=full)
        beyond = t > self.top
        if not (self.melts and beyond.any()):
            return found
        # Weights now flip one by one, a share d = exp(−2R̂) of them, each at a cost of 2R̂T.
        R_hat = np.exp(t)
        alpha, share = found.alpha * np.exp(t - within), np.exp(-2 * R_hat)
        melted = found._replace(
            alpha=alpha,
            R=1 - 2 * share,
            q=np.where(np.isnan(found.q), np.nan, 1 - 4 * share),
            entropic=share * (1 + 2 * R_hat),
            energetic=-2 * R_hat * share / alpha,
            energy=2 * R_hat * share * self.model.temperature,
        )
        return Points(*np.where(beyond, melted, found))

    def _find_pieces(self) -> list[Piece]:
        # A turn counts once the height has come back by more than its own error.
        turns, direction, extreme = [], 0.0, (-np.inf, 0.0)
        for panel in self._panels:
            zeros = panel.zeros(1)
            t = np.concatenate([panel.t, zeros])
            heights = np.concatenate([panel.height, self.interpolate(zeros)[0]])
            at_a_kink = panel.high - panel.low < 0.01
            noise = 2e-12 + 10 * (_LARGEST_NOISE if at_a_kink else min(panel.error, _LARGEST_NOISE))
            for place in sorted(zip(t.tolist(), heights.tolist(), strict=True)):
                change = place[1] - extreme[1]
                if change * direction > 0:
                    extreme = place
                elif abs(change) > noise:
                    turns.append(extreme[0])
                    direction, extreme = math.copysign(1, change), place
        ends = [*turns, math.inf if self.melts else self.top]
        folds = self.points(np.array(turns[1:])).alpha.tolist() if turns[1:] else []
        last = math.inf if self.melts else self.onset * math.exp(self.height[-1])
        spans = zip(pairwise(ends), pairwise([self.onset, *folds, last]), strict=True)
        return [
            Piece(t, alpha, rising=direction * (-1) ** (len(turns) - 1 - number) > 0)
            for number, (t, alpha) in enumerate(spans)
        ]

    def reaches(self, piece: Piece, alpha: float) -> bool:
        """Whether a piece has a state at α. Folds count on rising pieces, the onset on none."""
        at_a_fold = piece.rising and alpha in piece.alpha and alpha != self.onset
        return min(piece.alpha) < alpha < max(piece.alpha) or at_a_fold

    def _height_of(self, alpha: Floats) -> Floats:
        close = np.abs(alpha - self.onset) < self.onset / 2
        excess = np.where(close, (alpha - self.onset) / self.onset, 0)
        return np.where(close, np.log1p(excess), np.log(alpha / self.onset))

    def _bracket(self, piece: Piece, height: Floats) -> tuple[Floats, Floats, Floats]:
        """Traced points on either side of each height, and a guess between them."""
        sign = 1 if piece.rising else -1
        inner = (piece.t[0] < self.t) & (self.t < min(piece.t[1], self.top))
        end = self.height[-1] if piece.t[1] >= self.top else math.log(piece.alpha[1] / self.onset)
        t = np.array([max(piece.t[0], self.t[0] - 14), *self.t[inner], min(piece.t[1], self.top)])
        known = sign * np.array([math.log(piece.alpha[0] / self.onset), *self.height[inner], end])
        known = np.maximum.accumulate(known)
        right = np.clip(np.searchsorted(known, sign * height), 1, t.size - 1)
        return t[right - 1], np.interp(sign * height, known, t), t[right]

    def estimate(self, piece: Piece, alpha: Floats) -> Floats:
        """The t at which the interpolant of ``piece`` reaches each α."""
        height, sign = self._height_of(alpha), 1 if piece.rising else -1
        low, guess, high = self._bracket(piece, height)

        def miss(t: Floats, active: NDArray[np.intp]) -> Floats:
            return np.asarray(sign * (self.interpolate(t)[0] - height[active]))

        t = rising_roots(miss, guess, slope=sign * self.slope(guess), low=low, high=high)
        beyond = (height > self.height[-1]) & (piece.t[1] > self.top)
        return np.where(beyond, self.top + height - self.height[-1], t)

    def locate(self, piece: Piece, alpha: Floats) -> Floats:
        """The t at which ``piece`` truly reaches each α, all of which must lie on it."""
        wanted, sign = self._height_of(alpha), 1 if piece.rising else -1
        floor = min(_SMALLEST_HEIGHT, abs(self.height[0])) if piece.t[0] == -np.inf else 0
        height = np.where(np.abs(wanted) < floor, sign * floor, wanted)
        low, _, high = self._bracket(piece, height)
        t = self.estimate(piece, self.onset * np.exp(height))
        guess = np.where(low < self.t[0], high - 1, t)
        traced = np.flatnonzero(t <= self.top)

        def miss(t: Floats, active: NDArray[np.intp]) -> Floats:
            return sign * (self._height_of(self.points(t).alpha) - height[traced[active]])

        if traced.size:
            start, slope = guess[traced], sign * self.slope(guess[traced])
            t[traced] = rising_roots(
                miss, start, slope=slope, low=low[traced], high=high[traced], tolerance=1e-13
            )
        tiny = np.abs(wanted) < floor
        if tiny.any():  # the height is a power of R̂ here, between 1 and 2
            above = np.abs(self._height_of(self.points(t[tiny] + 0.5).alpha))
            power = np.clip(2 * np.log(np.maximum(above / floor, 1)), 1, 2)
            t[tiny] += np.log(np.maximum(np.abs(wanted[tiny]), 1e-17) / floor) / power
        return t
