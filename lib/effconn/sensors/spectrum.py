"""The recording summed up once, as the spectrum of a long autoregression. No later step sees the samples."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from effconn.data.columns import Columns
from effconn.linear.cholesky import precision_of, whitening
from effconn.linear.filling import CELLS, expect_gaps

JITTER = 1e-9  # on the diagonal, so that the covariance has an inverse even if a node is a sum of others
MOST_PASSES = 30  # of expectation-maximisation: a budget of time
OUTLYING = 2  # × the median row's squared Mahalanobis length: a longer row is scaled to this. A convention.


class Spectrum(NamedTuple):
    frequencies: np.ndarray  # radians a sample, spread evenly between 0 and π
    density: np.ndarray  # (frequency, node, node); the real part of its mean is the covariance
    samples: float  # how many complete rows it is worth
    order: int


def regression_weights(gram: np.ndarray, products: np.ndarray) -> np.ndarray:
    """Least squares from the mean products of standardised regressors with each other and with targets."""
    units = whitening(gram, 1)
    return units.T @ (units @ products)


def long_var(columns: Columns) -> Spectrum:
    """Î = H Σ H*, with H = (I - Σ A(l) exp(-iωl))⁻¹, from an autoregression on every lag of `columns`.

    Their series are standardised.
    """
    nodes, order = columns.nodes, columns.max_lag
    covariance, samples = lagged_covariance(columns)
    slopes = regression_weights(covariance[nodes:, nodes:], covariance[nodes:, :nodes]).T
    shocks = covariance[:nodes, :nodes] - slopes @ covariance[nodes:, :nodes]
    points = 2 * order + 4
    frequencies = (np.arange(points) + 0.5) * np.pi / points
    phases = np.exp(-1j * np.outer(frequencies, np.arange(1, order + 1)))
    filters = np.tensordot(phases, slopes.reshape(nodes, order, nodes), (1, 1))
    response = np.linalg.inv(np.eye(nodes) - filters)
    return Spectrum(frequencies, response @ shocks @ response.conj().mT, samples, order)


def lagged_covariance(columns: Columns) -> tuple[np.ndarray, float]:
    """The covariance of all the lagged columns, and the number of complete rows that it is worth.

    Gaps are filled by expectation-maximisation, and outlying rows get Huber's weights.
    """
    size = columns.nodes * (columns.max_lag + 1)
    precision, log_det = np.eye(size), np.inf
    seen = 1 - np.isnan(columns.take(np.arange(columns.nodes))).mean()
    for done in range(MOST_PASSES):
        total, weights = np.zeros((size, size)), []
        for values, unknown in _filled(columns, precision):
            length = np.einsum("kt,kt->t", values, precision @ values) if done else np.ones(values.shape[1])
            weights.append(np.minimum(OUTLYING * (np.median(length) + JITTER) / (length + JITTER), 1))
            values *= weights[-1] ** 0.5
            total += values @ values.T + unknown
        weight = np.concatenate(weights)
        covariance = total / weight.sum() + JITTER * np.eye(size)
        before, log_det = log_det, np.linalg.slogdet(covariance)[1]
        if done and (seen == 1 or abs(before - log_det) * len(weight) < size):
            break
        precision = precision_of(covariance, 1)
    return covariance, seen**2 * weight.sum() ** 2 / (weight @ weight)


def _filled(columns: Columns, precision: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Sets of rows with each gap at its expected value, and the sum of the gaps' remaining covariances."""
    size, rows = len(precision), np.arange(len(columns.rows))
    stride = -(-len(rows) * size // CELLS)
    for first in range(stride):  # Every set spans the record, so that any one shows what is usual.
        values = columns.take(np.arange(size), rows[first::stride])
        values[missing := np.isnan(values)] = 0
        yield values, expect_gaps(values, missing, precision)
