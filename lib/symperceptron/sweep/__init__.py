"""Run a simulation, or the theory, over a grid: on all cores, or on a cluster."""

from typing import TYPE_CHECKING

from symperceptron.sweep.runner import sweep

if TYPE_CHECKING:
    from symperceptron.sweep.comparison import plot_sweep

__all__ = ["plot_sweep", "sweep"]


def __getattr__(name: str) -> object:
    # A worker should not wait for Matplotlib.
    if name == "plot_sweep":
        from symperceptron.sweep.comparison import plot_sweep

        return plot_sweep
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
