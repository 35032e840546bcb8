"""The annealed and the replica-symmetric theory: states, thresholds, and tables of them."""

from symperceptron.theory.results import State, Thresholds, Transition
from symperceptron.theory.solution import equilibrium, states, thresholds

__all__ = ["State", "Thresholds", "Transition", "equilibrium", "states", "thresholds"]
