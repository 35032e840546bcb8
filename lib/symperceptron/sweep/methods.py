"""The methods that a sweep can run: their settings, and the rows that one task gives."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from symperceptron import simulation, theory
from symperceptron.copies import Copies, coupled, unpacked
from symperceptron.model import Model
from symperceptron.simulation.limits import check_enumerable
from symperceptron.sweep.settings import MODEL, settings_of

Task = dict[str, Any]  # the method, and one value for each of its settings
Row = dict[str, Any]

MARGINS = ("kappa", "student_kappa")
MOVED = (*MARGINS, "rule")  # by `effective_kappa`
STATUS = ("status", "error", "format_version", "library")


class Method(NamedTuple):
    """One kind of task."""

    solve: Callable[[Task], list[Row]]
    check: Callable[[Task], object]  # refuses a task before any has run; it gets no α and no seed
    # Raise it by hand when a task comes to give other results, beyond the accuracy that the manual
    # states. Users with older rows are then told.
    results_number: int


def moves_margins(task: Task) -> bool:
    """Only patterns of ±1 have an effective margin."""
    return bool(task.get("effective_kappa")) and task.get("patterns", "binary") == "binary"


def model_of(task: Task) -> Model:
    """The model that a task solves or simulates."""
    model = Model(**{name: task[name] for name in MODEL})
    return simulation.effective_model(model, n=task["n"]) if moves_margins(task) else model


def students_of(task: Task) -> Model | Copies:
    """That model, or its copies if the task has them."""
    return coupled(model_of(task), task.get("count"), task.get("coupling"))


def _simulate(task: Task, **options: Any) -> Row:
    """The fields of a simulation's result, with the size and the model that it really had."""
    model = model_of(task)
    instance = simulation.Instance.sample(
        model, n=task["n"], alpha=task["alpha"], rng=task["seed"], patterns=task["patterns"]
    )
    result = getattr(simulation, task["method"])(instance, students_of(task), **options)
    margins = {f"simulated_{name}": getattr(model, name) for name in MOVED}
    return {"m": instance.m, **margins, **vars(result)}


def _check_exact(task: Task) -> None:
    check_enumerable(task["n"], unpacked(students_of(task))[1])


def _check_theory(task: Task) -> None:
    from symperceptron.theory.supported import check_supported

    check_supported(students_of(task), task.get("theory", "glass"))


def _amp(task: Task) -> list[Row]:
    options = {s.name: task[s.name] for s in settings_of("amp") if s.methods == ["amp"]}
    row = _simulate(task, rng=task["seed"], **options)
    return [row | {"iterations_run": row["iterations"]}]


def _metropolis(task: Task) -> list[Row]:
    first = task["temperature"] if task["anneal_from"] is None else task["anneal_from"]
    schedule = np.linspace(first, task["temperature"], task["sweeps"])
    row = _simulate(task, schedule=schedule, start=task["start"], rng=task["seed"])
    late = row["history"].iloc[task["sweeps"] // 2 :]
    return [row | {"mean_q1": None} | {f"mean_{name}": float(late[name].mean()) for name in late}]


def _thresholds(task: Task) -> list[Row]:
    found = theory.thresholds(students_of(task), theory=task["theory"])
    alphas = {"onset": [found.onset], "first_order": found.first_order, "fold": found.folds}
    alphas["spinodal"] = [] if found.spinodal is None else [found.spinodal]
    # A blank is for rows that were stored without this column.
    valid_up_to = math.inf if found.valid_up_to is None else found.valid_up_to
    shared = vars(found) | {"continuous": bool(found.continuous), "valid_up_to": valid_up_to}
    return [shared | {"threshold": name, "alpha": a} for name in alphas for a in alphas[name]]


def _states(task: Task) -> list[Row]:
    students, alpha = students_of(task), task["alpha"]
    found = theory.states(students, alpha, theory=task["theory"])
    winner = theory.equilibrium(students, alpha, theory=task["theory"])
    hidden = not winner.valid and theory.thresholds(students, theory=task["theory"]).obstacle
    return [vars(state) | {"equilibrium": None if hidden else state == winner} for state in found]


def _glass(task: Task) -> list[Row]:
    transitions = theory.glass_transitions(students_of(task))
    rows = [vars(found) | {"transition": found.kind} for found in transitions]
    return rows or [{"transition": "none", "state": None, "alpha": None, "q1": None}]


METHODS = {
    "exact": Method(lambda task: [_simulate(task)], _check_exact, results_number=1),
    "metropolis": Method(_metropolis, students_of, results_number=1),
    "amp": Method(_amp, model_of, results_number=2),
    "thresholds": Method(_thresholds, _check_theory, results_number=2),
    "states": Method(_states, _check_theory, results_number=2),
    "glass": Method(_glass, _check_theory, results_number=2),
}

# In the order that stored sweeps have. A new result goes last, and a new setting follows by itself.
COLUMNS = {
    "exact": """method kappa temperature potential effective_kappa n alpha seed simulated_kappa m
        free_entropy energy entropy overlap status error format_version library
        simulated_student_kappa q1 rule noise student_kappa count coupling patterns
        simulated_rule""",
    "metropolis": """method kappa temperature potential effective_kappa n alpha sweeps anneal_from
        start seed simulated_kappa m overlap energy errors mean_overlap mean_energy mean_acceptance
        status error format_version library simulated_student_kappa mean_q1 rule noise student_kappa
        count coupling patterns simulated_rule success found_at autocorrelation_time settled""",
    "amp": """method kappa temperature potential effective_kappa n alpha iterations damping start
        seed simulated_kappa m converged iterations_run overlap q errors status error format_version
        library simulated_student_kappa rule noise student_kappa patterns simulated_rule success
        found_at""",
    "thresholds": """method kappa temperature potential theory threshold alpha continuous status
        error format_version library rule noise student_kappa count coupling valid_up_to obstacle
        obstacle_alpha""",
    "states": """method kappa temperature potential theory alpha kind stable equilibrium R q
        free_entropy energy entropy replicon generalization_error residual q1 vote_overlap
        vote_error status error format_version library rule noise student_kappa count coupling
        valid""",
    "glass": """method kappa temperature potential transition state alpha q1 status error
        format_version library rule noise student_kappa count coupling""",
}
