"""A quick test for sensor noise, so that a clean recording is spared the model."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from effconn.data.columns import Columns
from effconn.linear.cholesky import whitening


def noise_p(numbers: Columns, inputs: Mapping[int, Sequence[int]]) -> float:
    """The p of the hypothesis that each node is a regression on its `inputs` columns, measured exactly.

    Noise is a larger part of a node's latest shock than of its level. So beside the level, the shock gets a
    weight of the opposite sign in every node that it feeds, itself included. This pools those weights.
    """
    shocks, fits = np.zeros_like(numbers.series), []
    for node, columns in inputs.items():
        values, seen = numbers.complete([*columns, node])
        inverse = whitening(values @ values.T, values.shape[1])
        units = inverse @ values
        shocks[node, numbers.rows[seen]] = units[-1]
        fits.append((columns, seen, units, inverse[-1, :-1]))
    (score, variance), lagged = np.zeros((2, numbers.nodes)), numbers.holding(shocks)
    for columns, seen, units, weights in fits:
        earlier, sources = lagged.take(columns)[:, seen] * weights[:, None], numbers.node(np.array(columns))
        along = earlier @ units.T
        score[sources] += along[:, -1] * seen.sum()
        variance[sources] += ((earlier**2).sum(axis=1) - (along[:, :-1] ** 2).sum(axis=1)) * seen.sum()
    if not len(z := score[variance > 0] / variance[variance > 0] ** 0.5):
        return 1.0
    # One very noisy sensor, or many slightly noisy ones.
    return float(2 * min(2 * len(z) * special.ndtr(-abs(z).max()), special.ndtr(-z.sum() / len(z) ** 0.5)))
