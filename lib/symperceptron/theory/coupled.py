"""y coupled copies: the one-step equations with m = y. See :doc:`/chapters/copies`.

Free entropies here leave out J(y − 1)/2, which is that of the teacher.
"""

import numpy as np

from symperceptron.channel import LABELS, Channels
from symperceptron.numerics import Floats
from symperceptron.theory import one_step
from symperceptron.theory.groups import Conjugates, CopiedWeight, GroupExample, shared_field
from symperceptron.theory.results import Saddles

__all__: list[str] = []


def point(channels: Channels, hats: Conjugates, y: int, fineness: float = 1) -> one_step.Point:
    """Half a pass through the equations, with the finite sum over S (eq-copies-prior)."""
    weight = CopiedWeight(hats, y, shared_field(hats, y, fineness))
    at = weight.overlaps()
    return one_step.Point(weight, at, GroupExample(channels, at, y, fineness, copies=True))


def response(example: GroupExample) -> Floats:
    """C = ∂⟨f⟩ = ⟨f′⟩ + y(⟨f²⟩ − ⟨f⟩²), as the field that all copies share is moved."""
    return example.within(example.Z.df) + example.m * example.variance(example.Z.f)


def replicon(point: one_step.Point, alpha: float) -> float:
    """1 − α E[Σ P C²] E[χ²], between groups, where χ = Var S/y (eq-copies-replicon)."""
    weight, _, example = point
    assert isinstance(weight, CopiedWeight)
    return 1 - alpha * example.mean(example.P * response(example) ** 2) * weight.mean(weight.chi**2)


def signal_gain(channels: Channels, point: one_step.Point, power: int = 1) -> float:
    """Σ P″ (χC)^power in the paramagnet. A pass multiplies a small R by α times the first."""
    _, at, example = point
    chi, curvature = 1 + (example.m - 1) * at.q1, [[channels.teacher.curvature(s)] for s in LABELS]
    return example.mean(example.P * curvature * (chi * response(example)) ** power)


def saddle(point: one_step.Point, J: float, excess: float = 0) -> tuple[Saddles, Conjugates]:
    """All that follows from the conjugates, and what a pass makes of them.

    The equation for R̂ gives α. The paramagnet has R̂ = 0 at any α, so there that for q̂1 does,
    from the ``excess`` D − J, which a subtraction would lose in rounding.
    """
    weight, at, example = point
    assert isinstance(weight, CopiedWeight)
    hats, unit = weight.hats, one_step.conjugates(example, alpha=1)
    alpha = hats.R_hat / unit.R_hat if hats.R_hat else excess / unit.D
    found = {
        "alpha": alpha,
        "R": at.R,
        "q": at.q0,
        "one_minus_q": at.one_minus_q1 + at.gap,
        "entropic": one_step.entropic_term(weight, at, J) - J * (weight.m - 1) / 2,
        "energetic": one_step.energetic_term(example),
        "energy": one_step.energy(example, alpha),
        "replicon": replicon(point, alpha),
        "q1": at.q1,
        "vote": weight.mean(weight.within(np.sign(weight.S))) * bool(hats.R_hat),
    }
    new = Conjugates(alpha * unit.R_hat, alpha * unit.q0_hat, alpha * unit.q1_hat + J)
    return Saddles(**{name: np.array([value]) for name, value in found.items()}), new
