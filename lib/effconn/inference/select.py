"""Step 2 of `infer`: search for one target's sources, and weigh every pair given the others."""

import math
import sys
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from effconn.inference import products
from effconn.inference.groups import among
from effconn.inference.plan import Plan, Term
from effconn.inference.tables import SEARCH_LEVEL, Table, short_table, whole_table
from effconn.running.targets import target_rng
from effconn.search import Contribution, Search, Step
from effconn.significance import Question, Test, analytic, any_of, log_p_among, make_test

GROUP_SHARE = 0.2  # of the error rate, for groups, which are a second chance for a false link; a convention
MOST_PRODUCTS = 160  # that one target may try; a budget of time
SHORTLIST_WORK = 1e8  # terms² × samples for a second search; a budget of time
SHORTLIST_RANGE = 30, 200  # columns, whatever that budget allows
FEWEST_TO_TEST = 3  # samples beyond the conditions, without which a pair is left untested


class Claim(NamedTuple):
    """That a term informs the target, given its background and these other terms."""

    term: Term
    given: tuple[Term, ...]
    log_p: float
    log_weight: float  # the share of its pair's error rate that it may use
    measured: Contribution | None = None  # by the search, if it was selected

    @property
    def log_rate(self) -> float:
        """ln (p / weight), by which claims are ranked."""
        return self.log_p - self.log_weight

    @property
    def pair_log_p(self) -> float:
        return float(any_of(self.log_p, self.log_weight))


@dataclass
class Selection:
    """What the search found for one channel. The arrays have an entry for each node."""

    target: int
    background: list[int]
    best: np.ndarray  # each node's most telling column, given all that was selected
    log_p: np.ndarray  # its ln p; NaN if the node is untested
    log_weight: np.ndarray
    terms: list[Term] = field(default_factory=list)  # all that was selected, the target's own past included
    claims: dict[int, list[Claim]] = field(default_factory=dict)  # for each selected node
    shortlist: np.ndarray = field(default_factory=lambda: np.empty(0))  # columns worth a second search
    trace: list[Step] = field(default_factory=list)
    #: Each node's evidence, once it has answered for all the terms that were tried.
    pair_log_p: np.ndarray = field(default_factory=lambda: np.empty(0))
    nonlinear: list[int] = field(default_factory=list)  # the nodes that have an effect which no term caught

    def claims_of(self, node: int) -> list[Claim]:
        """Those of a selected node; or else the one of its most telling column."""
        return self.claims.get(node) or [
            Claim((int(self.best[node]),), tuple(self.terms), self.log_p[node], self.log_weight[node])
        ]

    def answer_for_terms(self) -> None:
        """Each pair's p is that of its best claim, corrected by that claim's weight."""
        log_p, log_weight = self.log_p.copy(), self.log_weight.copy()
        for node, claims in self.claims.items():
            best = min(claims, key=lambda claim: claim.log_rate)
            log_p[node], log_weight[node] = best.log_p, best.log_weight
        self.pair_log_p = any_of(log_p, log_weight)


def select(plan: Plan, target: int) -> Selection:
    """Search the lagged columns and, for a regression, their products."""
    nodes = len(plan.allowed)
    selection = Selection(
        target, plan.background(target), np.zeros(nodes, np.int64), *np.full((2, nodes), np.nan)
    )
    search(plan, whole_table(plan, target), selection)
    if plan.needs.linear:
        _search_products(plan, selection)
    return selection


def _search_products(plan: Plan, selection: Selection) -> None:
    """Search again, among the best columns and some products, while new ones explain what is left."""
    target, background = selection.target, list(zip(selection.background))
    new: list[Term] = []
    if plan.remembers[target]:  # Lags can imitate a product of smooth signals, so look before they do.
        new = products.promising(plan, target, products.laid_ahead(plan, target, background[:1]), [])
    if plan.channels[target].is_angle:
        new += products.couplings(plan, target, background)
    tried: set[Term] = set()
    while True:
        ahead = products.laid_ahead(plan, target, background + selection.terms)
        new += products.promising(plan, target, ahead, selection.terms)
        if tried.issuperset(new) or len(tried) > MOST_PRODUCTS:
            break
        tried.update(new)
        terms = list(dict.fromkeys([*selection.terms, *new, *zip(selection.shortlist.tolist())]))
        rows, new = plan.bound[plan.pasts[target].nearest][0].samples(), []
        known = plan.numbers.take([target, *selection.background], rows)
        search(plan, short_table(plan, target, known, terms, plan.values(terms, rows)), selection)
    selection.nonlinear = products.nonlinear_sources(plan, target, ahead)


def nodes_in(plan: Plan, term: Term, target: int) -> set[int]:
    """The sources that a term is evidence for."""
    node = plan.channels[target].node
    return {n for n in map(plan.node, term) if n != node and plan.allowed.item(n, node)}


def search(plan: Plan, table: Table, selection: Selection) -> None:
    """Run Lizier and Rubinov's search on a table, and bring the selection up to date with it."""
    target = selection.target
    sources = int(np.count_nonzero(plan.allowed[:, plan.owner[target]])) or 1
    test = _Weighted(plan, table, target, sources)

    def groups(free: np.ndarray, size: int) -> np.ndarray:
        own = table.groups.get(size)
        return np.empty((0, size), np.int64) if own is None else among(own, free, len(table.log_weights))

    found = Search(
        table.model,
        table.target,
        table.background,
        table.candidates,
        test,
        lambda _: SEARCH_LEVEL / sources,
        groups,
    )
    if offered := plan.offered(target):
        found.grow(np.array(offered))
    found.run(max_group=max(table.groups, default=1), prune=True)

    selection.terms = [table.term(number) for number in found.selected]
    selection.trace = [test.unweighted(step) for step in found.trace]
    _weigh_unselected(plan, table, found, test, selection)
    numbers: dict[int, list[int]] = {}
    for number, term in zip(found.selected, selection.terms):
        for node in nodes_in(plan, term, target):
            numbers.setdefault(node, []).append(number)
    selection.claims = {node: _claims(table, found, test, own) for node, own in numbers.items()}
    selection.answer_for_terms()


class _Weighted:
    """The estimator's test, with each p divided by its share of a pair's error rate (weighted Bonferroni)."""

    def __init__(self, plan: Plan, table: Table, target: int, sources: int) -> None:
        self.plan, self.table, self.target = plan, table, target
        # All the groups together get as much of the error rate as all the single sources do.
        self.group_weight = math.log(min(sources / max(sum(map(len, table.groups.values())), 1), 1))

    @cached_property
    def drawn(self) -> Test:
        plan = self.plan
        return make_test("analytic", plan.estimator, self.table.columns, target_rng(plan.seed, self.target))

    def __call__(self, question: Question, groups: np.ndarray, bits: Any, samples: Any, level: float) -> Any:
        log_weights = self.table.log_weights
        weights = (
            log_weights[groups.ravel()] if groups.shape[1] == 1 else np.full(len(groups), self.group_weight)
        )
        if hasattr(question.round, "log_p"):
            return analytic(question, groups, bits, samples, level, weights) - weights
        return self.drawn(question, groups, bits, samples, level * math.exp(weights.max())) - weights

    def unweighted(self, step: Step) -> Step:
        """A step with its own p and level, and with the plan's columns for the table's numbers."""
        weight = self.group_weight if len(step.group) > 1 else self.table.log_weights.item(step.group)
        group = tuple(map(self.plan.plain, chain.from_iterable(map(self.table.term, step.group))))
        return Step(step.move, group, step.bits, step.log_p + weight, step.level * math.exp(weight))


def _weigh_unselected(plan: Plan, table: Table, found: Search, test: _Weighted, selection: Selection) -> None:
    """Each node's most telling column, given all that was selected."""
    question, numbers = found.given(found.selected), found.unselected(found.candidates)
    if not len(numbers := numbers[table.lagged[numbers] >= 0]):
        return
    groups, lagged, weights = numbers[:, None], table.lagged[numbers], table.log_weights[numbers]
    bits, samples = question.round.bits(groups)
    # The likelihood ratio is 2^(samples × bits), and the weight acts as its prior.
    log_odds = math.log(2) * bits * samples + weights
    log_odds[samples <= len(question.conditions) + FEWEST_TO_TEST] = -np.inf
    if not len(selection.shortlist):
        _, length, _ = sorted([int((SHORTLIST_WORK / len(table.columns.rows)) ** 0.5), *SHORTLIST_RANGE])
        selection.shortlist = (
            lagged[(-log_odds).argpartition(length)[:length]] if len(lagged) > length else lagged
        )
    nodes, top = plan.node(lagged), np.full(len(plan.allowed), -sys.float_info.max)
    top[plan.channels[selection.target].node] = np.inf
    np.fmax.at(top, nodes, log_odds)
    ties, best = (log_odds == top[nodes]).nonzero()[0][::-1], np.full(len(top), -1)
    best[nodes[ties]] = ties  # Of equals, the first is the one that stays.
    if len(best := best[best >= 0]):
        if hasattr(question.round, "log_p"):
            log_p = log_p_among(question.round, groups, best)
        else:
            log_p = test.drawn(question, groups[best], bits[best], samples[best], 1.0)
        nodes = nodes[best]
        selection.log_p[nodes] = np.fmin(log_p, 0.0) * (bits[best] > 0)
        selection.best[nodes], selection.log_weight[nodes] = lagged[best], weights[best]


def _claims(table: Table, found: Search, test: _Weighted, numbers: list[int]) -> list[Claim]:
    """A selected node's terms, each given all else.

    The best is also weighed given only the other nodes, since two lags of a smooth source can each hide the
    other. That is the same term's test again, so it takes no further share of the error rate.
    """

    def claim(number: int, without: list[int]) -> Claim:
        rest = [n for n in found.selected if n not in without]
        weight, own = table.log_weights.item(number), found.share(number, rest)
        log_p = min(own.log_p + weight, 0.0)
        for step in found.trace:
            if step.move == "add" and len(step.group) > 1 and number in step.group:
                # It came in with the best of many groups, so it answers for the partners that were tried.
                outside = [n for n in rest if n not in step.group]
                _, (joint,), _ = found.ask(outside, np.array([step.group]), 1.0)
                weight = min(weight, log_p - joint - np.log(len(step.group) / GROUP_SHARE))
        return Claim(table.term(number), tuple(map(table.term, rest)), log_p, weight, own)

    claims = sorted((claim(number, [number]) for number in numbers), key=lambda claim: claim.log_rate)
    if len(numbers) > 1:
        claims.append(claim(next(n for n in numbers if table.term(n) == claims[0].term), numbers))
    return claims
