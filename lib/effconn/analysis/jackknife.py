"""The one source of errors and bands.

An estimate from n lagged rows has a bias of about 1 / n, which a mean of many keeps while its error shrinks.
The jackknife removes it, from coefficients and from bits alike, and gives each block of rows its own part.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from effconn.significance.means import Mean

BLOCKS = 10  # that are left out in turn, for the error of one estimate: a budget of time
Estimator = Callable[[np.ndarray], np.ndarray]  # from some rows to a vector


def pseudo_values(estimate: Estimator, rows: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Tukey's (1958), for each block: whole + (whole - the estimate without it) × other rows / its own."""
    whole, kept = estimate(rows), (block != own for own in np.unique(block))
    values = [whole + (whole - estimate(rows[rest])) * rest.sum() / np.sum(~rest) for rest in kept]
    return np.reshape(values, (-1, len(whole)))


def jackknifed(estimate: Estimator, rows: np.ndarray, blocks: int = BLOCKS) -> Mean:
    """The estimate less its bias, and its error, from so many consecutive blocks (Künsch, 1989)."""
    return Mean.of(pseudo_values(estimate, rows, np.arange(len(rows)) * blocks // len(rows)))


def banded(estimate: Estimator, rows: np.ndarray) -> np.ndarray:
    """The estimate, and the lower and upper edges of its pointwise 95% band."""
    t = special.stdtrit(BLOCKS - 1, 0.975)
    return estimate(rows) + np.outer([0, -t, t], jackknifed(estimate, rows).error)
