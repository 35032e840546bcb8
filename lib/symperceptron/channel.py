"""Z_σ(ω, v) and its derivatives: all that theory and message passing know of the model.

On each piece of the potential the Boltzmann weight times the Gaussian is again a Gaussian, with a
shifted centre. Its mass on the piece is the whole mass if that centre lies inside, plus or minus
one tail for each finite end. Tails always run away from the centre, so that each is a density
times a Mills ratio, and no two large numbers are subtracted.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfcx

from symperceptron.model import Floats, Model

__all__ = ["Channel", "Response"]

ROOT_TWO_PI = math.sqrt(2 * math.pi)
LABELS = (1, -1)


class Response(NamedTuple):
    """ln Z_σ, its slope f = ∂ω ln Z_σ, the slope ``df`` of f, and the mean cost ⟨V_σ⟩."""

    log_z: Floats
    f: Floats
    df: Floats
    energy: Floats


class _Piece(NamedTuple):
    """V/T = ``action + tilt * (y - anchor)`` for ``low < y < high``, where y = Δ − κ."""

    low: float
    high: float
    anchor: float
    action: float
    tilt: float
    rise: float  # of V/T across the piece: recomputed from mirrored ends, it would lose digits

    def action_at(self, end: float) -> float:
        return self.action if end == self.anchor else self.action + self.rise


def _pieces(model: Model, label: int) -> list[_Piece]:
    """Cut the whole line into pieces. Forbidden ones are left out."""
    kappa, cost = model.kappa, model.cost_function
    # Errors lie outwards of +κ for the label +1, and inwards, as far as Δ = 0, for −1.
    reach, free = (math.inf, -kappa) if label == 1 else (kappa, math.inf)
    half = [_Piece(min(free, 0), max(free, 0), 0, 0, 0, 0)]
    if model.temperature > 0:
        spans = pairwise([*cost.distances, math.inf])
        for (near, far), value, slope in zip(spans, cost.costs, cost.slopes, strict=True):
            if near < reach:
                low, high = sorted([label * near, label * min(far, reach)])
                action, tilt = value / model.temperature, label * slope / model.temperature
                rise = abs(tilt) * (high - low) if tilt else 0
                half.append(_Piece(low, high, label * near, action, tilt, rise))
    pieces = []
    for piece in half:
        low, high, anchor = (-2 * kappa - y for y in (piece.high, piece.low, piece.anchor))
        if piece.low == -kappa and piece.tilt == 0:
            pieces.append(piece._replace(low=low))  # flat across Δ = 0: one piece, not two
        else:
            pieces += [piece, piece._replace(low=low, high=high, anchor=anchor, tilt=-piece.tilt)]
    return pieces


def _mills_defect(x: Floats, mills: Floats) -> Floats:
    """1 − x M(x) for the Mills ratio M, by its series where the difference would cancel."""
    inverse = 1 / np.maximum(x, 100) ** 2
    series = inverse * (1 - 3 * inverse * (1 - 5 * inverse * (1 - 7 * inverse)))
    return np.where(x > 100, series, 1 - x * mills)


class _Table:
    """The pieces of one label as columns, which broadcast against a row of fields."""

    def __init__(self, pieces: list[_Piece]) -> None:
        self.low, self.high, self.anchor, self.action, self.tilt, _ = np.array(pieces).T[..., None]
        self.free = ((self.action == 0) & (self.tilt == 0))[:, 0]
        ends = [
            (y, side, piece.action_at(y), piece.tilt, number)
            for number, piece in enumerate(pieces)
            for y, side in ((piece.low, 1), (piece.high, -1))
            if math.isfinite(y)
        ]
        self.end, self.side, self.end_action, self.end_tilt, _ = np.array(ends).T[..., None]
        self.tilted = bool(self.tilt.any())
        # Where the weight is continuous the two ends at a knot cancel in every derivative. Taking
        # that out here keeps their rounding errors, of order 1/v, out of the sums.
        self.jump = np.array(
            [
                side * self._jump(action, [end[2] for end in ends if end[:2] == (y, -side)])
                for y, side, action, _, _ in ends
            ]
        )

    @staticmethod
    def _jump(action: float, across: list[float]) -> float:
        """The share of the weight at this end that is missing just across the knot."""
        if not across:
            return 1.0
        return -math.expm1(action - across[0]) if action == 0 else 0.0


@dataclass(frozen=True)
class Channel:
    """Z_σ(ω, v) = E exp(−V_σ(ω + √v z)/T), the mean Boltzmann weight of a Gaussian field.

    Make one with :meth:`student` or :meth:`teacher`. See :doc:`/chapters/replica`.

    Example:
        >>> inside = Channel.teacher(Model(kappa=1.0))(+1, 0.0, 1.0)
        >>> round(float(np.exp(inside.log_z)), 4)
        0.6827
    """

    _model: Model
    _tables: dict[int, _Table]

    @classmethod
    def student(cls, model: Model) -> "Channel":
        """The student's channel Z_σ, at the model's temperature and potential."""
        return cls(model, {label: _Table(_pieces(model, label)) for label in LABELS})

    @classmethod
    def teacher(cls, model: Model) -> "Channel":
        """The teacher's channel P_σ: the probability of the label σ."""
        return cls.student(Model(kappa=model.kappa))

    def __call__(self, label: int, omega: ArrayLike, v: ArrayLike) -> Response:
        """Evaluate the channel of ``label`` (±1) for fields of mean ω and variance v > 0."""
        omega, v = np.broadcast_arrays(np.asarray(omega, dtype=float), np.asarray(v, dtype=float))
        if label not in LABELS:
            raise ValueError(f"label must be +1 or -1, got {label!r}")
        if not (np.isfinite(omega).all() and np.isfinite(v).all() and (v > 0).all()):
            raise ValueError("omega must be finite, and v finite and positive")
        half = self._from_margin(label, np.abs(omega).ravel() - self._model.kappa, v.ravel())
        whole = half._replace(f=half.f * np.sign(omega).ravel())
        return Response(*(part.reshape(omega.shape) for part in whole))

    def curvature(self, label: int) -> float:
        """c_σ = ∂²ω Z_σ / Z_σ at ω = 0, v = 1."""
        return float(self(label, 0.0, 1.0).df)

    def _from_margin(self, label: int, y: Floats, v: Floats, *, full: bool = True) -> Response:
        """The channel at ω = κ + y, which keeps its digits when √v is far below κ.

        Unless ``full``, ``df`` and ``energy`` are left empty.
        """
        table = self._tables[label]
        width = np.sqrt(v)
        x = (table.end - y) / width
        log_density = -0.5 * x * x - table.end_action
        # Signs come from the very comparison that places the centre, so the two always agree.
        centre = y - table.tilt * v if table.tilted else y
        inside = (table.low <= centre) & (centre < table.high)
        beyond = table.end - (y - table.end_tilt * v) if table.tilted else table.end - y
        direction = np.where(beyond > 0, 1.0, -1.0)
        action = table.action + table.tilt * (centre - table.anchor)
        log_whole = np.where(inside, -action - 0.5 * table.tilt**2 * v, -np.inf)

        scale = np.maximum(log_density.max(axis=0), log_whole.max(axis=0))
        # Far below rounding, but above the subnormal numbers, on which exp is slow.
        density = np.exp(np.maximum(log_density - scale, -600)) / ROOT_TWO_PI
        whole = np.exp(np.where(inside, log_whole - scale, 0)) * inside
        depth = np.abs(beyond) / width
        mills = erfcx(depth / math.sqrt(2)) * (ROOT_TWO_PI / 2)
        tails = table.side * direction * density * mills

        # On the right side Z = 1 + rest, and α multiplies the rounding error of ln Z.
        unit = inside[table.free].any(axis=0)
        rest = tails.sum(axis=0) + whole[~table.free].sum(axis=0)
        z = rest + unit
        log_z = scale + np.where(unit, np.log1p(rest), np.log(z))

        slope = table.jump @ density / width
        if table.tilted:
            slope -= table.tilt[:, 0] @ whole + table.end_tilt[:, 0] @ tails
        f = slope / z
        if not full:
            return Response(log_z, f, f[:0], f[:0])

        bend = table.jump @ (x * density) / v
        mean_action = (action * whole).sum(axis=0) + table.end_action[:, 0] @ tails
        if table.tilted:
            push = table.side * table.end_tilt * density
            defect = _mills_defect(depth, mills)
            bend += table.tilt[:, 0] ** 2 @ whole
            bend -= (push * (defect + x * direction * mills)).sum(axis=0) / width
            mean_action += width * (push * defect).sum(axis=0)
        return Response(log_z, f, bend / z - f * f, self._model.temperature * mean_action / z)
