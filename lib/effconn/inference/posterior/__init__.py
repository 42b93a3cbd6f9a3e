"""A probability for every link, by weighing each set of sources against all the others."""

from collections.abc import Sequence
from math import comb

import numpy as np
from scipy import special

from effconn import estimators
from effconn._util import checks
from effconn._util.wording import listed
from effconn.data.recording import Data
from effconn.estimators.discrete import Discrete, require_discrete
from effconn.inference import constants, notes
from effconn.inference.decide import lost
from effconn.inference.fits import Fit
from effconn.inference.likeliest import fits_of
from effconn.inference.posterior.source_sets import MOST_SETS, MOST_SOURCES, OWN, SIZE, SetSums, weighed
from effconn.inference.prepare import Prepared
from effconn.inference.run import overruled
from effconn.inference.safeguards import Safeguards, safeguards_named
from effconn.inference.settings import own_pasts, safeguards_used
from effconn.inference.table import Table
from effconn.network import Network
from effconn.papers.findings import Doubt, Finding, Link, measured
from effconn.papers.notes import on_bits
from effconn.papers.study import Study
from effconn.running import for_each_target

# The hyperprior is uniform on a grid of log odds. These are conventions, meant to be wide.
RAREST = 0.1  # links of a kind in the whole network, at the least odds
MOST_OWN_ODDS, MOST_OTHER_ODDS = 4, 0.5
OWN_POINTS, OTHER_POINTS = 8, 20

FULL = 0.9  # the probability of the largest sets at which a note says that there may be more: a convention


def posterior(
    data: Data,
    *,
    threshold: float = 0.5,
    max_lag: int = 1,
    estimator: str | Discrete = "auto",
    safeguards: Safeguards = True,
    rng: checks.Seed = 0,
    n_jobs: int | None = None,
) -> Network:
    """The probability of every link in discrete data, self-links included, as the network's `scores`.

    A link's probability is the weight of the sets S, of up to four lagged sources, that hold it:
    P(Y → X) = Σ_{S ∋ Y} P(data | S) P(S) / Σ_S P(data | S) P(S). How common links are is learned from
    the whole network. The sets are weighed given what `infer`'s likeliest account takes from the target, and
    given its deeper past, with samples that share a memory counted as fewer. A pair that only the
    recording as it is supports is in `doubtful`.

    Args:
        threshold: Pairs that are more probable than this are reported. A link's `q` is the expected
            share of false ones among the pairs that are at least as probable.
        max_lag: Each source is a candidate at lags 1 to `max_lag`, in samples.
        safeguards: False for none, or the names of those to use.

    Example:
        >>> states = np.random.default_rng(0).integers(2, size=(200, 3))
        >>> states[1:, 2] = states[:-1, 0] ^ states[:-1, 1]
        >>> ec.posterior(states).scores["2"].round().tolist()
        [1.0, 1.0, 0.0]

    References:
        Heckerman, Geiger and Chickering (1995), doi:10.1007/BF00994016
        Friedman and Koller (2003), doi:10.1023/A:1020249912095
    """
    checks.probability("threshold", threshold)
    checks.whole("max_lag", max_lag)
    study, seed = Study(data), checks.seed_of(rng)
    chosen = require_discrete(estimators.choose(estimator, study.recording), "posterior")
    prepared = Prepared(study, chosen, max_lag, safeguards_named(safeguards), seed)
    recorded, fits, _ = fits_of(prepared, constants.SEARCH_LEVEL, n_jobs=n_jobs)
    sums = for_each_target(lambda target: weighed(fits[target]), study.targets, n_jobs=n_jobs)

    (by_lag, kinds), names = _probabilities(sums, max_lag), study.recording.names
    scores = by_lag[..., 0]
    findings = [_finding(own.given, chances, scores, threshold) for own, chances in zip(sums, by_lag)]
    # No reported link has a q above 1 - threshold, so the same rate picks what would have been one.
    for test in lost(Table(overruled(recorded, fits), scores.size, 1 - threshold)):
        if scores.T[test.pair] <= threshold:
            findings[test.pair[1]].doubts.append(Doubt(test.link, test.rival, test.reason))

    settings = {
        "method": "posterior",
        **estimators.describe(chosen),
        "threshold": threshold,
        "max_lag": max_lag,
        "history": 0,
        "own_past": own_pasts([own.given for own in sums]),
        "rng": seed,
        "safeguards": safeguards_used(fits),
    }
    caveats = notes.why_empty(findings, names) + _notes(names, kinds, len(names) * max_lag)
    caveats += on_bits(study, recorded[0].model, findings, history=0)
    return study.network(findings, settings, caveats)


def _finding(fit: Fit, chances: np.ndarray, scores: np.ndarray, threshold: float) -> Finding:
    """The likeliest lag of each node that is more probable than `threshold`, and any other lag that is."""
    of_node, of_lag = chances[:, 0], chances[:, 1:]
    likely = of_lag > threshold
    likely[np.arange(len(likely)), of_lag.argmax(axis=1)] = of_node > threshold
    nodes, lags = likely.nonzero()
    sources, links = fit.model.columns.at(nodes, lags + 1), []
    for source, node, lag in zip(sources, nodes.tolist(), lags.tolist()):
        round_ = fit.model.given(fit.target, [*fit.background, *sources[sources != source]])
        links.append(
            Link(node, lag + 1, *measured(round_, source), q=1 - scores[scores >= of_node[node]].mean())
        )
    return Finding(fit.target, of_node, links)


def _notes(names: tuple[str, ...], kinds: np.ndarray, candidates: int) -> list[str]:
    caveats = []
    if full := [name for name, kind in zip(names, kinds) if kind[SIZE == MOST_SOURCES].sum() > FULL]:
        caveats.append(
            f"{listed(full)} may have more than the {MOST_SOURCES} sources allowed. infer has no limit."
        )
    if whole := [size for size in range(2, MOST_SOURCES) if comb(candidates, size) > MOST_SETS]:
        caveats.append(
            f"There are too many sets of {whole[0]} sources to try, so only promising ones were. Inputs that "
            f"matter only {whole[0]} or more at a time (as in parity) may be missed."
        )
    return caveats


def _probabilities(by_target: Sequence[SetSums], max_lag: int) -> tuple[np.ndarray, np.ndarray]:
    """Of each [target, source, lag], with 0 for any lag; and of each [target, kind of set].

    A set's prior is the product of its members' odds, up to a largest size. That size and the odds, on a
    self-link and on any other, are shared by the targets and unknown, so the result averages over them.
    """
    nodes = len(by_target)
    others = (nodes - 1) * max_lag
    most = min(MOST_OTHER_ODDS, MOST_SOURCES / others)
    own_odds = np.geomspace(RAREST / (nodes * max_lag), MOST_OWN_ODDS, OWN_POINTS)[:, None] ** OWN
    other_odds = np.geomspace(RAREST / (nodes * others), most, OTHER_POINTS)[:, None] ** (SIZE - OWN)
    allowed = np.arange(2, MOST_SOURCES + 1)[:, None] >= SIZE
    priors = np.einsum("ia,ja,ka->ijka", own_odds, other_odds, allowed).reshape(-1, len(SIZE))
    priors /= (priors @ (special.comb(max_lag, OWN) * special.comb(others, SIZE - OWN)))[:, None]
    mass = np.array([sums.mass for sums in by_target])
    evidence = (mass @ priors.T).clip(1e-300)  # [target, prior]
    worth = (special.softmax(np.log(evidence).sum(axis=0)) / evidence) @ priors
    chances = [np.tensordot(own, sums.members, 1) for own, sums in zip(worth, by_target)]
    return np.clip(chances, 0, 1), worth * mass
