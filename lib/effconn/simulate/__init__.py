"""Systems whose network is known, to try the methods on."""

from effconn.simulate.autoregressive import LaggedSystem, five_node_network, logistic_network, sparse_network
from effconn.simulate.boolean import BooleanSystem, boolean_network, every_input_matters
from effconn.simulate.lorenz import lorenz96
from effconn.simulate.nuisances import NUISANCES, Mixture, mixed_nuisances
from effconn.simulate.sensors import averaged, with_artefacts, with_leaks, with_noise
from effconn.simulate.spiking import SpikingSystem, spiking_network
from effconn.simulate.system import System

__all__ = [
    "NUISANCES",
    "BooleanSystem",
    "LaggedSystem",
    "Mixture",
    "SpikingSystem",
    "System",
    "averaged",
    "boolean_network",
    "every_input_matters",
    "five_node_network",
    "logistic_network",
    "lorenz96",
    "mixed_nuisances",
    "sparse_network",
    "spiking_network",
    "with_artefacts",
    "with_leaks",
    "with_noise",
]
