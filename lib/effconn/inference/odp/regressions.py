"""`odp` on measurements: least squares on each source's lags, in the target's likeliest account."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from effconn import estimators
from effconn._util import checks
from effconn.inference import together
from effconn.inference.assumptions import nonlinear_pairs
from effconn.inference.decide import decided
from effconn.inference.evidence import tested
from effconn.inference.fits import Claim, Fit
from effconn.inference.likeliest import fits_of
from effconn.inference.odp.bootstrap import bootstrap
from effconn.inference.odp.evidence import SourceFits
from effconn.inference.run import Run, overruled, prepared, scores_of
from effconn.inference.same_time import SameTime
from effconn.inference.settings import RunOptions
from effconn.inference.table import Table, claimed, tests_of
from effconn.linear.cholesky import GroupFits, fit_around_gaps
from effconn.network import Network
from effconn.papers.study import Study
from effconn.running import target_rng
from effconn.sensors import Findings, Status

FEWEST_FREE = 4  # the degrees of freedom that a test must leave: a convention
NULL_ROWS = 1000  # a budget of time: more rows hardly change how the copies' scores are spread


class Regressions:
    """The search of `infer` gives each target its account and its conditions."""

    def __init__(self, study: Study, options: RunOptions, copies: int, conditioned: bool) -> None:
        samples, nodes = study.recording.values.shape
        size = nodes * copies * (16.0 * samples + 40 * nodes)  # the copies, and their scores
        checks.fits_in_memory("The bootstrap", size, "odp is for short records, or sparse events: use infer.")
        estimator = estimators.choose("gaussian", study.recording)  # which refuses words
        self.data = data = prepared(study, options._replace(estimator=estimator), one_each=True)
        data.is_row &= data.age >= data.max_lag  # as in Granger's test
        recorded, fits, overall = fits_of(data, 0, n_jobs=options.n_jobs)
        self.options, self.overruled = options, overruled(recorded, fits)
        self.is_untested = np.isnan(scores_of(fits, tests_of(fits)))
        # A target is given as many of its own lags as a source has.
        self.fits = [
            replace(
                fit,
                background=sorted({*fit.background, *fit.design.own_lags(fit.target, data.max_lag)}),
                chosen=[term for term in fit.chosen if conditioned and fit.design.sources(term, fit.target)],
                trace=fit.trace * conditioned,
            )
            for fit in fits
        ]
        self.copies, self.innovations = bootstrap(overall, copies, target_rng(data.seed, nodes))
        #: For each target, the node of each term that the search chose, in its order.
        self.chosen = [fit.design.terms.node[fit.chosen] for fit in self.fits]

    def fit(self, target: int, absent: Sequence[int] = (), *, copies: bool = False) -> SourceFits:
        """Every node, or every copy of one, given the chosen sources that are not `absent`. NaN if untested.

        χ² = -(free + order / 2 - 1) ln(1 - R²): Bartlett's form, which is close to χ² even on few samples.
        Each lag's z² is χ² times the share of R² that it reaches alone.
        """
        fit, nodes, order = self.fits[target], self.data.nodes, self.data.max_lag
        if copies:
            rows, flat = fit.rows[:NULL_ROWS], self.copies.ravel()
            basis = fit.design.values([*_given(fit, absent), target], rows) * fit.design.weights[rows]
            lags = np.arange(0, len(flat), len(self.data.age))[:, None] - np.arange(1, order + 1)
            whole, each = (
                GroupFits(*fit_around_gaps(basis, flat, own, rows)) for own in (lags, lags.reshape(-1, 1))
            )
        else:
            lags = np.array([fit.design.own_lags(node, order) for node in range(nodes)])
            whole, each = map(fit.model.given(target, _given(fit, absent)).fit, (lags, lags.reshape(-1, 1)))
        is_untested, innovations = np.repeat(
            [self.is_untested[:, target], self.innovations], len(lags) // nodes, axis=1
        )
        free = np.where(is_untested + (whole.free < FEWEST_FREE), np.nan, whole.free)
        chi_square = -(free + order / 2 - 1) * np.log(whole.unexplained)
        share = (1 - each.unexplained.reshape(-1, order).T) / (1 - whole.unexplained + 1e-300)
        # The variance of a slope is 1 / the squares that are left of its lag, and 0 if none are.
        squares = (each.added / (each.variance + 1e-300)).reshape(-1, order).T
        return SourceFits(chi_square, share.clip(0, 1) * chi_square, squares / (free + order) / innovations)

    def network(
        self, scores: np.ndarray, log_p: np.ndarray, lags: list[np.ndarray], settings: dict[str, Any]
    ) -> Network:
        """`scores` and `log_p` are [source, target], and only a pair that would pass has ln p < 0.

        Each target's `lags` are its sources' strongest, counted from 0.
        """
        data, fits, tests = self.data, self.fits, []
        for fit, own, strongest in zip(fits, log_p.T, lags):
            # Each source's strongest lag has the bootstrap's p, which the robust test may raise.
            claims = [
                Claim(
                    fit.design.own_lags(node, data.max_lag)[strongest[node]],
                    _given(fit, [node]),
                    0,
                    own[node],
                )
                for node in np.flatnonzero(own).tolist()
            ]
            for claim, robust, rival in tested(fit.design, fit.target, claims, fit.rows):
                (test,) = claimed(fit, claim)
                tests.append(test.raised(robust, [rival])._replace(log_share=-np.log(data.max_lag)))
        same_time = SameTime.of(data.study, [fit.residual for fit in fits])
        table = Table(tests + self.overruled, np.isfinite(scores).sum(), self.options.fdr)
        table = together.above_floor(together.with_arrows(table, same_time.is_tied), same_time.is_tied)
        sensors = Findings(Status.NOT_TRIED)
        run = Run(data, self.options, fits, table, log_p, same_time, sensors, nonlinear_pairs(fits))
        return decided(run, scores=scores, **settings)


def _given(fit: Fit, absent: Sequence[int]) -> tuple[int, ...]:
    return (*fit.background, *(term for term in fit.chosen if fit.design.terms.node[term] not in absent))
