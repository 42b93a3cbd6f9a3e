"""Nodes that drift predict each other."""

from collections.abc import Iterator

import numpy as np

from effconn.inference.contest import Offer
from effconn.inference.fit import Fit
from effconn.inference.rivals.rival import Rival

DEGREES = (1, 2, 4, 8, 16)  # doubling; anything more wiggly is a cycle
SAMPLES_A_TERM = 12  # a convention: with fewer in a trial, its own curve would be most of the signal


def offers(fit: Fit) -> Iterator[Offer]:
    """Polynomials of the time in the whole recording, and of the time in each trial."""
    contest = fit.contest
    if degrees := [degree for degree in DEGREES if degree * SAMPLES_A_TERM <= fit.samples]:
        time = np.interp(contest.rows, contest.rows[[0, -1]], [-1, 1])
        yield Offer(_polynomials(time, degrees[-1])[1:], sizes=degrees, curve=True)
    if contest.trials > 1:
        time = 2 * (contest.age + 0.5) / contest.plan.numbers.lengths[contest.trial] - 1
        sizes = [d + 1 for d in DEGREES[:-1] if (d + 1) * SAMPLES_A_TERM * contest.trials <= fit.samples]
        if sizes:
            yield Offer(_polynomials(time, sizes[-1] - 1), "trial", sizes=sizes, curve=True)


def _polynomials(time: np.ndarray, degree: int) -> np.ndarray:
    """Chebyshev's, for times from -1 to 1: T(n + 1) = 2 t T(n) - T(n - 1)."""
    curves, twice = np.ones((degree + 1, len(time))), 2 * time
    curves[1:2] = time
    for n in range(1, degree):
        np.subtract(twice * curves[n], curves[n - 1], out=curves[n + 1])
    return curves


TREND = Rival("trend", "a trend", offers, shows_in={"slow"})
