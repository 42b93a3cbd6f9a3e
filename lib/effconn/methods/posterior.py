"""A probability for every link, by weighing each set of sources against all the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import special

from effconn import checks, estimators
from effconn.columns import Columns
from effconn.estimators.bayes import BayesFactors
from effconn.estimators.discrete import Discrete, DiscreteModel, require_discrete
from effconn.methods.running import for_each_target
from effconn.methods.study import Finding, Study, measured
from effconn.network import Network
from effconn.recording import Data, listed
from effconn.safeguards.background import own_reach
from effconn.safeguards.confirm import Confirmation
from effconn.safeguards.prepare import prepare
from effconn.search import Search, all_groups
from effconn.significance import analytic

MOST_SOURCES = 4
MOST_SETS = 20_000  # of one size, for one target
MEMORY_LEVEL = 0.01  # the chance that a target with no deeper memory is given some
SIZES = np.arange(MOST_SOURCES + 1)


def posterior(
    data: Data,
    *,
    threshold: float = 0.5,
    max_lag: int = 1,
    estimator: str | Discrete = "auto",
    n_jobs: int | None = None,
) -> Network:
    """The probability of every link in discrete data, self-links included, as the network's `scores`.

    A link's probability is the weight of the sets S, of up to four lagged sources, that hold it:
    P(Y → X) = Σ_{S ∋ Y} P(data | S) P(S) / Σ_S P(data | S) P(S). How common links are is learned from
    the whole network. A target is first conditioned on the clock and on its deeper past where they matter,
    and its evidence is discounted if its samples are still not independent.

    Args:
        threshold: Pairs that are more probable than this are reported. A link's `q` is the expected
            share of false ones among the pairs that are at least as probable.
        max_lag: Each source is a candidate at lags 1 to `max_lag`, in samples.
    """
    checks.probability("threshold", threshold)
    study = Study(data)
    recording, names = study.recording, study.recording.names
    chosen = require_discrete(estimators.choose(estimator, recording), "posterior")
    study.check_lag(max_lag)
    prepared = prepare(recording, np.random.default_rng(0), counted=np.ones(len(names), bool))
    codes = np.where(np.isnan(prepared.series), np.nan, [chosen.encode(node) for node in prepared.series])
    columns = Columns(codes, recording.lengths, max_lag, own_reach(recording.lengths))
    job = _Weigh(columns, Discrete().bind(columns), len(names), prepared.clock_nodes)
    tallies = for_each_target(job, study.targets, n_jobs=n_jobs)

    kinds = _weigh_kinds(np.array([tally.log_mass for tally in tallies]), max_lag)
    scores = np.array([np.tensordot(kind, tally.nodes) for kind, tally in zip(kinds, tallies)]).clip(0, 1)
    doubts = np.sort(1 - scores[scores > threshold])
    findings = [Finding(target, scores[target]) for target in study.targets]
    for finding, kind, tally in zip(findings, kinds, tallies):
        by_lag = np.tensordot(kind, tally.lags).reshape(len(names), max_lag)
        likely = by_lag > threshold
        likely[np.arange(len(names)), by_lag.argmax(axis=1)] = finding.scores > threshold
        sources = job.candidates[likely.ravel()].tolist()
        for column in sources:
            round_ = job.model.given(finding.target, tally.background + [c for c in sources if c != column])
            q = doubts[doubts <= 1 - finding.scores[columns.node(column)]].mean()
            finding.links.append(measured(round_, column, np.nan)._replace(q=q))

    deeper = {
        name: [columns.lag(c) for c in t.background if columns.lag(c)] for name, t in zip(names, tallies)
    }
    acted = {name: [names[node] for node in nodes] for name, nodes in prepared.acted.items()}
    acted["memory in residuals"] = [name for name, tally in zip(names, tallies) if tally.inflation > 1]
    settings = {"method": "posterior", **estimators.describe(chosen), "threshold": threshold}
    settings |= {"max_lag": max_lag, "history": 0, "own_past": deeper}
    settings["safeguards"] = {name: nodes for name, nodes in acted.items() if nodes}
    return study.network(columns, findings, settings, _notes(names, kinds, len(job.candidates)))


def _notes(names: tuple[str, ...], kinds: np.ndarray, candidates: int) -> list[str]:
    notes = []
    if full := [name for name, kind in zip(names, kinds) if np.fliplr(kind).trace() > 0.9]:
        notes.append(
            f"{listed(full)} may have more than the {MOST_SOURCES} sources allowed. infer has no limit."
        )
    if whole := [size for size in range(2, MOST_SOURCES) if comb(candidates, size) > MOST_SETS]:
        notes.append(
            f"There are too many sets of {whole[0]} sources to try, so only promising ones were. Inputs that "
            f"matter only {whole[0]} or more at a time (as in parity) may be missed."
        )
    return notes


def _weigh_kinds(log_mass: np.ndarray, max_lag: int) -> np.ndarray:
    """From the evidence for each [target, own lags, other sources], that kind of set's probability.

    A set's prior is the product of its members' odds, up to a largest size. That size and the odds, on a
    self-link and on any other, are shared by the targets and unknown, so the result averages over them.
    """
    nodes = len(log_mass)
    others = (nodes - 1) * max_lag
    own_odds = np.geomspace(0.1 / (nodes * max_lag), 4, 8)[:, None] ** SIZES
    other_odds = np.geomspace(0.1 / (nodes * others), min(0.5, MOST_SOURCES / others), 20)[:, None] ** SIZES
    allowed = SIZES[:, None] + SIZES <= SIZES[2:, None, None]
    priors = np.einsum("ia,jb,kab->ijkab", own_odds, other_odds, allowed).reshape(
        -1, 1, len(SIZES), len(SIZES)
    )
    priors /= np.tensordot(priors, np.outer(special.comb(max_lag, SIZES), special.comb(others, SIZES)))[
        ..., None, None
    ]
    with np.errstate(divide="ignore"):
        joint = np.log(priors) + log_mass
    each = special.logsumexp(joint, axis=(2, 3), keepdims=True)
    return np.tensordot(special.softmax(each.sum(axis=1).ravel()), np.exp(joint - each), 1)


class _Tally(NamedTuple):
    """A target's sets by kind, [own lags, other sources]."""

    log_mass: np.ndarray  # the sum of their Bayes factors
    nodes: np.ndarray  # the share of that sum from the sets that hold each node
    lags: np.ndarray  # the same for each candidate
    best: list[int]  # the most probable set, if all sizes were equally likely
    background: list[int]
    inflation: float


@dataclass
class _Weigh:
    """The job for each target. Past the first `nodes`, the columns hold the `clock_nodes`."""

    columns: Columns
    model: DiscreteModel
    nodes: int
    clock_nodes: dict[int, int]

    @property
    def candidates(self) -> np.ndarray:
        return self.columns.lags(range(self.nodes), 1, self.columns.max_lag)

    def __call__(self, target: int) -> _Tally:
        """Weigh the sets, and weigh them again whenever the best one shows that an assumption fails."""
        model, clock = self.model, [self.clock_nodes[target]] if target in self.clock_nodes else []
        tally = self._tally(model, target, clock, 1)
        # Where a real source is missing, anything like it would seem to be one.
        if not (
            seen := self.columns.complete(tally.best)[1] | np.isnan(self.columns.take([target])[0])
        ).all():
            model = Discrete().bind(self.columns.only(seen))
            tally = self._tally(model, target, clock, 1)
        if self._deeper_past(target, clock + tally.best):
            recent = self.columns.lags([target], 1, self.columns.max_lag).tolist()
            past = self._deeper_past(target, clock + [c for c in tally.best if c in recent])
            tally = self._tally(model, target, clock + past, 1)
        while (inflation := self._inflation(target, tally)) > 1.2 * tally.inflation:
            tally = self._tally(model, target, tally.background, inflation)
        return tally

    def _deeper_past(self, target: int, given: list[int]) -> list[int]:
        """The target's own lags, past those that are candidates, that add to what is given."""
        lags = self.columns.lags([target], self.columns.max_lag + 1, self.columns.reach)
        return (
            Search(self.model, target, given, lags, analytic, lambda tests: MEMORY_LEVEL / tests)
            .run()
            .selected
        )

    def _inflation(self, target: int, tally: _Tally) -> float:
        """How many samples count as one, for the worst of the best set's other nodes."""
        confirmation, known = Confirmation(self.columns, counted=True), tally.background + tally.best
        log_p = [
            confirmation(target, [c for c in known if c != source], source, -50)[0]
            for source in tally.best
            if self.columns.node(source) != target
        ]
        before, after = special.ndtri_exp(np.array([-50, max(log_p, default=-50)]) - np.log(2))
        return float((before / after) ** 2)

    def _tally(self, model: DiscreteModel, target: int, background: list[int], inflation: float) -> _Tally:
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
        return _Tally(log_mass, nodes, lags, best, background, inflation)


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
