"""What a sweep computes: the grid of tasks, and the rows that each task gives."""

import difflib
import hashlib
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import symperceptron
from symperceptron import simulation
from symperceptron.model import Model, Potential, checked, checked_alpha
from symperceptron.simulation import message_passing, monte_carlo
from symperceptron.simulation.enumeration import check_enumerable
from symperceptron.simulation.inputs import whole
from symperceptron.simulation.instance import number_of_examples

MOST_TASKS = 1_000_000

Task = dict[str, Any]  # the method and one value for each setting: the first columns of its rows
Row = dict[str, Any]

# The settings that take a list, each with the name of its column.
AXES = {
    "kappas": "kappa",
    "temperatures": "temperature",
    "potentials": "potential",
    "theories": "theory",
    "sizes": "n",
    "alphas": "alpha",
    "starts": "start",
    "seeds": "seed",
}


@dataclass(frozen=True)
class Method:
    """One kind of task. A default of ``...`` marks a setting that must be given."""

    solve: Callable[[Task], list[Row]]
    defaults: Mapping[str, Any]
    columns: tuple[str, ...]
    package: str = "simulation"
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


def _model(task: Task) -> Model:
    kappa = task["kappa"]
    if task.get("effective_kappa"):
        kappa = simulation.effective_kappa(kappa, n=task["n"])
    return Model(kappa, temperature=task["temperature"], potential=task["potential"])


def _problem(task: Task) -> tuple[simulation.Instance, Model, Row]:
    model = _model(task)
    instance = simulation.Instance.sample(model, n=task["n"], alpha=task["alpha"], rng=task["seed"])
    return instance, model, {"m": instance.m, "simulated_kappa": model.kappa}


def _exact(task: Task) -> list[Row]:
    instance, model, row = _problem(task)
    return [vars(simulation.exact(instance, model)) | row]


def _amp(task: Task) -> list[Row]:
    instance, model, row = _problem(task)
    estimate = simulation.amp(
        instance,
        model,
        start=task["start"],
        iterations=task["iterations"],
        damping=task["damping"],
        rng=task["seed"],
    )
    return [vars(estimate) | row | {"iterations_run": estimate.iterations}]


def _metropolis(task: Task) -> list[Row]:
    instance, model, row = _problem(task)
    first = model.temperature if task["anneal_from"] is None else task["anneal_from"]
    schedule = np.linspace(first, model.temperature, task["sweeps"])
    chain = simulation.metropolis(
        instance, model, schedule=schedule, start=task["start"], rng=task["seed"]
    )
    late = chain.history.iloc[task["sweeps"] // 2 :]
    means = {f"mean_{name}": float(late[name].mean()) for name in late}
    return [vars(chain) | row | means]


def _thresholds(task: Task) -> list[Row]:
    found = symperceptron.thresholds(_model(task), theory=task["theory"])
    events = [
        ("onset", found.onset),
        *(("first_order", alpha) for alpha in found.first_order),
        *(("fold", alpha) for alpha in found.folds),
        *([] if found.spinodal is None else [("spinodal", found.spinodal)]),
    ]
    return [
        {"threshold": name, "alpha": float(alpha), "continuous": bool(found.continuous)}
        for name, alpha in events
    ]


_MODEL = {"kappas": ..., "temperatures": 0.0, "potentials": "constant"}
_INSTANCE = {**_MODEL, "effective_kappa": False, "sizes": ..., "alphas": ...}
METHODS = {
    "exact": Method(
        _exact,
        {**_INSTANCE, "seeds": 0},
        ("simulated_kappa", "m", "free_entropy", "energy", "entropy", "overlap"),
    ),
    "metropolis": Method(
        _metropolis,
        {**_INSTANCE, "sweeps": 1000, "anneal_from": None, "starts": "random", "seeds": 0},
        (
            *("simulated_kappa", "m", "overlap", "energy", "errors"),
            *("mean_overlap", "mean_energy", "mean_acceptance"),
        ),
        choices={"start": monte_carlo.STARTS},
    ),
    "amp": Method(
        _amp,
        {**_INSTANCE, "iterations": 500, "damping": 0.0, "starts": "spectral", "seeds": 0},
        ("simulated_kappa", "m", "converged", "iterations_run", "overlap", "q", "errors"),
        choices={"start": message_passing.STARTS},
    ),
    "thresholds": Method(
        _thresholds,
        {**_MODEL, "theories": "rs"},
        ("threshold", "alpha", "continuous"),
        package="theory",
        choices={"theory": ("rs", "annealed")},
    ),
}

# Each returns its value in one form, so that 1 and 1.0 are the same task.
_CHECKS: dict[str, Callable[[Any], object]] = {
    "kappa": lambda value: Model(value).kappa,
    "temperature": lambda value: Model(1, temperature=value).temperature,
    "potential": lambda value: Model(1, potential=value).potential,
    "n": lambda value: whole("n", value, 1, simulation.lattice.MOST_WEIGHTS),
    "alpha": checked_alpha,
    "seed": lambda value: whole("seed", value, 0, 2**63 - 1),
    "sweeps": lambda value: whole("sweeps", value, 1, monte_carlo.MOST_SWEEPS),
    "anneal_from": lambda value: None if value is None else checked("anneal_from", value, 0, 100),
    "iterations": lambda value: whole("iterations", value, 1, message_passing.MOST_ITERATIONS),
    "damping": lambda value: checked("damping", value, 0, message_passing.MOST_DAMPING),
}


def _values(method: Method, name: str, given: Any) -> list[Any]:
    """The checked values of one setting, in the order given and without repeats."""
    many = name in AXES and isinstance(given, Iterable) and not isinstance(given, str)
    values = list(itertools.islice(given, MOST_TASKS + 1)) if many else [given]
    if not values:
        raise ValueError(f"{name} is empty")
    column = AXES.get(name, name)
    if column in _CHECKS:
        return list(dict.fromkeys(map(_CHECKS[column], values)))
    allowed = method.choices.get(column, (False, True))
    for value in values:
        if value not in allowed:
            raise ValueError(f"{column} must be {' or '.join(map(repr, allowed))}, got {value!r}")
    return list(dict.fromkeys(allowed[allowed.index(value)] for value in values))


def grid(name: str, settings: Mapping[str, Any]) -> list[Task]:
    """Every combination of the settings, checked before any of them runs."""
    if name not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, got {name!r}")
    method = METHODS[name]
    for setting in settings:
        if setting not in method.defaults:
            near = difflib.get_close_matches(setting, method.defaults, n=1)
            hint = f"did you mean {near[0]}?" if near else f"it has {', '.join(method.defaults)}"
            raise ValueError(f"{name} has no setting {setting}: {hint}")
    given = {**method.defaults, **settings}
    if missing := [setting for setting, value in given.items() if value is ...]:
        raise ValueError(f"{name} needs {' and '.join(missing)}")
    axes = {AXES.get(key, key): _values(method, key, value) for key, value in given.items()}
    if (count := math.prod(map(len, axes.values()))) > MOST_TASKS:
        raise ValueError(f"the grid has {count} tasks, and a sweep takes at most {MOST_TASKS}")
    if name == "exact":
        check_enumerable(max(axes["n"]))
    if axes.get("effective_kappa") == [True]:
        for kappa, n in itertools.product(axes["kappa"], axes["n"]):
            checked(
                f"the effective kappa at n = {n}", simulation.effective_kappa(kappa, n=n), 0.02, 5
            )
    combinations = itertools.product(*axes.values())
    return [{"method": name, **dict(zip(axes, values, strict=True))} for values in combinations]


def largest_patterns(tasks: list[Task]) -> int:
    """The bytes that the patterns of the largest task take."""
    shapes = {(task["n"], task["alpha"]) for task in tasks if "n" in task}
    return max((n * number_of_examples(n, alpha) for n, alpha in shapes), default=0)


def as_text(task: Task) -> Row:
    """The task as it stands in a file."""
    return {k: repr(value) if isinstance(value, Potential) else value for k, value in task.items()}


@cache
def fingerprint(name: str) -> str:
    """The version of the library, and a digest of the code that a method's results depend on."""
    root = Path(symperceptron.__file__).parent
    sources = sorted((root / METHODS[name].package).glob("*.py"))
    digest = hashlib.sha256()
    for path in (root / "model.py", root / "channel.py", Path(__file__), *sources):
        digest.update(path.read_text(encoding="utf-8").encode())
    return f"{symperceptron.__version__}+{digest.hexdigest()[:12]}"


def attempt(number: int, task: Task, code: str) -> tuple[int, list[Row] | str]:
    """Run one task. Return its number, with its rows or with the reason why it failed."""
    method = METHODS[task["method"]]
    try:
        if (own := fingerprint(task["method"])) != code:
            raise RuntimeError(f"this worker has symperceptron {own}, and the sweep has {code}")
        return number, [{name: row[name] for name in method.columns} for row in method.solve(task)]
    except Exception as error:
        return number, describe(error)


def describe(error: BaseException) -> str:
    """One line. It starts with the name of the exception, so a spreadsheet reads it as text."""
    return " ".join(f"{type(error).__name__}: {error}".split())
