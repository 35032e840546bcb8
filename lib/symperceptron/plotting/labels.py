"""Put a region's name where it fits, whatever parameters shaped the region."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patheffects import withStroke
from scipy import ndimage

_STEP = 2  # pixels between the places tried


def name_regions(axes: Axes, regions: Mapping[str, PolyCollection]) -> None:
    """Write each name inside its region, clear of lines and markers.

    A region with no room for its name is named in the legend. Call this once the limits are set.
    """
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()
    box = axes.get_window_extent()
    x, y = np.meshgrid(np.arange(box.x0, box.x1, _STEP), np.arange(box.y0, box.y1, _STEP))
    pixels = np.column_stack([x.ravel(), y.ravel()])
    free = np.ones(x.shape, dtype=bool)
    for line in axes.lines:
        ends = (axes.transData.transform(np.asarray(line.get_xydata())) - box.p0) / _STEP
        if line.get_linestyle() != "None" and len(ends) > 1:
            ends = np.linspace(ends[:-1], ends[1:], 60).reshape(-1, 2)
        column, row = ends[((ends >= 0) & (ends < x.shape[::-1])).all(axis=1)].astype(int).T
        free[row, column] = False

    for name, region in regions.items():
        inside = np.zeros(x.size, dtype=bool)
        for path in region.get_paths():
            inside |= axes.transData.transform_path(path).contains_points(pixels)
        if not inside.any():
            continue
        room = inside.reshape(x.shape) & free
        text = axes.text(0, 0, name, size=9.5, ha="center", va="center", transform=axes.transAxes)
        text.set_in_layout(False)
        halo = withStroke(linewidth=3, foreground=np.ravel(region.get_facecolor()))
        text.set_path_effects([halo])  # against hatching
        for rotation in (0, 90):
            text.set_rotation(rotation)
            extent = text.get_window_extent()
            size = [int(1.1 * length / _STEP) + 3 for length in (extent.height, extent.width)]
            fits = ndimage.minimum_filter(room, size=size, mode="constant")
            if fits.any():
                best = pixels[np.argmax(ndimage.distance_transform_edt(fits))]
                text.set_position(tuple(axes.transAxes.inverted().transform(best)))
                break
        else:
            text.remove()
            region.set_label(name.replace("\n", " "))
