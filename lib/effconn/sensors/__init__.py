"""A state-space model of the nodes, their sensors and hidden drivers, to test the regression's links again.

`review` is the way in. `screen` decides whether to fit, and `spectrum` sums the recording up. `specification`
lists the parameters, `whittle` gives their likelihood and `fit` maximises it. `stepwise`, `drivers` and
`search` choose among them. `ties`, `retest` and `tables` read the winner.
"""

from effconn.sensors.findings import PARTS, Findings, Status
from effconn.sensors.review import model_sensors
from effconn.sensors.ties import Ties

__all__ = ["PARTS", "Findings", "Status", "Ties", "model_sensors"]
