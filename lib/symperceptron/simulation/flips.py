"""The inner loop of Metropolis, which treats 64 examples in each machine word.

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

from symperceptron.model import Model, finite_ends
from symperceptron.numerics import Floats
from symperceptron.simulation.compiled import compiled
from symperceptron.simulation.inputs import Integers
from symperceptron.simulation.instance import Instance, sums
from symperceptron.simulation.lattice import BOTH_LABELS
from symperceptron.simulation.products import pack_examples

WORD = 64
Words = NDArray[np.uint64]
Sums = NDArray[np.signedinteger[Any]]

# Numba supplies the first argument of an intrinsic, which its annotations do not say.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic

BAND = np.dtype(
    [(name, np.uint64) for name in ("first_word", "end_word", "low", "high")]
    + [(name, np.float64) for name in ("outward", "inward", "outward_errors", "inward_errors")]
)
# What a sweep records, summed over the copies.
SWEEP = np.dtype([("energy", float), ("errors", np.int64), ("flips", np.int64)])


class Landscape(NamedTuple):
    """An instance and a potential, packed. Examples are sorted by label, +1 first.

    Each label is padded to whole words with patterns of all −1, which are in no band.
    """

    columns: Words  # [weight, word]: a bit is set where ξ = +1
    real: Words  # a bit is set for an example, and clear for padding
    rows: NDArray[np.uint8]  # each example's row in the two tables; 2 for padding
    costs: Floats
    errors: NDArray[np.bool_]
    bands: NDArray[np.void]
    tie: float  # a change of energy below this is a rounding error
    shift: int  # what is added to ξ·w before its size is taken, so that the size decides the cost


def pack(instance: Instance, model: Model) -> Landscape:
    """Lay out the patterns by weight, one bit an entry, and find the bands of the potential."""
    n, shift = instance.n, 0 if model.even else instance.n + 2
    groups = [np.flatnonzero(instance.labels == label) for label in (1, -1)]
    edges = np.cumsum([0, *(math.ceil(len(group) / WORD) for group in groups)])
    order = np.full(edges[-1] * WORD, -1)
    rows = np.full(len(order), 2, dtype=np.uint8)
    fields = (np.arange(n + shift + 3) - shift) / math.sqrt(n)  # by size, to one step past the last
    costs = np.pad(model.cost(BOTH_LABELS, fields), ((0, 1), (0, 0)))
    errors = np.pad(model.errors(BOTH_LABELS, fields), ((0, 1), (0, 0)))
    levels = np.arange(shift - n, shift + n + 1, 2)
    levels = levels[levels >= 0]
    # The cost is linear wherever the nearest boundary and the last knot are the same.
    boundaries = np.array(finite_ends(model.student_intervals))
    nearest = np.searchsorted((boundaries[:-1] + boundaries[1:]) / 2, fields, side="right")
    knots = model.cost_function.distances
    last_knot = np.searchsorted(knots, np.abs(fields - boundaries[nearest]), side="right")
    piece_numbers = nearest * len(knots) + last_knot
    bands = []
    for row, group in enumerate(groups):
        place = slice(edges[row] * WORD, edges[row] * WORD + len(group))
        order[place], rows[place] = group, row
        # A band ends where a step starts or lands on another piece, or turns round at zero.
        pieces = (piece_numbers * errors[row])[np.abs(levels + np.array([[-2], [0], [2]]))]
        cuts = np.flatnonzero(np.diff(pieces).any(axis=0) | (levels[:-1] < 2)) + 1
        for band in np.split(levels, cuts):
            low, ends = band[0], [band[0] + 2, abs(band[0] - 2)]
            tables = costs[row], errors[row].astype(float)
            changes = [table[end] - table[low] for table in tables for end in ends]
            if any(changes):
                bands.append((edges[row], edges[row + 1], low, band[-1], *changes))
    table = np.array(bands, dtype=BAND)
    tie = 1e-9 * max(np.abs(table[step]).max(initial=0) for step in ("outward", "inward"))
    real = np.packbits(order >= 0, bitorder="little").view(np.uint64)
    columns = pack_examples(instance.patterns, order).T.copy().view(np.uint64)
    return Landscape(columns, real, rows, costs, errors, table, tie, shift)


def running_sums(instance: Instance, landscape: Landscape, weights: Integers) -> tuple[Sums, Words]:
    """[copy, example]: the size and the sign bit of the shifted ξ·w, in the landscape's order."""
    by_label = np.argsort(-instance.labels, kind="stable")
    signed = np.empty((len(weights), len(landscape.rows)), dtype=np.int32)
    for row, student in zip(signed, weights, strict=True):
        row[:] = -student.sum()
        row[landscape.rows < 2] = sums(instance.patterns, student.astype(np.int8))[by_label]
    signed += landscape.shift
    sizes = np.abs(signed).astype(np.int16) if landscape.costs.shape[1] <= 2**15 else np.abs(signed)
    return sizes, np.packbits(signed < 0, axis=1, bitorder="little").view(np.uint64)


# Numba has no words for three instructions that we need, so they are written in LLVM's portable
# vectors.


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


@extending.register_jitable(forceinline=True)  # type: ignore[untyped-decorator, unused-ignore]
def accepts(
    change: float, new_errors: float, tie: float, pull: float, T: float, rng: np.random.Generator
) -> bool:
    """The Metropolis rule, for a flip that adds ``change`` to H and goes against a ``pull``.

    The pull is that of the other copies. A change below ``tie`` is a rounding error.
    """
    if T > 0:
        return (change <= tie and pull <= 0) or rng.random() < math.exp(-change / T - pull)
    # An error exactly at the margin may cost nothing, and is still forbidden.
    level = change <= tie and new_errors <= 0
    return change < -tie or (level and (pull <= 0 or rng.random() < math.exp(-pull)))


@compiled
def run_sweeps(
    landscape: Landscape,
    all_sizes: Sums,
    all_negative: Words,
    all_weights: Integers,
    coupling: float,
    temperatures: Floats,
    rng: np.random.Generator,
    record: NDArray[np.void],
    visited: NDArray[np.float32],
) -> None:
    """At each temperature, run one sweep of each copy in turn, and fill a row of the ``record``.

    ``visited[sweep, copy]`` takes the weights at its end. The sizes and sign bits of each copy come
    from :func:`running_sums`, and follow its weights.
    """
    columns, real, rows, costs, errors, bands, tie, _ = landscape
    n, words = columns.shape
    members = np.zeros((len(bands), words), dtype=np.uint64)
    population = np.zeros(len(bands), dtype=np.int64)
    # A price holds until the next move, which a cold chain may wait many sweeps for.
    stale, moves, priced, prices = True, 0, np.full(n, -1), np.empty((n, 2))
    count, S = len(all_weights), all_weights.sum(axis=0)
    for turn in range(len(temperatures) * count):
        sweep, copy = divmod(turn, count)
        weights, sizes, negative = all_weights[copy], all_sizes[copy], all_negative[copy]
        temperature, flips, stale = temperatures[sweep], 0, stale or count > 1
        moves += count > 1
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
                for number in range(len(bands)):
                    band = bands[number]
                    span = range(band["first_word"], band["end_word"])
                    if stale:
                        low, high, total = band["low"], band["high"], 0
                        for word in span:
                            inside = _within(sizes, word, low, high) & real[word]
                            members[number, word] = inside
                            total += _count(inside)
                        population[number] = total
                    out = 0
                    for word in span:
                        outward = columns[site, word] ^ plus ^ negative[word]
                        out += _count(outward & members[number, word])
                    back = population[number] - out
                    change += out * band["outward"] + back * band["inward"]
                    new_errors += out * band["outward_errors"] + back * band["inward_errors"]
                priced[site], prices[site, 0], prices[site, 1] = moves, change, new_errors

            pull = 2 * coupling * (weights[site] * S[site] - 1)
            stale = accepts(prices[site, 0], prices[site, 1], tie, pull, temperature, rng)
            if stale:
                for index in range(words):
                    outward = columns[site, index] ^ plus ^ negative[index]
                    negative[index] ^= _step(sizes, index, outward)
                weights[site] *= -1
                S[site] += 2 * weights[site]
                flips, moves = flips + 1, moves + 1

        # The energy is summed afresh, so that no rounding error builds up along the chain.
        energy, wrong, row = 0.0, 0, record[sweep]
        for example in range(len(sizes)):
            energy += costs[rows[example], sizes[example]]
            wrong += errors[rows[example], sizes[example]]
        row["energy"] += energy
        row["errors"] += wrong
        row["flips"] += flips
        for site in range(n):
            visited[sweep, copy, site] = weights[site]
