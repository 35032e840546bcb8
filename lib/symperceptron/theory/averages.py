"""The two averages in the equations: over the field on one weight, and over one example.

Each is for a batch of states. This module places the nodes and guards the digits, so that the
equations need not.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from symperceptron.channel import LABELS, Channel, Channels, Response
from symperceptron.inputs import checked
from symperceptron.numerics import Floats, gaussian
from symperceptron.numerics.hyperbolic import one_minus_tanh, sech2
from symperceptron.numerics.quadrature import REACH, Rule, Step, graded_rule, midpoint_rule

_NEGLIGIBLE = 1e-22  # a label this improbable is left out


class Overlaps(NamedTuple):
    """R and q, with the differences that rounding would destroy near 1."""

    R: Floats
    q: Floats
    one_minus_R: Floats
    one_minus_q: Floats
    spread: Floats  # q − R²

    @classmethod
    def of(cls, R: float, q: float) -> "Overlaps":
        """One state, as a user gives it. It is kept just clear of the ends, where v would be 0."""
        R, q = checked("R", R, 0, 1), checked("q", q, 0, 1)
        if R * R > q * (1 + 1e-12) or (q == 1 and R < 1 - 1e-12):
            raise ValueError(f"q must be at least R² and less than 1, got R = {R} and q = {q}")
        q, one_minus_R, one_minus_q = max(q, 1e-24), max(1 - R, 1e-17), max(1 - q, 1e-17)
        spread = q - R * R if q < 0.5 else one_minus_R * (1 + R) - one_minus_q
        return cls(*np.array([[R, q, one_minus_R, one_minus_q, max(spread, 1e-30 * q)]]).T)


class Weight:
    """One weight in the field h = R̂ + √q̂ z, for q̂ > 0. ``mean`` is the average over z."""

    def __init__(self, R_hat: Floats, q_hat: Floats, fineness: float = 1) -> None:
        self.R_hat, self.q_hat = R_hat, q_hat
        self._rule, self.h = midpoint_rule(R_hat, q_hat, fineness=max(fineness, 0.7))
        self.mean = self._rule.mean

    def with_differences(self, R: Floats, q: Floats) -> Overlaps:
        """R and q, kept in their ranges, with each small difference averaged directly."""
        row, shortfall = self._rule.row, one_minus_tanh(self.h)
        small = np.where(self.R_hat[row] < 1, np.tanh(self.h), shortfall)  # as spread as tanh h
        return Overlaps(
            R=np.clip(R, 0, np.sign(self.R_hat)),
            q=np.minimum(q, 1),
            one_minus_R=self.mean(shortfall),
            one_minus_q=self.mean(sech2(self.h)),
            spread=np.maximum(self.mean((small - self.mean(small)[row]) ** 2), 1e-100),
        )


class Example(NamedTuple):
    """One example, with a row for each label σ and a column for each node of ``rule``.

    ``P`` is the teacher's channel, with its derivatives ``dP`` and ``d2P``. ``Z`` is the student's.
    """

    rule: Rule
    P: Floats
    dP: Floats
    d2P: Floats
    Z: Response

    def mean(self, values: Floats) -> Floats:
        """The average over the field, summed over the label."""
        return self.rule.mean(values[0] + values[1])


class Cell(NamedTuple):
    """The teacher's fields from ``low`` to ``high``: those nearest to one of its boundaries.

    ``images`` is 2 if the cell stands for its mirror image too.
    """

    boundary: float
    low: float
    high: float
    images: int


@lru_cache(maxsize=64)
def cells(teacher: Channel) -> list[Cell]:
    """The line, or half of it if the boundaries are symmetric: Σ_σ is then even in the field."""
    ends = teacher.boundaries
    halfway = pairwise([-np.inf, *((a + b) / 2 for a, b in pairwise(ends)), np.inf])
    whole = [Cell(end, *span, images=1) for end, span in zip(ends, halfway, strict=True)]
    if ends != tuple(-end for end in reversed(ends)):
        return whole
    return [cell._replace(low=max(cell.low, 0), images=2) for cell in whole if cell.boundary >= 0]


_Field = tuple[Floats, Floats]  # its mean, measured from a boundary, and its variance


def _response(channel: Channel, label: int, omega: Floats, v: Floats, origin: float) -> Response:
    """The channel, also for sharp fields. Their derivatives are left at zero."""
    if v.any():
        return channel(label, omega, v, origin=origin)
    action = channel.action(label, omega, origin=origin)
    return Response(-action, v, v, channel.temperature * action if channel.temperature else v)


def _example(
    channels: Channels, rule: Rule, origin: float, teacher: _Field, student: _Field
) -> Example:
    """The example at some fields. Z is left at zero where its label is all but impossible."""
    log_P, f, df, _ = _response(channels.teacher, 1, *teacher, origin)
    P, Z = np.array([np.exp(log_P), -np.expm1(log_P)]), np.zeros((4, 2, log_P.size))
    for row, label in enumerate(LABELS):
        at = np.flatnonzero(P[row] > _NEGLIGIBLE)
        Z[:, row, at] = _response(channels.student, label, student[0][at], student[1][at], origin)
    dP, d2P = np.outer(LABELS, P[0] * f), np.outer(LABELS, P[0] * (df + f * f))
    return Example(rule, P, dP, d2P, Response(*Z))


def _joined(examples: list[Example]) -> Example:
    if len(examples) == 1:
        return examples[0]
    rule, P, dP, d2P, Z = (np.concatenate(part, axis=-1) for part in zip(*examples, strict=True))
    return Example(Rule(rule[0].astype(np.intp), *rule[1:]), P, dP, d2P, Response(*Z))


def _corners(student: Channel, cell: Cell, v: Floats) -> Iterator[tuple[Floats | float, Floats]]:
    """Each mean field at which ln Z turns, from the boundary of a cell, and the turn's width."""
    width, ends = np.sqrt(v), np.subtract(student.boundaries, cell.boundary)
    pieces = [piece for label in LABELS for piece in student.pieces(label, origin=cell.boundary)]
    kinks = sorted({end for piece in pieces for end in piece[:2] if np.isfinite(end)})
    yield from ((kink, width) for kink in kinks if cell.images == 1 or kink >= -cell.boundary)
    # ln Z follows the Gaussian tail from a boundary, until that sinks below the weight of an error.
    for _, action, slope in student.wrong[:1]:
        depth = np.sqrt(max(2 * action - np.log1p(4 * np.pi * action), 0))  # in widths
        if ((reach := depth * width + slope * v) > 6 * width).any():
            sharp = width / max(depth / 2, 1)
            yield from ((end + side * reach, sharp) for end in ends for side in (-1, 1))
            for low, high in pairwise(ends):  # or until it meets the tail from the next boundary
                if (high - low < 3 * reach).any():
                    yield (low + high) / 2, 2 * v / (high - low)


def equal_spacing(channels: Channels, q: Floats, v: Floats, teacher_width: Floats) -> Floats:
    """Equal steps in z that resolve the teacher's step and the corners of ln Z, in a lone cell."""
    # One corner lies midway between two boundaries, and counts if the field is ever seen there.
    kappa = channels.teacher.boundaries[-1]
    sharpness = np.where(kappa**2 * q < 60 * v, kappa * np.sqrt(q) / v, 0)
    # Another is where a Gaussian tail sinks below the weight exp(−V/T) of an error.
    floor = max((knot.action for knot in channels.student.wrong if knot.action < 25), default=0)
    return np.asarray(1.2 / max(floor, 4) / np.sqrt(0.3 + teacher_width**-2 + 0.6 * sharpness**2))


def _in_cell(channels: Channels, cell: Cell, overlaps: Overlaps, fineness: float) -> Example:
    R, q, one_minus_R, v, spread = overlaps
    boundary, root_q, teacher_v = cell.boundary, np.sqrt(q), spread / q
    gain = np.maximum(R / root_q, 1e-100)
    # Nodes are measured from the teacher's step, the sharper of the two, if it is within reach.
    near = abs(boundary) < REACH * gain
    origin, lag = np.where(near, boundary / gain, 0), np.where(q > 0.5, one_minus_R - v, q - R)
    student_offset = np.where(near, boundary * lag / (gain * root_q), -boundary)
    teacher_offset = np.where(near, 0, -boundary)

    def on(rule: Rule) -> Example:
        row, z, weight = rule
        teacher = teacher_offset[row] + gain[row] * z, teacher_v[row]
        student = student_offset[row] + root_q[row] * z, v[row]
        return _example(channels, Rule(row, z, cell.images * weight), boundary, teacher, student)

    probed: list[Example] = []

    def probe(rule: Rule) -> Floats:
        probed.append(on(rule))
        _, P, _, _, Z = probed[-1]
        return np.asarray((P * [np.exp(Z.log_z), Z.f**2, Z.df**2]).sum(axis=1))

    # While q ≤ R most students err only near the boundary. Else ln Z turns corners far from it too.
    far_errors = channels.far_errors or (lag > 1e-6 * q * v).any()
    teacher_width = np.sqrt(teacher_v) / gain
    steps = [Step(-teacher_offset / gain, teacher_width)]
    for field, span in _corners(channels.student, cell, v) if far_errors else [(0, np.sqrt(v))]:
        steps.append(Step((field - student_offset) / root_q, span / root_q))
    smooth = not far_errors and len(cells(channels.teacher)) == 1 and spread.all()
    rule = graded_rule(
        origin,
        steps,
        between=(cell.low / gain, cell.high / gain),
        probe=probe if far_errors and v.any() else None,
        spacing=equal_spacing(channels, q, v, teacher_width) if smooth else None,
        confined=not (far_errors or channels.teacher.wrong),  # no noise: far examples add nothing
        fineness=fineness,
    )
    if len(probed) == 1 and fineness == 1:  # no panel was halved, so the nodes are the same
        return probed[0]._replace(rule=rule._replace(weight=cell.images * rule.weight))
    return on(rule)


def example(channels: Channels, at: Overlaps, fineness: float = 1) -> Example:
    """The example with P_σ(Rz/√q, 1 − R²/q) and Z_σ(√q z, 1 − q)."""
    return _joined([_in_cell(channels, cell, at, fineness) for cell in cells(channels.teacher)])


def annealed_example(channels: Channels, R_hat: Floats, fineness: float = 1) -> Example:
    """The example of the annealed theory, at R = tanh R̂. It is that with q = R²."""
    R = np.tanh(R_hat)
    at = Overlaps(R, R * R, one_minus_tanh(R_hat), sech2(R_hat), spread=0 * R)
    return example(channels, at, fineness)


def boundary_example(channels: Channels, R_hat: Floats) -> Example:
    """The same on the teacher's boundaries alone, where ``dP`` is the jump of P_σ."""
    teacher, ones, examples = channels.teacher, np.ones_like(R_hat), []
    for boundary, _, _, images in cells(teacher):
        # A boundary at zero is its own mirror image.
        weight = gaussian.density(boundary) * (images if boundary else 1)
        rule = Rule(np.arange(R_hat.size), 0 * ones, weight * ones)
        field = -boundary * one_minus_tanh(R_hat), sech2(R_hat)
        Z = np.stack([channels.student(label, *field, origin=boundary) for label in LABELS], axis=1)
        below, above = np.exp(-teacher.action(1, np.array([-1e-300, 1e-300]), origin=boundary))
        jump = np.outer(LABELS, (above - below) * ones)
        examples.append(Example(rule, 0 * jump + 0.5, jump, 0 * jump, Response(*Z)))
    return _joined(examples)


@lru_cache(maxsize=8)
def paramagnet_example(channels: Channels) -> Example:
    """The example at R = q = 0, where both channels are at (0, 1)."""
    origin, one = channels.teacher.boundaries[-1], np.ones(1)
    field = -origin * one, one
    return _example(channels, Rule(np.arange(1), one, one), origin, field, field)


@lru_cache(maxsize=8)
def perfect_example(channels: Channels) -> Example:
    """The example at R = q = 1, where the student's field is the teacher's."""
    return example(channels, Overlaps(*np.array([[1.0], [1.0], [0.0], [0.0], [0.0]])))
