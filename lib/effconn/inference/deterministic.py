"""One greedy search, for all the nodes at once, among sinusoids, steps and polynomials of time."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import fft, ndimage, special

from effconn.inference import constants
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import CYCLES, SHIFTS, TREND
from effconn.inference.weights import Shocks
from effconn.linear.bands import periodogram
from effconn.linear.cholesky import whitening
from effconn.linear.scaling import unit_rows

MOST_TERMS, DEGREE = 30, 6  # budgets of time
REPEATS = 100_000  # times the solver's floor: a column with under 1e-6 of its variance left is all rounding
WALK_GAIN = 3  # the mean of Dickey and Fuller's (1979) τ², where a steady series has 1
SURE = 50  # a ln ratio beside which 1 is only rounding
PADDING = 4  # points of a spectrum for each independent frequency
CACHED = 2**16  # values whose spectra are taken at once: a budget of memory
NEIGHBOURS = 30  # on each side of a line, over all the blocks; they fix its floor to a sixth


class Term(NamedTuple):
    """A sinusoid, a step or some polynomials, as (column, time) within a block."""

    log_odds: float  # its ln Bayes factor, having answered for those like it that were tried
    kind: str
    columns: np.ndarray
    period: float = 0  # of a sinusoid, in steps
    chooser: Any = 0  # for each reading: whether it has most of the term, and so chose its place


class Deterministic:
    """The terms that some readings share. With `by_trial`, each trial has its own coefficients.

    Arrays are (node, block, time), where a block is a trial or the whole record. The readings are net
    of their `means` over some sets of labels, and stay so.
    """

    def __init__(
        self,
        data: Prepared,
        x: np.ndarray,
        shocks: Shocks,
        means: list[np.ndarray],
        by_trial: bool,
    ) -> None:
        self.data, self.means = data, means
        self.blocks = len(data.lengths) if by_trial else 1
        self.length = int(data.lengths.max()) if by_trial else len(data.age)
        #: Each sample's place among the blocks, laid end to end.
        self.places = data.trial * self.length + data.age if by_trial else slice(None)
        self.is_used = data.is_near & (data.age > 0)
        first, last = np.flatnonzero(self.laid(self.is_used).any(axis=0))[[0, -1]]
        time = np.interp(range(self.length), [first - 1, last], [-1, 1])
        self.curves = legvander(time, min(DEGREE, 1 + (last - first) // 40) if by_trial else DEGREE).T

        #: For each reading, how many times the usual χ² a curve gains by chance.
        self.inflation = np.ones(len(x))
        self.terms: list[Term] = []
        rest = x
        while len(self.terms) < MOST_TERMS and 8 * (2 + len(self._columns(self.terms))) <= self.length:
            self.weights = self.laid(self.is_used / shocks.scale[0])
            if (best := self._best(rest, shocks.values)).log_odds < constants.MARGIN:
                break
            before, rest = rest, self.less([*self.terms, best], rest)
            gains = before.var(axis=1) / (rest.var(axis=1) + 1e-30)
            shocks = Shocks(data, rest)
            self.terms.append(best._replace(chooser=gains == gains.max()))

    def laid(self, values: np.ndarray) -> np.ndarray:
        """From (..., sample) to (..., block, time), with 0 past a block's end."""
        if self.blocks == 1:
            return values[..., None, :]
        laid = np.zeros((*values.shape[:-1], self.blocks * self.length))
        laid[..., self.places] = values
        return laid.reshape(*values.shape[:-1], self.blocks, -1)

    def less(self, terms: list[Term], x: np.ndarray) -> np.ndarray:
        """Readings less their fit by these terms, by weighted least squares.

        A gap holds a value that is net of the last fit, and a trial's mean too, so a second pass mends both.
        """
        columns = self._columns(terms)
        unit, weighted = self._whitening(columns)
        for _ in range(1 if self.data.is_whole and not self.means else 2):
            slopes = (self.laid(x).swapaxes(0, 1) * self.weights[:, None]) @ weighted.mT @ unit
            fitted = (slopes @ columns).swapaxes(0, 1).reshape(len(x), -1)
            x = self.data.net_of(self.means, x - fitted[:, self.places])
        return x

    def _columns(self, terms: list[Term]) -> np.ndarray:
        return np.vstack([self.curves[:1], *(term.columns for term in terms)])

    def _best(self, rest: np.ndarray, plain: np.ndarray) -> Term:
        data, safeguards = self.data, self.data.safeguards
        # A trend passes for persistence, which would then hide it. So the memory is measured without one.
        shocks, persistence = data.shocks(rest, like=self.less([Term(0, TREND, self.curves[1:])], rest))
        shocks = self._scaled(shocks)
        curves = self.curves[1 + sum(len(term.columns) for term in self.terms if term.kind == TREND) :]
        known = self._columns(self.terms)
        basis, new = np.split(self._whitening(np.vstack([known, curves]))[1], [len(known)], axis=1)
        bids = [self._cycle(self._scaled(plain), basis)] if CYCLES in safeguards else []
        # A random walk follows any curve by chance.
        is_walk = persistence > 1 - constants.WALK_SPAN * self.blocks / self.is_used.sum()
        self.inflation[data.predicted] = inflation = np.where(is_walk, WALK_GAIN, 1)
        shocks = shocks.swapaxes(0, 1) / inflation[:, None] ** 0.5
        if SHIFTS in safeguards and self.blocks == 1:
            bids.append(self._step(shocks[0] - shocks[0] @ basis[0].T @ basis[0], basis[0]))
        if TREND in safeguards:  # The next few degrees of a polynomial.
            chi_square = np.sum((shocks @ new.mT) ** 2, axis=0).cumsum(axis=1)
            degrees = np.arange(1, len(curves) + 1)
            bids += [
                Term(odds, TREND, curves[:n])
                for n, odds in zip(degrees, self._pooled(chi_square, degrees * self.blocks))
            ]
        return max(bids, key=lambda bid: bid.log_odds, default=Term(0, "", known))

    def _scaled(self, shocks: np.ndarray) -> np.ndarray:
        """Weighted, in standard deviations, clipped and laid out."""
        samples = np.sum((shocks != 0) & self.is_used, axis=1, keepdims=True)
        shocks = unit_rows(shocks * self.weights.ravel()[self.places]) * samples**0.5
        shocks = shocks.clip(-constants.CLIP, constants.CLIP)
        return self.laid(shocks - shocks.mean(axis=1, keepdims=True))  # Clipping shifts skewed shocks.

    def _whitening(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each block, the mixtures that make the weighted columns orthonormal in turn, and the result."""
        weighted = columns * self.weights[:, None]
        unit = whitening(weighted @ weighted.mT, REPEATS * self.length)
        return unit, unit @ weighted

    def _cycle(self, shocks: np.ndarray, basis: np.ndarray) -> Term:
        """The sharpest line of the spectra. A loud one may grow, which mends an error in its frequency."""
        size = fft.next_fast_len(PADDING * self.length, real=True)
        # The terms so far left holes, beside which anything would look like a line. So those are filled.
        holes, lines = periodogram(basis, size).sum(axis=(0, 1)) + 1e-30, -np.log(self.length)
        # More blocks fix a floor with fewer neighbours, so that a broad rhythm is not taken for a line.
        width, shortfall = 2 * PADDING * (2 + NEIGHBOURS // self.blocks), float(special.digamma(self.blocks))
        for some in np.array_split(shocks, min(1 + shocks.size // CACHED, len(shocks))):
            power = periodogram(some.astype(np.float32), size).sum(axis=1) + np.float32(holes)
            # A mean of logs hardly notices other lines nearby. It falls short of the log mean.
            floor = np.exp(ndimage.uniform_filter1d(np.log(power), width) - shortfall)
            lines += self._pooled(2 * power / floor, 2 * self.blocks)
        peak = 2 * PADDING + lines[2 * PADDING :].argmax()  # Under two cycles, it is a trend.
        phase = 2 * np.pi * peak / size * np.arange(self.length)
        shapes = self.curves[: 1 + np.searchsorted(constants.LOUD_LINES, lines[peak] / self.blocks)]
        return Term(
            lines[peak], CYCLES, np.vstack([shapes * np.cos(phase), shapes * np.sin(phase)]), size / peak
        )

    def _step(self, shocks: np.ndarray, basis: np.ndarray) -> Term:
        """The best cut, by cumulative sums (Page, 1954)."""
        weights = self.weights[0]
        squares = np.cumsum(weights**2) - np.sum(np.cumsum(basis * weights, axis=1) ** 2, axis=0)
        cuts = self._pooled(np.cumsum(shocks * weights, axis=1) ** 2 / np.maximum(squares, 2), 1)
        # Cuts within a gap are equal but for rounding.
        column = np.arange(self.length) > cuts.round(3).argmax()
        return Term(cuts.max() - np.log(self.length) / 2, SHIFTS, column[None] * 1.0)

    def _pooled(self, chi_square: np.ndarray, degrees: Any) -> np.ndarray:
        """The ln Bayes factor that some of the nodes have a term. They help each other, as in the ODP.

        Each has it with the chance π = 1 / √(nodes + 4), and then its χ² is τ + 1 times the usual. So the
        factor is the product over nodes of 1 - π + π (1 + τ)^(-degrees / 2) exp(τ χ² / 2 (1 + τ)).
        A real term's χ² grows with the length, and chance's does not. Many blocks can tell a smaller τ.
        """
        size = max(constants.TERM_SIZE, constants.TERM_SHARE * self.length) / self.blocks**0.25
        chance = (len(self.data.predicted) + 4) ** -0.5
        # Single precision is enough to rank them, and its logs take a fifth of the time.
        log_ratio = np.float32(chi_square * (size / (1 + size) / 2) - degrees * math.log1p(size) / 2)
        some = np.minimum(log_ratio, SURE)
        return np.sum(np.log(1 - chance + chance * np.exp(some)) + (log_ratio - some), axis=0)
