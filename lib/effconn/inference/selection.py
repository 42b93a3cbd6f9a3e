"""Step 3: Lizier and Rubinov's search for one target's sources, in one account."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from effconn.estimators.states import joint_states
from effconn.inference import constants
from effconn.inference.design import Design
from effconn.linear.blocks import less_means
from effconn.linear.slopes import Regression
from effconn.papers.findings import Link, measured
from effconn.running.targets import for_each_target, target_rng
from effconn.search import Search, Step
from effconn.significance import Question, analytic, any_of, log_p_among, make_test


class Claim(NamedTuple):
    """That a term informs the target, given these others."""

    term: int
    given: tuple[int, ...]
    log_share: float  # of its pair's error rate
    log_p: float  # by the estimator's own null
    link: Link  # its bits, samples and sign


@dataclass
class Selection:
    """What the search found for one reading."""

    target: int
    past: list[int]  # its own lags that were given from the start
    background: list[int]  # those, and the other conditions
    chosen: list[int]
    claims: list[Claim]  # of the chosen sources, and of any other that comes near
    log_p: np.ndarray  # for each node, having answered for all its terms; NaN if it is no candidate
    best: np.ndarray  # each node's most telling term
    misfit: float  # -2 ln likelihood, plus what its terms and its account cost
    trace: list[Step]


@dataclass
class Fit(Selection):
    """A selection with its design."""

    design: Design

    @property
    def node(self) -> int:
        return self.design.data.node.item(self.target)

    @property
    def model(self) -> Any:
        return self.design.model(self.target)

    @cached_property
    def rows(self) -> np.ndarray:
        return self.design.rows(self.target, [*self.past[:1], *self.chosen, *(self.background if not constants.XROWS else [])])

    @cached_property
    def residual(self) -> np.ndarray:
        """What all its terms leave of the weighted target, on every sample, with 0 for those not used."""
        design, rows, errors = self.design, self.rows, np.zeros(len(self.design.weights))
        table = design.table([*self.background, *self.chosen, self.target], rows)
        if design.data.needs.states:
            codes = np.unique(table[1:-1], return_inverse=True)[1].reshape(len(table) - 2, len(rows))
            errors[rows] = less_means(table[-1:], joint_states(codes))
        else:
            errors[rows] = Regression.of(table, len(rows)).residual
        return errors


def fit_all(design: Design, targets: Sequence[int], fdr: float, **running: Any) -> list[Fit]:
    """Search for each of these readings. `running` is as for `for_each_target`."""
    found = for_each_target(partial(select, design, fdr), targets, **running)
    return [Fit(**vars(selection), design=design) for selection in found]


def select(design: Design, fdr: float, target: int) -> Selection:
    """A long own past can imitate the sources, so a regression's search also starts from a short one."""
    data, model = design.data, design.model(target)
    test, conditions, candidates = (
        _Weighted(design, target),
        design.conditions(target),
        design.candidates(target),
    )
    is_candidate = np.zeros(len(design.terms.lag), bool)

    def groups(free: np.ndarray, size: int) -> np.ndarray:
        is_candidate[:], is_candidate[free] = False, True
        return design.pairs.compress(
            is_candidate[design.pairs[:, 0]] & is_candidate[design.pairs[:, 1]], axis=0
        )

    def search(background: list[int]) -> Search:
        free = np.setdiff1d(candidates, background, assume_unique=True)
        return Search(model, target, background, free, test, lambda _: test.level, groups)

    if data.needs.linear:
        order = design.orders[target]
        pasts = [
            design.own_lags(target, deepest) for deepest in sorted({order, min(order, constants.SHORT_PAST)})
        ]
        searches = [search(past + conditions).run(max_group=2, prune=True) for past in pasts]
        misfits = [_misfit(design, found, test) for found in searches]
        misfit, past, found = min(zip(misfits, pasts, searches), key=lambda each: each[0])
    else:  # Each condition splits the samples, so even its own past and the covariates must earn their place.
        known = [term for term in conditions if term in design.known]
        misfit, past, found = 0.0, [], search(known)
        found.grow(
            np.array(design.own_lags(target, data.max_order) + conditions[: len(conditions) - len(known)])
        )
        found.run(max_group=2, prune=True)

    log_p, best = _unselected(design, found, test)
    claims = _claims(design, found, test, best[np.exp(log_p) < fdr].tolist())
    trace = [test.unweighted(step) for step in found.trace]
    return Selection(target, past, found.background, found.selected, claims, log_p, best, misfit, trace)


class _Weighted:
    """The estimator's test, with each p divided by its term's share of the error rate (weighted Bonferroni)."""

    def __init__(self, design: Design, target: int) -> None:
        data, terms = design.data, design.terms
        sources = max(np.count_nonzero(data.study.allowed[:, data.node[target]]), 1)
        self.design, self.target, self.level = design, target, constants.SEARCH_LEVEL / sources
        self.log_shares = terms.log_share
        if data.needs.linear:  # A needless own term makes no false link.
            is_own = (terms.node == data.node[target]) & (terms.partner == terms.node)
            self.log_shares = np.where(is_own, np.log(constants.OWN_LEVEL / self.level), terms.log_share)
        # All the groups together get as much of the error rate as all the single sources do.
        self.of_group = np.log(min(sources / max(len(design.pairs), 1), 1))

    @cached_property
    def drawn(self) -> Any:
        data = self.design.data
        return make_test(
            "analytic", data.estimator, self.design.estimated, target_rng(data.seed, self.target)
        )

    def __call__(self, question: Question, groups: np.ndarray, bits: Any, samples: Any, level: float) -> Any:
        shares = (
            self.log_shares[groups[:, 0]] if groups.shape[1] == 1 else np.full(len(groups), self.of_group)
        )
        if hasattr(question.round, "log_p"):
            return analytic(question, groups, bits, samples, level, shares) - shares
        return self.drawn(question, groups, bits, samples, min(level * np.exp(shares.max()), 1)) - shares

    def unweighted(self, step: Step) -> Step:
        """A step with its own p and level."""
        share = self.of_group if len(step.group) > 1 else self.log_shares.item(step.group)
        return step._replace(log_p=step.log_p + share, level=step.level * np.exp(share))


def _misfit(design: Design, found: Search, test: _Weighted) -> float:
    """Each chosen term costs the χ² that it had to reach. The weights' part is their Jacobian."""
    rows = design.rows(found.target, design.own_lags(found.target, 1))
    bits = found.given(found.selected).round.entropy()
    costs = special.ndtri(test.level * np.exp(test.log_shares[found.selected]) / 2) ** 2
    scale = np.log(max(found.model.samples - found.model.spent, 1))
    fit = len(rows) * (np.log(4) * bits + scale) - 2 * np.log(design.weights[rows]).sum()
    return fit + costs.sum() + constants.OWN_COST * len(found.background) + design.account.price


def _unselected(design: Design, found: Search, test: _Weighted) -> tuple[np.ndarray, np.ndarray]:
    """Each other node's ln p given all that was chosen, and its most telling term."""
    terms, nodes, own = design.terms, design.data.nodes, design.data.node[found.target]
    log_p, best = np.full(nodes, np.nan), np.zeros(nodes, int)
    free = found.unselected(found.candidates)
    # The one source that a term reads, or -1.
    source = np.where(
        terms.node == own,
        terms.partner,
        np.where(np.isin(terms.partner, own) | (terms.partner == terms.node), terms.node, own),
    )[free]
    free, source = free[source != own], source[source != own]
    if not len(free):
        return log_p, best
    question, groups = found.given(found.selected), free[:, None]
    bits, samples = question.round.bits(groups)
    # The likelihood ratio is 2^(samples × bits), and the share acts as its prior.
    log_odds, top = np.log(2) * bits * samples + terms.log_share[free], np.full(nodes, -np.inf)
    np.maximum.at(top, source, log_odds)
    (ties,) = np.nonzero(log_odds >= top[source] - 1e-9)
    tops = ties[np.unique(source[ties], return_index=True)[1]]
    if hasattr(question.round, "log_p"):
        plain = log_p_among(question.round, groups, tops)
    else:
        plain = test.drawn(question, groups[tops], bits[tops], samples[tops], 1.0)
    best[source[tops]] = free[tops]
    log_p[source[tops]] = any_of(np.fmin(plain, 0) * (bits[tops] > 0), terms.log_share[free[tops]])
    return log_p, best


def _claims(design: Design, found: Search, test: _Weighted, near_misses: list[int]) -> list[Claim]:
    """Each chosen term of a source given all else; and the best term of each source that came near."""
    target, chosen = found.target, found.selected

    def claim(term: int, without: Sequence[int]) -> Claim:
        rest, share = [other for other in chosen if other not in without], design.terms.log_share.item(term)
        if term in chosen:
            bits, log_p, samples = found.share(term, rest)
        else:
            (bits,), (log_p,), (samples,) = found.ask(rest, np.array([[term]]), np.exp(-share))
        log_p, link = min(log_p + share, 0), Link(term, bits, np.nan, samples)
        if not design.data.needs.linear:
            link = measured(found.given(rest).round, term, np.nan)
        for step in found.trace:
            if step.move == "add" and len(step.group) > 1 and term in step.group and term in chosen:
                # It came in with the best of many groups, so it answers for the partners that were tried.
                _, (joint,), _ = found.ask(set(rest) - set(step.group), np.array([step.group]), 1.0)
                share = min(share, log_p - joint - np.log(2 / constants.SIDE_SHARE))
        return Claim(term, (*found.background, *rest), share, log_p, link)

    by_source: dict[int, list[int]] = {}
    for term in chosen:
        for source in design.sources(term, target):
            if design.data.study.allowed[source, design.data.node[target]]:
                by_source.setdefault(source, []).append(term)
    claims = [claim(term, [term]) for term in dict.fromkeys(sum(by_source.values(), []))]
    # Two lags of a smooth source can each hide the other.
    claims += [claim(own[0], own) for own in by_source.values() if len(own) > 1]
    return claims + [
        claim(term, []) for term in near_misses if design.sources(term, target)[0] not in by_source
    ]
