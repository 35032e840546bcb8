"""Quadrature, Gaussian integrals, roots and curve tracing. Nothing here knows any physics."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]  # indices into a batch
Interval = tuple[float, float]
Intervals = tuple[Interval, ...]  # disjoint, from left to right

# The solvers make and drop many arrays of 100 kB. glibc hands each back to the system until it has
# once seen a larger block freed. This is that block: benchmarks/allocator.py shows what it saves.
np.empty(30_000_000, dtype=np.uint8)
