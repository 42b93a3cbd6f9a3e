"""What else to know of a result, besides its assumptions. Each note names its remedy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from effconn import cautions
from effconn._util.wording import listed, number_of
from effconn.data.columns import Columns
from effconn.data.recording import Recording
from effconn.data.when import as_runs
from effconn.estimators import Gaussian
from effconn.inference import angles
from effconn.inference.assumptions import arrows
from effconn.inference.design import Design
from effconn.papers import notes as shared
from effconn.papers.findings import Finding
from effconn.papers.study import Study

CLEAR_Q = 0.002  # a q that chance seldom reaches; a convention
TOO_MANY_PAIRS = (
    "There are too many pairs of sources to try, so inputs that matter only jointly (as in XOR) may be "
    "missed. Name fewer sources and targets, or use greedy(max_group=2)."
)


def sensors(tables: dict[str, Any]) -> list[str]:
    """What the model of the sensors found."""
    if not tables:
        return []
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


def on_bits(design: Design, findings: Sequence[Finding]) -> list[str]:
    """Whether counting is biased, even given one own lag, or a link's Gaussian bits are set by rounding."""
    data = design.data
    if not data.needs.linear:
        return shared.on_bits(data.study, design.bound, findings, 1) if not len(design.known) else []
    if not any(link.bits > cautions.NEARLY_ALL for finding in findings for link in finding.links):
        return []
    return shared.on_bits(data.study, Gaussian().bind(data.study.columns(data.reach)), findings, data.reach)


def unread_angles(recording: Recording) -> list[str]:
    """For a method that has one reading of each node."""
    wrapped = [
        name
        for name, series, kind in zip(recording.names, recording.values.T, recording.kinds)
        if kind != "categorical" and angles.turn_of(series, recording.lengths)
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
        f"At the lag limit of {columns.max_lag}: {arrows(deepest, names)}. The true delay may be longer, so "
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
        f"({arrows(pairs, study.recording.names)}). Their scores are NaN."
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
        f"tried. The nearest was {arrows([(int(source), findings[int(row)].target)], names)}."
    ]
