"""What the model hands back."""

from collections.abc import Mapping, Sequence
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


class Dispute(NamedTuple):
    """A link that the model lacks, and was in a position to test."""

    link: int  # its place among those that were given
    chi_square: float  # on 1 degree of freedom
    part: str  # the one of `PARTS` that does most to explain it
    words: str  # the same for a reader, such as "noise in the sensor of rain"


class Findings(NamedTuple):
    """The model has a say only if `status` is "fitted"."""

    status: Status
    disputes: Sequence[Dispute] = ()
    tables: Mapping[str, Any] = {}  # "noise", "leaks" and "drivers", for `Network`
    ties: Ties | None = None
