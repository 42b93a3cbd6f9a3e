"""Corrections for having made many tests."""

import math

import numpy as np

from effconn._util.compiled import compiled

FAR = -30.0  # ln of an x so small that -ln(1 - x) and 1 - exp(-x) are both x, to 13 digits


def any_of(log_p: np.ndarray | float, log_weight: np.ndarray | float) -> np.ndarray:
    """ln of 1 - (1 - p)^(1 / weight): the chance that any of several tests does as well (Šidák, 1967).

    Their weights add up to 1, and "as well" allows for the weight. The result has the shape of `log_p`.
    """
    result = np.array(log_p - log_weight, float, order="C")
    _sidak(np.ascontiguousarray(log_p, float).reshape(result.size), result.ravel())
    return result


@compiled
def _sidak(log_p: np.ndarray, log_rate: np.ndarray) -> None:
    """In place of Bonferroni's ln (p / weight). Far out in the tail, where p may underflow, they agree."""
    for i in range(len(log_p)):
        if log_p[i] > FAR:
            log_rate[i] += math.log(-math.log1p(-math.exp(log_p[i] if log_p[i] < -1e-16 else -1e-16)))
            log_rate[i] -= log_p[i]
        if log_rate[i] > FAR:
            log_rate[i] = math.log(-math.expm1(-math.exp(log_rate[i])))


def q_values(p: np.ndarray) -> np.ndarray:
    """The least false discovery rate at which each test passes (Benjamini and Hochberg, 1995).

    For m ascending p-values, qᵢ is the least m pⱼ / j over j ≥ i. NaN stays NaN.
    SciPy's `false_discovery_control` takes three times as long, and half a second to import.
    """
    q = np.full(p.size, np.nan)
    order = np.argsort(p, axis=None)[: np.count_nonzero(~np.isnan(p))]
    scaled = p.ravel()[order] * len(order) / np.arange(1, len(order) + 1)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q.reshape(p.shape)
