"""Quick looks at what a regression leaves, for effects that are not straight lines.

Each is a score test with White's (1980) variance, z² = (Σ f r)² / Σ (f r)², for a function f of lagged values
and the residual r. Whatever passes is then tested properly.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from effconn._util.compiled import compiled
from effconn.data.columns import Columns

CLIP = 4  # standard deviations; past this a product would be all outlier
# Budgets of time: channels × samples that are looked at, if that is over the fewest samples;
VALUES, FEWEST_SAMPLES = 500_000, 1000
PRODUCT_WORK = 1e7  # channels² × samples for all pairs at the nearest lag, and a tenth for each further one;
DEEPEST, DEEPEST_PAIRS = 8, 4  # and the lags of squares and shapes, and of all pairs
BINS = 8  # quantiles of a source; a convention, enough to follow a shape with two turns
WORTH_A_LOOK = 9  # the plain z² from which White's, which costs more, is taken; no product passes with less


class Promising(NamedTuple):
    """Products of columns a and b, and the z² of each."""

    a: np.ndarray
    b: np.ndarray
    z_square: np.ndarray


class Screen:
    """The first samples of every channel, in the forms that all targets' looks share."""

    def __init__(self, numbers: Columns) -> None:
        self.numbers = numbers
        #: The samples that are looked at, and where each lies along the series.
        first = slice(max(FEWEST_SAMPLES, VALUES // numbers.nodes))
        self.samples, self.places = numbers.samples()[first], numbers.rows[first]
        series = numbers.series[:, : self.places[-1] + 1].astype(np.float32)
        seen = ~np.isnan(series)
        self.factors = np.where(seen, series.clip(-CLIP, CLIP), np.float32(0))
        squares, counts = self.factors**2, seen.sum(axis=1, keepdims=True, dtype=np.float32).clip(1)
        self.squares = (squares - squares.sum(axis=1, keepdims=True) / counts) * seen
        self.squares /= self.squares.std(axis=1, keepdims=True) + np.float32(1e-20)
        #: Each channel's places in ascending order of value, and where each quantile bin ends among them.
        self.ascending = self.ends = np.empty((0, 0), np.uint32)
        if numbers.nodes * BINS * FEWEST_SAMPLES <= 2 * VALUES:
            start = series[:, : self.places[: 2 * VALUES // BINS // numbers.nodes][-1] + 1]
            counts, start = (~np.isnan(start)).sum(axis=1, keepdims=True), np.fmin(start, np.float32(np.inf))
            values = np.sort(start)
            edges = np.take_along_axis(values, counts * np.arange(1, BINS) // BINS, axis=1)
            ends = [row.searchsorted(own, side="right") for row, own in zip(values, edges)]
            self.ends = np.minimum(np.hstack([ends, counts]), counts).astype(np.uint32)
            self.ascending = np.argsort(start).astype(np.uint32)

    def ahead(self, residual: np.ndarray, lags: range) -> np.ndarray:
        """For each of the first lags, the residual that comes so much later than each place in the series."""
        width = self.factors.shape[1]
        laid = np.zeros(width + lags[-1], np.float32)
        laid[self.places] = residual
        return np.array([laid[lag : lag + width] for lag in lags[:DEEPEST]])

    def products(
        self, ahead: np.ndarray, nearest: int, chosen: Sequence[int], least: float
    ) -> Iterator[Promising]:
        """Those whose z² is over the `least`, for a residual that is `ahead` from the `nearest` lag on.

        They are squares; all pairs at one of the first lags, where that is affordable; and the `chosen`
        columns times each other and every channel.
        """
        numbers, (lags, width) = self.numbers, ahead.shape
        at, factors = numbers.at, self.factors
        if found := _large(ahead, self.squares, least):
            columns = at(found.b, nearest + found.a)
            yield Promising(columns, columns, found.z_square)
        length = int(PRODUCT_WORK / numbers.nodes**2)
        for i in range(min(1 + length // 10 // width, DEEPEST_PAIRS, lags) * (length >= FEWEST_SAMPLES)):
            early = np.ascontiguousarray(factors[:, :length])
            if found := _large(early * ahead[i, :length], early, least):
                yield Promising(at(found.a, nearest + i), at(found.b, nearest + i), found.z_square)
        # Each chosen column is laid against the nearest lag of the others.
        slid = np.zeros((len(chosen), width), np.float32)
        for row, column in enumerate(chosen):
            further = max(numbers.lag(column) - nearest, 0)
            slid[row, further:] = factors[numbers.node(column), : max(width - further, 0)]
        weighted = slid * ahead[0]
        if found := _large(weighted, factors, least):
            yield Promising(np.take(chosen, found.a), at(found.b, nearest), found.z_square)
        if found := _large(weighted, slid, least):
            yield Promising(np.take(chosen, found.a), np.take(chosen, found.b), found.z_square)

    def shaped(self, ahead: np.ndarray, level: float) -> np.ndarray:
        """The channels over whose quantile bins the residual's mean differs, at some lag, by a χ² test."""
        largest = np.zeros(self.numbers.nodes)
        _largest_by_bins(ahead, self.ascending, self.ends, largest)
        return (largest > _critical(level / len(ahead))).nonzero()[0]


@cache
def _critical(level: float) -> float:
    return float(special.chdtri(BINS - 1, level))


def _large(weighted: np.ndarray, factors: np.ndarray, least: float) -> Promising | None:
    """The rows a of `weighted` and b of `factors` whose product's sum has a z² over the `least`, if any."""
    z_square = weighted.dot(factors.T)
    if not _to_z_square(z_square, weighted, factors) > least:
        return None
    a, b = np.nonzero(z_square > least)
    return Promising(a, b, z_square[a, b])


@compiled
def _to_z_square(sums: np.ndarray, weighted: np.ndarray, factors: np.ndarray) -> float:
    """In place, for `factors` of variance about 1. Returns the largest."""
    largest = 0.0
    for a in range(len(weighted)):
        plain = np.float32(1e-20)
        for t in range(weighted.shape[1]):
            plain += weighted[a, t] * weighted[a, t]
        for b in range(len(factors)):
            square, variance = sums[a, b] * sums[a, b], plain
            if square > WORTH_A_LOOK * plain:
                variance = np.float32(1e-20)
                for t in range(weighted.shape[1]):
                    product = weighted[a, t] * factors[b, t]
                    variance += product * product
            sums[a, b] = square / variance
            largest = sums[a, b] if sums[a, b] > largest else largest
    return largest


@compiled
def _largest_by_bins(ahead: np.ndarray, ascending: np.ndarray, ends: np.ndarray, largest: np.ndarray) -> None:
    """For each channel, the sum of z² over its bins, at the lag where that is largest."""
    for channel in range(len(ends)):
        for lag in range(len(ahead)):
            total, start = np.float32(0), np.uint32(0)
            for level in range(BINS):
                residuals, squares = np.float32(0), np.float32(1e-20)
                for i in range(start, ends[channel, level]):
                    residual = ahead[lag, ascending[channel, np.uint64(i)]]
                    residuals += residual
                    squares += residual * residual
                total, start = total + residuals * residuals / squares, ends[channel, level]
            largest[channel] = total if total > largest[channel] else largest[channel]
