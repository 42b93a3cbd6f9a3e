"""The network of a run on sparse events."""

from typing import Any

import numpy as np

from effconn._util.wording import listed, number_of
from effconn.inference import assumptions, notes
from effconn.inference.decide import fill
from effconn.inference.safeguards import BASELINES, EVOKED
from effconn.inference.spikes.run import Run
from effconn.inference.table import Table
from effconn.network import Network
from effconn.papers.findings import Finding, decomposition
from effconn.significance import q_values


def decided(run: Run, **more: Any) -> Network:
    """With any `more` settings."""
    study, options, model, *_ = run
    names = study.recording.names
    table, findings = Table(run.tests, len(run.tests) or 1, options.fdr), {}
    linked = {test.pair for test in table.passing.values()}
    for target, (background, chosen, trace, *_), effects in zip(study.targets, run.selections, run.effects):
        stood = [term for term in chosen if (term % model.nodes, target) in linked]
        parts = decomposition(model, target, background, stood)
        findings[target] = Finding(target, run.scores[:, target], [], parts, trace, [], effects)
    fill(findings, table)

    found = list(findings.values())
    same_time = _same_time(run)
    used = dict[str, list[str]]()
    said = notes.on_links(study, found, model.max_lag, options.max_lag == 1 or "order" in more)
    blocks = [BASELINES] * model.by_trial + [EVOKED] * model.by_age
    for finding in found:
        for name in dict.fromkeys(blocks + [doubt.rival for doubt in finding.doubts]):
            used.setdefault(name, []).append(names[finding.target])
    settings = {
        "method": "infer",
        "estimator": "poisson",
        "estimator_options": {},
        "safeguards": used,
        "max_lag": model.max_lag,
    }
    tables = {"same_time": same_time, "assumptions": _checked(run, same_time)}
    return study.network(found, settings | options.settings(study) | more, said, **tables)


def _same_time(run: Run) -> list[dict[str, Any]]:
    """The pairs of targets whose synchrony passes from both sides, surest first."""
    study, targets = run.study, run.study.targets
    log_p, bits, samples, sign = np.stack([own.synchrony[:, targets] for own in run.selections], axis=1)
    is_tested = np.triu((study.allowed | study.allowed.T)[np.ix_(targets, targets)], 1)
    p = np.where(is_tested, np.exp(np.maximum(log_p, log_p.T)), np.nan)
    figures = {"bits": bits, "p": p, "q": q_values(p), "samples": samples, "sign": sign}
    names = study.recording.names
    rows = [
        {"source": names[targets[a]], "target": names[targets[b]], "oriented": False}
        | {key: own[a, b] for key, own in figures.items()}
        for a, b in np.argwhere(figures["q"] <= run.options.fdr)
    ]
    return sorted(rows, key=lambda row: row["p"])


def _checked(run: Run, same_time: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The rows of `Network.assumptions`."""
    together = listed([f"{row['source']}–{row['target']}" for row in same_time], 3)
    events = int(np.median([run.model.sizes[t][0] for t in run.study.targets]))
    typical = f"A typical target has {number_of(events, 'event')}."
    return [
        assumptions.row(
            "Independent shocks",
            not same_time,
            "No two nodes' events coincide within a bin.",
            f"Events coincide within a bin ({together}), as a shared input or a fast link makes them do. "
            "Trust the strongest links most, and use shorter bins.",
        ),
        assumptions.row(
            "Enough data",
            events >= assumptions.ENOUGH,
            typical,
            f"{typical} So few can hardly show a shared drive, and a missing link means little. Record more.",
        ),
    ]
