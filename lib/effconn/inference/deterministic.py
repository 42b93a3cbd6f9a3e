"""One greedy search, for all the nodes at once, among sinusoids, steps and polynomials of time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import fft, ndimage, special

from effconn.inference import constants
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import CYCLES, SHIFTS, TREND
from effconn.inference.weights import weights_of
from effconn.linear.cholesky import COLLINEAR, whitening

MOST_TERMS, DEGREE = 30, 6  # budgets of time
RIDGE = 1e-6  # A column with less of its variance left repeats the others, and rounding would decide its fit.
NEIGHBOURS = 30  # the frequencies on each side that a line must stand above; they fix its floor to a sixth


class Term(NamedTuple):
    """A sinusoid, a step or some polynomials, as (column, time) within a block."""

    log_odds: float  # its ln Bayes factor, having answered for those like it that were tried
    kind: str
    columns: np.ndarray


class Deterministic:
    """The terms that some readings share. With `by_trial`, each trial has its own coefficients.

    Arrays are (node, block, time), where a block is a trial or the whole record. `tidy` takes out of any
    readings what these were net of.
    """

    def __init__(
        self, data: Prepared, x: np.ndarray, tidy: Callable[[np.ndarray], np.ndarray], by_trial: bool
    ) -> None:
        self.data, self.x, self.tidy = data, x, tidy
        self.places = (data.trial, data.age) if by_trial else (0 * data.age, np.arange(len(data.age)))
        self.blocks, self.length = (int(own.max()) + 1 for own in self.places)
        # Far from the chosen rows, the terms need not fit.
        self.is_used = ndimage.maximum_filter1d(data.is_row, 2 * data.seen.reach + 1) & (data.age > 0)
        first, last = np.flatnonzero(self.laid(self.is_used).any(axis=0))[[0, -1]]
        time = np.interp(range(self.length), [first - 1, last], [-1, 1])
        self.curves = legvander(time, min(DEGREE, 1 + (last - first) // 40) if by_trial else DEGREE).T

        self.terms: list[Term] = []
        rest = x
        while len(self.terms) < MOST_TERMS and 4 * len(self._columns(self.terms)) <= self.length:
            self.weights = self.laid(weights_of(data, rest, smooth=True)[0] * self.is_used)
            if (best := self._best(rest)).log_odds < constants.MARGIN:
                break
            self.terms.append(best)
            rest = self.less(self.terms, rest)

    def laid(self, values: np.ndarray) -> np.ndarray:
        """From (..., sample) to (..., block, time), with 0 past a block's end."""
        if self.blocks * self.length == len(self.is_used):
            return values.reshape(*values.shape[:-1], self.blocks, self.length)
        laid = np.zeros((*values.shape[:-1], self.blocks, self.length))
        laid[..., *self.places] = values
        return laid

    def less(self, terms: list[Term], x: np.ndarray) -> np.ndarray:
        """Readings less their fit by these terms, by Cochrane and Orcutt's (1949) least squares.

        Its first pass takes the errors as white, and its second as having the first one's persistence.
        """
        columns = self._columns(terms)
        now, before = (own * self.weights[:, None] for own in (columns, np.roll(columns, 1, axis=1)))
        squares, cross, lagged = now @ now.mT, now @ before.mT, before @ before.mT
        memory = np.zeros((len(x), 1, 1))
        for _ in range(constants.XCO):
            laid, phi = self.laid(x), memory[..., None]
            y = ((laid - memory * np.roll(laid, 1, axis=2)) * self.weights).swapaxes(0, 1)
            products = (y @ now.mT).swapaxes(0, 1) - memory * (y @ before.mT).swapaxes(0, 1)
            gram = squares - phi * (cross + cross.mT) + phi**2 * lagged + RIDGE * self.length * np.eye(len(columns))
            slopes = np.linalg.solve(gram, products[..., None])[..., 0]
            x = self.tidy(x - (slopes @ columns)[:, *self.places])
            memory[self.data.predicted, 0, 0] = self.data.shocks(x, 1)[1].clip(0, 0.9)
        return x

    def _columns(self, terms: list[Term]) -> np.ndarray:
        return np.vstack([self.curves[:1], *(term.columns for term in terms)])

    def _best(self, rest: np.ndarray) -> Term:
        data, safeguards = self.data, self.data.safeguards
        shocks, persistence = data.shocks(rest)
        shocks = self.laid(shocks) * self.weights
        counts = np.count_nonzero(shocks, axis=(1, 2), keepdims=True)
        shocks *= np.sqrt(counts / (np.sum(shocks**2, axis=(1, 2), keepdims=True) + 1e-300))
        shocks = shocks.clip(-constants.CLIP, constants.CLIP)
        # Nodes whose shocks go together are not independent witnesses.
        flat = shocks.reshape(len(shocks), -1)
        self.witnesses = np.linalg.eigvalsh(flat @ flat.T)[-1] / counts.max() if constants.XRED else 1
        bids = [self._cycle(shocks)] if CYCLES in safeguards else []

        basis = self._orthonormal(self._columns(self.terms))
        # A random walk follows any curve by chance.
        is_walk = persistence[:, None, None] > 1 - 40 / self.is_used.sum()
        shocks = (shocks.swapaxes(0, 1) - shocks.swapaxes(0, 1) @ basis.mT @ basis).swapaxes(0, 1)
        shocks /= np.where(is_walk, 3**0.5, 1)
        if SHIFTS in safeguards and self.blocks == 1:
            bids.append(self._step(shocks[:, 0], basis[0]))
        if TREND in safeguards:
            bids += self._trends(shocks)
        return max(bids, key=lambda bid: bid.log_odds, default=Term(0, "", basis))

    def _orthonormal(self, columns: np.ndarray) -> np.ndarray:
        weighted = columns * self.weights[:, None]
        return whitening(weighted @ weighted.mT, int(RIDGE / COLLINEAR) * self.length) @ weighted

    def _cycle(self, shocks: np.ndarray) -> Term:
        """The sharpest line of the spectra. A loud one may also grow, which mends an error in its frequency."""
        size = fft.next_fast_len(2 * self.length, real=True)
        power = np.sum(abs(fft.rfft(shocks, size)) ** 2, axis=1) + 1e-30
        # A mean of logs hardly notices other lines nearby. It falls short of the log mean by a known amount.
        floor = ndimage.uniform_filter1d(np.log(power), 4 * NEIGHBOURS) - special.digamma(self.blocks)
        lines = self._pooled(2 * power / np.exp(floor), 2 * self.blocks) - np.log(self.length)
        peak = 1 + np.where(np.arange(2, len(lines)) > 4, lines[1:-1], -np.inf).argmax()
        peak = len(lines) - 1 if lines[-1] > lines[peak] else peak
        before, top, after = np.r_[lines, lines[-2]][peak - 1 : peak + 2]
        shift = np.clip((before - after) / (2 * (before + after - 2 * top) - 1e-9), -0.5, 0.5)
        phase = 2 * np.pi * (peak + shift) / size * np.arange(self.length)
        shapes = self.curves[
            : 1 + int(np.log(max(3 * top / constants.LOUD_LINE, 1)) / np.log(3)) * (self.blocks == 1)
        ][:3]
        return Term(top, CYCLES, np.vstack([shapes * np.cos(phase), shapes * np.sin(phase)]))

    def _step(self, shocks: np.ndarray, basis: np.ndarray) -> Term:
        """The best cut, by Page's cumulative sums."""
        weights = self.weights[0]
        squares = np.cumsum(weights**2) - np.sum(np.cumsum(basis * weights, axis=1) ** 2, axis=0)
        cuts = self._pooled(np.cumsum(shocks * weights, axis=1) ** 2 / np.maximum(squares, 2), 1)
        # Cuts within a gap are equal but for rounding.
        column = np.arange(self.length) > cuts.round(6).argmax()
        return Term(cuts.max() - np.log(self.length) / 2, SHIFTS, column[None] * 1.0)

    def _trends(self, shocks: np.ndarray) -> list[Term]:
        """The next few degrees of a polynomial, for each number of them."""
        known = self._columns(self.terms)
        curves = self.curves[1 + sum(len(term.columns) for term in self.terms if term.kind == TREND) :]
        new = self._orthonormal(np.vstack([known, curves]))[:, len(known) :]
        chi_square = np.sum((shocks.swapaxes(0, 1) @ new.mT) ** 2, axis=0).cumsum(axis=1)
        degrees = np.arange(1, len(curves) + 1)
        return [
            Term(odds, TREND, curves[:n])
            for n, odds in zip(degrees, self._pooled(chi_square, degrees * self.blocks))
        ]

    def _pooled(self, chi_square: np.ndarray, degrees: Any) -> np.ndarray:
        """The ln Bayes factor that some of the nodes have a term. The nodes help each other, as in Storey's ODP.

        Each has it with the chance π, and then its χ² is τ + 1 times the usual. So the factor is the product over
        nodes of 1 - π + π (1 + τ)^(-degrees / 2) exp(τ χ² / 2 (1 + τ)).
        """
        size, chance = constants.TERM_SIZE, constants.SHARED
        log_ratio = (chi_square * size / (1 + size) - degrees * np.log1p(size)) / 2
        return np.logaddexp(np.log1p(-chance), np.log(chance) + log_ratio).sum(axis=0) / max(self.witnesses, 1)
