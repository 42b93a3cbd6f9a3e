"""A quick test for sensor noise, so that a clean recording is spared the model."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from effconn.data.columns import Columns
from effconn.linear.cholesky import whitening


def noise_p(numbers: Columns, inputs: Mapping[int, Sequence[int]]) -> float:
    """The p of the hypothesis that each node is a regression on its `inputs` columns, measured exactly.

    Noise is a larger part of a node's latest shock than of its level. So beside the level, the shock gets a
    weight of the opposite sign in every node that it feeds, itself included. This pools the score tests of
    those weights: z = Σ b · score / √(Σ b² · information) for each source, over its coefficients b.
    """
    shocks, fits = np.zeros_like(numbers.series), []
    for node, columns in inputs.items():
        values = numbers.take([*columns, node])
        (lost,) = np.isnan(values.sum(axis=0)).nonzero()
        values[:, lost] = 0
        inverse = whitening(values.dot(values.T), values.shape[1] - len(lost))
        shocks[node, numbers.rows] = inverse[-1].dot(values)
        fits.append((node, columns, lost, inverse))
    (score, variance), lagged = np.zeros((2, numbers.nodes)), numbers.holding(shocks)
    for node, columns, lost, inverse in fits:
        values, earlier = numbers.take([*columns, node]), lagged.take(columns)
        values[:, lost] = earlier[:, lost] = 0
        along, sources = earlier.dot(values.T).dot(inverse.T), numbers.node(np.array(columns))
        weights, samples = inverse[-1, :-1], values.shape[1] - len(lost)
        left = np.vecdot(earlier, earlier) - np.vecdot(along[:, :-1], along[:, :-1])
        score[sources] += weights * along[:, -1] * samples
        variance[sources] += weights**2 * left * samples
    if not len(z := score[variance > 0] / variance[variance > 0] ** 0.5):
        return 1.0
    # One very noisy sensor, or many slightly noisy ones.
    return float(2 * min(2 * len(z) * special.ndtr(-abs(z).max()), special.ndtr(-z.sum() / len(z) ** 0.5)))
