"""A claim's test by an estimator other than a regression. The rivals' fit is one more of its conditions."""

import numpy as np

from effconn.data.columns import Columns
from effconn.inference.fit import Fit
from effconn.inference.select import Claim
from effconn.papers.findings import Link, measured
from effconn.significance import Pooled, Question, Surrogates, make_test

RIVAL_BINS = 4  # levels of the rivals' fit, where states are counted; each divides the samples in a cell


def estimated(fit: Fit, claim: Claim, *, rotate: bool = False) -> tuple[float, Link]:
    """ln p by the estimator's own null, or against rotations of the source in time; and the link's bits."""
    contest, plan, (source,) = fit.contest, fit.contest.plan, claim.term
    columns, model = plan.bound[1]
    is_new = contest.admitted or contest.is_part
    if claim.measured and plan.needs.states and not (is_new or rotate):  # States have no sign to ask for.
        return claim.log_p, Link(source, claim.measured.bits, np.nan, claim.measured.samples)
    target, tested, *conditions = contest.target, source, *(column for (column,) in claim.given)
    if is_new:
        columns = Columns(table_of(fit))
        model = plan.estimator.bind(columns)
        target, tested, *conditions = range(columns.nodes)
    question = Question(target, conditions, model.given(target, conditions))
    link = measured(question.round, tested, np.nan)._replace(column=source)
    if not (is_new or rotate):
        return claim.log_p, link
    rng = np.random.default_rng([plan.seed, contest.target, source])
    test = make_test("analytic", plan.estimator, columns, rng)
    if rotate:
        test = Pooled(Surrogates(plan.estimator, columns, "rotate", rng))
    (log_p,) = test(question, np.array([[tested]]), np.array([link.bits]), np.array([link.samples]), 1.0)
    return min(float(log_p), 0.0), link


def table_of(fit: Fit) -> np.ndarray:
    """The target, the source and the conditions as the estimator sees them, and then the rivals' fit."""
    contest = fit.contest
    columns = [contest.target, *(column for (column,) in [*fit.link, *contest.background, *fit.given])]
    values = contest.plan.readings.take(columns, contest.rows)
    return np.vstack([values, rivals_fit(fit)]) if contest.admitted else values


def rivals_part(fit: Fit) -> np.ndarray:
    """The part of the target that the admitted rivals explain: all but the lags' part and the residual."""
    contest, first = fit.contest, len(fit.contest.shared)
    lags = contest.lagged[np.array(fit.places[first : fit.known], np.int64) - first]
    return contest.lagged[-1] - fit.steps.coefficients(fit.known)[first : fit.known] @ lags - fit.residual


def rivals_fit(fit: Fit) -> np.ndarray:
    """The same as the estimator sees it: if states are counted, in equal bins that ignore outliers."""
    explained = rivals_part(fit)
    if not fit.contest.plan.needs.states:
        return explained
    low, high = np.quantile(explained, [0.01, 0.99])
    return np.clip(np.floor((explained - low) / max(high - low, 1e-12) * RIVAL_BINS), 0, RIVAL_BINS - 1)
