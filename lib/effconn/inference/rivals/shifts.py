"""Nodes whose levels jump at about the same moments predict each other."""

from collections.abc import Iterator

import numpy as np

from effconn.inference.contest import Offer
from effconn.inference.fit import Fit
from effconn.inference.rivals.rival import Rival
from effconn.linear.blocks import running_sums


def offers(fit: Fit) -> Iterator[Offer]:
    """The step that would explain most, and the steps that many nodes share.

    Those could imitate a source that is itself a few steps, so they count only for what they add to it.
    """
    before = np.arange(1.0, fit.samples + 1)
    # A step explains (Σ residual before it)² over its squares that the conditions do not already hold.
    new = before - (running_sums(fit.conditions) ** 2).sum(axis=0)
    merit = np.cumsum(fit.residual) ** 2 / np.maximum(new, 1)
    yield Offer((before <= merit.argmax() + 1)[None] * 1.0, penalty=2 * np.log(fit.samples), curve=True)
    contest = fit.contest
    times, shares = contest.plan.shared_shifts
    if len(times) > 1:
        # The target pays for the search as far as it steered it: by the root of its share of the squares.
        penalties = 2 * np.log(fit.samples) * np.sqrt(shares[:, contest.target]).cumsum()
        yield Offer(
            (contest.rows >= times[:, None]) * 1.0,
            penalty=penalties,
            sizes=range(1, len(times) + 1),
            curve=True,
            beside=True,
        )


SHIFTS = Rival("level shifts", "sudden shifts of level", offers, shows_in={"slow", "memory"})
