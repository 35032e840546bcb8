"""Words that follow the view: the names of regions and lines, and the note on a log axis."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, BboxTransformTo, offset_copy
from numpy.typing import NDArray
from scipy import ndimage

from symperceptron.plotting.style import AXIS_LABELS

_PLACES_PER_EM = 6.65
_NOTE = " (log scale)"

Areas = Sequence[PolyCollection]


class RegionName(Text):
    """A name that finds its place each time it is drawn, unless it has been moved by hand."""

    def __init__(self, name: str, host: Axes, layers: Areas, hatched: Areas) -> None:
        super().__init__(text=name, size="small", ha="center", va="center", in_layout=False)
        self._host, self._hatched = host, hatched
        self.region, self._covers = layers[0], layers[1:]
        self._placed = self.get_position()
        self._extents: dict[tuple[str, FontProperties], NDArray[np.float64]] = {}

    def _painted(self, to_grid: Affine2D, shape: tuple[int, int]) -> list[NDArray[np.bool_]]:
        """What shows of the region, and what of that is clear of hatching, texts and lines."""
        canvas: Any = RendererAgg(*shape, dpi=72)  # type: ignore[no-untyped-call]
        pen, to_canvas = canvas.new_gc(), self._host.transData + to_grid
        pen.set_antialiased(False)
        pen.set_linewidth(0)

        def paint(layers: Areas, red: int) -> None:
            for path in (path for layer in layers for path in layer.get_paths()):
                canvas.draw_path(pen, to_canvas.transform_path(path), Affine2D(), (red, 0, 0))

        paint([self.region], 1)
        paint(self._covers, 0)
        shown = np.asarray(canvas.buffer_rgba())[::-1].copy()
        paint(self._hatched, 0)
        for text in self._host.texts:
            if text.get_visible() and not isinstance(text, RegionName):
                box = BboxTransformTo(text.get_window_extent()) + to_grid
                canvas.draw_path(pen, Path.unit_rectangle(), box.frozen(), (0, 0, 0))
        pen.set_linewidth(3)
        for line in self._host.lines:
            path = (line.get_transform() + to_grid).transform_path(line.get_path())
            if line.get_linestyle() != "None":
                canvas.draw_path(pen, path, Affine2D())
            else:
                canvas.draw_markers(pen, Path.unit_rectangle(), Affine2D(), path, Affine2D())
        clear = np.asarray(canvas.buffer_rgba())[::-1]
        return [(image[..., 0] > 0) & (image[..., 3] > 0) for image in (shown, clear)]

    def _extent(self, renderer: RendererBase | None) -> NDArray[np.float64]:
        """Height and width in inches. Measured once, so that all formats put it in one place."""
        key = (self.get_text(), self.get_fontproperties().copy())
        if key not in self._extents:
            self.set(visible=True, rotation=0)
            box = self.get_window_extent(renderer)
            self._extents[key] = np.array([box.height, box.width]) / self._host.figure.dpi
        return self._extents[key]

    def place(self, renderer: RendererBase | None = None) -> None:
        if self.get_position() != self._placed:
            return
        per_inch = _PLACES_PER_EM * 72 / self.get_fontproperties().get_size_in_points()
        box, step = self._host.bbox, self._host.figure.dpi / per_inch
        to_grid = Affine2D().translate(-box.x0, -box.y0).scale(1 / step)
        shape = (max(int(box.width / step), 1), max(int(box.height / step), 1))
        shown, room = self._painted(to_grid, shape)
        size = (self._extent(renderer) * per_inch).astype(int) + 3
        for rotation, turned in ((0, size), (90, size[::-1])):
            fits = ndimage.minimum_filter(room, size=turned, mode="constant")
            if fits.any():
                depth = ndimage.distance_transform_edt(fits)
                row, column = np.unravel_index(np.argmax(depth), fits.shape)
                to_data = (self._host.transData + to_grid).inverted()
                self.set_position(tuple(to_data.transform((column + 0.5, row + 0.5))))
                self.set_rotation(rotation)
                break
        self.set_visible(bool(fits.any()))
        self._placed = self.get_position()
        in_legend = shown.any() and not fits.any() and np.size(self.region.get_facecolor())
        self.region.set_label(self.get_text().replace("\n", " ") if in_legend else "_named")

    def draw(self, renderer: RendererBase) -> None:
        self.place(renderer)
        super().draw(renderer)


def name_regions(axes: Axes, names: Sequence[str], regions: Areas, hatched: Areas = ()) -> None:
    """Write each name inside its region, clear of lines, hatching and the regions that follow it.

    A region with no room for its name is named in the legend.
    """
    for number, name in enumerate(names):
        text = RegionName(name, axes, regions[number:], hatched)
        axes.add_artist(text)
        text.place()


def region_names(figure: Figure) -> list[RegionName]:
    return [text for axes in figure.axes for text in axes.texts if isinstance(text, RegionName)]


def name_line(
    axes: Axes, line: pd.DataFrame, name: str, *, along: str, at: float = 0.5, beyond: bool = False
) -> None:
    """Write a name beside a line of a diagram, on the side of smaller α or ``beyond`` it.

    ``line`` has the columns ``alpha`` and ``along``. The name stands at the fraction ``at`` of the
    part that is in view. As in :func:`plot_diagram`, α runs rightwards against the temperature.
    """
    rightwards = along == "temperature"
    axis = axes.xaxis if rightwards else axes.yaxis
    curve = line[line["alpha"].between(*axis.get_view_interval())].groupby(along)["alpha"].max()
    if len(curve) < 2:
        return
    places = curve.index[0] + np.ptp(curve.index) * (at + np.array([-0.001, 0, 0.001]))
    scale = axis.get_transform()  # a line is straight between its points on this scale
    alphas = scale.inverted().transform(np.interp(places, curve.index, scale.transform(curve)))
    x, y = (alphas, places) if rightwards else (places, alphas)
    shift: dict[str, Any] = {"x" if rightwards else "y": 4 if beyond else -4}
    axes.text(
        x[1],
        y[1],
        name,
        size="small",
        ha="center",
        va="top" if beyond == rightwards else "bottom",
        rotation=np.degrees(np.arctan2(y[2] - y[0], x[2] - x[0])),
        rotation_mode="anchor",
        transform=offset_copy(axes.transData, axes.get_figure(root=True), units="points", **shift),
        transform_rotates_text=True,
        in_layout=False,
    )


class _ScaleNote(Artist):
    """Keeps the label of an axis true to its scale, unless it has been rewritten."""

    zorder = -np.inf

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self._axis, self._plain = axis, axis.get_label_text()

    def draw(self, renderer: RendererBase) -> None:
        self.relabel()

    def relabel(self) -> None:
        if self._axis.get_label_text().removesuffix(_NOTE) == self._plain:
            self._axis.set_label_text(self._plain + _NOTE * (self._axis.get_scale() == "log"))


def label_axes(axes: Axes, x: str, y: str) -> None:
    """Label the axes after two columns, and say so whenever one is logarithmic."""
    for axis, column in ((axes.xaxis, x), (axes.yaxis, y)):
        axis.set_label_text(AXIS_LABELS.get(column, column.replace("_", " ")))
        axes.add_artist(note := _ScaleNote(axis))
        note.relabel()


def wrap(text: Text, room: float) -> None:
    """Break a text between words, into the fewest even lines that are at most ``room`` pixels."""
    words = re.findall(r"(?:\$.*?\$|\([^()$]*\)| = |\S)+", text.get_text())
    ends = np.cumsum([len(word) + 1 for word in words])
    for count in range(2, len(words) + 1):
        if text.get_window_extent().size[int(text.get_rotation() == 90)] <= room:
            return
        cuts = {int(np.abs(ends - ends[-1] * k / count).argmin()) + 1 for k in range(1, count)}
        lines = np.split(np.array(words), sorted(cuts - {len(words)}))
        text.set_text("\n".join(" ".join(line) for line in lines))
