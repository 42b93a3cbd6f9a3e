"""Corrections for having made many tests."""

import math

import numpy as np
from numpy.typing import ArrayLike

from effconn._util.compiled import compiled

FAR = -30.0  # ln of an x so small that -ln(1 - x) and 1 - exp(-x) are both x, to 13 digits


@compiled
def sidak(log_p: float, log_weight: float) -> float:
    """ln of 1 - (1 - p)^(1 / weight): the chance that any of several tests does as well (Šidák, 1967).

    Their weights add up to 1, and "as well" allows for the weight. Far out in the tail, where p may
    underflow, it is Bonferroni's ln (p / weight).
    """
    if log_p > FAR:
        log_p = math.log(-math.log1p(-math.exp(log_p if log_p < -1e-16 else -1e-16)))
    log_rate = log_p - log_weight
    return math.log(-math.expm1(-math.exp(log_rate))) if log_rate > FAR else log_rate


def any_of(log_p: ArrayLike, log_weight: ArrayLike) -> np.ndarray:
    """`sidak` for arrays. The result has the shape of `log_p`."""
    result = np.array(log_p, float, order="C")
    _each(result.ravel(), np.full(result.shape, log_weight, float).ravel())
    return result


@compiled
def _each(log_p: np.ndarray, log_weight: np.ndarray) -> None:
    for i in range(len(log_p)):
        log_p[i] = sidak(log_p[i], log_weight[i])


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
