"""Regressions of a target on every source's lags, and on those of bootstrap copies of the sources."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from effconn._util.compiled import compiled
from effconn.data.columns import Columns
from effconn.inference.odp.evidence import SourceFits
from effconn.linear.cholesky import COLLINEAR, explained, whitening

FEWEST_FREE = 4  # the degrees of freedom that a test must leave: a convention
DICKEY_FULLER = 2.86  # standard errors: their test's 5% point, for a series whose mean is fitted
BATCH = 200_000  # lagged values of the copies that are multiplied at once: a budget of 1.6 MB of cache


class _Sums(NamedTuple):
    """Sums of products, over the rows on which the known columns have no gap."""

    gram: np.ndarray  # (known, known)
    products: np.ndarray  # (copy, node, lag, known)
    squares: np.ndarray  # (copy, node, lag, lag)
    is_lost: np.ndarray  # the other rows


class WildBootstrap:
    """Every node's lags, and bootstrap copies of them that can influence nothing.

    A copy follows the node's own autoregression, driven by its own innovations with random signs. So it
    keeps the node's memory, its heavy tails, the timing of its volatility and its gaps. This is the
    recursive wild bootstrap (Gonçalves and Kilian, 2004).
    """

    def __init__(
        self, columns: Columns, own_orders: np.ndarray, copies: int, rng: np.random.Generator
    ) -> None:
        self.columns = columns
        #: (copy, node, time), where copy 0 is the recording.
        self.series = np.empty((1 + copies, *columns.series.shape))
        for node, order in enumerate(own_orders):
            weights, deviation = _autoregression(columns.complete(columns.lags([node], 0, order))[0])
            series = columns.series[node] / (deviation or 1)
            is_kept = rng.integers(2, size=(len(series), copies), dtype=bool)
            self.series[0, node] = series
            self.series[1:, node] = _flip_innovations(series, weights, is_kept).T
        lags = columns.offsets(columns.lags(range(columns.nodes), 1, columns.max_lag))
        places = lags.reshape(columns.nodes, -1, 1) + columns.rows
        #: (node, row): whether all its lags are present. If not they read a 0, from the padding.
        self.is_whole = ~np.isnan(self.series[0].take(places)).any(axis=1)
        self.places, self.series[:, 0, 0] = places * self.is_whole[:, None], 0
        self.recorded = self.series[:1].reshape(1, -1).take(self.places, axis=1)
        self.gappy = np.flatnonzero(~self.is_whole.all(axis=1))

        # Each fit starts from sums over all the rows, and takes off those that its conditions lose.
        every = {*range(columns.at(0, columns.max_lag + 1))}
        every |= {columns.at(node, lag) for node, order in enumerate(own_orders) for lag in range(order + 1)}
        self.every = np.array(sorted(every))
        values = np.vstack([columns.take(self.every), np.ones(len(columns.rows))])
        self.is_missing = np.isnan(values)
        self.is_broken, self.values = self.is_missing.any(axis=1), np.where(self.is_missing, 0, values)
        #: On a long record, the products with every condition take less room than the lags, so they are kept.
        self.is_long = len(columns.rows) > len(values)
        kept = self.values if self.is_long else self.values[:0]
        self.gram = kept @ kept.T
        parts = [(_long_squares(lags), _times(lags, kept)) for lags in chain([self.recorded], self._copies())]
        self.squares, self.products = map(np.concatenate, zip(*parts))

    def fit(self, target: int, conditions: list[int], *, copies: bool = False) -> SourceFits:
        """Fits for every node, or for every copy of every node. Those of the target itself are NaN."""
        # The constant, the conditions and then the target.
        known = np.array([-1, *self.every.searchsorted([*conditions, target])])
        gram, products, squares, is_lost = self._sums(known, copies)
        samples = np.full(self.columns.nodes, np.count_nonzero(~is_lost))
        inverses = whitening(gram, samples[0])[None].repeat(len(samples), axis=0)
        for node in self.gappy:
            values = self.values[np.ix_(known, ~self.is_whole[node] & ~is_lost)]
            samples[node] -= values.shape[1]
            inverses[node] = whitening(gram - _squares(values), samples[node])
        free = samples - np.count_nonzero(inverses.diagonal(0, 1, 2)[:, :-1], axis=1)
        is_tested = (free - self.columns.max_lag >= FEWEST_FREE) & (np.arange(len(free)) != target)
        return _likelihood_ratios(products @ inverses.mT, squares, np.where(is_tested, free, np.nan))

    def _sums(self, known: np.ndarray, copies: bool) -> _Sums:
        which = slice(1, None) if copies else slice(1)
        if self.is_long:
            gram, products = self.gram[known][:, known], self.products[which][..., known]
        else:
            values, batches = self.values[known], self._copies() if copies else [self.recorded]
            gram, products = _squares(values), np.concatenate([_times(lags, values) for lags in batches])
        is_lost, squares = self.is_missing[known[self.is_broken[known]]].any(axis=0), self.squares[which]
        if len(lost := is_lost.nonzero()[0]):
            values = self.values[np.ix_(known, lost)]
            lags = self.series[which].reshape(len(squares), -1).take(self.places[..., lost], axis=1)
            gram, squares = gram - _squares(values), squares - _squares(lags)
            products = products - _times(lags, values)
        return _Sums(gram, products, squares, is_lost)

    def _copies(self) -> Iterator[np.ndarray]:
        """The lags of a few copies at a time, (copy, node, lag, row)."""
        flat, step = self.series.reshape(len(self.series), -1), max(BATCH // self.places.size, 1)
        return (flat[start : start + step].take(self.places, axis=1) for start in range(1, len(flat), step))


def _likelihood_ratios(along: np.ndarray, squares: np.ndarray, free: np.ndarray) -> SourceFits:
    """χ² = -(free - order / 2 - 1) ln(1 - R²): Bartlett's form, which is close to χ² even on few samples.

    `along` holds each lag's products with the orthonormal conditions, and last with the target's residual.
    Each lag's z² is χ² times the share of R² that it reaches alone.
    """
    order, left = squares.shape[-1], squares - _squares(along[..., :-1])
    # Each lag is scaled to length 1, so that what counts as collinear is a share of it.
    scale = np.maximum(squares.diagonal(0, 2, 3), COLLINEAR)[..., None] ** -0.5
    r_square = explained(left * scale * scale.swapaxes(2, 3), along[..., -1:] * scale, 1) + 1e-300
    variance = left.diagonal(0, 2, 3)
    variance = np.where(variance * scale[..., 0] ** 2 > COLLINEAR, variance, 0)
    alone = along[..., -1] ** 2 / np.where(variance, variance, np.inf)
    chi_square = -(free[:, None] - order / 2 - 1) * np.log1p(-np.minimum(r_square, 1 - COLLINEAR))
    z_square, variance = alone / r_square * chi_square, variance / free[:, None]
    return SourceFits(chi_square.T.ravel(), z_square.T.reshape(order, -1), variance.T.reshape(order, -1))


def _squares(rows: np.ndarray) -> np.ndarray:
    return rows @ rows.swapaxes(-1, -2)


def _long_squares(rows: np.ndarray) -> np.ndarray:
    """The same for a few long rows, which it is quicker to take in pairs."""
    return np.vecdot(rows[..., None, :], rows[..., None, :, :])


def _times(lags: np.ndarray, values: np.ndarray) -> np.ndarray:
    """In one product of matrices, which is much quicker than a stack of small ones."""
    return (lags.reshape(-1, lags.shape[-1]) @ values.T).reshape(*lags.shape[:-1], len(values))


def _autoregression(values: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights that predict the first row from the rest, and the standard deviation of the errors.

    Least squares underrates persistence. So unless the test of Dickey and Fuller (1979) rules out a unit
    root, the weights are refitted to add up to 1. If they would make a copy explode, the roots are shrunk.
    """
    now, past = values[0], values[1:]
    units = whitening(past @ past.T, len(now))
    inverse = units.T @ units
    weights = inverse @ (past @ now)
    deviation = np.linalg.norm(now - weights @ past) / np.sqrt(max(len(now) - len(past), 1))
    if 0 < 1 - weights.sum() < DICKEY_FULLER * deviation * np.sqrt(max(inverse.sum(), 0)):
        weights += (1 - weights.sum()) * inverse.sum(axis=1) / inverse.sum()
    if abs(weights).sum() > 1:  # Else no root can lie outside the unit circle.
        weights /= max(abs(np.roots([1, *-weights])).max(), 1) ** np.arange(1, len(weights) + 1)
    return weights, float(deviation)


@compiled
def _flip_innovations(series: np.ndarray, weights: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    """(time, copy). After a gap there is no past to predict from, so the first few values share one sign."""
    count, order = is_kept.shape[1], len(weights)
    copies, gap = np.full((len(series), count), np.nan), 0
    for t in range(order, len(series)):
        innovation, gap = series[t], t if np.isnan(series[t]) else gap
        for j in range(order):
            innovation -= weights[j] * series[t - 1 - j]
        is_start = np.isnan(innovation)
        for c in range(count):
            sign = 1.0 if is_kept[gap if is_start else t, c] else -1.0
            copies[t, c] = sign * (series[t] if is_start else innovation)
        for j in range(0 if is_start else order):
            for c in range(count):
                copies[t, c] += weights[j] * copies[t - 1 - j, c]
    return copies
