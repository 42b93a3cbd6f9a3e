"""One target's part of `infer`: search for its sources, then weigh every pair given the others."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from effconn.data.columns import Columns
from effconn.estimators import Estimator, Model
from effconn.inference.safeguards.diagnose import leftover
from effconn.papers.study import Finding, decomposition
from effconn.running.targets import target_rng
from effconn.search import Search
from effconn.significance import make_test

SEARCH_LEVEL = 0.05  # the chance that a round of the search admits a false condition
GROUP_SHARE = 0.2  # groups are a second chance for a false link, so they get only this share of the first


class Claim(NamedTuple):
    """That a lagged source informs a target, given these conditions."""

    source: int
    conditions: list[int]
    log_p: float


@dataclass
class Evidence:
    """All that the network-wide decision needs from one target."""

    finding: Finding
    known: list[int]  # the conditions that are not other nodes
    selected: list[int]  # the sources that the search chose
    best: np.ndarray  # for each node, its column with the strongest evidence
    log_p: np.ndarray  # for each node, that evidence; NaN if untested
    claims: dict[int, list[Claim]]  # for each selected node: its best lag first, then its other selected lags
    errors: np.ndarray

    def own_lags(self, columns: Columns) -> list[int]:
        return sorted(columns.lag(c) for c in self.known if columns.node(c) == self.finding.target)

    def claims_of(self, node: int) -> list[Claim]:
        return self.claims.get(node) or [Claim(self.best[node], self.known + self.selected, self.log_p[node])]


@dataclass
class Weigh:
    """The job for each target. Its `background` is always conditioned on; `offered` columns if they pass."""

    columns: Columns
    estimator: Estimator
    model: Model
    allowed: np.ndarray
    background: list[list[int]]
    offered: list[list[int]]
    groups: dict[int, np.ndarray]
    counted: bool
    seed: int

    def __call__(self, target: int) -> Evidence:
        columns = self.columns
        nodes = np.flatnonzero(self.allowed[:, target])
        others = nodes[nodes != target]
        sources = columns.lags(others, 1, columns.max_lag)
        own = [c for c in columns.lags([target], 1, columns.max_lag) if c not in self.background[target]]
        test = make_test("analytic", self.estimator, columns, target_rng(self.seed, target))
        candidates = np.concatenate([np.array(own, np.int64), sources])
        search = Search(self.model, target, self.background[target], candidates, test, _level, self._groups)
        search.grow(np.array(self.offered[target], np.int64))
        search.run(max_group=max(self.groups, default=1), prune=True)

        selected = [c for c in search.selected if columns.node(c) in others and columns.lag(c)]
        known = search.background + [c for c in search.selected if c not in selected]
        best, log_p = np.zeros(len(self.allowed), np.int64), np.full(len(self.allowed), np.nan)
        if len(others):
            best[others], log_p[others] = self._best_lags(search, sources.reshape(len(others), -1))
        claims = {node: self._claims(search, node) for node in set(map(columns.node, selected))}
        for node, (claim, *_) in claims.items():
            best[node], log_p[node] = claim.source, claim.log_p
        parts = decomposition(search, columns, selected)
        finding = Finding(target, -log_p / np.log(10) + 0.0, [], parts, search.trace)
        errors = leftover(columns, target, known + selected, self.counted)
        return Evidence(finding, known, selected, best, log_p, claims, errors)

    def _groups(self, free: np.ndarray, size: int) -> np.ndarray:
        is_free = np.zeros(self.columns.at(0, self.columns.max_lag + 1), bool)
        is_free[free] = True
        groups = self.groups.get(size, np.empty((0, size), np.int64))
        return groups[is_free[groups].all(axis=1)]

    def _best_lags(self, search: Search, lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each row of columns, the best given all that was selected, and its ln p."""
        question = search.given(search.selected)
        bits, samples = question.round.bits(lags.reshape(-1, 1))
        best = (bits * samples).reshape(lags.shape).argmax(axis=1) + lags.shape[1] * np.arange(len(lags))
        chosen = lags.ravel()[best]
        log_p = search.test(question, chosen[:, None], bits[best], samples[best], 1.0)
        return chosen, np.where((bits[best] > 0) & (log_p < 0), log_p, 0.0)

    def _claims(self, search: Search, node: int) -> list[Claim]:
        """A selected node's lags, each given all else. The best may instead be given only the other nodes,
        since two lags of a smooth source can each hide the other."""
        lags = [c for c in search.selected if self.columns.node(c) == node]
        apart = [self._claim(search, c, [c]) for c in lags]
        together = [self._claim(search, c, lags) for c in lags] if len(lags) > 1 else []
        # The lag is chosen given the others, where a neighbour of the true lag has nothing to add.
        first = min(apart, key=lambda claim: claim.log_p)
        best = min([first, *(c for c in together if c.source == first.source)], key=lambda claim: claim.log_p)
        return [best, *(claim for claim in apart if claim is not first)]

    def _claim(self, search: Search, source: int, without: list[int]) -> Claim:
        rest = [c for c in search.selected if c not in without]
        log_p = search.ask(rest, np.array([[source]]), search.single_level)[1][0]
        for step in search.trace:
            if step.move == "add" and len(step.group) > 1 and source in step.group:
                # It came in with the best of many groups, so it answers for the partners that were tried.
                partners = len(step.group) * SEARCH_LEVEL / step.level / len(search.candidates)
                _, joint = search.ask([c for c in rest if c not in step.group], np.array([step.group]), 1.0)
                log_p = max(log_p, joint[0] + np.log(max(partners, 1) / GROUP_SHARE))
        return Claim(source, search.given(rest).conditions, min(log_p, 0.0))


def _level(tests: int) -> float:
    return SEARCH_LEVEL / tests
