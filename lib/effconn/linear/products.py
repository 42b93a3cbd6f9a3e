"""Weighted sums of products of lagged series, for about the cost of their first lags alone."""

from collections.abc import Callable

import numpy as np

from effconn._util import checks
from effconn._util.compiled import compiled
from effconn.data.columns import Columns
from effconn.linear.scaling import weighted_rows

STRETCH = 2048  # rows that are multiplied at once: a budget of memory

#: From some terms and some rows to a new (term, row) array of their values.
Reader = Callable[[np.ndarray, np.ndarray], np.ndarray]


def lagged_products(read: Reader, earlier: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """G[a, b] = Σ w(t)² a(t) b(t) for all terms a and b; and each term's Σ w(t)² a(t).

    If term a is term a′ delayed by one row, then `earlier[a]` is a′, which must come first; otherwise it is
    negative. Delaying both terms is the same as advancing the weights, so

        G[a, b] = G[a′, b′] + Σ (w(t + 1)² - w(t)²) a′(t) b′(t).

    Where the weights seldom change, as at the two ends of a trial, that sum is short.
    """
    changes = np.diff(weights**2, append=0)
    checks.fits_in_memory(
        "The lagged covariance", 8.0 * len(earlier) ** 2, "Use fewer nodes or a smaller max_lag."
    )
    (rows,) = weights.nonzero()
    (edges,) = changes.nonzero()
    # With many changes their sums would cost more than they save, so every product is summed in full.
    slides = 4 * len(edges) < len(rows)
    in_full = (earlier < 0) | (not slides)
    order, count = np.argsort(~in_full, kind="stable"), in_full.sum()
    products, sums = np.zeros((count, len(order))), np.zeros(len(order))
    for stretch in np.array_split(rows, 1 + len(rows) // STRETCH):
        table = weighted_rows(read(order, stretch), weights[stretch])
        products[:, :count] += table[:count] @ table[:count].T  # Being symmetric, it takes half the time.
        products[:, count:] += table[:count] @ table[count:].T
        sums[order] += table @ weights[stretch]
    if not slides:
        return products, sums
    values = read(np.where(earlier < 0, earlier.max(initial=0), earlier), edges)
    gram = values * changes[edges] @ values.T
    gram[in_full] = products[:, order.argsort()]
    _add_earlier(gram, earlier)
    return gram, sums


def earlier_terms(lag: np.ndarray, *labels: np.ndarray) -> np.ndarray:
    """`earlier`, where the terms that have the same `labels` are one series at a run of lags."""
    order, earlier = np.lexsort([lag, *labels]), np.full(len(lag), -1)
    is_same = ~np.diff(np.take(labels, order, axis=1)).any(axis=0)
    earlier[order[1:]] = np.where(is_same, order[:-1], -1)
    return earlier


def products_of(columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """The same for all these columns up to `max_lag`, over their rows. The series must hold no NaN."""
    places = np.arange(columns.series.shape[1])
    earlier = np.arange(-columns.nodes, columns.at(0, columns.max_lag))
    return lagged_products(columns.on(places).take, earlier, 1.0 * np.isin(places, columns.rows))


def products_with(columns: Columns, values: np.ndarray) -> np.ndarray:
    """The products of some (series, row) values with those columns, none of which is copied."""
    laid = np.zeros((len(values), width := columns.series.shape[1]))
    laid[:, columns.rows] = values
    lags = range(columns.max_lag + 1)
    return np.hstack([laid[:, lag:] @ columns.series[:, : width - lag].T for lag in lags])


@compiled
def _add_earlier(gram: np.ndarray, earlier: np.ndarray) -> None:
    for a in range(len(gram)):
        for b in range(len(gram) if earlier[a] >= 0 else 0):
            gram[a, b] = gram[b, a] if earlier[b] < 0 else gram[a, b] + gram[earlier[a], earlier[b]]
