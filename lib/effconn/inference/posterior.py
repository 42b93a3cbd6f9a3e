"""A probability for every link, by weighing each set of sources against all the others."""

from math import comb

import numpy as np
from scipy import special

from effconn import estimators
from effconn._util import checks
from effconn.data.columns import Columns
from effconn.data.recording import Data, listed
from effconn.estimators.discrete import Discrete, require_discrete
from effconn.inference.safeguards.background import own_reach
from effconn.inference.safeguards.prepare import prepare
from effconn.inference.source_sets import MOST_SETS, MOST_SOURCES, SIZES, WeighSets
from effconn.network import Network
from effconn.papers.study import Finding, Study, measured
from effconn.running.targets import for_each_target


def posterior(
    data: Data,
    *,
    threshold: float = 0.5,
    max_lag: int = 1,
    estimator: str | Discrete = "auto",
    rng: checks.Seed = 0,
    n_jobs: int | None = None,
) -> Network:
    """The probability of every link in discrete data, self-links included, as the network's `scores`.

    A link's probability is the weight of the sets S, of up to four lagged sources, that hold it:
    P(Y → X) = Σ_{S ∋ Y} P(data | S) P(S) / Σ_S P(data | S) P(S). How common links are is learned from
    the whole network. A target is first conditioned on the clock and on its deeper past where they matter,
    and its evidence is discounted if its samples are still not independent.

    Args:
        threshold: Pairs that are more probable than this are reported. A link's `q` is the expected
            share of false ones among the pairs that are at least as probable.
        max_lag: Each source is a candidate at lags 1 to `max_lag`, in samples.
    """
    checks.probability("threshold", threshold)
    study, seed = Study(data), checks.seed_of(rng)
    recording, names = study.recording, study.recording.names
    chosen = require_discrete(estimators.choose(estimator, recording), "posterior")
    study.check_lag(max_lag)
    prepared = prepare(recording, np.random.default_rng(seed), counted=np.ones(len(names), bool))
    codes = np.where(np.isnan(prepared.series), np.nan, [chosen.encode(node) for node in prepared.series])
    columns = Columns(codes, recording.lengths, max_lag, own_reach(recording.lengths))
    job = WeighSets(columns, Discrete().bind(columns), len(names), prepared.clock_nodes, seed)
    tallies = for_each_target(job, study.targets, n_jobs=n_jobs)

    kinds = _weigh_kinds(np.array([tally.log_mass for tally in tallies]), max_lag)
    scores = np.array([np.tensordot(kind, tally.nodes) for kind, tally in zip(kinds, tallies)]).clip(0, 1)
    doubts = np.sort(1 - scores[scores > threshold])
    findings = [Finding(target, scores[target]) for target in study.targets]
    for finding, kind, tally in zip(findings, kinds, tallies):
        by_lag = np.tensordot(kind, tally.lags).reshape(len(names), max_lag)
        likely = by_lag > threshold
        likely[np.arange(len(names)), by_lag.argmax(axis=1)] = finding.scores > threshold
        sources = job.candidates[likely.ravel()].tolist()
        for column in sources:
            round_ = job.model.given(finding.target, tally.background + [c for c in sources if c != column])
            q = doubts[doubts <= 1 - finding.scores[columns.node(column)]].mean()
            finding.links.append(measured(round_, column, np.nan)._replace(q=q))

    deeper = {
        name: [columns.lag(c) for c in t.background if columns.lag(c)] for name, t in zip(names, tallies)
    }
    acted = {name: [names[node] for node in nodes] for name, nodes in prepared.acted.items()}
    acted["memory in residuals"] = [name for name, tally in zip(names, tallies) if tally.inflation > 1]
    settings = {"method": "posterior", **estimators.describe(chosen), "threshold": threshold}
    settings |= {"max_lag": max_lag, "history": 0, "own_past": deeper, "rng": seed}
    settings["safeguards"] = {name: nodes for name, nodes in acted.items() if nodes}
    return study.network(columns, findings, settings, _notes(names, kinds, len(job.candidates)))


def _notes(names: tuple[str, ...], kinds: np.ndarray, candidates: int) -> list[str]:
    notes = []
    if full := [name for name, kind in zip(names, kinds) if np.fliplr(kind).trace() > 0.9]:
        notes.append(
            f"{listed(full)} may have more than the {MOST_SOURCES} sources allowed. infer has no limit."
        )
    if whole := [size for size in range(2, MOST_SOURCES) if comb(candidates, size) > MOST_SETS]:
        notes.append(
            f"There are too many sets of {whole[0]} sources to try, so only promising ones were. Inputs that "
            f"matter only {whole[0]} or more at a time (as in parity) may be missed."
        )
    return notes


def _weigh_kinds(log_mass: np.ndarray, max_lag: int) -> np.ndarray:
    """From the evidence for each [target, own lags, other sources], that kind of set's probability.

    A set's prior is the product of its members' odds, up to a largest size. That size and the odds, on a
    self-link and on any other, are shared by the targets and unknown, so the result averages over them.
    """
    nodes = len(log_mass)
    others = (nodes - 1) * max_lag
    own_odds = np.geomspace(0.1 / (nodes * max_lag), 4, 8)[:, None] ** SIZES
    other_odds = np.geomspace(0.1 / (nodes * others), min(0.5, MOST_SOURCES / others), 20)[:, None] ** SIZES
    allowed = SIZES[:, None] + SIZES <= SIZES[2:, None, None]
    priors = np.einsum("ia,jb,kab->ijkab", own_odds, other_odds, allowed).reshape(-1, len(SIZES) ** 2)
    priors /= priors @ np.outer(special.comb(max_lag, SIZES), special.comb(others, SIZES)).reshape(-1, 1)
    mass = special.softmax(log_mass.reshape(nodes, -1), axis=1)
    evidence = mass @ priors.T  # [target, prior]
    with np.errstate(divide="ignore"):
        belief = special.softmax(np.log(evidence).sum(axis=0))
    return (mass * ((belief / evidence.clip(1e-300)) @ priors)).reshape(log_mass.shape)
