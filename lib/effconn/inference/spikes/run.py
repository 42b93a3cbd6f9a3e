"""The steps up to the decision: search each target's spans of lags, look for drives, and test each pair."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from effconn.data.units import SECONDS
from effconn.estimators import Needs
from effconn.estimators.poisson import EventModel
from effconn.estimators.protocol import Effects
from effconn.inference import constants, lags
from effconn.inference.safeguards import BASELINES, EVOKED, safeguards_named
from effconn.inference.settings import RunOptions
from effconn.inference.spikes.drives import drives_of, negative_lags
from effconn.inference.spikes.pairs import tested
from effconn.inference.spikes.synchrony import synchrony
from effconn.inference.table import Test
from effconn.papers.findings import Finding
from effconn.papers.study import Study
from effconn.running import for_each_target
from effconn.search import Search
from effconn.significance import analytic

SYNAPSE = 0.015  # seconds to which the default lags reach: a convention, past most synapses' delay and rise
FEWEST_LAGS, MOST_LAGS = 30, 150  # for that, which is bins of 0.5 to 0.1 ms


@dataclass(kw_only=True)
class Selection(Finding):
    """Its scores are -log₁₀ p before any rival's say, and its trace has each span's first lag."""

    background: list[int]  # the target's own past, and the covariates that inform it
    chosen: list[int]
    backward: tuple[np.ndarray, np.ndarray]  # from `negative_lags`
    synchrony: np.ndarray


class Run(NamedTuple):
    """All the evidence on one recording, with a selection for each of the study's targets."""

    study: Study
    options: RunOptions
    model: EventModel
    selections: list[Selection]
    tests: list[Test]


def examined(study: Study, options: RunOptions, *, conditioned: bool = True) -> Run:
    """Unless it is `conditioned`, no source is chosen, so each is tested alone."""
    used, recording = safeguards_named(options.safeguards), study.recording
    reach = _default_reach(study, options) if options.max_lag is None else options.max_lag
    study.check_lag(reach)
    model = EventModel(recording, reach, study.when, by_trial=BASELINES in used, by_age=EVOKED in used)
    job = partial(_select, model, study, conditioned)
    selections = for_each_target(job, study.targets, n_jobs=options.n_jobs, cache=options.cache)
    drives = iter(drives_of([selection.backward for selection in selections]))

    # Whoever gives the longest delay has said that any up to it is plausible.
    prior = model.spans[model.offered, 1] ** (0.0 if options.max_lag else -1.0)
    log_shares, tests = np.log(prior / prior.sum()), []
    for found in selections:
        whole = model.given(found.target, found.background + found.chosen)
        found.effects = Effects.unknown(model.nodes)
        for node, drive in zip(study.sources(found.target).tolist(), drives):
            if whole.total:
                test, *effect = tested(whole, node, drive, log_shares, used)
                tests.append(test)
                found.effects.put(node, *effect)
                found.scores[node] = abs(test.before) / np.log(10)
    return Run(study, options, model, selections, tests)


def _default_reach(study: Study, options: RunOptions) -> int:
    recording = options.like or study.recording
    step = recording.step
    wanted = round(SYNAPSE / (step.size * SECONDS[step.unit])) if step and step.unit in SECONDS else 0
    # The work does not grow with the bins.
    needs = Needs(cost=1e-9, most_lags=np.clip(wanted, FEWEST_LAGS, MOST_LAGS))
    return lags.default_reach(recording, 1, needs, study.when)


def _select(model: EventModel, study: Study, conditioned: bool, target: int) -> Selection:
    def search(given: list[int], terms: np.ndarray) -> Search:
        return Search(model, target, given, terms, analytic, lambda tests: constants.SEARCH_LEVEL / tests)

    past = model.own_past(target)
    covariates = np.arange(len(study.allowed) - len(study.covariates), model.nodes)
    past += search(past, np.r_[covariates, model.terms(covariates)]).run().selected  # from lag 0 on
    found = search(past, model.terms(study.sources(target) if conditioned else [])).run(prune=True)
    trace = [
        step._replace(group=tuple((t % model.nodes, model.spans[t // model.nodes, 0]) for t in step.group))
        for step in found.trace
    ]
    whole = model.given(target, past + found.selected)
    return Selection(
        target,
        np.full(model.nodes, np.nan),
        trace=trace,
        background=past,
        chosen=found.selected,
        backward=negative_lags(whole, study.sources(target)),
        synchrony=synchrony(whole),
    )
