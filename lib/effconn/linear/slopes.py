"""Coefficients with robust standard errors, for effects, bands and comparisons."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import ndimage

from effconn._util.compiled import compiled
from effconn.linear.cholesky import ROUGH, whitening
from effconn.linear.scaling import weighted_rows

STRETCH = 2**17  # rows of a table that are held at once: a budget of memory
CACHED = 1024  # samples that all the regressions read in turn, while the cache still holds them


class Table:
    """Some terms and targets, a row for each. Of a long one, only a stretch is held at a time."""

    def __init__(self, read: Callable[[slice], np.ndarray], samples: int) -> None:
        """`read` gives the rows on a slice of the `samples`."""
        self.read, self.samples, self.first = read, samples, read(slice(STRETCH))
        self.gram: Any = sum(stretch @ stretch.T for stretch in self._stretches())

    @classmethod
    def of(cls, values: np.ndarray) -> "Table":
        return cls(lambda some: values[:, some], values.shape[1])

    @classmethod
    def weighted(cls, read: Callable[[slice], np.ndarray], weights: np.ndarray) -> "Table":
        """With a constant in place of the first row, and then all of them times the weights."""

        def weighted(some: slice) -> np.ndarray:
            values = read(some)
            values[0] = 1
            return weighted_rows(values, weights[some])

        return cls(weighted, len(weights))

    def among(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The products of two lists of rows, for each of several such pairs."""
        return self.gram[a[:, :, None], b[:, None]]

    def mixed(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each list of rows, their sum with these weights."""
        mixed = np.zeros((len(rows), self.samples))
        for number, stretch in enumerate(self._stretches()):
            _mix(np.ascontiguousarray(stretch), rows, np.ascontiguousarray(weights), number * STRETCH, mixed)
        return mixed

    def _stretches(self) -> Iterable[np.ndarray]:
        yield self.first
        for start in range(STRETCH, self.samples, STRETCH):
            yield self.read(slice(start, start + STRETCH))


@compiled
def _mix(values: np.ndarray, rows: np.ndarray, weights: np.ndarray, start: int, mixed: np.ndarray) -> None:
    for first in range(0, values.shape[1], CACHED):
        for i in range(len(rows)):
            for k in range(rows.shape[1]):
                row, weight = rows[i, k], weights[i, k]
                for t in range(min(CACHED, values.shape[1] - first) if weight else 0):
                    mixed[i, np.uint64(start + first + t)] += weight * values[row, np.uint64(first + t)]


class Regression:
    """Some least squares fits among the rows of one table. Each array has a row for each of them.

    `terms`, `targets` and `instruments` are numbers of rows. With instruments there are two stages: the
    terms' fit by those, and then the target's by that. `free` is the number of samples, less what has been
    fitted to them already.
    """

    def __init__(
        self, table: Table, terms: np.ndarray, free: Any, targets: Any = -1, instruments: Any = None
    ) -> None:
        self.table, self.basis, samples = table, terms, ROUGH * table.samples
        ones = np.ones((len(terms), 1), int)
        self.rows = np.concatenate([terms, ones * np.reshape(targets, (-1, 1))], axis=1)
        products = table.among(terms, self.rows)
        if instruments is not None:
            units = whitening(table.among(instruments, instruments), samples)
            along = units @ table.among(instruments, self.rows)
            self.basis, products = instruments, along.mT[:, :-1] @ along
        self.inverse = inverse = whitening(products[..., :-1], samples)
        # One factor at a time: on smooth series, their product would leave the residual all rounding.
        slopes = (inverse.mT @ (inverse @ products[..., -1:]))[..., 0]
        self._left = np.concatenate([-slopes, ones], axis=1)
        self._last = inverse[:, -1:, -1:] * inverse[:, -1:]
        if instruments is not None:
            self._last = self._last @ along.mT[:, :-1] @ units
        is_new = inverse.diagonal(0, 1, 2) > 0
        #: (regression, term); NaN for a term that is a combination of those before it.
        self.slopes = np.where(is_new, slopes, np.nan)
        #: The residual's degrees of freedom.
        self.free = free - is_new.sum(axis=1)

    @property
    def residuals(self) -> np.ndarray:
        return self.table.mixed(self.rows, self._left)

    @property
    def last(self) -> np.ndarray:
        """What the other terms leave of the last, scaled so that its product with the target is its slope."""
        return self.table.mixed(self.basis, self._last[:, 0])

    @property
    def covariance(self) -> np.ndarray:
        """The textbook's, of the slopes, over the sum of the residual's squares."""
        return self.inverse.mT @ self.inverse / self.free.clip(1)[:, None, None]


def long_run_variance(values: np.ndarray, run: int) -> float:
    """Newey and West's (1987), of their sum: from the means of every run of so many values."""
    means = ndimage.uniform_filter1d(np.pad(values, run), run)
    return means @ means * run
