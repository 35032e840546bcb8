"""The files into which a figure is drawn."""

import io
import re
from functools import partial
from typing import Any
from unittest.mock import patch

import matplotlib as mpl
import numpy as np
from fontTools import subset
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator
from PIL import Image

from symperceptron.plotting.legibility import faults
from symperceptron.plotting.reshaping import stack

_DOTS_PER_INCH = 200
# In CSS pixels: the room for a picture on a screen 390 wide, and the least size of its text there.
_PHONE, _SMALLEST = 358, 10


def draw(
    fig: Figure, purpose: str | None, *, caption: str = ""
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The figure's files by their endings, and what its record says of them.

    `purpose` is "site", "rerun", or None in a notebook that is run by hand and writes no files.
    The figure is left in the last shape in which it was drawn.
    """
    # One canvas for all that is measured and drawn, since it keeps the sizes of the texts.
    FigureCanvasAgg(fig)
    fig.set_dpi(_DOTS_PER_INCH)
    files = {".png": _png(fig)}
    record: dict[str, Any] = {"width": round(fig.bbox.width) // 2}  # to be sharp on dense screens
    found = faults(fig) if purpose == "site" else []
    if purpose:
        files[".pdf"] = _vector(fig, "pdf", {"CreationDate": None})
    if purpose == "rerun":
        files[".svg"] = _vector(fig, "svg", {"Date": None})
    if purpose == "site":
        stack(fig, name_places=bool(re.search(r"\b(left|right)\b", caption, re.IGNORECASE)))
        files[".phone.png"] = _png(fig)
        if faults(fig):  # the new layout may have changed the ticks for which it made room
            for axes in fig.axes:
                axes.yaxis.set_major_locator(FixedLocator(axes.get_yticks().tolist()))
            files[".phone.png"] = _png(fig)
        smallest = _SMALLEST * 72 * fig.get_figwidth() / _PHONE
        found += [f"on a phone, {fault}" for fault in faults(fig, smallest=smallest)]
        record |= {"phone_width": round(fig.bbox.width) // 2, "faults": found}
    return files, record


def _png(fig: Figure) -> bytes:
    """Lay the figure out, and draw it. `savefig` would draw it twice."""
    canvas: Any = fig.canvas
    canvas.draw()
    buffer, picture = io.BytesIO(), Image.fromarray(np.asarray(canvas.buffer_rgba()))
    picture.convert("RGB").save(buffer, "png", dpi=(fig.dpi, fig.dpi), compress_level=3)
    return buffer.getvalue()


def _vector(fig: Figure, kind: str, undated: dict[str, None]) -> bytes:
    """In the layout that the figure has, and the same bytes every time."""
    # A PDF has no use for a font's rules of typesetting, and cutting them down takes longer than
    # all the drawing.
    unused = [*subset.Options().drop_tables, "GDEF", "GPOS", "GSUB", "MATH", "kern"]
    buffer, engine = io.BytesIO(), fig.get_layout_engine()
    with (
        patch.object(subset, "Options", partial(subset.Options, drop_tables=unused)),
        mpl.rc_context({"svg.hashsalt": "symperceptron", "figure.constrained_layout.use": False}),
    ):
        fig.set_layout_engine(None)
        fig.savefig(buffer, format=kind, dpi=_DOTS_PER_INCH, metadata=undated)
        fig.set_layout_engine(engine)
    for text in fig.findobj(Text):  # or it would go on measuring itself at this file's resolution
        text._renderer = None  # type: ignore[attr-defined]
    return buffer.getvalue()
