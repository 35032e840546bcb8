"""The patterns as a matrix, in whose products with a vector message passing spends its time."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, eigsh

from symperceptron.numerics import Floats
from symperceptron.simulation.compiled import compiled
from symperceptron.simulation.inputs import Integers, Patterns

_BYTES = 4  # that one pass over the product takes in
_ENTRIES = 8 * _BYTES
_ENTRIES_AT_ONCE = 2**16  # that are packed, to spare the memory
# With independent entries, the largest singular value is √M + √N, give or take less than 1.
_BEYOND_CHANCE = 4


class Products:
    """Those of A = ξ/√N; and the scales in ξ²_μi ≈ r_μ c_i, where c has mean 1."""

    def __init__(self, patterns: Patterns) -> None:
        self.patterns, self.binary, (m, n) = patterns, patterns.dtype == np.int8, patterns.shape
        self.root, self.r, self.c = math.sqrt(n), np.ones(()), np.ones(())
        if self.binary:
            self.rows = np.empty((math.ceil(n / _ENTRIES), m), dtype=np.uint32)  # [word, example]
            for first in range(0, m, step := _ENTRIES_AT_ONCE // n + 1):
                plus = np.pad(patterns[first : first + step] > 0, [(0, 0), (0, -n % _ENTRIES)])
                words = np.packbits(plus, axis=1, bitorder="little").view("<u4")
                self.rows[:, first : first + step] = words.T
            self.columns = pack_examples(patterns, np.arange(m))
        else:
            r, c = (np.einsum(f"mn,mn->{axis}", patterns, patterns) for axis in "mn")
            self.r, self.c = r / n, c / (c.mean() or 1)

    def forward(self, x: Floats) -> Floats:
        """A x."""
        return (_product(self.rows, x) if self.binary else self.patterns @ x) / self.root

    def backward(self, y: Floats) -> Floats:
        """Aᵀ y."""
        return (_product(self.columns, y) if self.binary else y @ self.patterns) / self.root

    def both(self, gains: Floats, x: Floats) -> Floats:
        """Aᵀ diag(gains) A x."""
        return self.backward(gains * self.forward(x))


def top_eigenpair(
    product: Callable[[Floats], Floats], guess: Floats, tolerance: float
) -> tuple[float, Floats]:
    """The largest eigenvalue of the symmetric matrix that has this product, and its vector."""
    operator = LinearOperator((len(guess),) * 2, matvec=lambda x: product(x.ravel()), dtype=float)
    values, vectors = eigsh(operator, k=1, which="LA", v0=guess, tol=tolerance)
    return float(values[0]), vectors[:, 0]


def check_independent(A: Products) -> None:
    """Refuse patterns with a mean or with correlations: either makes one singular value large."""
    m, n = A.patterns.shape
    if n < 3 or m == 0 or not A.r.any():
        return

    def largest(r: Floats, c: Floats) -> float:
        """The largest singular value of the patterns, with these scales divided out."""
        gains, scale = 1 / (r + (r == 0)), np.sqrt(c + (c == 0))
        guess = np.random.default_rng(0).standard_normal(int(n))
        # A value that stands out of the others is found long before this tolerance is met.
        top = top_eigenpair(lambda x: A.both(gains, x / scale) / scale, guess, 0.03)[0]
        return math.sqrt(n * top)

    expected = math.sqrt(m) + math.sqrt(n)
    if (found := largest(A.r, A.c)) <= expected + _BEYOND_CHANCE:
        return
    # The scales of a few entries are mostly chance, so one scale for all is tried too.
    found = min(found, largest(A.r.mean(), np.ones(())))
    # Zeros raise the kurtosis of the entries, and with it the singular values.
    kurtosis = 3 * (m * n / np.count_nonzero(A.patterns) - 1)
    if found > expected + _BEYOND_CHANCE + kurtosis / math.sqrt(min(m, n)):
        means, sizes = A.patterns.mean(axis=0), np.sqrt(A.c * A.r.mean())
        raise ValueError(
            "amp needs independent entries of mean 0, and the largest singular value of these "
            f"patterns is {found / expected:.3g} times too large for that. They have the mean "
            f"{means.mean():.3g} ({means.min():.3g} to {means.max():.3g} by column) and the scale "
            f"{sizes.min():.3g} to {sizes.max():.3g}; if those are in order, they are correlated. "
            "Use metropolis, which takes any patterns"
        )


@compiled
def pack_examples(patterns: Patterns, order: Integers) -> NDArray[np.uint32]:
    """[word, weight]: a bit is set for each +1, with the examples in this order. −1 is a gap."""
    words = np.zeros((-(-len(order) // _ENTRIES), patterns.shape[1]), dtype=np.uint32)
    for place, example in enumerate(order):
        bits, flag = words[place // _ENTRIES], np.uint32(1 << place % _ENTRIES)
        for site in range(len(bits) if example >= 0 else 0):
            bits[site] |= flag if patterns[example, site] > 0 else np.uint32(0)
    return words


@compiled
def _product(words: NDArray[np.uint32], vector: Floats) -> Floats:
    """Eight entries of the vector have 256 signed sums, and each byte of signs looks one up."""
    product, sums = np.zeros(words.shape[1]), np.empty((_BYTES, 256))
    padded = np.zeros(len(words) * _ENTRIES)
    padded[: len(vector)] = vector
    for word, entries in enumerate(padded.reshape(-1, _BYTES, 8)):
        for byte in range(_BYTES):
            sums[byte, 0] = -entries[byte].sum()
            for bit in range(8):
                for lower in range(1 << bit):
                    sums[byte, (1 << bit) + lower] = sums[byte, lower] + 2 * entries[byte, bit]
        for row in range(len(product)):
            bits, total = words[word, row], 0.0
            for byte in range(_BYTES):
                total += sums[byte, (bits >> 8 * byte) & 255]
            product[row] += total
    return product
