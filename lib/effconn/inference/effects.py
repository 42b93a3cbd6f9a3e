"""How much each source moves a target: the sum of its lags' coefficients, with a standard error."""

from collections.abc import Sequence

import numpy as np

from effconn.inference.contest import Contest
from effconn.inference.fit import Fit
from effconn.inference.instruments import biases, instrumented
from effconn.inference.plan import Plan, Term
from effconn.inference.select import Selection, nodes_in
from effconn.inference.tables import SEARCH_LEVEL
from effconn.linear.cholesky import COLLINEAR, ROUGH
from effconn.linear.slopes import Effects, Regression, Slopes, standard_error
from effconn.papers.findings import effects_of


def straightened(plan: Plan, target: int, terms: Sequence[Term]) -> list[Term]:
    """The same terms, with each source on its first channel, and beside any product its factors.

    The nodes are centred, so a factor's coefficient is then the slope at their means.
    """
    straight = []
    for term in terms:
        if not nodes_in(plan, term, target):
            straight.append(term)
            continue
        columns = tuple(c if plan.is_state[plan.columns.node(c)] else plan.plain(c) for c in term)
        straight += [*zip(columns), columns]
    background = set(zip(plan.background(target)))
    return [term for term in dict.fromkeys(straight) if term not in background]


def lags_of(plan: Plan, target: int, terms: Sequence[Term]) -> dict[int, list[Term]]:
    """For each source, those of these terms whose coefficients add up to its effect."""
    lags: dict[int, list[Term]] = {}
    for term in terms:
        channel = plan.columns.node(term[0])
        if (
            len(term) == 1
            and channel in nodes_in(plan, term, target)
            and not (plan.is_state[channel] or plan.is_state[target])
        ):
            lags.setdefault(channel, []).append(term)
    return lags


def needs_instruments(contest: Contest) -> bool:
    """Whether the trials' means would bias the coefficients. Instruments cannot stand in for their curves."""
    return len(contest.in_trials) == 1 and biases(contest)


def regression(contest: Contest) -> Regression:
    """The contest's, without any bias from the trials' means."""
    return instrumented(contest) if needs_instruments(contest) else contest.regression


def slopes(contest: Contest) -> Slopes:
    """The coefficients of the background and then of the terms, net of the rivals."""
    return regression(contest).slopes(len(contest.shared))


def net_effects(contest: Contest) -> Effects:
    """Each node's effect in a contest of `straightened` terms, and its error, in standard deviations."""
    plan, terms = contest.plan, contest.terms
    effects, lags = Effects.unknown(len(plan.allowed)), lags_of(plan, contest.target, terms)
    if lags and len(contest.rows):
        first = len(contest.shared) + len(contest.background)
        fit = regression(contest).sums([[first + terms.index(term) for term in own] for own in lags.values()])
        errors = standard_error(fit.weights[:, None], fit.residual[None], fit.free)
        effects.put(list(lags), fit.weights.dot(fit.target), errors)
    return effects


def all_effects(contest: Contest, selection: Selection) -> Effects:
    """The same for every tested node, in the data's units.

    A node that the search passed over gets one lag: any that stands out, having answered for the others, or
    else the nearest. Its best lag would flatter it.
    """
    plan, target = contest.plan, contest.target
    if not plan.needs.linear or target >= len(plan.allowed):
        return Effects.unknown(len(plan.allowed))
    terms, nearest = straightened(plan, target, selection.terms), plan.pasts[target].nearest
    contest = contest.with_terms(terms)
    effects, is_other = net_effects(contest), ~np.isnan(selection.log_p)
    is_other[list(selection.claims)] = False
    (others,) = is_other.nonzero()
    stands_out = selection.pair_log_p[others] < np.log(SEARCH_LEVEL)
    columns = plan.columns.at(others, np.where(stands_out, plan.columns.lag(selection.best[others]), nearest))
    if contest.is_contested:
        effects.put(others, *_each_added(contest, columns))
    else:  # The search's covariance has the textbook's figures, at no cost.
        given = [*selection.background, *(term[0] for term in terms if len(term) == 1)]
        plain = effects_of(plan.bound[nearest][1], plan.columns, target, given, columns[:, None])
        effects.put(others, *plain.times(plan.spread / plan.spread[target]).at(others))
    return effects.times(plan.in_data_units(target))


def _each_added(contest: Contest, columns: np.ndarray) -> Effects:
    """The coefficient that each of these columns would have in the contest, and its error."""
    if not len(columns) or not len(contest.rows):
        return Effects.unknown(len(columns))
    fit, values = Fit(contest, contest.terms), contest.plan.numbers.take(columns, contest.rows)
    values, known = contest.absorb(np.nan_to_num(values)), fit.conditions
    values -= values @ known.T @ known
    squares = np.einsum("ct,ct->c", values, values)
    weights = values / np.where(squares > ROUGH * COLLINEAR * fit.samples, squares, np.nan)[:, None]
    return Effects(weights @ fit.residual, standard_error(weights[:, None], fit.residual[None], fit.free))
