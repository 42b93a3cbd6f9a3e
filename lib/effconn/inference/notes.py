"""What to know before believing a result. Each note names its remedy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from effconn._util.wording import listed, number_of
from effconn.data.columns import Columns
from effconn.data.recording import Recording
from effconn.data.when import as_runs
from effconn.inference import angles
from effconn.inference.contest import SPARE
from effconn.inference.plan import Plan
from effconn.inference.sensors import MOST_NODES, Review
from effconn.inference.statespace.search import Status
from effconn.papers import notes as shared
from effconn.papers.findings import Finding
from effconn.papers.study import Study

CLEAR_Q = 0.002  # a q that chance seldom reaches; a convention
STRONG = 0.5  # a partial correlation that most would call strong; a record that would miss it is too short
REMEDY = "Pass known drivers as covariates, unmix the sensors, or sample faster."
SKIPPED = "The model of the sensors was skipped"
UNMODELLED = {
    Status.NOT_TRIED: REMEDY,
    Status.DID_NOT_FIT: "A linear model of the sensors did not fit, so it had no say. Drop any node that is "
    f"a sum of others, as after an average reference. {REMEDY}",
    Status.TOO_LITTLE_DATA: f"{SKIPPED} for want of samples. Record more, in long trials, or keep fewer "
    "nodes.",
    Status.TOO_MANY_NODES: f"{SKIPPED}, since it takes at most {MOST_NODES} nodes. Keep fewer to use it.",
}
TOO_MANY_PAIRS = (
    "There are too many pairs of sources to try, so inputs that matter only jointly (as in XOR) may be "
    "missed. Name fewer sources and targets, or use greedy(max_group=2)."
)


def sensors(
    review: Review, findings: Sequence[Finding], plan: Plan, ties: dict[str, Any], names: Sequence[str]
) -> list[str]:
    """What the model of the sensors found and what it left open, or else why it could not say."""
    pairs = sorted({(plan.columns.node(link.column), f.target) for f in findings for link in f.links})
    if review.status in UNMODELLED:
        doubt = f"Sensor noise or a hidden driver can make false links. {UNMODELLED[review.status]}"
        together = same_time(ties, UNMODELLED[review.status])
        return together or [doubt] * (bool(pairs) and review.status != Status.NOT_TRIED)
    said = _found(review.tables(names)) if review.solution else []
    if review.solution and (absent := [name for node, name in enumerate(names) if node not in review.nodes]):
        said.append(
            f"The model of the sensors left out {listed(absent)}, for words, filtering or gaps. Links to, "
            "from and around them may still be false."
        )
    loose = {
        frozenset(pair) for *pair, known in zip(ties["source"], ties["target"], ties["oriented"]) if not known
    }
    if unsure := [(a, b) for a, b in pairs if frozenset([names[a], names[b]]) in loose]:
        said.append(
            f"The ends of {_arrows(unsure, names)} also move together within a sample, in no known "
            "direction. A hidden cause, a leak or slow sensors can make such a lagged link, so read it as a "
            "connection."
        )
    return said


def same_time(table: dict[str, Any], remedy: str = REMEDY) -> list[str]:
    """For same-time links that are not net of hidden drivers."""
    if not (count := len(table["source"])):
        return []
    others = f", as do {count - 1:,} other pair(s)" * (count > 1)
    return [
        f"{table['source'][0]} and {table['target'][0]} move together within a sample{others}. A hidden "
        f"driver or a leak between sensors does this too, and can make false links. {remedy}"
    ]


def _found(tables: dict[str, Any]) -> list[str]:
    noise, leaks, drivers = (pd.DataFrame(tables[key]) for key in ("noise", "leaks", "drivers"))
    noisy, parts = noise[noise.share > 2 * noise.error], []
    if len(drivers):
        nodes = number_of(drivers.node.nunique(), "node")
        parts.append(f"{number_of(drivers.driver.max(), 'hidden driver')} of {nodes} (.drivers)")
    if len(noisy):
        most = f"{noisy.share.max():.0%} of the variance of {noisy.node[noisy.share.idxmax()]}"
        parts.append(f"noise in {number_of(len(noisy), 'sensor')}, up to {most} (.noise)")
    if len(leaks):
        parts.append(f"leaks in {number_of(len(leaks) // 2, 'pair')} of sensors (.leaks)")
    return [f"The links allow for {'; '.join(parts)}."] * bool(parts)


def nonlinear(pairs: Sequence[tuple[int, int]], names: Sequence[str]) -> list[str]:
    """(source, target) pairs with an effect that the regression could not follow."""
    if not pairs:
        return []
    return [
        f"The regression leaves a nonlinear effect ({_arrows(pairs, names)}), so links may be missed or "
        'indirect. Try estimator="ksg".'
    ]


def on_bits(study: Study, plan: Plan, findings: Sequence[Finding]) -> list[str]:
    """Whether counting is biased, even given one own lag, or a link's Gaussian bits are set by rounding."""
    history = plan.max_lag if plan.needs.linear else 1
    return shared.on_bits(study, plan.bound[min(plan.bound)][1], findings, history)


def unread_angles(recording: Recording) -> list[str]:
    """For a method that has one reading of each node."""
    wrapped = [
        name
        for name, series, kind in zip(recording.names, recording.values.T, recording.kinds)
        if kind != "categorical" and angles.unit_of(series, recording.lengths) is not None
    ]
    note = f"Angles ({listed(wrapped)}) jump where they wrap, which can reverse a link. Use infer for them."
    return [note] * bool(wrapped)


def lag_limit(findings: Sequence[Finding], columns: Columns, names: Sequence[str]) -> list[str]:
    """Links at the deepest lag that was tried. False ones fall on any lag, so only clear ones count."""
    deepest = [
        (columns.node(link.column), finding.target)
        for finding in findings
        for link in finding.links
        if link.q < CLEAR_Q and columns.lag(link.column) == columns.max_lag
    ]
    if not deepest:
        return []
    return [
        f"At the lag limit of {columns.max_lag}: {_arrows(deepest, names)}. The true delay may be longer, so "
        "raise max_lag."
    ]


def short_runs(study: Study, max_lag: int) -> list[str]:
    """Whether most steps are gaps, which cut the rest too short for the lags, as if one season were kept."""
    seen = ~np.isnan(np.fmax.reduce(study.recording.values, axis=1))
    runs = np.diff(as_runs(seen))
    # Runs are short if the lags take a quarter of each, or leave only a few rows.
    if 2 * seen.sum() > len(seen) or not 1 < np.median(runs) < 4 * max_lag + 8:
        return []
    return [
        f"Only {seen.sum():,} of {len(seen):,} steps have values, in runs of about {np.median(runs):.0f}, "
        "and no lag crosses a gap. To study one season or state, pass every row and choose with when=."
    ]


def untested(study: Study, findings: Sequence[Finding], cause: str = "Gaps") -> list[str]:
    targets = [finding.target for finding in findings]
    is_untested = np.isnan([finding.scores for finding in findings]) & study.allowed.T[targets]
    pairs = [(s, targets[row]) for row, s in np.argwhere(is_untested).tolist() if s != targets[row]]
    if not pairs:
        return []
    return [
        f"{cause} leave {number_of(len(pairs), 'pair')} too few samples to be tested "
        f"({_arrows(pairs, study.recording.names)}). Their scores are NaN."
    ]


def needed(samples: int, tests: int, fdr: float) -> float:
    """The partial correlation at which a lone link has an even chance: tanh (z / √n), after Fisher."""
    return float(np.tanh(-special.ndtri(fdr / max(tests, 1) / 2) / np.sqrt(max(samples - SPARE, 1))))


def little_data(samples: int, tests: int, fdr: float) -> list[str]:
    """Whether even a strong lone link would probably be missed."""
    if (correlation := needed(samples, tests, fdr)) < STRONG:
        return []
    return [
        f"Too little data: with {samples} usable samples for {tests:,} candidates, a lone link needs a "
        f"partial correlation of about {correlation:.2f} to be reported, so a missing link means little. "
        "Record more, or name the sources and targets that matter."
    ]


def why_empty(findings: Sequence[Finding], names: Sequence[str], *, same_time: bool = False) -> list[str]:
    if any(finding.links for finding in findings):
        return []
    none = f"No {'lagged ' * same_time}link is reported"
    if doubts := [doubt for finding in findings for doubt in finding.doubts]:
        rivals = sorted({name for doubt in doubts for name in doubt.rival.split(", ")})
        return [
            f"{none}, because every pair that predicts has another explanation "
            f"({listed(rivals)}). They are listed as doubtful."
        ]
    scores = np.array([finding.scores for finding in findings])
    if np.isnan(scores).all():
        return [f"{none}, because no pair could be tested."]
    row, source = np.unravel_index(np.nanargmax(scores), scores.shape)
    return [
        f"{none}, because no source predicts a target beyond chance, allowing for the number "
        f"tried. The nearest was {_arrows([(int(source), findings[int(row)].target)], names)}."
    ]


def _arrows(pairs: Sequence[tuple[int, int]], names: Sequence[str]) -> str:
    return listed([f"{names[source]} → {names[target]}" for source, target in pairs], 3)
