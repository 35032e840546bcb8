"""Phase diagrams: the thresholds of many models, joined into lines."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pandas as pd

from symperceptron.inputs import LARGEST_ALPHA
from symperceptron.model import Model
from symperceptron.numerics.roots import zeros
from symperceptron.theory.diagrams.special import (
    VARYING,
    SpecialPoint,
    distance,
    pattern,
    place,
    scan,
)
from symperceptron.theory.phases.phase import Phase, entropies
from symperceptron.theory.phases.solution import Solution

_COLUMNS = [
    *("line", "kind", "kappa", "temperature", "alpha", "R_before", "R_after", "before", "after"),
    *("in_equilibrium", "special", "noise", "stable_below", "valid", "varying"),
]
_PLAIN = {"number": 0, "in_equilibrium": False, "special": "", "stable_below": True, "valid": True}
_TIP = 2e-3  # how closely a line that ends in no special point is followed, as a relative distance

_Row = dict[str, Any]


def _row(kind: str, alpha: float, *states: tuple[str, float], **columns: Any) -> _Row:
    """A point of a line, with the kind and the R of the states before and after it."""
    (before, R_before), (after, R_after) = states[0], states[-1]
    meeting = {"before": before, "after": after, "R_before": R_before, "R_after": R_after}
    return _PLAIN | {"kind": kind, "alpha": alpha} | meeting | columns


def _negative_stretch(phase: Phase) -> list[tuple[float, float]]:
    """α and R at the two ends of the part of a stable phase that has negative entropy."""

    def entropy(alpha: float) -> float:
        return entropies(phase.model, phase.estimate(np.array([alpha])))[1].item()

    low, high = np.minimum(phase.span, LARGEST_ALPHA)
    # A teacher has no entropy, or, if it melts, that of a few free flips.
    if (phase.span[1] == math.inf and phase.kind != "paramagnet") or entropy(high) >= 0:
        return []
    ends = np.array([next(zeros(entropy, np.linspace(high, low, 12), 1e-9), low), high])
    return list(zip(ends, phase.estimate(ends, exact=True).R, strict=True))


@lru_cache(maxsize=256)
def _limits(solution: Solution) -> list[_Row]:
    """``valid_up_to``, and the least and the largest α of a stable state with negative entropy."""
    rows = []
    if (alpha := solution.valid_up_to) is not None:
        last = solution.winner(alpha).state(alpha)
        rows.append(_row("valid_up_to", alpha, (last.kind, last.R)))
    if ends := [end for phase in solution.phases for end in _negative_stretch(phase)]:
        for kind, (alpha, R) in (("zero_entropy", min(ends)), ("negative_entropy_end", max(ends))):
            state = "correlated" if R > 0 else "paramagnet", R
            rows.append(_row(kind, alpha, state, valid=kind == "zero_entropy"))
    return rows


def _no_tip_between(first: Solution, second: Solution) -> bool:
    kinds, other_kinds = ({row["kind"] for row in _limits(end)} for end in (first, second))
    return kinds == other_kinds or distance(first, second) < _TIP


def _transitions(solution: Solution) -> list[_Row]:
    found, rows = solution.thresholds, []
    learns_smoothly = any(c.continuous and c.after in solution.branch for c in solution.changes)
    of_kind = {"onset": [found.onset], "first_order": found.first_order, "fold": found.folds}
    for event in found.transitions:
        row = _row(event.kind, event.alpha, *((state.kind, state.R) for state in event.states))
        row["number"] = number = of_kind[event.kind].index(event.alpha)
        row["valid"] = all(state.valid for state in event.states)
        rows.append(
            row
            | {"in_equilibrium": learns_smoothly if event.kind == "onset" else event.kind != "fold"}
            | {"stable_below": event.kind != "fold" or solution.curve.pieces[number].rising}
        )
        if event.alpha == found.spinodal and event.kind != "first_order":
            rows.append(row | {"kind": "spinodal", "number": 0})
    return rows


def _end_on(point: SpecialPoint | None, row: _Row) -> list[_Row]:
    """The special point beside a row, as one more row of its line, if the line runs into it."""
    if not point or abs(row["alpha"] / point.alpha - 1) > 3e-3:
        return []
    end = row | {name: getattr(point, name) for name in (*VARYING, "alpha")}
    end["special"] = point.kind
    if point.kind in ("triple", "onset_end"):
        return [end] if row["kind"] in ("onset", "first_order") else []
    close = max(abs(row["R_before"] - point.R), abs(row["R_after"] - point.R)) < 0.1
    return [end | {"R_before": point.R, "R_after": point.R}] if close else []


def phase_diagram(models: Iterable[Model], *, theory: str = "rs") -> pd.DataFrame:
    """The lines of a phase diagram, for models that differ in κ, T, noise or the student's κ.

    More models are added around each special point, and the lines that end there end on it. A path
    that reaches T = 0 gets a model at T = 1e-4 too.

    Returns:
        A row for each point of each ``line``, with ``kappa``, ``temperature``, ``alpha``, and
        ``kind``: ``"onset"``, ``"first_order"``, ``"spinodal"``, ``"fold"``, ``"valid_up_to"`` (see
        :class:`~symperceptron.theory.Thresholds`), or ``"zero_entropy"`` and
        ``"negative_entropy_end"``, between which a locally stable state has negative entropy.
        ``before`` and ``after`` name the states that meet there, with overlaps ``R_before`` and
        ``R_after``. ``in_equilibrium`` says whether the equilibrium changes across the line.
        ``special`` is the kind of the special point that the row is, or empty. ``noise`` is
        the model's. ``stable_below`` is false at a fold where a stable state is born as α grows.
        ``valid`` is false if a state that meets there is not (see :class:`~symperceptron.State`).
        ``varying`` names the settings that change along the lines. A rule with no margin has NaN
        for ``kappa``. If the models have a ``student_kappa``, it is the last column.

    Example:
        >>> lines = phase_diagram([Model(kappa=kappa) for kappa in (1.4, 1.5)])
        >>> lines[lines.kind == "first_order"].alpha.round(4).tolist()
        [1.6363, 1.8787]
    """
    path, points = scan(models, theory, _no_tip_between)
    rows, beside = [], pairwise([None, *points, None])
    # All lines are broken where the pattern changes.
    for stretch, (_, solutions) in enumerate(groupby(path, lambda step: pattern(step).same)):
        for solution, (previous, following) in zip(solutions, beside, strict=False):
            here = place(solution) | {"stretch": stretch}
            for row in (row | here for row in _transitions(solution)):
                rows += [*_end_on(previous, row), row, *_end_on(following, row)]
            rows += [row | here for row in _limits(solution)]
    table = pd.DataFrame(rows)
    table["line"] = table.groupby(["stretch", "kind", "number"], sort=False).ngroup()
    table["varying"] = " ".join(name for name in VARYING if table[name].nunique() > 1)
    columns = [*_COLUMNS, "student_kappa"] if path[0].model.student_kappa else _COLUMNS
    return table[columns].sort_values("line", kind="stable", ignore_index=True)
