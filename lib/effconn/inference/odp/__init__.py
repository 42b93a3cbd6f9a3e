"""The optimal discovery procedure made practical: conditioned, free of units, with a false discovery rate."""

from collections.abc import Collection
from functools import partial

import numpy as np

from effconn._util import checks
from effconn.data.names import as_names
from effconn.data.recording import Data
from effconn.estimators.poisson import are_sparse_events
from effconn.inference.odp.evidence import TAIL, SourceFits, learn_weights, pooled_log_p
from effconn.inference.odp.intensities import Intensities
from effconn.inference.odp.regressions import FEWEST_FREE, Regressions
from effconn.inference.safeguards import Safeguards
from effconn.inference.settings import RunOptions
from effconn.network import Network
from effconn.papers.odp_statistic import log_total
from effconn.papers.study import Study
from effconn.running import for_each_target
from effconn.significance import q_values

Family = Regressions | Intensities  # Each has `chosen`, `fit` and `network`.

PARTS = ("conditions", "kinds", "learning", "rivals")
COPIES, FEWEST_NULLS = 20, 2000  # bootstrap copies of each node, and of all pairs together: a budget of time


def odp(
    data: Data,
    *,
    order: int,
    fdr: float = 0.05,
    without: Collection[str] = (),
    safeguards: Safeguards = True,
    rng: checks.Seed = 0,
    n_jobs: int | None = None,
) -> Network:
    """The linear network of many nodes from a short record. On average about `fdr` of its links are false.

    A pair's score is ln Σ weight × likelihood ratio, over kinds of link: small to large, at one lag or
    spread over all. It is in four parts:

    - "conditions": the ratios are given the target's own past and its other sources from the greedy search.
    - "kinds": without them, the score is half the χ² of Granger's test.
    - "learning": the weights are fitted to the pairs of all the other targets. Without it they are equal.
    - "rivals": a source's score is cut by as much as other nodes could stand in for it.

    `p` compares a score with those of bootstrap copies of all the sources. A link's `lag` is its strongest,
    and `bits` is that lag's transfer entropy. Each target is fitted in the account that `infer` finds
    likeliest. A pair that would pass must also pass `infer`'s robust test at its strongest lag, and show an
    arrow of time where residuals move together.
    Where a true source is too faint to be found, an indirect link can take its place, which adds a little
    to `fdr`. For sparse events, such as spikes, the ratios are Poisson's, the copies are rotations, and the
    record may be long.

    Args:
        order: The number of lags of each source, in samples.
        fdr: The false discovery rate.
        without: Parts to leave out, to see what each is worth. `fdr` may then be exceeded.
        safeguards: False for none, or the names of those to use.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(80, 6))
        >>> series[2:, 1] += series[:-2, 0]
        >>> ec.odp(series, order=2, fdr=0.01).links[["source", "target", "lag"]]
          source target  lag
        0      0      1    2

    References:
        Storey (2007), doi:10.1111/j.1467-9868.2007.005592.x
        Gonçalves and Kilian (2004), doi:10.1016/j.jeconom.2003.10.030
    """
    checks.whole("order", order)
    for part in (without := as_names(without)):
        checks.one_of("without", part, PARTS)
    study = Study(data)
    options = RunOptions("auto", order, fdr, safeguards, rng, n_jobs).checked()
    nodes = len(study.allowed)
    copies = max(COPIES, FEWEST_NULLS // (nodes * (nodes - 1)))
    kind = Intensities if are_sparse_events(study.recording) else Regressions
    family: Family = kind(study, options, copies, "conditions" not in without)
    fits, absences = zip(*for_each_target(partial(_fit_sources, family), study.targets, n_jobs=n_jobs))
    if np.count_nonzero(~np.isnan([own.chi_square for own in fits])) * copies <= TAIL:
        raise ValueError(
            f"Too few samples have a complete past: a test of order {order} needs "
            f"{2 * order + 1 + FEWEST_FREE}. Give more samples or a lower order."
        )

    weights, odds = learn_weights(np.stack([own.log_ratios() for own in fits], axis=1))
    if "learning" in without:
        weights[:] = 1 / weights.shape[1]

    def score(target: int, fits: SourceFits) -> np.ndarray:
        """By one rule for the real sources and their copies."""
        return fits.chi_square / 2 if "kinds" in without else log_total(fits.log_ratios(), weights[target])

    null = for_each_target(lambda t: score(t, family.fit(t, copies=True)), study.targets, n_jobs=n_jobs)
    scores = np.column_stack([score(target, own) for target, own in enumerate(fits)])
    if "rivals" not in without:
        for target, absent in enumerate(absences):
            _cut_by_rivals(
                scores[:, target], {node: score(target, own) for node, own in absent.items()}, odds
            )
    log_p = pooled_log_p(scores, np.concatenate(null))
    settings = {
        "method": "odp",
        "order": order,
        "without": without,
        "link_share": odds / (1 + odds),
        "weights": weights.mean(axis=0),
    }
    lags = [own.z_square.argmax(axis=0) for own in fits]
    return family.network(scores, np.where(q_values(np.exp(log_p)) <= fdr, log_p, 0), lags, settings)


def _fit_sources(family: Family, target: int) -> tuple[SourceFits, dict[int, SourceFits]]:
    """Every node's fits: given all the other chosen ones, and in the absence of each chosen one."""
    fits, absent = family.fit(target), {}
    chosen = list(dict.fromkeys(family.chosen[target]))
    for place, node in enumerate(chosen):
        absent[node] = family.fit(target, [node])
        # Later sources were chosen to complement this one, which inflates it. So also try it without.
        weakest = min(absent[node], family.fit(target, chosen[place:]), key=lambda fit: fit.chi_square[node])
        for ours, theirs in zip(fits, weakest):
            ours[..., node] = theirs[..., node]
    return fits, absent


def _cut_by_rivals(scores: np.ndarray, absent: dict[int, np.ndarray], odds: float) -> None:
    """The search can select a node that only mimics the true source, which no bootstrap copy does.

    So "not a source" includes "some other node is": both sides of the ratio are multiplied by
    1 + odds × Σ ratio over the unselected nodes, with the source present above and `absent` below.
    """
    others = ~np.isnan(scores)
    others[[*absent]] = False
    for node, own in absent.items():
        above, below = (np.logaddexp.reduce(np.log(odds) + each[others], initial=0) for each in (scores, own))
        scores[node] = min(scores[node], own[node] + above - below)
