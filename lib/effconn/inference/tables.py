"""The candidates of one search, and their weights: all the lagged columns, or a shortlist with products."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from effconn.data.columns import Columns
from effconn.estimators import Model
from effconn.inference.groups import Groups, all_among
from effconn.inference.plan import Plan, Term

SEARCH_LEVEL = 0.05  # the chance that a round of the search admits a false condition; a convention
PRODUCT_SHARE = 0.2  # of a pair's error rate, for its squares and products; it raises a line's z by under 0.1


class Table(NamedTuple):
    """What a `Search` needs. It numbers things as `columns` does, and `term` says what each one is."""

    columns: Columns
    model: Model
    target: int
    background: list[int]
    candidates: np.ndarray
    groups: Groups
    term: Callable[[int], Term]
    lagged: np.ndarray  # for each number, its column in the plan, or -1 for a product
    log_weights: np.ndarray  # for each number, ln of its share of a pair's error rate


def whole_table(plan: Plan, target: int) -> Table:
    """Every lag of the target and of its possible sources, on the model that all targets share."""
    background, (_, step, nearest) = plan.background(target), plan.pasts[target]
    columns, model = plan.bound[nearest]
    own = [
        c for lag in range(step, plan.max_lag + 1, step) if (c := columns.at(target, lag)) not in background
    ]
    candidates = np.concatenate(
        [np.array(own, np.int64), columns.lags(plan.sources(target), nearest, plan.max_lag)]
    )
    log_weights = column_weights(plan, target)
    lagged = np.arange(len(log_weights))
    groups = all_among(plan.groups, candidates, len(log_weights))
    return Table(columns, model, target, background, candidates, groups, _alone, lagged, log_weights)


def short_table(
    plan: Plan, target: int, known: np.ndarray, terms: Sequence[Term], values: np.ndarray
) -> Table:
    """The `values` of these terms, after rows that hold the target and then its conditions."""
    columns, first = Columns(np.vstack([known, values])), len(known)
    lagged = np.array([term[0] if len(term) == 1 else -1 for term in terms])
    number = np.full(plan.columns.at(0, plan.max_lag + 1), -1)
    number[lagged[lagged >= 0]] = first + np.flatnonzero(lagged >= 0)
    groups = {
        size: number[own] for size, own in all_among(plan.groups, lagged[lagged >= 0], len(number)).items()
    }
    weights, share = column_weights(plan, target), product_share(plan)
    log_weights = [min(weights[term[0]], weights[term[-1]]) + share * (len(term) - 1) for term in terms]
    return Table(
        columns,
        plan.estimator.bind(columns),
        0,
        list(range(1, first)),
        first + np.arange(len(terms)),
        groups,
        lambda number: terms[number - first],
        np.r_[np.full(first, -1), lagged],
        np.r_[np.zeros(first), log_weights],
    )


def column_weights(plan: Plan, target: int) -> np.ndarray:
    """ln of each column's share of its pair's error rate. Those that are no source get an average share."""
    if (nearest := plan.pasts[target].nearest) not in plan.log_weights:
        by_lag = np.full(plan.columns.reach + 1, 1 / plan.max_lag)
        weights = plan.lag_weights[: plan.max_lag + 1 - nearest]
        by_lag[nearest : plan.max_lag + 1] = weights / weights.sum() * (1 - PRODUCT_SHARE * plan.products)
        plan.log_weights[nearest] = np.add.outer(np.log(by_lag), np.log(plan.share)).ravel()
    return plan.log_weights[nearest]


def term_weight(plan: Plan, target: int, term: Term) -> float:
    """The same for one term, which may be a product."""
    return float(column_weights(plan, target)[list(term)].min() + product_share(plan) * (len(term) - 1))


def product_share(plan: Plan) -> float:
    """ln of a product's weight over its further factor's. A node has a product with each channel."""
    return math.log(PRODUCT_SHARE / (1 - PRODUCT_SHARE) / len(plan.channels))


def _alone(column: int) -> Term:
    return (column,)
