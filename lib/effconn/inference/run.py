"""The steps of `infer`, up to its decision, so that a study can share them and add tests of its own."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from effconn import estimators
from effconn._util import checks
from effconn.estimators import ksg
from effconn.estimators.ksg import KSG
from effconn.inference import constants, together
from effconn.inference.assumptions import nonlinear_pairs
from effconn.inference.evidence import SPARE
from effconn.inference.fits import Fit
from effconn.inference.likeliest import fits_of
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import safeguards_named
from effconn.inference.same_time import SameTime
from effconn.inference.settings import RunOptions
from effconn.inference.table import Pair, Table, Test, tests_of
from effconn.papers.study import Study
from effconn.sensors import Findings

# More neighbours than an estimate wants: they blur the bits a little, and scatter them much less.
FOR_TESTING = KSG(neighbours=8, queries=10_000)
NEIGHBOUR_WORK = 4e7  # targets × nodes × lags × samples^1.5: a budget of up to about 20 seconds


class Run(NamedTuple):
    """All the evidence on one recording."""

    data: Prepared
    options: RunOptions
    fits: list[Fit]  # the likeliest, for each predicted reading
    table: Table
    scores: np.ndarray  # [source, target]: ln p in the recording as it is; NaN for an untested pair
    same_time: SameTime
    sensors: Findings
    nonlinear: list[Pair]  # with an effect that no term and no second opinion followed
    second_opinion: Sequence[Fit] = ()


def examined(study: Study, options: RunOptions) -> Run:
    """Prepare, search each account, test, and ask for more where residuals move together."""
    data = prepared(study, options)
    recorded, fits, overall = fits_of(data, options.fdr, n_jobs=options.n_jobs, cache=options.cache)
    same_time = SameTime.of(study, [fit.residual for fit in fits if fit.target < data.nodes])

    nonlinear = nonlinear_pairs(fits) if data.needs.linear else []
    second = _second_opinion(data, options, nonlinear, same_time)
    doubted = [fit.node for fit in second]
    # A node's readings share its error rate equally, but for what goes to a second opinion.
    shares = 1 / np.bincount(data.node[data.predicted])
    shares[doubted] *= 1 - constants.SIDE_SHARE
    for fit in fits:
        fit.log_share = math.log(shares[fit.node])
    for fit in second:
        fit.log_share = math.log(constants.SIDE_SHARE)
    tests = tests_of(fits + second) + overruled(recorded, fits)

    scores = scores_of(recorded, [test for test in tests if not test.fit.design.account.names])
    table = Table(tests, np.sum(~np.isnan(scores)) or 1, options.fdr)
    is_tied = same_time.is_tied  # before any model has explained some
    table, same_time, sensors = together.with_sensors(table, overall, same_time)
    table = together.above_floor(together.with_arrows(table, is_tied), same_time.is_tied)
    for test in table.passing.values():  # A link that only another account shows takes its place from there.
        scores[test.pair] = np.fmin(scores[test.pair], test.log_p)
    nonlinear = [pair for pair in nonlinear if pair[1] not in doubted]
    return Run(data, options, fits, table, scores, same_time, sensors, nonlinear, second)


def prepared(study: Study, options: RunOptions, **how: Any) -> Prepared:
    """With the estimator that the checked options stand for. `how` is as for `Prepared`."""
    estimator, recording = options.estimator, study.recording
    if estimator == "auto":  # Ratings and counts do far better as numbers than as states.
        estimator = "discrete" if set(recording.kinds) == {"categorical"} else "gaussian"
    chosen = estimators.choose(FOR_TESTING if estimator == "ksg" else estimator, recording, takes_words=True)
    products = options.estimator == "auto"
    return Prepared(
        study,
        chosen,
        options.max_lag,
        safeguards_named(options.safeguards),
        checks.seed_of(options.rng),
        products=products,
        like=options.like,
        **how,
    )


def overruled(recorded: Sequence[Fit], fits: Sequence[Fit]) -> list[Test]:
    """What the recording as it is claims of the targets for which another account is likelier, at p = 1.

    These only rank the pairs and show which are doubtful, so each source's surest claim is enough.
    """
    losers = [_with_surest_claims(first) for first, fit in zip(recorded, fits) if fit is not first]
    rivals = {fit.target: fit.design.account.names for fit in fits}
    return [
        test._replace(before=test.log_p, is_overruled=True).raised(0, rivals[test.fit.target])
        for test in tests_of(losers)
    ]


def _with_surest_claims(fit: Fit) -> Fit:
    claims = sorted(fit.claims, key=lambda claim: -claim.log_p)
    return replace(fit, claims=[*{fit.design.terms.node[claim.term]: claim for claim in claims}.values()])


def scores_of(fits: Sequence[Fit], tests: Sequence[Test]) -> np.ndarray:
    """[source, target]: each pair's ln p by its robust test, or by the search's if it came nowhere near."""
    data = fits[0].design.data
    log_p = np.full((data.nodes, data.nodes), np.nan)
    for fit in fits:
        log_p[:, fit.node] = np.fmin(log_p[:, fit.node], fit.log_p)
    robust = [(test.before if test.is_overruled else test.log_p, test.pair) for test in tests]
    for value, pair in sorted(robust, reverse=True):
        log_p[pair] = value
    # A pair needs some samples at which both of its nodes were recorded, a few lags apart at most.
    if not (seen := data.is_present[: data.nodes]).all():
        recent = ndimage.maximum_filter1d(seen, 2 * data.max_lag + 1).astype(np.float32)
        log_p[recent @ (seen & data.is_row).T <= SPARE + data.max_lag] = np.nan
    return np.where(data.study.allowed, log_p, np.nan)


def _second_opinion(
    data: Prepared, options: RunOptions, nonlinear: Sequence[Pair], same_time: SameTime
) -> list[Fit]:
    """Searches by a model-free estimator, for the targets for which a regression may not do, if affordable.

    It cannot reverse time, so it is not asked about a target whose residual moves with others.
    """
    estimator, doubted = "ksg", {target for _, target in nonlinear}
    work = len(doubted) * data.nodes * min(data.reach, KSG.needs.most_lags) * len(data.age) ** 1.5
    if "continuous" not in data.study.recording.kinds:  # Numbers may be labels, and counting them is cheap.
        estimator, doubted = "discrete", set(data.study.targets)
    elif ksg.LOAD_ERROR or work > NEIGHBOUR_WORK:
        return []
    if not (
        targets := [
            node for node in sorted(doubted) if data.products and not same_time.is_tied[:, node].any()
        ]
    ):
        return []
    other = prepared(data.study, options._replace(estimator=estimator))
    return fits_of(other, 0, targets, n_jobs=options.n_jobs, cache=options.cache).likeliest
