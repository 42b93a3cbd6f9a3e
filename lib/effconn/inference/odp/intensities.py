"""`odp` on sparse events: Poisson's likelihood ratios, rotated copies, and the rival of a shared drive."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from effconn._util import checks
from effconn.estimators.poisson import nats
from effconn.estimators.tails import chi_square, deflate
from effconn.inference.odp.evidence import SourceFits
from effconn.inference.settings import RunOptions
from effconn.inference.spikes.decide import decided
from effconn.inference.spikes.run import examined
from effconn.network import Network
from effconn.papers.study import Study
from effconn.running import target_rng

ROTATIONS = 0.1, 0.9  # the least and most of the record by which a copy is moved, far beyond any lag


class Intensities:
    """The same interface as `Regressions`."""

    def __init__(self, study: Study, options: RunOptions, copies: int, conditioned: bool) -> None:
        self.run = examined(study, options, conditioned=conditioned)
        self.model = model = self.run.model
        turns = target_rng(checks.seed_of(options.rng), model.nodes).uniform(
            *ROTATIONS, (model.nodes, copies)
        )
        self.copies = [model.rotated(node, turn) for each in turns.T for node, turn in enumerate(each)]
        self.chosen = [[term % model.nodes for term in found.chosen] for found in self.run.selections]

    def fit(self, target: int, absent: Sequence[int] = (), *, copies: bool = False) -> SourceFits:
        """Each lag's z² is twice its log likelihood ratio. Sparse events make the lags independent."""
        model, found = self.model, self.run.selections[target]
        given = [term for term in found.chosen if term % model.nodes not in absent]
        round_ = model.given(target, found.background + given)
        counts = round_.counts(self.copies if copies else model.events, model.spans[1 : model.max_lag + 1])
        z_square = 2 * nats(counts, round_.total or np.nan).T  # A silent target tests nothing.
        z_square[:, target :: model.nodes] = np.nan
        return SourceFits(z_square.sum(axis=0), z_square, np.ones_like(z_square))

    def network(self, scores: np.ndarray, log_p: np.ndarray, _: object, settings: dict[str, Any]) -> Network:
        """A rival costs a pair the same share of its χ² as it costs the pair's best span."""
        tests = []
        for test in self.run.tests:
            factor = max(chi_square(test.before) / (chi_square(test.log_p) + 1e-9), 1)
            tests.append(test._replace(before=log_p[test.pair], log_p=deflate(log_p[test.pair], factor)))
        for found, own in zip(self.run.selections, scores.T):
            found.scores = own
        return decided(self.run._replace(tests=tests), **settings)
