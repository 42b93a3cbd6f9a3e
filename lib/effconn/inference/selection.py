"""Step 3: Lizier and Rubinov's search for one target's sources, in one account."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, cast

import numpy as np

from effconn.estimators.gaussian import Summed
from effconn.estimators.protocol import Tried
from effconn.estimators.tails import chi_square
from effconn.inference import constants
from effconn.inference.design import Design
from effconn.inference.fits import Claim, Fit, Selection
from effconn.linear.blocks import argmax_by
from effconn.papers.findings import measured
from effconn.running import for_each_target, target_rng
from effconn.search import Search, Step, without
from effconn.significance import Question, Surrogates, analytic, any_of, log_p_among
from effconn.significance.pooled import Pooled

NEAR = 10  # times the p that could pass: a budget of time, for the robust tests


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
        is_free = np.zeros(len(design.terms.lag), bool)
        is_free[free] = True
        return design.pairs[is_free[design.pairs[:, 0]] & is_free[design.pairs[:, 1]]]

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

    log_p, best, own_log_p = _unselected(found, test)
    # Among many sources, a p that is just under the rate cannot pass, unless a good share of them are links.
    near = np.exp(log_p) < fdr * min(NEAR * (1 + len(found.selected)) / test.sources, 1)
    claims = _claims(design, found, dict(zip(best[near].tolist(), own_log_p[near].tolist())))
    trace = [*map(test.unweighted, found.trace)]
    return Selection(target, found.background, found.selected, claims, log_p, best, misfit, trace)


class _Weighted:
    """The estimator's test, with each p divided by its term's share of the error rate, as by Bonferroni."""

    def __init__(self, design: Design, target: int) -> None:
        data, terms = design.data, design.terms
        node = data.node[target]
        self.design, self.target = design, target
        self.sources = sources = np.count_nonzero(data.study.allowed[:, node]) or data.nodes
        # Far out in the tail, ln p is in proportion to χ².
        self.level = (constants.SEARCH_LEVEL / sources) ** design.account.dispersion.item(target)
        self.log_shares = terms.log_share.copy()
        if data.needs.linear:  # A needless own term makes no false link.
            self.log_shares[terms.sole == node] = math.log(constants.OWN_LEVEL / self.level)
        # All the groups together get as much of the error rate as all the single sources do.
        self.of_group = math.log(min(sources / max(len(design.pairs), 1), 1))

    @cached_property
    def pooled(self) -> Pooled:
        """For an estimator that has no null of its own."""
        data = self.design.data
        rng = target_rng(data.seed, self.target)
        return Pooled(Surrogates(data.estimator, self.design.estimated, "rotate", rng))

    def __call__(
        self, question: Question, groups: np.ndarray, bits: Any, samples: Any, level: float
    ) -> Tried:
        shares = (
            self.log_shares[groups[:, 0]] if groups.shape[1] == 1 else np.full(len(groups), self.of_group)
        )
        if hasattr(question.round, "log_p"):
            tried = analytic(question, groups, bits, samples, level, shares)
        else:
            tried = self.pooled(question, groups, bits, samples, level * np.exp(shares.max() * (level < 1)))
        return ((i, log_p - shares.item(i)) for i, log_p in tried)

    def each(self, question: Question, groups: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The own ln p of the groups at all these places."""
        if hasattr(question.round, "log_p"):
            return log_p_among(question.round, groups, places)
        return self.pooled.each(question, groups[places])

    def unweighted(self, step: Step) -> Step:
        """A step with its own p and level, and with each term as its nodes and its lag in samples."""
        move, terms, bits, log_p, level = step
        share = self.of_group if len(terms) > 1 else self.log_shares.item(terms)
        group = tuple(read for term in terms for read in self.design.reads[term])
        return Step(move, group, bits, log_p + share, level * math.exp(share))

    def misfit(self, found: Search) -> float:
        """-2 ln likelihood, less a constant. Each chosen term costs the χ² that it had to reach."""
        products, log_weights = cast(Summed, found.model)
        left = found.given(found.selected).round.entropy()
        costs = sum(chi_square(math.log(self.level) + self.log_shares.item(term)) for term in found.selected)
        deviance = products.samples * left * math.log(4) - 2 * log_weights
        return deviance + costs + constants.OWN_COST * len(found.background)


def _unselected(found: Search, test: _Weighted) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Given all that was chosen, each other node's ln p, its most telling term, and that term's own ln p."""
    terms, data, question = test.design.terms, test.design.data, found.given(found.selected)
    (log_p, own_log_p), best = np.full((2, data.nodes), np.nan), np.zeros(data.nodes, int)
    if len(free := without(found.candidates, found.selected)):
        bits, samples = question.round.bits(free[:, None])
        # The likelihood ratio is 2^(samples × bits), and the share acts as its prior.
        places = argmax_by(math.log(2) * bits * samples + terms.log_share[free], terms.sole[free], data.nodes)
        places[data.node[found.target]] = -1
        if len(nodes := (places >= 0).nonzero()[0]):
            places = places[nodes]
            best[nodes] = free[places]
            own_log_p[nodes] = np.fmin(test.each(question, free[:, None], places), 0) * (bits[places] > 0)
            log_p[nodes] = any_of(own_log_p[nodes], terms.log_share[best[nodes]])
    return log_p, best, own_log_p


def _claims(design: Design, found: Search, near_misses: dict[int, float]) -> list[Claim]:
    """Each chosen term of a source given all else; and the terms that came near, which have these ln p."""
    chosen, log_shares = found.selected, design.terms.log_share
    by_source = design.by_source(chosen, found.target)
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
            # It came in with the best of many groups, so it answers for the partners that were tried: once
            # corrected, its p is no less than its group's is, over the share that goes to such groups.
            joint = next(found.ask(set(rest) - set(group), np.array([group]), 1)).log_p
            share = min(share, log_p - joint + np.log(constants.SIDE_SHARE / 2))
        return claim(term, rest, share, log_p)

    claims = [of_chosen(term) for term in dict.fromkeys(chain(*by_source.values()))]
    # Two lags of a smooth source can each hide the other.
    claims += [of_chosen(*own) for own in by_source.values() if len(own) > 1]
    return claims + [
        claim(term, chosen, log_shares.item(term), log_p)
        for term, log_p in near_misses.items()
        if design.terms.node[term] not in by_source
    ]
