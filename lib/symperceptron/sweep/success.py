"""From the successes of a sweep to the α at which an algorithm finds the teacher."""

import math

import numpy as np
import pandas as pd
from scipy import optimize, stats

from symperceptron.inputs import checked
from symperceptron.model import finite_ends
from symperceptron.numerics import Floats
from symperceptron.plotting.tables import parts, varying
from symperceptron.sweep.methods import MOVED, model_of
from symperceptron.sweep.runs import finished, task_of

LEAST_SEEDS = 10
LEAST_SIZES = 3

_RESAMPLES = 1000
_SAME_MARGIN = 0.01  # a margin that differs by this moves a threshold by a few hundredths


def success_threshold(table: pd.DataFrame, *, exponent: float | None = 0.5) -> pd.DataFrame:
    """The α at which half of the runs find the teacher, for each N and as N → ∞.

    For each N, the share of successes is fitted by a function that never falls as α grows, and is
    linear between the values of the grid. Its error comes from resampling whole seeds, since rows
    that share a seed and a size share their patterns. The limit is then a weighted fit of the law

        α(N) = α(∞) + c / N^exponent.

    This law is assumed, and the error does not include its failure. Compare ``alpha`` with ``fit``,
    and try another exponent. See :doc:`/sweeps`.

    Args:
        table: From a :func:`sweep` of ``metropolis`` or ``amp`` with one model, or from its CSV.
            Rows with no value of ``success`` are left out.
        exponent: From 0.1 to 2; or ``None`` for no limit, and then one size is enough.

    Returns:
        A row for each ``n``, and one for ``n = inf``: ``alpha``, its standard ``error``, and the
        value of the law, ``fit``.

    Raises:
        ValueError: With fewer than 3 sizes or 10 seeds, or a grid that does not resolve the
            crossing. The message says what to add.
    """
    runs, settings = finished(table, "success")
    # The effective margins change with N, and are compared among the sizes below.
    others = varying(runs, (name for name in settings if name not in ("n", "alpha", *MOVED)))
    sizes = [part for _, part in parts(runs, ["n"])]
    if mixed := others + [name for name in MOVED if any(varying(part, [name]) for part in sizes)]:
        raise ValueError(f"table holds several values of {' and '.join(mixed)}: select one")
    rows = [(float(part["n"].iloc[0]), *_at_one_size(part)) for part in sizes]
    found = pd.DataFrame(rows, columns=["n", "alpha", "error"])
    if exponent is None:
        return found
    _check_comparable(sizes)
    x = found["n"].to_numpy() ** -checked("exponent", exponent, 0.1, 2)
    (slope, limit), covariance = np.polyfit(
        x, found["alpha"], 1, w=1 / found["error"], cov="unscaled"
    )
    found.loc[len(found)] = [math.inf, limit, math.sqrt(covariance[1, 1])]
    return found.assign(fit=limit + slope * np.append(x, 0))


def _at_one_size(runs: pd.DataFrame) -> tuple[float, float]:
    """The α at which half succeed, and its standard error."""
    outcomes = runs.astype({"success": float}).pivot_table("success", "seed", "alpha")
    alphas, successes = outcomes.columns.to_numpy(float), outcomes.to_numpy()
    shares, where = outcomes.mean().to_numpy(), f"at n = {runs['n'].iloc[0]}"
    if (seeds := outcomes.count().min()) < LEAST_SEEDS:
        raise ValueError(f"{where} an alpha has {seeds} seeds: add seeds, to {LEAST_SEEDS} or more")
    if shares[0] > 0.25:
        raise ValueError(f"{where}, {shares[0]:.0%} succeed at {alphas[0]:.4g}: add smaller alphas")
    if shares[-1] < 0.75:
        raise ValueError(
            f"{where}, {shares[-1]:.0%} succeed at {alphas[-1]:.4g}: add larger alphas, or run "
            "longer. A teacher that has melted is found only by cooling"
        )

    def crossing(seeds: Floats) -> float:
        drawn = successes[seeds.astype(int)]
        counts = np.isfinite(drawn).sum(axis=0)  # a seed may lack a run
        share = np.nansum(drawn, axis=0)[counts > 0] / counts[counts > 0]
        rising = optimize.isotonic_regression(share, weights=counts[counts > 0]).x
        # The fit may stay at 1/2 for a while, so we take the middle of that stretch.
        return float(np.interp([0.5 - 1e-9, 0.5 + 1e-9], rising, alphas[counts > 0]).mean())

    everyone = np.arange(len(successes), dtype=float)
    middle = crossing(everyone)
    if np.count_nonzero((shares > 0) & (shares < 1)) < 2:
        raise ValueError(f"{where} the grid steps over the rise: add alphas near {middle:.4g}")
    resampled = stats.bootstrap(
        [everyone], crossing, n_resamples=_RESAMPLES, vectorized=False, method="percentile", rng=0
    )
    return middle, float(resampled.standard_error)


def _check_comparable(sizes: list[pd.DataFrame]) -> None:
    """Refuse to extrapolate from too few sizes, or from sizes that simulate other models."""
    if len(sizes) < LEAST_SIZES:
        raise ValueError(
            f"the limit needs {LEAST_SIZES} sizes, and table has {len(sizes)}: add sizes, or pass "
            "exponent=None for the thresholds of these alone"
        )
    models = [model_of(task_of(part.iloc[0])) for part in sizes]
    ends = [finite_ends(model.teacher_intervals + model.student_intervals) for model in models]
    if len({*map(len, ends)}) > 1 or np.ptp(ends, axis=0).max() > _SAME_MARGIN:
        raise ValueError(
            f"the effective margins of these sizes differ by more than {_SAME_MARGIN}, so they "
            "have other thresholds: sweep with Gaussian patterns, or pass exponent=None"
        )
