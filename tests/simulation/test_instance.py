import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from symperceptron import Model
from symperceptron.simulation import (
    Instance,
    amp,
    effective_kappa,
    exact,
    exact_annealed,
    metropolis,
)
from symperceptron.simulation.lattice import midway, moved_margin

MODEL = Model(kappa=1.0)


@pytest.mark.parametrize("n", [1, 16, 301])
def test_labels_follow_the_definition(n):
    instance = Instance.sample(MODEL, n=n, alpha=3, rng=1)
    fields = instance.patterns.astype(float) @ instance.teacher / math.sqrt(n)
    assert instance.patterns.shape == (3 * n, n)
    assert np.array_equal(instance.labels, np.where(np.abs(fields) <= 1, 1, -1))
    assert np.array_equal(instance.fields(instance.teacher), fields)
    assert instance.teacher @ instance.teacher == n


def test_a_whole_number_may_be_a_float():
    assert Instance.sample(MODEL, n=5.0, alpha=2).patterns.shape == (10, 5)


def test_a_seed_repeats_and_a_larger_alpha_adds_examples():
    few, many = (Instance.sample(MODEL, n=33, alpha=alpha, rng=5) for alpha in (1, 2))
    assert np.array_equal(few.teacher, many.teacher)
    assert np.array_equal(few.patterns, many.patterns[:33])
    assert not np.array_equal(few.patterns, Instance.sample(MODEL, n=33, alpha=1, rng=6).patterns)


def test_the_sign_rule_labels_a_field_of_zero_plus_one():
    instance = Instance.sample(Model(rule="sign"), n=4, alpha=25, rng=1)
    sums = instance.patterns @ instance.teacher
    assert (sums == 0).any()
    assert np.array_equal(instance.labels, np.where(sums >= 0, 1, -1))


@pytest.mark.parametrize("rule", [{"kappa": 1.0}, {"rule": "sign"}])
def test_noise_flips_its_share_of_each_label_and_a_larger_alpha_keeps_the_flips(rule):
    clean, noisy, fewer, quieter = (
        Instance.sample(Model(temperature=1, noise=noise, **rule), n=5, alpha=alpha, rng=3)
        for noise, alpha in [(0, 8000), (0.2, 8000), (0.2, 101), (0.1, 8000)]
    )
    assert np.array_equal(noisy.patterns, clean.patterns)
    assert np.array_equal(fewer.labels, noisy.labels[:505])
    flipped = noisy.labels != clean.labels
    assert flipped[quieter.labels != clean.labels].all()
    for group in (clean.labels == 1, clean.labels == -1, clean.patterns[:, 0] == 1):
        assert flipped[group].mean() == pytest.approx(0.2, abs=4 * math.sqrt(0.16 / group.sum()))


@pytest.mark.parametrize("n", [1, 2, 9, 16, 100, 101, 10001])
def test_a_moved_margin_keeps_every_label_even_one_float_from_a_field(n):
    fields = np.arange(-n, n + 1, 2) / math.sqrt(n)
    on = fields[(fields > 0.02) & (fields < 5)][:30]
    for kappa in [0.02, 5, *on, *np.nextafter(on, 0), *np.nextafter(on, 9)]:
        labels = Model(kappa).label(fields)
        assert np.array_equal(Model(moved_margin(kappa, n)).label(fields), labels)
        ((low, high),) = midway(((-kappa, kappa),), n, parity=n % 2)
        assert np.array_equal((low < fields) & (fields < high), labels == 1)
        if len(set(labels)) == 2:
            assert np.abs(fields - high).min() == pytest.approx(1 / math.sqrt(n))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("patterns", [[[1, -1], [-1, -1]], [[0.5, 2], [-1.25, 3]]])
@pytest.mark.parametrize(
    "kind",
    [
        lambda x: np.array(x, dtype=np.float16),
        lambda x: np.ma.array(x, mask=False),
        lambda x: (pd.DataFrame if np.ndim(x) == 2 else pd.Series)(x).convert_dtypes(),
        lambda x: np.array(x, dtype=object),
    ],
)
def test_any_kind_of_array_of_numbers_is_taken(patterns, kind):
    instance = Instance(kind(patterns), kind([1, -1]), teacher=kind([-1, 1]))
    assert type(instance.patterns) is np.ndarray
    assert instance.patterns.dtype == Instance(patterns, [1, -1]).patterns.dtype
    assert instance.patterns.tolist() == patterns
    assert (instance.labels.tolist(), instance.teacher.tolist()) == ([1, -1], [-1, 1])


@pytest.mark.parametrize(
    "gap",
    [
        np.ma.array([1, 1], mask=[False, True]),
        pd.Series([1, None]).convert_dtypes(),
        pd.Series([1, None], dtype="Float32"),
        [1, np.nan],
        [1, None],
    ],
)
def test_missing_entries_are_named(gap):
    full, instance = [1, -1], Instance([[1, 1]], [1])
    rows = [[full, gap]]
    if isinstance(gap, pd.Series):
        rows.append(pd.DataFrame({"a": full, "b": gap}))
    elif np.ma.isMaskedArray(gap):
        rows.append(np.ma.array([full, gap]))
    for patterns in rows:
        with pytest.raises(ValueError, match=r"patterns must have no missing .* 1, at \[1, 1\]$"):
            Instance(patterns, full)
    for name, call in [
        ("labels", lambda: Instance([full, full], gap)),
        ("teacher", lambda: Instance([full, full], full, teacher=gap)),
        ("start", lambda: amp(instance, MODEL, start=gap)),
        ("start", lambda: metropolis(instance, MODEL, sweeps=1, start=gap)),
        ("schedule", lambda: metropolis(instance, MODEL, schedule=gap)),
    ]:
        with pytest.raises(ValueError, match=rf"{name} must have no missing .* 1, at \[1\]$"):
            call()


def test_one_seed_for_instance_and_algorithm_does_not_leak_the_teacher():
    instance = Instance.sample(MODEL, n=2001, alpha=2, rng=0)
    assert metropolis(instance, MODEL, sweeps=1, rng=0).overlap < 0.15
    assert amp(instance, MODEL, start="random", iterations=1, rng=0).history.overlap[0] < 0.002


def test_patterns_of_signs_are_never_widened():
    def work(n):
        instance = Instance.sample(MODEL, n=n, alpha=1, rng=0)
        metropolis(instance, MODEL, sweeps=1, rng=0)
        amp(instance, MODEL, iterations=1, rng=0)

    work(11)  # compiling takes memory too
    tracemalloc.start()
    work(3000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.55 * 3000**2  # a byte an entry, two bits for amp, and work space


def test_own_arrays_are_copied_and_read_only():
    patterns = np.ones((2, 3), dtype=np.int8)
    instance = Instance(patterns, [1.0, -1.0])
    patterns[0, 0] = -1
    assert instance.patterns[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        instance.patterns[0, 0] = 0


def test_results_without_a_teacher_have_no_overlap():
    drawn = Instance.sample(MODEL, n=11, alpha=2, rng=0)
    own = Instance(np.asfortranarray(drawn.patterns, dtype=float), drawn.labels.tolist())
    assert exact(own, MODEL).overlap is None
    assert exact(own, MODEL).free_entropy == pytest.approx(exact(drawn, MODEL).free_entropy)
    for run in (lambda i: metropolis(i, MODEL, sweeps=5, rng=0), lambda i: amp(i, MODEL, rng=0)):
        assert run(own).overlap is None
        assert "overlap" not in run(own).history
        assert np.array_equal(run(own).weights, run(drawn).weights)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Instance([[0, 1]], [1]), r"pass 2 \* x - 1"),
        (lambda: Instance([[1, -np.inf]], [1]), "got -inf"),
        (lambda: Instance([[1, 1]], [1], teacher=[1, 257]), "got 257"),
        (lambda: Instance.sample(MODEL, n=3, alpha=1, patterns="normal"), "'binary' or 'gaussian'"),
        (lambda: Instance.sample(MODEL, n=3, alpha=1, patterns=np.eye(3)), "for your own"),
        (lambda: Instance(pd.DataFrame([[1, "1"]]), [1]), "type object"),
        (lambda: Instance(sparse.eye_array(2), [1, 1]), r"sparse one: pass patterns.toarray\(\)"),
        (lambda: Instance([[1]], sparse.csr_matrix([[1]])), "sparse one: pass labels"),
        (lambda: Instance([[True, True]], [1]), "type bool"),
        (lambda: Instance([[1, 1], [1]], [1, 1]), "unequal"),
        (lambda: Instance([1, 1], [1]), r"patterns must be an array of shape \(M, N\)"),
        (lambda: Instance([[1, 1]], [1, 1]), r"labels must be an array of shape \(1\)"),
        (lambda: Instance([[1, 1]], [1], teacher=[1]), "teacher must be"),
        (lambda: Instance.sample(MODEL, n=10.5, alpha=1), "n must be a whole number"),
        (lambda: Instance.sample(MODEL, n=10, alpha=-1), "alpha must be"),
        (lambda: Instance.sample(MODEL, n=10, alpha=1, rng=-1), "rng must be"),
        (lambda: Instance.sample(MODEL, n=10**6, alpha=1e4), "GB of memory"),
        (lambda: exact(MODEL, Instance([[1]], [1])), "an Instance and then a Model"),
        (lambda: effective_kappa(0.1, n=9), "every field lies outside"),
        (lambda: effective_kappa(3, n=9), "every field lies inside"),
    ],
)
def test_bad_input_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("kappa", "n", "expected"),
    [(1, 16, 5 / 4), (0.99, 16, 3 / 4), (0.6, 25, 4 / 5), (0.02, 4, 0.5)],
)
def test_effective_kappa_is_midway_and_keeps_the_labels(kappa, n, expected):
    assert effective_kappa(kappa, n=n) == pytest.approx(expected)
    first, second = (Instance.sample(Model(k), n=n, alpha=20, rng=0) for k in (kappa, expected))
    assert np.array_equal(first.labels, second.labels)


@pytest.mark.parametrize("potential", ["constant", "linear"])
def test_the_sign_rule_errs_by_one_over_n_at_even_sizes_too(potential):
    model = Model(rule="sign", temperature=0.5, potential=potential)
    gaps = [
        exact_annealed(model, n=n, alpha=1) - exact_annealed(model, n=n + 1, alpha=1)
        for n in (50, 200)
    ]
    assert gaps[0] / gaps[1] == pytest.approx(4, abs=0.5)  # 1/√N would give 2
