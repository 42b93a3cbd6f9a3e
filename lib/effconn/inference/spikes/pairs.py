"""One pair's evidence: its best span of lags, given the target's past and its other sources."""

from collections.abc import Collection
from typing import Any

import numpy as np

from effconn.estimators.poisson import EventRound, log_tail, nats
from effconn.inference.safeguards import DRIVERS, MEMORY
from effconn.inference.spikes.drives import beyond, controls
from effconn.inference.table import Test
from effconn.papers.findings import Link
from effconn.significance import any_of

WORTH_CHALLENGING = np.log(0.5)  # A weaker pair can't pass at any usual rate.
BURSTS = "It can be explained by a few bursts that coincide."
NO_REGRESSION: Any = None  # in place of a test's fit and its claim


def tested(
    whole: EventRound, node: int, drive: int, log_shares: np.ndarray, safeguards: Collection[str]
) -> tuple[Test, float, float]:
    """A source's test; and the target's further events for each of its own, with a standard error.

    `log_shares` are of the pair's error rate, for each span that is offered.
    """
    model, target, total = whole.model, whole.target, whole.total
    chosen = [term for term in whole.conditions if term % model.nodes == node]
    round_ = model.given(target, [term for term in whole.conditions if term not in chosen])
    counts, spans = round_.of_node(node)[:, 1:], model.spans[model.offered]
    log_ps = any_of(log_tail(counts, total), log_shares)
    best = log_ps.argmin()
    term, (first, last), log_p = model.terms([node])[best], spans[best], log_ps[best]
    sign = np.sign(counts[0, best] - counts[1, best])
    lag = first + nats(counts[:, first - 1 : last], total).argmax()
    (bits,), (samples,) = round_.bits(np.array([chosen or [term]]))
    test = Test(
        (node, target), NO_REGRESSION, NO_REGRESSION, Link(node, lag, bits, samples, sign), 0, log_p, log_p
    )

    if log_p < WORTH_CHALLENGING:
        clumping = max(round_.clumping(term), 1) if MEMORY in safeguards else 1
        rivals = {BURSTS: log_tail(counts / clumping, total / clumping)}
        for reason, sides in controls(spans, drive * (DRIVERS in safeguards)):
            around = sum(round_.counts([model.events[node]], side)[:, 0] for side in sides)
            rivals[reason] = beyond(counts / clumping, around / clumping, sign)
        by_rival = any_of([*rivals.values()], log_shares)
        left = by_rival[:, by_rival.max(axis=0).argmin()]  # One span must pass them all.
        test = test.raised(left.max(), [DRIVERS if left.argmax() else MEMORY], [*rivals][left.argmax()])

    # A span that was chosen for its size would bias a pair with no link, so for those all lags count.
    used = model.spans[np.array(chosen) // model.nodes] if chosen else spans
    seen, due = counts[:, used.min() - 1 : used.max()].sum(axis=1)
    events = max(model.sizes[node][0], 1)
    return test, (seen - due) / events, max(seen, 1) ** 0.5 / events
