"""One pair's evidence: its best span of lags, given the target's past and its other sources."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from effconn.estimators.poisson import EventModel, EventRound, log_tail, nats
from effconn.inference.safeguards import BASELINES, DRIVERS, EVOKED, MEMORY
from effconn.inference.spikes.drives import Drive, against
from effconn.papers.findings import Doubt, Link
from effconn.papers.study import Study
from effconn.significance import any_of

WORTH_CHALLENGING = np.log(0.5)  # A weaker pair can't pass at any usual rate.
BURSTS = "It can be explained by a few bursts that coincide."


class PairEvidence(NamedTuple):
    link: Link  # at the strongest lag of the best span; its p answers for all the spans
    log_p: float
    challenged_log_p: float
    doubt: Doubt | None  # what cost it most, if anything did
    effect: float  # the target's further events for each of the source's
    error: float


def model_of(study: Study, max_lag: int, safeguards: Collection[str]) -> EventModel:
    by_trial, by_age = BASELINES in safeguards, EVOKED in safeguards
    return EventModel(study.recording, max_lag, study.when, by_trial=by_trial, by_age=by_age)


def pair_evidence(
    whole: EventRound,
    sources: np.ndarray,
    log_weights: np.ndarray,
    drives: Sequence[Drive],
    safeguards: Collection[str],
) -> dict[int, PairEvidence]:
    """Each source, given the round's conditions but its own. `log_weights` share its error among spans."""
    model, pairs = whole.model, {}
    whole.of_terms(model.terms(sources))  # all at once, for those that were not selected
    for node in sources.tolist() if whole.size[0] else []:
        own = [term for term in whole.conditions if term % model.nodes == node]
        round_ = model.given(whole.target, [t for t in whole.conditions if t not in own]) if own else whole
        pairs[node] = _evidence(round_, node, own, log_weights, drives[node], safeguards)
    return pairs


def _evidence(
    round_: EventRound,
    node: int,
    selected: Sequence[int],
    log_weights: np.ndarray,
    drive: Drive,
    safeguards: Collection[str],
) -> PairEvidence:
    model, (total, samples) = round_.model, round_.size
    terms = model.terms([node])
    observed, expected = counts = round_.of_terms(terms)
    log_ps = any_of(log_tail(counts, total), log_weights)
    best = int(log_ps.argmin())
    (first, last), sign = model.spans[model.offered[best]], np.sign(observed[best] - expected[best])
    lag = first + nats(counts[:, first - 1 : last], total).argmax()
    bits, log_p = round_.bits(np.array([selected or [terms[best]]]))[0][0], float(log_ps[best])
    link = Link(int(lag * model.nodes + node), bits, np.exp(log_p), samples, sign)

    challenged, doubt = log_p, None
    if log_p < WORTH_CHALLENGING:
        clumping = max(round_.clumping(terms[best]), 1) if MEMORY in safeguards else 1
        alone = log_tail(counts / clumping, total / clumping)
        tests = [(MEMORY, alone, BURSTS)]
        if DRIVERS in safeguards:
            tests += [(DRIVERS, *test) for test in against(round_, node, drive, sign, clumping)]
        by_test = any_of(np.array([own for _, own, _ in tests]), log_weights)
        span = by_test.max(axis=0).argmin()  # One span must pass them all.
        name, _, reason = tests[by_test[:, span].argmax()]
        challenged, doubt = max(by_test[:, span].max(), log_p), Doubt(link, name, reason)

    # A span that was chosen for its size would bias a pair with no link, so for those all lags count.
    spans = model.spans[np.array(selected) // model.nodes] if selected else np.array([1, model.max_lag])
    lags, events = slice(max(spans.min() - 1, 0), spans.max()), max(model.is_row[model.events[node]].sum(), 1)
    more, error = np.sum(observed[lags] - expected[lags]), np.sqrt(max(observed[lags].sum(), 1))
    doubt = doubt if challenged > log_p else None
    return PairEvidence(link, log_p, challenged, doubt, more / events, error / events)
