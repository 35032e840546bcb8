"""One style, and the few kinds of figure. This package draws results and solves nothing."""

from symperceptron.plotting.style import COLORS, subplots, use_style

__all__ = ["COLORS", "subplots", "use_style"]
