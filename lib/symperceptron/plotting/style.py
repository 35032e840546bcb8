"""One style for every figure."""

from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
from matplotlib.figure import Figure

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


def use_style() -> None:
    """Replace whatever Matplotlib settings are in force by the book's."""
    mpl.rcdefaults()
    mpl.rcParams.update(
        {
            "axes.prop_cycle": mpl.rcsetup.cycler(
                color=[BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, GREY]
            ),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlelocation": "left",
            "axes.titlesize": "medium",
            "figure.constrained_layout.use": True,
            "figure.dpi": 100,
            "figure.facecolor": "white",
            "figure.figsize": (6.0, 4.0),
            "font.size": 11.5,
            "legend.fontsize": 10,
            "legend.frameon": False,
            "lines.linewidth": 1.9,
            "pdf.fonttype": 42,
            "savefig.dpi": 170,
        }
    )


def subplots(rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    """``matplotlib.pyplot.subplots``, sized for the book's column."""
    width, height = (6.0, 4.0) if rows == columns == 1 else (7.6, 0.5 + 2.9 * rows)
    options.setdefault("figsize", (width if columns > 1 else 6.0, height))
    figure, axes = plt.subplots(rows, columns, **options)
    return figure, axes
