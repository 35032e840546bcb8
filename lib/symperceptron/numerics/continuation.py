"""A curve given by n − 1 equations in n unknowns, none of which need be monotonic along it.

It is scouted by pseudo-arclength steps, and cut into legs. Along a leg the coordinate s is the
distance along its chord, so that the solution is analytic in s and can be interpolated.
"""

from collections.abc import Callable

import numpy as np
from scipy.interpolate import CubicHermiteSpline, make_interp_spline

from symperceptron.numerics import Floats

_NUDGE = 1e-5
_MOST_STEPS, _SHORTEST_STEP = 200, 1e-4
_LONGEST_LEG, _LEAST_COSINE = 3.2, 0.8

# From the unknowns to the n − 1 residuals, followed by anything else that is wanted.
Equations = Callable[[Floats], Floats]


class Path:
    """The curve from near ``start``, as the first unknown grows, until ``ended(values so far)``.

    ``edges`` are the ends of the legs in s.
    """

    def __init__(
        self, equations: Equations, start: Floats, ended: Callable[[Floats], bool]
    ) -> None:
        self._equations = equations
        points, tangents, jacobians = map(np.array, zip(*self._scout(start, ended), strict=True))
        ends = [0]
        for last in range(2, len(points)):
            chord = points[last] - points[ends[-1]]
            length = np.linalg.norm(chord)
            bent = (tangents[ends[-1] : last + 1] @ chord).min() < _LEAST_COSINE * length
            ends += [last - 1] * bool(bent or length > _LONGEST_LEG)
        self._corners = points[[*ends, -1]]
        chords = np.diff(self._corners, axis=0)
        lengths = np.linalg.norm(chords, axis=1)
        self.edges = np.cumsum([0, *lengths])
        self._directions = chords / lengths[:, None]
        self._guesses = []
        for leg, (first, last) in enumerate(zip(ends, [*ends[1:], len(points) - 1], strict=True)):
            part, along = slice(first, last + 1), self._directions[leg]
            s = (points[part] - points[first]) @ along
            rates = tangents[part] / (tangents[part] @ along)[:, None]
            slopes = make_interp_spline(s, jacobians[part], k=min(last - first, 3))
            self._guesses.append((CubicHermiteSpline(s, points[part], rates), slopes))

    def _jacobian(self, point: Floats, values: Floats) -> Floats:
        nudged = [self._equations(point + nudge) for nudge in _NUDGE * np.eye(point.size)]
        return np.asarray((nudged - values).T / _NUDGE)

    def _settle(
        self, point: Floats, normal: Floats, jacobian: Floats, tolerance: float, most: int
    ) -> tuple[Floats, Floats] | None:
        """Broyden's method, in the plane through ``point``: the solution, and the values there."""
        count, values = point.size - 1, self._equations(point)
        for _ in range(most):
            step = -np.linalg.solve([*jacobian[:count], normal], [*values[:count], 0])
            if not (size := np.linalg.norm(step)) < 2:
                break
            if size < tolerance or np.abs(values[:count]).max() < tolerance / 100:
                return point + step, values + jacobian @ step
            point, expected = point + step, values + jacobian @ step
            values = self._equations(point)
            jacobian = jacobian + np.outer(values - expected, step) / size**2
        return None

    def _scout(
        self, point: Floats, ended: Callable[[Floats], bool]
    ) -> list[tuple[Floats, Floats, Floats]]:
        tangent, bend, step = np.eye(point.size)[0], 0 * point, 0.0
        jacobian = self._jacobian(point, self._equations(point))
        nodes: list[tuple[Floats, Floats, Floats]] = []
        seen = []
        for _ in range(_MOST_STEPS):
            aim = point + step * tangent + step**2 * bend / 2
            found = self._settle(aim, tangent, jacobian, max(1e-3 * step, 1e-5), 9 if nodes else 30)
            miss = np.inf if found is None else float(np.linalg.norm(found[0] - aim))
            if found is None or (nodes and miss > 0.12 * step):
                if (step := step / 2) < _SHORTEST_STEP:
                    break
                continue
            point, values = found
            jacobian = self._jacobian(point, self._equations(point))
            ahead = np.linalg.solve([*jacobian[: point.size - 1], tangent], np.eye(point.size)[-1])
            ahead /= np.linalg.norm(ahead)
            bend, tangent = (ahead - tangent) / (step or np.inf), ahead
            nodes.append((point, tangent, jacobian))
            seen.append(values)
            if len(nodes) > 1 and ended(np.array(seen)):
                return nodes
            step = min(step * min((0.04 * step / (miss + 1e-12)) ** 0.5, 2) or 1.0, 1.25)
        raise RuntimeError("the curve was lost")

    def __call__(self, s: float, tolerance: float) -> tuple[Floats, Floats]:
        """The unknowns and the values at ``s``. Before its start the curve is nearly straight."""
        leg = int(np.searchsorted(self.edges[1:-1], s))
        (points, jacobians), along = self._guesses[leg], s - self.edges[leg]
        guess = points(max(along, 0)) + min(along, 0) * points(0, 1)
        found = self._settle(guess, self._directions[leg], jacobians(max(along, 0)), tolerance, 30)
        if found is None:
            raise RuntimeError("a point of the curve was lost")
        return found
