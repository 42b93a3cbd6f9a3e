"""One claim's test, given the rivals that were admitted, and with its variance's inflation undone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from effconn.estimators.tails import chi_square, deflate, log_f_tail
from effconn.inference.contest import SPARE, Contest
from effconn.inference.estimated import estimated
from effconn.inference.fit import Fit
from effconn.inference.inflation import MEMORY, VOLATILITY, inflation_factors, inflations_of
from effconn.inference.instruments import biases, instrumented_log_p
from effconn.inference.plan import Term
from effconn.inference.residuals import Residuals, of_regression, residuals_of
from effconn.inference.rivals import baselines
from effconn.inference.select import Claim
from effconn.papers.findings import Link
from effconn.significance import any_of

MATERIAL = 1.25  # a convention: a rival is named if it takes a fifth of a link's χ²
BEYOND_DOUBT = -100  # a ln p that the finite set of rotations could only blur


class Verdict(NamedTuple):
    """A claim, after its retest."""

    term: Term
    log_p: float  # for the pair, having answered for all its terms
    robust_log_p: float  # the same for the claim as it was selected, with White's variance alone
    link: Link  # the term's bits, samples and sign
    rivals: tuple[str, ...]  # those that cost it evidence, the worst first; admitted ones share one loss
    reason: str = ""  # in words, where their names do not say enough


class Retested(NamedTuple):
    log_p: float
    link: Link
    residuals: Residuals | None  # unless no kind of inflation applies


def retest(contest: Contest, claim: Claim, *, selected: bool = True) -> Verdict:
    """The claim's test beside the rivals, with χ² / Π inflation factors in the place of its χ².

    The product treats the kinds of inflation as independent, which errs on the safe side where they overlap.
    """
    plan, fit = contest.plan, Fit(contest, claim.given, [claim.term])
    test = _by_regression if plan.needs.linear else _by_estimator
    if not fit.samples or not (tested := test(fit, claim)):
        link = Link(claim.term[0], np.nan, np.nan, fit.samples)
        return Verdict(claim.term, 0.0, claim.pair_log_p, link, contest.admitted)
    log_p, link, residuals = tested
    factors = inflation_factors(residuals) if residuals else {}
    # For each rival, the factor by which it cut the link's χ².
    losses = {name: _ratio(claim.log_p, log_p) for name in contest.admitted} | factors
    log_p = deflate(log_p, math.prod(factors.values()), residuals.degrees if residuals else 1)

    if plan.needs.linear and biases(contest):
        # That test has White's variance already. It has no curves in the trials, so both must pass beside
        # any.
        others = math.prod(factor for name, factor in factors.items() if name != VOLATILITY.name)
        unbiased = deflate(instrumented_log_p(fit), others)
        log_p = max(unbiased, log_p) if len(contest.in_trials) > 1 else unbiased
        losses[baselines.BASELINES.name] = _ratio(claim.log_p, log_p)
    elif log_p > BEYOND_DOUBT and _needs_rotating(fit, selected):
        rotated = max(log_p, estimated(fit, claim, rotate=True)[0])
        losses[MEMORY.name] = factors.get(MEMORY.name, 1) * _ratio(log_p, rotated)
        log_p = rotated

    named = sorted((name for name in losses if losses[name] > MATERIAL), key=lambda name: -losses[name])
    robust = deflate(claim.log_p, factors.get(VOLATILITY.name, 1))
    log_p, robust = any_of(np.array([log_p, robust]), claim.log_weight).tolist()
    return Verdict(claim.term, log_p, robust, link, tuple(named))


def best_of(verdicts: Sequence[Verdict]) -> Verdict:
    return min(verdicts, key=lambda verdict: verdict.log_p)


def _by_regression(fit: Fit, claim: Claim) -> Retested | None:
    """The F test and bits = -½ log₂ (1 - partial r²), unless the conditions leave nothing to test."""
    plan, (column, *other_factor) = fit.contest.plan, claim.term
    residuals, effect, free = of_regression(fit)
    if free + 1 < SPARE or math.isnan(effect):
        return None
    has_slope = not (
        other_factor or plan.is_state[fit.contest.target] or plan.is_state[plan.columns.node(column)]
    )
    sign = math.copysign(1, effect) if has_slope else np.nan
    unexplained = 1.0 if math.isnan(residuals.explained) else 1 - residuals.explained
    link = Link(column, -math.log2(unexplained) / 2, np.nan, fit.samples, sign)
    return Retested(float(log_f_tail(unexplained, 1, free)), link, residuals)


def _by_estimator(fit: Fit, claim: Claim) -> Retested | None:
    return Retested(*estimated(fit, claim), residuals_of(fit) if inflations_of(fit.contest) else None)


def _ratio(log_p: float, weaker: float) -> float:
    return chi_square(log_p) / (chi_square(weaker) + 1e-9)


def _needs_rotating(fit: Fit, selected: bool) -> bool:
    contest, plan = fit.contest, fit.contest.plan
    if not plan.needs.states:  # A selected source has met its own rotations, and the others only a pool.
        return not plan.needs.linear and not selected
    # A few states cannot hold a hidden memory or a season, so a target that shows one must also beat them.
    shows_one = contest.admitted or len(contest.own_lags(fit.places)) > 1
    return bool(shows_one) and MEMORY.name in plan.safeguards
