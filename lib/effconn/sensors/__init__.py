"""A state-space model of the nodes, their sensors and hidden drivers, which tests the regression's links again."""

from effconn.sensors.findings import PARTS, Findings, Status
from effconn.sensors.model import model_sensors

__all__ = ["PARTS", "Findings", "Status", "model_sensors"]
