"""Compare a result with what it should be, and keep the worst entry."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symperceptron.publishing.common.records import Record

_Array = NDArray[np.float64]


def close(
    value: ArrayLike, expected: ArrayLike, *, atol: ArrayLike, rtol: float, rival: bool = False
) -> Record:
    """Whether |value − expected| ≤ atol + rtol |expected| everywhere."""
    found, wanted, absolute = _align(value, expected, atol)
    with np.errstate(all="ignore"):
        difference = np.where(found == wanted, 0.0, np.abs(found - wanted))
        # An infinity is met exactly or not at all.
        tolerance = absolute + rtol * np.where(np.isfinite(wanted), np.abs(wanted), 0.0)
        if not np.all(np.isfinite(tolerance) & (tolerance >= 0)):
            raise ValueError("its tolerance must be finite and not negative")
        badness = np.where(difference == 0, 0.0, difference / tolerance)
    worst, verdict = _judge(difference, tolerance, badness, rival)
    truth = all(np.asarray(side).dtype == bool for side in (value, expected))
    show = bool if truth else _for_json
    return {
        "relation": "close",
        **verdict,
        "value": show(found[worst]),
        "expected": show(wanted[worst]),
        "difference": _for_json(difference[worst]),
        "tolerance": _for_json(tolerance[worst]),
        "entries": found.size,
    }


def below(value: ArrayLike, bound: ArrayLike, *, rival: bool = False) -> Record:
    """Whether value ≤ bound everywhere."""
    found, limit = _align(value, bound)
    with np.errstate(all="ignore"):
        worst, verdict = _judge(found, limit, np.where(found == limit, 0.0, found - limit), rival)
    return {
        "relation": "below",
        **verdict,
        "value": _for_json(found[worst]),
        "expected": _for_json(limit[worst]),
        "entries": found.size,
    }


def _judge(found: _Array, limit: _Array, badness: _Array, rival: bool) -> tuple[int, Record]:
    """The deciding entry, and the verdict. A NaN neither passes a check nor rejects a rival."""
    if rival:
        worst = np.argmax(np.where(np.isnan(badness), -np.inf, badness))
        return int(worst), {"rejected": bool(np.any(found > limit))}
    return int(np.argmax(badness)), {"passed": bool(np.all(found <= limit))}  # argmax takes a NaN


def _align(*sides: ArrayLike) -> list[_Array]:
    arrays = [np.asarray(side, dtype=float) for side in sides]
    shapes = [array.shape for array in arrays]
    if any(array.size == 0 for array in arrays):
        raise ValueError("it has nothing to compare: an array is empty")
    # A row against a column would broadcast, and compare every entry with every other.
    if np.broadcast_shapes(*shapes) not in shapes:
        raise ValueError(f"it compares arrays of different shapes, {shapes[0]} and {shapes[1]}")
    return [array.ravel() for array in np.broadcast_arrays(*arrays)]


def _for_json(value: float) -> float | str:
    return float(value) if math.isfinite(value) else str(float(value))
