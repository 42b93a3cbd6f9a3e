"""The table of terms that may predict a target, and the groups of them that are tried together."""

from math import comb
from typing import NamedTuple

import numpy as np

from effconn.data.columns import Columns
from effconn.inference import constants
from effconn.inference.prepare import Prepared
from effconn.search import all_groups

# Budgets of time.
PRODUCT_WORK, FEWEST_ROWS = 2e8, 1000  # readings³ × rows in which to seek products, and the fewest rows
PRODUCT_LAGS, SQUARE_LAGS, PRODUCTS_A_TARGET = 2, 8, 6
PAIR_WORK, PAIR_OVERHEAD = 1e9, 2000  # readings × pairs × (samples × the estimator's cost + the overhead)
GROUP_LAGS = 3


class Terms(NamedTuple):
    """A column for each property, and a row for each term. The first rows are the readings' present values."""

    reading: np.ndarray
    factor: np.ndarray  # a second reading that multiplies it, or -1
    lag: np.ndarray
    node: np.ndarray  # -1 for a series that an account has added
    partner: np.ndarray  # the other node that it reads; or else the same
    log_share: np.ndarray  # ln of its share of a pair's error rate


def terms_of(data: Prepared, columns: Columns, orders: np.ndarray, products: np.ndarray) -> Terms:
    """Every reading at every lag, to its own order if that is deeper; and then some (a, b, lag) products."""
    added = np.full(columns.nodes - len(data.readings), -1)
    node, partner = np.r_[data.node, added], np.r_[[reading.partner for reading in data.readings], added]
    is_coupling = partner >= 0
    count = np.bincount(data.node[partner[: len(data.node)] < 0])[node]
    # An angle has three readings of its own, and two with each other angle.
    count += 2 * np.isin(node, [*node[is_coupling], *partner[is_coupling]])

    lag, reading = np.divmod(np.arange(columns.at(0, columns.reach + 1)), columns.nodes)
    if data.needs.linear:
        deepest = np.where(is_coupling, 1, np.r_[np.maximum(orders, data.max_lag), 0 * added])
        lag, reading = (own[lag <= deepest[reading]] for own in (lag, reading))
    a, b, product_lag = products.T
    factor = np.r_[np.full(len(lag), -1), b]
    lag, reading = np.r_[lag, product_lag], np.r_[reading, a]
    of_form = 1 - constants.SIDE_SHARE * data.products, constants.SIDE_SHARE / len(data.predicted)
    of_lag = np.r_[1, data.lag_shares, np.full(columns.reach, 1 / data.max_lag)]
    share = np.where(is_coupling[reading], 1, of_lag[lag]) * np.where(factor < 0, *of_form) / count[reading]
    other = np.where(factor < 0, np.where(is_coupling, partner, node)[reading], node[factor])
    return Terms(reading, factor, lag, node[reading], other, np.log(share))


def promising_products(data: Prepared, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The (a, b, lag) products of two readings that best predict some node's shocks, by a score test.

    It is z² = (Σ a b e)² / Σ (a b e)², with White's (1980) variance. The shocks e are net of one own lag
    alone, since more can imitate a product of smooth signals.
    """
    count, found = len(data.predicted), [np.empty((0, 3), int)]
    if not data.products:
        return found[0]
    rows = np.flatnonzero(data.is_row)[: max(int(PRODUCT_WORK / count**2), FEWEST_ROWS)]
    shocks, columns = (data.shocks(x, 1)[0] * weights**2)[:, rows], data.lagged(x[data.predicted])
    shocks = _unit(shocks).clip(-constants.CLIP, constants.CLIP)
    a, b = np.triu_indices(count)
    may_pair = count**3 * len(rows) <= PRODUCT_WORK * 5
    lags = np.arange(1, min(data.max_lag, SQUARE_LAGS) + 1)
    tried = [np.c_[a, b, 0 * a + lag][(a == b) | (may_pair and lag <= PRODUCT_LAGS)] for lag in lags]
    tried = np.vstack(tried)
    # The square of a state, or its product with another of that node's, is nothing new.
    is_state = np.array(data.study.recording.kinds)[node := data.node[data.predicted]] == "categorical"
    tried = tried[(node[tried[:, 0]] != node[tried[:, 1]]) | ~is_state[tried[:, 0]]]
    values = _unit(columns.take(np.arange(columns.at(0, lags[-1] + 1)), rows)).clip(
        -constants.CLIP, constants.CLIP
    )
    z_square = []
    for first, second, lag in (part.T for part in np.array_split(tried, 1 + len(tried) * len(rows) // 2**19)):
        both = values[columns.at(first, lag)] * values[columns.at(second, lag)]
        both -= both.mean(axis=1, keepdims=True)
        z_square.append((both @ shocks.T) ** 2 / (both**2 @ shocks.T**2 + 1e-30))
    merit = np.vstack(z_square) + 2 * np.log(data.lag_shares / data.lag_shares[0])[tried[:, 2:] - 1]
    least = np.sort(merit, axis=0)[-PRODUCTS_A_TARGET:][:1].clip(constants.PROMISING)
    first, second, lag = tried[(merit >= least).any(axis=1)].T
    return np.c_[data.predicted[first], data.predicted[second], lag]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (rows.std(axis=1, keepdims=True) + 1e-300)


def correlated_pairs(terms: Terms, gram: np.ndarray) -> np.ndarray:
    """Each near term with its next lag, and with its closest peer: lines hide each other only if they correlate."""
    (near,) = np.nonzero((terms.lag > 0) & (terms.lag <= GROUP_LAGS + 1) & (terms.factor < 0))
    lengths = np.sqrt(gram.diagonal()[near]) + 1e-150
    size = abs(gram[np.ix_(near, near)]) / np.outer(lengths, lengths)
    reading, node, lag = terms.reading[near], terms.node[near], terms.lag[near]
    size[(node == node[:, None]) & (lag == lag[:, None])] = 0
    is_pair = (reading == reading[:, None]) & (lag == lag[:, None] + 1)
    is_pair[np.arange(len(near)), np.where(node == node[:, None], 0, size).argmax(axis=1)] = True
    return near[np.argwhere(np.triu(is_pair | is_pair.T) & (size > constants.CORRELATED))]


def affordable_pairs(data: Prepared, columns: Columns) -> tuple[np.ndarray, str]:
    """For an estimator that sees synergy: all pairs at the lags of most weight, and words for those."""
    deepest = data.max_lag if data.lag_shares[0] == data.lag_shares[-1] else min(data.max_lag, GROUP_LAGS)
    (usable,) = np.nonzero(~data.is_covariate)
    most = PAIR_WORK / (len(columns.rows) * data.needs.cost + PAIR_OVERHEAD) / len(usable)
    for depth, name in [
        (deepest, "all" if deepest == data.max_lag else f"lags 1 to {deepest}"),
        (1, "lag 1"),
    ]:
        if comb(len(usable) * depth, 2) <= most:
            return all_groups(columns.lags(usable, 1, depth), 2), name
    return np.empty((0, 2), int), "none"
