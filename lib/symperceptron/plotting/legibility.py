"""Find the text that cannot be read in a figure that has been drawn."""

from itertools import combinations

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox


def _texts(artist: Artist) -> list[Text]:
    if not artist.get_visible():
        return []
    if isinstance(artist, Text):
        return [artist] if artist.get_text().strip() else []
    parts = artist.get_children()
    if isinstance(artist, Axis):  # which keeps spare ticks, and ticks beyond its ends
        low, high = sorted(artist.get_view_interval())
        ticks = [*artist.get_major_ticks(), *artist.get_minor_ticks()]
        seen = (t for t in ticks if abs((t.get_loc() - low) / (high - low) - 0.5) < 0.5 + 1e-10)
        parts = [artist.label, artist.get_offset_text(), *seen]
    elif isinstance(artist, Axes) and not artist.axison:
        parts = [part for part in parts if not isinstance(part, Axis)]
    return [text for part in parts for text in _texts(part)]


def _ink(text: Text) -> Bbox:
    """Without an annotation's arrow, and without the room that is left above and below a line."""
    spare = 0.12 * text.get_fontproperties().get_size_in_points() * text.figure.dpi / 72
    box = Text.get_window_extent(text)
    return box.padded(-spare, 0) if text.get_rotation() == 90 else box.padded(0, -spare)


def faults(figure: Figure, *, smallest: float = 0) -> list[str]:
    """A phrase for each text that is under ``smallest`` points, is cut off, or is overlapped."""
    boxes, page = {text: _ink(text) for text in _texts(figure)}, figure.bbox.padded(1)
    found = []
    for text, box in boxes.items():
        if text.get_fontproperties().get_size_in_points() < smallest:
            found.append(f"{text.get_text()!r} is too small")
        if page.count_contains(box.corners()) < 4:
            found.append(f"{text.get_text()!r} is cut off")
    for a, b in combinations(boxes, 2):
        if boxes[a].fully_overlaps(boxes[b]):
            found.append(f"{a.get_text()!r} overlaps {b.get_text()!r}")
    # A legend's lines and markers cover a text as its words do.
    for legend in filter(Legend.get_visible, figure.findobj(Legend)):
        border = legend.borderpad * legend.prop.get_size_in_points() * figure.dpi / 72
        inside, own = legend.get_window_extent().padded(-border), _texts(legend)
        covered = (text for text in boxes if text not in own and inside.fully_overlaps(boxes[text]))
        found += [f"a legend overlaps {text.get_text()!r}" for text in covered]
    return found
