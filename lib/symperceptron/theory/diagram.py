"""Phase diagrams: the thresholds of many models, joined into lines."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from symperceptron.model import Model
from symperceptron.theory.curve import Piece
from symperceptron.theory.solution import PARAMAGNET, Solution
from symperceptron.theory.special import SpecialPoint, distance, halfway, pattern, scan


class _Mark(NamedTuple):
    """One model's point on one line of the diagram."""

    kind: str
    number: int
    alpha: float
    R_before: float
    R_after: float
    before: str
    after: str
    in_equilibrium: bool


def _negative_stretch(solution: Solution, piece: Piece) -> list[tuple[float, float]]:
    """α and R at the two ends of the part of a stable piece that has negative entropy."""
    curve = solution.curve
    if piece.t[1] == math.inf:
        return []  # the melted teacher, whose entropy is that of a few free flips
    start = max(piece.t[0], curve.t[0])
    first, last = solution.along(curve, np.array([start, piece.t[1]]), rising=True)
    if last.entropy >= 0:
        return []
    if first.entropy > 0:

        def entropy(t: float) -> float:
            return solution.along(curve, np.array([t]), rising=True)[0].entropy

        zero = brentq(entropy, start, piece.t[1], xtol=1e-9)
        (first,) = solution.along(curve, np.array([zero]), rising=True)
    return [(first.alpha, first.R), (last.alpha, last.R)]


@lru_cache(maxsize=256)
def _negative_entropy(solution: Solution) -> list[_Mark]:
    """The least and the largest α at which a locally stable state has negative entropy."""
    ends = []
    at_onset = solution.paramagnet(solution.onset).entropy
    if at_onset < 0:
        zero = solution.onset * math.log(2) / (math.log(2) - at_onset)
        ends += [(zero, 0.0), (solution.onset, 0.0)]
    for piece in solution.curve.pieces:
        ends += _negative_stretch(solution, piece) if piece.rising else []
    marks = []
    if ends:
        for kind, (alpha, R) in (("zero_entropy", min(ends)), ("negative_entropy_end", max(ends))):
            state = "correlated" if R > 0 else PARAMAGNET
            marks.append(_Mark(kind, 0, alpha, R, R, state, state, False))
    return marks


def _marks(solution: Solution) -> list[_Mark]:
    found, marks = solution.thresholds, []
    for event in found.transitions:
        first, last = event.states[0], event.states[-1]
        numbers = {"onset": [found.onset], "first_order": found.first_order, "fold": found.folds}
        wins = event.kind == "first_order" or (
            event.kind == "onset" and solution.changes[0] not in solution.jumps
        )
        number = numbers[event.kind].index(event.alpha)
        mark = _Mark(event.kind, number, event.alpha, first.R, last.R, first.kind, last.kind, wins)
        marks.append(mark)
        if event.alpha == found.spinodal and event.kind != "first_order":
            marks.append(mark._replace(kind="spinodal", number=0, in_equilibrium=False))
    return [*marks, *_negative_entropy(solution)]


def _to_the_tip(first: Solution, second: Solution, steps: int = 5) -> list[Solution]:
    """More solutions between two, if the region of negative entropy ends between them."""
    same = bool(_negative_entropy(first)) == bool(_negative_entropy(second))
    if same or steps == 0 or distance(first, second) == 0:
        return []
    middle = halfway(first, second)
    return [*_to_the_tip(first, middle, steps - 1), middle, *_to_the_tip(middle, second, steps - 1)]


def _ends_at(mark: _Mark, point: SpecialPoint) -> bool:
    """Whether the line of a mark, right beside a special point, runs into that point."""
    if abs(mark.alpha / point.alpha - 1) > 3e-3 or "entropy" in mark.kind:
        return False
    if point.kind in ("triple", "onset_end"):
        return mark.kind in ("onset", "first_order")
    return max(abs(mark.R_before - point.R), abs(mark.R_after - point.R)) < 0.1


def phase_diagram(models: Iterable[Model], *, theory: str = "rs") -> pd.DataFrame:
    """The lines of a phase diagram, for models that differ in κ or in T.

    More models are added around each special point, and the lines that end there end on it.

    Returns:
        A row for each point of each ``line``, with ``kappa``, ``temperature``, ``alpha``, and
        ``kind``: ``"onset"``, ``"first_order"``, ``"spinodal"``, ``"fold"``, or ``"zero_entropy"``
        and ``"negative_entropy_end"``, between which a locally stable state has negative entropy.
        ``before`` and ``after`` name the states that meet there, with overlaps ``R_before`` and
        ``R_after``. ``in_equilibrium`` says whether the equilibrium changes across the line.
        ``special`` is the kind of the special point that the row is, or empty.

    Example:
        >>> lines = phase_diagram([Model(kappa=kappa) for kappa in (1.4, 1.5)])
        >>> lines[lines.kind == "first_order"].alpha.round(4).tolist()
        [1.6363, 1.8787]
    """
    steps = scan(models, theory)
    path = steps[:1]
    for first, second in pairwise(steps):
        if isinstance(first, Solution) and isinstance(second, Solution):
            path += _to_the_tip(first, second)
        path.append(second)

    rows, stretch = [], 0
    for place, step in enumerate(path):
        if isinstance(step, SpecialPoint):
            continue
        previous = path[max(place - 1, 0)]
        stretch += isinstance(previous, SpecialPoint) or pattern(previous) != pattern(step)
        here = (step.model.kappa, step.model.temperature, "")
        for mark in _marks(step):
            for other in path[max(place - 1, 0) : place + 2]:
                if other is step:
                    rows.append((stretch, *here, *mark))
                elif isinstance(other, SpecialPoint) and _ends_at(mark, other):
                    end = mark._replace(alpha=other.alpha)
                    if other.kind in ("critical_end", "tricritical"):
                        end = end._replace(R_before=other.R, R_after=other.R)
                    rows.append((stretch, other.kappa, other.temperature, other.kind, *end))
    table = pd.DataFrame(
        rows, columns=["stretch", "kappa", "temperature", "special", *_Mark._fields]
    )
    table["line"] = table.groupby(["stretch", "kind", "number"], sort=False).ngroup()
    order = ["line", "kind", "kappa", "temperature", *_Mark._fields[2:], "special"]
    return table[order].sort_values("line", kind="stable", ignore_index=True)
