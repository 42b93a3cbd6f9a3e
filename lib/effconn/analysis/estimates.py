"""The one estimator for each unit: a trial, a subject, a block of a record, or a window."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from effconn.analysis.autoregression import refuse_unless_straight, spectral_bits
from effconn.analysis.contrasts import Contrast, contrasts_of
from effconn.analysis.jackknife import jackknifed, pseudo_values
from effconn.analysis.options import Band
from effconn.data.columns import Columns
from effconn.data.units import SAMPLE
from effconn.inference.evidence import SPARE
from effconn.inference.fits import Fit
from effconn.inference.prepare import Prepared
from effconn.inference.regressions import is_biased, regressions
from effconn.network.display import band_text
from effconn.papers.findings import bits_of

ROWS_A_TERM = 10  # in a unit that is fitted alone, so that each of its halves has 5: a convention
MOST_UNITS = 100  # past which neighbours are joined: a budget of time; t is normal long before
POINTS = 9  # frequencies in a band: a budget of time


class Measure:
    """From some of a fit's rows to an estimate of each contrast; or, for a band, to the mean `spectrum`."""

    def __init__(self, fit: Fit, contrasts: list[Contrast], spectrum: Callable | None = None) -> None:
        self.fit, self.contrasts, self.spectrum = fit, contrasts, spectrum
        self.terms = fit.background + fit.chosen
        self.is_linear = fit.design.data.needs.linear
        self.fewest = ROWS_A_TERM * (len(self.terms) + 1)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """The sum of its coefficients; or else its bits, given all other terms."""
        design, target, count = self.fit.design, self.fit.target, len(self.terms)
        if len(rows) <= count + SPARE:
            return np.full(len(self.contrasts), np.nan)
        if self.spectrum:
            return self.spectrum(rows).mean(axis=0)
        if self.is_linear:
            slopes = regressions(design, target, [self.terms], rows).slopes[0, 1:]
            return np.array(
                [own.scales @ slopes[own.places] if own.places else np.nan for own in self.contrasts]
            )
        model = design.data.estimator.bind(Columns(design.values([*self.terms, target], rows)))
        return np.array(
            [
                bits_of(model, count, own.places, np.delete(range(count), own.places).tolist())
                for own in self.contrasts
            ]
        )

    def in_units(self, rows: np.ndarray, unit: np.ndarray, piece: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Estimates from these rows and their weights, (unit, contrast). `unit` numbers all the samples.

        A unit is fitted alone and in halves, which is Dhaene and Jochmans's (2015) split-panel jackknife.
        If most are too short, all share a fit and are left out of it in turn. Bits keep some of their bias
        even so, which a comparison must make equal: it estimates them in each `piece` of so many rows.
        """
        design, label = self.fit.design, unit[rows]
        # Neighbours are joined if there are too many, or if they are shorter than a piece.
        label //= int(label.max(initial=0) * max(1 / MOST_UNITS, piece / (len(rows) or 1))) + 1
        sizes = np.bincount(label, minlength=MOST_UNITS)
        usual = pd.Series(sizes[sizes > 0]).median()
        values = np.full((MOST_UNITS, len(self.contrasts)), np.nan)
        # Short trials that have lost their means need instruments from them all.
        if not piece and (np.median(design.data.lengths) if is_biased(design, rows) else usual) < self.fewest:
            values[sizes > 0] = pseudo_values(self, rows, label)
        else:
            for number in np.flatnonzero(sizes >= max(piece, 1)):
                own = rows[label == number]
                if piece:
                    values[number] = np.mean([*map(self, own[len(own) % piece :].reshape(-1, piece))], axis=0)
                else:
                    values[number] = jackknifed(self, own, 2).value
        # Units count alike, unless one has under half the usual rows.
        return values, np.fmin(2 * sizes[:, None] / usual, np.ones_like(values))


def measures_of(fits: list[Fit], band: Band) -> list[Measure]:
    """One for each target that has a source. A band has one for all, since they make one autoregression."""
    measures = [Measure(fit, own) for fit in fits if (own := [*contrasts_of(fit)])]
    if band is None:
        return measures
    cycles = _cycles(band, data := fits[0].design.data)
    # A pair's first contrast is its net effect, which stands for all its terms.
    text = band_text(band, data.study.recording.step)
    nets = {
        own.pair: own._replace(term=text, unit=1, log_share=0)
        for each in measures
        for own in each.contrasts[::-1]
    }
    if not nets:
        return []
    nodes, pairs = np.unique(list(nets), return_inverse=True)
    refuse_unless_straight(data, linked := [fits[node] for node in nodes])
    spectrum = partial(spectral_bits, linked, pairs, cycles)
    return [Measure(max(measures, key=lambda measure: measure.fewest).fit, list(nets.values()), spectrum)]


def _cycles(band: Any, data: Prepared) -> np.ndarray:
    """The band's frequencies, in cycles a sample."""
    rate, unit = (data.study.recording.step or SAMPLE).rate
    is_pair = np.shape(band) == (2,) and all(isinstance(edge, Real) for edge in band)
    if not is_pair or not 0 <= band[0] < band[1]:
        raise ValueError(f"band must be (low, high) in {unit}, with 0 ≤ low < high, not {band!r}.")
    if band[1] > 1.000001 * (highest := rate / 2 / data.step):
        raise ValueError(
            f"band must end by {highest:.4g} {unit}, which is half the rate, after any thinning of a "
            "low-passed recording. For a band in Hz, the data needs a time column, or a Recording with rate=."
        )
    if not data.needs.linear:
        raise ValueError('band needs a regression. Leave out estimator=, or use "gaussian".')
    return np.linspace(band[0], band[1], POINTS) / rate
