"""The replica-symmetric theory. See :doc:`/chapters/replica`."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import PchipInterpolator

from symperceptron.model import Floats, Model, checked, checked_alpha
from symperceptron.theory.integrals import (
    Overlaps,
    boundary_weight,
    channels,
    example_averages,
    label_probabilities,
    weight_averages,
)
from symperceptron.theory.results import Points
from symperceptron.theory.roots import rising_roots

__all__ = ["update"]

HAS_REPLICAS = True
_LARGEST_Q_HAT = 1e8  # the average over h takes 64√q̂ nodes


def onset(model: Model) -> float:
    """The α at which the paramagnet yields to R > 0."""
    student = channels(model)[1]
    return 1 / (boundary_weight(model) * (student.curvature(-1) - student.curvature(1)))


def paramagnet(model: Model) -> tuple[float, float, float]:
    """Σ P ln Z, the energy and the replicon's fall, each per unit of α, at R = q = 0."""
    student = channels(model)[1]
    total = np.zeros(3)
    for label, probability in label_probabilities(model).items():
        Z = student(label, 0.0, 1.0)
        total += probability * np.array([Z.log_z, Z.energy, Z.df**2])
    return float(total[0]), float(total[1]), float(total[2])


def _evaluate(model: Model, R_hat: Floats, q_hat: Floats, *, full: bool) -> Points:
    """All that follows from R̂ and q̂. ``residual`` is signed: ln of q̂ over its equation."""
    refinement = 2 if full else 1
    weight = weight_averages(R_hat, q_hat, refinement=refinement)
    example = example_averages(model, weight.overlaps, full=full, refinement=refinement)
    if R_hat.any():
        alpha, log_hat_ratio = R_hat / example.signal, np.log(q_hat / R_hat)
    else:
        alpha, log_hat_ratio = q_hat / example.noise, np.zeros_like(q_hat)
    unknown = np.full_like(alpha, np.nan)
    return Points(
        alpha=alpha,
        R=weight.overlaps.R,
        q=weight.overlaps.R if model.bayes_optimal else weight.overlaps.q,
        one_minus_q=weight.overlaps.one_minus_q,
        log_hat_ratio=log_hat_ratio,
        entropic=weight.entropic,
        energetic=example.energetic,
        energy=alpha * example.energy if full else unknown,
        replicon=1 - alpha * example.stiffness * weight.sech4 if full else unknown,
        residual=np.log(q_hat / (alpha * example.noise)),
    )


def _hats(model: Model, hat: Floats, log_hat_ratio: Floats) -> tuple[Floats, Floats]:
    """R̂ and q̂ from the coordinate along the branch, which is R̂ itself unless the cost is steep.

    A steep ramp acts as a jump until √(1 − q) resolves it. There q̂ collapses so fast that R̂
    turns back, and only a coordinate slanted towards constant q keeps growing.
    """
    ratio = np.exp(log_hat_ratio)
    steep = 0 < 300 * model.temperature < max(model.cost_function.slopes)
    R_hat = hat * np.exp(0.7 * np.tanh(3 * ratio)) if steep else hat
    return R_hat, R_hat * ratio


def points(model: Model, hat: Floats, guess: Floats | None = None, *, full: bool = False) -> Points:
    """The solution on the branch at each R̂ = ``hat`` > 0. ``guess`` is for ln(q̂/R̂)."""
    if model.bayes_optimal:
        found = _evaluate(model, hat, hat, full=full)
    else:
        if guess is None and hat.size > 16:
            few = np.sort(hat)[np.linspace(0, hat.size - 1, hat.size // 5).astype(int)]
            scouts = _solve_for_q_hat(model, few, None, rough=True)
            guess = PchipInterpolator(np.log(few), scouts.log_hat_ratio)(np.log(hat))
        found = _solve_for_q_hat(model, hat, guess)
        if full:
            found = _evaluate(model, *_hats(model, hat, found.log_hat_ratio), full=True)
    q_hat = hat * np.exp(found.log_hat_ratio)
    return found._replace(residual=np.abs(found.residual) * np.minimum(q_hat, 1))


def _solve_for_q_hat(
    model: Model, hat: Floats, guess: Floats | None, *, rough: bool = False
) -> Points:
    latest, previous = np.zeros((2, len(Points._fields), hat.size))

    def mismatch(log_hat_ratio: Floats, active: NDArray[np.intp]) -> Floats:
        trial = _evaluate(model, *_hats(model, hat[active], log_hat_ratio), full=False)
        previous[:, active] = latest[:, active]
        latest[:, active] = trial._replace(log_hat_ratio=log_hat_ratio)
        return trial.residual

    # The branch is the smallest root. Wherever we looked it is the only one with q̂ < R̂, but at
    # low T another lies within rounding of q̂ = R̂: the first gate stops just short of that one.
    start = np.full_like(hat, -1.0) if guess is None else guess
    tolerance = 1e-6 if rough else 1e-12
    root = rising_roots(mismatch, start, gates=(-1e-5, 0.0), high=1e-11, tolerance=tolerance)
    # The last secant step is short enough to carry everything else along with it.
    at, before = Points(*latest).log_hat_ratio, Points(*previous).log_hat_ratio
    share = (root - at) / np.where(root == at, 1, at - before)
    return Points(*(latest + share * (latest - previous)))


def glass_onset(model: Model) -> float:
    """The α at which the paramagnet yields to q > 0 at R = 0."""
    return 1 / paramagnet(model)[2]


def glass_points(
    model: Model, q_hat: Floats, guess: Floats | None = None, *, full: bool = False
) -> Points:
    """The solution with R = 0 and each q̂ > 0."""
    found = _evaluate(model, np.zeros_like(q_hat), q_hat, full=full)
    return found._replace(residual=np.abs(found.residual))


def glass_signal_margin(model: Model, q_hat: Floats) -> Floats:
    """1 − α a (1 − q) E[∂f₋ − ∂f₊] on the glass: positive where it resists a small R."""
    overlaps = weight_averages(np.zeros_like(q_hat), q_hat).overlaps
    example = example_averages(model, overlaps)
    alpha = q_hat / example.noise
    return 1 - alpha * boundary_weight(model) * overlaps.one_minus_q * example.drive


def update(model: Model, alpha: float, R: float, q: float) -> tuple[float, float]:
    """One pass through the four saddle equations, from (R, q), with R² ≤ q, to the next (R, q).

    At T = 0 and q = R this is the state evolution of message passing. The paramagnet is a fixed
    point, and so is a student within 1e-12 of the teacher.

    Example:
        >>> R = q = 0.01
        >>> for _ in range(200):
        ...     R, q = update(Model(kappa=1.5), 1.5, R, q)
        >>> round(R, 4)
        0.4445
    """
    alpha, R, q = checked_alpha(alpha), checked("R", R, 0, 1), checked("q", q, 0, 1)
    if R * R > q * (1 + 1e-12) or (q == 1 and R < 1 - 1e-12):
        raise ValueError(f"q must be at least R² and less than 1, got R = {R} and q = {q}")
    if q < 1e-24:
        return 0.0, 0.0
    if R >= 1 - 1e-12:
        return 1.0, 1.0
    overlaps = Overlaps(*np.array([[R], [q], [1 - R], [1 - q], [max(q - R * R, 1e-30 * q)]]))
    signal, noise, *_ = example_averages(model, overlaps, full=False)
    R_hat, q_hat = alpha * np.maximum(signal, 0), np.maximum(alpha * noise, 1e-100)
    if R_hat[0] > 20 + 8 * math.sqrt(q_hat[0]):
        return 1.0, 1.0
    if q_hat[0] > _LARGEST_Q_HAT:
        raise ValueError(f"alpha is too large for one pass from R = {R}, q = {q}, got {alpha}")
    new = weight_averages(R_hat, q_hat).overlaps
    # On q = R the two agree exactly, and rounding must not be left to pull them apart.
    tied = model.bayes_optimal and q == R
    return float(new.R[0]), float(new.R[0] if tied else new.q[0])
