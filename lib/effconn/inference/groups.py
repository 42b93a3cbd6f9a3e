"""Which groups of sources `infer` can afford to try together, when none passes alone."""

from functools import reduce
from math import comb
from operator import and_

import numpy as np

from effconn.data.columns import Columns
from effconn.estimators import Needs
from effconn.search import all_groups

Groups = dict[int, np.ndarray]  # for each size, a (count, size) array of columns

WORK = 1e9  # nodes × pairs × samples × the estimator's cost; a budget of a few seconds
OVERHEAD = 2000  # a pair's p-value costs as much as counting this many samples
# Conventions: a column is paired with its few closest, if each would hide over a third of the other's
# variance.
CORRELATED, PARTNERS = 0.6, 3
ROWS = 2000  # enough to know a correlation to about 0.02
LEAST_WEIGHT = 0.1  # of the first lag's, for a lag to be in groups: by default, lags 1 to 3
BLOCK = 256  # columns whose correlations are held at once


def affordable_groups(
    numbers: Columns, needs: Needs, usable: np.ndarray, lag_weights: np.ndarray
) -> tuple[Groups, str]:
    """Groups of the `usable` channels' columns at the lags of most weight, and words for their pairs."""
    reach, deepest = len(lag_weights), int(np.sum(lag_weights > lag_weights[0] * LEAST_WEIGHT))
    channels = np.flatnonzero(usable)
    if needs.linear:
        pairs = _correlated(numbers, numbers.lags(channels, 1, deepest))
        # What is new in a rhythm shows only in three lags at once.
        first = pairs[pairs[:, 1] - pairs[:, 0] == numbers.nodes, :1]
        runs = first[numbers.lag(first[:, 0]) + 2 <= deepest] + numbers.nodes * np.arange(3)
        return {size: own for size, own in [(2, pairs), (3, runs)] if len(own)}, "correlated"
    most = WORK / (len(numbers.rows) * needs.cost + OVERHEAD) / len(channels)
    for depth, name in [(deepest, "all" if deepest == reach else f"lags 1 to {deepest}"), (1, "lag 1")]:
        if comb(len(channels) * depth, 2) <= most:
            return {2: all_groups(numbers.lags(channels, 1, depth), 2)}, name
    return {}, "none"


def among(groups: np.ndarray, columns: np.ndarray, count: int) -> np.ndarray:
    """The groups whose members are all among these columns, of so many."""
    is_among = np.zeros(count, bool)
    is_among[columns] = True
    return groups.compress(reduce(and_, is_among[groups.T]), axis=0)


def all_among(groups: Groups, columns: np.ndarray, count: int) -> Groups:
    """The same for every size. One with none is left out."""
    return {size: kept for size, own in groups.items() if len(kept := among(own, columns, count))}


def _correlated(numbers: Columns, columns: np.ndarray) -> np.ndarray:
    """Each column's closest partners: linear effects hide each other only if their sources correlate."""
    values = numbers.take(columns, slice(None, None, -(-len(numbers.rows) // ROWS))).astype(np.float32)
    values[np.isnan(values)] = 0
    values -= values.mean(axis=1, keepdims=True)
    values /= np.linalg.norm(values, axis=1, keepdims=True) + 1e-30
    pairs = []
    for start in range(0, len(columns), BLOCK):
        size = abs(values[start : start + BLOCK] @ values.T)
        rows = np.arange(len(size))
        size[rows, start + rows] = 0
        # A node's next lag always counts, since the two make its change, however alike other nodes are.
        is_next = columns[start : start + BLOCK, None] + numbers.nodes == columns
        pairs.append(np.argwhere(is_next & (size > CORRELATED)) + np.array([start, 0]))
        for _ in range(PARTNERS):
            partner = size.argmax(axis=1)
            pairs.append(np.column_stack([start + rows, partner])[size[rows, partner] > CORRELATED])
            size[rows, partner] = 0
    return np.unique(np.sort(columns[np.vstack(pairs)], axis=1), axis=0)
