"""One style for every figure, in three sizes."""

import math
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#666666"

COLORS = {
    "first_order": BLUE,
    "spinodal": ORANGE,
    "onset": GREEN,
    "fold": GREY,
    "paramagnet": GREY,
    "correlated": VERMILION,
    "teacher": BLACK,
    "glass": PURPLE,
    "entropy": PURPLE,
    "constant": BLUE,
    "linear": VERMILION,
    "annealed": SKY,
    "rs": VERMILION,
}

# The name, the marker and the colour of each kind of special point.
SPECIAL_POINTS = {
    "onset_end": ("end of the onset line", "s", GREEN),
    "tricritical": ("tricritical point", "^", ORANGE),
    "critical_end": ("critical point", "o", BLUE),
    "triple": ("triple point", "D", PURPLE),
}

AXIS_LABELS = {
    "alpha": "examples per weight α",
    "kappa": "margin κ",
    "temperature": "temperature $T$",
    "noise": "label noise η",
    "student_kappa": "student's margin",
    "R": "overlap $R$",
    "q": "overlap $q$",
    "free_entropy": "free entropy φ",
    "energy": "energy $e$",
    "entropy": "entropy $s$",
    "replicon": "replicon λ",
    "generalization_error": "generalization error ε",
}


@dataclass(frozen=True)
class Size:
    """How large figures are. Lengths are in inches."""

    scale: float  # of text, lines and markers
    single: tuple[float, float]  # a figure of one panel
    wide: float  # the width of one with panels side by side
    row: float  # the height that a row of panels adds
    across: int  # the most panels in a row, where we have the choice
    tallest: float = math.inf

    def grid(self, count: int) -> tuple[int, int]:
        rows = max(math.ceil(count / self.across), 1)
        return rows, math.ceil(count / rows)

    def figsize(self, columns: int, height: float) -> tuple[float, float]:
        return self.wide if columns > 1 else self.single[0], min(height, self.tallest)


_FONT = 11.5
BOOK = Size(1, (6.0, 4.0), wide=7.6, row=2.9, across=2)
SLIDE = Size(16 / _FONT, (10.0, 6.4), wide=12.8, row=6.4, across=3, tallest=6.4)
COLUMN = Size(9 / _FONT, (3.4, 2.6), wide=7.0, row=2.2, across=1)
_SIZES = {"book": BOOK, "slide": SLIDE, "column": COLUMN}
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, GREY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    "font.size": _FONT,
    "hatch.linewidth": 0.6,
    "legend.fontsize": "small",
    "legend.frameon": False,
    "lines.linewidth": 1.9,
    "pdf.fonttype": 42,
}
# Matplotlib's settings that are lengths in points, and do not follow the font by themselves.
_LENGTHS = (
    r"^(lines\.(linewidth|markersize|markeredgewidth)|(axes|grid|hatch|patch)\.linewidth"
    r"|axes\.(label|title)pad|[xy]tick\.(major|minor)\.(size|width|pad)|font\.size)$"
)


def use_style(*, size: str = "book") -> None:
    """Replace whatever Matplotlib settings are in force by the book's.

    Args:
        size: What the figures are for. The other functions here follow it.

            - ``"book"``: 6 inches wide, or 7.6 with panels side by side, with 11.5 pt text.
            - ``"slide"``: 10 or 12.8 inches wide and 6.4 high, with 16 pt text, for a 16:9 slide.
            - ``"column"``: 3.4 inches wide, with 9 pt text, for a journal. :func:`panels` stacks,
              and :func:`subplots` with several columns is 7 inches wide, to span the page.
    """
    if not isinstance(size, str) or size not in _SIZES:
        raise ValueError(f"size must be one of {', '.join(map(repr, _SIZES))}, got {size!r}")
    mpl.rcdefaults()
    mpl.rcParams.update(_STYLE | {"figure.figsize": _SIZES[size].single})
    for name, length in mpl.rcParams.find_all(_LENGTHS).items():
        mpl.rcParams[name] = length * _SIZES[size].scale


def current_size() -> Size:
    """Read from Matplotlib's settings, so that it ends with them, as in an ``rc_context``."""
    single = tuple(mpl.rcParams["figure.figsize"])
    return next((size for size in _SIZES.values() if size.single == single), BOOK)


def scaled(style: dict[str, Any]) -> dict[str, Any]:
    """A line's style at the current size. Its ``lw`` and ``ms`` are those of the book."""
    scale = current_size().scale
    return style | {name: scale * style[name] for name in ("lw", "ms") if name in style}


def subplots(rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    """``matplotlib.pyplot.subplots``, in the size that :func:`use_style` has set."""
    size = current_size()
    height = size.single[1] if rows == columns == 1 else 0.5 + size.row * rows
    options.setdefault("figsize", size.figsize(columns, height))
    return plt.subplots(rows, columns, **options)


def panels(count: int, *, extra_height: float = 0.0, **options: Any) -> tuple[Figure, list[Axes]]:
    """A figure of ``count`` panels: two to a row, up to three on a slide, and one in a column.

    At the book's size it has ``extra_height`` inches for a legend. The others need none.
    """
    size = current_size()
    rows, columns = size.grid(count)
    height = 0.3 + (size.row + 0.1) * rows + (extra_height if size is BOOK else 0)
    options.setdefault("figsize", size.figsize(columns, height))
    figure, axes = subplots(rows, columns, squeeze=False, **options)
    for unused in axes.flat[count:]:
        unused.remove()
    return figure, list(axes.flat[:count])


def plain_ticks(axis: Axis) -> None:
    """Write the ticks of a logarithmic axis as ordinary numbers."""
    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        if high / low < 1e4:
            few = (1, 2, 5) if high / low < 400 else (1,)
            axis.set_major_locator(LogLocator(subs=few) if high / low > 6 else MaxNLocator(5))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(NullFormatter())
