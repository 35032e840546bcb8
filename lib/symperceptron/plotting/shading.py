"""Shade a phase diagram by the overlap of the equilibrium."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap

from symperceptron.plotting.tables import SETTINGS, matching, varying

_LEVELS = [0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.99, 0.999, 1]
# Darker with every level, so that it reads without colour, and light enough to write on.
_SHADES = ["#FDFBDA", "#F0F5C0", "#DCEFB8", "#C2E6BE", "#A9DCCB", "#99CFDD", "#97BBE3", "#A3A3DB"]
_BAR = "equilibrium overlap $R$"


def _first_reached(cut: pd.DataFrame) -> list[float]:
    """The α at which R first reaches each level, or the end of the cut. That end comes last."""
    # Near the teacher R is too flat to interpolate, and its inverse tanh is not.
    cut = cut.assign(height=np.arctanh(cut["R"].clip(upper=1 - 1e-9)))
    cut, end = cut.sort_values(["height", "alpha"]), cut["alpha"].max()
    return [*np.interp(np.arctanh(_LEVELS[:-1]), cut["height"], cut["alpha"], right=end), end]


def shade_overlaps(
    axes: Axes, fill: Callable[..., object], lines: pd.DataFrame, overlaps: pd.DataFrame, along: str
) -> pd.DataFrame:
    """Fill the bands between levels of R, and return the edges of the highest.

    The transitions in ``lines`` keep the jumps sharp.
    """
    if "equilibrium" in overlaps:
        overlaps = overlaps[overlaps["equilibrium"]]
    overlaps = matching(overlaps, lines, set(SETTINGS) - set(varying(lines, SETTINGS)))
    ordered = overlaps.sort_values(["alpha", "R"], ignore_index=True).groupby(along)
    # The two sides of a jump may come in either order, as their α is rounded.
    falls = (ordered["R"].diff() < -0.01) & (ordered["alpha"].pct_change() > 1e-6)
    if overlaps[along].nunique() < 2 or falls.any():
        raise ValueError(
            f"overlaps must hold, at two or more values of {along}, one R that grows with alpha: "
            "that of the equilibrium, for the models of this diagram"
        )
    met = lines[lines["in_equilibrium"] & (lines["special"] == "")]
    sides = met.melt([along, "alpha"], ["R_before", "R_after"], value_name="R")
    edges = {}
    for value, cut in overlaps.groupby(along):
        within = (sides[along] == value) & sides["alpha"].between(*cut["alpha"].agg(["min", "max"]))
        edges[value] = _first_reached(pd.concat([cut, sides[within]]))
    *lows, high = np.transpose(list(edges.values()))
    for level, low, shade in zip(_LEVELS, lows, _SHADES, strict=False):
        fill(list(edges), low, high, facecolor=shade, linewidth=0, gid=f"R > {level}")

    figure = axes.figure
    if not any(other.get_xlabel() == _BAR for other in figure.axes):
        scale = ScalarMappable(BoundaryNorm(_LEVELS, len(_SHADES)), ListedColormap(_SHADES))
        style: dict[str, Any] = {"location": "top", "aspect": 40, "shrink": 0.95, "pad": 0.02}
        bar = figure.colorbar(scale, ax=figure.axes, label=_BAR, format="{x:g}", **style)
        bar.set_ticks(_LEVELS)
        bar.ax.tick_params(labelsize="small")
    return pd.DataFrame({"low": lows[-1], "high": high}, index=list(edges))
