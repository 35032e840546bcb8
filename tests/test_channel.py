from itertools import pairwise

import numpy as np
import pytest
from scipy.integrate import quad

from symperceptron import Model, Potential
from symperceptron.channel import Channel

POTENTIALS = [
    "constant",
    "linear",
    Potential(distances=[0, 0.5], costs=[0, 0.5]),
    Potential(distances=[0, 0.3, 2.0], costs=[0.2, 0.2, 3.0], slope=0.5),
]


def brute_force(model, label, omega, v):
    knots = np.array(model.cost_function.distances)
    ends = np.clip(np.ravel(model.student_intervals), -30, 30)
    kinks = np.add.outer(ends, [*knots, *-knots]).ravel()
    edges = np.unique(np.clip([*kinks, *(ends[1:] + ends[:-1]) / 2, -30, 30], -30, 30))

    def mean(observable):
        def integrand(x):
            cost = model.cost(label, x)
            cold = model.temperature == 0
            weight = ~model.errors(label, x) if cold else np.exp(-cost / model.temperature)
            gauss = np.exp(-((x - omega) ** 2) / (2 * v)) / np.sqrt(2 * np.pi * v)
            return observable(x, cost) * weight * gauss

        spans = pairwise(edges)
        return sum(quad(integrand, a, b, epsabs=1e-12, epsrel=1e-11)[0] for a, b in spans)

    z = mean(lambda x, cost: 1.0)
    f = mean(lambda x, cost: (x - omega) / v) / z
    bend = mean(lambda x, cost: (x - omega) ** 2 / v**2 - 1 / v) / z
    return np.log(z), f, bend - f**2, mean(lambda x, cost: cost) / z


@pytest.mark.parametrize("potential", POTENTIALS)
@pytest.mark.parametrize("temperature", [0, 0.1, 3])
@pytest.mark.parametrize("label", [1, -1])
@pytest.mark.parametrize(
    "rule", [{"kappa": 0.9}, {"rule": "sign"}, {"rule": [(-np.inf, -1), (0.2, 1.5)]}], ids=str
)
def test_closed_form_equals_quadrature(rule, potential, temperature, label):
    model = Model(**rule, temperature=temperature, potential=potential)
    for omega, v in [(0.0, 1.0), (0.9, 0.3), (-1.7, 0.2)]:
        got = Channel.student(model)(label, omega, v)
        np.testing.assert_allclose(got, brute_force(model, label, omega, v), rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("potential", POTENTIALS)
@pytest.mark.parametrize("temperature", [0, 0.01, 100])
@pytest.mark.parametrize("kappa", [0.02, 5])
def test_extreme_fields_stay_finite(potential, temperature, kappa):
    channel = Channel.student(Model(kappa=kappa, temperature=temperature, potential=potential))
    omega, v = np.meshgrid([0, 1e-9, kappa, -kappa, 7, 1e3], [1e-14, 1e-6, 1, 50])
    for label in (1, -1):
        response = channel(label, omega, v)
        assert np.isfinite(response).all()
        assert (response.log_z <= 1e-15).all()


def test_each_channel_has_its_own_margin_and_the_teachers_has_the_noise():
    model, omega = Model(1, temperature=0.5, noise=0.1, student_kappa=2), np.linspace(-3, 3, 7)
    clean = np.exp(Channel.teacher(Model(1))(1, omega, 0.3).log_z)
    assert np.exp(Channel.teacher(model)(1, omega, 0.3).log_z) == pytest.approx(0.1 + 0.8 * clean)
    assert Channel.student(model) == Channel.student(Model(2, temperature=0.5))


def test_a_field_measured_from_the_margin_keeps_its_digits():
    log_z = Channel.teacher(Model(5))(-1, [0, 1e-20], 1e-40, origin=5).log_z
    assert np.exp(log_z) == pytest.approx([0.5, 0.8413447460685429])


def test_a_long_call_gives_what_short_ones_give():
    channel = Channel.student(Model(1, temperature=0.1, potential=POTENTIALS[3]))
    omega, v = np.linspace(0.9, 1.1, 9000), np.geomspace(1e-6, 1, 9000)
    for label in (1, -1):
        long = np.array(channel(label, omega, v))[:, ::500]
        np.testing.assert_allclose(long, channel(label, omega[::500], v[::500]), 1e-9, 1e-250)


def test_many_sharp_fields_far_on_the_forbidden_side_stay_finite():
    log_z, *others = Channel.teacher(Model(0.5))(1, np.full(1000, 0.6), 1e-21)
    assert log_z == pytest.approx(-(0.1**2) / 2e-21)
    assert np.isfinite(others).all()


def test_a_steep_ramp_is_a_jump():
    ramp = Potential(distances=[0, 1e-9], costs=[0, 1])
    omega = np.linspace(-3, 3, 13)
    for label in (1, -1):
        steep = Channel.student(Model(kappa=1, temperature=0.3, potential=ramp))(label, omega, 0.4)
        jump = Channel.student(Model(kappa=1, temperature=0.3))(label, omega, 0.4)
        np.testing.assert_allclose(steep, jump, atol=1e-6)


def test_log_z_keeps_its_digits_near_zero():
    outside = 5.733031437583878e-07  # erfc(5/√2)
    log_z = Channel.student(Model(kappa=5, temperature=100))(1, 0.0, 1.0).log_z
    assert log_z == pytest.approx(np.log1p(outside * np.expm1(-0.01)), rel=1e-12, abs=0)


@pytest.mark.parametrize("arguments", [(0, 0.0, 1.0), (1, np.nan, 1.0), (1, 0.0, 0.0)])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(ValueError, match="must be"):
        Channel.teacher(Model(kappa=1))(*arguments)
