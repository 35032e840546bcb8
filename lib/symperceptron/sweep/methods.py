"""The methods that a sweep can run: their settings, and the rows that one task gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True, kw_only=True)
class Method:
    """One kind of task.

    Attributes:
        solve: Gives the rows of a task.
        check: Refuses a task before any has run. It gets no α and no seed.
        results_number: Raise it by hand when a task of this method comes to give other results,
            beyond the accuracy that the manual states. Users with older rows are then told.
        columns: Of its table, in the order that stored sweeps have, with spaces between. A new
            result goes last. A new setting follows by itself.
    """

    solve: Callable[[Task], list[Row]]
    check: Callable[[Task], object]
    results_number: int
    columns: str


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


def _problem(task: Task) -> tuple["simulation.Instance", Model, Row]:
    model = model_of(task)
    instance = simulation.Instance.sample(
        model, n=task["n"], alpha=task["alpha"], rng=task["seed"], patterns=task["patterns"]
    )
    margins = {f"simulated_{name}": getattr(model, name) for name in MOVED}
    return instance, model, {"m": instance.m, **margins}


def _check_exact(task: Task) -> None:
    check_enumerable(task["n"], unpacked(students_of(task))[1])


def _check_theory(task: Task) -> None:
    from symperceptron.theory.supported import check_supported

    check_supported(students_of(task), task.get("theory", "glass"))


def _exact(task: Task) -> list[Row]:
    instance, _, row = _problem(task)
    return [vars(simulation.exact(instance, students_of(task))) | row]


def _amp(task: Task) -> list[Row]:
    instance, model, row = _problem(task)
    options = {s.name: task[s.name] for s in settings_of("amp") if s.methods == ["amp"]}
    estimate = simulation.amp(instance, model, rng=task["seed"], **options)
    return [vars(estimate) | row | {"iterations_run": estimate.iterations}]


def _metropolis(task: Task) -> list[Row]:
    instance, model, row = _problem(task)
    first = model.temperature if task["anneal_from"] is None else task["anneal_from"]
    schedule = np.linspace(first, model.temperature, task["sweeps"])
    chain = simulation.metropolis(
        instance, students_of(task), schedule=schedule, start=task["start"], rng=task["seed"]
    )
    late = chain.history.iloc[task["sweeps"] // 2 :]
    means = {f"mean_{name}": float(late[name].mean()) for name in late}
    return [vars(chain) | row | {"mean_q1": None} | means]


def _thresholds(task: Task) -> list[Row]:
    found = theory.thresholds(students_of(task), theory=task["theory"])
    events = [
        ("onset", found.onset),
        *(("first_order", alpha) for alpha in found.first_order),
        *(("fold", alpha) for alpha in found.folds),
        *([] if found.spinodal is None else [("spinodal", found.spinodal)]),
    ]
    # A blank is for rows that were stored without this column.
    valid_up_to = math.inf if found.valid_up_to is None else float(found.valid_up_to)
    shared: Row = {"continuous": bool(found.continuous), "valid_up_to": valid_up_to}
    shared |= {"obstacle": found.obstacle, "obstacle_alpha": found.obstacle_alpha}
    return [{"threshold": name, "alpha": float(alpha), **shared} for name, alpha in events]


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
    "exact": Method(
        solve=_exact,
        check=_check_exact,
        results_number=1,
        columns="""method kappa temperature potential effective_kappa n alpha seed simulated_kappa m
            free_entropy energy entropy overlap status error format_version library
            simulated_student_kappa q1 rule noise student_kappa count coupling patterns
            simulated_rule""",
    ),
    "metropolis": Method(
        solve=_metropolis,
        check=students_of,
        results_number=1,
        columns="""method kappa temperature potential effective_kappa n alpha sweeps anneal_from
            start seed simulated_kappa m overlap energy errors mean_overlap mean_energy
            mean_acceptance status error format_version library simulated_student_kappa mean_q1
            rule noise student_kappa count coupling patterns simulated_rule success found_at
            autocorrelation_time settled""",
    ),
    "amp": Method(
        solve=_amp,
        check=model_of,
        results_number=2,
        columns="""method kappa temperature potential effective_kappa n alpha iterations damping
            start seed simulated_kappa m converged iterations_run overlap q errors status error
            format_version library simulated_student_kappa rule noise student_kappa patterns
            simulated_rule success found_at tolerance""",
    ),
    "thresholds": Method(
        solve=_thresholds,
        check=_check_theory,
        results_number=2,
        columns="""method kappa temperature potential theory threshold alpha continuous status error
            format_version library rule noise student_kappa count coupling valid_up_to obstacle
            obstacle_alpha""",
    ),
    "states": Method(
        solve=_states,
        check=_check_theory,
        results_number=2,
        columns="""method kappa temperature potential theory alpha kind stable equilibrium R q
            free_entropy energy entropy replicon generalization_error residual q1 vote_overlap
            vote_error status error format_version library rule noise student_kappa count coupling
            valid""",
    ),
    "glass": Method(
        solve=_glass,
        check=_check_theory,
        results_number=2,
        columns="""method kappa temperature potential transition state alpha q1 status error
            format_version library rule noise student_kappa count coupling""",
    ),
}
