"""The annealed and the replica-symmetric theory: states, thresholds, and tables of them."""

from symperceptron.theory.cuts import alpha_cut
from symperceptron.theory.diagram import phase_diagram
from symperceptron.theory.results import State, Thresholds, Transition
from symperceptron.theory.sequences import SequenceMap, sequence_map
from symperceptron.theory.solution import equilibrium, states, thresholds
from symperceptron.theory.special import special_points
from symperceptron.theory.tables import branch, glass_branch, landscape, state_table

__all__ = [
    "SequenceMap",
    "State",
    "Thresholds",
    "Transition",
    "alpha_cut",
    "branch",
    "equilibrium",
    "glass_branch",
    "landscape",
    "phase_diagram",
    "sequence_map",
    "special_points",
    "state_table",
    "states",
    "thresholds",
]
