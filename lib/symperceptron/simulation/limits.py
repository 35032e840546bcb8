"""What the simulations take. The command line reads this without loading Numba."""

import math

MOST_WEIGHTS = 1_000_000
MOST_SWEEPS = 100_000_000
MOST_ITERATIONS = 1_000_000
MOST_DAMPING = 0.99
TOLERANCES = (1e-14, 0.1)

PATTERNS = ("binary", "gaussian")
METROPOLIS_STARTS = ("random", "teacher")
AMP_STARTS = ("spectral", "random")


def check_enumerable(n: int, count: int = 1) -> None:
    """Refuse a size for `exact` that would take hours, or for copies too much memory."""
    most = 32 if count == 1 else int(math.log(4e8, 2 * count))
    if n > most:
        students = "one student" if count == 1 else f"{count} copies"
        raise ValueError(
            f"exact takes {2 * count}^n steps, so for {students} n must be at most {most}, "
            f"got {n}: use metropolis for a larger one"
        )
