"""The greedy search for one target's sources, among spans of lags."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from effconn.estimators.poisson import EventModel
from effconn.inference import constants
from effconn.inference.spikes.drives import NegativeLags, negative_lags
from effconn.search import Search, Step
from effconn.significance import Question

SHORTLIST = np.log(0.05)  # the ln p that a source needs at first, to stay in the search: a budget of time


class SpanSelection(NamedTuple):
    background: list[int]  # the target's own past, and the covariates that inform it
    terms: list[int]
    trace: list[Step]
    backward: NegativeLags


@dataclass
class SelectSpans:
    """The job for each target."""

    model: EventModel
    allowed: np.ndarray
    covariates: np.ndarray
    log_weights: np.ndarray  # of each span that is offered

    def __call__(self, target: int) -> SpanSelection:
        model, past = self.model, self.model.own_past(target)
        known = np.r_[self.covariates, model.terms(self.covariates)]  # from lag 0 on
        past += (
            Search(model, target, past, known, self._test, lambda _: constants.SEARCH_LEVEL).run().selected
        )
        sources = np.setdiff1d(np.flatnonzero(self.allowed[:, target]), [target])
        level = constants.SEARCH_LEVEL / max(len(sources), 1)
        search = Search(model, target, past, model.terms(sources), self._test, lambda _: level)
        if len(sources):
            log_p = search.ask([], search.candidates[:, None], 1.0)[1].reshape(len(sources), -1)
            search.grow(model.terms(sources[log_p.min(axis=1) < SHORTLIST]))
            search.prune()
        backward = negative_lags(model.given(target, past + search.selected))
        return SpanSelection(past, search.selected, [*map(self._by_first_lag, search.trace)], backward)

    def _test(self, question: Question, groups: np.ndarray, *_: Any) -> np.ndarray:
        return question.round.log_p(groups) - self._log_weight(groups[:, 0])

    def _log_weight(self, terms: Any) -> Any:
        return self.log_weights[np.maximum(terms // self.model.nodes - 1, 0)]

    def _by_first_lag(self, step: Step) -> Step:
        """With its own p and level, and its span's first lag for the term."""
        (span, node), weight = divmod(step.group[0], self.model.nodes), self._log_weight(step.group[0])
        column = int(self.model.spans[span, 0]) * self.model.nodes + node
        return Step(step.move, (column,), step.bits, step.log_p + weight, step.level * np.exp(weight))
