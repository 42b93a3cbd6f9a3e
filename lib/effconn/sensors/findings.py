"""What the model hands back."""

from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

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
    """The model has a say only if `status` is "fitted". Matrices are [source, target]."""

    status: Status
    chi_square: np.ndarray  # each link's, on 1 degree of freedom; inf if the model keeps it or cannot test it
    part: np.ndarray  # for a finite χ², the one of `PARTS` that does most to explain the link; else ""
    reason: np.ndarray  # the same in words, such as "noise in the sensor of rain"
    tables: dict[str, Any]  # "noise", "leaks" and "drivers", for `Network`; empty unless fitted
    correlation: np.ndarray  # of the nodes' shocks, net of noise, leaks and drivers; NaN unless fitted
    unexplained: np.ndarray  # the χ² for a same-time tie that the model lacks
    oriented: np.ndarray  # whether a same-time link is known to run this way
    is_mixed: bool = False  # whether leaks are the rule among the sensors

    @classmethod
    def silent(cls, nodes: int, links: int) -> "Findings":
        """Those of a model that did not fit, and has nothing to say."""
        (part, reason), unknown = np.full((2, links), "", object), np.full((nodes, nodes), np.nan)
        return cls(
            Status.DID_NOT_FIT,
            np.full(links, np.inf),
            part,
            reason,
            {},
            unknown,
            unknown,
            unknown > 0,
        )
