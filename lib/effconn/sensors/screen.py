"""A quick test for sensor noise, so that a clean recording is spared the model."""

import numpy as np
from scipy import special

from effconn.data.columns import Columns
from effconn.linear.cholesky import whitening


def noise_p(columns: Columns, links: np.ndarray) -> float:
    """The p of the hypothesis that each node is a regression on its last value and `links`, with no noise.

    Noise is a larger part of a node's latest shock than of its level. So beside the level, the shock gets a
    weight of the opposite sign in every node that it feeds, itself included. This pools the score tests of
    those weights: z = Σ b · score / √(Σ b² · variance) for each source, over its coefficients b. The variance
    is White's (1980), since a size that the shocks share would pass for noise.
    """
    # Each source counts at its surest lag alone, since further lags would absorb the sign of noise.
    lags = np.eye(columns.nodes, dtype=int)
    for source, target, lag in links[::-1].tolist():
        lags[target, source] = lag
    shocks, fits, counts = np.zeros_like(columns.series), [], np.count_nonzero(lags, axis=1)
    for count in np.unique(counts):  # Nodes with equally many sources are fitted together.
        (nodes,) = np.nonzero(counts == count)
        sources = lags[nodes].nonzero()[1].reshape(-1, count)
        terms = np.c_[columns.at(sources, lags[nodes[:, None], sources]), nodes]
        values = columns.take(terms.ravel()).reshape(*terms.shape, -1)
        np.copyto(values, 0, where=np.isnan(values).any(axis=1, keepdims=True))
        inverse = whitening(values @ values.mT, len(columns.rows))
        units = inverse @ values
        shocks[nodes[:, None], columns.rows] = units[:, -1]
        fits.append((terms[:, :-1], inverse[:, -1, :-1], units[:, :-1], units[:, -1:]))

    score, variance = np.zeros((2, columns.nodes))
    for terms, weights, known, own in fits:
        parts = columns.holding(shocks).take(terms.ravel()).reshape(known.shape)
        parts -= parts @ known.mT @ known
        parts *= own
        np.add.at(score, columns.node(terms), weights * parts.sum(axis=2))
        np.add.at(variance, columns.node(terms), weights**2 * np.vecdot(parts, parts))
    z = score / np.sqrt(np.maximum(variance, 1e-30))
    # One very noisy sensor, or many slightly noisy ones.
    return 2 * min(2 * len(z) * special.ndtr(-abs(z).max()), special.ndtr(-z.sum() / np.sqrt(len(z))))
