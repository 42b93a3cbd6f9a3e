"""One estimate of each contrast from each unit: a trial, a subject, a block of a record, or a window.

An estimate from n lagged rows has a bias of about 1 / n, which a mean of many keeps while its error shrinks.
Each half of the rows has twice the bias, so 2 × the whole - the halves' mean has none. This is Dhaene and
Jochmans's (2015) split-panel jackknife, and it serves for coefficients and for bits.
"""

from collections.abc import Callable, Sequence
from numbers import Real

import numpy as np

from effconn.analysis import design
from effconn.analysis.autoregression import VAR
from effconn.analysis.design import Contrast
from effconn.analysis.pooling import runs_of
from effconn.data.columns import Columns, trial_and_age
from effconn.data.units import SAMPLE
from effconn.inference.evidence import SPARE, regressions
from effconn.inference.instruments import is_biased
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import BASELINES
from effconn.inference.selection import Fit
from effconn.linear.blocks import means_by
from effconn.linear.slopes import Regression, Slopes, standard_error

ROWS_A_TERM = 20  # in one fit, so that each of its halves has the conventional 10
SHORTEST = 40  # rows in a centred trial that can be halved; a convention
NOISIER = 1.5  # × the plain error, a convention: past it a half lacks the source, so there is no jackknife
BLOCKS = 10  # that are left out in turn, for the error of a spectrum: a budget of time
POINTS = 9  # frequencies in a band: a budget of time


class Measure:
    """What is estimated in each unit. This one is an estimator's bits for each contrast, given all else."""

    is_bits, band = True, False

    def __init__(self, contrasts: list[Contrast]) -> None:
        self.contrasts, self.fit = contrasts, contrasts[0].fit
        self.rows, self.terms = self.fit.rows, self.fit.background + self.fit.chosen
        self.fewest = ROWS_A_TERM * (len(self.terms) + 1)

    def log_share(self, contrast: Contrast) -> float:
        """Of its pair's error rate."""
        tried = sum(other.pair == contrast.pair for other in self.contrasts)
        return design.reading_share(contrast.fit) - np.log(tried)

    def by_item(
        self, rows: np.ndarray, sizes: np.ndarray, item: np.ndarray, piece: float = np.inf
    ) -> np.ndarray:
        """The estimates and their errors, each (item, contrast), with NaN where an item cannot tell.

        `item` numbers the samples. Neighbours are joined until their `sizes` are enough for a fit. The
        bias that is left in bits depends on the rows, so they are measured in pieces of about one length.
        """
        found = np.full((2, len(sizes), len(self.contrasts)), np.nan)
        for own in runs_of(rows, self._units(sizes, rows)[item[rows]]):
            if len(own) > len(self.terms) + 2 * SPARE:
                self._estimate(own, item[own], max(piece, self.fewest), found)
        return found

    def in_window(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The effects on these rows, their standard errors, and the errors' degrees of freedom."""
        unknown = np.full(len(self.contrasts), np.nan)
        return unknown, unknown, np.nan

    def _units(self, sizes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        labels, unit, total = np.zeros(len(sizes), int), 0, 0
        for item, size in enumerate(sizes.tolist()):
            labels[item], total = unit, total + size
            if total >= self.fewest:
                unit, total = unit + 1, 0
        return np.minimum(labels, max(unit - 1, 0))

    def _estimate(self, rows: np.ndarray, item: np.ndarray, piece: float, found: np.ndarray) -> None:
        """Joined items count as the first of them. The errors are only relative."""
        pieces = np.array_split(rows, max(round(len(rows) / piece), 1))
        found[0, item[0]] = np.mean([jackknife(self._bits, own, 2)[1] for own in pieces], axis=0)
        found[1, item[0]] = len(rows) ** -0.5

    def _bits(self, rows: np.ndarray) -> np.ndarray:
        own, terms = self.fit.design, self.terms
        model, bits = own.data.estimator.bind(Columns(own.values([*terms, self.fit.target], rows))), []
        for contrast in self.contrasts:
            is_asked = np.isin(terms, contrast.terms)
            asked = model.given(len(terms), np.flatnonzero(~is_asked).tolist())
            bits.append(asked.bits(np.flatnonzero(is_asked)[None])[0][0])
        return np.array(bits)


class BandBits(Measure):
    """Each pair's mean of Geweke's measure over a band, in the autoregression of all the linked nodes."""

    band = True

    def __init__(self, fits: Sequence[Fit], cycles: np.ndarray) -> None:
        contrasts = [
            Contrast((source, fit.node), fit, terms, 1, True)
            for fit in fits
            for source, terms in design.by_source(fit).items()
        ]
        super().__init__(sorted(contrasts, key=lambda own: -len(own.fit.background + own.fit.chosen)))
        pairs = np.array([contrast.pair for contrast in self.contrasts])
        self.fits, self.cycles = [fit for fit in fits if fit.node in pairs], cycles
        self.pairs = np.unique(pairs).searchsorted(pairs).tolist()
        design.refuse_unless_lines(self.fits)

    def in_window(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        if len(rows) <= 2 * len(self.terms) + BLOCKS:
            return super().in_window(rows)
        return *jackknife(self._bits, rows, BLOCKS)[1:], BLOCKS - 1

    def _bits(self, rows: np.ndarray) -> np.ndarray:
        return VAR(self.fits, rows).bits(self.pairs, self.cycles).mean(axis=0)


class Coefficients(Measure):
    """The sum of each contrast's coefficients. `centred` labels any stretches that have lost their means."""

    is_bits = False

    def __init__(self, contrasts: list[Contrast], centred: np.ndarray | None) -> None:
        super().__init__(contrasts)
        trial = self.fit.design.data.trial
        self.level = 0 * trial if centred is None else centred
        if BASELINES in self.fit.design.account.names:
            self.level = trial

    def in_window(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        return *self.by_item(rows, np.ones(1), 0 * self.level)[:, 0], len(rows) / 2

    def _needs_instruments(self, rows: np.ndarray) -> bool:
        return is_biased(self.fit.design, rows) and len(rows) < SHORTEST * len(np.unique(self.level[rows]))

    def _units(self, sizes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Instruments need all the trials."""
        return super()._units(sizes, rows) * (not self._needs_instruments(rows))

    def _estimate(self, rows: np.ndarray, item: np.ndarray, piece: float, found: np.ndarray) -> None:
        """Each item gets the shared estimate plus its own influence: Σ weight × residual / its share of rows."""
        if self._needs_instruments(rows):
            regress = regressions(self.fit.design, self.fit.target, self.terms, rows)
            whole = self._summed(regress(self.terms))
            weights = whole.weights
        else:
            sizes = np.unique_counts(self.level[rows]).counts
            block, place = trial_and_age(sizes)
            whole, is_late = self._within(rows, block), 2 * place >= sizes[block]
            weights = 2 * whole.weights
            for half in (is_late, ~is_late):
                weights[:, half] -= self._within(rows[half], block[half]).weights / 2
            is_steady = np.vecdot(weights, weights) < NOISIER**2 * np.vecdot(whole.weights, whole.weights)
            weights = np.where(is_steady[:, None], weights, whole.weights)
        items, starts, counts = np.unique(item, return_index=True, return_counts=True)
        shares = counts[:, None] / len(rows)
        influences = np.add.reduceat(weights * whole.residual, starts, axis=1).T / shares
        found[0, items] = whole.weights @ whole.target + influences
        found[1, items] = standard_error(weights[:, None], whole.residual[None], whole.free) / np.sqrt(shares)

    def _within(self, rows: np.ndarray, block: np.ndarray) -> Slopes:
        """Weighted least squares, with a constant for each block."""
        table, weights = (
            self.fit.design.values([*self.terms, self.fit.target], rows),
            self.fit.design.weights[rows],
        )
        table -= means_by(table * weights**2, block)[:, block] / means_by(weights[None] ** 2, block)[:, block]
        return self._summed(Regression.of(table * weights, len(rows) - len(np.unique(block))))

    def _summed(self, regression: Regression) -> Slopes:
        first = len(regression.mixtures) - len(self.terms)
        return regression.sums(
            [[first + self.terms.index(term) for term in own.terms] for own in self.contrasts]
        )


def measures_of(fits: Sequence[Fit], band: design.Band, centred: np.ndarray | None = None) -> list[Measure]:
    """One for each target that has a source; or, for a band, one for them all."""
    each = [contrasts for fit in fits if (contrasts := design.contrasts_of(fit))]
    if band is not None:
        cycles = _cycles(band, fits[0].design.data)
        return [BandBits(fits, cycles)] if each else []
    return [
        Coefficients(own, centred) if own[0].fit.design.data.needs.linear else Measure(own) for own in each
    ]


def jackknife(
    measure: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, blocks: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A measure of these rows, the same less its bias, and its error: from leaving out each block in turn."""
    whole, block = measure(rows), np.arange(len(rows)) * blocks // len(rows)
    parts = np.array([measure(rows[block != out]) for out in range(blocks)])
    return (
        whole,
        whole + (blocks - 1) * (whole - parts.mean(axis=0)),
        np.sqrt((blocks - 1) * parts.var(axis=0)),
    )


def _cycles(band: tuple[float, float], data: Prepared) -> np.ndarray:
    """The band's frequencies, in cycles a sample."""
    rate, unit = (data.study.recording.step or SAMPLE).rate
    if (
        np.shape(band) != (2,)
        or not all(isinstance(edge, Real) for edge in band)
        or not 0 <= band[0] < band[1]
    ):
        raise ValueError(f"band must be (low, high) in {unit}, with 0 ≤ low < high, not {band!r}.")
    if band[1] > rate / 2 * (1 + 1e-9):
        raise ValueError(
            f"band reaches {band[1]:g} {unit}, above half the rate, {rate / 2:g}. Lower it. For a band in Hz, "
            "the data needs a time column, or Recording(data, rate=)."
        )
    if band[1] > rate / 2 / data.step * (1 + 1e-9):
        raise ValueError(
            f"band reaches {band[1]:g} {unit}, but the data was low-passed, and is analysed only up to "
            f"{rate / 2 / data.step:.3g}. Lower it, or give the unfiltered data."
        )
    if not data.needs.linear:
        raise ValueError('band needs a regression. Leave out estimator=, or use "gaussian".')
    return np.linspace(*band, POINTS) / rate
