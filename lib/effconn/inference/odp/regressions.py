"""`odp` on measurements: least squares on each source's lags, in the target's likeliest account."""

from dataclasses import replace
from typing import Any

import numpy as np

from effconn import estimators
from effconn._util import checks
from effconn.inference import notes, together
from effconn.inference.assumptions import nonlinear_pairs
from effconn.inference.decide import decided
from effconn.inference.evidence import tested
from effconn.inference.instruments import is_biased
from effconn.inference.likeliest import fits_of
from effconn.inference.odp.bootstrap import bootstrap
from effconn.inference.odp.evidence import SourceFits
from effconn.inference.prepare import Prepared
from effconn.inference.run import Run, overruled, scores_of
from effconn.inference.safeguards import safeguards_named
from effconn.inference.same_time import SameTime
from effconn.inference.selection import Claim
from effconn.inference.settings import RunOptions
from effconn.inference.table import Table, Test, claimed
from effconn.linear.cholesky import COLLINEAR, explained, whitening
from effconn.network import Network
from effconn.papers.findings import Link
from effconn.papers.study import Study
from effconn.running.targets import target_rng
from effconn.sensors import Findings, Status

FEWEST_FREE = 4  # the degrees of freedom that a test must leave: a convention
MOST_WORK = 4e9  # nodes² × samples × order: a budget of time
BATCH = 200_000  # lagged values that are multiplied at once: a budget of 1.6 MB of cache


class Regressions:
    """The search of `infer` gives each target its account and its conditions."""

    def __init__(self, study: Study, options: RunOptions, copies: int, conditioned: bool) -> None:
        (samples, nodes), remedy = (
            study.recording.values.shape,
            "odp is for short records, or sparse events: use infer.",
        )
        if (work := nodes**2 * samples * (options.max_lag or 1)) > MOST_WORK:
            raise ValueError(
                f"nodes² × samples × order is {work:.2g}, past the limit of {MOST_WORK:.0g}. {remedy}"
            )
        checks.fits_in_memory("The bootstrap", nodes * copies * (24.0 * samples + 12 * nodes), remedy)
        estimator, used = estimators.choose("gaussian", study.recording), safeguards_named(options.safeguards)
        self.data = data = Prepared(
            study, estimator, options.max_lag, used, checks.seed_of(options.rng), one_each=True
        )
        self.options, (recorded, fits, overall) = options, fits_of(data, 0, n_jobs=options.n_jobs)
        self.fits = fits if conditioned else [replace(fit, chosen=[], trace=[]) for fit in fits]
        self.overruled, self.is_untested = (
            overruled(recorded, fits),
            np.isnan(
                scores_of(
                    fits, [test for fit in fits for claim in fit.claims for test in claimed(fit, claim)]
                )
            ),
        )
        series, self.innovations = bootstrap(overall, copies, target_rng(data.seed, nodes))
        self.copies = data.lagged(series)

    def conditions(self, target: int) -> tuple[list[int], dict[int, int]]:
        """The terms that are always given, and the node of each further one, in the order of their choice."""
        fit = self.fits[target]
        nodes = fit.design.terms.node
        own = [
            *fit.background,
            *fit.design.own_lags(target, self.data.max_lag),
            *(t for t in fit.chosen if nodes[t] == target),
        ]
        return list(dict.fromkeys(own)), {term: nodes[term] for term in fit.chosen if nodes[term] != target}

    def fit(self, target: int, conditions: list[int], *, copies: bool = False) -> SourceFits:
        """Fits for every node, or for every copy of every node. Those of an untested pair are NaN."""
        data, design, (background, chosen) = self.data, self.fits[target].design, self.conditions(target)
        rows, order = design.rows(target, background + [*chosen]), data.max_lag
        known, weights = design.values([0, *conditions, target], rows), design.weights[rows]
        known[0] = 1
        known *= weights
        units = whitening(known @ known.T, len(rows)) @ known

        columns, count = (self.copies, self.copies.nodes) if copies else (design.columns, data.nodes)
        groups, along, squares = columns.lags(range(count), 1, order).reshape(count, order), [], []
        for part in np.array_split(groups, min(1 + groups.size * len(rows) // BATCH, count)):
            lags = columns.take(part.ravel(), rows)
            lags *= weights
            along.append(lags @ units.T)
            lags = lags.reshape(len(part), order, len(rows))
            squares.append(np.vecdot(lags[:, None], lags[:, :, None]))

        # Nothing was fitted to the copies.
        free = len(rows) * (1 - design.account.spent / len(data.age) * (not copies)) - 1 - len(conditions)
        free = np.where(self.is_untested[:, target] | (free - order < FEWEST_FREE), np.nan, free)
        free, innovations = np.repeat([free, self.innovations], count // data.nodes, axis=1)
        return _likelihood_ratios(
            np.vstack(along).reshape(count, order, -1), np.vstack(squares), free, innovations
        )

    def network(
        self, scores: np.ndarray, log_p: np.ndarray, lags: np.ndarray, settings: dict[str, Any]
    ) -> Network:
        """From [source, target] matrices. Only the pairs that would pass have ln p < 0."""
        data, fits = self.data, self.fits
        tests = [test for t in range(data.nodes) for test in self._tests(t, log_p[:, t], lags[:, t])]
        same_time = SameTime.of(data.study, [fit.residual for fit in fits])
        table = Table(tests + self.overruled, np.count_nonzero(~np.isnan(scores)), self.options.fdr)
        table = together.above_floor(together.with_arrows(table, same_time.is_tied), same_time.is_tied)
        sensors = Findings.silent(Status.NOT_TRIED, 0, 0)
        run = Run(data, self.options, fits, table, log_p, same_time, sensors, nonlinear_pairs(fits), {})
        return decided(run, notes.unread_angles(data.study.recording), scores=scores, **settings)

    def _tests(self, target: int, log_p: np.ndarray, lags: np.ndarray) -> list[Test]:
        """Each source's strongest lag, with the bootstrap's p."""
        fit, (background, chosen), claims = self.fits[target], self.conditions(target), []
        design, share = fit.design, -np.log(self.data.max_lag)
        for node in np.flatnonzero(log_p):
            given = (*background, *(term for term in chosen if chosen[term] != node))
            term = design.own_lags(node, lags[node])[-1]
            claims.append(Claim(term, given, share, log_p[node] + share, Link(term, 0, np.nan, 0)))
        tests = []
        for claim, found in zip(claims, tested(design, target, claims, fit.rows)):
            (test,) = claimed(fit, claim._replace(link=found.link))
            # The copies allow for chance, but not for the bias of short trials that have been centred.
            test = test.raised(found.log_p, found.rivals) if is_biased(design, fit.rows) else test
            tests.append(test._replace(drift=found.drift))
        return tests


def _likelihood_ratios(
    along: np.ndarray, squares: np.ndarray, free: np.ndarray, innovations: np.ndarray
) -> SourceFits:
    """χ² = -(free - order / 2 - 1) ln(1 - R²): Bartlett's form, which is close to χ² even on few samples.

    `along` holds each [source, lag]'s products with the orthonormal conditions, and last with the target's
    residual. Each lag's z² is χ² times the share of R² that it reaches alone.
    """
    left = (squares - along[..., :-1] @ along[..., :-1].mT) / innovations[:, None, None]
    products = along[..., -1:] / innovations[:, None, None] ** 0.5
    r_square, variance = explained(left, products, 1) + 1e-300, left.diagonal(0, 1, 2).clip(COLLINEAR)
    chi_square = -(free[:, None] - len(left.T) / 2 - 1) * np.log1p(-np.minimum(r_square, 1 - COLLINEAR))
    z_square = np.minimum(products[..., 0] ** 2 / variance, r_square) / r_square * chi_square
    return SourceFits(chi_square[:, 0], z_square.T, variance.T / free)
