"""At every α the equilibrium is the stable state of largest φ, and each of its jumps is listed."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from symperceptron import Copies, Model, equilibrium, states, thresholds
from symperceptron.theory import alpha_cut, iterate
from symperceptron.theory.phases.solution import solve


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def one_student(seed):
    rng = np.random.default_rng(seed)
    # Near κ = 1 there are two jumps, and narrow loops.
    kappa = (None, log_uniform(rng, 0.05, 4), rng.uniform(0.85, 1.1))[seed % 3]
    return Model(
        kappa,
        rule="symmetric" if kappa else "sign",
        temperature=log_uniform(rng, 0.02, 0.5),
        potential=("constant", "linear")[seed % 2],
    )


def any_copies(seed):
    rng = np.random.default_rng(seed)
    model = Model(rng.uniform(0.5, 2)) if seed % 5 else Model(rule="sign")
    T, J = log_uniform(rng, 0.1, 2), log_uniform(rng, 0.005, 2)
    model = replace(model, temperature=T, potential=("constant", "linear")[seed % 2])
    return Copies(model, count=rng.integers(2, 8), coupling=J)


def nearly_locked_copies(seed):
    """Around the coupling at which the locked states begin to win."""
    rng = np.random.default_rng(seed)
    count, model = rng.integers(3, 6), Model(rng.uniform(0.8, 1.5), temperature=rng.uniform(1, 1.4))
    return Copies(model, count=count, coupling=rng.uniform(1.1, 1.6) / (count - 1))


def assert_the_equilibrium_is_right(model, theory="rs"):
    solution, found = solve(model, theory), thresholds(model, theory=theory)
    # Between two marks no state appears or ends, and the equilibrium is said not to change.
    ends = {end for phase in solution.listed for end in phase.span if 0 < end < np.inf}
    marks = sorted({*ends, *found.first_order}) or [1]
    grid = [np.linspace(a, b, 5)[1:-1] for a, b in pairwise([0, *marks, 2 * marks[-1]])]
    beside = np.outer(found.first_order, [1 - 1e-5, 1 + 1e-5])
    for alpha, here in alpha_cut(model, np.append(grid, beside), theory=theory).groupby("alpha"):
        if alpha > solution.known_up_to:
            assert not here.equilibrium.any() and alpha > found.valid_up_to
            continue
        (winner,) = here[here.equilibrium].itertuples()
        if not winner.valid:
            assert alpha >= found.valid_up_to
            continue
        assert winner.stable, alpha
        assert winner.free_entropy >= here[here.stable].free_entropy.max() - 1e-12, alpha

    jumps = []
    for alpha, *_ in solution.changes:
        before = equilibrium(model, alpha, theory=theory)
        after = equilibrium(model, alpha * (1 + 1e-10) + 1e-12, theory=theory)
        assert before.free_entropy == pytest.approx(after.free_entropy, abs=1e-8)
        if abs(after.R - before.R) > 1e-3 or (after.q1 == 1) != (before.q1 == 1):
            jumps.append(alpha)
    assert found.first_order == tuple(jumps)


@pytest.mark.parametrize("theory", ["rs", "annealed"])
@pytest.mark.parametrize("model", [*map(one_student, range(18))])
def test_one_student(model, theory):
    assert_the_equilibrium_is_right(model, theory)


@pytest.mark.parametrize(
    "copies",
    [
        *map(any_copies, range(10)),
        *(pytest.param(nearly_locked_copies(seed), marks=pytest.mark.slow) for seed in range(10)),
        *(pytest.param(any_copies(seed), marks=pytest.mark.slow) for seed in range(10, 40)),
        *(pytest.param(any_copies(seed), marks=pytest.mark.long) for seed in range(40, 200)),
    ],
)
def test_copies(copies):
    found = thresholds(copies)
    assert (found.obstacle is None) == (found.obstacle_alpha is None)
    assert found.onset >= thresholds(replace(copies.model, temperature=0)).onset
    assert_the_equilibrium_is_right(copies)


@pytest.mark.slow
def test_copies_of_the_sign_rule_learn_in_proportion_to_the_least_alpha():
    copies = any_copies(140)
    assert copies.model.rule == "sign"
    alphas = np.array([*np.geomspace(1e-6, 3e-11, 30), 1e-12])
    overlaps = [equilibrium(copies, alpha).R for alpha in alphas]
    # The quadrature of R has an absolute error of about 1e-13.
    expected = alphas * overlaps[0] / alphas[0]
    assert overlaps[:-1] == pytest.approx(expected[:-1], rel=1e-5, abs=1e-12)
    assert 0 < overlaps[-1] < 1e-10  # it is taken at the least α that can be solved


@pytest.mark.parametrize("model", [*map(one_student, range(12))])
def test_no_stable_state_is_left_out(model):
    """Iteration reaches only listed states, and the glass, of which few are listed, is unstable."""
    found = thresholds(model)
    alpha = 0.93 * (found.spinodal or 2 * found.onset or 2)
    listed = [state.R for state in states(model, alpha) if state.stable]
    for R, q in [(0.1, 0.1), (0.1, 0.6), (0.8, 0.8), (0.999, 0.999)]:
        state = iterate(model, alpha, R=R, q=q)
        assert not state.stable or np.abs(np.subtract(listed, state.R)).min() < 1e-6
    for phase in solve(model, "rs").glass[:1]:
        assert phase.curve.traced.replicon.max() < 1e-6
