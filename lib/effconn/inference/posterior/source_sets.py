"""One target's part of `posterior`: the evidence for each set of sources, summed by kind."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import comb
from typing import NamedTuple

import numpy as np

from effconn.inference.evidence import inflations
from effconn.inference.fits import Fit
from effconn.inference.posterior.bayes import log_factors
from effconn.inference.safeguards import DEEP_PAST
from effconn.search import all_groups

MOST_SOURCES = 4  # a budget of time
MOST_SETS = 20_000  # of one size, for one target: a budget of time
#: Each kind of set has so many members, of which so many are the target's own lags.
SIZE, OWN = np.tril_indices(MOST_SOURCES + 1)


class SetSums(NamedTuple):
    """A target's Bayes factors, in units of the largest."""

    mass: np.ndarray  # their sum over each kind of set
    members: np.ndarray  # [kind, node, lag]: the same over the sets that hold that lag, or at 0 any lag
    given: Fit  # on the rows that were used, with the conditions as its background


def weighed(fit: Fit) -> SetSums:
    """Given what the target's likeliest account took from it, and the deeper past that its search chose."""
    data, lags, target = fit.design.data, fit.design.terms.lag, fit.target
    deep = [term for term in fit.chosen if lags[term] > data.max_lag and DEEP_PAST in data.safeguards]
    # So many samples count as one, by Bartlett's factor. The sources' largest would be mostly chance.
    sources = fit.design.values([claim.term for claim in fit.claims], fit.rows)
    sources = sources - sources.mean(axis=1, keepdims=True)
    factors = inflations(sources, fit.residual[None, fit.rows], data.safeguards, states=True)[1]
    inflation = factors.mean() if fit.claims else 1
    # Where a real source is missing, anything like it would seem to be one.
    fit = replace(fit, design=fit.design.on(fit.is_row), background=fit.background + deep, chosen=[])
    nodes, max_lag, model = data.nodes, data.max_lag, fit.model
    weigh = partial(log_factors, model.given(target, fit.background), model.alphabets[target], inflation)
    found = list(_promising_sets(weigh, model.columns.lags(range(nodes), 1, max_lag)))

    top = max(logs.max() for _, logs in found)
    mass, members = np.zeros(len(SIZE)), np.zeros((len(SIZE), nodes, 1 + max_lag))
    for sets, logs in found:
        (node, lag), weights = np.divmod(sets.T, max_lag), np.exp(logs - top)
        kind = SIZE.searchsorted(len(node)) + np.sum(node == target, axis=0)
        np.add.at(mass, kind, weights)
        # A set with two lags of a node holds that node once. Flat places add up far more quickly.
        for place, counted in (1 + lag, node >= 0), (0, np.diff(node, axis=0, prepend=-1) > 0):
            cells = (kind * nodes + node) * (1 + max_lag) + place
            np.add.at(members.ravel(), cells.ravel(), (weights * counted).ravel())
    return SetSums(mass, members, fit)


def _promising_sets(factors: Callable, candidates: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Sets of each size and their ln factors: all of them, or else the best of the size before, extended.

    A set holds places among the candidates, in ascending order.
    """
    sets, logs, count = np.zeros((1, 0), np.int64), np.zeros(1), len(candidates)
    yield sets, logs
    for size in range(1, min(MOST_SOURCES, count) + 1):
        if comb(count, size) <= MOST_SETS:
            sets = all_groups(np.arange(count), size)
        else:
            parents = sets[np.argsort(-logs, kind="stable")[: 1 + MOST_SETS // count]]
            sets = np.sort(np.c_[parents.repeat(count, axis=0), np.tile(range(count), len(parents))])
            sets = sets[np.diff(sets).all(axis=1)]
            sets = sets[np.unique(sets @ count ** np.arange(size), return_index=True)[1]]
        yield sets, (logs := factors(candidates[sets]))
