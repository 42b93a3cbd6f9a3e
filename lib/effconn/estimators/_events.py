"""Compiled loops over lists of events. A term is the rows at lags `first` to `last` after a node's events."""

import numpy as np

from effconn._util.compiled import compiled


@compiled
def window_sums(events: np.ndarray, series: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The sum of the series over each span's rows, from one cross-correlogram.

    A row that two close events cover counts once. So events are tabled by the gap since the one before, and a
    span takes from each only as many of its last lags as that gap.
    """
    low, high, widest = spans[:, 0].min(), spans[:, 1].max(), (spans[:, 1] - spans[:, 0]).max() + 1
    table, before = np.zeros((widest + 1, high - low + 2)), -widest
    for event in events:
        row, near = table[min(event - before, widest), 1:], series[event + low :]
        for lag in range(len(row)):
            row[lag] += near[lag]
        before = event
    sums = np.zeros(len(spans))
    for gap, row in enumerate(table):
        totals = row.cumsum()
        for k, (first, last) in enumerate(spans):
            sums[k] += totals[last + 1 - low] - totals[max(first, last + 1 - gap) - low]
    return sums


@compiled
def event_sums(events: np.ndarray, first: int, last: int, series: np.ndarray) -> np.ndarray:
    """The sum of the series over the rows that each event adds to a term."""
    sums = np.zeros(len(events))
    for i in range(len(events)):
        total = 0.0
        for row in range(*_rows(events, i, first, last)):
            total += series[row]
        sums[i] = total
    return sums


@compiled
def scale_term(events: np.ndarray, first: int, last: int, series: np.ndarray, factor: float) -> None:
    """Multiply the series on one term's rows, in place."""
    for i in range(len(events)):
        for row in range(*_rows(events, i, first, last)):
            series[row] *= factor


@compiled
def _rows(events: np.ndarray, i: int, first: int, last: int) -> tuple[np.uint64, np.uint64]:
    """The start and stop of the rows that event i adds to a term. Unsigned, they need no check for a sign."""
    done = events[i - 1] + last + 1 if i else 0
    return np.uint64(max(events[i] + first, done)), np.uint64(events[i] + last + 1)
