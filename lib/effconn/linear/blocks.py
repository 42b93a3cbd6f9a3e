"""Least squares with separate coefficients in each block of rows, such as each trial."""

from collections.abc import Sequence

import numpy as np

from effconn._util.compiled import compiled
from effconn.linear.cholesky import whitening


class Blocks:
    """Fits by the rows of a `basis`, made anew between successive `bounds`."""

    def __init__(self, basis: np.ndarray, bounds: np.ndarray) -> None:
        self.basis, self.bounds = np.ascontiguousarray(basis, float), bounds
        products = _products(self.basis, self.basis, bounds, True)
        self.weights = whitening(products, basis.shape[1] // max(len(bounds) - 1, 1))

    def subtract(self, values: np.ndarray) -> np.ndarray:
        """Take each row's fit from it, in place."""
        _subtract(values, self.weights.mT @ self._along(values), self.basis, self.bounds)
        return values

    def products(self, values: np.ndarray) -> np.ndarray:
        """Those of the fits with each other, which is what they take from the products of `values`."""
        return self.nested_products(values, [len(self.basis)])[0]

    def nested_products(self, values: np.ndarray, sizes: Sequence[int]) -> list[np.ndarray]:
        """The same for the first so many rows of the basis, at each of these sizes."""
        along = self._along(np.ascontiguousarray(values, float))
        return [(part := along[:, :size].reshape(-1, len(values))).T.dot(part) for size in sizes]

    def _along(self, values: np.ndarray) -> np.ndarray:
        return self.weights @ _products(self.basis, values, self.bounds, False)


def less_means(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row of `values` less its mean over the samples that share a label. Gaps are left out, and stay."""
    subtract_means(rest := np.array(values, float, order="C"), labels)
    return rest


def subtract_means(values: np.ndarray, labels: np.ndarray) -> None:
    """The same in place."""
    for row, means in zip(values, means_by(values, labels)):
        row -= means.take(labels)


def mean_products(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """As `Blocks.products`, for the means of values with no gap."""
    means = means_by(values, labels)
    return (means * np.bincount(labels)).dot(means.T)


def means_by(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """(row, label), gaps aside; 0 if there is no value."""
    sums, counts = np.zeros((2, len(values), labels.item(labels.argmax()) + 1 if len(labels) else 0))
    _add_up(np.ascontiguousarray(values, float), labels.astype(np.int64, copy=False), sums, counts)
    return sums / np.maximum(counts, 1)


def running_sums(values: np.ndarray) -> np.ndarray:
    """Along each row, in a quarter of the time of `np.cumsum`."""
    _accumulate(np.ascontiguousarray(values, float), sums := np.empty(values.shape))
    return sums


@compiled
def _accumulate(values: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(values)):
        total = 0.0
        for t in range(values.shape[1]):
            sums[i, t] = total = total + values[i, t]


@compiled
def _add_up(values: np.ndarray, labels: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(values)):
        for t in range(len(labels)):
            if values[i, t] == values[i, t]:
                sums[i, np.uint64(labels[t])] += values[i, t]
                counts[i, np.uint64(labels[t])] += 1


@compiled
def _products(a: np.ndarray, b: np.ndarray, bounds: np.ndarray, lower: bool) -> np.ndarray:
    """(block, row of a, row of b); perhaps only the `lower` half of each."""
    products = np.zeros((len(bounds) - 1, len(a), len(b)))
    for block in range(len(products)):
        for i in range(len(a)):
            for j in range(i + 1 if lower else len(b)):
                total = 0.0
                for t in range(bounds[block], bounds[block + 1]):
                    total += a[i, np.uint64(t)] * b[j, np.uint64(t)]
                products[block, i, j] = total
    return products


@compiled
def _subtract(values: np.ndarray, coefficients: np.ndarray, basis: np.ndarray, bounds: np.ndarray) -> None:
    for j in range(len(values)):
        for block in range(len(coefficients)):
            for i in range(len(basis)):
                weight = coefficients[block, i, j]
                for t in range(bounds[block], bounds[block + 1]):
                    values[j, np.uint64(t)] -= weight * basis[i, np.uint64(t)]
