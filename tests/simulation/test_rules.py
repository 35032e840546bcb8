"""Rules that are lists of intervals, against sums that use nothing but the model's own cost."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from symperceptron import Model, Potential
from symperceptron.simulation import (
    Instance,
    amp,
    effective_model,
    exact,
    exact_annealed,
    metropolis,
)

WEDGE = [(-math.inf, -1), (0, 1)]
RULES = [[(-1, 2)], WEDGE, [(-1.5, -0.4), (0.4, 1.5)], [(-0.1, 0.05), (0.1, 1.3)]]
STAIRS = Potential(distances=[0, 0.3, 0.9], costs=[0.2, 0.3, 1], slope=0.5)


def all_students(n):
    return np.array([*product((1, -1), repeat=n)])


@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
@pytest.mark.parametrize("rule", RULES)
def test_enumeration_is_the_plain_sum(rule, patterns):
    model = Model(rule=rule, temperature=0.7, potential=STAIRS, noise=0.1)
    instance = Instance.sample(model, n=9, alpha=3, patterns=patterns, rng=0)
    students = all_students(9)
    H = model.cost(instance.labels, students @ instance.patterns.T / 3).sum(axis=1)
    R, log_z = students @ instance.teacher / 9, logsumexp(-H / 0.7)
    chances, found = np.exp(-H / 0.7 - log_z), exact(instance, model)
    expected = log_z / 9, chances @ H / 9, chances @ (np.abs(R) if model.even else R)
    assert (found.free_entropy, found.energy, found.overlap) == pytest.approx(expected)


@pytest.mark.parametrize("n", [16, 101, 400])
@pytest.mark.parametrize("rule", RULES)
def test_both_kernels_take_the_same_steps(rule, n, monkeypatch):
    """One prices bands of fields, and the other each example."""
    for potential in ("constant", "linear", STAIRS):
        model = Model(rule=rule, temperature=2, potential=potential)
        instance = Instance.sample(model, n=n, alpha=1, rng=n)
        packed = metropolis(instance, model, sweeps=10, rng=0)
        with monkeypatch.context() as patch:
            patch.setattr(Instance, "_binary", False)
            plain = metropolis(instance, model, sweeps=10, rng=0)
        assert packed.history.acceptance.sum() > 0.5
        assert np.array_equal(packed.weights, plain.weights)
        cost = model.cost(instance.labels, instance.fields(plain.weights)).sum()
        assert [packed.energy, plain.energy] == pytest.approx([cost / n] * 2)


@pytest.mark.parametrize("rule", RULES)
def test_the_mean_of_z_is_the_plain_mean(rule):
    model = Model(rule=rule, temperature=0.7, potential="linear")
    signs = all_students(7)  # the patterns too, and the first is the teacher
    fields = signs @ signs.T / math.sqrt(7)
    weights = np.exp(-model.cost(model.label(fields[0]), fields) / 0.7).mean(axis=1)
    assert exact_annealed(model, n=7, alpha=2) == pytest.approx(math.log(sum(weights**14)) / 7)


@pytest.mark.parametrize("n", [400, 401])  # at 400, fields lie on the boundaries
@pytest.mark.parametrize("rule", [[(-1, 2)], [(-math.inf, -2), (0, 2)], [(-2.5, -1), (1, 2.5)]])
def test_message_passing_finds_the_teacher(rule, n):
    model = Model(rule=rule)
    instance = Instance.sample(model, n=n, alpha=4, rng=0)
    estimate = amp(instance, model, damping=0.2, iterations=200, rng=0)
    assert (estimate.success, estimate.errors) == (True, 0)


@pytest.mark.parametrize("n", [1, 2, 16, 25, 101, 400, 10001])
@pytest.mark.parametrize("rule", [*RULES, [(-5, 5)], [(0.3, 0.35)]])
def test_the_effective_model_keeps_every_label(rule, n):
    model, fields = Model(rule=rule), np.arange(-n, n + 1, 2) / math.sqrt(n)
    moved = effective_model(model, n=n)
    assert np.array_equal(moved.label(fields), model.label(fields))
    assert effective_model(moved, n=n) == moved
    if rule in RULES[:3] and n >= 16:
        ends = np.ravel(moved.rule) * math.sqrt(n)
        assert (ends[np.isfinite(ends)] + n + 0.5) % 2 == pytest.approx(1.5)


def test_planting_takes_an_even_rule_and_no_other():
    model = Model(rule=RULES[2])
    instance, student = Instance.plant(model, n=51, alpha=2, rng=0)
    assert not model.errors(instance.labels, instance.fields(student)).any()
    with pytest.raises(ValueError, match="symmetric rule"):
        Instance.plant(replace(model, rule=WEDGE), n=51, alpha=2)
