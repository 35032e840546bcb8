"""Gaussian averages of one function about many centres, each of which sees a window of it.

Windows that overlap share their nodes, and so the cost of the function. Weights come as
logarithms, a row for each centre, since the caller tilts them.
"""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from symperceptron.numerics import Floats
from symperceptron.numerics.gaussian import ROOT_TWO_PI
from symperceptron.numerics.quadrature import legendre

Ends = tuple[Floats, Floats]

_REACH, _WIDEST = 8, 4  # of a window and of its panels, in standard deviations


def edges_around(kinks: Iterable[float], width: float, smooth: float, deviation: float) -> Floats:
    """Panel edges around kinks of some ``width``, past which nothing changes within ``smooth``."""
    first = max(8 * width, smooth)
    count = math.ceil(math.log(max(_WIDEST * deviation / first, 1), 4))
    offsets = [0, 2.5 * width, 5 * width, 8 * width, *(first * 4**k for k in range(1, count))]
    return np.array(sorted({kink + way * x for kink in kinks for x in offsets for way in (1, -1)}))


def panel_windows(
    centres: Floats, deviation: float, drifted: Ends, edges: Floats, order: int
) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes between ``edges``, and their weights.

    The tilt may move a row's mass as far as the two ends ``drifted``. There is one row of nodes,
    unless the windows are so narrow that this would take too many.
    """
    low, high = drifted[0] - _REACH * deviation, drifted[1] + _REACH * deviation
    if high.max() - low.min() < 6 * (high - low).max():
        low, high = low.min(keepdims=True), high.max(keepdims=True)
    count = math.ceil((high - low).max() / (_WIDEST * deviation))
    low, high = low[:, None], high[:, None]
    equal = low + (high - low) * (np.arange(count + 1) / count)
    edges = np.sort(np.concatenate([edges.clip(low, high), equal], axis=1))
    half = (edges[:, 1:] - edges[:, :-1]) / 2
    used = half.any(axis=0)
    left, half = edges[:, :-1][:, used, None], half[:, used, None]
    nodes, weights = legendre(order)
    y = (left + half * (nodes + 1)).reshape(low.size, -1)
    measure = (half * weights).reshape(y.shape) / (ROOT_TWO_PI * deviation)
    scale = math.sqrt(2) * deviation
    return y, np.log(np.maximum(measure, 1e-300)) - (y / scale - centres[:, None] / scale) ** 2


def lattice_windows(
    centres: Floats, deviation: float, low: Floats, high: Floats, step: float
) -> tuple[Floats, NDArray[np.intp], Floats]:
    """Multiples of ``step``, which of them cover each row's window, and their weights."""
    first, window = np.floor(low / step), np.arange(math.ceil((high - low).max() / step) + 1)
    places = first[:, None] + window
    x = (places - centres[:, None] / step) * (step / deviation)
    log_weight = math.log(step / (ROOT_TWO_PI * deviation)) - x**2 / 2
    # Close the gaps between windows that do not overlap.
    order = first.argsort()
    starts = np.zeros(first.size, dtype=np.intp)
    starts[order[1:]] = np.minimum(np.diff(first[order]), window.size).cumsum()
    where = starts[:, None] + window
    nodes = np.empty(starts.max() + window.size)
    nodes[where] = places * step
    return nodes, where, log_weight
