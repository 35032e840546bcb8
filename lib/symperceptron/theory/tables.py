"""The states of one model, as tables."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from symperceptron.copies import Copies, check_single
from symperceptron.inputs import LARGEST_ALPHA, checked, checked_alpha, whole
from symperceptron.model import Model
from symperceptron.numerics import Interval
from symperceptron.theory.phases.phase import Curved, Phase
from symperceptron.theory.phases.solution import LARGEST_GLASS_Q, Solution, solve
from symperceptron.theory.results import Saddles, State

_POINTS = (5, 100_000)


def state_table(states: Iterable[State]) -> pd.DataFrame:
    """States as a table, without the columns that their theory does not define.

    Example:
        >>> from symperceptron import states
        >>> state_table(states(Model(kappa=1.0), 2.0))[["kind", "stable", "R"]]
                 kind  stable    R
        0  paramagnet   False  0.0
        1     teacher    True  1.0
    """
    return pd.DataFrame([vars(state) for state in states]).dropna(axis="columns", how="all")


def _table(states: Iterable[State], **columns: object) -> pd.DataFrame:
    """A :func:`state_table` with more columns, which stand before ``valid``."""
    table = state_table(states)
    valid = table.pop("valid")
    return table.assign(**columns, valid=valid)  # type: ignore[arg-type]


def alpha_cut(
    model: Model | Copies, alphas: Iterable[float], *, theory: str = "rs"
) -> pd.DataFrame:
    """What :func:`~symperceptron.states` gives at each α, without the glass, and much faster.

    A glass that comes before a branch is listed up to there.

    Args:
        model: The model.
        alphas: At least one value, each from 0 to 1e12. Repeats count once.
        theory: ``"rs"`` or ``"annealed"``.

    Returns:
        A row for each state, by α and then along the branch, with the fields of :class:`State`.
        One row at each α is the ``equilibrium``, unless an ``obstacle`` of copies may hide it.

    Example:
        >>> cut = alpha_cut(Model(kappa=1.5), [0.5, 1.5, 2.0])
        >>> cut[cut.equilibrium].kind.tolist()
        ['paramagnet', 'correlated', 'teacher']
    """
    solution = solve(model, theory)
    grid = np.unique([checked_alpha(a) for a in alphas] if isinstance(alphas, Iterable) else [])
    if not grid.size:
        raise ValueError(f"alphas must be a list of at least one number, got {alphas!r}")
    found, wins = [], []
    for phase in solution.listed:
        if at := [alpha for alpha in grid.tolist() if phase.has_state(alpha)]:
            found += phase.states(np.array(at))
            wins += [solution.wins(phase, alpha) for alpha in at]
    return _table(found, equilibrium=wins).sort_values("alpha", kind="stable", ignore_index=True)


def _spans(solution: Solution, phase: Phase, alpha_max: float) -> list[Interval]:
    """A phase's range of α, cut where it gains or loses its stability or the equilibrium."""
    low, high = sorted(phase.piece.alpha) if isinstance(phase, Curved) else (0.0, math.inf)
    high = min(high, alpha_max)
    cuts = {*phase.span, solution.known_up_to, *(j.alpha for j in solution.jumps if phase in j)}
    inside = sorted(cut for cut in cuts if low < cut < high)
    return list(pairwise([low, *inside, high])) if low < high else []


def _curved_line(phase: Curved, span: Interval, alpha_max: float, points: int) -> list[State]:
    """The states of a piece on a range of α, evenly spaced along it as it is drawn."""
    curve, piece = phase.curve, phase.piece
    own = dict(zip(piece.alpha, piece.t, strict=True))
    first, last = sorted(own.get(a) or curve.locate(piece, np.array([a])).item() for a in span)
    t = np.linspace(max(first, min(curve.t[0], last - 1)), last, 400)
    alpha, overlap = np.minimum(curve.interpolate(t).alpha / alpha_max, 1), np.tanh(np.exp(t))
    length = np.cumsum([0, *np.hypot(np.diff(alpha), np.diff(overlap))])
    length += np.linspace(0, 0.05, t.size)  # so that the shortest loops get their points too
    t = np.interp(np.linspace(0, length[-1], math.ceil(points * length[-1] / 2) + 6), length, t)
    if first > -math.inf:
        return phase.along(np.append(first, t[1:]))
    found, start = phase.along(t[1:]), (phase.source or phase).state(curve.onset)
    return [replace(start, kind=phase.kind, stable=found[0].stable), *found]


def _past_the_transitions(solution: Solution) -> float:
    """An α some way past the last transition or, if there is none, at which R is nearly final."""
    if not (last := solution.obstacle.alpha if solution.obstacle else solution.spinodal):
        traced = solution.curve.traced
        last = 2.5 * solution.curve.onset or traced.alpha[np.argmax(traced.R > 0.95 * traced.R[-1])]
    ends = [last if last < math.inf else 1.0, *(jump.alpha for jump in solution.jumps)]
    return min(1.25 * max(ends), LARGEST_ALPHA)


def branch(
    model: Model | Copies, *, theory: str = "rs", alpha_max: float | None = None, points: int = 120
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
    solution, points = solve(model, theory), whole("points", points, *_POINTS)
    alpha_max = _past_the_transitions(solution) if alpha_max is None else alpha_max
    alpha_max = checked("alpha_max", alpha_max, 1e-6, LARGEST_ALPHA)
    tables: list[pd.DataFrame] = []
    for phase in solution.listed:
        for span in _spans(solution, phase, alpha_max):
            drawn = phase.competes or isinstance(phase, Curved)
            if not (drawn and phase.has_state(middle := sum(span) / 2)):
                continue
            if isinstance(phase, Curved):
                states = _curved_line(phase, span, alpha_max, points)
            else:
                states = phase.states(np.linspace(*span, points // 4 + 2))
            wins = solution.wins(phase, middle)
            tables.append(_table(states, piece=len(tables), equilibrium=wins))
    return pd.concat(tables, ignore_index=True)


def glass_branch(model: Model, *, points: int = 60) -> pd.DataFrame:
    """The replica-symmetric solutions with R = 0 and 0 < q < 0.9, by growing q. It needs T > 0.

    Returns:
        A row for each state, with the fields of :class:`State`; ``rising``, whether α grows with q
        there; and ``signal_margin``, which is positive where the glass resists a small R.
    """
    check_single(model)
    solution = solve(model, "rs")
    if not solution.has_glass:
        raise ValueError(
            "temperature must be positive, and not the Nishimori temperature, for the glass, and "
            f"the rule must be even, got {model}"
        )
    curve, tables = solution.glass[0].curve, []
    grid = np.linspace(curve.t[0], curve.top, whole("points", points, *_POINTS))
    for phase in solution.glass:
        start, end = phase.piece.t
        t = np.unique([*grid[(start < grid) & (grid <= end)], *filter(math.isfinite, (start, end))])
        margin = curve.saddles(t).signal_margin
        tables.append(_table(phase.along(t), rising=phase.piece.rising, signal_margin=margin))
    glass = pd.concat(tables)
    return glass[glass["q"] < LARGEST_GLASS_Q].reset_index(drop=True)


def landscape(model: Model, alpha: float, *, theory: str = "rs", points: int = 200) -> pd.DataFrame:
    """The free entropy against R at one α. Its maxima are the stable states.

    In the annealed theory this is φ(R) itself. In the replica theory it is the cut through
    φ(R, q, R̂, q̂) along the branch, which at T = 0 is the line q = R.

    Returns:
        A table with ``R``, from 0 to 1, and ``free_entropy``.
    """
    check_single(model)
    alpha, solution = checked_alpha(alpha), solve(model, theory)
    curve, points = solution.curve, whole("points", points, *_POINTS)
    wanted = np.sin(np.linspace(0, np.pi / 2, points)[1:-1])  # denser near the teacher
    t = np.unique(np.interp(wanted, np.maximum.accumulate(curve.traced.R), curve.t))
    first, last = (end.estimate(np.ones(1)) for end in (solution.paramagnet, solution.teacher))
    cut = Saddles(*np.hstack([part.rows() for part in (first, curve.saddles(t), last)]))
    return pd.DataFrame({"R": cut.R, "free_entropy": cut.entropic + alpha * cut.energetic})
