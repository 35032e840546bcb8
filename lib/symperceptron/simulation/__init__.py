"""The model at finite N: instances, exact enumeration, Monte Carlo and message passing.

Nothing here knows the theory, so that each can check the other.
"""

from symperceptron.simulation.enumeration import exact
from symperceptron.simulation.instance import Instance
from symperceptron.simulation.lattice import effective_kappa
from symperceptron.simulation.mean_z import exact_annealed
from symperceptron.simulation.message_passing import amp
from symperceptron.simulation.monte_carlo import metropolis

__all__ = ["Instance", "amp", "effective_kappa", "exact", "exact_annealed", "metropolis"]
