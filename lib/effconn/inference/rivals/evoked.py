"""When a stimulus comes at the same moment in every trial, the nodes that respond first predict the rest."""

from collections.abc import Iterator

import numpy as np

from effconn.inference.contest import AGE_MEANS, Contest, Offer
from effconn.inference.fit import Fit
from effconn.inference.rivals.rival import Rival


def offers(fit: Fit) -> Iterator[Offer]:
    """A mean for each time within the trial."""
    yield Offer(np.ones((1, fit.samples)), "age")


def applies(contest: Contest) -> bool:
    return contest.trials > 1 and not contest.by_age


EVOKED = Rival(AGE_MEANS, "a time course that the trials share", offers, applies)
