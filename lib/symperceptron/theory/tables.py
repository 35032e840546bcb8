"""The states of one model, as tables."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from symperceptron.channel import Channels
from symperceptron.copies import Copies, check_single
from symperceptron.inputs import LARGEST_ALPHA, checked, checked_alpha, whole
from symperceptron.model import Model
from symperceptron.numerics import Floats
from symperceptron.theory.branches.curve import Curve
from symperceptron.theory.branches.theories import glass_signal_margin
from symperceptron.theory.phases.phase import Curved, Phase
from symperceptron.theory.phases.solution import LARGEST_GLASS_Q, Solution, solve
from symperceptron.theory.results import State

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

    A glass that comes before the onset is listed up to there.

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
            wins += [a <= solution.known_up_to and solution.winner(a) is phase for a in at]
    return _table(found, equilibrium=wins).sort_values("alpha", kind="stable", ignore_index=True)


def _spread(curve: Curve, ends: Floats, alpha_max: float, points: int) -> Floats:
    """Values of t strictly between ``ends``, evenly spaced along the curve as it is drawn."""
    t = np.linspace(max(ends[0], min(curve.t[0], ends[1] - 1)), ends[1], 400)
    alpha, overlap = np.minimum(curve.interpolate(t).alpha / alpha_max, 1), np.tanh(np.exp(t))
    length = np.cumsum(np.hypot(*np.diff([alpha, overlap], prepend=[alpha[:1], overlap[:1]])))
    length += np.linspace(0, 0.05, t.size)  # so that the shortest loops get their points too
    count = math.ceil(points * length[-1] / 2) + 4
    return np.interp(np.linspace(0, length[-1], count + 2)[1:-1], length, t)


def _cuts(solution: Solution, phase: Phase) -> set[float]:
    """Where a phase gains or loses its stability, or the equilibrium."""
    return {*phase.span, *(jump.alpha for jump in solution.jumps if phase in jump)}


def _curved_stretches(
    solution: Solution, phase: Curved, alpha_max: float, points: int
) -> Iterator[list[State]]:
    """The states of a piece up to ``alpha_max``, cut where it enters or leaves equilibrium."""
    curve, piece = phase.curve, phase.piece
    low, high = min(piece.alpha), min(max(piece.alpha), alpha_max)
    cuts = sorted(cut for cut in _cuts(solution, phase) if low < cut < high)
    own = dict(zip(piece.alpha, piece.t, strict=True))
    for span in pairwise([low, *cuts, high] if low < high else []):
        ends = np.sort(
            [own[a] if a in own else curve.locate(piece, np.array([a]))[0] for a in span]
        )
        t = np.array([ends[0], *_spread(curve, ends, alpha_max, points), ends[1]])
        found = phase.along(t[np.isfinite(t)])
        if ends[0] == -np.inf:  # the onset itself
            start = (phase.source or phase).state(curve.onset)
            found.insert(0, replace(start, kind=found[0].kind, stable=found[0].stable))
        yield found


def _straight_stretches(
    solution: Solution, phase: Phase, alpha_max: float, points: int
) -> Iterator[list[State]]:
    """The same for the paramagnet or the teacher, also cut where it stops being stable."""
    cuts = (cut for cut in _cuts(solution, phase) if cut < alpha_max)
    if phase in solution.phases and phase.has_state(alpha_max):
        for span in pairwise(sorted({alpha_max, *cuts})):
            yield phase.states(np.linspace(*span, points // 4 + 2))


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
    curve = solution.curve
    if alpha_max is None:
        R = curve.traced.R
        smooth = 2.5 * curve.onset or curve.traced.alpha[np.argmax(R > 0.95 * R[-1])]
        ends = [solution.spinodal or smooth, *(jump.alpha for jump in solution.jumps)]
        last = max(alpha if alpha < math.inf else 1.0 for alpha in ends)
        alpha_max = min(1.25 * last, LARGEST_ALPHA)
    alpha_max = checked("alpha_max", alpha_max, 1e-6, LARGEST_ALPHA)

    tables: list[pd.DataFrame] = []
    for phase in solution.listed:
        if isinstance(phase, Curved):
            stretches = _curved_stretches(solution, phase, alpha_max, points)
        else:
            stretches = _straight_stretches(solution, phase, alpha_max, points)
        for states in stretches:
            wins = solution.winner((states[0].alpha + states[-1].alpha) / 2) is phase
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
        margin = glass_signal_margin(Channels.of(model), np.exp(t))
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
    curve = solution.curve
    wanted = np.sin(
        np.linspace(0, np.pi / 2, whole("points", points, *_POINTS))[1:-1]
    )  # denser near the teacher
    inner = curve.saddles(
        np.unique(np.interp(wanted, np.maximum.accumulate(curve.traced.R), curve.t))
    )
    first, last = solution.paramagnet.state(alpha), solution.teacher.state(alpha)
    free_entropy = inner.entropic + alpha * inner.energetic
    return pd.DataFrame(
        {
            "R": [first.R, *inner.R, last.R],
            "free_entropy": [first.free_entropy, *free_entropy, last.free_entropy],
        }
    )
