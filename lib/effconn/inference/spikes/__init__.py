"""`infer` for sparse events, such as spikes: the same search, on an intensity, with rivals of its own."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from effconn.data.recording import Recording
from effconn.data.units import SECONDS
from effconn.estimators import Needs
from effconn.estimators.poisson import are_sparse_events
from effconn.inference import lags, notes
from effconn.inference.decide_pairs import decide_pairs
from effconn.inference.safeguards import safeguards_named
from effconn.inference.settings import RunOptions
from effconn.inference.spikes import result
from effconn.inference.spikes.drives import Drive, drives_of
from effconn.inference.spikes.pairs import PairEvidence, model_of, pair_evidence
from effconn.inference.spikes.select import SelectSpans, SpanSelection
from effconn.inference.spikes.synchrony import Synchrony, synchrony
from effconn.linear.slopes import Effects
from effconn.network import Network
from effconn.papers.findings import Doubt, Finding, Link, decomposition
from effconn.papers.study import Study
from effconn.running.targets import for_each_target

NEEDS = Needs(cost=1e-9, most_lags=30)  # The work does not grow with the bins.
SYNAPSE = 0.015  # seconds to which the default lags reach: a convention, past most synapses' delay and rise
MOST_LAGS = 150  # for that, which is bins of 0.1 ms


def is_for_events(estimator: object, recording: Recording) -> bool:
    if estimator == "poisson" and (recording.symbols or np.nanmin(recording.values) < 0):
        raise ValueError('estimator="poisson" is for counts of events, with 0 for none. Use bin_events.')
    return estimator == "poisson" or (estimator == "auto" and are_sparse_events(recording))


def network_of(study: Study, options: RunOptions) -> Network:
    """The network, by the point-process model of Truccolo et al. (2005)."""
    max_lag, fdr, n_jobs = options.max_lag, options.fdr, options.n_jobs
    names, used = study.recording.names, safeguards_named(options.safeguards)
    reach = _default_reach(options.like or study.recording, study) if max_lag is None else max_lag
    study.check_lag(reach)
    model = model_of(study, reach, used)
    weights = 1 / model.spans[model.offered, 1] if max_lag is None else np.ones(len(model.offered))
    covariates = np.arange(len(names) - len(study.covariates), len(names))
    select = SelectSpans(model, study.allowed, covariates, np.log(weights / weights.sum()))
    selections = for_each_target(select, study.targets, n_jobs=n_jobs, cache=options.cache)
    is_tested = (study.allowed & ~np.eye(len(names), dtype=bool)).T[study.targets]
    drives = drives_of([selection.backward for selection in selections], is_tested)
    job = _ChallengeSpans(select, study.targets, selections, drives, is_tested, used, fdr)
    found = for_each_target(job, range(len(selections)), n_jobs=n_jobs, label="Challenges")

    log_p, challenged = np.full((2, *is_tested.shape), np.nan)
    findings = []
    for row, (target, (pairs, parts, _)) in enumerate(zip(study.targets, found)):
        effects = Effects.unknown(len(names))
        for node, pair in pairs.items():
            log_p[row, node], challenged[row, node] = pair.log_p, pair.challenged_log_p
            effects.put(node, pair.effect, pair.error)
        scores = -log_p[row] / np.log(10) + 0.0
        findings.append(Finding(target, scores, [], parts, selections[row].trace, [], effects))

    def describe(row: int, node: int) -> tuple[Link, Doubt | None]:
        return found[row].pairs[node].link, found[row].pairs[node].doubt

    decide_pairs(findings, np.exp(log_p), np.exp(challenged), fdr, describe)
    ties, remarks, chosen = result.summary(study, model, findings, [own.synchrony for own in found], fdr)
    choices = {"method": "infer", **chosen, "max_lag": reach, **options.settings(study)}
    caveats = notes.why_empty(findings, names, same_time=bool(ties["source"])) + remarks
    caveats += notes.lag_limit(findings, model.numbering, names) if max_lag != 1 else []
    return study.network(model.numbering, findings, choices, caveats, same_time=ties)


def _default_reach(recording: Recording, study: Study) -> int:
    step, needs = recording.step, NEEDS
    if step and step.unit in SECONDS:
        wanted = round(SYNAPSE / (step.size * SECONDS[step.unit]))
        needs = Needs(cost=needs.cost, most_lags=min(max(wanted, needs.most_lags), MOST_LAGS))
    return lags.default_reach(recording, 1, needs, study.when)


class _Outcome(NamedTuple):
    pairs: dict[int, PairEvidence]
    parts: tuple[float, float, float, float]
    synchrony: Synchrony


@dataclass
class _ChallengeSpans:
    """The job for each selection: every source's evidence, given the others and then beside its rival."""

    select: SelectSpans
    targets: list[int]
    selections: list[SpanSelection]
    drives: list[list[Drive]]
    is_tested: np.ndarray
    safeguards: tuple[str, ...]
    fdr: float

    def __call__(self, row: int) -> _Outcome:
        model, target, (background, terms, *_) = self.select.model, self.targets[row], self.selections[row]
        whole, sources = model.given(target, background + terms), np.flatnonzero(self.is_tested[row])
        pairs = pair_evidence(whole, sources, self.select.log_weights, self.drives[row], self.safeguards)
        level = np.log(self.fdr / max(len(sources), 1))
        stood = [term for term in terms if pairs[term % model.nodes].challenged_log_p <= level]
        return _Outcome(pairs, decomposition(model, target, background, stood), synchrony(whole))
