"""The one estimator for each unit: a trial, a subject, a block of a record, or a window.

An estimate from n lagged rows has a bias of about 1 / n, which a mean of many keeps while its error shrinks.
The jackknife removes it, from coefficients and from bits alike, and gives each block of rows its own part.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from effconn.analysis.autoregression import VAR, refuse_unless_lines
from effconn.analysis.design import Band, Contrast, contrasts_of
from effconn.data.columns import Columns
from effconn.data.units import SAMPLE
from effconn.inference.evidence import SPARE, regressions
from effconn.inference.instruments import is_biased
from effconn.inference.prepare import Prepared
from effconn.inference.selection import Fit
from effconn.running.targets import for_each_target
from effconn.significance.means import Mean

ROWS_A_TERM = 10  # in a unit that is fitted alone, so that each of its halves has 5: a convention
MOST_UNITS = 100  # that share a fit: a budget of time; t is normal long before
BLOCKS = 10  # that are left out in turn, for the error of one estimate: a budget of time
POINTS = 9  # frequencies in a band: a budget of time
Estimator = Callable[[np.ndarray], np.ndarray]


@dataclass
class Measure:
    """From some of a fit's rows to an estimate of each contrast."""

    fit: Fit
    contrasts: list[Contrast]
    band: Estimator | None = None

    def __post_init__(self) -> None:
        self.terms, self.is_linear = self.fit.background + self.fit.chosen, self.fit.design.data.needs.linear
        self.places = [np.flatnonzero(np.isin(self.terms, own.terms)) for own in self.contrasts]
        self.fewest = ROWS_A_TERM * (len(self.terms) + 1)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """The sum of its coefficients; or else its bits, given all other terms."""
        design, target, terms = self.fit.design, self.fit.target, self.terms
        if len(rows) <= len(terms) + SPARE:
            return np.full(len(self.places), np.nan)
        if self.band:
            return self.band(rows)
        if self.is_linear:
            regression = regressions(design, target, terms, rows)(terms)
            first = len(regression.mixtures) - len(terms)  # A constant may come before them.
            weights, values, *_ = regression.sums([list(first + own) for own in self.places])
            return np.where(list(map(len, self.places)), weights @ values, np.nan)
        model = design.data.estimator.bind(Columns(design.values([*terms, target], rows)))
        rounds = (model.given(len(terms), np.delete(range(len(terms)), own).tolist()) for own in self.places)
        return np.array([asked.bits(own[None])[0][0] for asked, own in zip(rounds, self.places)])

    def in_units(
        self, rows: np.ndarray, sizes: np.ndarray, item: np.ndarray, piece: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Estimates and their weights, (unit, contrast). `item` numbers the samples, and has these `sizes`.

        A unit is fitted alone and in halves, which is Dhaene and Jochmans's (2015) split-panel jackknife.
        If most are too short, all share a fit and are left out of it in turn. Bits that are only to be
        compared need no jackknife, which is noisy: each `piece` of so many rows has the same bias.
        """
        design, usual = self.fit.design, np.median(sizes)
        if is_biased(design, rows):  # Short trials that have lost their means need instruments from them all.
            usual = min(usual, np.median(design.data.lengths))
        is_shared = usual < self.fewest and not piece
        unit = _merged(sizes, sizes.sum() / MOST_UNITS if is_shared else piece)
        sizes, label = np.bincount(unit, sizes), unit[item[rows]]
        values = np.full((len(sizes), len(self.places)), np.nan)
        if is_shared and len(units := np.unique(label)) > 1:
            values[units] = pseudo_values(self, rows, label)
        for number in np.flatnonzero((sizes >= piece) & (not is_shared)):
            own = rows[label == number]
            if piece:
                values[number] = np.mean(list(map(self, own[len(own) % piece :].reshape(-1, piece))), axis=0)
            else:
                values[number] = jackknifed(self, own, 2).value
        # Units count alike, unless one has under half the usual rows.
        return values, ~np.isnan(values) * np.minimum(2 * sizes / max(np.median(sizes), 1), 1)[:, None]


def pseudo_values(estimate: Estimator, rows: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Tukey's (1958), for each block: whole + (whole - the estimate without it) × other rows / its own."""
    whole, kept = estimate(rows), (block != own for own in np.unique(block))
    return np.array([whole + (whole - estimate(rows[rest])) * rest.sum() / np.sum(~rest) for rest in kept])


def jackknifed(estimate: Estimator, rows: np.ndarray, blocks: int = BLOCKS) -> Mean:
    """The estimate less its bias, and its error, from so many consecutive blocks (Künsch, 1989)."""
    if len(rows) < blocks:
        return Mean(*np.full((3, len(estimate(rows))), np.nan))
    values = pseudo_values(estimate, rows, np.arange(len(rows)) * blocks // len(rows))
    return Mean.of(values, np.ones(1))


def measures_of(fits: Sequence[Fit], band: Band) -> list[Measure]:
    """One for each target that has a source. A band has one for all, since they make one autoregression."""
    measures = [Measure(fit, own) for fit in fits if (own := contrasts_of(fit))]
    cycles = None if band is None else _cycles(band, fits[0].design.data)
    if cycles is None or not measures:
        return measures
    nets = [own._replace(unit=1, log_share=0) for each in measures for own in each.contrasts if own.is_net]
    nodes, pairs = np.unique([own.pair for own in nets], return_inverse=True)
    linked = refuse_unless_lines([fits[node] for node in nodes])
    largest = max(measures, key=lambda measure: measure.fewest)
    return [Measure(largest.fit, nets, partial(_band_bits, linked, pairs, cycles))]


def tabulated(
    job: Callable[[Measure], Any], measures: list[Measure], columns: list[str], n_jobs: int | None
) -> pd.DataFrame:
    """A row for each contrast, with its own fields and the `columns` that the job gives for its measure."""
    found = for_each_target(partial(_done, job, measures), range(len(measures)), n_jobs=n_jobs, label="Units")
    contrasts = pd.DataFrame([own for each in measures for own in each.contrasts], columns=Contrast._fields)
    results = pd.DataFrame([row for rows in found for row in rows], columns=columns)
    return contrasts.join(results if measures else results.astype(float))


def _done(job: Callable[[Measure], Any], measures: list[Measure], number: int) -> list[tuple[Any, ...]]:
    return list(zip(*job(measures[number])))


def _merged(sizes: np.ndarray, fewest: float) -> np.ndarray:
    """A group's number for each of these sizes. Neighbours are joined until they have `fewest` rows."""
    labels, group, rows = np.zeros(len(sizes), int), 0, 0
    for item, size in enumerate(sizes):
        labels[item], rows = group, rows + size
        if rows >= fewest:
            group, rows = group + 1, 0
    return np.minimum(labels, max(group - 1, 0))


def _band_bits(fits: list[Fit], pairs: np.ndarray, cycles: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return VAR(fits, rows).bits(pairs, cycles).mean(axis=0)


def _cycles(band: Any, data: Prepared) -> np.ndarray:
    """The band's frequencies, in cycles a sample."""
    rate, unit = (data.study.recording.step or SAMPLE).rate
    if (
        np.shape(band) != (2,)
        or not all(isinstance(edge, Real) for edge in band)
        or not 0 <= band[0] < band[1]
    ):
        raise ValueError(f"band must be (low, high) in {unit}, with 0 ≤ low < high, not {band!r}.")
    if band[1] > 1.000001 * (highest := rate / 2 / data.step):
        cause = "half the rate. For a band in Hz, give the data a time column or Recording(data, rate=)"
        if data.step > 1:
            cause = "half the rate to which this low-passed recording is thinned"
        raise ValueError(f"band must end by {highest:.4g} {unit}, which is {cause}.")
    if not data.needs.linear:
        raise ValueError('band needs a regression. Leave out estimator=, or use "gaussian".')
    return np.linspace(band[0], band[1], POINTS) / rate
