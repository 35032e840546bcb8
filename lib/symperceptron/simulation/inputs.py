"""Checks on the arguments that the simulations share, and their random streams."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import infer_dtype
from scipy.sparse import issparse

from symperceptron.inputs import checked
from symperceptron.simulation.memory import require_memory

Integers = NDArray[np.int64]
Patterns = NDArray[np.int8] | NDArray[np.float64]
Seed = int | np.random.SeedSequence | np.random.Generator | None

_LARGEST_ENTRY = 1e12
_FROM_BITS = "; for data in 0 and 1, pass 2 * x - 1"
_NUMERIC_OBJECTS = ("integer", "floating", "mixed-integer-float")
_STREAMS = ("instance", "metropolis", "amp", "plant")


def signs(name: str, values: ArrayLike, shape: tuple[int | str, ...]) -> Integers:
    """Return a copy of an array of ±1. A letter in ``shape`` stands for any length."""
    array = numbers(name, values, shape)
    for wrong in array[np.abs(array) != 1]:
        raise ValueError(f"{name} must hold only +1 and -1, got {wrong}{_FROM_BITS * (not wrong)}")
    return array.astype(np.int64)


def patterns_from(values: ArrayLike) -> Patterns:
    """Return a copy of M × N numbers: as bytes if all are ±1, and otherwise as floats."""
    array = numbers("patterns", values, ("M", "N"))
    for extreme in (float(array.min(initial=0)), float(array.max(initial=0))):
        checked("each entry of patterns", extreme, -_LARGEST_ENTRY, _LARGEST_ENTRY)
    ones, minus_ones, zeros = (np.count_nonzero(array == value) for value in (1, -1, 0))
    if zeros and ones + zeros == array.size:
        raise ValueError(f"patterns hold only 0 and 1, and so are not centred{_FROM_BITS}")
    kind = np.dtype(np.int8 if ones + minus_ones == array.size else np.float64)
    require_memory(array.size * kind.itemsize, "a copy of patterns")
    return np.array(array, dtype=kind, order="C")


def numbers(name: str, values: ArrayLike, shape: tuple[int | str, ...]) -> NDArray[Any]:
    """The values as a plain array of that shape, if all are numbers and none is missing."""
    wanted = f"{name} must be an array of shape ({', '.join(map(str, shape))})"
    if issparse(values):
        raise ValueError(f"{wanted}, got a sparse one: pass {name}.toarray()")
    try:
        given = np.ma.asarray(values if isinstance(values, list | tuple) else np.asanyarray(values))
    except ValueError:
        raise ValueError(f"{wanted}, got rows of unequal lengths") from None
    array = np.asarray(given)
    if array.ndim != len(shape) or any(
        isinstance(length, int) and length != actual
        for length, actual in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f"{wanted}, got shape {array.shape}")
    gaps = np.argwhere(np.ma.getmask(given) | (array.dtype.kind in "fO" and pd.isna(array)))
    if len(gaps):
        raise ValueError(
            f"{name} must have no missing entry (masked, NaN or NA), got {len(gaps)}, "
            f"at {', '.join(map(str, gaps[:5].tolist()))}{', ...' * (len(gaps) > 5)}"
        )
    # The nullable types of pandas arrive as objects.
    if array.dtype == object and infer_dtype(array.ravel()) in _NUMERIC_OBJECTS:
        array = array.astype(float)
    if array.dtype.kind not in "iuf":
        raise ValueError(f"{name} must hold numbers, got the type {array.dtype}")
    return array


def stream(rng: Seed, purpose: str) -> np.random.Generator:
    """A generator for one of the purposes in ``_STREAMS``.

    One seed is often given to both the instance and the algorithm. If they shared a stream, the
    algorithm's random start could be the teacher.
    """
    try:
        entropy = np.random.default_rng(rng).integers(2**63, size=2)
    except (TypeError, ValueError):
        raise ValueError(
            f"rng must be a whole number from 0 up, a NumPy Generator or None, got {rng!r}"
        ) from None
    return np.random.default_rng([*entropy, _STREAMS.index(purpose)])
