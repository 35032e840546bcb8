"""The patterns as a matrix, in whose products with a vector message passing spends its time."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, eigsh

from symperceptron.numerics import Floats
from symperceptron.simulation.compiled import compiled
from symperceptron.simulation.inputs import Integers, Patterns
from symperceptron.simulation.instance import is_binary

_BYTES = 4  # that one pass over the product takes in
_ENTRIES = 8 * _BYTES
_CACHED_ENTRIES = 2**16  # of real patterns: so many stay in the processor's cache for a second use
# With independent entries, the largest singular value is √M + √N, give or take less than 1.
_BEYOND_CHANCE = 4


class Products:
    """Those of A = ξ/√N; and the scales in ξ²_μi ≈ r_μ c_i, where c has mean 1."""

    def __init__(self, patterns: Patterns) -> None:
        self.patterns, self.binary, (m, n) = patterns, is_binary(patterns), patterns.shape
        self.root, self.r, self.c = math.sqrt(n), np.ones(()), np.ones(())
        if self.binary:
            self.rows, self.columns = _pack_rows(patterns), pack_examples(patterns, np.arange(m))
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
        if self.binary:
            return self.backward(gains * self.forward(x))
        total, step = np.zeros(len(x)), _CACHED_ENTRIES // len(x) + 1
        for first in range(0, len(gains), step):
            rows = self.patterns[first : first + step]
            total += (gains[first : first + step] * (rows @ x)) @ rows
        return total / len(x)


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
        gains, scale = np.ones(m) / (r + (r == 0)), np.sqrt(c + (c == 0))
        guess = np.random.default_rng(0).standard_normal(int(n))
        # A value that stands out of the others is found long before this tolerance is met.
        top = top_eigenpair(lambda x: A.both(gains, x / scale) / scale, guess, 0.03)[0]
        return math.sqrt(n * top)

    expected = math.sqrt(m) + math.sqrt(n)
    if (found := largest(A.r, A.c)) > expected + _BEYOND_CHANCE:
        # The scales of a few entries are mostly chance, so one scale for all is tried too.
        found = min(found, largest(A.r.mean(), np.ones(())))
    if found > expected + _BEYOND_CHANCE:
        means, sizes = A.patterns.mean(axis=0), np.sqrt(A.c * A.r.mean())
        raise ValueError(
            "amp needs independent entries of mean 0, and the largest singular value of these "
            f"patterns is {found / expected:.3g} times too large for that. They have the mean "
            f"{means.mean():.3g} ({means.min():.3g} to {means.max():.3g} by column) and the scale "
            f"{sizes.min():.3g} to {sizes.max():.3g}; if those are in order, they are correlated. "
            "Use metropolis, which takes any patterns"
        )


@compiled
def _pack_rows(matrix: Patterns) -> NDArray[np.uint32]:
    """[word, row]: a bit is set for each +1 in that part of that row."""
    rows, columns = matrix.shape
    words = np.zeros((-(-columns // _ENTRIES), rows), dtype=np.uint32)
    for row in range(rows):
        for word in range(len(words)):
            part, bits = matrix[row, word * _ENTRIES : (word + 1) * _ENTRIES], np.uint32(0)
            for bit in range(len(part)):
                bits |= np.uint32(part[bit] > 0) << np.uint32(bit)
            words[word, row] = bits
    return words


@compiled
def pack_examples(patterns: Patterns, order: Integers) -> NDArray[np.uint32]:
    """The same for the transpose, with the examples in this order. In it, −1 leaves a gap."""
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
