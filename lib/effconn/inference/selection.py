"""Step 3: Lizier and Rubinov's search for one target's sources, in one account."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, cast

import numpy as np

from effconn.estimators.gaussian import NOTHING, Summed
from effconn.estimators.tails import chi_square
from effconn.inference import constants
from effconn.inference.design import Design
from effconn.inference.fits import Claim, Fit, Selection
from effconn.linear.blocks import argmax_by
from effconn.papers.findings import measured
from effconn.running import for_each_target, target_rng
from effconn.search import Search, Step, without
from effconn.significance import Question, analytic, any_of, make_test, q_values

NEAR = 10  # times the false discovery rate: a budget of time, for the robust tests


def fit_all(design: Design, targets: Sequence[int], fdr: float, **running: Any) -> list[Fit]:
    """Search for each of these readings. `running` is as for `for_each_target`."""
    found = for_each_target(partial(select, design, fdr), targets, **running)
    return [Fit(**vars(selection), design=design) for selection in found]


def select(design: Design, fdr: float, target: int) -> Selection:
    """A long own past can imitate the sources. So a regression's search also starts from a simple model: a
    short past, and the terms at lag 1.
    """
    data, model = design.data, design.model(target)
    test = _Weighted(design, target)
    conditions = design.conditions(target)

    def search(background: list[int]) -> Search:
        candidates = design.candidates(target, background)
        return Search(model, target, background, candidates, test, lambda _: test.level, groups)

    def groups(free: np.ndarray, _: int) -> np.ndarray:
        first, second = np.bincount(free, minlength=len(design.terms.lag))[design.pairs.T]
        return design.pairs.compress(first & second, axis=0)

    if data.needs.linear:
        past = design.own_lags(target, design.orders[target])
        starts = [search(past + conditions)]
        if len(past) > constants.SHORT_PAST:
            starts.append(short := search(past[: constants.SHORT_PAST] + conditions))
            short.grow(short.candidates[design.terms.lag[short.candidates] == 1])
        misfits = {start: test.misfit(start.run(max_group=2, prune=True)) for start in starts}
        found = min(misfits, key=misfits.__getitem__)
        misfit = misfits[found] + design.account.price[target]
    else:  # Each condition splits the samples, so even its own past and the covariates must earn their place.
        misfit = 0.0
        found = search([term for term in conditions if term in design.known])
        found.grow(
            np.array(sorted({*design.own_lags(target, data.max_order), *conditions} - {*design.known}))
        )
        found.run(max_group=2, prune=True)

    log_p, best, own_log_p = _unselected(design, found)
    # Among many sources, a p that is just under the rate cannot pass: the target's own q-values show which.
    p = np.exp(np.concatenate([log_p, [-np.inf] * len(found.selected)]))
    near = ((p < fdr) & (q_values(p) < NEAR * fdr))[: data.nodes]
    claims = _claims(design, found, dict(zip(best[near].tolist(), own_log_p[near])))
    trace = [*map(test.unweighted, found.trace)]
    return Selection(target, found.background, found.selected, claims, log_p, best, misfit, trace)


def own_test(design: Design, stream: int) -> Any:
    """That of an estimator other than a regression, with its own stream of random numbers."""
    data = design.data
    return make_test("analytic", data.estimator, design.estimated, target_rng(data.seed, stream))


class _Weighted:
    """The estimator's test, with each p divided by its term's share of the error rate, as by Bonferroni."""

    def __init__(self, design: Design, target: int) -> None:
        data, terms = design.data, design.terms
        node = data.node[target]
        self.design, self.target = design, target
        sources = np.count_nonzero(data.study.allowed[:, node]) or data.nodes
        # Far out in the tail, ln p is in proportion to χ².
        self.level = (constants.SEARCH_LEVEL / sources) ** design.account.dispersion.item(target)
        self.log_shares = terms.log_share.copy()
        if data.needs.linear:  # A needless own term makes no false link.
            self.log_shares[terms.sole == node] = math.log(constants.OWN_LEVEL / self.level)
        # All the groups together get as much of the error rate as all the single sources do.
        self.of_group = math.log(min(sources / max(len(design.pairs), 1), 1))

    @cached_property
    def drawn(self) -> Any:
        return own_test(self.design, self.target)

    def __call__(self, question: Question, groups: np.ndarray, bits: Any, samples: Any, level: float) -> Any:
        shares = (
            self.log_shares[groups[:, 0]] if groups.shape[1] == 1 else np.full(len(groups), self.of_group)
        )
        if hasattr(question.round, "log_p"):
            return analytic(question, groups, bits, samples, level, shares) - shares
        loosest = level * np.exp(shares.max() * (level < 1))
        return self.drawn(question, groups, bits, samples, loosest) - shares

    def unweighted(self, step: Step) -> Step:
        """A step with its own p and level, and with each term as its nodes and its lag in samples."""
        design = self.design
        share = self.of_group if len(step.group) > 1 else self.log_shares.item(step.group)
        group = tuple((node, design.lag_of(term)) for term in step.group for node in design.nodes_of(term))
        return Step(step.move, group, step.bits, step.log_p + share, step.level * math.exp(share))

    def misfit(self, found: Search) -> float:
        """-2 ln likelihood. Each chosen term costs the χ² that it had to reach."""
        products, log_weights = cast(Summed, found.model)
        squares = found.given(found.selected).round.fit(NOTHING).squares.item()
        costs = sum(chi_square(math.log(self.level) + self.log_shares.item(term)) for term in found.selected)
        deviance = products.samples * math.log(squares) - 2 * log_weights
        return deviance + costs + constants.OWN_COST * len(found.background)


def _unselected(design: Design, found: Search) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Given all that was chosen, each other node's ln p, its most telling term, and that term's own ln p."""
    terms, data = design.terms, design.data
    (log_p, own_log_p), best = np.full((2, data.nodes), np.nan), np.zeros(data.nodes, int)
    if len(free := without(found.candidates, found.selected)):
        bits, samples = found.given(found.selected).round.bits(free[:, None])
        # The likelihood ratio is 2^(samples × bits), and the share acts as its prior.
        places = argmax_by(math.log(2) * bits * samples + terms.log_share[free], terms.sole[free], data.nodes)
        places[data.node[found.target]] = -1
        if len(nodes := np.flatnonzero(places >= 0)):
            best[nodes] = chosen = free[places[nodes]]
            bits, rates, _ = found.ask(found.selected, chosen[:, None], 1)
            shares = terms.log_share[chosen]
            own_log_p[nodes] = own = np.fmin(rates + shares, 0) * (bits > 0)
            log_p[nodes] = any_of(own, shares)
    return log_p, best, own_log_p


def _claims(design: Design, found: Search, near_misses: dict[int, float]) -> list[Claim]:
    """Each chosen term of a source given all else; and the terms that came near, which have these ln p."""
    chosen, log_shares, by_source = found.selected, design.terms.log_share, dict[int, list[int]]()
    partners = {term: step.group for step in found.trace if step.move == "add" for term in step.group}

    def claim(term: int, rest: list[int], log_share: float, log_p: float) -> Claim:
        claim = Claim(term, (*found.background, *rest), log_share, log_p)
        if design.data.needs.linear:
            return claim
        return claim._replace(size=measured(found.given(rest).round, term))

    def of_chosen(term: int, *hiding: int) -> Claim:
        rest = [other for other in chosen if other not in (term, *hiding)]
        share = log_shares.item(term)
        log_p = min(found.share(term, rest).log_p + share, 0.0)
        if len(group := partners[term]) > 1:
            # It came in with the best of many groups, so it answers for the partners that were tried.
            joint = found.ask(set(rest) - set(group), np.array([group]), 1)[1].item()
            share = min(share, log_p - joint - np.log(2 / constants.SIDE_SHARE))
        return claim(term, rest, share, log_p)

    for term in chosen:
        for source in design.sources(term, found.target):
            by_source.setdefault(source, []).append(term)
    claims = [of_chosen(term) for term in dict.fromkeys(chain(*by_source.values()))]
    # Two lags of a smooth source can each hide the other.
    claims += [of_chosen(*own) for own in by_source.values() if len(own) > 1]
    return claims + [
        claim(term, chosen, log_shares.item(term), log_p)
        for term, log_p in near_misses.items()
        if design.terms.node[term] not in by_source
    ]
