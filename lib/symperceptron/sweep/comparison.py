"""Draw a sweep's simulations over the theory of the model that they really simulated."""

import ast
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from symperceptron.model import Potential
from symperceptron.plotting import plot_branch
from symperceptron.plotting.tables import in_panels, parts, require, varying
from symperceptron.sweep.methods import COPIES, MARGINS, METHODS, MODEL, Task, model_of, students_of
from symperceptron.theory import branch

MOST_PANELS = 12

# For each result of a simulation, the field of a state that predicts it.
_PREDICTIONS = {"overlap": "R", "mean_overlap": "R", "mean_energy": "energy", "mean_q1": "q1"}
_PREDICTIONS |= {name: name for name in ("q", "q1", "energy", "entropy", "free_entropy")}
_MARKERS = "osD^vP"


def plot_sweep(axes: Axes, table: pd.DataFrame, *, y: str = "overlap") -> pd.DataFrame:
    """Draw a simulation's means over seeds, with their standard errors, on the replica theory.

    The theory is solved at the margin that was really simulated, which the title gives: with ±1
    patterns, the effective one. Each such model gets a panel. Sizes, starts and other settings
    that vary get a marker each. Tasks that did not finish are left out.

    Args:
        axes: Where to draw. Several panels divide it.
        table: From a :func:`sweep` of ``exact``, ``metropolis`` or ``amp``, or from its CSV.
        y: The column to draw, such as ``"overlap"``, ``"q"`` or ``"mean_energy"``.

    Returns:
        The points that were drawn: their settings, ``mean``, ``sem`` and number of ``runs``.
    """
    require("table", table, ["method", "status", "n", "m", "seed"], "a sweep of a simulation")
    if y not in (results := [name for name in _PREDICTIONS if name in table]):
        raise ValueError(f"y must be one of {', '.join(results)}, got {y!r}")
    points = _averaged(table, y)
    models = varying(points, [*MODEL, *COPIES])
    if (count := len(parts(points, models))) > MOST_PANELS:
        raise ValueError(
            f"table holds {count} models, by {' and '.join(models)}, and a figure takes "
            f"{MOST_PANELS}: select fewer rows"
        )
    series = varying(points, points.columns.drop([*MODEL, *COPIES, "alpha", "mean", "sem", "runs"]))
    styles = {title: number for number, (title, _) in enumerate(parts(points, series))}
    for panel, part in in_panels(axes, points, models):
        students = students_of(_task(part.iloc[0]))
        theory = branch(students, alpha_max=max(1.05 * part["alpha"].max(), 0.1))
        plot_branch(panel, theory, y=_PREDICTIONS[y])
        panel.set_title(parts(part, list(dict.fromkeys(["kappa", *models])))[0][0])
        for title, runs in parts(part, series):
            style: dict[str, Any] = {"fmt": _MARKERS[styles[title] % len(_MARKERS)], "zorder": 3}
            style |= {"color": f"C{2 * styles[title] % 7}", "label": title or "simulation"}
            panel.errorbar(runs["alpha"], runs["mean"], runs["sem"], markerfacecolor="w", **style)
    return points


def _averaged(table: pd.DataFrame, y: str) -> pd.DataFrame:
    """The mean over seeds, at the margins and the α that the instances really had."""
    runs = table[(table["status"] == "ok") & table[y].notna()]
    if runs.empty:
        raise ValueError(f"table has no finished task with a value of {y}")
    defaults = {**METHODS[runs["method"].iloc[0]].defaults, **COPIES}
    runs = runs.assign(**{name: defaults[name] for name in defaults if name not in runs})  # 0.1.0
    runs["alpha"] = runs["m"] / runs["n"]
    settings = ["method", *(name for name in defaults if name not in ("seed", "effective_kappa"))]
    groups = runs.groupby(settings, sort=False, dropna=False)[y]
    points = groups.agg(mean="mean", sem="sem", runs="size").reset_index()
    # Moved or not, a margin gives ±1 patterns the labels of its effective value.
    simulated = [model_of(_task(row) | {"effective_kappa": True}) for _, row in points.iterrows()]
    return points.assign(**{name: [getattr(m, name) for m in simulated] for name in MARGINS})


def _task(row: "pd.Series[Any]") -> Task:
    """The settings of a row, as they were before they went into a table."""
    task: Task = {str(name): None if pd.isna(value) else value for name, value in row.items()}
    if task["potential"].startswith("Potential("):
        call: Any = ast.parse(task["potential"], mode="eval").body
        task["potential"] = Potential(**{k.arg: ast.literal_eval(k.value) for k in call.keywords})
    return task
