"""Coupled copies: reference values, two limits, and the refusals."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pytest

from symperceptron import Copies, Model, brute_force, equilibrium, states, theory, thresholds
from symperceptron.channel import Channels
from symperceptron.theory import coupled, one_step
from symperceptron.theory.groups import Conjugates


def reference(name):
    return json.loads((Path(__file__).parent / "reference" / name).read_text(encoding="utf-8"))


def copies_of(kappa, temperature, potential, count, coupling, **_):
    rule = "symmetric" if kappa else "sign"
    model = Model(kappa, temperature=temperature, potential=potential, rule=rule)
    return Copies(model, count=count, coupling=coupling)


@pytest.mark.parametrize("row", reference("copies_thresholds.json"))
def test_reference_thresholds(row):
    found = thresholds(copies_of(**row))
    for name in ("onset", "spinodal", "first_order"):
        assert getattr(found, name) == pytest.approx(row[name], abs=1e-6)


@pytest.mark.parametrize("row", reference("copies_states.json"))
def test_reference_states(row):
    found = next(s for s in states(copies_of(**row), row["alpha"]) if s.stable and s.q1 < 1)
    for name in ("R", "q", "q1", "free_entropy", "energy"):
        assert getattr(found, name) == pytest.approx(row[name], abs=1e-6)


@pytest.mark.parametrize("kappa", [1.5, None])
@pytest.mark.parametrize("potential", ["constant", "linear"])
@pytest.mark.parametrize("hats", [(0.2, 0.05, 0.3), (0.6, 0.3, 2.0), (0.02, 1e-3, 0.01)])
def test_the_short_cuts_give_the_one_step_averages(kappa, potential, hats):
    channels, hats = Channels.of(copies_of(kappa, 0.3, potential, 3, 1).model), Conjugates(*hats)
    short, full = coupled.point(channels, hats, 3), one_step.point(channels, hats, 3, fineness=2)
    assert short.at == pytest.approx(full.at, rel=1e-7)
    for function in (one_step.free_entropy, lambda p, alpha: one_step.conjugates(p.example, alpha)):
        assert function(short, 1.0) == pytest.approx(function(full, 1.0), rel=1e-6)


@pytest.mark.parametrize(("kappa", "potential"), [(1.0, "constant"), (None, "linear")])
def test_a_vanishing_coupling_gives_one_copy(kappa, potential):
    copies = copies_of(kappa, 0.5, potential, 3, 1e-6)
    many, one = thresholds(copies), thresholds(copies.model)
    for name in ("onset", "first_order", "spinodal"):
        assert getattr(many, name) == pytest.approx(getattr(one, name), abs=1e-4)
    many, one = equilibrium(copies, 1.3), equilibrium(copies.model, 1.3)
    for name in ("R", "q", "free_entropy", "energy", "entropy", "replicon"):
        assert getattr(many, name) == pytest.approx(getattr(one, name), abs=1e-4)
    assert many.q1 == pytest.approx(one.q, abs=1e-4)
    assert many.vote_overlap > many.R > 0
    assert many.vote_error < many.generalization_error


@pytest.mark.parametrize("potential", ["constant", "linear"])
def test_a_strong_coupling_gives_one_cold_copy(potential):
    copies = copies_of(1.5, 1.5, potential, 5, 2)
    many, one = equilibrium(copies, 1.5), equilibrium(replace(copies.model, temperature=0.3), 1.5)
    assert many.kind == {"constant": "locked", "linear": "correlated"}[potential]
    found = many.R, many.vote_overlap, many.q, many.q1, many.energy, many.replicon
    assert found == pytest.approx((one.R, one.R, one.q, 1, one.energy, one.replicon), abs=1e-4)
    assert many.free_entropy == pytest.approx(one.free_entropy / 5 + 4, abs=1e-5)
    assert many.entropy == pytest.approx(one.entropy / 5, abs=1e-5)


def test_the_equilibrium_can_lock_on_its_way_to_the_teacher():
    copies = copies_of(1, 1, "constant", 3, 0.6)
    kinds = ["paramagnet", "correlated", "locked", "teacher"]
    assert [equilibrium(copies, alpha).kind for alpha in (0, 1.1, 1.19, 1.3)] == kinds
    table = theory.branch(copies, points=20)
    assert list(table[table.equilibrium].kind.unique()) == kinds
    assert (table[table.equilibrium].vote_overlap >= table[table.equilibrium].R - 1e-12).all()
    cut = theory.alpha_cut(copies, [0.5, 1.19])
    assert cut[cut.equilibrium].kind.tolist() == ["paramagnet", "locked"]


def test_a_piece_on_which_alpha_rises_again_need_not_be_stable():
    once = states(copies_of(0.9635, 1.3954, "constant", 5, 0.02145), 2.815)
    assert [s.stable for s in once if s.kind == "correlated"] == [True, False, True, False]
    twice = states(copies_of(None, 0.2642, "constant", 7, 0.00588), 1.52)
    assert [s.stable for s in twice if s.kind == "correlated"].count(True) == 1
    assert [s.kind for s in twice].count("correlated") == 4


@pytest.mark.parametrize(
    ("T", "J", "obstacle", "alpha"), [(0.2, 0.2, "glass", 0.237), (0.5, 0.8, "locking", 0.569)]
)
def test_there_is_no_spurious_onset(T, J, obstacle, alpha):
    copies = copies_of(1, T, "constant", 3, J)
    found = thresholds(copies)
    assert (found.obstacle, found.obstacle_alpha) == (obstacle, pytest.approx(alpha, abs=1e-3))
    assert found.onset == found.spinodal == math.inf
    table = theory.branch(copies, points=10)
    assert "correlated" not in set(table.kind)
    assert table[table.equilibrium].alpha.max() == pytest.approx(
        found.obstacle_alpha if obstacle == "glass" else table.alpha.max()
    )


def test_copies_that_lock_first_jump_to_the_teacher_as_one_cold_student_does():
    found = thresholds(copies_of(1, 0.5, "constant", 3, 0.8))
    cold = thresholds(Model(1, temperature=0.5 / 3))
    assert found.first_order[0] < found.obstacle_alpha
    assert found.first_order[-1] == pytest.approx(cold.first_order[-1])


def test_copies_that_lock_first_have_only_locked_states_past_that_point():
    found = states(copies_of(1, 0.5, "constant", 3, 0.8), 1.0)
    assert {state.kind for state in found if state.stable} == {"locked", "teacher"}


@pytest.mark.parametrize(
    "copies", [copies_of(2, 0.1, "constant", 2, 1e-6), copies_of(0.5, 0.2, "linear", 3, 0.03)]
)
def test_an_equilibrium_that_an_obstacle_may_hide_is_not_valid(copies):
    found = thresholds(copies)
    assert 0.3 < found.valid_up_to <= found.obstacle_alpha < 3
    early, late = equilibrium(copies, 0.3), equilibrium(copies, 3)
    assert early == states(copies, 0.3)[0] and early.kind == "paramagnet" and early.valid
    assert late.free_entropy == max(state.free_entropy for state in states(copies, 3))
    assert not late.valid
    assert theory.alpha_cut(copies, [0.3, 3]).query("equilibrium").alpha.tolist() == [0.3]


def test_copies_that_lock_after_their_onset_keep_the_states_before():
    copies = copies_of(0.5, 0.21, "linear", 3, 0.08)
    found = thresholds(copies)
    assert found.obstacle == "locking"
    assert found.onset < found.obstacle_alpha == found.folds[0]
    between = states(copies, (found.onset + found.obstacle_alpha) / 2)
    assert any(state.stable and 0 < state.R < 0.5 for state in between)


@pytest.mark.parametrize("J", [1.3, 2])
def test_strong_copies_of_the_sign_rule_lock_at_once(J):
    copies = copies_of(None, 2, "constant", 7, J)
    found = thresholds(copies)
    before, after = next(event for event in found.transitions if event.kind == "first_order").states
    assert (before.kind, after.kind) == ("correlated", "locked")
    assert 0.7 < after.alpha / found.folds[0] < 1
    assert before.free_entropy == pytest.approx(after.free_entropy, rel=0, abs=1e-12)


def test_what_cannot_take_copies_says_so():
    copies = copies_of(1, 1, "constant", 3, 0.1)
    for function in (theory.iterate, theory.landscape, theory.clustered_state):
        with pytest.raises(ValueError, match="Copies"):
            function(copies, 1.0)
    for function in (theory.glass_branch, theory.annealing_threshold):
        with pytest.raises(ValueError, match="Copies"):
            function(copies)
    for function in (theory.phase_diagram, theory.special_points):
        with pytest.raises(ValueError, match="Model"):
            function([copies, replace(copies, coupling=0.2)])
    for function, arguments in [
        (brute_force.channel, (1, 0.0, 1.0)),
        (brute_force.annealed_free_entropy, (1.0, 0.5)),
        (brute_force.replica_averages, (1.0, 0.5, 0.5)),
    ]:
        with pytest.raises(ValueError, match="Copies"):
            function(copies, *arguments)
    with pytest.raises(ValueError, match="potential must be 'linear' for the glass of copies"):
        theory.glass_transitions(copies)
    with pytest.raises(ValueError, match="theory must be 'rs'"):
        thresholds(copies, theory="annealed")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"count": 1}, "count must be"),
        ({"count": 8}, "count in the theory"),
        ({"coupling": -1}, "coupling must be"),
        ({"coupling": 0}, "coupling in the theory"),
        ({"model": Model(1)}, "temperature in the theory"),
        ({"model": Model(3, temperature=1)}, "kappa in the theory"),
        ({"model": Model(1, temperature=1, noise=0.1)}, "no noise"),
        ({"model": 1.0}, "must be a Model"),
    ],
)
def test_refusals(change, cause):
    with pytest.raises(ValueError, match=cause):
        thresholds(replace(copies_of(1, 1, "constant", 3, 0.1), **change))


def test_the_equilibrium_can_jump_to_a_state_of_smaller_overlap():
    copies = copies_of(1, 1, "constant", 3, 0.62)
    found = [equilibrium(copies, alpha) for alpha in (1.15, 1.195)]
    assert [state.kind for state in found] == ["locked", "locked"]
    assert [state.free_entropy for state in found] == pytest.approx([0.629957, 0.621400], abs=1e-6)
    jumps = [event for event in thresholds(copies).transitions if event.kind == "first_order"]
    assert [event.states[1].kind for event in jumps] == ["locked", "teacher"]
    assert jumps[0].states[1].R < jumps[0].states[0].R
