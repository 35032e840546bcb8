"""The one-step equations, and the transitions, states and thresholds that follow from them."""

import json
import math
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import comb

from symperceptron import Model, Potential, states, thresholds
from symperceptron.channel import Channels
from symperceptron.theory import (
    annealing_threshold,
    averages,
    clustered_state,
    glass_transitions,
    one_step,
    replica,
)
from symperceptron.theory.glass.clusters import Clusters
from symperceptron.theory.groups import Conjugates, GroupExample, GroupOverlaps, GroupWeight

REFERENCE = json.loads((Path(__file__).parent / "reference" / "glass.json").read_text("utf-8"))
KNOTS = np.linspace(0, 2, 9)
POTENTIALS = {
    "linear": "linear",
    "capped": Potential(distances=[0, 0.3], costs=[0, 0.3]),
    "steepest": Potential(distances=[0, 0.01], costs=[0, 1]),
    "quadratic": Potential(distances=KNOTS, costs=KNOTS**2, slope=4),
    "two scales": Potential(distances=[0, 0.004, 0.5], costs=[0, 0.1, 0.2], slope=1),
}
SLOW_START = Potential(distances=[0, 0.3], costs=[0, 0.001], slope=1)
MODELS = [
    Model(1.5, temperature=0.1, potential="linear"),
    Model(0.7, temperature=0.4),
    Model(rule="sign", temperature=0.2, potential=POTENTIALS["capped"]),
    Model(rule=[(-1, 2)], temperature=0.3, potential="linear"),
]


def linear(kappa, T=0.0):
    return Model(kappa, temperature=T, potential="linear", rule="symmetric" if kappa else "sign")


def lowest(model, alpha):
    return next(state for state in states(model, alpha) if state.stable)


def free_point(model, m, R, q0, q1, *hats):
    """The averages at six numbers that need not solve any equation."""
    at = GroupOverlaps(R, q0, q1, 1 - q1, q1 - q0, q0 - R * R)
    return one_step.Point(
        GroupWeight(Conjugates(*hats), m), at, GroupExample(Channels.of(model), at, m)
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("m", "J"), [(0.4, 0), (1.3, 0), (3, 0.3)])
def test_each_equation_is_a_slope_of_the_free_entropy(model, m, J):
    alpha, x = 1.7, np.array([0.5, 0.4, 0.9, 0.6, 0.5, 2.5])

    def phi(x, m=m, model=model):
        return one_step.free_entropy(free_point(model, m, *x), alpha, J)

    point = free_point(model, m, *x)
    new = [*one_step.overlaps(point.weight)[:3], *one_step.conjugates(point.example, alpha, J)]
    misses = np.roll((np.array(new) - x) * np.tile([1, -m / 2, (m - 1) / 2], 2), 3)
    slopes = [(phi(x + step) - phi(x - step)) / 2e-4 for step in 1e-4 * np.eye(6)]
    assert slopes == pytest.approx(misses, abs=1e-5)

    beta = 1 / model.temperature
    cold, warm = (phi(x, model=replace(model, temperature=1 / (beta + d))) for d in (1e-3, -1e-3))
    assert one_step.energy(point.example, alpha) == pytest.approx((warm - cold) / 2e-3, abs=1e-6)
    if not J:
        slope = (phi(x, m + 1e-4) - phi(x, m - 1e-4)) / 2e-4
        assert one_step.complexity(point, alpha) == pytest.approx(-m * m * slope, abs=1e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("m", "D"), [(1, 9), (1, 40), (0.3, 1e-9), (4, 1e-9)])
def test_one_group_or_no_gap_gives_the_symmetric_theory(model, m, D):
    channels, R_hat, q_hat = Channels.of(model), np.array([1.1]), np.array([0.8])
    plain = replica.saddles(channels, R_hat, q_hat, 2)
    alpha = plain.alpha.item()
    point = one_step.point(channels, Conjugates(1.1, 0.8, 0.8 + D), m)
    example = averages.example(channels, averages.Overlaps.of(plain.R.item(), plain.q.item()))
    expected = [plain.R, plain.q, *replica.conjugates(example, alpha), plain.energy]
    expected.append(plain.entropic + alpha * plain.energetic)
    found = [*point.at[:2], *one_step.conjugates(point.example, alpha)[:2]]
    found += [one_step.energy(point.example, alpha), one_step.free_entropy(point, alpha)]
    assert found == pytest.approx(np.ravel(expected), abs=2e-7)
    if D < 1:
        assert one_step.replicon(point, alpha) == pytest.approx(plain.replicon.item(), abs=1e-6)
        assert one_step.complexity(point, alpha) == pytest.approx(0, abs=1e-7)


def test_the_gain_starts_at_one_less_the_replicon():
    state = lowest(MODELS[0], 2.0)
    clusters = Clusters(MODELS[0], 2.0, state.R, state.q)
    assert clusters.each_freezes(6e-6).gain == pytest.approx(1 - state.replicon, abs=1e-5)


@pytest.mark.parametrize(("y", "D"), [(2, 0.05), (2, 4), (7, 0.05), (7, 4)])
def test_a_whole_m_is_a_sum_over_that_many_spins(y, D):
    z, Dz = np.linspace(-10, 10, 4001), 0.005 / math.sqrt(2 * math.pi)
    Dz, S = Dz * np.exp(-z * z / 2), np.arange(-y, y + 1, 2)
    weights = comb(y, (y + S) // 2) * np.exp(np.outer(0.3 + 0.7 * z, S) + D * S**2 / 2)
    weights /= weights.sum(axis=1, keepdims=True)
    mean = weights @ S / y
    expected = [Dz @ mean, Dz @ mean**2, (Dz @ weights @ S**2 - y) / (y * (y - 1))]
    found = one_step.overlaps(GroupWeight(Conjugates(0.3, 0.49, 0.49 + D), y))
    assert found[:3] == pytest.approx(expected, abs=1e-8)


def test_the_replicon_is_the_gain_of_a_split_inside_a_cluster():
    """Two copies share all but a little of their fields. A pass multiplies their distance."""
    channels, m, alpha, tiny = Channels.of(MODELS[0]), 0.6, 1.7, 1e-4
    point = one_step.point(channels, Conjugates(0.0, 0.0, 6.0), m)
    x = np.linspace(-12, 12, 9601)
    h, omega, v = math.sqrt(6) * x, math.sqrt(point.at.q1) * x, point.at.one_minus_q1

    def mean_square(function, at, log_weight):
        split = (function(at + tiny) - function(at - tiny)) / (2 * tiny)
        return np.average(split**2, weights=np.exp(m * log_weight - x * x / 2))

    response = sum(
        math.exp(channels.teacher(s, 0, 1).log_z)
        * mean_square(
            lambda y, s=s: channels.student(s, y, v).f, omega, channels.student(s, omega, v).log_z
        )
        for s in (1, -1)
    )
    factor = alpha * response * mean_square(np.tanh, h, np.logaddexp(h, -h))
    assert one_step.replicon(point, alpha) == pytest.approx(1 - factor, abs=1e-6)


@pytest.mark.parametrize("row", REFERENCE, ids=lambda row: "-".join(map(str, [*row.values()][:5])))
def test_transitions_match_the_reference(row):
    model = Model(row["kappa"], temperature=row["temperature"], potential=row["potential"])
    (found,) = (
        t for t in glass_transitions(model) if (t.kind, t.state) == (row["kind"], row["state"])
    )
    assert (found.alpha, found.q1) == pytest.approx((row["alpha"], row["q1"]), abs=3e-6)


@pytest.mark.parametrize("model", [linear(1, 0.1), linear(1.5, 0.1), linear(0.3, 100)])
def test_a_warm_state_has_no_clusters(model):
    assert glass_transitions(model) == ()
    assert clustered_state(model, thresholds(model).spinodal) is None


@pytest.mark.parametrize(
    "model",
    [
        linear(1.5, 0.064),
        linear(1.5, 0.064625),  # the two are about to merge
        Model(rule="sign", temperature=0.01, potential=SLOW_START),  # its branch has no fold
    ],
)
def test_a_state_can_lose_its_clusters_again(model):
    first, second = glass_transitions(model)
    assert first.kind == second.kind == "dynamical"
    edges = [first.alpha - 1e-4, first.alpha + 1e-4, second.alpha - 1e-4, second.alpha + 1e-4]
    assert [clustered_state(model, a) is None for a in edges] == [True, False, False, True]


@pytest.mark.parametrize("model", [linear(0.3, 0.01), linear(3, 0.15), linear(None, 0.03)])
def test_a_melted_teacher_is_far_from_having_clusters(model):
    born = min(thresholds(model).folds)
    melted = ([s for s in states(model, x * born) if s.stable][-1] for x in (1, 1.2))
    gains = [Clusters(model, s.alpha, s.R, s.q).peak.gain for s in melted]
    assert math.exp(-1.5) > gains[0] > gains[1]


@pytest.mark.parametrize(
    "model",
    [
        Model(0.3, temperature=0.01),
        Model(3, temperature=0.05),
        Model(rule="sign", temperature=0.15),
        Model(1, temperature=0.2, potential=Potential(distances=[0], costs=[0.5], slope=1)),
        Model(1, temperature=0.25, noise=0.005),
    ],
)
def test_a_step_freezes_where_the_entropy_vanishes(model):
    (found,) = glass_transitions(model)
    assert (found.kind, found.q1) == ("kauzmann", 1)
    assert lowest(model, found.alpha).entropy == pytest.approx(0, abs=1e-6)


def test_the_state_past_the_kauzmann_point_matches_the_reference():
    model, alpha = linear(1.5, 0.03), 2.181029
    found = clustered_state(model, alpha)
    assert (found.m, found.R, found.q0) == pytest.approx((0.9, 0.822313, 0.804735), abs=2e-6)
    assert found.free_entropy == pytest.approx(-0.0363951, abs=1e-7)
    assert 1 - found.q1 == pytest.approx(5.19e-8, rel=2e-3)
    assert found.free_entropy < lowest(model, alpha).free_entropy
    assert found.replicon > 0


@pytest.mark.parametrize(
    "model", [linear(0.5, 0.05), linear(None, 0.03), Model(1, temperature=0.2)]
)
def test_the_state_is_continuous_at_the_kauzmann_point(model):
    alpha = glass_transitions(model)[-1].alpha
    before, after = (clustered_state(model, alpha + step) for step in (-1e-4, 1e-4))
    assert before.m == 1 and 0.99 < after.m < 1
    assert 0 < before.complexity < 1e-4 and after.complexity == 0
    assert before.free_entropy == pytest.approx(lowest(model, before.alpha).free_entropy, abs=1e-7)
    assert after.free_entropy == pytest.approx(lowest(model, after.alpha).free_entropy, abs=1e-6)


def test_the_frozen_state_solves_the_one_step_equations():
    model, alpha = Model(1.5, temperature=0.15), 2.2
    frozen, channels = clustered_state(model, alpha), Channels.of(model)
    at = GroupOverlaps(frozen.R, frozen.q0, 1, 1e-14, 1 - frozen.q0, frozen.q0 - frozen.R**2)
    R_hat, q0_hat, _ = one_step.conjugates(GroupExample(channels, at, frozen.m, 2), alpha)
    point = one_step.point(channels, Conjugates(R_hat, q0_hat, 64 / frozen.m**2), frozen.m, 2)
    assert frozen.m < 0.8
    assert point.at[:2] == pytest.approx((frozen.R, frozen.q0), abs=1e-5)
    assert one_step.complexity(point, alpha) == pytest.approx(0, abs=1e-5)
    assert one_step.free_entropy(point, alpha) == pytest.approx(frozen.free_entropy, abs=1e-5)


def test_deep_in_the_glass_the_paramagnet_outlives_its_onset_and_splits_again():
    model = linear(0.648, 0.011)
    found = clustered_state(model, 1.48)
    assert thresholds(model).onset < 1.48 and found.R == found.q0 == 0
    assert found.replicon < 0
    assert clustered_state(linear(0.3, 0.01), 3.4).q1 > 0.999  # and not the smaller root


@pytest.mark.parametrize(
    ("kappa", "alpha", "T"), [(0.5, 2.6857, 0.2525), (1, 1.3327, 0.0814), (1.5, 2.3546, 0.0633)]
)
def test_annealing_thresholds_match_the_reference(kappa, alpha, T):
    found = annealing_threshold(linear(kappa))
    assert found.alpha == pytest.approx(alpha, abs=1e-4)
    assert found.temperature == pytest.approx(T, abs=5e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        *map(linear, (0.3, 0.8, 3, None)),
        Model(1.2, potential=POTENTIALS["capped"]),
    ],
)
def test_no_state_has_clusters_past_the_annealing_threshold(model):
    found = annealing_threshold(model)

    def last_with_clusters(factor):
        other = replace(model, temperature=factor * found.temperature)
        edges = [t.alpha for t in glass_transitions(other) if t.kind == "dynamical"]
        return thresholds(other).spinodal if len(edges) % 2 else max(edges, default=0)

    reached = max(map(last_with_clusters, (0.99, 0.99999, 1.005)))
    assert found.alpha * (1 - 1e-4) < reached < found.alpha + 1e-4


@pytest.mark.slow
@pytest.mark.parametrize(("kappa", "T"), [(0.99, 0.0833), (1.03, 0.0772), (1.05, 0.0655)])
def test_of_two_suboptimal_states_either_can_set_the_threshold(kappa, T):
    found = annealing_threshold(linear(kappa))
    assert found.temperature == pytest.approx(T, abs=1.5e-3)
    assert clustered_state(linear(kappa, 0.999 * found.temperature), found.alpha - 1e-3)
    for other in np.linspace(0.06, 0.09, 13):
        assert clustered_state(linear(kappa, other), found.alpha + 1e-4) is None


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_transitions_agree_with_a_scan_on_finer_nodes(seed):
    rng = np.random.default_rng(seed)
    kappa, T = np.exp(rng.uniform(np.log([0.3, 0.01]), np.log([3, 0.15])))
    kappa, T = {0: (0.3, 0.01), 5: (3, 0.01), 2: (0.3, 100), 7: (3, 0.01), 3: (0.3, 0.08)}.get(
        seed, (kappa, T)
    )
    potential = [*POTENTIALS.values()][seed % 5]
    model = replace(linear(None if seed % 4 == 0 and seed else kappa, T), potential=potential)
    channels, found = Channels.of(model), glass_transitions(model)

    def clusters_at(alpha):
        state = lowest(model, alpha)
        return Clusters(model, alpha, state.R, state.q)

    births = [t.alpha for t in found if t.kind == "dynamical"]
    spinodal = thresholds(model).spinodal
    for alpha in [0.999 * spinodal] if spinodal else []:
        glassy = max(map(clusters_at(alpha).each_freezes, np.geomspace(0.37, 121, 25))).gain > 1
        assert glassy == (sum(birth < alpha for birth in births) % 2 == 1)
    for event in found:
        finer = one_step.point(channels, clusters_at(event.alpha).root.weight.hats, 1, 2)
        if event.kind == "dynamical":
            new = one_step.conjugates(finer.example, event.alpha)
            assert new.D / finer.weight.hats.D == pytest.approx(1, abs=3e-6)
        else:
            assert one_step.complexity(finer, event.alpha) == pytest.approx(0, abs=1e-6)
            deeper = clustered_state(model, rng.uniform(event.alpha, spinodal))
            assert deeper.m < 1 and deeper.q1 > 0.9


@pytest.mark.parametrize(
    ("function", "model", "words"),
    [
        (glass_transitions, linear(1), "temperature for the glass .* 0.01 to 100"),
        (glass_transitions, linear(0.2, 0.1), "kappa for the glass .* 0.3 to 3, got 0.2"),
        (glass_transitions, replace(linear(1, 0.1), noise=0.1), "noise only with the constant"),
        (glass_transitions, 1.5, "must be a Model"),
        (annealing_threshold, linear(4), "kappa for the glass .* 0.3 to 3"),
        (annealing_threshold, Model(1), "no dynamical line"),
        (
            annealing_threshold,
            Model(1, potential=Potential(distances=[0], costs=[0], slope=200)),
            "slope .* 0 to 100, got 200",
        ),
        (
            annealing_threshold,
            Model(1, potential=Potential(distances=[0], costs=[0], slope=0.1)),
            "below T = 0.01",
        ),
        (
            annealing_threshold,
            Model(rule="sign", potential=Potential(distances=[0], costs=[0], slope=0.001)),
            "below T = 0.01",
        ),
        (lambda model: clustered_state(model, -1), linear(1, 0.1), "alpha must be"),
    ],
)
def test_what_is_not_supported_is_refused(function, model, words):
    with pytest.raises(ValueError, match=words):
        function(model)


def test_the_transitions_need_no_pandas():
    code = (
        "import sys; from symperceptron import Model, theory;"
        "theory.glass_transitions(Model(0.5, temperature=0.3, potential='linear'));"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, stdin=subprocess.DEVNULL)
