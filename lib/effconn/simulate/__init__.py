"""Systems whose network is known, to try the methods on."""

from effconn.simulate.boolean import BooleanSystem, boolean_network, every_input_matters
from effconn.simulate.system import System

__all__ = ["BooleanSystem", "System", "boolean_network", "every_input_matters"]
