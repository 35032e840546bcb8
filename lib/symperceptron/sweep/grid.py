"""From a sweep's settings to its tasks, all checked before any of them runs."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

from symperceptron.inputs import unknown
from symperceptron.model import Model
from symperceptron.simulation.memory import require_memory
from symperceptron.sweep.methods import MARGINS, METHODS, Row, Task
from symperceptron.sweep.settings import MODEL, REQUIRED, Setting, settings_of

MOST_TASKS = 1_000_000

_BYTES_PER_TASK = 4500  # the task, its results and its row of the table, in the sweep's process


def grid(method: str, given: Mapping[str, Any]) -> list[Task]:
    """Every combination of the settings of a method."""
    if method not in METHODS:
        raise unknown("method", str(method), METHODS)
    axes = _axes(method, given)
    if (count := math.prod(map(len, axes.values()))) > MOST_TASKS:
        raise ValueError(f"the grid has {count} tasks, and a sweep takes at most {MOST_TASKS}")
    require_memory(count * _BYTES_PER_TASK, f"the table of {count} tasks")
    models = _models({name: axes.pop(name) for name in MODEL})
    axes = {name: list(dict.fromkeys(values)) for name, values in axes.items()}  # each once
    # No method's check depends on these two, which make most of a large grid.
    fewer = {name: values for name, values in axes.items() if name not in ("alpha", "seed")}
    for model, other in itertools.product(models, _combinations(fewer)):
        METHODS[method].check(model | other)
    others = _combinations(axes)
    return [{"method": method, **model, **other} for model in models for other in others]


def _axes(method: str, given: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The values of each setting of a task."""
    settings = {setting.keyword: setting for setting in settings_of(method)}
    for keyword in given.keys() - settings.keys():
        raise ValueError(f"{method}: {unknown('setting', keyword, settings)}")
    given = {keyword: given.get(keyword, setting.default) for keyword, setting in settings.items()}
    if missing := [keyword for keyword, value in given.items() if value is REQUIRED]:
        raise ValueError(f"{method} needs {' and '.join(missing)}")
    return {setting.name: _values(setting, given[keyword]) for keyword, setting in settings.items()}


def _values(setting: Setting, given: Any) -> list[Any]:
    """The checked values of one setting, in the order given."""
    many = setting.plural and isinstance(given, Iterable) and not isinstance(given, str)
    values = [*map(setting.read, itertools.islice(given, MOST_TASKS + 1) if many else [given])]
    if not values:
        raise ValueError(f"{setting.plural} is empty")
    return values


def _models(axes: dict[str, list[Any]]) -> list[Row]:
    """The fields of each model. Beside the symmetric rule, one with no margin is taken once."""
    rows = _combinations({"rule": axes["rule"]} | axes)
    if "symmetric" in map(str, axes["rule"]):
        no_margins = dict.fromkeys(MARGINS)
        rows = [row if str(row["rule"]) == "symmetric" else row | no_margins for row in rows]
    models = (Model(**row) for row in rows)
    return [{name: getattr(model, name) for name in MODEL} for model in dict.fromkeys(models)]


def _combinations(axes: dict[str, list[Any]]) -> list[Row]:
    return [dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]
