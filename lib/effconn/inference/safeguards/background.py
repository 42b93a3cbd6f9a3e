"""How far back to look: the lags of the sources, and each node's own past."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from effconn._util.compiled import kernel
from effconn.data.columns import trial_and_age

SHORT_RECORD = 300  # samples; below this a safeguard must show more evidence before it may cost power
DEEPEST = 50


class Memory(NamedTuple):
    """Autoregressions of every node at orders 0, 1, 2, ..., each array (node, order)."""

    partial: np.ndarray  # the partial autocorrelation
    variance: np.ndarray  # what is left unpredicted
    samples: np.ndarray  # how many samples have that much past


def default_max_lag(lengths: Sequence[int], most: int) -> int:
    """As many lags as the trials can spare, from 1 to `most`."""
    trial, total = typical_length(lengths), sum(lengths)
    return int(np.clip(max(trial / 20, min(trial / 2, total / 200)), 1, most))


def own_reach(lengths: Sequence[int]) -> int:
    """The deepest lag of its own that a node may be conditioned on."""
    return int(np.clip(min(typical_length(lengths) / 3, sum(lengths) / 15), 1, DEEPEST))


def typical_length(lengths: Sequence[int] | np.ndarray) -> int:
    """The length of the trial that holds the median sample, so that a few scraps do not count."""
    ascending = np.sort(lengths)
    return int(ascending[np.searchsorted(ascending.cumsum(), ascending.sum() / 2)])


def own_orders(memory: Memory) -> np.ndarray:
    """Each node's number of own lags, at least 1, by an information criterion."""
    return 1 + order_merits(memory).argmax(axis=1)


def order_merits(memory: Memory) -> np.ndarray:
    """Twice the log likelihood that orders 1, 2, ... gain over order 0, less a penalty for each lag.

    Too few lags make false links and too many only cost power, so long records get Akaike's light
    penalty. No order may lose over half the samples to gaps.
    """
    samples = memory.samples[:, 1:]
    penalty = 2 + 2 * SHORT_RECORD / np.maximum(samples[:, :1], 1)
    gain = -samples * np.log1p(-(memory.partial[:, 1:] ** 2)) - penalty
    return np.where(2 * samples >= samples[:, :1], gain.cumsum(axis=1), -np.inf)


def persistence(memory: Memory) -> np.ndarray:
    """The sum of each node's own-lag coefficients, from 0 for noise to 1 for a random walk."""
    partial = memory.partial[:, 1:]
    used = np.arange(partial.shape[1]) < own_orders(memory)[:, None]
    return np.clip(1 - np.prod(1 - partial * used, axis=1), 0, 1)


def autoregressions(series: np.ndarray, lengths: Sequence[int], order: int) -> Memory:
    """Burg's method on (node, time) series, which gives all orders at once and steps over gaps."""
    trial, _ = trial_and_age(lengths)
    return Memory(*_burg(np.ascontiguousarray(series), np.arange(len(trial)) + trial, order))


@kernel
def _burg(series: np.ndarray, places: np.ndarray, order: int) -> np.ndarray:
    """`places` leaves a NaN between trials. It spreads to just the errors whose past would cross it."""
    result = np.zeros((3, len(series), order + 1))
    forward, backward = np.empty(places[-1] + 1), np.empty(places[-1] + 1)
    for node in range(len(series)):
        values, total, count = series[node], 0.0, 1e-300
        for t in range(len(values)):
            total += values[t] if values[t] == values[t] else 0.0
            count += 1.0 if values[t] == values[t] else 0.0
        forward[:] = np.nan
        for t in range(len(places)):
            forward[places[t]] = values[t] - total / count
        for t in range(len(forward)):
            backward[t] = forward[t]
        for m in range(min(order + 1, len(forward))):
            ahead, behind = forward[m:], backward[: len(forward) - m]
            product, power, squares, count = 0.0, 1e-300, 0.0, 0.0
            for t in range(len(ahead) if m else 0):
                both, either = ahead[t] * behind[t], ahead[t] ** 2 + behind[t] ** 2
                product += both if both == both else 0.0
                power += either if both == both else 0.0
            partial = (2 - 1e-12) * product / power
            for t in range(len(ahead)):
                error = ahead[t] - partial * behind[t]
                ahead[t], behind[t] = error, behind[t] - partial * ahead[t]
                squares += error * error if error == error else 0.0
                count += 1.0 if error == error else 0.0
            result[0, node, m], result[1, node, m], result[2, node, m] = (
                partial,
                squares / max(count, 1),
                count,
            )
    return result
