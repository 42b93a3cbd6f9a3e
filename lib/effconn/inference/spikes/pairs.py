"""One pair's evidence: its best span of lags, given the target's past and its other sources."""

from typing import Any, NamedTuple

import numpy as np

from effconn.estimators.poisson import EventModel, EventRound, log_tail, nats
from effconn.inference.safeguards import DRIVERS, MEMORY
from effconn.inference.spikes.drives import against
from effconn.inference.table import Test
from effconn.papers.findings import Link
from effconn.significance import any_of

WORTH_CHALLENGING = np.log(0.5)  # A weaker pair can't pass at any usual rate.
BURSTS = "It can be explained by a few bursts that coincide."
NO_REGRESSION: Any = None  # in place of a test's fit and its claim


class PairTests(NamedTuple):
    model: EventModel
    log_shares: np.ndarray  # of a pair's error rate, for each span that is offered
    safeguards: tuple[str, ...]

    def of(self, whole: EventRound, node: int, drive: int) -> tuple[Test, float, float]:
        """Its test; and the target's further events for each of this source's, with a standard error."""
        model, total = self.model, whole.total
        chosen = [term for term in whole.conditions if term % model.nodes == node]
        terms = model.terms([node])
        round_ = model.given(whole.target, [term for term in whole.conditions if term not in chosen])
        observed, expected = counts = round_.of_node(node)[:, 1:]
        log_ps = any_of(log_tail(counts, total), self.log_shares)
        best = log_ps.argmin()
        first, last = model.spans[model.offered[best]]
        sign = np.sign(observed[best] - expected[best])
        lag = first + nats(counts[:, first - 1 : last], total).argmax()
        bits = round_.bits(np.array([chosen or [terms[best]]]))[0][0]
        link = Link(node, lag, bits, whole.samples, sign)
        test = Test((node, whole.target), NO_REGRESSION, NO_REGRESSION, link, 0, log_ps[best], log_ps[best])

        if test.log_p < WORTH_CHALLENGING:
            clumping = max(round_.clumping(terms[best]), 1) if MEMORY in self.safeguards else 1
            rivals = {BURSTS: log_tail(counts / clumping, total / clumping)}
            if DRIVERS in self.safeguards:
                rivals |= against(round_, node, drive, sign, clumping)
            by_rival = any_of(np.array([*rivals.values()]), self.log_shares)
            left = by_rival[:, by_rival.max(axis=0).argmin()]  # One span must pass them all.
            test = test.raised(left.max(), [DRIVERS if left.argmax() else MEMORY], [*rivals][left.argmax()])

        # A span that was chosen for its size would bias a pair with no link, so for those all lags count.
        spans = model.spans[np.array(chosen) // model.nodes] if chosen else np.array([1, model.max_lag])
        seen, due = counts[:, spans.min() - 1 : spans.max()].sum(axis=1)
        events = max(model.sizes[node][0], 1)
        return test, (seen - due) / events, max(seen, 1) ** 0.5 / events
