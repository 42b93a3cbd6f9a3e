"""Copies of the nodes that can influence nothing."""

import numpy as np
import scipy

from effconn.inference.design import Design
from effconn.linear.autoregression import autoregressions, polynomial_of


def bootstrap(design: Design, copies: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(node × copy, sample) series, and the variance of each node's innovations.

    A copy follows the node's own autoregression, driven by its own innovations with random signs. So it keeps
    the node's memory, its heavy tails and the timing of its volatility. It runs on from trial to trial. This
    is the recursive wild bootstrap (Gonçalves and Kilian, 2004).
    """
    data, x = design.data, design.account.x
    memory, series = autoregressions(x, data.lengths, data.max_order), []
    for node, order in enumerate(design.orders):
        polynomial = polynomial_of(memory.partial[node, : order + 1])  # Burg's cannot explode.
        shocks = scipy.signal.lfilter(polynomial, 1, x[node]) * (data.age >= order)
        series.append(
            scipy.signal.lfilter([1], polynomial, shocks * rng.choice([-1, 1], (copies, len(shocks))))
        )
    return np.vstack(series), memory.variance[range(data.nodes), design.orders] + 1e-30
