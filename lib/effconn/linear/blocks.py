"""Means and maxima within blocks of samples, such as trials."""

import numpy as np

from effconn._util.compiled import compiled


def less_means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row of `values` less its mean over the samples that share a label. Gaps are left out, and stay."""
    return values - means_by(values, labels).take(labels, axis=1)


def means_by(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(row, label), gaps aside; 0 if there is no value."""
    sums, counts = np.zeros((2, len(values), labels.item(labels.argmax()) + 1 if len(labels) else 0))
    _add_up(np.ascontiguousarray(values, float), labels.astype(np.int64, copy=False), sums, counts)
    return sums / np.maximum(counts, 1)


def argmax_by(values: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """For each of so many labels, the place of its first largest value, or -1. Other labels are negative."""
    _find_largest(values, labels, places := np.full(count, -1))
    return places


@compiled
def _find_largest(values: np.ndarray, labels: np.ndarray, places: np.ndarray) -> None:
    for i in range(len(labels)):
        if labels[i] >= 0 and (places[labels[i]] < 0 or values[i] > values[places[labels[i]]]):
            places[labels[i]] = i


@compiled
def _add_up(values: np.ndarray, labels: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(values)):
        for t in range(len(labels)):
            if values[i, t] == values[i, t]:
                sums[i, np.uint64(labels[t])] += values[i, t]
                counts[i, np.uint64(labels[t])] += 1
