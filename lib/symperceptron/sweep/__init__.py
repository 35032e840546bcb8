"""Run a simulation, or the thresholds, over a grid: on all cores, or on a cluster."""

from symperceptron.sweep.runner import sweep

__all__ = ["sweep"]
