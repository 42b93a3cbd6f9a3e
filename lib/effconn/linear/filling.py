"""Gaps filled by their expectation given the rest of their sample, under one Gaussian."""

import numpy as np

from effconn.data.columns import Columns
from effconn.linear.cholesky import precision_of

# Budgets of time. Ten rounds settle a regression. Many more bring out an exact combination, but in a short
# record they also bend the gaps to fit, which costs a test its power.
FEW_ROUNDS, MANY_ROUNDS = 10, 100
UNSETTLED = 1e-5  # a convention: the variance that many rounds may leave in a combination that should vanish
SETTLED = 1e-3  # a convention: the change in ln det(covariance) that is not worth another round
CELLS = 2**22  # that are held at once: a budget of 32 MB
JITTER = 1e-9  # so that a covariance has an inverse even if a node is a sum of others


def filled(values: np.ndarray, rounds: int = FEW_ROUNDS) -> np.ndarray:
    """A copy of (variable, sample) `values`, which have means near 0 and variances near 1, with no NaN.

    If y is linear in the variables, then its mean given those that are present is the same line through the
    filled ones. So a regression on them is unbiased (regression calibration).
    """
    table = np.vstack([values, np.ones(values.shape[1])])  # The constant carries the means.
    moments, _ = lagged_covariance(Columns(table), rounds=rounds)
    expect_gaps(table, precision_of(moments, 1))
    return table[:-1]


def lagged_covariance(columns: Columns, outlying: float = 0, rounds: int = 30) -> tuple[np.ndarray, float]:
    """The covariance about 0 of all the lagged columns, and the number of complete rows that it is worth.

    Gaps are filled by the EM algorithm (Dempster, Laird and Rubin, 1977), and a row whose squared Mahalanobis
    length is over `outlying` times the median row's gets Huber's weight, unless that is 0.
    """
    size = columns.nodes * (columns.max_lag + 1)
    precision, log_det = np.eye(size), 0
    sets = 1 + len(columns.rows) * size // CELLS
    lost = np.isnan(columns.take(range(columns.nodes))).mean()
    for done in range(rounds):
        total, weight = np.zeros((size, size)), np.ones(len(columns.rows))
        for first in range(sets):
            # Every set spans the record, so that any one shows what is usual.
            rows = slice(first, None, sets)
            values = columns.take(range(size), rows)
            total += expect_gaps(values, precision)
            if done and outlying:
                length = np.einsum("kt,kt->t", values, precision @ values) + JITTER
                weight[rows] = np.minimum(outlying * np.median(length) / length, 1)
                values *= np.sqrt(weight[rows])
            total += values @ values.T
        covariance = total / weight.sum() + JITTER * np.eye(size)
        before, log_det = log_det, np.linalg.slogdet(covariance)[1]
        # Each round's change is the last one's times about the share that is lost.
        if done and abs(before - log_det) * lost < SETTLED:
            break
        precision = precision_of(covariance, 1)
    return covariance, ((1 - lost) * weight.sum()) ** 2 / (weight @ weight)


def expect_gaps(values: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Replace each NaN by its mean given the rest of its sample. Returns their summed covariance.

    With P the inverse covariance, and 0 in the gaps g of a sample x, those have the covariance (P_gg)⁻¹ and
    the mean -(P_gg)⁻¹ [P x]_g.
    """
    values[missing := np.isnan(values)] = 0
    total, counts = np.zeros(precision.size), missing.sum(axis=0)
    for count in np.unique(counts[counts > 0]):  # Samples with equally many gaps are solved together.
        alike = np.flatnonzero(counts == count)
        for some in np.array_split(alike, 1 + len(alike) * count**2 // CELLS):
            gaps = np.nonzero(missing[:, some].T)[1].reshape(-1, count)
            cells = gaps[..., None] * len(values) + gaps[:, None]
            covariances = precision_of(precision.take(cells), 1)
            gradients = np.take_along_axis(values[:, some].T @ precision, gaps, 1)
            values[gaps.T, some] = -np.einsum("rab,rb->ar", covariances, gradients)
            np.add.at(total, cells.ravel(), covariances.ravel())
    return total.reshape(precision.shape)
