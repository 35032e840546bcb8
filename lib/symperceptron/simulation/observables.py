"""What is read off a simulation. See :doc:`/chapters/monte_carlo`."""

import math

import numpy as np
from numpy.typing import ArrayLike

from symperceptron.model import Model
from symperceptron.numerics import Floats

_MOST_BLOCKS = 4096


def reported_overlap(model: Model, R: ArrayLike) -> Floats:
    """``|R|`` if the students w and −w are alike, and R with its sign if they are not."""
    return np.abs(np.asarray(R, dtype=float)) if model.even else np.asarray(R, dtype=float)


def first_success(overlaps: Floats | None, *, first: int) -> tuple[bool | None, int | None]:
    """Whether an overlap was ever 1, and at which step, if steps are counted from ``first``."""
    if overlaps is None:  # there is no teacher
        return None, None
    found = np.flatnonzero(overlaps == 1)
    return (True, int(found[0]) + first) if found.size else (False, None)


def autocorrelation_time(series: Floats) -> float:
    """τ = 1 + 2 Σ C(t) of a series that varies, summed until C first turns negative.

    A series that drifts gives a τ of the order of its length.
    """
    # A long series is taken in blocks. Their mean is the same, and so is its variance τ σ²/L.
    size = math.ceil(len(series) / _MOST_BLOCKS)
    blocks = series[: len(series) // size * size].reshape(-1, size).mean(axis=1)
    power = np.abs(np.fft.rfft(blocks - blocks.mean(), 2 * len(blocks))) ** 2
    covariances = np.fft.irfft(power)[: len(blocks)] / len(blocks)
    positive = covariances[np.logical_and.accumulate(covariances > 0)]
    return max(float(size * (2 * positive.sum() - covariances[0]) / series.var()), 1.0)
