"""The table of terms that may predict a target, and the groups of them that are tried together."""

from itertools import combinations, product
from math import comb
from typing import NamedTuple

import numpy as np

from effconn.data.columns import Columns
from effconn.inference import constants
from effconn.inference.prepare import Prepared
from effconn.search import all_groups

# Budgets of time.
MOST_FACTORS = 32  # readings, for all their products to be tried
PAIR_WORK, PAIR_OVERHEAD = 1e9, 2000  # readings × pairs × (samples × the estimator's cost + the overhead)
NEAR = 3  # the lags of squares, and of groups


class Terms(NamedTuple):
    """A column for each property, and a row for each term. The first are the readings' present values."""

    reading: np.ndarray
    factor: np.ndarray  # a second reading that multiplies it, or -1
    lag: np.ndarray
    node: np.ndarray  # -1 for a series that an account has added
    partner: np.ndarray  # the other node that it reads; or else the same
    sole: np.ndarray  # its node if it reads no other; or else -1
    line: np.ndarray  # its node if it is no product; or else -1
    log_share: np.ndarray  # ln of its share of a pair's error rate


def terms_of(data: Prepared, columns: Columns, orders: np.ndarray) -> Terms:
    """Every reading at every lag, to its own order if that is deeper; and then some products.

    A term's share is its lag's times its form's. Among 10 plain nodes with equal shares for 5 lags, a line
    has 1/5 × 0.8, and a square or a product has 1/5 × 0.2 / 10.
    """
    added = np.full(columns.nodes - len(data.readings), -1)
    node = np.r_[data.node, added]
    partner = np.r_[data.partner, added]
    lag, reading = np.divmod(np.arange(columns.at(0, columns.reach + 1)), columns.nodes)
    lines = np.array([reading, np.full_like(lag, -1), lag])
    if data.needs.linear:
        lines = lines[
            :, lag <= np.where(partner < 0, np.r_[orders.clip(data.max_lag), 0 * added], 1)[reading]
        ]
    reading, factor, lag = np.hstack([lines, _products(data)])

    # A node's readings split its share. So do the products and couplings that it has with each other node.
    of_line = (1 - constants.SIDE_SHARE * data.products) / np.bincount(data.node[data.partner < 0])
    other = np.where(factor < 0, partner[reading], node[factor])
    share = np.where(other < 0, of_line[node[reading]], constants.SIDE_SHARE / len(data.predicted))
    share *= np.r_[1, data.lag_shares, np.full(columns.reach, 1 / data.max_lag)][lag]
    node = node[reading]
    partner = np.where(other < 0, node, other)
    sole, line = np.where([node == partner, factor < 0], node, -1)
    return Terms(reading, factor, lag, node, partner, sole, line, np.log(share))


def _products(data: Prepared) -> np.ndarray:
    """(a, b, lag): each number's square at the first lags and, among a few, each two's product at lag 1."""
    readings = data.predicted[: len(data.predicted) * data.products]
    numbers = readings[np.take(data.study.recording.kinds, data.node[readings]) != "categorical"]
    squares = product(numbers, range(1, min(data.max_lag, NEAR) + 1))
    pairs = combinations(readings, 2) if len(readings) <= MOST_FACTORS else ()
    found = [(a, a, lag) for a, lag in squares] + [
        (a, b, 1) for a, b in pairs if data.node[a] != data.node[b]
    ]
    return np.array(found, int).reshape(-1, 3).T


def correlated_pairs(terms: Terms, gram: np.ndarray) -> np.ndarray:
    """Each near term with its next lag, and its closest peer: lines hide each other only if correlated."""
    (near,) = np.nonzero((terms.lag > 0) & (terms.lag <= NEAR + 1) & (terms.factor < 0))
    lengths = np.sqrt(gram.diagonal()[near]) + 1e-150
    size = abs(gram[np.ix_(near, near)]) / np.outer(lengths, lengths)
    reading, node, lag = terms.reading[near], terms.node[near], terms.lag[near]
    size[(node == node[:, None]) & (lag == lag[:, None])] = 0
    is_pair = (reading == reading[:, None]) & (lag == lag[:, None] + 1)
    is_pair[np.arange(len(near)), np.where(node == node[:, None], 0, size).argmax(axis=1)] = True
    return near[np.argwhere(np.triu(is_pair | is_pair.T) & (size > constants.CORRELATED))]


def affordable_pairs(data: Prepared, columns: Columns) -> tuple[np.ndarray, str]:
    """For an estimator that sees synergy: all pairs at the lags of most weight, and words for those."""
    deepest = data.max_lag if data.lag_shares[0] == data.lag_shares[-1] else min(data.max_lag, NEAR)
    (usable,) = np.nonzero(~data.is_covariate)
    most = PAIR_WORK / (len(columns.rows) * data.needs.cost + PAIR_OVERHEAD) / len(usable)
    for depth in (deepest, 1):
        if comb(len(usable) * depth, 2) <= most:
            name = "all" if depth == data.max_lag else f"lags 1 to {depth}" if depth > 1 else "lag 1"
            return all_groups(columns.lags(usable, 1, depth), 2), name
    return np.empty((0, 2), int), "none"
