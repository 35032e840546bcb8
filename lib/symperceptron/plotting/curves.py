"""One model's states against α, and its landscape against R."""

from itertools import pairwise
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from symperceptron.plotting.style import AXIS_LABELS, COLORS

_STATUS: dict[str, dict[str, Any]] = {
    "equilibrium": {"color": COLORS["correlated"], "linewidth": 2.6, "zorder": 2.4},
    "metastable": {"color": COLORS["teacher"], "linewidth": 1.2, "zorder": 2.3},
    "unstable": {"color": COLORS["fold"], "linewidth": 1.2, "linestyle": (0, (2, 2))},
}
_BAND: dict[str, Any] = {
    "color": COLORS["entropy"],
    "linewidth": 7,
    "alpha": 0.4,
    "zorder": 1.5,
    "solid_capstyle": "butt",
}


def plot_branch(axes: Axes, table: pd.DataFrame, *, y: str = "R") -> None:
    """Draw a column of :func:`~symperceptron.theory.branch` against α.

    The equilibrium is thick, metastable states are thin, and unstable ones are dashed. Jumps are
    dotted, and a band lies behind locally stable states of negative entropy.
    """
    winners = []
    for _, piece in table.groupby("piece"):
        middle = piece.iloc[len(piece) // 2]
        stable = "metastable" if middle["stable"] else "unstable"
        status = "equilibrium" if middle["equilibrium"] else stable
        axes.plot(piece["alpha"], piece[y], label=status, **_STATUS[status])
        winners += [piece] if status == "equilibrium" else []
        negative = piece[piece["entropy"] < 1e-9]
        if middle["stable"] and (negative["entropy"] < -1e-9).any():
            axes.plot(negative["alpha"], negative[y], label="negative entropy", **_BAND)
    for before, after in pairwise(sorted(winners, key=lambda piece: piece["alpha"].iloc[0])):
        ends = pd.concat([before.tail(1), after.head(1)])
        if ends["R"].iloc[1] - ends["R"].iloc[0] > 1e-6:
            axes.plot(ends["alpha"], ends[y], ":", color=COLORS["first_order"], label="jump")
    axes.set(xlabel=AXIS_LABELS["alpha"], ylabel=AXIS_LABELS[y], xlim=(0, table["alpha"].max()))


def plot_landscape(axes: Axes, table: pd.DataFrame, states: pd.DataFrame, **style: Any) -> None:
    """Draw a :func:`~symperceptron.theory.landscape`, with a dot on each stable state.

    ``states`` comes from :func:`~symperceptron.theory.state_table`, and ``style`` goes to the line.
    """
    (line,) = axes.plot(table["R"], table["free_entropy"], **style)
    stable = states[states["stable"]]
    axes.plot(stable["R"], stable["free_entropy"], "o", color=line.get_color(), clip_on=False)
    axes.set(xlabel=AXIS_LABELS["R"], ylabel=AXIS_LABELS["free_entropy"], xlim=(0, 1))
