"""Step 3 of `infer`: let other explanations compete with each link that would pass."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from effconn.estimators.tails import chi_square
from effconn.inference.contest import SPARE, Contest
from effconn.inference.effects import all_effects
from effconn.inference.levels import LOUD
from effconn.inference.looks import Look
from effconn.inference.plan import Plan, Term
from effconn.inference.referee import Referee
from effconn.inference.residuals import leftover
from effconn.inference.retest import Verdict, best_of, retest
from effconn.inference.rivals.filters import FILTERS, reverses
from effconn.inference.rivals.unrecorded import UNRECORDED, gain_in_reverse, skipped_lags
from effconn.inference.select import Claim, Selection, nodes_in, search
from effconn.inference.tables import short_table, term_weight
from effconn.linear.slopes import Effects
from effconn.papers.findings import Decomposition

# The share of a pair's error rate for a search beside the rivals. It is tuned on public benchmarks (river
# flows, fMRI, gene networks), where that search's marginal finds were false.
SECOND_CHANCE = 0.01


@dataclass
class Outcome:
    """What became of one selection."""

    verdicts: dict[int, list[Verdict]]  # for each node that was challenged, on each of its claims
    unrivalled: dict[int, Verdict]  # for each node that would pass, the best before any rival had a say
    terms: list[Term]  # those of the target's own past, and of the sources that stood
    rivals: set[str]  # those that were admitted, or that cost a link evidence
    parts: Decomposition
    errors: np.ndarray  # what is left of the target
    samples: int
    effects: Effects  # of each node


def challenge(plan: Plan, selection: Selection, cut: float) -> Outcome:
    """Challenge the nodes whose ln p is at most `cut`."""
    passing = (selection.pair_log_p <= cut).nonzero()[0].tolist()
    spare = [selection.claims_of(node)[0].term for node in passing if node not in selection.claims]
    referee = Referee(Contest.of(plan, selection.target, selection.background, selection.terms, spare))
    verdicts = {node: _retested(referee.contest, selection, node) for node in passing}
    unrivalled = {node: min(own, key=lambda verdict: verdict.robust_log_p) for node, own in verdicts.items()}
    # A link that a few large swings explain needs no other rival.
    standing = [n for n in passing if min(unrivalled[n].robust_log_p, best_of(verdicts[n]).log_p) <= cut]
    verdicts |= _in_turn(referee, selection, standing)

    if plan.needs.linear and _may_hide_a_link(referee, selection):
        selection = select_beside_rivals(referee.contest, selection)
        referee = Referee(referee.contest.with_terms(selection.terms))
        for node, again in _in_turn(referee, selection, list(selection.claims)).items():
            again = [v._replace(log_p=min(v.log_p - np.log(SECOND_CHANCE), 0)) for v in again]
            verdicts[node] = min(verdicts.get(node, again), again, key=lambda own: best_of(own).log_p)

    contest = referee.contest
    verdicts = {node: _after_sampling(contest, node, own) for node, own in verdicts.items()}
    terms, parts = what_stood(plan, selection, verdicts, cut)
    rivals = {*contest.admitted, *(name for node in verdicts for name in best_of(verdicts[node]).rivals)}
    effects = all_effects(contest, selection)
    return Outcome(verdicts, unrivalled, terms, rivals, parts, leftover(contest), len(contest.rows), effects)


def what_stood(
    plan: Plan, selection: Selection, verdicts: dict[int, list[Verdict]], cut: float
) -> tuple[list[Term], Decomposition]:
    """The terms of the target's own past and of the verdicts that pass, and the decomposition by them."""
    own = [term for term in selection.terms if not nodes_in(plan, term, selection.target)]
    stood = [v.term for node in verdicts for v in verdicts[node] if v.log_p <= cut]
    terms = list(dict.fromkeys(own + stood))
    return terms, plan.decomposition(selection.target, [*zip(selection.background), *own], terms[len(own) :])


def weakened(look: Look, outcome: Outcome, verdicts: dict[int, list[Verdict]], cut: float) -> Outcome:
    """The outcome after a later test has changed its verdicts."""
    terms, parts = what_stood(look.plan, look.selection, verdicts, cut + np.log(look.share))
    return replace(outcome, verdicts=verdicts, terms=terms, parts=parts)


def _in_turn(referee: Referee, selection: Selection, nodes: Sequence[int]) -> dict[int, list[Verdict]]:
    """Verdicts on the nodes on which a rival has a say.

    The strongest goes first, so that it never meets a rival that only a weaker one must.
    """
    plan, verdicts, log_p = referee.contest.plan, {}, selection.pair_log_p
    for node in sorted(nodes, key=lambda node: log_p[node]):
        claims = selection.claims_of(node)
        link = list(dict.fromkeys(claim.term for claim in claims))
        given = [term for term in selection.terms if term not in link]
        own, gain = referee, 0 if plan.needs.linear else chi_square(min(claim.log_p for claim in claims))
        if node in selection.claims:
            own.admit(given, link, gain)
        # An unselected term meets its rivals apart, so that they have no say on the others.
        elif referee.contest.has(link[0]) or plan.remembers[node] or referee.best_bid(given, []):
            own = referee.among([*given, *link])
            own.admit(given, link, gain)
        if own.contest.is_contested:
            verdicts[node] = _retested(own.contest, selection, node)
    return verdicts


def _retested(contest: Contest, selection: Selection, node: int) -> list[Verdict]:
    claims = selection.claims_of(node)
    if not contest.has(claims[0].term):
        contest = contest.with_terms([*selection.terms, claims[0].term])
    return [retest(contest, claim, selected=node in selection.claims) for claim in claims]


def _after_sampling(contest: Contest, node: int, verdicts: list[Verdict]) -> list[Verdict]:
    """A source's verdicts after the two rivals that offer no terms, but concern how it was recorded."""
    plan, target = contest.plan, contest.target
    if FILTERS.name in plan.safeguards and reverses(plan, target, node):
        return [verdict._replace(log_p=0.0, rivals=(FILTERS.name,)) for verdict in verdicts]
    skipped = skipped_lags(plan, target) if UNRECORDED.name in plan.safeguards else []
    if skipped and gain_in_reverse(plan, target, node) > chi_square(best_of(verdicts).log_p):
        return [_beside(contest, skipped, node, verdict) for verdict in verdicts]
    return verdicts


def _beside(contest: Contest, skipped: list[Term], node: int, verdict: Verdict) -> Verdict:
    """The weaker of a verdict, and one that is also given the target's `skipped` lags."""
    others = [term for term in contest.terms if node not in nodes_in(contest.plan, term, contest.target)]
    weight = term_weight(contest.plan, contest.target, verdict.term)
    claim = Claim(verdict.term, (*others, *skipped), verdict.log_p + weight, weight)
    log_p = retest(contest.with_terms([*claim.given, claim.term]), claim).log_p
    return verdict._replace(log_p=log_p, rivals=(UNRECORDED.name,)) if log_p > verdict.log_p else verdict


def _may_hide_a_link(referee: Referee, selection: Selection) -> bool:
    """Admit any rival that is loud even beside all the sources. Were the admitted ones loud in all?"""
    loud = max(referee.least, LOUD * len(referee.contest.rows))
    referee.admit(selection.terms, [], loud)
    return referee.gained >= loud


def select_beside_rivals(contest: Contest, selection: Selection) -> Selection:
    """The search again, among what it selected or shortlisted, net of the contest's rivals."""
    plan, again = contest.plan, deepcopy(selection)
    terms = list(dict.fromkeys([*selection.terms, *zip(selection.shortlist.tolist())]))
    known = contest.table[[-1, *contest.places([])]]
    if terms and contest.free > len(known) + SPARE:
        values = plan.values(terms, contest.rows)
        values[np.isnan(values)] = 0  # What is selected is tested again on its own complete rows.
        search(plan, short_table(plan, contest.target, known, terms, contest.absorb(values)), again)
    return again
