"""The recommended method: the greedy search, with safeguards and a false discovery rate for the network."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike

import numpy as np

from effconn import checks, estimators
from effconn.columns import Columns
from effconn.estimators import Discrete, Estimator, Gaussian
from effconn.methods.evidence import Claim, Evidence, Weigh
from effconn.methods.pairs import affordable_pairs
from effconn.methods.running import for_each_target, target_rng
from effconn.methods.study import Link, Names, Study, measured
from effconn.network import Network
from effconn.recording import Data, Name, listed
from effconn.safeguards import diagnose
from effconn.safeguards.background import default_max_lag, own_reach
from effconn.safeguards.confirm import Confirmation
from effconn.safeguards.prepare import Prepared, prepare
from effconn.significance import Pooled, Question, Surrogates, q_values

MOST_LAGS, MOST_COUNTED_LAGS = 8, 3
NEIGHBOUR_REACH = 8  # own lags offered to estimators for which each candidate is costly
CONFIRMING_ROTATIONS = 256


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

    prepared = prepare(
        recording,
        target_rng(seed, len(names)),
        counted=_counted(chosen, study),
        covariates=len(study.covariates),
    )
    series = prepared.series
    if isinstance(chosen, Discrete):
        series = np.array([np.where(np.isnan(node), np.nan, chosen.encode(node)) for node in series])
    columns = Columns(series, recording.lengths, max_lag, max(own_reach(recording.lengths), max_lag + 2))
    model = chosen.bind(columns)
    pairs, pair_search = affordable_pairs(model, columns, len(names) - len(study.covariates))
    background, offered = _backgrounds(study, chosen, columns, prepared)
    weigh = Weigh(columns, chosen, model, study.allowed, background, offered, pairs, counted, seed)
    evidence = for_each_target(weigh, study.targets, n_jobs=n_jobs, cache=cache)

    confirmation = Confirmation(columns, counted, prepared.free_share, prepared.centred_trials)
    acted = prepared.acted | _decide(evidence, _Confirm(weigh, confirmation), fdr, n_jobs)
    own = [(e.finding.target, e.known) for e in evidence]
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
        "own_past": {
            names[t]: sorted(columns.lag(c) for c in known if columns.node(c) == t) for t, known in own
        },
        "pair_search": pair_search,
        "safeguards": {name: [names[node] for node in nodes] for name, nodes in acted.items()},
        "rng": seed,
    }
    notes = _notes(study, weigh, evidence, fdr, automatic_lag) + _safeguard_notes(
        study, prepared, pair_search
    )
    return study.network(columns, [e.finding for e in evidence], settings, notes)


def _counted(estimator: Estimator, study: Study) -> np.ndarray:
    """Which nodes are states already, as opposed to measurements."""
    nodes = study.recording.values.T
    if not isinstance(estimator, Discrete) or not estimator.bins:
        return np.full(len(nodes), isinstance(estimator, Discrete))
    return np.array([len(np.unique(node[~np.isnan(node)])) <= estimator.bins for node in nodes])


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


@dataclass
class _Confirm:
    """Retests one claim. Returns it as a Link whose p allows for the lags tried, and the checks that acted."""

    weigh: Weigh
    confirmation: Confirmation

    def __call__(self, target: int, claim: Claim, conditions: list[int]) -> tuple[Link, list[str]]:
        weigh = self.weigh
        round_ = weigh.model.given(target, [c for c in conditions if c != claim.source])
        link = measured(round_, claim.source, np.nan)
        if isinstance(weigh.estimator, Discrete | Gaussian):
            log_p, acted = self.confirmation(target, claim.conditions, claim.source, claim.log_p)
        else:  # The search's null was shared among sources; this one is the source's own.
            rng = np.random.default_rng([weigh.seed, target, claim.source])
            test = Pooled(Surrogates(weigh.estimator, weigh.columns, "rotate", rng), CONFIRMING_ROTATIONS)
            question = Question(target, claim.conditions, weigh.model.given(target, claim.conditions))
            group = np.array([[claim.source]])
            log_p, acted = max(claim.log_p, test(question, group, *question.round.bits(group), 1.0)[0]), []
        return link._replace(p=float(_any_lag(log_p, weigh.columns.max_lag))), acted


def _any_lag(log_p: np.ndarray | float, lags: int) -> np.ndarray:
    """Šidák's chance that the best of several lags does this well."""
    with np.errstate(divide="ignore"):
        return -np.expm1(lags * np.log1p(-np.exp(log_p)))


def _decide(
    evidence: list[Evidence], confirm: _Confirm, fdr: float, n_jobs: int | None
) -> dict[str, list[int]]:
    """Give each finding its links. Returns the targets on which each confirming check acted.

    Confirming only raises p, so only the pairs that would pass without it need it.
    """
    p = _any_lag(np.array([e.log_p for e in evidence]), confirm.weigh.columns.max_lag)
    hopeful = q_values(p) <= fdr

    def confirm_target(row: int) -> dict[int, list[tuple[Link, list[str]]]]:
        e = evidence[row]
        target, conditions = e.finding.target, e.known + e.selected
        nodes = np.flatnonzero(hopeful[row]).tolist()
        return {node: [confirm(target, claim, conditions) for claim in e.claims_of(node)] for node in nodes}

    confirmed = for_each_target(confirm_target, range(len(evidence)), n_jobs=n_jobs)
    acted: dict[str, set[int]] = {}
    for row, nodes in enumerate(confirmed):
        for node, ((link, checks_acted), *_) in nodes.items():
            p[row, node] = link.p
            for name in checks_acted:
                acted.setdefault(name, set()).add(evidence[row].finding.target)
    q = q_values(p)
    passing, passing_q = np.sort(p[q <= fdr]), np.sort(q[q <= fdr])
    for row, nodes in enumerate(confirmed):
        for link, _ in (
            result for node, results in nodes.items() if q[row, node] <= fdr for result in results
        ):
            # A further lag is reported if it would have passed as a pair's best.
            if (rank := np.searchsorted(passing, link.p)) < len(passing):
                evidence[row].finding.links.append(link._replace(q=passing_q[rank]))
    return {name: sorted(targets) for name, targets in acted.items()}


def _notes(
    study: Study, weigh: Weigh, evidence: list[Evidence], fdr: float, automatic_lag: bool
) -> list[str]:
    names, columns = study.recording.names, weigh.columns
    errors = np.array([e.errors for e in evidence])
    notes = diagnose.same_time(errors, [names[target] for target in study.targets])
    if isinstance(weigh.estimator, Gaussian):
        notes += diagnose.nonlinear(errors, study.targets, columns, names)
    at_limit = [
        f"{names[columns.node(link.column)]} → {names[e.finding.target]}"
        for e in evidence
        for link in e.finding.links
        if columns.lag(link.column) == columns.max_lag
    ]
    # Whoever asks for one lag alone has said what the delay is.
    notes += diagnose.lag_limit(at_limit if automatic_lag or columns.max_lag > 1 else [], columns.max_lag)
    tests = int(study.allowed.sum() - study.allowed.trace()) * columns.max_lag
    samples = np.median(
        [(~np.isnan(columns.take([t, *weigh.background[t]]).sum(axis=0))).sum() for t in study.targets[:9]]
    )
    return notes + diagnose.little_data(int(samples), tests, fdr)


def _safeguard_notes(study: Study, prepared: Prepared, pair_search: str) -> list[str]:
    """The safeguards that change what the user can expect to find."""
    messages = {
        "far-off value as gap": "One value far from all others, like a code for missing, was read as a gap in {}.",
        "nothing but clock": "Time alone explains {}, so no link can be told from a coincidence of timing.",
    }
    notes = [
        message.format(listed([study.recording.names[node] for node in prepared.acted[name]]))
        for name, message in messages.items()
        if name in prepared.acted
    ]
    if pair_search == "none":
        notes.append(
            "There are too many pairs of sources to try, so inputs that matter only jointly (as in XOR) may be "
            "missed. Name fewer sources, or use greedy(max_group=2)."
        )
    return notes
