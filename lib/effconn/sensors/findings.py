"""What the model hands back."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from effconn.sensors.ties import Ties

PARTS = NOISE, LEAKS, DRIVERS, SAME_TIME = "sensor noise", "sensor leaks", "hidden drivers", "same-time links"


class Status(StrEnum):
    """What became of the model. The values are those of `settings["sensor_model"]`."""

    FITTED = "fitted"
    NOT_NEEDED = "not needed"
    NOT_TRIED = "not tried"
    DID_NOT_FIT = "did not fit"
    TOO_LITTLE_DATA = "too little data"
    TOO_MANY_NODES = "too many nodes"


class Findings(NamedTuple):
    """The model has a say only if `status` is "fitted"."""

    status: Status
    #: For each (source, target, lag) that the model lacks and could test: its χ² on 1 degree of freedom, the
    #: one of `PARTS` that does most to explain it, and that in words, such as "noise in the sensor of rain".
    disputes: Mapping[tuple, tuple[float, str, str]] = {}
    tables: Mapping[str, Any] = {}  # "noise", "leaks" and "drivers", for `Network`
    ties: Ties | None = None
