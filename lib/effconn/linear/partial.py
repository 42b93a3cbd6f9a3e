"""The weakest partial correlation of each pair, over a few greedily chosen conditions."""

import numpy as np

from effconn._util.compiled import compiled

REDUNDANT = 1e-5  # a convention: the share of its variance that a condition must leave of each node


def weakest_partials(correlation: np.ndarray, near: np.ndarray, most: int) -> np.ndarray:
    """For each pair that is `near`, condition up to `most` times on the neighbour that weakens it most.

    It is a greedy form of the PC algorithm's test (Spirtes and Glymour, 1991). Each condition c takes
    cov(a, c) cov(b, c) / var(c) from cov(a, b), and likewise from the variances.
    """
    weakest = correlation.copy()
    for a, b in np.argwhere(np.tril(near)).tolist():
        weakest[a, b] = weakest[b, a] = _weakest(correlation, a, b, near[a] | near[b], most)
    return weakest


@compiled
def _weakest(correlation: np.ndarray, a: int, b: int, is_near: np.ndarray, most: int) -> float:
    nodes, weakest = len(correlation), correlation[a, b]
    # Each node's covariance with a and with b, and its variance, given the conditions so far.
    with_a, with_b, own = correlation[a].copy(), correlation[b].copy(), np.ones(nodes)
    units = np.empty((most, nodes))
    for step in range(most):
        best = -1
        for c in range(nodes):
            if is_near[c] and own[c] > REDUNDANT:
                left_a, left_b = own[a] - with_a[c] ** 2 / own[c], own[b] - with_b[c] ** 2 / own[c]
                partial = (with_a[b] - with_a[c] * with_b[c] / own[c]) / (left_a * left_b) ** 0.5
                if min(left_a, left_b) > REDUNDANT and abs(partial) < abs(weakest):
                    best, weakest = c, partial
        if best < 0:
            break
        scale = own[best] ** -0.5
        of_a, of_b = with_a[best] * scale, with_b[best] * scale
        for c in range(nodes):
            unit = correlation[best, c]
            for earlier in range(step):
                unit -= units[earlier, best] * units[earlier, c]
            units[step, c] = unit = unit * scale
            with_a[c] -= of_a * unit
            with_b[c] -= of_b * unit
            own[c] -= unit**2
    return weakest
