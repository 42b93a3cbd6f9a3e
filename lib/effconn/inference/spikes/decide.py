"""The network of a run on sparse events."""

from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import listed, number_of
from effconn.inference import assumptions, notes
from effconn.inference.decide import fill
from effconn.inference.safeguards import BASELINES, EVOKED
from effconn.inference.spikes.run import Run
from effconn.inference.table import Table
from effconn.network import Network
from effconn.papers.findings import decomposition
from effconn.significance import q_values


def decided(run: Run, **more: Any) -> Network:
    """With any `more` settings."""
    study, options, model, found, tests = run
    fill(dict(zip(study.targets, found)), Table(tests, len(tests) or 1, options.fdr))
    blocks, used = [BASELINES] * model.by_trial + [EVOKED] * model.by_age, defaultdict(list)
    for own in found:
        linked = {link.source for link in own.links}
        stood = [term for term in own.chosen if term % model.nodes in linked]
        own.decomposition = decomposition(model, own.target, own.background, stood)
        for name in dict.fromkeys(blocks + [doubt.rival for doubt in own.doubts]):
            used[name].append(study.recording.names[own.target])
    same_time = _same_time(run)
    said = notes.on_links(study, found, model.max_lag, options.max_lag == 1 or "order" in more)
    settings: dict[str, Any] = {
        "method": "infer",
        "estimator": "poisson",
        "estimator_options": {},
        "safeguards": used,
        "max_lag": model.max_lag,
    }
    settings |= options.settings(study) | more
    return study.network(found, settings, said, same_time=same_time, assumptions=_checked(run, same_time))


def _same_time(run: Run) -> pd.DataFrame:
    """The pairs of targets whose synchrony passes from both sides, surest first."""
    study, sides = run.study, {own.target: own.synchrony for own in run.selections}
    names = study.recording.names
    rows = [
        (names[a], names[b], np.exp(max(sides[a][b, 0], sides[b][a, 0])), *sides[a][b, 1:])
        for a, b in combinations(sides, 2)
        if study.allowed[a, b] or study.allowed[b, a]
    ]
    table = pd.DataFrame(rows, columns=["source", "target", "p", "bits", "samples", "sign"])
    table = table.assign(oriented=False, q=q_values(table.p.to_numpy(float)))
    return table[table.q <= run.options.fdr].sort_values("p", kind="stable")


def _checked(run: Run, same_time: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of `Network.assumptions`."""
    together = listed([*same_time.source + "–" + same_time.target], 3)
    events = int(np.median([run.model.sizes[t][0] for t in run.study.targets]))
    typical = f"A typical target has {number_of(events, 'event')}."
    return [
        assumptions.row(
            "Independent shocks",
            same_time.empty,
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
