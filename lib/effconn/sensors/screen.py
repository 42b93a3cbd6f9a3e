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
    lags = {node: {node: 1} for node in range(columns.nodes)}
    for source, target, lag in links.tolist():
        lags[target].setdefault(source, lag)
    shocks, fits = columns.holding(np.zeros_like(columns.series)), []
    for node, own in lags.items():
        terms = [*map(columns.at, own, own.values())]
        values = columns.take([*terms, node])
        values[:, np.isnan(values).any(axis=0)] = 0
        inverse = whitening(values @ values.T, len(columns.rows))
        units = inverse @ values
        shocks.series[node, columns.rows] = shock = units[-1]
        fits.append(([*own], terms, inverse[-1, :-1], units[:-1], shock))

    score, variance = np.zeros((2, columns.nodes))
    for sources, terms, weights, known, shock in fits:
        earlier = shocks.take(terms)
        parts = (earlier - earlier @ known.T @ known) * shock
        score[sources] += weights * parts.sum(axis=1)
        variance[sources] += weights**2 * np.vecdot(parts, parts)
    z = score / np.sqrt(np.maximum(variance, 1e-30))
    # One very noisy sensor, or many slightly noisy ones.
    return 2 * min(2 * len(z) * special.ndtr(-abs(z).max()), special.ndtr(-z.sum() / np.sqrt(len(z))))
