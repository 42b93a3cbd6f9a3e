"""When a stimulus comes at the same moment in every trial, the nodes that respond first predict the rest."""

from collections.abc import Iterator

import numpy as np

from effconn.inference.contest import Fit, Offer
from effconn.inference.rivals.rival import Rival


def offers(fit: Fit) -> Iterator[Offer]:
    """A mean for each time within the trial."""
    if fit.contest.trials > 1 and not fit.contest.by_age:
        yield Offer(np.ones((1, fit.samples)), "age")


EVOKED = Rival("evoked response", "a time course that the trials share", offers)
