"""What was asked of a run, and what it records in a network's `settings`."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from effconn._util import checks
from effconn.data.recording import Recording
from effconn.estimators import Estimator
from effconn.inference.fits import Fit
from effconn.inference.safeguards import SAFEGUARDS, Safeguards, safeguards_named
from effconn.inference.table import Test
from effconn.papers.study import Study

FORMS = {"step": "angles", "log": "logs", "ranks": "ranks"}  # the safeguards that they come from


class RunOptions(NamedTuple):
    """The options of `infer` that are not a `Study`'s. The lags suit any recording that it is `like`."""

    estimator: str | Estimator = "auto"
    max_lag: int | None = None
    fdr: float = 0.05
    safeguards: Safeguards = True
    rng: checks.Seed = 0
    n_jobs: int | None = None
    cache: str | PathLike[str] | None = None
    like: Recording | None = None

    def checked(self) -> "RunOptions":
        """With the seed drawn and the safeguards listed, since each can be read only once."""
        checks.probability("fdr", self.fdr)
        return self._replace(rng=checks.seed_of(self.rng), safeguards=safeguards_named(self.safeguards))

    def settings(self, study: Study) -> dict[str, Any]:
        """What was asked for, whatever the estimator."""
        names = study.recording.names
        return {
            "fdr": self.fdr,
            "automatic": ["estimator"] * (self.estimator == "auto") + ["max_lag"] * (self.max_lag is None),
            "sources": [names[node] for node in np.flatnonzero(study.allowed.any(axis=1))],
            "targets": [names[node] for node in study.targets],
            "forbid": study.forbid,
            "covariates": study.covariates,
            "safeguards_tried": self.safeguards,
            "rng": self.rng,
        }


def safeguards_used(fits: Sequence[Fit], tests: Iterable[Test] = ()) -> dict[str, list[str]]:
    """For each safeguard, the nodes that it read anew, or the targets for which it acted."""
    data = fits[0].design.data
    pairs = {(name, fit.node) for fit in fits for name in fit.design.account.names}
    pairs |= {(name, test.pair[1]) for test in tests for name in test.rival.split(", ")}
    for node, form, state, *_ in data.readings:
        is_far_off = form != "state" and not np.isnan(state)
        pairs |= {
            (name, node)
            for name in [FORMS.get(form, ""), "far-off values" * is_far_off, "filtering" * (data.step > 1)]
        }
    acted: dict[str, list[str]] = {name: [] for name in SAFEGUARDS}
    for name, node in sorted(pairs):
        if name:
            acted[name].append(data.study.recording.names[node])
    return {name: nodes for name, nodes in acted.items() if nodes}


def own_pasts(fits: Sequence[Fit]) -> dict[str, list[int]]:
    """The own lags that each target was given, in samples."""
    pasts: dict[str, Any] = {}
    for fit in fits:
        terms, names = fit.design.terms, fit.design.data.study.recording.names
        own = [term for term in fit.background + fit.chosen if terms.line[term] == fit.node]
        pasts.setdefault(names[fit.node], sorted({fit.design.reads[term][0][1] for term in own}))
    return pasts
