import numpy as np
import pytest
from scipy.stats import norm

from symperceptron import Model, Potential
from symperceptron.simulation import Instance, amp, effective_kappa, message_passing, metropolis
from symperceptron.simulation.products import Products, check_independent


@pytest.mark.parametrize(
    ("model", "low", "high"),
    [
        (Model(1.2), -17 / np.sqrt(200), 17 / np.sqrt(200)),  # midway between two fields
        (Model(rule="sign"), -1 / np.sqrt(200), np.inf),
        (
            Model(1.2, temperature=0.4, noise=0.05, student_kappa=0.9),
            -13 / np.sqrt(200),
            13 / np.sqrt(200),
        ),
    ],
)
def test_iterates_equal_the_equations_written_out(model, low, high, monkeypatch):
    monkeypatch.setattr(message_passing, "_EXAMPLES_AT_ONCE", 37)
    penalty = np.exp(-1 / model.temperature) if model.temperature else 0
    instance = Instance.sample(model, n=200, alpha=1.5, rng=0)
    matrix, labels = instance.patterns / np.sqrt(200), instance.labels
    start = means = np.random.default_rng(0).uniform(-0.5, 0.5, 200)
    f = 0

    def log_z(omega, v):
        inside = norm.cdf(high, omega, v**0.5) - norm.cdf(low, omega, v**0.5)
        return np.log(penalty + (1 - penalty) * np.where(labels == 1, inside, 1 - inside))

    for _ in range(4):
        v = 1 - np.mean(means**2)
        omega = matrix @ means - v * f
        below, at, above = (log_z(omega + step, v) for step in (-1e-4, 0, 1e-4))
        f, df = (above - below) / 2e-4, (above - 2 * at + below) / 1e-8
        means = np.tanh(matrix.T @ f - means * df.sum() / 200)
    estimate = amp(instance, model, start=start, iterations=4)
    assert estimate.means == pytest.approx(means, abs=1e-5)
    assert (estimate.converged, estimate.iterations, len(estimate.history)) == (False, 4, 5)


@pytest.mark.parametrize("start", ["spectral", "random"])
@pytest.mark.parametrize(
    ("kappa", "n", "alpha"), [(1.5, 501, 3.5), (1, 400, 3), (0.3, 500, 9), (2.5, 301, 30)]
)
def test_far_past_the_spinodal_it_finds_the_teacher_and_stays(start, kappa, n, alpha):
    model = Model(kappa)
    instance = Instance.sample(model, n=n, alpha=alpha, rng=0)
    estimate = amp(instance, model, start=start, rng=0)
    assert estimate.converged
    assert estimate.errors == 0
    assert abs(estimate.weights @ instance.teacher) == n


@pytest.mark.parametrize("start", ["spectral", "random"])
@pytest.mark.parametrize(
    ("model", "n", "alpha"),
    [
        (Model(rule="sign"), 501, 2),
        (Model(rule="sign"), 400, 2),
        (Model(rule="sign", noise=0.05, temperature=1 / np.log(19)), 501, 4),
        (Model(1.5, noise=0.05, temperature=1 / np.log(19)), 501, 8),
    ],
)
def test_it_finds_the_teacher_of_the_other_models(start, model, n, alpha):
    instance = Instance.sample(model, n=n, alpha=alpha, rng=0)
    estimate = amp(instance, model, start=start, rng=0)
    assert estimate.converged
    assert estimate.overlap == pytest.approx(1, abs=1e-3)
    assert (
        estimate.errors == (model.label(instance.fields(instance.teacher)) != instance.labels).sum()
    )


def test_the_sign_rule_starts_from_nothing_and_reaches_the_published_overlap():
    model = Model(rule="sign")
    runs = [amp(Instance.sample(model, n=1001, alpha=0.5, rng=seed), model) for seed in range(20)]
    assert all(run.converged and run.history.q[0] == 0 for run in runs)
    # Tree-AMP's state evolution has 1 − q = 0.707 here.
    for values in ([run.overlap for run in runs], [run.q for run in runs]):
        assert np.mean(values) == pytest.approx(0.293, abs=4 * np.std(values) / np.sqrt(20))


def test_fields_of_exactly_zero_do_not_drive_it_from_the_teacher():
    model = Model(rule="sign")
    for seed in range(12):
        instance = Instance.sample(model, n=400, alpha=2, rng=seed)
        estimate = amp(instance, model, iterations=80, tolerance=1e-14)
        assert estimate.converged
        assert np.array_equal(estimate.weights, instance.teacher)


def test_with_fields_on_the_margin_it_finds_the_teacher_every_time():
    for seed in range(30):
        instance = Instance.sample(Model(1), n=100, alpha=2, rng=seed)
        assert amp(instance, Model(1), rng=seed).errors == 0


@pytest.mark.parametrize(
    ("n", "models"),
    [
        (100, [Model(kappa) for kappa in (1, 1.1, 1.199)]),
        (100, [Model(kappa, temperature=0.05, potential="linear") for kappa in (1, 1.1)]),
        (100, [Model(1.3, temperature=0.3, student_kappa=kappa) for kappa in (1, 1.1)]),
        (100, [Model(0.02), Model(0.1)]),
        (81, [Model(1), Model(1.2)]),
    ],
)
def test_margins_that_give_the_same_labels_give_the_same_means(n, models):
    instance = Instance.sample(models[0], n=n, alpha=2, rng=0)
    first, *others = (amp(instance, model, iterations=9, rng=0).means for model in models)
    assert all(np.array_equal(means, first) for means in others)


def own(patterns, model, rng):
    teacher = rng.choice([-1, 1], patterns.shape[1])
    labels = model.label(patterns @ teacher / np.sqrt(len(teacher)))
    return Instance(patterns, labels, teacher=teacher)


@pytest.mark.parametrize(
    ("entries", "model"),
    [
        ([-0.5, 0.5], Model(0.5)),
        ([-1, 0, 1], Model(0.8)),
        ([-3, -2, 2, 3], Model(2.5)),
        ([-2, 2], Model(rule="sign")),
        ([-1, 0, 1], Model(rule="sign")),
    ],
)
def test_other_lattices_of_fields_do_not_drive_it_from_the_teacher(entries, model):
    rng = np.random.default_rng(0)
    for _ in range(10):
        estimate = amp(own(rng.choice(entries, (300, 100)), model, rng), model, rng=rng)
        assert (estimate.converged, estimate.errors) == (True, 0)


SHAPE = (1204, 301)


@pytest.mark.parametrize(
    ("draw", "measured"),
    [
        (lambda rng: rng.normal(0.5, 1, SHAPE), r"the mean 0\.5 "),
        (lambda rng: rng.normal(np.resize([-0.3, 0.3], 301), 1, SHAPE), r"\(-0\.3.* to 0\.3"),
        (lambda rng: rng.choice([-1, 1], SHAPE, p=[0.4, 0.6]), r"the mean 0\.(2|19)"),
        (lambda rng: rng.normal(0, [30] + [1] * 300, SHAPE), r"the scale 0\.9\d* to (29|30)"),
        (lambda rng: rng.normal(rng.normal(0, 0.3, (1204, 1)), 1, SHAPE), "correlated"),
        (lambda rng: np.diff(rng.normal(size=(1204, 302))), "correlated"),
    ],
)
def test_a_mean_or_correlations_are_refused_with_what_was_measured(draw, measured):
    rng, model = np.random.default_rng(0), Model(1)
    instance = own(draw(rng), model, rng)
    with pytest.raises(ValueError, match=measured):
        amp(instance, model)
    assert metropolis(instance, model, sweeps=1, start="teacher", rng=0).errors == 0


@pytest.mark.parametrize("model", [Model(1), Model(rule="sign")])
@pytest.mark.parametrize(
    ("scale", "overlap"),
    [
        (np.full(301, 3), 1),
        (np.r_[10, np.ones(300)], 1),
        (np.resize([0.7, 1.4], 301), 1),
        (np.resize([0, 0.5, 1, 2], (1204, 1)), 1),
        (np.arange(301) >= 30, 271 / 301),  # nothing is known of 30 weights
    ],
)
def test_examples_and_weights_may_each_have_a_scale(model, scale, overlap):
    rng = np.random.default_rng(0)
    estimate = amp(own(scale * rng.normal(size=SHAPE), model, rng), model, iterations=60, rng=0)
    assert estimate.errors == 0
    assert (estimate.overlap, estimate.q) == pytest.approx((overlap, overlap), abs=0.01)


@pytest.mark.parametrize("shape", [(1, 3), (2, 40), (3, 3), (8, 5), (40, 3), (400, 4), (60, 30)])
def test_small_independent_patterns_are_not_refused(shape):
    rng = np.random.default_rng(0)
    for _ in range(25):
        signs, normal = rng.choice([-1, 1], shape), rng.normal(size=shape)
        for patterns in (signs, normal, rng.laplace(size=shape), normal * (signs > 0)):
            if patterns.any():
                estimate = amp(own(patterns, Model(1), rng), Model(1), iterations=1, start="random")
                assert np.isfinite(estimate.means).all()


@pytest.mark.parametrize("share", [0.03, 0.01, 0.003])
def test_sparse_patterns_are_refused_only_if_they_have_a_mean(share):
    rng = np.random.default_rng(0)
    patterns = rng.normal(size=(1600, 400)) * (rng.random((1600, 400)) < share)
    check_independent(Products(patterns))
    with pytest.raises(ValueError, match="independent entries"):
        check_independent(Products(patterns + patterns.std() / 4))


def test_the_test_of_independence_is_short_and_still_sharp(monkeypatch):
    calls, both = [], Products.both
    monkeypatch.setattr(Products, "both", lambda *given: calls.append(1) or both(*given))
    m, n = 2000, 1000
    patterns = np.random.default_rng(0).normal(size=(m, n))
    check_independent(Products(patterns))
    assert len(calls) <= 21
    shifted = patterns + 0.0365
    assert 4 < np.linalg.norm(shifted, 2) - np.sqrt(m) - np.sqrt(n) < 5
    with pytest.raises(ValueError, match="independent entries"):
        check_independent(Products(shifted))


@pytest.mark.parametrize("model", [Model(1), Model(1, temperature=1e-4, potential="linear")])
def test_means_that_freeze_on_labels_that_nothing_fits_have_not_converged(model):
    """The runs are chaotic, so they are short: a long one differs from processor to processor."""
    frozen = 0
    for seed in range(30):
        drawn = Instance.sample(model, n=11, alpha=3, rng=seed)
        estimate = amp(Instance(drawn.patterns, -drawn.labels), model, iterations=20, rng=seed)
        assert not estimate.converged
        assert estimate.errors > drawn.m / 4
        frozen += estimate.iterations < 20
    assert frozen


def test_the_overlap_of_the_sign_rule_keeps_its_sign():
    model = Model(rule="sign")
    drawn = Instance.sample(model, n=101, alpha=4, rng=0)
    mirrored = Instance(drawn.patterns, drawn.labels, teacher=-drawn.teacher)
    assert amp(mirrored, model).overlap == pytest.approx(-1)


def test_below_the_onset_it_converges_to_ignorance():
    model = Model(1.5)
    estimate = amp(Instance.sample(model, n=1001, alpha=0.3, rng=0), model, rng=0)
    assert estimate.converged
    assert estimate.q < 1e-8


def test_the_spectral_start_is_the_top_eigenvector():
    model = Model(1.0)
    instance = Instance.sample(model, n=150, alpha=4, rng=0)
    p, a = 2 * norm.cdf(1) - 1, 2 * norm.pdf(1)
    c = np.where(instance.labels == 1, -a / p, a / (1 - p))
    top = np.linalg.eigh(instance.patterns.T * (c / (1 + c)) @ instance.patterns)[1][:, -1]
    first = amp(instance, model, iterations=1, rng=0).history.iloc[0]
    cosine = abs(top @ instance.teacher) / np.sqrt(150)
    assert first.overlap / np.sqrt(first.q) == pytest.approx(cosine, abs=0.01)


@pytest.mark.parametrize("potential", ["linear", Potential(distances=[0, 1], costs=[0, 1])])
def test_when_warm_its_means_are_the_thermal_means(potential):
    model = Model(effective_kappa(1.5, n=401), temperature=0.5, potential=potential)
    instance = Instance.sample(model, n=401, alpha=4.5, rng=0)
    estimate = amp(instance, model, damping=0.3, rng=0)
    weights, samples = estimate.weights, []
    for seed in range(200):
        weights = metropolis(instance, model, sweeps=20, start=weights, rng=seed).weights
        samples.append(weights)
    assert estimate.converged
    # 200 independent samples would leave a mean square error of (1 − q)/200.
    assert np.mean((np.mean(samples, axis=0) - estimate.means) ** 2) < 4 * (1 - estimate.q) / 200


def test_damping_moves_no_fixed_point_and_fakes_no_convergence():
    model = Model(1.5)
    instance = Instance.sample(model, n=501, alpha=1.9, rng=0)
    light, heavy = (amp(instance, model, damping=d, iterations=2000, rng=0) for d in (0, 0.6))
    assert light.converged
    assert heavy.converged
    assert np.abs(light.means) == pytest.approx(np.abs(heavy.means), abs=1e-3)
    assert not amp(instance, model, damping=0.99, tolerance=0.005, iterations=5, rng=0).converged


@pytest.mark.parametrize(("n", "alpha"), [(1, 3), (2, 1), (5, 0), (5, 0.4), (30, 0.1), (30, 20)])
@pytest.mark.parametrize(
    "model",
    [
        *map(Model, [0.02, 1, 5]),
        Model(rule="sign"),
        Model(rule="sign", temperature=0.01, potential="linear", noise=0.4),
        Model(5, temperature=0.01, potential="linear", student_kappa=0.02),
    ],
)
def test_corners_give_finite_repeatable_means(n, alpha, model):
    instance = Instance.sample(model, n=n, alpha=alpha, rng=0)
    first, second = (amp(instance, model, iterations=20, rng=0).means for _ in range(2))
    assert np.isfinite(first).all()
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    "options",
    [
        {"start": "teacher"},
        {"start": [2, 0]},
        {"start": [0.5]},
        {"iterations": 0},
        {"damping": 1},
        {"tolerance": 0},
    ],
)
def test_bad_options_name_the_cause(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        amp(Instance([[1, 1]], [1]), Model(1.0), **options)
