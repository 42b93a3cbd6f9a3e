"""Each node's regression on its own past, at every order at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from effconn._util.compiled import compiled
from effconn.data.columns import trial_and_age
from effconn.linear.scaling import standardised

CLEAR = 20  # twice the log likelihood by which one autoregression beats another: a χ² of p = 0.00001


class Memory(NamedTuple):
    """Autoregressions of every node at orders 0, 1, 2, ..., each array (node, order)."""

    partial: np.ndarray  # the partial autocorrelation
    variance: np.ndarray  # what is left unpredicted
    samples: np.ndarray  # how many samples have that much past


def autoregressions(series: np.ndarray, lengths: Sequence[int] | np.ndarray, order: int) -> Memory:
    """Burg's (1968) method on (node, time) series, which gives all orders at once and steps over gaps."""
    # A NaN between trials spreads to just the errors whose past would cross it.
    places = np.arange(series.shape[1]) + trial_and_age(lengths)[0]
    centred = standardised(series)
    memory = Memory(*np.zeros((3, len(series), order + 1)))
    _burg(centred.values, places, *np.empty((2, places[-1] + 1)), *memory)
    return memory._replace(variance=memory.variance * centred.scale[:, None] ** 2)


def polynomial_of(partial: np.ndarray) -> np.ndarray:
    """The filter A that whitens an autoregression, from its partial autocorrelations from lag 0 on.

    Lags run along the last axis. This is Levinson's recursion.
    """
    polynomial = np.zeros_like(partial)
    polynomial[..., 0] = 1
    for m in range(1, partial.shape[-1]):
        polynomial[..., : m + 1] -= partial[..., m, None] * polynomial[..., m::-1]
    return polynomial


@compiled
def _burg(
    series: np.ndarray,
    places: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    partial: np.ndarray,
    variance: np.ndarray,
    samples: np.ndarray,
) -> None:
    """Each order's reflection is 2 Σ f b / Σ (f² + b²), for the last one's forward and backward errors."""
    for node in range(len(series)):
        for t in range(len(forward)):
            forward[t] = backward[t] = np.nan
        for t in range(len(places)):
            forward[places[t]] = backward[places[t]] = series[node, t]
        for m in range(partial.shape[1]):
            product, power, squares, count = 0.0, 1e-300, 0.0, 0.0
            for t in range(len(forward) - m if m else 0):
                f, b = forward[np.uint64(t + m)], backward[t]
                product += f * b if f * b == f * b else 0.0
                power += f * f + b * b if f * b == f * b else 0.0
            partial[node, m] = reflection = (2 - 1e-12) * product / power
            for t in range(len(forward) - m):
                f, b = forward[np.uint64(t + m)], backward[t]
                forward[np.uint64(t + m)] = error = f - reflection * b
                backward[t] = b - reflection * f
                squares += error * error if error == error else 0.0
                count += 1.0 if error == error else 0.0
            variance[node, m], samples[node, m] = squares / (count or 1.0), count


def errors_of(series: np.ndarray, partial: np.ndarray) -> np.ndarray:
    """What autoregressions with these partial autocorrelations leave of each row, about its mean."""
    centred = series - series.mean(axis=1, keepdims=True)
    return np.array([np.convolve(row, own)[: len(row)] for row, own in zip(centred, polynomial_of(partial))])


def decaying_sums(values: np.ndarray, memory: float) -> np.ndarray:
    """Along each row, Σ memory^k × the value k + 1 samples earlier."""
    _decay(np.ascontiguousarray(values, float), float(memory), sums := np.zeros(values.shape))
    return sums


@compiled
def _decay(values: np.ndarray, memory: float, sums: np.ndarray) -> None:
    for row in range(len(values)):
        for t in range(1, values.shape[1]):
            sums[row, t] = values[row, t - 1] + memory * sums[row, t - 1]
