"""Branches and landscapes of one model, as tables."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from symperceptron.model import LARGEST_ALPHA, Floats, Model, checked, checked_alpha
from symperceptron.theory import replica
from symperceptron.theory.curve import Curve, Piece
from symperceptron.theory.results import State
from symperceptron.theory.solution import (
    LARGEST_GLASS_Q,
    PARAMAGNET,
    TEACHER,
    Phase,
    Solution,
    solve,
)


def _count(points: int) -> int:
    return int(checked("points", points, 5, 100_000))


def state_table(states: Iterable[State]) -> pd.DataFrame:
    """States as a table, without the columns that their theory does not define.

    Example:
        >>> from symperceptron import states
        >>> state_table(states(Model(kappa=1.0), 2.0))[["kind", "stable", "R"]]
                 kind  stable    R
        0  paramagnet   False  0.0
        1     teacher    True  1.0
    """
    return pd.DataFrame([asdict(state) for state in states]).dropna(axis="columns", how="all")


def _spread(curve: Curve, ends: Floats, alpha_max: float, points: int) -> Floats:
    """Values of t strictly between ``ends``, evenly spaced along the curve as it is drawn."""
    t = np.linspace(max(ends[0], min(curve.t[0], ends[1] - 1)), ends[1], 400)
    height = curve.interpolate(t)[0] + np.maximum(t - curve.top, 0)
    alpha, overlap = curve.onset * np.exp(height) / alpha_max, np.tanh(np.exp(t))
    length = np.cumsum(np.hypot(*np.diff([alpha, overlap], prepend=[alpha[:1], overlap[:1]])))
    length += np.linspace(0, 0.05, t.size)  # so that the shortest loops get their points too
    count = math.ceil(points * length[-1] / 2) + 4
    return np.interp(np.linspace(0, length[-1], count + 2)[1:-1], length, t)


def _stretches(
    solution: Solution, piece: Piece, alpha_max: float, points: int
) -> Iterator[tuple[Phase, list[State]]]:
    """The states of a piece up to ``alpha_max``, cut where it enters or leaves equilibrium."""
    curve = solution.curve
    low, high = min(piece.alpha), min(max(piece.alpha), alpha_max)
    cuts = [jump.alpha for jump in solution.jumps if piece in jump and low < jump.alpha < high]
    own = dict(zip(piece.alpha, piece.t, strict=True))
    for span in pairwise([low, *cuts, high] if low < high else []):
        ends = np.sort(
            [own[a] if a in own else curve.locate(piece, np.array([a]))[0] for a in span]
        )
        t = np.array([ends[0], *_spread(curve, ends, alpha_max, points), ends[1]])
        found = solution.along(curve, t[np.isfinite(t)], rising=piece.rising)
        if ends[0] == -np.inf:  # the onset itself
            start = solution.paramagnet(curve.onset)
            found.insert(0, replace(start, kind=found[0].kind, stable=found[0].stable))
        yield piece, found


def _table(solution: Solution, stretches: Iterable[tuple[Phase, list[State]]]) -> pd.DataFrame:
    tables = []
    for number, (phase, states) in enumerate(stretches):
        wins = solution.winner((states[0].alpha + states[-1].alpha) / 2) == phase
        tables.append(state_table(states).assign(piece=number, equilibrium=wins))
    return pd.concat(tables, ignore_index=True)


def branch(
    model: Model, *, theory: str = "rs", alpha_max: float | None = None, points: int = 120
) -> pd.DataFrame:
    """The paramagnet, the whole branch and (where it is stable) the teacher, against α.

    Args:
        model: The model.
        theory: ``"rs"`` or ``"annealed"``.
        alpha_max: Where to stop. By default, some way past the last transition.
        points: Roughly how many rows to give to the branch.

    Returns:
        A row for each state, with the fields of :class:`State`. Rows of one ``piece`` form a
        smooth line, which is the ``equilibrium`` all along or nowhere. Folds and jumps are rows.
    """
    solution, points = solve(model, theory), _count(points)
    if alpha_max is None:
        last = max([solution.spinodal or 2.5 * solution.onset, *(j.alpha for j in solution.jumps)])
        alpha_max = min(1.25 * last, LARGEST_ALPHA)
    alpha_max = checked("alpha_max", alpha_max, 1e-6, LARGEST_ALPHA)

    def straight(phase: str, *cuts: float) -> list[tuple[Phase, list[State]]]:
        cuts += tuple(jump.alpha for jump in solution.jumps if phase in jump)
        spans = pairwise(sorted({0.0, alpha_max, *(cut for cut in cuts if cut < alpha_max)}))
        grids = [np.linspace(*span, points // 4 + 2).tolist() for span in spans]
        return [(phase, [solution.in_phase(phase, alpha) for alpha in grid]) for grid in grids]

    stretches = straight(PARAMAGNET, solution.onset)
    for piece in solution.curve.pieces:
        stretches += _stretches(solution, piece, alpha_max, points)
    return _table(solution, stretches + ([] if solution.curve.melts else straight(TEACHER)))


def glass_branch(model: Model, *, points: int = 60) -> pd.DataFrame:
    """The replica-symmetric solutions with R = 0 and 0 < q < 0.9, by growing q. It needs T > 0.

    Returns:
        A row for each state, with the fields of :class:`State`; ``rising``, whether α grows with q
        there; and ``signal_margin``, which is positive where the glass resists a small R.
    """
    solution = solve(model, "rs")
    if not solution.has_glass:
        raise ValueError("temperature must be positive for the glass, got 0")
    curve, tables = solution.glass, []
    grid = np.linspace(curve.t[0], curve.top, _count(points))
    for piece in curve.pieces:
        t = grid[(piece.t[0] < grid) & (grid <= piece.t[1])]
        t = np.unique([*t, *(end for end in piece.t if math.isfinite(end))])
        margin = replica.glass_signal_margin(model, np.exp(t))
        table = state_table(solution.along(curve, t, rising=piece.rising))
        tables.append(table.assign(rising=piece.rising, signal_margin=margin))
    whole = pd.concat(tables)
    return whole[whole["q"] < LARGEST_GLASS_Q].reset_index(drop=True)


def landscape(model: Model, alpha: float, *, theory: str = "rs", points: int = 200) -> pd.DataFrame:
    """The free entropy against R at one α. Its maxima are the stable states.

    In the annealed theory this is φ(R) itself. In the replica theory it is the cut through
    φ(R, q, R̂, q̂) along the branch, which at T = 0 is the line q = R.

    Returns:
        A table with ``R``, from 0 to 1, and ``free_entropy``.
    """
    alpha, solution = checked_alpha(alpha), solve(model, theory)
    curve = solution.curve
    wanted = np.sin(np.linspace(0, np.pi / 2, _count(points))[1:-1])  # denser near the teacher
    inner = curve.points(np.unique(np.interp(wanted, np.maximum.accumulate(curve.R), curve.t)))
    first, last = solution.paramagnet(alpha), solution.teacher(alpha)
    free_entropy = inner.entropic + alpha * inner.energetic
    return pd.DataFrame(
        {
            "R": [first.R, *inner.R, last.R],
            "free_entropy": [first.free_entropy, *free_entropy, last.free_entropy],
        }
    )
