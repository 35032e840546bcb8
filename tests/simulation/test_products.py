"""The products on packed signs, and the draw of signs, against plain NumPy."""

import numpy as np
import pytest

from symperceptron.simulation.instance import _random_signs
from symperceptron.simulation.products import Products

SHAPES = [(0, 5), (1, 1), (31, 33), (64, 32), (257, 101)]


@pytest.mark.parametrize(("m", "n"), SHAPES)
def test_packed_products_are_the_plain_ones(m, n):
    rng = np.random.default_rng(0)
    patterns, x, y = _random_signs(rng, m, n), rng.normal(size=n), rng.normal(size=m)
    A, plain = Products(patterns), patterns / np.sqrt(n)
    assert A.forward(x) == pytest.approx(plain @ x, abs=1e-13)
    assert A.backward(y) == pytest.approx(y @ plain, abs=1e-13)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_seed_gives_the_signs_that_numpy_draws(shape):
    ours, theirs = np.random.default_rng(1), np.random.default_rng(1)
    assert (_random_signs(ours, *shape) == 2 * theirs.integers(0, 2, shape, np.int8) - 1).all()
    assert ours.random() == theirs.random()
