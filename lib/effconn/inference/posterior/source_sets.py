"""One target's part of `posterior`: the evidence for each set of sources, summed by kind."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np

from effconn.estimators.discrete import Discrete, DiscreteModel
from effconn.estimators.tails import chi_square
from effconn.inference import constants
from effconn.inference.posterior.bayes import BayesFactors
from effconn.inference.safeguards import DEEP_PAST, MEMORY
from effconn.inference.selection import Fit
from effconn.inference.table import tests_of
from effconn.search import all_groups

MOST_SOURCES = 4  # a budget of time
MOST_SETS = 20_000  # of one size, for one target: a budget of time
FEWEST_PARENTS = 8  # sets that are extended, however many the candidates: a convention
#: Each kind of set has so many members, of which so many are the target's own lags.
SIZE, OWN = np.tril_indices(MOST_SOURCES + 1)


class SetSums(NamedTuple):
    """A target's Bayes factors, in units of the largest."""

    mass: np.ndarray  # their sum over each kind of set
    members: np.ndarray  # [kind, node, lag]: the same over the sets that hold that lag, or at 0 any lag
    model: DiscreteModel
    background: list[int]  # the model's columns that were given
    own_past: Sequence[int] = ()  # the target's lags among those
    rivals: Sequence[str] = ()  # the safeguards that had a say


def weighed(recorded: Sequence[Fit], fits: Sequence[Fit], target: int) -> tuple[SetSums, SetSums]:
    """In the recording as it is, and then with what the target's likeliest fit allows for."""
    fit, plain = fits[target], _sums(recorded[target], [], 1)
    data, columns, rivals = fit.design.data, fit.design.estimated, [*fit.design.account.names]
    deep = [term for term in fit.chosen if columns.lag(term) > data.max_lag and DEEP_PAST in data.safeguards]
    # So many samples count as one: the factor by which the robust test cuts a source's χ².
    inflation = max(
        (chi_square(test.claim.log_p) / chi_square(test.log_p + test.log_share) for test in tests_of(fit)),
        default=1,
    )
    inflation = inflation if inflation > constants.LEAST_INFLATION else 1
    rivals += [DEEP_PAST] * bool(deep) + [MEMORY] * (inflation > 1)
    careful = _sums(fit, fit.background + deep, inflation) if rivals else plain
    return plain, careful._replace(own_past=[*map(columns.lag, deep)], rivals=rivals)


def _sums(fit: Fit, background: list[int], inflation: float) -> SetSums:
    model, columns, nodes = fit.model, fit.design.estimated, fit.design.data.nodes
    max_lag, seen = (
        columns.max_lag,
        columns.complete([c for c in fit.chosen if columns.node(c) != fit.target])[1],
    )
    if not seen.all():  # Where a real source is missing, anything like it would seem to be one.
        model = Discrete().bind(columns.only(seen))
    candidates = columns.lags(range(nodes), 1, max_lag)
    factors = BayesFactors(
        model.given(fit.target, background), candidates, model.alphabets[fit.target], inflation
    )
    found = list(_promising_sets(factors, len(candidates)))
    top = max(logs.max(initial=0) for _, logs in found)
    mass, members = np.exp(-top) * (SIZE == 0), np.zeros((len(SIZE), nodes, 1 + max_lag))
    for sets, logs in found:
        (node, lag), weights = np.divmod(np.sort(sets).T, max_lag), np.exp(logs - top)
        kind = SIZE.searchsorted(len(node)) + np.sum(node == fit.target, axis=0)
        np.add.at(mass, kind, weights)
        # A set with two lags of a node holds that node once.
        for place, counted in (1 + lag, node >= 0), (0, np.diff(node, axis=0, prepend=-1) > 0):
            cells = (kind * nodes + node) * (1 + max_lag) + place
            np.add.at(members.ravel(), cells.ravel(), (weights * counted).ravel())
    return SetSums(mass, members, model, background)


def _promising_sets(factors: BayesFactors, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Sets of each size and their ln factors: all of them, or else the best of the size before, extended."""
    sets, logs = np.zeros((1, 0), np.int64), np.zeros(1)
    for size in range(1, min(MOST_SOURCES, count) + 1):
        if comb(count, size) <= MOST_SETS:
            sets = _all_sets(count, size)
        else:
            parents = sets[np.argsort(-logs, kind="stable")[: max(MOST_SETS // count, FEWEST_PARENTS)]]
            sets = np.column_stack([parents.repeat(count, axis=0), np.tile(np.arange(count), len(parents))])
            sets = sets[(sets[:, :-1] != sets[:, -1:]).all(axis=1)]
            sets = sets[np.sort(np.unique(np.sort(sets) @ count ** np.arange(size), return_index=True)[1])]
        yield sets, (logs := factors(sets))


@lru_cache(MOST_SOURCES)
def _all_sets(count: int, size: int) -> np.ndarray:
    return all_groups(np.arange(count), size)
