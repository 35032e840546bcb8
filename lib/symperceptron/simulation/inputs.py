"""Checks on the arguments that the simulations share, and their random streams."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import infer_dtype
from scipy.sparse import issparse

from symperceptron.simulation.memory import require_memory

Integers = NDArray[np.int64]
Patterns = NDArray[np.int8] | NDArray[np.float64]
Seed = int | np.random.SeedSequence | np.random.Generator | None

LARGEST_ENTRY = np.float64(1e12)  # a Python float would overflow beside an array of float16

_FROM_BITS = "; for data in 0 and 1, pass 2 * x - 1"
_NUMERIC_OBJECTS = ("integer", "floating", "mixed-integer-float")
_STREAMS = ("instance", "metropolis", "amp", "plant")
_ENTRIES_AT_ONCE = 2**14


def signs(name: str, values: ArrayLike, shape: tuple[int | str, ...]) -> NDArray[np.int8]:
    """Return a copy of an array of ±1. A letter in ``shape`` stands for any length."""
    array = numbers(name, values, shape)
    if (wrong := _first(array, lambda rows: np.abs(rows) != 1)) is not None:
        hint = _FROM_BITS if wrong == 0 else ""
        raise ValueError(f"{name} must hold only +1 and -1, got {wrong}{hint}")
    return _copy(name, array, np.int8)


def patterns_from(values: ArrayLike) -> Patterns:
    """Return a copy of M × N numbers: as bytes if all are ±1, and otherwise as floats."""
    array = numbers("patterns", values, ("M", "N"))
    if _first(array, lambda rows: np.abs(rows) != 1) is None:
        return _copy("patterns", array, np.int8)
    if (wrong := _first(array, lambda rows: ~(np.abs(rows) <= LARGEST_ENTRY))) is not None:
        raise ValueError(f"patterns must hold numbers within ±{LARGEST_ENTRY:g}, got {wrong}")
    if _first(array, lambda rows: (rows != 0) & (rows != 1)) is None:
        raise ValueError(f"patterns hold only 0 and 1, and so are not centred{_FROM_BITS}")
    return _copy("patterns", array, np.float64)


def unit_of(patterns: Patterns) -> float:
    """The smallest entry or else 1, if all entries are whole multiples of it. Otherwise 0."""
    sizes = np.abs(patterns[:256])
    for unit in (float(sizes[sizes > 0].min(initial=LARGEST_ENTRY)), 1.0):
        if _first(patterns, lambda rows: rows % unit != 0) is None:  # noqa: B023, called at once
            return unit
    return 0.0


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


def _first(array: NDArray[Any], test: Callable[[NDArray[Any]], NDArray[np.bool_]]) -> Any:
    """The first entry that meets the test, or None. A few rows at a time, to spare the memory."""
    step = _ENTRIES_AT_ONCE // max(array[:1].size, 1) + 1
    for first in range(0, len(array), step):
        rows = array[first : first + step]
        if (found := rows[test(rows)]).size:
            return found[0]
    return None


def _copy(name: str, array: NDArray[Any], kind: type[np.number[Any]]) -> NDArray[Any]:
    require_memory(array.size * np.dtype(kind).itemsize, f"a copy of {name}")
    return np.array(array, dtype=kind, order="C")


def stream(
    rng: Seed, purpose: Literal["instance", "metropolis", "amp", "plant"]
) -> np.random.Generator:
    """A generator for one purpose.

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
