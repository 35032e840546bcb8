"""Any rule, margin and noise. Each answer is held to something that does not follow the branch."""

import math
from dataclasses import replace

import numpy as np
import pytest

from symperceptron import Copies, Model, brute_force, equilibrium, states, thresholds
from symperceptron.channel import Channels
from symperceptron.theory import (
    alpha_cut,
    branch,
    glass_branch,
    glass_transitions,
    iterate,
    landscape,
    phase_diagram,
    replica,
)
from symperceptron.theory.branches import theories
from symperceptron.theory.phases.solution import solve

pytestmark = pytest.mark.filterwarnings("error")
GLASS_FIRST = Model(1, temperature=0.25, noise=0.05)


def wedge(K, **settings):
    return Model(rule=[(-K, 0), (K, math.inf)], **settings)


def random_model(seed):
    """By turns: a rule, a rule with noise, a margin with noise, and a student's own margin."""
    rng, kind = np.random.default_rng(seed), seed // 2 % 4
    kappa, T, noise, ratio = np.exp(
        rng.uniform(*np.log([[0.5, 0.2, 0.01, 0.8], [2, 1, 0.1, 1.25]]))
    )
    settings = {"temperature": T, "potential": ("constant", "linear")[seed % 2]}
    settings["noise"] = noise * (kind in (1, 2))
    if kind > 1:
        return Model(kappa, student_kappa=kappa * ratio if kind == 3 else None, **settings)
    ends = [-math.inf] * rng.integers(2) + sorted(
        {*rng.uniform(-2, 2, rng.integers(1, 4)).round(1)}
    )
    ends += [math.inf] * (len(ends) % 2)
    return Model(rule=list(zip(ends[::2], ends[1::2], strict=True)), **settings)


MODELS = [
    *map(random_model, range(8)),
    *(pytest.param(random_model(seed), marks=pytest.mark.long) for seed in range(8, 15)),
]


def on_the_branch(model, theory):
    """An α at which the branch has a state with R near 0.6."""
    traced = solve(model, theory).curve.traced
    return float(traced.alpha[np.abs(traced.R - 0.6).argmin()])


@pytest.mark.parametrize("model", MODELS)
def test_iteration_reaches_listed_states_and_the_equilibrium_is_the_best_of_them(model):
    found = thresholds(model)
    for alpha in np.array([0.85, 1.3]) * (found.spinodal or on_the_branch(model, "rs")):
        listed, best = states(model, alpha), equilibrium(model, alpha)
        assert best.valid or alpha > found.valid_up_to
        for R, q in [(0.1, 0.1), (0.999, 0.999)]:
            reached = iterate(model, alpha, R=R, q=q)
            twin = min(
                listed, key=lambda state: abs(state.R - reached.R) + abs(state.q - reached.q)
            )
            for key in ("R", "q", "free_entropy", "energy"):
                assert getattr(twin, key) == pytest.approx(getattr(reached, key), abs=1e-6), key
            assert best.free_entropy >= reached.free_entropy - 1e-8
        assert all(best.free_entropy >= s.free_entropy - 1e-12 for s in listed if s.stable)


@pytest.mark.parametrize("model", MODELS)
def test_each_state_is_a_stationary_point_of_the_free_entropy(model):
    alpha = on_the_branch(model, "rs")
    (state, *_) = (s for s in states(model, alpha) if 0.3 < s.R and s.q < 0.95)
    plain = brute_force.replica_averages(model, alpha, state.R, state.q)
    for key in ("R", "q", "free_entropy", "energy", "replicon"):
        assert getattr(state, key) == pytest.approx(plain[key], abs=1e-6), key

    # Its slope in T is the energy only if no term comes from the change of R and q.
    T, step = model.temperature, 1e-5
    cold, here, warm = (
        alpha_cut(replace(model, temperature=T + d), [alpha]) for d in (-step, 0, step)
    )
    slopes = (warm.free_entropy - cold.free_entropy) / (2 * step)
    assert here.energy.tolist() == pytest.approx((T**2 * slopes).tolist(), abs=1e-5)


@pytest.mark.parametrize("model", MODELS[:8])
def test_annealed_states_are_stationary_points_of_the_brute_force_landscape(model):
    alpha = on_the_branch(model, "annealed")
    (state, *_) = (s for s in states(model, alpha, theory="annealed") if 0.3 < s.R < 0.95)
    left, right = (
        brute_force.annealed_free_entropy(model, alpha, state.R + d) for d in (-1e-4, 1e-4)
    )
    assert (left + right) / 2 == pytest.approx(state.free_entropy, abs=1e-7)
    assert (right - left) / 2e-4 == pytest.approx(0, abs=1e-5)
    best = equilibrium(model, alpha, theory="annealed").free_entropy
    assert best >= landscape(model, alpha, theory="annealed").free_entropy.max() - 1e-9


@pytest.mark.parametrize("theory", ["rs", "annealed"])
def test_both_coordinates_give_the_same_folds(theory):
    channels = Channels.of(Model(1.0, temperature=0.2, potential="linear"))
    tracers = theories.by_R_hat, theories.by_arclength
    first, second = (trace(theories.THEORIES[theory], channels).pieces for trace in tracers)
    assert [p.alpha[1] for p in first] == pytest.approx([p.alpha[1] for p in second], rel=1e-8)


def test_a_named_rule_is_its_intervals_and_the_labels_may_be_swapped():
    named = thresholds(Model(1.2, temperature=0.3))
    for rule in ([(-1.2, 1.2)], [(-math.inf, -1.2), (1.2, math.inf)]):
        found = thresholds(Model(rule=rule, temperature=0.3))
        for key in ("onset", "first_order", "folds"):
            assert getattr(found, key) == pytest.approx(getattr(named, key), rel=1e-9)


@pytest.mark.parametrize("theory", ["rs", "annealed"])
@pytest.mark.parametrize("kappa", [0.5, 1.5])
def test_a_window_that_is_all_but_even_has_the_thresholds_of_the_even_one(kappa, theory):
    models = [Model(rule=[(-kappa, kappa + shift)], temperature=0.5) for shift in (0, 1e-6)]
    even, found = (thresholds(model, theory=theory) for model in models)
    assert found.onset == 0
    assert found.first_order == pytest.approx(even.first_order, rel=1e-5)
    assert found.spinodal == pytest.approx(even.spinodal, rel=1e-3)
    early = [equilibrium(model, 0.3, theory=theory) for model in models]
    for key in ("R", "free_entropy", "energy", "entropy", "replicon"):
        assert getattr(early[1], key) == pytest.approx(getattr(early[0], key), abs=1e-6), key


@pytest.mark.parametrize("K", [math.sqrt(2 * math.log(2)), 1.17741])
def test_the_reversed_wedge_that_hides_its_teacher_jumps_at_the_counting_bound(K):
    found = thresholds(wedge(K))
    assert (found.onset, found.spinodal) == (math.inf, math.inf)
    assert found.first_order == pytest.approx([1], rel=1e-9)
    assert [s.kind for s in states(wedge(K), 1e6) if s.stable] == ["paramagnet", "teacher"]
    assert branch(wedge(K)).query("equilibrium").kind.unique().tolist() == ["paramagnet", "teacher"]


def test_an_instability_past_the_largest_alpha_is_still_finite():
    hot = Model(5, temperature=100)
    assert 1e12 < glass_branch(hot, points=5).alpha.iloc[0] < math.inf
    assert 1e12 < thresholds(replace(hot, noise=0.4), theory="annealed").onset < math.inf


def test_a_glass_that_comes_first_is_the_equilibrium_until_the_onset():
    found = thresholds(GLASS_FIRST)
    assert found.valid_up_to == pytest.approx(0.98753, abs=5e-6)
    assert found.transitions[0].states[0].kind == "glass"
    alphas = [0.98, 1.0, 0.999 * found.onset, 1.001 * found.onset]
    cut = alpha_cut(GLASS_FIRST, alphas).query("equilibrium")
    assert cut.kind.tolist() == ["paramagnet", "glass", "glass", "correlated"]
    assert cut.valid.tolist() == [True, False, False, False]
    for alpha, grows in zip(alphas[2:], (False, True), strict=True):
        q = iterate(GLASS_FIRST, alpha, R=0, q=0.1).q
        assert (replica.update(GLASS_FIRST, alpha, 1e-6, q)[0] > 1e-6) == grows


def test_a_wrong_margin_takes_the_teacher_away_at_every_alpha():
    model = Model(1.5, temperature=0.5, student_kappa=1.3)
    limit = thresholds(model).valid_up_to
    assert [equilibrium(model, limit * side).valid for side in (0.999, 1.001)] == [True, False]
    assert "teacher" not in {state.kind for state in states(model, 1e12)}
    assert equilibrium(model, 1e12).R < 1 - 1e-4


def test_the_melted_teacher_makes_the_errors_of_the_teacher():
    model = Model(1.5, temperature=0.3, potential="linear", noise=0.02)
    field, step = np.linspace(-9, 9, 180_001, retstep=True)
    density = np.exp(-(field**2) / 2) / math.sqrt(2 * math.pi)
    flipped = 0.02 * step * density @ model.cost(-model.label(field), field)
    state = equilibrium(model, 1e9)
    assert (state.R, state.energy / 1e9) == pytest.approx((1, flipped), rel=1e-7)


def test_a_diagram_has_the_line_at_which_the_theory_stops_being_valid():
    models = [replace(GLASS_FIRST, temperature=T) for T in (0.25, 0.26)]
    line = phase_diagram(models).query("kind == 'valid_up_to'")
    assert line.alpha.tolist() == [thresholds(model).valid_up_to for model in models]
    assert line.line.nunique() == 1


@pytest.mark.slow
def test_a_diagram_may_cross_the_nishimori_line_below_which_the_glass_comes_first():
    lines = phase_diagram([replace(GLASS_FIRST, temperature=T) for T in (0.33, 0.35)])
    onset = lines.query("kind == 'onset'")
    assert (onset.before.unique().tolist(), onset.line.nunique()) == (["glass", "paramagnet"], 1)
    tip = lines.query("kind == 'valid_up_to'").temperature.max()
    assert tip == pytest.approx(GLASS_FIRST.nishimori_temperature, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{"student_kappa": 1.2}, {"noise": 0.03}])
@pytest.mark.parametrize("T", [0.1, pytest.param(0.03, marks=pytest.mark.long)])
def test_a_branch_may_return_to_the_glass_from_which_another_leaves(T, settings):
    model = Model(1, temperature=T, **settings)
    found = thresholds(model)
    # Iteration from a small R finds the first branch, and then the glass.
    for alpha, kind in [(1.5, "correlated"), (3.2, "glass")]:
        reached = iterate(model, alpha, R=0.01, q=0.3)
        twin = min(states(model, alpha), key=lambda s: abs(s.R - reached.R) + abs(s.q - reached.q))
        assert (twin.kind, reached.kind) == (kind, kind)
        assert (twin.q, twin.free_entropy) == pytest.approx((reached.q, reached.free_entropy))
    (jump,) = (event for event in found.transitions if event.kind == "first_order")
    before, after = jump.states
    assert before.free_entropy == pytest.approx(after.free_entropy)
    q = 0.99 if after.kind == "teacher" else after.q
    assert iterate(model, jump.alpha, R=0.99 * after.R, q=q).R == pytest.approx(after.R)
    assert found.valid_up_to < found.onset < jump.alpha < found.spinodal
    table = branch(model, points=10)
    spans = table[table.equilibrium].groupby("piece").alpha.agg(np.ptp)
    assert spans.sum() == pytest.approx(table.alpha.max())
    with pytest.raises(ValueError, match="returns to the glass"):
        phase_diagram([model])


@pytest.mark.slow
def test_a_jump_early_in_a_long_glass_is_where_the_free_entropies_cross():
    model = Model(0.3, temperature=0.1, noise=0.3)  # its glass lasts up to α = 1e4
    *_, jump = (event for event in thresholds(model).transitions if event.kind == "first_order")
    glass, teacher = jump.states
    assert (glass.kind, teacher.kind) == ("glass", "teacher")
    assert glass.free_entropy == pytest.approx(teacher.free_entropy)
    assert equilibrium(model, 250).kind == "teacher"


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"kappa": 1, "noise": 0.05},
        pytest.param({"kappa": 1, "student_kappa": 1.2}, marks=pytest.mark.long),
        {"rule": "sign", "noise": 0.4, "potential": "linear"},
    ],
)
def test_the_coldest_students_who_must_err_have_the_states_that_iteration_finds(settings):
    model = Model(temperature=1e-4, **settings)
    assert thresholds(model).valid_up_to < 1
    reached = iterate(model, 4, R=0.01, q=0.99)
    twin = min(states(model, 4), key=lambda s: abs(s.R - reached.R) + abs(s.q - reached.q))
    assert (1 - twin.q, twin.free_entropy) == pytest.approx((1 - reached.q, reached.free_entropy))
    assert equilibrium(model, 330).R > 0.97


def test_a_margin_within_rounding_of_the_teachers_is_the_teachers():
    plain = Model(0.3, temperature=0.5)
    assert thresholds(replace(plain, student_kappa=0.1 + 0.2)) == thresholds(plain)


@pytest.mark.slow
def test_a_diagram_may_vary_the_students_margin_through_the_teachers():
    models = [Model(1.5, temperature=0.5, student_kappa=k) for k in (1.48, None, 1.51)]
    lines = phase_diagram(models)
    assert set(lines.varying) == {"student_kappa"}
    onset = lines.query("kind == 'onset'").set_index("student_kappa").alpha
    assert onset[[1.48, 1.5, 1.51]].tolist() == [thresholds(model).onset for model in models]
    assert "student_kappa" not in phase_diagram(models[1:2])


def test_the_one_step_theories_take_named_rules_alone():
    model = Model(rule=[(-1, 2)], temperature=0.5)
    with pytest.raises(ValueError, match="rule for the glass must be"):
        glass_transitions(model)
    with pytest.raises(ValueError, match="rule in the theory of copies must be"):
        thresholds(Copies(model, count=2, coupling=0.1))


@pytest.mark.parametrize("potential", ["constant", "linear"])
@pytest.mark.parametrize("kappa", [0.02, 1, 5])
def test_the_lowest_temperature_is_all_but_zero(kappa, potential):
    cold = thresholds(Model(kappa, temperature=1e-4, potential=potential))
    for key in ("onset", "first_order", "spinodal"):
        expected = getattr(thresholds(Model(kappa)), key)
        assert getattr(cold, key) == pytest.approx(expected, rel=1e-4 / min(kappa / 2, 0.2))
