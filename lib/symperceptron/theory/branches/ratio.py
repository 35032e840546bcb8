"""The one equation that is left at each R̂ in the replica theory: that for the ratio q̂/R̂.

It is solved where q̂ ≤ R̂. The hints for a solution nearby are ln(q̂/R̂) and its equation's slope.
"""

import numpy as np
from scipy.interpolate import CubicSpline

from symperceptron.channel import Channels
from symperceptron.numerics import Floats, Rows
from symperceptron.numerics.roots import rising_roots
from symperceptron.theory import replica
from symperceptron.theory.results import Saddles

_STEEP = 300  # a slope of V/T


def _hats(channels: Channels, hat: Floats, log_ratio: Floats) -> tuple[Floats, Floats]:
    """R̂ and q̂ from the coordinate along the branch, which is about R̂.

    Where q̂/R̂ falls fast, R̂ turns back, and only a coordinate slanted towards constant q keeps
    growing. It turns back a little at low T, and far where √(1 − q) resolves a steep ramp.
    """
    ratio = np.exp(log_ratio)
    steep = any(knot.slope > _STEEP for knot in channels.student.wrong)
    R_hat = hat * np.exp(0.1 * ratio + steep * 0.7 * np.tanh(3 * ratio))
    return R_hat, R_hat * ratio


def _solve(
    channels: Channels,
    hat: Floats,
    start: Floats,
    slope: Floats,
    tolerance: float,
    fineness: float = 1,
) -> tuple[Saddles, Floats]:
    latest, previous = np.full((2, 1 + len(Saddles._fields), hat.size), np.nan)

    def mismatch(log_ratio: Floats, active: Rows) -> Floats:
        trial = replica.saddles(channels, *_hats(channels, hat[active], log_ratio), fineness)
        previous[:, active] = latest[:, active]
        latest[:, active] = [log_ratio, *trial.rows()]
        return trial.residual

    # The branch is the smallest root. Wherever we looked it is the only one with q̂ < R̂, but at
    # low T another lies within rounding of q̂ = R̂: the first gate stops just short of that one.
    root = rising_roots(
        mismatch,
        start,
        slope=np.clip(slope, 1e-6, 1e3),
        gates=(-1e-5, 0.0),
        high=1e-11,
        tolerance=tolerance,
        noise=100 * tolerance / np.minimum(hat, 1),
    )
    # The last secant step is short enough to carry everything else along with it.
    step = latest[0] - previous[0]
    rates = np.nan_to_num((latest - previous)[1:] / np.where(step == 0, np.nan, step))
    slope = np.where(np.abs(step) > 1e-9, Saddles(*rates).residual, slope)
    return Saddles(*(latest[1:] + (root - latest[0]) * rates)), np.array([root, slope])


def _first_guess(channels: Channels, hat: Floats) -> tuple[Floats, Floats]:
    """ln(q̂/R̂) and its equation's slope, from their forms at the two ends of the branch."""
    if channels.has_paramagnet and (signal := replica.onset_gain(channels)) > 1e-24:
        gain = min(replica.glass_gain(channels) / signal, 1)  # near the onset q̂ = gain × (q̂ + R̂²)
        log_ratio, slope = np.log(gain * hat / (1 - gain + hat)), (1 - gain + hat) / (1 + hat)
    else:
        log_ratio, slope = np.full_like(hat, -1), np.ones_like(hat)
    first = channels.student.wrong[0]
    if first.action == 0:  # near a melted teacher the force is at most the slope of V/T
        log_ratio -= np.log1p(np.cosh(hat) / first.slope)
    return log_ratio, 0.8 * slope


def _scout(channels: Channels, hat: Floats) -> Floats:
    """A guess of ln(q̂/R̂) and of its equation's slope, from a few points solved roughly."""
    few = np.sort(hat)[np.linspace(0, hat.size - 1, max(hat.size // 4, 4)).astype(int)]
    _, hints = _solve(channels, few, *_first_guess(channels, few), tolerance=1e-4, fineness=0.5)
    return np.asarray(CubicSpline(np.log(few), hints, axis=1)(np.log(hat)))


def branch_saddles(
    channels: Channels, hat: Floats, hints: Floats | None, fineness: float
) -> tuple[Saddles, Floats]:
    """The solution on the branch at each R̂ = ``hat`` > 0, and the hints that it leaves."""
    if channels.bayes_optimal:
        found, hints = replica.saddles(channels, hat, hat, fineness), np.zeros((1, hat.size))
        found = found._replace(q=found.R)
    else:
        start, slope = _scout(channels, hat) if hints is None else hints
        found, hints = _solve(channels, hat, start, slope, tolerance=1e-10)
        if fineness != 1:
            found = replica.saddles(channels, *_hats(channels, hat, hints[0]), fineness)
    q_hat = hat * np.exp(hints[0])
    return found._replace(residual=np.abs(found.residual) * np.minimum(q_hat, 1)), hints
