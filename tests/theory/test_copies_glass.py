"""The dynamical transition of copies: reference values, two limits, and the slopes of φ."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import log_ndtr, ndtr

from symperceptron import Copies, Model, states, thresholds
from symperceptron.theory import glass_transitions
from symperceptron.theory.glass.clusters import Clusters

REFERENCE = json.loads((Path(__file__).parent / "reference/copies_glass.json").read_text("utf-8"))


def linear(kappa, temperature, count, coupling, **_):
    rule = "symmetric" if kappa else "sign"
    model = Model(kappa, temperature=temperature, potential="linear", rule=rule)
    return Copies(model, count=count, coupling=coupling)


def clusters_at(copies, alpha):
    state = next(state for state in states(copies, alpha) if state.stable)
    return Clusters(copies, alpha, state.R, state.q, state.q1)


@pytest.mark.parametrize("row", REFERENCE, ids=lambda row: f"{row['solution']}-{row['coupling']}")
def test_transitions_match_the_reference(row):
    first = glass_transitions(linear(**row))[0]
    assert (first.kind, first.state) == ("dynamical", row["state"])
    assert (first.alpha, first.q1) == pytest.approx((row["alpha"], row["p"]), abs=5e-5)


@pytest.mark.parametrize(
    ("copies", "T"),
    [
        (linear(0.5, 0.2, 3, 1e-6), 0.2),
        (linear(0.5, 1.0, 5, 2), 0.2),
        pytest.param(linear(2, 0.21, 7, 2), 0.03, marks=pytest.mark.slow),
        pytest.param(linear(None, 0.21, 7, 2), 0.03, marks=pytest.mark.slow),
    ],
)
def test_no_coupling_is_one_student_and_a_strong_one_is_a_colder_student(copies, T):
    (found, *_), (one, *_) = map(glass_transitions, (copies, replace(copies.model, temperature=T)))
    assert found.state == one.state
    assert (found.alpha, found.q1) == pytest.approx((one.alpha, one.q1), abs=2e-5)


def test_a_replicon_that_vanishes_first_is_a_continuous_transition():
    copies = linear(0.5, 0.5, 7, 0.1)
    found, (transition, *_) = thresholds(copies), glass_transitions(copies)
    assert found.obstacle == "glass"
    assert transition.alpha == pytest.approx(found.obstacle_alpha, abs=2e-5)
    assert transition.q1 == 0


def channel(label, omega, v, kappa, T):
    """Z_σ of the linear potential. It takes complex fields too."""

    def tail(distance):
        return np.exp(v / (2 * T**2) - distance / T + log_ndtr((distance - v / T) / v**0.5))

    def inside(x):  # the part of the field's Gaussian that is between the margin and 0
        return tail(kappa - x) - np.exp(-kappa / T) * tail(-x)

    between = ndtr((kappa - omega) / v**0.5) - ndtr((-kappa - omega) / v**0.5)
    if label > 0:
        return between + tail(omega - kappa) + tail(-omega - kappa)
    return 1 - between + inside(omega) + inside(-omega)


def slope_in_m(Z, own, shared, inner):
    """∂/∂m of (ln E Y^m)/m at m = 1, for Y = E_g Z(x1 + √inner g) Z(x2 + √inner g).

    The variance of each x is ``own``, and their covariance is ``shared``. An ``inner`` below zero,
    which a finite difference may ask for, continues Y analytically.
    """
    x, g = np.linspace(-9.5, 9.5, 420) * own**0.5, np.linspace(-10, 10, 81)
    factor, Dg = Z(x[:, None] + np.emath.sqrt(inner) * g), np.exp(-(g**2) / 2)
    Y = ((factor * Dg / Dg.sum()) @ factor.T).real
    if own == shared:
        Y, density = Y.diagonal(), np.exp(-(x**2) / (2 * own))
    else:
        plus, minus = np.add.outer(x, x) ** 2, np.subtract.outer(x, x) ** 2
        density = np.exp(-plus / (4 * (own + shared)) - minus / (4 * (own - shared)))
    Y = np.maximum(Y, 1e-100)
    return np.average(np.log(Y), weights=density * Y) - np.log(np.average(Y, weights=density))


def one_pass(copies, alpha, q1, D, A, B):
    """p, and the new A and B, from the slopes of ∂φ/∂m in the paramagnet of two copies.

    That is −(p p̂ + r r̂)/2 + weights + examples, with p̂ = A + B and r̂ = B.
    """
    kappa, T, share = copies.model.kappa, copies.model.temperature, 2 * ndtr(copies.model.kappa) - 1

    def weights(p_hat, r_hat):  # the term −(q̂1 + A)/2 does not depend on m
        return slope_in_m(lambda b: 2 * np.cosh(b), p_hat, r_hat, D - r_hat) / 2

    def examples(p, r):
        v, c = 1 - p - (q1 - r), q1 - r
        plus, minus = (
            slope_in_m(lambda x, s=s: channel(s, x, v, kappa, T), p, r, c) for s in (1, -1)
        )
        return alpha * (share * plus + (1 - share) * minus) / 2

    def twice_the_slopes(f, a, b, h):
        if not A:  # the two are equal, and move together
            return [(f(a + h, b + h) - f(a - h, b - h)) / (2 * h)] * 2
        return (f(a + h, b) - f(a - h, b)) / h, (f(a, b + h) - f(a, b - h)) / h

    p, r = twice_the_slopes(weights, A + B, B, 1e-4)
    p_hat, r_hat = twice_the_slopes(examples, p, r, 1e-6)
    return p, p_hat - r_hat, r_hat


def test_a_group_that_freezes_solves_the_equations_of_the_free_entropy():
    copies, alpha, B = linear(0.7, 0.6, 2, 0.9), 1.4, 0.6
    clusters = clusters_at(copies, alpha)
    p, _, new_B = one_pass(copies, alpha, clusters.state.at.q1, clusters.hats.D, 0, B)
    assert clusters.group_freezes(B)[:2] == pytest.approx((new_B / B, p), abs=1e-5)


@pytest.mark.parametrize(("T", "J"), [(0.2, 0.03), (0.1, 0.2)])
def test_copies_that_freeze_one_by_one_nearly_solve_them(T, J):
    """The library takes B = D − J. The full equations have an equation for B too."""
    copies = linear(0.5, T, 2, J)
    alpha = glass_transitions(copies)[0].alpha
    clusters = clusters_at(copies, alpha)
    A, D, q1 = clusters.peak.hat, clusters.hats.D, clusters.state.at.q1
    B = one_pass(copies, alpha, q1, D, A, D - J)[2]
    p, new_A, new_B = one_pass(copies, alpha, q1, D, A, B)
    assert (p, new_A / A, new_B) == pytest.approx((clusters.peak.overlap, 1, B), abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(4, 40))]
)
def test_transitions_agree_with_a_dense_scan(seed):
    rng = np.random.default_rng(seed)
    kappa, count = rng.uniform(0.5, 2 if seed % 2 else 0.8), rng.integers(2, 8)
    T, J = np.exp(rng.uniform(np.log([0.1, 0.005]), np.log([0.15 * count, 2])))
    copies = linear(kappa if seed % 5 != 3 else None, T, count, J)
    found, transitions = thresholds(copies), glass_transitions(copies)
    # Just before the state that grows from α = 0 ends, it has clusters if they have appeared.
    alpha = 0.999 * (found.folds[0] if found.folds and found.continuous else found.onset)
    if not (alpha := min(alpha, 0.999 * (found.obstacle_alpha or np.inf))):
        return
    clusters = clusters_at(copies, alpha)
    trials = [clusters.each_freezes(A) for A in np.geomspace(0.5, 60, 20)]
    trials += map(clusters.group_freezes, (clusters.hats.D - J) * np.geomspace(1e-3, 1, 30))
    glassy = max(trials).gain > 1
    assert glassy == (clusters.peak.gain > 1)
    assert not glassy or any(transition.alpha < alpha for transition in transitions)
