"""The recording summed up once, as the spectrum of a long autoregression. No later step sees the samples."""

import numpy as np
from scipy import special

from effconn.data.columns import Columns
from effconn.linear.cholesky import precision_of
from effconn.linear.filling import CELLS, expect_gaps
from effconn.sensors.constants import LEVEL, ORDER, OUTLYING

JITTER = 1e-9  # so that the covariance has an inverse even if a node is a sum of others
MOST_PASSES = 30  # of expectation-maximisation: a budget of time


class Spectrum:
    """Î = H Σ H*, with H = (I - Σ A(l) exp(-iωl))⁻¹, from an autoregression on every lag of `columns`.

    The frequencies ω are spread evenly between 0 and π.
    """

    def __init__(self, columns: Columns) -> None:
        nodes, self.order = columns.nodes, columns.max_lag
        self.covariance, self.samples = lagged_covariance(columns)
        points = self.order + ORDER
        #: exp(-iωl), as [lag, frequency].
        self.phases = np.exp(-1j * np.pi / points * np.outer(range(self.order + 1), np.arange(0.5, points)))
        # The first rows of the precision are Σ⁻¹ [I, -A(1), -A(2), ...].
        first = precision_of(self.covariance, 1)[:nodes].reshape(nodes, -1, nodes)
        response = np.linalg.inv(np.tensordot(self.phases, first, (0, 1)))
        #: [frequency, node, node]; the real part of its mean is the covariance.
        self.density = response @ first[:, 0] @ response.conj().mT
        self.log_det = np.linalg.slogdet(self.density)[1].mean()

        degrees = np.maximum(self.samples - nodes * self.order - np.arange(nodes), 1)
        #: The true model's mean deviance. It is about the autoregression's number of parameters, and comes
        #: from the mean log determinant of a Wishart matrix.
        self.chance = self.samples * np.sum(np.log(self.samples / 2) - special.digamma(degrees / 2))

        # Reversing time conjugates Î, so test its imaginary part, which holds this share of the parameters.
        share = self.order * (nodes - 1) / (2 * self.order * nodes + nodes + 1)
        deviance = self.samples * (np.linalg.slogdet(self.density.real)[1].mean() - self.log_det)
        #: Whether the recording could as well run backwards, as any mixture of independent sources could.
        self.is_reversible = special.chdtrc(share * self.chance, deviance) > LEVEL


def lagged_covariance(columns: Columns) -> tuple[np.ndarray, float]:
    """The covariance of all the lagged columns, and the number of complete rows that it is worth.

    Gaps are filled by expectation-maximisation, and outlying rows get Huber's weights.
    """
    size = columns.nodes * (columns.max_lag + 1)
    precision, log_det, sets = np.eye(size), np.inf, 1 + len(columns.rows) * size // CELLS
    seen = 1 - np.isnan(columns.take(range(columns.nodes))).mean()
    for done in range(MOST_PASSES):
        total, weights = np.zeros((size, size)), []
        for first in range(sets):  # Every set spans the record, so that any one shows what is usual.
            values = columns.take(range(size), slice(first, None, sets))
            values[missing := np.isnan(values)] = 0
            total += expect_gaps(values, missing, precision)
            length = np.einsum("kt,kt->t", values, precision @ values if done else 0 * values) + JITTER
            weights.append(np.minimum(OUTLYING * np.median(length) / length, 1))
            values *= np.sqrt(weights[-1])
            total += values @ values.T
        weight = np.concatenate(weights)
        covariance = total / weight.sum() + JITTER * np.eye(size)
        before, log_det = log_det, np.linalg.slogdet(covariance)[1]
        if done and (seen == 1 or abs(before - log_det) * len(weight) < size):
            break
        precision = precision_of(covariance, 1)
    return covariance, seen**2 * weight.sum() ** 2 / (weight @ weight)
