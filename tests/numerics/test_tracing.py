import numpy as np
import pytest

from symperceptron.numerics.tracing import Trace


def trace(height, edges):
    return Trace(lambda t, estimate: np.array([height(t), np.cos(t)]), edges)


def test_a_sharp_feature_is_resolved_and_other_rows_follow():
    found, t = trace(lambda t: np.tanh(20 * t), [-3, 2]), np.linspace(-3, 2, 999)
    assert found(t) == pytest.approx(np.array([np.tanh(20 * t), np.cos(t)]), abs=1e-8)
    assert found.height(t, 1) == pytest.approx(20 / np.cosh(20 * t) ** 2, abs=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_loop_far_narrower_than_the_nodes_is_found(sign):
    found = trace(lambda t: sign * ((t - 0.3) ** 3 - 3e-6 * (t - 0.3)), [-1, 1])
    rising, turns = found.turns(first_height=-10 * sign)
    assert (rising, turns) == (sign > 0, pytest.approx([0.299, 0.301]))
    assert found.zeros(2) == pytest.approx([0.3])


def test_noise_is_an_error_and_not_a_curve():
    rng = np.random.default_rng(0)
    with pytest.raises(RuntimeError, match="could not be resolved"):
        trace(lambda t: t + rng.normal(size=t.size), [0, 1])
