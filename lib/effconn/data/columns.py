"""Lagged copies of the nodes, from which every estimator and regression takes its terms."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from scipy import ndimage

from effconn._util import checks
from effconn._util.compiled import compiled

Ids = Sequence[int] | np.ndarray


class Columns:
    """Every node at every lag, on one set of rows. Column `lag * nodes + node` holds node(t - lag).

    The rows are the samples that lie at least `max_lag` into their trial, and past any long gap in all the
    nodes at once. Deeper lags, down to `reach`, are NaN where they would leave the trial. Nothing is copied
    until `take` is called.
    """

    def __init__(
        self, series: np.ndarray, lengths: Ids | None = None, max_lag: int = 0, reach: int = 0
    ) -> None:
        """`series` is (node, time), with trials of these `lengths` end to end."""
        self.nodes, samples = series.shape
        self.lengths = np.array([samples] if lengths is None else lengths)
        self.max_lag, self.reach = max_lag, max(reach, max_lag)
        width = samples + self.reach * len(self.lengths)
        checks.fits_in_memory("The lagged series", 8.0 * self.nodes * width, "Use fewer nodes or lags.")
        trial, age = trial_and_age(self.lengths)
        places = np.arange(samples) + self.reach * (trial + 1)
        #: (node, time), with `reach` NaNs before each trial, so that a lag is a plain offset.
        self.series = np.full((self.nodes, width), np.nan)
        self.series[:, places if len(self.lengths) > 1 else slice(self.reach, None)] = series
        #: Each sample's position along `series`.
        self.places = places
        missing = np.isnan(series)
        blank = missing.all(axis=0)
        if blank.any():  # As a break between trials, a long gap costs the estimators no work.
            blank = ndimage.binary_opening(blank, np.ones(2 * max_lag + 1))
            latest_blank = np.maximum.accumulate(np.where(blank, np.arange(samples), -1))
            age = np.minimum(age, np.arange(samples) - latest_blank - 1)
        #: Each row's position along `series`.
        self.rows = places[age >= max_lag]
        #: Whether each node has any other gaps.
        self.has_gaps = missing.sum(axis=1) > blank.sum()

    def at(self, node: Any, lag: Any) -> Any:
        """The column number of node(t - lag); arrays broadcast."""
        return lag * self.nodes + node

    def lags(self, nodes: Ids, first: int, last: int) -> np.ndarray:
        """The columns of these nodes at lags `first` to `last`, node by node."""
        return self.at(np.asarray(nodes, np.int64)[:, None], np.arange(first, last + 1)).ravel()

    def node(self, column: Any) -> Any:
        return column % self.nodes

    def lag(self, column: Any) -> Any:
        return column // self.nodes

    def samples(self) -> np.ndarray:
        """Each row's number among the samples of all trials, end to end."""
        return np.searchsorted(self.places, self.rows)

    def offsets(self, columns: Ids) -> np.ndarray:
        """For compiled loops: column c on row r is `series.ravel()[offsets(c) + rows[r]]`."""
        lag, node = np.divmod(np.asarray(columns, np.int64), self.nodes)
        return node * self.series.shape[1] - lag

    def take(self, columns: Ids, rows: Any = slice(None)) -> np.ndarray:
        """The values of these columns, (column, row), with NaN for gaps. `rows` must ascend."""
        places = np.ascontiguousarray(self.rows[rows])
        values = np.empty((len(columns), len(places)))
        _take(self.series, np.array(columns, np.int64), places, values)
        return values

    def complete(self, columns: Ids) -> tuple[np.ndarray, np.ndarray]:
        """These columns on the rows where none has a gap, and a mask of those rows."""
        values = self.take(columns)
        kept = ~np.isnan(values).any(axis=0)
        return (values if kept.all() else values.compress(kept, axis=1)), kept

    def holding(self, series: np.ndarray) -> "Columns":
        """The same layout over a transformed copy of `series`."""
        other = copy(self)
        other.series = np.ascontiguousarray(series)
        return other

    def on(self, places: np.ndarray) -> "Columns":
        """The same columns with a row at each of these places along `series`, however little past it has."""
        other = copy(self)
        other.rows = places
        return other

    def only(self, rows: np.ndarray | slice) -> "Columns":
        """The same columns on some of the rows."""
        return self.on(self.rows[rows])

    def cropped(self) -> "Columns":
        """The same columns and rows, less the stretches of `series` that no row reaches, to save work."""
        is_row = np.bincount(self.rows, minlength=self.series.shape[1])
        is_needed = np.convolve(is_row, np.ones(self.reach + 1))[self.reach :] > 0
        other = self.holding(self.series[:, is_needed])
        moved = is_needed.cumsum() - 1
        other.rows, other.places = moved[self.rows], moved[self.places]
        return other


def trial_and_age(lengths: Ids) -> tuple[np.ndarray, np.ndarray]:
    """For each sample of trials laid end to end: its trial, and how many samples of that trial precede it."""
    trial = np.repeat(np.arange(len(lengths)), lengths)
    return trial, np.arange(len(trial)) - (np.cumsum(lengths) - lengths)[trial]


@compiled
def _take(series: np.ndarray, columns: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    is_unbroken = len(places) > 0 and places[-1] - places[0] == len(places) - 1
    for i in range(len(columns)):
        lag, node = columns[i] // len(series), columns[i] % len(series)
        # Unsigned places need no check, so that a copy vectorises.
        if is_unbroken and places[0] >= lag:
            start = places[0] - lag
            for r in range(len(places)):
                values[i, r] = series[node, np.uint64(start + r)]
        else:
            for r in range(len(places)):
                values[i, r] = series[node, np.uint64(places[r] - lag)] if places[r] >= lag else np.nan
