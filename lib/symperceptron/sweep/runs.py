"""Read a simulation's table back: its finished runs, and the models that they simulated."""

from itertools import combinations, starmap
from typing import Any

import pandas as pd

from symperceptron.inputs import unknown
from symperceptron.plotting.tables import require
from symperceptron.sweep.methods import MOVED, Task, model_of
from symperceptron.sweep.settings import MODEL, SETTINGS, SIMULATIONS, defaults
from symperceptron.sweep.tasks import as_text, may_differ


def finished(table: pd.DataFrame, result: str) -> tuple[pd.DataFrame, list[str]]:
    """Each run that has this result, once; and the settings that tell its ``point`` from others.

    Runs are in a fixed order, and have the α that they really had. Their margins and rule are the
    effective ones, since those give patterns of ±1 their labels whether they were moved or not.
    """
    require("table", table, ["method", "status", "n", "m", "seed"], "a sweep of a simulation")
    runs = table[(table["status"] == "ok") & table.reindex(columns=[result])[result].notna()].copy()
    if runs.empty:
        raise ValueError(f"table has no finished task with a value of {result}")
    numbers = runs.filter(["n", "m", "seed", "converged", "settled", result])
    if text := ", ".join(numbers.columns[numbers.map(lambda x: isinstance(x, str)).any()]):
        raise ValueError(f"table has text in {text}: remove any row of units or repeated header")
    settings: Task = {"count": None, "coupling": None}
    for method in sorted({*runs["method"].map(str)}):
        if method not in SIMULATIONS:
            raise unknown("method", method, SIMULATIONS)
        settings |= defaults(method)
    if_absent: Task = settings | {"converged": True, "settled": True, "library": ""}
    for name, default in if_absent.items():
        runs[name] = runs[name].where(runs[name].notna(), default) if name in runs else default
    if not any(starmap(may_differ, combinations({*runs["library"]}, 2))):
        runs["library"] = min(runs["library"])
    runs["alpha"] = runs["m"] / runs["n"]
    runs["unconverged"] = ~runs[["converged", "settled"]].astype(bool).all(axis=1)
    keys = ["method", *(name for name in settings if name != "seed"), "library"]
    runs = runs.sort_values([*keys, "seed"]).drop_duplicates([*keys, "seed"])
    runs["point"] = (~runs.duplicated(keys)).cumsum() - 1
    tasks = [task_of(row) for _, row in runs.drop_duplicates("point").iterrows()]
    for prefix, change in {"simulated_": {}, "": {"effective_kappa": True}}.items():
        models = [as_text(vars(model_of(task | change))) for task in tasks]
        for name in MOVED:
            runs[prefix + name] = [models[point][name] for point in runs["point"]]
    return runs, keys


def task_of(row: "pd.Series[Any]") -> Task:
    """The settings of a row, as they were before they went into a table."""
    task: Task = {str(name): None if pd.isna(value) else value for name, value in row.items()}
    return task | {s.name: s.read(task[s.name]) for s in SETTINGS if s.name in MODEL}
