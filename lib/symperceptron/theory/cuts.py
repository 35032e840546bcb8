"""The states of one model at many values of α, solved together."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from symperceptron.model import Model, checked_alpha
from symperceptron.theory.solution import PARAMAGNET, TEACHER, Phase, solve
from symperceptron.theory.tables import state_table


def alpha_cut(model: Model, alphas: Iterable[float], *, theory: str = "rs") -> pd.DataFrame:
    """What :func:`~symperceptron.states` gives at each α, without the glass, and much faster.

    Args:
        model: The model.
        alphas: At least one value, each from 0 to 1e12. Repeats count once.
        theory: ``"rs"`` or ``"annealed"``.

    Returns:
        A row for each state, by α and then along the branch, with the fields of :class:`State`.
        One row at each α is the ``equilibrium``.

    Example:
        >>> cut = alpha_cut(Model(kappa=1.5), [0.5, 1.5, 2.0])
        >>> cut[cut.equilibrium].kind.tolist()
        ['paramagnet', 'correlated', 'teacher']
    """
    solution = solve(model, theory)
    grid = np.unique([checked_alpha(a) for a in alphas] if isinstance(alphas, Iterable) else [])
    if not grid.size:
        raise ValueError(f"alphas must be a list of at least one number, got {alphas!r}")
    curve = solution.curve

    found = [solution.paramagnet(alpha) for alpha in grid.tolist()]
    phases: list[Phase] = [PARAMAGNET] * grid.size
    for piece in curve.pieces:
        at = grid[[curve.reaches(piece, alpha) for alpha in grid]]
        if at.size:
            found += solution.along(curve, curve.locate(piece, at), rising=piece.rising, alpha=at)
            phases += [piece] * at.size
    found += [solution.teacher(alpha) for alpha in grid.tolist()]
    phases += [TEACHER] * grid.size

    table = state_table(found)
    winners = map(solution.winner, table["alpha"])
    table["equilibrium"] = [phase == best for phase, best in zip(phases, winners, strict=True)]
    return table.sort_values("alpha", kind="stable", ignore_index=True)
