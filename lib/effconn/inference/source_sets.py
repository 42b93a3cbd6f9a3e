"""One target's part of `posterior`: the evidence for each set of sources, summed by kind."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import special

from effconn.data.columns import Columns
from effconn.estimators.discrete import Discrete, DiscreteModel
from effconn.inference.bayes import BayesFactors
from effconn.inference.safeguards.confirm import Confirmation
from effconn.running.targets import target_rng
from effconn.search import Search, all_groups
from effconn.significance import analytic

MOST_SOURCES = 4
MOST_SETS = 20_000  # of one size, for one target
MEMORY_LEVEL = 0.01  # the chance that a target with no deeper memory is given some
SIZES = np.arange(MOST_SOURCES + 1)


class Tally(NamedTuple):
    """A target's sets by kind, [own lags, other sources]."""

    log_mass: np.ndarray  # the sum of their Bayes factors
    nodes: np.ndarray  # the share of that sum from the sets that hold each node
    lags: np.ndarray  # the same for each candidate
    best: list[int]  # the most probable set, if all sizes were equally likely
    background: list[int]
    inflation: float


@dataclass
class WeighSets:
    """The job for each target. Past the first `nodes`, the columns hold the `clock_nodes`."""

    columns: Columns
    model: DiscreteModel
    nodes: int
    clock_nodes: dict[int, int]
    seed: int

    @property
    def candidates(self) -> np.ndarray:
        return self.columns.lags(range(self.nodes), 1, self.columns.max_lag)

    def __call__(self, target: int) -> Tally:
        """Weigh the sets, and weigh them again whenever the best one shows that an assumption fails."""
        model, clock = self.model, [self.clock_nodes[target]] if target in self.clock_nodes else []
        tally = self._tally(model, target, clock, 1)
        # Where a real source is missing, anything like it would seem to be one.
        seen = self.columns.complete(tally.best)[1] | np.isnan(self.columns.take([target])[0])
        if not seen.all():
            model = Discrete().bind(self.columns.only(seen))
            tally = self._tally(model, target, clock, 1)
        if self._deeper_past(target, clock + tally.best):
            recent = self.columns.lags([target], 1, self.columns.max_lag).tolist()
            past = self._deeper_past(target, clock + [c for c in tally.best if c in recent])
            tally = self._tally(model, target, clock + past, 1)
        while True:
            known = tally.background + tally.best
            others = [c for c in tally.best if self.columns.node(c) != target]
            inflation = max((self._inflation(target, known, source) for source in others), default=1)
            if inflation < 1.25 * tally.inflation:
                return tally
            tally = self._tally(model, target, tally.background, inflation)

    def _deeper_past(self, target: int, given: list[int]) -> list[int]:
        """The target's own lags, past those that are candidates, that add to what is given."""
        lags = self.columns.lags([target], self.columns.max_lag + 1, self.columns.reach)
        search = Search(self.model, target, given, lags, analytic, lambda tests: MEMORY_LEVEL / tests)
        return search.run().selected

    def _inflation(self, target: int, known: list[int], source: int) -> float:
        """How many samples count as one in the evidence for this source."""
        conditions = [c for c in known if c != source]
        inflation = Confirmation(self.columns, counted=True).inflation(target, conditions, source)
        # That understates it for a source that seldom changes. Rotating such a source measures it directly.
        states = self.columns.complete([source])[0][0]
        shares = np.bincount(states.astype(int)) / len(states)
        if np.mean(np.diff(states) != 0) < (1 - shares @ shares) / 2:
            round_, rng = self.model.given(target, conditions), target_rng(self.seed, target)
            rotated, permuted = (
                np.quantile(round_.null(np.array([source]), null, 256, rng), 0.75)
                for null in ("rotate", "within")
            )
            inflation = max(inflation, rotated / max(permuted, 0.5 / len(states)))
        return float(inflation)

    def _tally(self, model: DiscreteModel, target: int, background: list[int], inflation: float) -> Tally:
        candidates, max_lag = self.candidates, self.columns.max_lag
        factors = BayesFactors(
            model.given(target, background), candidates, model.alphabets[target], inflation
        )
        log_mass = np.full((len(SIZES), len(SIZES)), -np.inf)
        nodes, lags = np.zeros((*log_mass.shape, self.nodes)), np.zeros((*log_mass.shape, len(candidates)))
        log_mass[0, 0], best, most = 0, [], 0.0
        for sets, logs in _promising_sets(factors, len(candidates)):
            size, own = len(sets.T), sum(member // max_lag == target for member in sets.T)
            for a in range(min(size, max_lag) + 1):
                if (top := logs.max(where=own == a, initial=-np.inf)) == -np.inf:
                    continue
                counted = (own == a) & (logs > top - 25)  # The rest weigh nothing.
                members, weights = np.sort(sets[counted]), special.softmax(logs[counted])[:, None]
                log_mass[a, size - a] = top - np.log(weights.max())
                lags[a, size - a] = np.bincount(members.ravel(), weights.repeat(size), len(candidates))
                once = weights * (np.diff(members // max_lag, prepend=-1) > 0)
                nodes[a, size - a] = np.bincount(members.ravel() // max_lag, once.ravel(), self.nodes)
            if (weight := logs.max() - np.log(float(comb(len(candidates), size)))) > most:
                best, most = candidates[sets[logs.argmax()]].tolist(), weight
        return Tally(log_mass, nodes, lags, best, background, inflation)


def _promising_sets(factors: BayesFactors, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Sets of each size and their ln factors: all of them, or else the best of the size before, extended."""
    sets, logs = np.zeros((1, 0), np.int64), np.zeros(1)
    for size in range(1, min(MOST_SOURCES, count) + 1):
        if comb(count, size) <= MOST_SETS:
            sets = _all_sets(count, size)
        else:
            parents = sets[np.argsort(-logs, kind="stable")[: max(MOST_SETS // count, 8)]]
            sets = np.column_stack([parents.repeat(count, axis=0), np.tile(np.arange(count), len(parents))])
            sets = sets[(sets[:, :-1] != sets[:, -1:]).all(axis=1)]
            sets = sets[np.sort(np.unique(np.sort(sets) @ count ** np.arange(size), return_index=True)[1])]
        yield sets, (logs := factors(sets))


@lru_cache(MOST_SOURCES)
def _all_sets(count: int, size: int) -> np.ndarray:
    return all_groups(np.arange(count), size)
