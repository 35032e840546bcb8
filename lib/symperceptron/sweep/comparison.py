"""Draw a sweep's simulations over the theory of the model that they really simulated."""

import logging
import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from scipy.stats import binomtest

from symperceptron.plotting import COLORS, plot_branch
from symperceptron.plotting.labels import label_axes
from symperceptron.plotting.style import plain_ticks
from symperceptron.plotting.tables import in_panels, parts, require, varying
from symperceptron.sweep.methods import MOVED, students_of
from symperceptron.sweep.runs import finished, task_of
from symperceptron.sweep.settings import MODEL
from symperceptron.theory import branch, thresholds

MOST_PANELS = 12

# For each result of a simulation, the field of a state that predicts it.
_PREDICTIONS = {"overlap": "R", "mean_overlap": "R", "mean_energy": "energy", "mean_q1": "q1"}
_PREDICTIONS |= {name: name for name in ("q", "q1", "energy", "entropy", "free_entropy")}
_OUTCOMES = {"success": "share of successes", "found_at": "steps to succeed"}
_STUDENTS = (*MODEL, "count", "coupling")
_ONE_SIGMA = math.erf(1 / math.sqrt(2))
_MARKERS = "osD^vP"


def plot_sweep(
    axes: Axes, table: pd.DataFrame, *, y: str = "overlap", **style: Any
) -> pd.DataFrame:
    """Draw a simulation's means over seeds, with their standard errors, on the replica theory.

    The theory is solved at the margin in the title: with ±1 patterns, the effective one. If runs
    had another margin, the title says so. Each model gets a panel. Sizes, starts and other settings
    that vary get a marker each, and so do rows of a library with other results. A cross marks each
    run that did not converge or settle, which the mean includes. Unfinished tasks are left out.

    ``"success"`` is drawn with 68% Wilson intervals. ``"found_at"`` is drawn as the median of all
    runs, where more than half found the teacher, and the other runs are triangles at the step where
    they stopped. Vertical lines mark those thresholds of the theory that are near the grid.

    Args:
        axes: Where to draw. Several panels divide it.
        table: From a :func:`sweep` of ``exact``, ``metropolis`` or ``amp``, or from its CSV.
        y: The column to draw, such as ``"overlap"``, ``"mean_energy"`` or ``"success"``.
        **style: For the points, such as a ``label``, a ``color`` or a ``marker``.

    Returns:
        The points that were drawn: their settings, ``mean``, ``sem`` and number of ``runs``,
        how many of those are ``unconverged``, and the margins that the runs had. ``"success"``
        adds its interval, ``low`` and ``high``. ``"found_at"`` adds the ``median`` and the number
        of ``unfinished`` runs, which its mean leaves out.
    """
    require("table", table, ["method", "status", "n", "m", "seed"], "a sweep of a simulation")
    if y not in (results := [name for name in (*_PREDICTIONS, *_OUTCOMES) if name in table]):
        raise ValueError(f"y must be one of {', '.join(results)}, got {y!r}")
    runs, settings = finished(table, "success" if y in _OUTCOMES else y)
    points = _points(runs := runs.astype({y: float}), settings, y)
    models = varying(points, _STUDENTS)
    if (count := len(parts(points, models))) > MOST_PANELS:
        raise ValueError(
            f"table holds {count} models, by {' and '.join(models)}, and a figure takes "
            f"{MOST_PANELS}: select fewer rows"
        )
    series = varying(points, (name for name in settings if name not in (*_STUDENTS, "alpha")))
    styles = {title: number for number, (title, _) in enumerate(parts(points, series))}
    for panel, part in in_panels(axes, points, models):
        panel.set_yscale("log" if y == "found_at" else panel.get_yscale())
        label_axes(panel, "alpha", (_PREDICTIONS | _OUTCOMES)[y])
        try:
            _draw_theory(panel, part, y)
        except (ValueError, RuntimeError) as error:  # simulations take more models than the solver
            logging.getLogger(__name__).warning("note: no theory is drawn: %s", error)
        panel.set_title(_title(part, models))
        for title, own in parts(part, series):
            usual = {"marker": _MARKERS[styles[title] % len(_MARKERS)], "markerfacecolor": "w"}
            usual |= {"color": f"C{2 * styles[title] % 7}", "label": title or "simulation"}
            _draw_points(panel, own, y, {**usual, "zorder": 3, **style})
        _mark_doubtful(panel, runs[runs["point"].isin(part.index)], y)
        plain_ticks(panel.yaxis)
    return points.reset_index(drop=True)


def _points(runs: pd.DataFrame, settings: list[str], y: str) -> pd.DataFrame:
    """The statistics over the seeds."""
    groups, first = runs.groupby("point"), runs.drop_duplicates("point").set_index("point")
    points = first[settings].join(groups[y].agg(mean="mean", sem="sem", runs="size"))
    points = points.join(groups["unconverged"].sum()).join(first[[f"simulated_{k}" for k in MOVED]])
    if y == "success":
        tests = (binomtest(int(outcomes.sum()), len(outcomes)) for _, outcomes in groups[y])
        points[["low", "high"]] = [[*test.proportion_ci(_ONE_SIGMA, "wilson")] for test in tests]
    if y == "found_at":
        points["median"] = runs[y].fillna(math.inf).groupby(runs["point"]).median()
        points["unfinished"] = points["runs"] - groups[y].count()
    return points


def _draw_theory(axes: Axes, points: pd.DataFrame, y: str) -> None:
    students = students_of(task_of(points.iloc[0]) | {"effective_kappa": False})
    if y in _PREDICTIONS:
        theory = branch(students, alpha_max=max(1.05 * points["alpha"].max(), 0.1))
        plot_branch(axes, theory, y=_PREDICTIONS[y])
        return
    found, low, high = thresholds(students), points["alpha"].min() / 2, 2 * points["alpha"].max()
    lines: dict[str, Any] = {
        "onset": [found.onset],
        "first_order": found.first_order,
        "spinodal": [found.spinodal],
    }
    for (name, alphas), style in zip(lines.items(), (":", "-", "--"), strict=True):
        for alpha in (alpha for alpha in alphas if alpha and low <= alpha <= high):
            label = name.replace("first_order", "first-order transition")
            axes.axvline(alpha, color=COLORS[name], linestyle=style, label=label)


def _draw_points(axes: Axes, points: pd.DataFrame, y: str, style: dict[str, Any]) -> None:
    alpha, mean = points["alpha"], points["mean"]
    if y == "found_at":
        axes.plot(alpha, points["median"].replace(math.inf, math.nan), **style)
    elif y == "success":
        bars = (points[["low", "high"]].T - mean).abs()
        axes.errorbar(alpha, mean, bars, **style)
    else:
        axes.errorbar(alpha, mean, points["sem"], **{"linestyle": "", **style})


def _mark_doubtful(axes: Axes, runs: pd.DataFrame, y: str) -> None:
    """Mark the runs that never found the teacher, or that a mean includes unconverged."""
    if y == "found_at" and not (lost := runs[runs[y].isna()]).empty:
        ends = lost.reindex(columns=["sweeps", "iterations_run"]).astype(float).max(axis=1)
        axes.plot(lost["alpha"], ends, "^", color="0.4", alpha=0.4, ms=4, label="not found by then")
    elif y in _PREDICTIONS and not (lost := runs[runs["unconverged"]]).empty:
        axes.plot(lost["alpha"], lost[y], "x", color="0.4", ms=3, label="not converged", zorder=4)


def _title(points: pd.DataFrame, models: list[str]) -> str:
    """The model of the theory, and any other margins that its runs had."""
    first = "rule" if points["kappa"].isna().all() else "kappa"
    title = parts(points, list(dict.fromkeys([first, *models])))[0][0]
    for name in MOVED:
        simulated = points[[f"simulated_{name}"]].set_axis([name], axis=1)
        if not (others := simulated[~simulated[name].isin(points[name])].dropna()).empty:
            title += f"\nbut simulated at {', '.join(text for text, _ in parts(others, [name]))}"
    return title
