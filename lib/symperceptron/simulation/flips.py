"""The inner loop of Metropolis. For patterns of ±1 it treats 64 examples in each machine word.

Flipping a weight moves every |ξ·w| one step of the lattice, outwards or inwards. The potential is
piecewise linear, so the examples fall into a few *bands* of |ξ·w|, within each of which all outward
steps cost the same, and all inward steps too. To price a flip we only count, in each band, the
examples that would step outwards. With one bit an example, that is an AND and a population count.
The members of the bands are found again only after a flip has been accepted.

Where the cost is not even in the field, ξ·w is first shifted so far that it is always positive.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped, unused-ignore]
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.simulation import real_patterns
from symperceptron.simulation.compiled import compiled
from symperceptron.simulation.inputs import Integers
from symperceptron.simulation.instance import Instance, sums
from symperceptron.simulation.lattice import BOTH_LABELS
from symperceptron.simulation.products import pack_examples

WORD = 64
Words = NDArray[np.uint64]

# Numba supplies the first argument of an intrinsic, which its annotations do not say.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic

BAND = np.dtype(
    [(name, np.uint64) for name in ("first_word", "end_word", "low", "high")]
    + [(name, np.float64) for name in ("outward", "inward", "outward_errors", "inward_errors")]
)
# What a sweep records, summed over the copies.
SWEEP = np.dtype([("energy", float), ("errors", np.int64), ("flips", np.int64)])


class Packed(NamedTuple):
    """An instance and a potential, as bits. Examples are sorted by label, +1 first.

    Each label is padded to whole words with patterns of all −1, which are in no band.
    """

    columns: Words  # [weight, word]: a bit is set where ξ = +1
    unpadded: Words  # a bit is set for an example, and clear for padding
    rows: NDArray[np.uint8]  # each example's row in the two tables; 2 for padding
    costs: Floats
    errors: NDArray[np.bool_]
    bands: NDArray[np.void]
    tie: float  # a change of energy below this is a rounding error
    negative: Words  # [copy, word]: the sign bits of the shifted ξ·w
    members: Words  # [band, word]: work space


def pack(instance: Instance, model: Model, weights: Integers) -> tuple[Packed, NDArray[Any]]:
    """Lay out the patterns and find the bands. Also give the size of each copy's shifted ξ·w."""
    n, shift = instance.n, 0 if model.even else instance.n + 2
    groups = [np.flatnonzero(instance.labels == label) for label in (1, -1)]
    edges = np.cumsum([0, *(math.ceil(len(group) / WORD) for group in groups)])
    order = np.full(edges[-1] * WORD, -1)
    rows = np.full(len(order), 2, dtype=np.uint8)
    fields = (np.arange(n + shift + 3) - shift) / math.sqrt(n)  # by size, to one step past the last
    costs = np.pad(model.cost(BOTH_LABELS, fields), ((0, 1), (0, 0)))
    errors = np.pad(model.errors(BOTH_LABELS, fields), ((0, 1), (0, 0)))
    levels, bands = np.arange(shift - n if shift else n % 2, shift + n + 1, 2), []
    for row, group in enumerate(groups):
        place = slice(edges[row] * WORD, edges[row] * WORD + len(group))
        order[place], rows[place] = group, row
        tables, ends = (costs[row], errors[row].astype(float)), (levels + 2, np.abs(levels - 2))
        steps = np.array([table[end] - table[levels] for table in tables for end in ends])
        same = np.isclose(steps[:, 1:], steps[:, :-1], 1e-9, 1e-15 * costs[row, levels[1:]])
        for band in np.split(np.arange(len(levels)), np.flatnonzero(~same.all(axis=0)) + 1):
            if steps[:, band[0]].any():
                bands.append((*edges[row : row + 2], *levels[band[[0, -1]]], *steps[:, band[0]]))
    table = np.array(bands, dtype=BAND)
    tie = 1e-9 * max(np.abs(table[step]).max(initial=0) for step in ("outward", "inward"))
    signed = np.array([np.append(sums(instance.patterns, w), -w.sum())[order] for w in weights])
    unpadded, negative = (
        np.packbits(bits, axis=-1, bitorder="little").view(np.uint64)
        for bits in (order >= 0, signed < -shift)
    )
    columns = pack_examples(instance.patterns, order).T.copy().view(np.uint64)
    members = np.zeros((len(table), edges[-1]), dtype=np.uint64)
    sizes = np.abs(signed + shift).astype(np.int16 if len(fields) <= 2**15 else np.int32)
    return Packed(columns, unpadded, rows, costs, errors, table, tie, negative, members), sizes


# Numba has no words for three instructions, so they are written in LLVM's portable vectors.


def _lanes(context: Any, builder: Any, array_type: Any, array: Any, word: Any) -> tuple[Any, Any]:
    """The address of the 64 sizes that belong to a word, and the vector that they make."""
    size = ir.IntType(array_type.dtype.bitwidth)
    data = cgutils.create_struct_proxy(array_type)(context, builder, value=array).data
    # By way of an integer, which gives an opaque pointer whichever kind Numba's own is.
    data = builder.inttoptr(builder.ptrtoint(data, word.type), ir.PointerType())
    address = builder.gep(data, [builder.mul(word, word.type(WORD))], source_etype=size)
    return address, builder.load(address, align=1, typ=ir.VectorType(size, WORD))


@intrinsic
def _count(_: Any, bits: Any) -> Any:
    """The number of set bits in a word."""
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def _within(_: Any, sizes: Any, word: Any, low: Any, high: Any) -> Any:
    """The word whose bit k says that ``low <= sizes[64 * word + k] <= high``."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        lanes = _lanes(context, builder, sizes, *values[:2])[1]
        lane_zero = ir.VectorType(ir.IntType(32), WORD)(None)
        ends = (builder.insert_element(lanes, end, ir.IntType(32)(0)) for end in values[2:])
        lows, highs = (builder.shuffle_vector(end, end, lane_zero) for end in ends)
        # Below `low` the difference wraps round to a large unsigned number.
        inside = builder.icmp_unsigned("<=", builder.sub(lanes, lows), builder.sub(highs, lows))
        return builder.bitcast(inside, ir.IntType(WORD))

    return types.uint64(sizes, types.uint64, sizes.dtype, sizes.dtype), generate


@intrinsic
def _step(_: Any, sizes: Any, word: Any, outward: Any) -> Any:
    """Move 64 sizes |ξ·w| by ±2, as the bits say. Return the bits of those that crossed zero."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address, lanes = _lanes(context, builder, sizes, *values[:2])
        mask = builder.bitcast(values[2], ir.VectorType(ir.IntType(1), WORD))
        moved = builder.add(lanes, builder.select(mask, lanes.type(2), lanes.type(-2)))
        crossed = builder.icmp_signed("<", moved, lanes.type(0))
        builder.store(builder.select(crossed, builder.neg(moved), moved), address, align=1)
        return builder.bitcast(crossed, ir.IntType(WORD))

    return types.uint64(sizes, types.uint64, types.uint64), generate


@compiled
def run_sweeps(
    packed: Packed | None,
    real: real_patterns.Landscape | None,
    all_sums: NDArray[Any],
    all_weights: Integers,
    coupling: float,
    temperatures: Floats,
    rng: np.random.Generator,
    record: NDArray[np.void],
    visited: NDArray[np.float32],
) -> None:
    """At each temperature, run one sweep of each copy in turn, and fill a row of the ``record``.

    Give the patterns as ``packed`` or as ``real``: Numba drops the branches of the other.
    ``all_sums`` holds each copy's ξ·w, or its size, and ``visited[sweep, copy]`` takes its weights.
    """
    (count, n), S = all_weights.shape, all_weights.sum(axis=0)
    if packed is not None:
        columns, unpadded, rows, costs, wrong, bands, tie, negative, members = packed
        population, words = np.zeros(len(bands), dtype=np.int64), len(unpadded)
    # A price holds until the next move, which a cold chain may wait many sweeps for.
    stale, moves, priced, prices = True, 0, np.full(n, -1), np.empty((n, 2))
    for turn in range(len(temperatures) * count):
        sweep, copy = divmod(turn, count)
        weights, sums, T, flips = all_weights[copy], all_sums[copy], temperatures[sweep], 0
        stale, moves = stale or count > 1, moves + (count > 1)
        if real is not None:
            energy, errors = real_patterns.energy_of(real, sums, 0, 0.0)
        for _ in range(n):
            # Site n stands for staying put. Without it a chain that accepts every flip would
            # keep the parity of its distance to the start from sweep to sweep.
            site = int(rng.random() * (n + 1))
            if site == n:
                continue
            # ξ·w rises where ξ_i ≠ w_i, and a rise is outwards unless ξ·w is negative.
            plus = ~np.uint64(0) if weights[site] > 0 else np.uint64(0)
            if priced[site] != moves:
                change = new_errors = 0.0
                if real is not None:
                    after = real_patterns.energy_of(real, sums, site, -2.0 * weights[site])
                    change, new_errors, tie = after[0] - energy, after[1] - errors, 1e-12 * energy
                if packed is not None:
                    for number in range(len(bands)):
                        band = bands[number]
                        span = range(band["first_word"], band["end_word"])
                        if stale:
                            low, high, total = band["low"], band["high"], 0
                            for word in span:
                                inside = _within(sums, word, low, high) & unpadded[word]
                                members[number, word] = inside
                                total += _count(inside)
                            population[number] = total
                        out = 0
                        for word in span:
                            outward = columns[site, word] ^ plus ^ negative[copy, word]
                            out += _count(outward & members[number, word])
                        back = population[number] - out
                        change += out * band["outward"] + back * band["inward"]
                        new_errors += out * band["outward_errors"] + back * band["inward_errors"]
                priced[site], prices[site, 0], prices[site, 1] = moves, change, new_errors

            change, new_errors = prices[site, 0], prices[site, 1]
            pull = 2 * coupling * (weights[site] * S[site] - 1)  # of the other copies
            if T > 0:
                stale = (change <= tie and pull <= 0) or rng.random() < math.exp(-change / T - pull)
            else:  # An error exactly at the margin may cost nothing, and is still forbidden.
                level = change <= tie and new_errors <= 0
                stale = change < -tie or (level and (pull <= 0 or rng.random() < math.exp(-pull)))
            if stale:
                weights[site] *= -1
                S[site] += 2 * weights[site]
                flips, moves = flips + 1, moves + 1
                if real is not None:
                    energy, errors = energy + change, errors + int(new_errors)
                    for example in range(len(sums)):
                        sums[example] += 2 * weights[site] * real.columns[site, example]
                if packed is not None:
                    for index in range(words):
                        outward = columns[site, index] ^ plus ^ negative[copy, index]
                        negative[copy, index] ^= _step(sums, index, outward)

        if packed is not None:  # summed afresh, so that no rounding error builds up along the chain
            energy, errors = 0.0, 0
            for example in range(len(sums)):
                energy += costs[rows[example], sums[example]]
                errors += wrong[rows[example], sums[example]]
        record[sweep]["energy"] += energy
        record[sweep]["errors"] += errors
        record[sweep]["flips"] += flips
        for site in range(n):
            visited[sweep, copy, site] = weights[site]
