"""A costly function of one variable t, interpolated on Chebyshev panels.

The function has several rows. Panels are split until the first row, the *height*, is resolved.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev
from scipy.interpolate import PPoly

from symperceptron.numerics import Floats

_ORDER = 16
_NODES = chebyshev.chebpts1(_ORDER)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, _ORDER - 1))
_TO_POWERS = np.zeros((_ORDER, _ORDER))  # of x from 0 to 1, the highest first
for _k in range(_ORDER):
    _TO_POWERS[-_k - 1 :, _k] = Chebyshev.basis(_k, [0, 1]).convert(kind=Polynomial).coef[::-1]
TOLERANCE = 2e-9
_LARGEST_NOISE = 1e-7  # accepted where splitting a panel no longer helps
_MOST_PANELS = 300

# From t, and an estimate of the rows there if there is one yet, to the rows.
Function = Callable[[Floats, Floats | None], Floats]


class _Panel:
    def __init__(self, low: float, high: float, parent_error: float = math.inf) -> None:
        self.low, self.high, self.width = low, high, high - low
        self.t, self._parent_error = low + (_NODES + 1) * self.width / 2, parent_error

    def fit(self, values: Floats, tolerance: float) -> None:
        self.values, series = values, _TO_SERIES @ values.T
        self.powers = _TO_POWERS @ series / self.width ** np.arange(_ORDER)[::-1, None]
        self.error = float(np.abs(series[-2:, 0]).sum())
        stalled = self._parent_error / 4 < self.error < _LARGEST_NOISE
        self.resolved = self.error < tolerance or stalled

    def halves(self) -> list["_Panel"]:
        return [_Panel(*ends, self.error) for ends in pairwise(np.linspace(self.low, self.high, 3))]


class Trace:
    """The interpolant of ``function``. It was evaluated at ``t``, and gave ``values``.

    ``height`` is the first row as a piecewise polynomial: ``height(t, 1)`` is its slope.
    """

    def __init__(
        self, function: Function, edges: Sequence[float], tolerance: float = TOLERANCE
    ) -> None:
        self._function, self._tolerance = function, tolerance
        self._panels: list[_Panel] = []
        self.extend(edges)

    def extend(self, edges: Sequence[float]) -> None:
        """Add the panels between ``edges``, and split them as far as is needed."""
        estimate, fresh = None, [_Panel(*ends) for ends in pairwise(edges)]
        while fresh:
            found = self._function(np.concatenate([panel.t for panel in fresh]), estimate)
            for panel, values in zip(fresh, np.split(found, len(fresh), axis=1), strict=True):
                panel.fit(values, self._tolerance)
            self._join([*self._panels, *fresh])
            if len(self._panels) > _MOST_PANELS or not np.isfinite(self.values[0]).all():
                raise RuntimeError("the curve could not be resolved")
            rough = [panel for panel in fresh if not self._finished(panel)]
            self._panels = [panel for panel in self._panels if panel not in rough]
            fresh = [half for panel in rough for half in panel.halves()]
            estimate = self(np.ravel([panel.t for panel in fresh]))

    def _join(self, panels: list[_Panel]) -> None:
        self._panels = panels = sorted(panels, key=lambda panel: panel.low)
        self.edges = np.array([*(panel.low for panel in panels), panels[-1].high])
        self.t = np.concatenate([panel.t for panel in panels])
        self.values = np.hstack([panel.values for panel in panels])
        self._rows = PPoly(np.stack([panel.powers for panel in panels], axis=1), self.edges)
        self.height = PPoly(self._rows.c[..., 0], self.edges, extrapolate=False)

    def _finished(self, panel: _Panel) -> bool:
        if panel.resolved:
            return True
        if panel.width < 1e-3:
            if panel.error > 1e-3:
                raise RuntimeError("the curve jumps")
            return True
        # Where the height plainly falls, a kink hides no turn, and is not worth resolving. A turn
        # just inside the panel's edge shows only at the neighbour's first nodes.
        first = int(np.searchsorted(self.t, panel.low))
        around = slice(max(first - 3, 0), first + _ORDER + 3)
        slopes = np.diff(self.values[0, around]) / np.diff(self.t[around])
        return bool(slopes.max() < -0.05 and panel.error < 1e-2)

    def __call__(self, t: Floats) -> Floats:
        """An estimate of each row at ``t``. Past either end it stays constant."""
        return np.asarray(self._rows(t.clip(self.edges[0], self.edges[-1])).T)

    def zeros(self, derivative: int) -> Floats:
        """The t at which a derivative of the height vanishes, on the panels that are resolved."""
        t = self.height.derivative(derivative).roots(discontinuity=False)
        resolved = np.array([panel.resolved for panel in self._panels])
        return np.asarray(t[resolved[self.edges[1:-1].searchsorted(t)] & np.isfinite(t)])

    def turns(self, first_height: float) -> tuple[bool, list[float]]:
        """Whether the height rises at first, from its limit at t = −∞, and the t of each turn.

        A turn counts once the height has come back by more than its own error.
        """
        t = np.sort([*self.t, *self.zeros(1)])
        # A narrow panel lies at a kink, where the series understates the error.
        errors = np.array([p.error if p.width >= 0.01 else math.inf for p in self._panels])
        noise = 2e-12 + 10 * errors.clip(0, _LARGEST_NOISE)[self.edges[1:-1].searchsorted(t)]
        turns, extreme = [], (-math.inf, first_height)
        rising: list[bool] = []
        for place, height, error in np.transpose([t, self.height(t), noise]).tolist():
            change = height - extreme[1]
            if rising and rising[-1] == (change > 0):
                extreme = place, height
            elif abs(change) > error:
                turns.append(extreme[0])
                rising.append(change > 0)
                extreme = place, height
        return rising[0], turns[1:]
