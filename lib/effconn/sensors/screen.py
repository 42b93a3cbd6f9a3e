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
    shocks, fits = np.zeros_like(columns.series), []
    for node, own in enumerate(lags):
        (sources,) = own.nonzero()
        terms = np.concatenate([columns.at(sources, own[sources]), [node]])
        values, is_whole = columns.complete(terms)
        inverse = whitening(values @ values.T, len(is_whole))
        shocks[node][columns.rows[is_whole]] = inverse[-1] @ values
        fits.append((sources, terms, is_whole, inverse))
    score, variance = np.zeros((2, columns.nodes))
    lagged = columns.holding(shocks)
    for sources, terms, is_whole, inverse in fits:
        earlier, values = lagged.take(terms[:-1], is_whole), columns.take(terms, is_whole)
        weights, units = inverse[-1, :-1], inverse @ values
        parts = (earlier - earlier @ units[:-1].T @ units[:-1]) * units[-1]
        score[sources] += weights * parts.sum(axis=1)
        variance[sources] += weights**2 * np.vecdot(parts, parts)
    z = score / np.sqrt(np.maximum(variance, 1e-30))
    # One very noisy sensor, or many slightly noisy ones.
    return 2 * min(2 * len(z) * special.ndtr(-abs(z).max()), special.ndtr(-z.sum() / np.sqrt(len(z))))
