"""What a result on sparse events holds besides its links."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from effconn.estimators.poisson import EventModel
from effconn.inference import notes
from effconn.inference.safeguards import BASELINES, EVOKED
from effconn.inference.spikes.synchrony import Synchrony, synchrony_table
from effconn.papers.findings import Finding
from effconn.papers.study import Study


class Summary(NamedTuple):
    same_time: dict[str, Any]
    notes: list[str]
    settings: dict[str, Any]  # those that name the estimator and the safeguards


def summary(
    study: Study, model: EventModel, findings: Sequence[Finding], synchronies: Sequence[Synchrony], fdr: float
) -> Summary:
    same_time = synchrony_table(study, synchronies, fdr)
    blocks = {BASELINES: model.trial, EVOKED: model.age}
    used: dict[str, list[str]] = {}
    for finding in findings:
        acted = [name for name, block in blocks.items() if block is not None]
        for name in dict.fromkeys(acted + [doubt.rival for doubt in finding.doubts]):
            used.setdefault(name, []).append(study.recording.names[finding.target])
    settings = {"estimator": "poisson", "estimator_options": {}, "safeguards": used}
    said = notes.untested(study, findings, "Silent targets")
    return Summary(same_time, said, settings)
