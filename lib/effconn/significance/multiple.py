"""Corrections for having made many tests."""

import numpy as np


def any_lag(log_p: np.ndarray | float, lags: int) -> np.ndarray:
    """Šidák's chance that the best of several lags does this well: 1 - (1 - p)^lags."""
    with np.errstate(divide="ignore"):
        return -np.expm1(lags * np.log1p(-np.exp(log_p)))


def q_values(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg: the least false discovery rate at which each test passes. NaN stays NaN."""
    q = np.full(p.size, np.nan)
    order = np.argsort(p, axis=None)[: np.count_nonzero(~np.isnan(p))]
    scaled = p.ravel()[order] * len(order) / np.arange(1, len(order) + 1)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q.reshape(p.shape)
