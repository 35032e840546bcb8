"""The map of the κ-T plane."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from symperceptron.plotting.labels import label_axes, name_regions
from symperceptron.plotting.style import SPECIAL_POINTS, plain_ticks
from symperceptron.plotting.tables import require

_SHADES = {
    "jump": "#EFEFEF",
    "onset, jump": "#DCEDF8",
    "onset": "#D9F0E6",
    "jump, jump": "#FCE0A8",
    "onset, jump, jump": "#F0C8DE",
}


def plot_sequence_map(
    axes: Axes,
    borders: pd.DataFrame,
    regions: pd.DataFrame,
    *,
    kappa_range: tuple[float, float] | None = None,
    temperature_range: tuple[float, float] | None = None,
) -> None:
    """Draw the tables of a :func:`~symperceptron.theory.sequence_map`, whole or in part."""
    place, shaded = ["kappa", "temperature"], {}
    require("borders", borders, ["segment", "kind", *place], "sequence_map")
    require("regions", regions, ["polygon", "sequence", *place], "sequence_map")
    if regions.empty:
        raise ValueError("regions has no rows")
    if "corner" in regions:  # a stored table may lack it, and then has its corners in order
        regions = regions.sort_values("corner")
    axes.set(xscale="log", yscale="log")
    label_axes(axes, *place)
    axes.set_xlim(kappa_range or (regions["kappa"].min(), regions["kappa"].max()))
    axes.set_ylim(temperature_range or (regions["temperature"].min(), regions["temperature"].max()))
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)
    for sequence, region in sorted(regions.groupby("sequence"), key=lambda pair: len(str(pair[0]))):
        shade = _SHADES.get(str(sequence), "#F6F0B4")
        polygons = [polygon[place].to_numpy() for _, polygon in region.groupby("polygon")]
        shaded[str(sequence)] = area = PolyCollection(polygons, color=shade, lw=0.4, gid=sequence)
        axes.add_collection(area, autolim=False)
    for kind, border in borders.sort_values(["segment", *place]).groupby("kind"):
        label, _, color = SPECIAL_POINTS[str(kind)]
        segments = border[place].to_numpy().reshape(-1, 2, 2)
        broken = np.pad(segments, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
        axes.plot(*broken.T, color=color, solid_capstyle="round", label=label)
    name_regions(axes, [*shaded], [*shaded.values()])
