"""Step 6: control the false discovery rate over all pairs, and keep what lost in sight."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import joblib
import numpy as np

from effconn import estimators
from effconn.inference import assumptions, notes, settings
from effconn.inference.effects import effects_on
from effconn.inference.fits import Fit
from effconn.inference.run import Run
from effconn.inference.safeguards import REVERSAL
from effconn.inference.table import Table, Test
from effconn.network import Network
from effconn.papers.findings import Decomposition, Doubt, Finding, decomposition
from effconn.running import for_each_target


def decided(run: Run, remarks: Sequence[str] = (), scores: np.ndarray | None = None, **more: Any) -> Network:
    """The run's network, with any `remarks` for its notes, `scores` of its own, and `more` settings."""
    data, table, study = run.data, run.table, run.data.study
    names, links = study.recording.names, list(table.passing.values())
    fits = [fit for fit in run.fits if fit.node in study.targets]
    linked = {test.pair for test in links}
    if scores is None:
        scores = -run.scores / np.log(10) + run.same_time.scores(table.fdr, len(linked))
    inflation = np.ones(scores.shape)
    for test in table.tests:  # A sum of lags varies more than any one given the rest, so the largest counts.
        if not test.is_overruled and test.fit.design.terms.factor[test.claim.term] < 0:
            inflation[test.pair] = max(inflation[test.pair], test.claim.variance)
    stood = defaultdict(set)
    for test in links:
        stood[test.fit].add(test.claim.term)
    firsts = {fit.node: fit for fit in fits if fit.target == fit.node}

    def finding(t: int) -> Finding:
        return _finding(firsts[t], sorted(stood[firsts[t]]), scores[:, t], inflation[:, t])

    with joblib.parallel_config("threading"):  # A cluster would have to be sent every fit.
        found = for_each_target(finding, [*firsts], n_jobs=run.options.n_jobs, label="Entropies")
    doubts = fill(dict(zip(firsts, found)), table)

    reversible = [test for test in doubts if test.rival == REVERSAL and test.pair[::-1] not in linked]
    same_time = run.same_time.joining(reversible).rows(names, table.fdr)
    said = notes.on_links(study, found, data.reach, run.options.max_lag == 1 or "order" in more)
    said += [*remarks, *notes.on_bits(run.fits[0].design, found)]
    said += [notes.TOO_MANY_PAIRS] * (fits[0].design.pair_search == "none")
    said += [notes.SENSORS] * bool(run.sensors.tables)
    doubted = [names[fit.node] for fit in run.second_opinion]
    second = {"discrete" if fit.design.data.needs.states else "ksg": doubted for fit in run.second_opinion}
    choices = {
        **chosen(run.options, fits, table.tests),
        "own_past": settings.own_pasts(fits),
        "second_opinion": second,
        "sensor_model": run.sensors.status.value,
    }
    checked = assumptions.checked(fits, links, run.same_time.is_tied, run.sensors.status, run.nonlinear)
    tables = {"same_time": same_time, "assumptions": checked, **run.sensors.tables}
    return study.network(found, choices | more, said, **tables)


def chosen(options: settings.RunOptions, fits: Sequence[Fit], tests: Sequence[Test] = ()) -> dict[str, Any]:
    """The settings that say how these fits were searched for."""
    design, data = fits[0].design, fits[0].design.data
    return {
        "method": "infer",
        **estimators.describe(data.estimator),
        "max_lag": data.reach,
        "lag_weights": data.lag_shares,
        **options.settings(data.study),
        "thinning": data.step,
        "periods": sorted({float(f"{period:.3g}") for fit in fits for period in fit.design.account.periods}),
        "products": data.products,
        "pair_search": design.pair_search,
        "safeguards": settings.safeguards_used(fits, tests),
    }


def fill(findings: dict[int, Finding], table: Table) -> list[Test]:
    """Give each target its links, one for each lag; and its doubts, which are `lost` and returned."""
    for test in table.passing.values():
        links = findings[test.pair[1]].links
        if all(link[:2] != test.link[:2] for link in links):
            links.append(test.link._replace(p=math.exp(test.log_p), q=table.q(test.log_p)))
    for test in (doubts := lost(table)):
        findings[test.pair[1]].doubts.append(
            Doubt(test.link._replace(p=np.exp(test.before)), test.rival, test.reason)
        )
    return doubts


def lost(table: Table) -> list[Test]:
    """A test for each pair that would pass but for a rival. The likeliest account's reason comes first."""
    if not any(test.rival for test in table.tests):
        return []
    before = Table((test._replace(log_p=test.before) for test in table.tests), table.pairs, table.fdr)
    ranked = sorted(before.passing.values(), key=lambda test: test.is_overruled)
    doubts = {test.pair: test for test in reversed(ranked) if test.rival}
    for test in table.passing.values():
        doubts.pop(test.pair, None)
    return list(doubts.values())


def _finding(fit: Fit, stood: list[int], scores: np.ndarray, inflation: np.ndarray) -> Finding:
    """With its effects, and its entropy by its own terms and those of the sources that stood."""
    design, target = fit.design, fit.target
    own = [term for term in fit.chosen if not design.sources(term, target)]
    asked = np.concatenate([[target, *fit.background, *fit.chosen, *stood], fit.best, design.nearest])
    model = design.model(target, asked)
    entropy, storage, transfer, left = decomposition(model, target, fit.background + own, stood)
    is_scaled = design.data.needs.linear or (design.account.names and not design.data.needs.states)
    unit = np.log2(design.data.spread[target]) if is_scaled else 0
    parts = Decomposition(entropy + unit, storage, transfer, left + unit)
    return Finding(target, scores, [], parts, fit.trace, [], effects_on(fit, model, inflation))
