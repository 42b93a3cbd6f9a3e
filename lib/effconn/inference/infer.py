"""The recommended method: the greedy search, with safeguards and a false discovery rate for the network."""

from collections.abc import Iterable
from os import PathLike

import numpy as np

from effconn import estimators
from effconn._util import checks
from effconn.data.columns import Columns
from effconn.data.recording import Data, Name
from effconn.estimators import Discrete, Estimator, Gaussian
from effconn.inference.decision import decide
from effconn.inference.evidence import Evidence, Weigh
from effconn.inference.groups import TOO_MANY_PAIRS, affordable_groups
from effconn.inference.safeguards import diagnose
from effconn.inference.safeguards.background import default_max_lag, own_reach, typical_length
from effconn.inference.safeguards.confirm import Confirmation
from effconn.inference.safeguards.prepare import Prepared, prepare
from effconn.network import Network
from effconn.papers.nodes import Names
from effconn.papers.study import Study
from effconn.running.targets import for_each_target, interruptible, target_rng

MOST_LAGS, MOST_COUNTED_LAGS = 8, 3
CLEAR = 0.002  # a q that chance seldom reaches
NEIGHBOUR_REACH = 8  # own lags offered to estimators for which each candidate is costly


@interruptible()
def infer(
    data: Data,
    *,
    estimator: str | Estimator = "auto",
    max_lag: int | None = None,
    fdr: float = 0.05,
    sources: Names = None,
    targets: Names = None,
    forbid: Iterable[tuple[Name, Name]] = (),
    covariates: Data | Names = None,
    rng: checks.Seed = 0,
    n_jobs: int | None = None,
    cache: str | PathLike[str] | None = None,
) -> Network:
    """The directed network of a recording. On average at most `fdr` of its source-target pairs are false.

    Y → X is a link when I(y(t - lag); x(t) | X's past, X's other sources, the clock) > 0. `links.bits` is
    that conditional transfer entropy, `p` is corrected for the lags tried, and `q` for the whole network.
    `scores` is -log₁₀ p at each pair's best lag, before those corrections and the confirming tests.

    Args:
        data: A Recording, a DataFrame, a (time, node) array, or a list of trials. NaN is a gap.
        estimator: "auto", "discrete", "gaussian", "ksg", "kernel", or an estimator object.
        max_lag: The longest delay to try, in samples. By default 1 to 8, as the record's length allows.
        fdr: The false discovery rate.
        sources: The names of the nodes that may be sources. By default, all.
        targets: The names of the nodes whose sources are sought. By default, all.
        forbid: (source, target) pairs known not to be links. They are neither tested nor conditioned on.
        covariates: Known drivers to condition on at lags 0 to `max_lag`: node names, or data of equal length.
        rng: A seed or a Generator.
        n_jobs: Cores to use. By default all, once the work is large enough. The result does not depend on it.
        cache: A folder in which to keep finished targets, so that an interrupted run resumes.
    """
    checks.probability("fdr", fdr)
    study = Study(data, sources=sources, targets=targets, forbid=forbid, covariates=covariates)
    recording, seed = study.recording, checks.seed_of(rng)
    names, chosen = recording.names, estimators.choose(estimator, recording)
    counted, automatic_lag = isinstance(chosen, Discrete), max_lag is None
    if max_lag is None:
        max_lag = default_max_lag(recording.lengths, MOST_COUNTED_LAGS if counted else MOST_LAGS)
    study.check_lag(max_lag)

    is_states = np.array([isinstance(chosen, Discrete) and not chosen.cuts(x) for x in recording.values.T])
    prepared = prepare(
        recording, target_rng(seed, len(names)), counted=is_states, covariates=len(study.covariates)
    )
    series = prepared.series
    if isinstance(chosen, Discrete):
        series = np.array([chosen.states(node) for node in series])
    columns = Columns(series, recording.lengths, max_lag, max(own_reach(recording.lengths), max_lag + 2))
    model = chosen.bind(columns)
    groups, pair_search = affordable_groups(model, columns, len(names) - len(study.covariates))
    background, offered = _backgrounds(study, chosen, columns, prepared)
    weigh = Weigh(columns, chosen, model, study.allowed, background, offered, groups, counted, seed)
    evidence = for_each_target(weigh, study.targets, n_jobs=n_jobs, cache=cache)

    confirmation = Confirmation(
        columns, counted, prepared.free_share, prepared.centred_trials, prepared.wandering
    )
    acted = prepared.acted | decide(evidence, weigh, confirmation, fdr, n_jobs)

    settings = {
        "method": "infer",
        **estimators.describe(chosen),
        "max_lag": max_lag,
        "fdr": fdr,
        "automatic": ["estimator"] * (estimator == "auto") + ["max_lag"] * automatic_lag,
        "sources": [names[node] for node in np.flatnonzero(study.allowed.any(axis=1))],
        "targets": [names[node] for node in study.targets],
        "forbid": study.forbid,
        "covariates": study.covariates,
        "own_past": {names[e.finding.target]: e.own_lags(columns) for e in evidence},
        "pair_search": pair_search,
        "safeguards": {name: [names[node] for node in nodes] for name, nodes in acted.items()},
        "rng": seed,
    }
    notes = _diagnose(study, weigh, evidence, fdr, not automatic_lag)
    removed = acted | {"mostly repeats": prepared.repeating}
    notes += diagnose.blind_spots(removed, names, typical_length(recording.lengths))
    notes += [TOO_MANY_PAIRS] * (pair_search == "none")
    return study.network(columns, [e.finding for e in evidence], settings, notes)


def _backgrounds(
    study: Study, estimator: Estimator, columns: Columns, prepared: Prepared
) -> tuple[list[list[int]], list[list[int]]]:
    """For each node, the columns that it is always conditioned on, and those offered before any source.

    A regression affords all that might matter. The other estimators pay dearly for each condition.
    """
    nodes = range(len(study.recording.names))
    covariates = columns.lags(nodes[len(nodes) - len(study.covariates) :], 0, columns.max_lag).tolist()
    if isinstance(estimator, Gaussian):
        pasts = [columns.lags([node], 1, prepared.own_orders[node]).tolist() for node in nodes]
        return [past + covariates for past in pasts], [[] for _ in nodes]
    reach = own_reach(study.recording.lengths)
    reach = reach if isinstance(estimator, Discrete) else min(reach, NEIGHBOUR_REACH)
    clocks = [[prepared.clock_nodes[node]] if node in prepared.clock_nodes else [] for node in nodes]
    return clocks, [columns.lags([node], 1, reach).tolist() + covariates for node in nodes]


def _diagnose(study: Study, weigh: Weigh, evidence: list[Evidence], fdr: float, lag_given: bool) -> list[str]:
    names, columns = study.recording.names, weigh.columns
    errors = np.array([e.errors for e in evidence])
    notes = diagnose.same_time(errors, [names[target] for target in study.targets])
    if isinstance(weigh.estimator, Gaussian):
        notes += diagnose.nonlinear(errors, study.targets, columns, names)
    if columns.max_lag > 1 or not lag_given:  # Whoever asks for one lag alone has said what the delay is.
        # The few false links that `fdr` allows fall on any lag, so only clear links count.
        links = [(k.column, e.finding.target) for e in evidence for k in e.finding.links if k.q < CLEAR]
        notes += diagnose.lag_limit(links, columns, names)
    usable_shares = (errors[errors.any(axis=1)] != 0).mean(axis=1)
    samples = len(columns.rows) * (np.median(usable_shares) if len(usable_shares) else 1)
    tests = int(study.allowed.sum() - study.allowed.trace()) * columns.max_lag
    return notes + diagnose.little_data(int(samples), tests, fdr)
