"""A sweep's tables, in the order of its grid, whatever the order in which tasks finished."""

import math
from collections import Counter
from collections.abc import Iterable

import pandas as pd

from symperceptron.sweep.ledger import FORMAT_VERSION
from symperceptron.sweep.methods import COLUMNS, STATUS, Row, Task
from symperceptron.sweep.tasks import Outcome, as_text, stamp


def long_table(tasks: list[Task], outcomes: dict[int, Outcome]) -> pd.DataFrame:
    """Every row of every task, with a column for every setting."""
    rows = (row for number, task in enumerate(tasks) for row in _rows(task, outcomes.get(number)))
    return _frame(rows, [*COLUMNS[tasks[0]["method"]].split(), *tasks[0]])


def wide_table(tasks: list[Task], outcomes: dict[int, Outcome]) -> pd.DataFrame:
    """A row for each task of `thresholds`. A second jump or fold gets a column that ends in _2."""
    models, repeats = [], set()
    for number, task in enumerate(tasks):
        rows, seen = _rows(task, outcomes.get(number)), Counter[str]()
        models.append(model := rows[0])
        for row in rows if model["status"] == "ok" else ():
            seen[name := row["threshold"]] += 1
            if seen[name] > 1:
                repeats.add(name := f"{name}_{seen[name]}")
            model[name] = row["alpha"]
    settings = [setting for setting in tasks[0] if setting != "method"]
    results = ["onset", "continuous", "first_order", "spinodal", "fold", *sorted(repeats)]
    later = ["valid_up_to", "obstacle", "obstacle_alpha"]
    return _frame(models, [*settings, *results, *STATUS, *later])


def _rows(task: Task, outcome: Outcome | None) -> list[Row]:
    shared = as_text(task) | {"format_version": FORMAT_VERSION, "library": stamp(task["method"])}
    if isinstance(outcome, list):
        return [shared | row | {"status": "ok"} for row in outcome]
    return [shared | {"status": "failed" if outcome else "pending", "error": outcome}]


def _frame(rows: Iterable[Row], names: list[str]) -> pd.DataFrame:
    columns = list(dict.fromkeys(names))
    table = [[math.nan if x is None else x for x in map(row.get, columns)] for row in rows]
    # As objects, whole numbers stay whole in a column that a failed task leaves blank.
    return pd.DataFrame(table, columns=columns, dtype=object)
