"""Series on one scale, so that one tolerance serves every regression."""

import math
from typing import NamedTuple

import numpy as np

from effconn._util.compiled import compiled

ROUNDING = 1e-15  # of a value: what double precision leaves of a constant


class Standardised(NamedTuple):
    """Rows at mean 0 and variance 1, gaps aside. A constant row is 0."""

    values: np.ndarray  # with NaN for a gap
    scale: np.ndarray  # each row's standard deviation before


def standardised(series: np.ndarray) -> Standardised:
    # NumPy's large arrays come in huge pages, which fill much faster than those that a compiled loop makes.
    result = Standardised(np.empty(series.shape), np.empty(len(series)))
    _standardise(np.ascontiguousarray(series, float), *result)
    return result


@compiled
def _standardise(raw: np.ndarray, values: np.ndarray, scale: np.ndarray) -> None:
    for row in range(len(raw)):
        total, count, squares, low, high = 0.0, 1e-300, 0.0, np.inf, -np.inf
        for t in range(raw.shape[1]):
            is_seen = raw[row, t] == raw[row, t]
            total += raw[row, t] if is_seen else 0.0
            count += 1.0 if is_seen else 0.0
            low, high = (min(low, raw[row, t]), max(high, raw[row, t])) if is_seen else (low, high)
        # In units of the range, no square overflows.
        span = high - low if high - low > ROUNDING * abs(high) else 0.0
        for t in range(raw.shape[1]):
            values[row, t] = centred = raw[row, t] - total / count
            squares += (centred / span) ** 2 if centred == centred else 0.0
        scale[row] = span * math.sqrt(squares / count) if span else 0.0
        factor = 1 / scale[row] if span else 0.0
        for t in range(raw.shape[1]):
            values[row, t] *= factor


def middle(rows: np.ndarray) -> np.ndarray:
    """Each row's upper median, which takes a single partition: an eighth of the time of `np.median`."""
    return np.partition(rows, half := rows.shape[-1] // 2)[..., half]


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row at length 1, unless it is 0."""
    return rows / np.sqrt(np.vecdot(rows, rows) + 1e-300)[..., None]


def weighted_rows(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row times the weights, in place. Most recordings' are all 1."""
    return rows if (weights == 1).all() else np.multiply(rows, weights, out=rows)
