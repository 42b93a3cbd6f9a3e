"""Coefficients with robust standard errors, for effects, bands and comparisons."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from effconn.linear.cholesky import ROUGH, whitening

STRETCH = 2**15  # rows of a table that are held at once: a budget of memory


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
            return np.multiply(values, weights[some], out=values)

        return cls(weighted, len(weights))

    def mixed(self, mixtures: np.ndarray) -> np.ndarray:
        """`mixtures` times the rows."""
        parts = [mixtures @ stretch for stretch in self._stretches()]
        return np.hstack(parts) if parts[1:] else parts[0]

    def _stretches(self) -> Iterable[np.ndarray]:
        yield self.first
        for start in range(STRETCH, self.samples, STRETCH):
            yield self.read(slice(start, start + STRETCH))


class Regression(NamedTuple):
    """Some least squares fits among the rows of one table. Each array has a row for each of them.

    A term is given as a mixture of the table's rows, and so are its weights: its slope is their product with
    the target. One that is a combination of those before it gets weights of 0.
    """

    table: Table
    weights: np.ndarray  # (regression, term, row of `table`)
    slopes: np.ndarray  # (regression, term); NaN for such a combination
    left: np.ndarray  # the mixture that is the residual
    free: np.ndarray  # the residual's degrees of freedom

    @classmethod
    def of(
        cls, table: Table, terms: np.ndarray, free: Any, targets: Any = -1, instruments: Any = None
    ) -> "Regression":
        """`free` is the number of samples, less what has been fitted to them already. `targets` are rows.

        With `instruments` there are two stages: the terms' fit by those, and then the target's by that.
        """
        samples, gram, fitted = ROUGH * table.samples, table.gram, terms
        if instruments is not None:
            units = whitening(instruments @ gram @ instruments.mT, samples) @ instruments
            fitted = terms @ gram @ units.mT @ units
        inverse = whitening(np.tensordot(fitted, gram, 1) @ fitted.mT, samples)
        units = inverse @ fitted
        # One factor at a time: on smooth series, their product would leave the residual all rounding.
        slopes = gram[targets, None] @ units.mT @ inverse
        left = -(slopes @ terms)[:, 0]
        left[np.arange(len(left)), targets] = 1
        is_new = inverse.diagonal(0, 1, 2) > 0
        return cls(
            table, inverse.mT @ units, np.where(is_new, slopes[:, 0], np.nan), left, free - is_new.sum(1)
        )

    @property
    def residuals(self) -> np.ndarray:
        return self.table.mixed(self.left)

    @property
    def covariance(self) -> np.ndarray:
        """The textbook's, of the slopes, over the sum of the residual's squares."""
        return self.weights @ self.table.gram @ self.weights.mT / self.free.clip(1)[:, None, None]

    def of_last(self) -> list[np.ndarray]:
        """The weights of each one's last term, and its residual, as (regression, sample)."""
        both = self.table.mixed(np.concatenate([self.weights[:, -1], self.left]))
        return [both[: len(self.left)], both[len(self.left) :]]


def long_run_variance(values: np.ndarray, run: int) -> float:
    """Newey and West's (1987), of their sum: from the means of every run of so many values."""
    means = ndimage.uniform_filter1d(np.pad(values, run), run)
    return means @ means * run
