"""The two curves of coupled copies: their paramagnet, and the branch that leaves it."""

import math

import numpy as np
from scipy.optimize import approx_fprime

from symperceptron.channel import Channels
from symperceptron.numerics import Floats
from symperceptron.theory import coupled, one_step
from symperceptron.theory.branches.arclength import trace_arc
from symperceptron.theory.branches.curve import Curve
from symperceptron.theory.branches.theories import THEORIES, melted_teacher, melts
from symperceptron.theory.groups import Conjugates
from symperceptron.theory.results import Saddles

_TOLERANCE = 1e-6  # of the interpolant, which only proposes
_FAINT = 0.02  # the √q0 at which the branch is picked up
_LARGEST_D = 60


def paramagnet_at(
    channels: Channels, y: int, J: float, t: float, fineness: float = 1
) -> tuple[one_step.Point, Saddles]:
    """The paramagnet with D − J = exp t."""
    point = coupled.point(channels, Conjugates(0, 0, J + math.exp(t)), y, fineness)
    return point, coupled.saddle(point, J, math.exp(t))[0]


def trace_paramagnet(channels: Channels, y: int, J: float) -> Curve:
    """The solutions with R = q0 = 0, from α = 0. They need no search (eq-copies-paramagnet)."""

    def solver(excess: Floats, hints: object, fineness: float) -> tuple[Saddles, list[Floats]]:
        found = (paramagnet_at(channels, y, J, t, fineness)[1] for t in np.log(excess))
        return Saddles(*np.hstack([saddle.rows() for saddle in found])), []

    # With a step in the cost, α has turned back for good well before the last D.
    first, last = 1e-2 * min(J, 1 / y), _LARGEST_D if melts(channels.student) else 5 / (y - 1)
    edges = np.geomspace(first, last, math.ceil(math.log(last / first) / 3.3) + 1)
    return Curve(solver, 0.0, edges.tolist(), tolerance=_TOLERANCE)


def _start(channels: Channels, paramagnet: one_step.Point, alpha: float) -> tuple[float, float]:
    """A small R̂, and q̂0 there, on the branch that leaves ``paramagnet`` at α."""
    chi = 1 + (paramagnet.weight.m - 1) * paramagnet.at.q1
    if not channels.has_paramagnet:  # R̂, q̂0 and D − J all grow in proportion to α
        unit = one_step.conjugates(paramagnet.example, alpha=1)
        R_hat = _FAINT / chi**2 * min(unit.R_hat / unit.q1_hat, 0.1)
        return R_hat, R_hat * unit.q0_hat / unit.R_hat
    margin = coupled.replicon(paramagnet, alpha)
    ratio = (1 + alpha * coupled.signal_gain(channels, paramagnet, power=2)) / margin  # q0/R²
    R_hat = _FAINT * min(10 * margin, 1) ** 0.5 / (chi * math.sqrt(ratio))
    return R_hat, (ratio - 1) * R_hat**2


def trace_branch(
    channels: Channels, J: float, paramagnet: one_step.Point, onset: float
) -> tuple[Curve, list[bool]]:
    """The correlated solutions that leave ``paramagnet``, and which pieces are stable.

    R̂ turns back where the copies lock, so the coordinate is a length in ln R̂, ln q̂0 and ln D. It
    ends at a melted teacher, or well down the last unstable piece.
    """
    y, soft, power = int(paramagnet.weight.m), melts(channels.student), 1 + channels.has_paramagnet
    # A step in the cost answers to 1 − q1, which falls like exp(−2(y − 1)D).
    scale = 1 if soft else 1 + (y - 1) * J

    def point(logs: Floats, fineness: float = 1) -> one_step.Point:
        R_hat, q0_hat, D = np.exp([logs[0], logs[1] + power * logs[0], logs[2] / scale])
        return coupled.point(channels, Conjugates(R_hat, q0_hat, q0_hat + D), y, fineness)

    def logs_of(R_hat: float, q0_hat: float, D: float) -> Floats:
        return np.array([math.log(R_hat), math.log(q0_hat / R_hat**power), scale * math.log(D)])

    def one_pass(logs: Floats, alpha: float) -> Floats:
        new = one_step.conjugates(point(logs).example, alpha, J)
        return logs_of(new.R_hat, new.q0_hat, new.D)

    def values(logs: Floats, fineness: float) -> list[float]:
        here = point(logs, fineness)
        (found, new), old = coupled.saddle(here, J), here.weight.hats
        return [old.q0_hat / new.q0_hat - 1, old.D / new.D - 1, *found.rows()[:, 0]]

    def equations(logs: Floats, fineness: float) -> tuple[list[Floats], Saddles]:
        rows = np.transpose([values(column, fineness) for column in logs.T])
        return [*rows[:2]], Saddles(*rows[2:])

    def ended(seen: Saddles) -> bool:
        alpha, returned = seen.alpha, seen.R[-1] < seen.R.max() / 4  # to the unstable paramagnet
        if soft:
            return bool(returned or (seen.one_minus_q[-1] < 3e-7 and alpha[-1] > alpha[-2]))
        return bool(returned or alpha[-1] < alpha.max() / 3)

    R_hat, q0_hat = _start(channels, paramagnet, onset)
    start = logs_of(R_hat, q0_hat, paramagnet.weight.hats.D)
    melted = melted_teacher(THEORIES["rs"], channels) if soft else None
    curve = trace_arc(equations, start, y * R_hat, ended, onset=onset, melted=melted, costly=True)

    # After two folds α rises again, either as a stable piece or as one that is unstable twice.
    stable = [piece.rising for piece in curve.pieces]
    for number, piece in enumerate(curve.pieces):
        if piece.rising and number and piece.t[1] < math.inf:
            t = np.mean(piece.t, keepdims=True)
            alpha, logs = curve.interpolate(t).alpha.item(), curve.hints(t)[:, 0]
            jacobian = approx_fprime(logs, one_pass, 1e-6, alpha)
            stable[number] = bool(np.linalg.eigvals(jacobian).real.max() < 1)
    return curve, stable
