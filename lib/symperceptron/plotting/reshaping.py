"""Give a finished figure the shape of a phone."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.text import Text

from symperceptron.plotting.labels import wrap
from symperceptron.plotting.legends import refit_legend
from symperceptron.plotting.style import BOOK, COLUMN, current_size


def _panels(figure: Figure) -> list[Axes]:
    """In the order of reading, without colour bars, and one of each pair of twins."""
    found: dict[SubplotSpec, Axes] = {}
    for axes in figure.axes:
        if place := axes.get_subplotspec():
            found.setdefault(place, axes)
    corners = {axes: place.get_position(figure) for place, axes in found.items()}
    return sorted(corners, key=lambda axes: (-round(corners[axes].y1, 3), corners[axes].x0))


def _lines(panels: list[Axes], axes: Axes) -> tuple[list[Axes], list[Axes]]:
    """The column and the row in which a panel stands."""
    box, boxes = axes.get_position(), {other: other.get_position() for other in panels}
    return (
        [other for other, its in boxes.items() if its.x0 < box.x1 and box.x0 < its.x1],
        [other for other, its in boxes.items() if its.y0 < box.y1 and box.y0 < its.y1],
    )


def _side_by_side(panels: list[Axes]) -> bool:
    """A narrow strip beside a panel belongs to it, and does not count."""
    widths = [axes.get_position().width for axes in panels]
    in_rows = any(len(_lines(panels, axes)[1]) > 1 for axes in panels)
    return in_rows and 3 * min(widths) > max(widths)


def _stand_alone(panels: list[Axes], name_places: bool) -> None:
    """Give each panel the labels that it shared with its row or its column."""
    for axes in panels:
        column, row = _lines(panels, axes)
        for axis, outer, side in (
            (axes.xaxis, column[-1].xaxis, "labelbottom"),
            (axes.yaxis, row[0].yaxis, "labelleft"),
        ):
            axis.set_label_text(axis.get_label_text() or outer.get_label_text())
            if outer.get_major_ticks(1)[0].label1.get_visible():
                axis.set_tick_params(which="both", **{side: True})
                axis.get_offset_text().set_visible(True)
        if name_places:
            place = " ".join(
                {line[0]: first, line[-1]: last}.get(axes, "middle")
                for line, first, last in ((column, "top", "bottom"), (row, "left", "right"))
                if len(line) > 1
            )
            title = ": ".join(filter(None, [place.capitalize(), axes.get_title("left")]))
            legend = axes.get_legend()  # which may stand above the panel, where the title goes
            rise = legend.get_window_extent().y1 - axes.bbox.y1 if legend else 0
            axes.set_title(title, pad=rise * 72 / axes.figure.dpi if rise > 0 else None)


def stack(figure: Figure, *, name_places: bool = False) -> None:
    """Make a figure as narrow, for the size of its text, as a journal's column.

    Its panels go one above the other. With ``name_places``, each title says where its panel was,
    for a caption that speaks of left and right. Labels that are then too long are broken.
    """
    scale, panels = current_size().scale, _panels(figure)
    width = COLUMN.single[0] * scale / COLUMN.scale
    if _side_by_side(panels):
        _stand_alone(panels, name_places)
        grid = figure.add_gridspec(len(panels))
        places = {axes.get_subplotspec(): grid[number] for number, axes in enumerate(panels)}
        for axes in figure.axes:
            if place := axes.get_subplotspec():
                axes.set_subplotspec(places[place])
        height = (BOOK.row + 0.1) * scale * len(panels)
    else:
        legends = sum(box.get_window_extent().height for box in figure.legends) / figure.dpi
        height = (figure.get_figheight() - legends) * (width / figure.get_figwidth()) ** 0.6
    figure.set_size_inches(width, height)
    margin = 0.8 * scale * figure.dpi  # for the ticks and the label of an axis
    for axes in panels:
        column, row = _lines(panels, axes)
        across = figure.bbox.width / (len(row) if _side_by_side(row) else 1)
        titles = [text for text in axes.get_children() if type(text) is Text]
        for text in (axes.xaxis.label, *(text for text in titles if text not in axes.texts)):
            wrap(text, across - margin)
        wrap(axes.yaxis.label, figure.bbox.height / len(column) - 0.7 * margin)
    if len(figure.legends) == 1:
        refit_legend(figure)
