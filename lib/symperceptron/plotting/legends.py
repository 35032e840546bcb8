"""One legend for a whole figure."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from symperceptron.plotting.labels import region_names, wrap
from symperceptron.plotting.style import COLUMN, current_size


def _in_view(axes: Axes, line: Line2D) -> bool:
    axes.autoscale_view()
    places = (line.get_transform() - axes.transAxes).transform(np.asarray(line.get_xydata()))
    if line.get_linestyle() != "None" and len(places) > 1:  # it may only pass through
        places = np.linspace(places[:-1], places[1:], 20).reshape(-1, 2)
    return not places.size or bool((np.abs(places - 0.5) < 0.501).all(axis=1).any())


def _entries(figure: Figure) -> dict[str, Any]:
    """The handles of what can be seen, by their labels."""
    entries: dict[str, tuple[int, Any]] = {}
    for axes in figure.axes:
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True):
            if not isinstance(handle, Line2D):
                entries[label] = (2 if isinstance(handle, Collection | Patch) else 1, handle)
            elif _in_view(axes, handle):
                entries[label] = (int(handle.get_linestyle() == "None"), handle)
    return {label: entries[label][1] for label in sorted(entries, key=lambda key: entries[key][0])}


def _fitted(figure: Figure, entries: dict[str, Any], columns: int) -> Legend:
    box = figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, columnspacing=1.4
    )
    # Text is a few per cent wider at other resolutions.
    excess = box.get_window_extent().width - 0.96 * figure.bbox.width
    if excess > 0 and columns > 1:
        box.remove()
        return _fitted(figure, entries, columns - 1)
    if excess > 0:
        room = max(text.get_window_extent().width for text in box.get_texts()) - excess
        for text in box.get_texts():
            wrap(text, room)
    return box


def _add(figure: Figure, entries: Callable[[], dict[str, Any]], columns: int, grow: bool) -> None:
    height, engine = figure.get_figheight(), figure.get_layout_engine()

    def add(chosen: dict[str, Any]) -> Legend:
        box = _fitted(figure, chosen, columns)
        if grow:
            figure.set_figheight(height + box.get_window_extent().height / figure.dpi)
        return box

    box = add(first := entries())
    # Which regions have room for their names is known only once the legend has taken its own.
    if engine and (names := region_names(figure)):
        engine.execute(figure)
        for name in names:
            name.place()
        if list(second := entries()) != list(first):
            box.remove()
            add(second)


def legend(figure: Figure, *, columns: int = 3) -> None:
    """One legend under all panels: lines, then markers, then areas, each once and only if seen.

    It has fewer ``columns`` if it would be wider than the figure. At the size of a journal's
    column, the figure grows by the legend's height.
    """
    _add(figure, lambda: _entries(figure), columns, grow=current_size() is COLUMN)


def refit_legend(figure: Figure) -> None:
    """Set the legend again, in a figure of another shape, where other names may have room."""
    (old,) = figure.legends
    labels = [text.get_text().replace("\n", " ") for text in old.get_texts()]
    had = dict(zip(labels, old.legend_handles, strict=True))
    regions = {name.get_text().replace("\n", " ") for name in region_names(figure)}

    def entries() -> dict[str, Any]:
        # A legend's own handles are sketches, without such parts as error bars.
        whole = _entries(figure)
        kept = {label: whole.get(label, had[label]) for label in had if label not in regions}
        return kept | {label: whole[label] for label in whole if label in regions}

    old.remove()
    _add(figure, entries, 4, grow=True)
