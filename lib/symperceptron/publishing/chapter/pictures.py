"""The files into which a figure is drawn."""

import io
from typing import Any

from matplotlib.figure import Figure

_DOTS_PER_INCH = 200


def draw(fig: Figure, purpose: str | None) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The figure's files by their endings, and what its record says of them.

    `purpose` is "site", "rerun", or None in a notebook that is run by hand and writes no files.
    """
    files = {".png": _render(fig, format="png")}
    if purpose:
        files[".pdf"] = _render(fig, format="pdf", metadata={"CreationDate": None})
    # From the PNG's header, and halved to be sharp on dense screens.
    return files, {"width": int.from_bytes(files[".png"][16:20]) // 2}


def _render(fig: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    fig.savefig(buffer, dpi=_DOTS_PER_INCH, **options)
    return buffer.getvalue()
