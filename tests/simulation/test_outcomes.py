"""Whether a run found the teacher, when, and whether a chain is long enough."""

import math

import numpy as np
import pytest
from scipy.signal import lfilter

from symperceptron import Copies, Model
from symperceptron.simulation import Instance, amp, metropolis
from symperceptron.simulation.observables import autocorrelation_time

LINEAR = Model(1.5, potential="linear")
COOLING = np.linspace(1, 0, 300)


def test_found_at_is_the_first_step_at_the_teacher():
    instance = Instance.sample(LINEAR, n=101, alpha=8, rng=0)

    def at_teacher(result):
        return abs(result.weights @ instance.teacher) == 101

    runs = [
        lambda steps: metropolis(instance, LINEAR, schedule=COOLING[:steps], rng=0),
        lambda steps: amp(instance, LINEAR, iterations=steps, rng=0),
    ]
    for run in runs:
        found_at = run(300).found_at
        before, then = run(found_at - 1), run(found_at)
        assert (at_teacher(before), before.success, before.found_at) == (False, False, None)
        assert (at_teacher(then), then.success, then.found_at) == (True, True, found_at)


@pytest.mark.parametrize(("model", "counts"), [(Model(1), True), (Model(rule="sign"), False)])
def test_the_opposite_of_the_teacher_counts_for_an_even_rule_alone(model, counts):
    drawn = Instance.sample(model, n=51, alpha=9, rng=0)
    instance = Instance(drawn.patterns, drawn.labels, teacher=-drawn.teacher)
    assert metropolis(instance, model, sweeps=2, start=drawn.teacher, rng=0).success is counts
    assert amp(instance, model, start=drawn.teacher).success is counts


def test_with_no_teacher_success_is_unknown():
    instance, student = Instance.plant(Model(1), n=51, alpha=1, rng=0)
    for result in (metropolis(instance, Model(1), sweeps=2, start=student), amp(instance, LINEAR)):
        assert (result.success, result.found_at) == (None, None)


def test_copies_succeed_by_their_majority():
    copies = Copies(Model(1.5, temperature=0.5, potential="linear"), count=15, coupling=0.01)
    instance = Instance.sample(copies, n=101, alpha=4, rng=0)
    chain = metropolis(instance, copies, sweeps=50, start="teacher", rng=0)
    assert chain.history.overlap.max() < 1
    assert chain.found_at == chain.history.query("vote_overlap == 1").sweep.iloc[0]


@pytest.mark.parametrize(("memory", "length"), [(0.5, 4000), (0.9, 100_003), (0.99, 1_000_000)])
def test_the_autocorrelation_time_of_an_autoregressive_series(memory, length):
    series = lfilter([1], [1, -memory], np.random.default_rng(0).standard_normal(length))
    assert autocorrelation_time(series) == pytest.approx((1 + memory) / (1 - memory), rel=0.25)


def test_a_chain_says_when_it_drifts_is_stuck_or_is_short():
    warm, frozen = Model(1.5, temperature=0.5, potential="linear"), Model(1.5, temperature=0.01)
    instance = Instance.sample(warm, n=301, alpha=4, rng=0)
    assert metropolis(instance, warm, sweeps=4000, rng=0).settled is True
    for sweeps in (1, 10, 60):
        assert metropolis(instance, warm, sweeps=sweeps, rng=0).settled is False
    stuck = metropolis(instance, frozen, sweeps=4000, rng=0)
    assert (stuck.settled, stuck.autocorrelation_time) == (False, math.inf)
    assert metropolis(instance, frozen, sweeps=100, start="teacher", rng=0).settled is True
    assert metropolis(instance, warm, schedule=COOLING, rng=0).settled is None


def test_a_random_walk_seldom_passes_for_settled():
    walks = np.random.default_rng(0).standard_normal((300, 1000)).cumsum(axis=1)
    assert np.mean([20 * autocorrelation_time(walk) <= 1000 for walk in walks]) < 0.03
