"""Phase diagrams, and the map of the κ-T plane."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from symperceptron.plotting.labels import name_regions
from symperceptron.plotting.style import AXIS_LABELS, COLORS, PURPLE, plain_ticks

_LINES: dict[str, dict[str, Any]] = {
    "fold": {"label": "other folds", "linestyle": (0, (1, 1.5)), "linewidth": 1.1},
    "spinodal": {"label": "spinodal", "linestyle": (0, (4, 1.5)), "linewidth": 2.4},
    "onset": {"label": "onset", "linewidth": 1.4},
    "first_order": {"label": "first order", "linewidth": 2.3},
}
_SHADES = {
    "paramagnet": "#EFEFEF",
    "correlated": "#D9F0E6",
    "metastable": "#FCEBC8",
    "teacher": "#DCEDF8",
}
_SPECIAL = {
    "onset_end": ("end of the onset line", "s", COLORS["onset"]),
    "tricritical": ("tricritical point", "^", COLORS["spinodal"]),
    "critical_end": ("critical end point", "o", COLORS["first_order"]),
    "triple": ("triple point", "D", PURPLE),
}
_SEQUENCE_SHADES = {
    "jump": "#EFEFEF",
    "onset, jump": "#DCEDF8",
    "onset": "#D9F0E6",
    "jump, jump": "#FCE0A8",
    "onset, jump, jump": "#F0C8DE",
}


def bands(table: pd.DataFrame, along: str, floor: float, ceiling: float) -> dict[str, pd.DataFrame]:
    """The ``low`` and the ``high`` α of each region against ``along``; NaN where it is absent."""
    table = table[table["special"] == ""]

    def edge(rows: "pd.Series[bool]", how: str = "min") -> Any:
        return table["alpha"].where(rows).groupby(table[along]).agg(how)

    kind = table["kind"]
    learns, spinodal = edge(table["in_equilibrium"]), edge(kind == "spinodal")
    exact = edge(table["after"] == "teacher")
    edges = {
        "paramagnet": (floor, learns),
        # A teacher that melts is a phase only on the line T = 0.
        "correlated": (learns, ceiling if exact.hasnans else exact),
        "teacher": (np.maximum(exact, spinodal), ceiling),
        "metastable": (edge(kind == "first_order", "max"), spinodal),
        "negative": (edge(kind == "zero_entropy"), edge(kind == "negative_entropy_end")),
    }
    return {name: pd.DataFrame({"low": low, "high": high}) for name, (low, high) in edges.items()}


def plot_diagram(
    axes: Axes,
    table: pd.DataFrame,
    *,
    alpha_range: tuple[float, float] | None = None,
    names: Mapping[str, str] | None = None,
) -> None:
    """Draw a :func:`~symperceptron.theory.phase_diagram`, with its regions shaded and named.

    Args:
        axes: Where to draw. α runs upwards against κ, and rightwards against T.
        table: The lines.
        alpha_range: By default, all first-order lines, onsets and spinodals. A range wider than a
            factor of 12 that does not start at 0 gets a logarithmic axis.
        names: Other names for ``"paramagnet"``, ``"correlated"``, ``"teacher"``, and
            ``"metastable"``, the strip between the last jump and the spinodal.
    """
    along = "kappa" if table["kappa"].nunique() > 1 else "temperature"
    if alpha_range is None:
        main = table.loc[table["kind"].isin(["onset", "first_order", "spinodal"]), "alpha"]
        alpha_range = (0.7 * main.min(), 1.15 * main.max())
    x, y = ("kappa", "alpha") if along == "kappa" else ("alpha", "temperature")
    limits = {along: (table[along].min(), table[along].max()), "alpha": alpha_range}
    if 0 < 12 * alpha_range[0] < alpha_range[1]:
        (axes.set_yscale if y == "alpha" else axes.set_xscale)("log")
    axes.set(xlim=limits[x], ylim=limits[y], xlabel=AXIS_LABELS[x], ylabel=AXIS_LABELS[y])
    plain_ticks(axes.yaxis if y == "alpha" else axes.xaxis)

    fill: Any = axes.fill_between if y == "alpha" else axes.fill_betweenx
    ceiling = 2 * max(alpha_range[1], table["alpha"].max())
    edges, regions = bands(table, along, alpha_range[0] / 2, ceiling), {}
    for region, shade in _SHADES.items():
        low, high = edges[region]["low"], edges[region]["high"]
        name = {"metastable": "metastable\nregime", **(names or {})}.get(region, region)
        regions[name] = fill(low.index, low, high, facecolor=shade, linewidth=0)
    low, high = edges["negative"]["low"], edges["negative"]["high"]
    if low.notna().any():
        hatching = {"hatch": "////", "facecolor": "none", "edgecolor": COLORS["entropy"]}
        fill(low.index, low, high, linewidth=0, label="negative entropy", **hatching)

    spinodal = table["alpha"].isin(table.loc[table["kind"] == "spinodal", "alpha"])
    covered = spinodal & (table["kind"] == "fold") & (table["special"] == "")
    table = table.assign(alpha=table["alpha"].mask(covered))
    for kind, style in _LINES.items():
        for _, line in table[table["kind"] == kind].groupby("line"):
            if line["alpha"].count() < 2:
                continue
            hidden = kind == "onset" and not line["in_equilibrium"].any()
            dashes: dict[str, Any] = (
                {"linestyle": (0, (5, 2)), "label": "onset, metastable"} if hidden else {}
            )
            axes.plot(line[x], line[y], color=COLORS[kind], **(style | dashes))
    marked = table[(table["special"] != "") & table["in_equilibrium"]]
    for special, points in marked.groupby("special"):
        label, marker, _ = _SPECIAL[str(special)]
        axes.plot(points[x], points[y], marker, label=label, c="k", mfc="w", ms=5.5, zorder=3)
    name_regions(axes, regions)


def plot_sequence_map(
    axes: Axes,
    borders: pd.DataFrame,
    regions: pd.DataFrame,
    *,
    kappa_range: tuple[float, float] | None = None,
    temperature_range: tuple[float, float] | None = None,
) -> None:
    """Draw the tables of a :func:`~symperceptron.theory.sequence_map`, whole or in part."""
    axes.set(xscale="log", xlabel=AXIS_LABELS["kappa"], yscale="log")
    axes.set_ylabel(AXIS_LABELS["temperature"])
    axes.set_xlim(kappa_range or (regions["kappa"].min(), regions["kappa"].max()))
    axes.set_ylim(temperature_range or (regions["temperature"].min(), regions["temperature"].max()))
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)
    place, shaded = ["kappa", "temperature"], {}
    for sequence, region in sorted(regions.groupby("sequence"), key=lambda pair: len(str(pair[0]))):
        shade = _SEQUENCE_SHADES.get(str(sequence), "#F6F0B4")
        polygons = [polygon[place].to_numpy() for _, polygon in region.groupby("polygon")]
        collection = PolyCollection(polygons, facecolor=shade, edgecolor=shade, linewidth=0.4)
        axes.add_collection(collection, autolim=False)
        shaded[str(sequence)] = collection
    for kind, border in borders.groupby("kind"):
        label, _, color = _SPECIAL[str(kind)]
        segments = border[place].to_numpy().reshape(-1, 2, 2)
        broken = np.pad(segments, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
        axes.plot(*broken.T, color=color, solid_capstyle="round", label=label)
    name_regions(axes, shaded)
